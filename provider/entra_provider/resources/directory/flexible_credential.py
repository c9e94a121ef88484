import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import Field

from entra_provider.azure.error_table.credentials import GITHUB_NEEDS_AN_ID
from entra_provider.endpoints.codec import Wire
from entra_provider.endpoints.directory import APPLICATION_TRUSTS
from entra_provider.resources.directory.application_credential import ApplicationTrust, TrustInputs
from entra_provider.resources.federation import DEFAULT_AUDIENCE, Trust
from entra_provider.resources.fields import at_most, matching
from entra_provider.values.model import IN_KEY

_GITHUB = "https://token.actions.githubusercontent.com"
_CLAUSE = r"claims\['([^']+)'\] (\w+) '((?:[^']|'')*)'"
"""Any operator passes, since the language is a preview and may gain some."""
_ANY_OWNER = re.compile(r"([^:]*:)?[^:/]*[*?].*")
"""A wildcard before the name of the organisation has ended, as in `repo:*` or `repo:contoso*`."""

_Expression = Annotated[
    str,
    matching(
        rf"{_CLAUSE}(?: \w+ {_CLAUSE})*",
        "an expression such as claims['sub'] matches 'a:b/*' and claims['c'] eq 'd', with plain single quotes",
    ),
]
_AS_EXPRESSION = Wire(
    read=lambda expression: expression and expression["value"],
    write=lambda text: {"value": text, "languageVersion": 1},
)
_AS_AUDIENCES = Wire("audiences", read=lambda listed: next(iter(listed or ()), None), write=lambda one: [one])


class ApplicationFlexibleFederatedIdentityCredentialInputs(TrustInputs):
    claims_matching_expression: Annotated[_Expression, IN_KEY, _AS_EXPRESSION]
    """Who, at that provider, may sign in as the application: clauses with `eq` or `matches`, joined by `and`."""
    audience: Annotated[str, Field(min_length=1, max_length=600), _AS_AUDIENCES] = DEFAULT_AUDIENCE
    """The audience that the provider's token must have."""
    description: Annotated[str, at_most(600)] | None = None
    """What it is for."""

    def cautions(self) -> Iterator[str]:
        if not isinstance(self.claims_matching_expression, str):
            return
        clauses = re.findall(_CLAUSE, self.claims_matching_expression)
        if all(operator == "matches" and _ANY_OWNER.fullmatch(text) for _, operator, text in clauses):
            yield (
                "claims_matching_expression has a wildcard in the name of the organisation, so strangers at that "
                "issuer may be able to sign in as the application."
            )
        exact = {claim for claim, operator, _ in clauses if operator == "eq"}
        if self.issuer == _GITHUB and exact.isdisjoint(("repository_id", "repository_owner_id")):
            yield f"Azure is likely to refuse this claims_matching_expression. {GITHUB_NEEDS_AN_ID}"


class _Matching(NamedTuple):
    issuer: str
    subject: str


class ApplicationFlexibleFederatedIdentityCredential(ApplicationTrust):
    """Lets every workload that matches an expression sign in as an application, such as all branches of a repository.

    Azure offers this as a preview, on Graph's beta endpoint, for GitHub, GitLab and Terraform Cloud.
    """

    inputs: ApplicationFlexibleFederatedIdentityCredentialInputs
    endpoint = APPLICATION_TRUSTS.on_beta
    subject_input = "claims_matching_expression"

    @property
    def trust(self) -> Trust:
        return _Matching(self.inputs.issuer, self.inputs.claims_matching_expression)
