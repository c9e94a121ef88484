"""The arguments of what lives in Resource Manager, outside PIM."""

from entra_sim import seed
from entra_sim.arm import fixed
from tests.resources.arguments import Sheet, arg
from tests.resources.directory_sheets import only_row
from tests.resources.pim_sheets import READER_ID
from tests.support import portal
from tests.support.program import Ref
from tests.support.specimens import CONDITION, GITHUB, IDENTITY, ROLE_A

NETWORK = f"{fixed.RESOURCE_GROUP}/providers/Microsoft.Network"


def resource(world, outputs):
    raw = world.tenant.get(outputs["id"])
    tags = [f"{name}={text}" for name, text in (raw.get("tags") or {}).items() if name != "pulumi-entra"]
    return raw | {"group": raw["id"].split("/")[4], "tags": tags}


def host(world, outputs):
    system, attached = portal.identities_of(world, fixed.WEB_APP)
    return resource(world, outputs) | {"system": system, "attached": [*attached]}


def assignment(world, _outputs):
    (row,) = portal.azure_roles_of(world, seed.PORTAL_ID)
    return row


def credential(identity_argument, variant):
    return Sheet(
        "FederatedIdentityCredential",
        only_row(f"{fixed.EXISTING_IDENTITY}/federatedIdentityCredentials"),
        [
            arg(identity_argument, "id", fixed.EXISTING_IDENTITY, shown=[CREDENTIAL]),
            arg("resource_group_name", "id", "Example", shown=[CREDENTIAL]),
            arg("name", "name", "main"),
            arg("issuer", "properties.issuer", GITHUB, "https://gitlab.example"),
            arg("subject", "properties.subject", "repo:a/b:pull_request", "project_path:a/b"),
            arg("audience", "properties.audiences.0", "api://one", "api://two"),
        ],
        variant=variant,
    )


CREDENTIAL = f"{fixed.EXISTING_IDENTITY}/federatedIdentityCredentials/main".replace(
    "resourceGroups", "resourcegroups"
)
GRANT = [
    arg("scope", "properties.scope", fixed.WEB_APP),
    arg("principal_id", "properties.principalId", seed.PORTAL_ID),
]

SHEETS = [
    Sheet(
        "RoleAssignment",
        assignment,
        [
            *GRANT,
            arg("role_definition_name", "properties.roleDefinitionId", "Reader", shown=[READER_ID]),
            arg("name", "name", ROLE_A),
            arg("principal_type", "properties.principalType", "ServicePrincipal"),
            arg("description", "properties.description", "Reads logs", "", shown=("Reads logs", None)),
            arg("condition", "properties.condition", CONDITION, "", shown=(CONDITION, None)),
            arg("condition_version", "properties.conditionVersion", "2.0", shown=("2.0", None)),
        ],
    ),
    Sheet(
        "RoleAssignment",
        assignment,
        [*GRANT, arg("role_definition_id", "properties.roleDefinitionId", portal.READER, shown=[READER_ID])],
        variant="by id",
    ),
    Sheet(
        "UserAssignedIdentity",
        resource,
        [
            arg("resource_group_name", "group", fixed.RESOURCE_GROUP_NAME),
            arg("name", "name", "deploy"),
            arg("location", "location", "North Europe", shown=["northeurope"]),
            arg("tags", "tags", {"a.b": "1", "c": ""}, {"c": "2"}, shown=(["a.b=1", "c="], ["c=2"])),
            arg("isolation_scope", "properties.isolationScope", "Regional", "None"),
        ],
    ),
    credential("user_assigned_identity_id", ""),
    credential("parent_id", "by parent_id"),
    Sheet(
        "IdentityAttachment",
        host,
        [
            arg("resource_id", "id", fixed.WEB_APP),
            arg(
                "identity_ids",
                "attached",
                [fixed.EXISTING_IDENTITY],
                [Ref("new")],
                shown=(["monitoring"], ["new"]),
                readable=False,
            ),
            arg("system_assigned", "system", True, False),
        ],
        {"new": IDENTITY["identity"].edited(name="new")},
    ),
    Sheet(
        "ApiManagementNetwork",
        resource,
        [
            arg("service_id", "id", fixed.API_MANAGEMENT),
            arg("virtual_network_type", "properties.virtualNetworkType", "Internal", "External"),
            arg(
                "subnet_id",
                "properties.virtualNetworkConfiguration.subnetResourceId",
                fixed.SUBNET,
                f"{fixed.SUBNET}2",
            ),
            arg(
                "public_ip_address_id",
                "properties.publicIpAddressId",
                *(f"{NETWORK}/publicIPAddresses/{n}" for n in "ab"),
            ),
        ],
    ),
]
