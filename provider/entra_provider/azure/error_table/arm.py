"""The rules for errors of Resource Manager."""

from entra_provider.azure.error_table import custom_roles
from entra_provider.azure.error_table.rule import SAME_TRUST, WRONG_ID, Rule, V

NO_SUCH_ROLE = "RoleDefinitionDoesNotExist"
NO_SUCH_IDENTITY = "IdentityNotFound"
"""Ours, for a federated credential's create. To a read, Azure's own code means that the credential is gone."""

_CHECK_THE_ID = "Check the resource's id. If this program makes the resource, pass its `id` output."
_CHECK_THE_VERSION = "Check the resource's type, and that Azure has this API version for it."

RULES = (
    *custom_roles.RULES,
    # A second create. Most of these are 400, not 409.
    Rule(V.EXISTS, code="RoleAssignmentExists"),  # azuread#1412, azurerm#9379
    Rule(V.EXISTS, text="issuer and subject combination already exists", briefly=True, cure=SAME_TRUST),
    # A write reached a replica that lacks something which it names. A wrong id gets the same reply.
    Rule(V.NOT_YET, code="PrincipalNotFound", cure=WRONG_ID),  # pulumi/pulumi-azure#142
    Rule(V.NOT_YET, code=NO_SUCH_ROLE, briefly=True, cure="Check the role and its scope."),
    Rule(V.MISSING, 404, "ResourceGroupNotFound", briefly=True, cure="Check the resource group's name."),
    Rule(V.MISSING, 404, "SubscriptionNotFound", briefly=True, cure="Check the subscription's id."),
    Rule(V.MISSING, 404, "ManagementGroupNotFound", cure="Check the management group's name."),
    Rule(V.MISSING, 404, "ResourceNotFound", text="under resource group", cure=_CHECK_THE_ID),
    Rule(V.MISSING, 404, "ParentResourceNotFound", cure=_CHECK_THE_ID),
    Rule(V.BUSY, code=NO_SUCH_IDENTITY, briefly=True, cure=_CHECK_THE_ID),
    # Something else must finish first.
    Rule(V.BUSY, code="ServiceLocked"),
    Rule(V.BUSY, code="OperationPreempted"),
    Rule(V.BUSY, code="FailedIdentityOperation", text="Status: 'Conflict'"),
    # Whole phrases, since a message also quotes names, such as that of a resource group `concurrent-jobs`.
    Rule(V.BUSY, 409, text="concurrent federated identity credentials"),
    Rule(V.BUSY, 409, text="concurrent write"),
    # Its status is not documented, so it goes before the rule that would take any 412 for a lost race.
    Rule(V.PERMANENT, text="last RBAC admin assignment", cure="Give the subscription another Owner first."),
    # Waiting cannot help, but we know what does.
    Rule(V.PERMANENT, code="FailedIdentityOperation", cure="Check that each identity exists."),
    Rule(
        V.PERMANENT,
        code="RoleAssignmentUpdateNotPermitted",
        cure="Another assignment has that name. Leave name unset, or choose another.",
    ),
    Rule(
        V.PERMANENT,
        code="NetworkSecurityGroupNotFound",
        cure="Attach a network security group to the subnet.",
    ),
    Rule(
        V.PERMANENT,
        code="ActivationCustomApproversNotEmpty",
        cure="Set notification_rules.eligible_activations.approver_notifications.additional_recipients to [], "
        "and put those addresses under admin_notifications.",
    ),
    Rule(V.PERMANENT, code="UnmatchedPrincipalType", cure="Correct principal_type, or leave it unset."),
    Rule(
        V.PERMANENT,
        code="PrincipalTypeNotSupported",
        cure="Give the object id of the service principal, and not that of its application.",
    ),
    Rule(
        V.PERMANENT,
        code="RoleAssignmentLimitExceeded",
        cure="Remove role assignments that are unused, or assign roles to groups.",
    ),
    Rule(
        V.PERMANENT,
        code="MissingSubscriptionRegistration",
        cure="Register the namespace that Azure names: `az provider register --namespace NAME`.",
    ),
    Rule(V.PERMANENT, code="ScopeLocked", cure="Remove the management lock for the time of the run."),
    Rule(V.PERMANENT, code="NoRegisteredProviderFound", cure=_CHECK_THE_VERSION),
    # The status alone would pass these for lag, or for a missing permission.
    Rule(V.PERMANENT, 404, "InvalidResourceType", cure=_CHECK_THE_VERSION),
    Rule(V.PERMANENT, 404, "InvalidResourceNamespace", cure=_CHECK_THE_VERSION),
    Rule(
        V.PERMANENT,
        403,
        "RequestDisallowedByPolicy",
        cure="An Azure Policy assignment forbids this, and no role overrides it. Comply, or ask for an exemption.",
    ),
)
