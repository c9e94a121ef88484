"""The rules for errors of secrets, federated credentials, claims mapping and templates."""

from entra_provider.azure.error_table.rule import Rule, V

# The codes of our own errors, for which a further read has told more than Azure's reply.
ANOTHER_POLICY = "AnotherClaimsMappingPolicy"
NO_SUCH_POLICY = "NoSuchClaimsMappingPolicy"
NO_SUCH_TEMPLATE = "NoSuchApplicationTemplate"

GITHUB_NEEDS_AN_ID = (
    "For GitHub, Azure demands claims['sub'] together with claims['repository_id'] or "
    "claims['repository_owner_id'], and `eq` for that id."
)
_ONE_POLICY = (
    "A service principal can have one claims mapping policy. Remove the other, or let `pulumi up --refresh` "
    "replace it."
)
_LOCKED = (
    "The application's instance lock forbids credentials on its service principal. Put them on the application, "
    "or have its owner lift the lock under Authentication in the portal."
)

RULES = (
    Rule(V.NOT_YET, code=ANOTHER_POLICY, briefly=True, cure=_ONE_POLICY),  # it may have just been removed
    Rule(
        V.NOT_YET,
        code=NO_SUCH_POLICY,
        briefly=True,
        cure="claims_mapping_policy_id must be the id of a ClaimsMappingPolicy.",
    ),
    Rule(V.PERMANENT, code=NO_SUCH_TEMPLATE, cure="Look the template up with get_application_template."),
    Rule(
        V.PERMANENT,
        text="lacks all required claims or contains unallowed claims",  # azuread#1924
        cure=f"{GITHUB_NEEDS_AN_ID} For GitLab and Terraform Cloud, it takes only claims['sub'].",
    ),
    Rule(V.PERMANENT, code="CannotUpdateLockedServicePrincipalProperty", cure=_LOCKED),
    Rule(V.PERMANENT, code="CannotUpdateLockedServicePrincipalPropertyWithEnforcementScope", cure=_LOCKED),
)
