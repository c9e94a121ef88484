"""Custom roles, in Entra and in Azure."""

from entra_sim.arm import fixed
from tests.cases.case import Case, arg
from tests.cases.random_values import TEXTS
from tests.support.constants import AUTHORIZATION, ENTRA_ROLES
from tests.support.truth.compare import Snake, without_marker
from tests.support.truth.graph import Entity
from tests.support.truth.reader import Reader

TEMPLATE, GUID = "44444444-4444-4444-8444-444444444444", "55555555-5555-4555-8555-555555555555"
READ_APPS = "microsoft.directory/applications/standard/read"
EDIT_APPS = "microsoft.directory/applications/basic/update"
READ_GROUPS = "microsoft.directory/groups/standard/read"
READ_VMS = "Microsoft.Compute/virtualMachines/read"
RESTART_VMS = "Microsoft.Compute/virtualMachines/restart/action"
BLOBS = "Microsoft.Storage/storageAccounts/blobServices/containers/blobs"


def allowing(*blocks):
    return [{"allowed_resource_actions": list(actions)} for actions in blocks]


class EntraRole(Entity):
    collection = f"{ENTRA_ROLES}/roleDefinitions"

    def facts(self):
        yield "customRoles", self.id


class AzureRole(Reader):
    unchecked = ("scope",)

    @property
    def path(self):
        return f"{self.inputs['scope']}{AUTHORIZATION}/roleDefinitions/{self.outputs['id']}"

    def raw(self):
        return self.tenant.get(self.path)

    def values(self):
        if (raw := self.raw()) is None:
            return None
        role = raw["properties"]
        named = {"name": role["roleName"], "role_definition_id": raw["name"], "existing_id": raw["name"]}
        return Snake(role | named | {"description": without_marker(role["description"])})

    def facts(self):
        yield "azureRoleDefinitions", self.outputs["id"]

    def tamper(self):
        role = self.raw()["properties"]
        wider = [
            block | {"actions": [*block["actions"], "Microsoft.Support/*"]} for block in role["permissions"]
        ]
        if "permissions" not in self.inputs:
            return False
        return self.tenant.write("PUT", self.path, {"properties": role | {"permissions": wider}})

    def delete(self):
        """Azure refuses while somebody has it."""
        return self.tenant.send("DELETE", self.path).status_code == 200


ENTRA = Case(
    "CustomDirectoryRole",
    EntraRole,
    [
        arg("display_name", "displayName", "App reader", "App editor"),
        arg(
            "permissions",
            "rolePermissions",
            allowing([READ_APPS]),
            allowing([READ_APPS, EDIT_APPS], [READ_GROUPS]),
            decode=lambda blocks: allowing(*(each["allowedResourceActions"] for each in blocks)),
        ),
        arg("enabled", "isEnabled", False, True),
        arg("version", "version", "1", "2"),
        arg("description", "description", "Reads apps", "", decode=without_marker),
        arg("template_id", "templateId", TEMPLATE),
    ],
    inputs={"display_name": "App reader", "permissions": allowing([READ_APPS]), "description": "Reads apps"},
    edit={"permissions": allowing([READ_APPS], [READ_GROUPS]), "version": "2"},
    never_empty=["version"],
    bad_values=[
        ({"permissions": []}, "at least 1 item"),
        ({"permissions": allowing([])}, "at least 1 item"),
        ({"permissions": allowing(["microsoft.directory/applications/*"])}, "no wildcards"),
        ({"permissions": allowing(["Application.Read.All"])}, "is not an action"),
        ({"existing_id": "App reader"}, "is not a role's id"),
    ],
    random={
        "display_name": ["App reader", "App editor", "Group reader"],
        "permissions": [
            allowing([READ_APPS]),
            allowing([READ_APPS, EDIT_APPS]),
            allowing([READ_APPS], [READ_GROUPS]),
        ],
        "description": TEXTS,
        "version": ["1", "2", None],
    },
    unique=[("display_name",)],
    deleted_first_with="display_name",
)

_FIRST_BLOCK = {
    "actions": ["Microsoft.Compute/*"],
    "not_actions": [RESTART_VMS],
    "data_actions": [f"{BLOBS}/*"],
    "not_data_actions": [f"{BLOBS}/delete"],
}
_LAST_BLOCK = {
    "actions": [READ_VMS],
    "not_actions": [],
    "data_actions": [f"{BLOBS}/read"],
    "not_data_actions": [],
}
_READS = {"scope": fixed.RESOURCE_GROUP, "permissions": [{"actions": [READ_VMS]}], "description": "Reads"}

AZURE = Case(
    "RoleDefinition",
    AzureRole,
    [
        arg("name", "properties.roleName", "VM reader", "VM operator"),
        arg("scope", "id", fixed.SUBSCRIPTION, decode=lambda text: text.partition("/providers/")[0]),
        arg(
            "permissions",
            "properties.permissions",
            [_FIRST_BLOCK],
            [_LAST_BLOCK],
            decode=lambda blocks: [{name: Snake(each)[name] for name in _FIRST_BLOCK} for each in blocks],
        ),
        arg("assignable_scopes", "properties.assignableScopes", [fixed.RESOURCE_GROUP], [fixed.SUBSCRIPTION]),
        arg("description", "properties.description", "Reads machines", "", decode=without_marker),
        arg("role_definition_id", "name", GUID),
    ],
    inputs={"name": "VM reader"} | _READS,
    edit={"permissions": [{"actions": [READ_VMS, RESTART_VMS]}]},
    never_empty=["assignable_scopes"],
    bad_values=[
        ({"permissions": [{"actions": ["Microsoft.Compute/*/*"]}]}, "at most one *"),
        ({"permissions": [{"actions": ["read"]}]}, "is not an action"),
        ({"assignable_scopes": ["/"]}, "only a built-in role"),
        ({"assignable_scopes": []}, "at least 1 item"),
        (
            {"assignable_scopes": [fixed.MANAGEMENT_GROUP, fixed.ROOT_MANAGEMENT_GROUP]},
            "only one management group",
        ),
        ({"scope": "/"}, "only a RoleAssignment"),
    ],
    random={
        "name": ["VM reader", "VM operator", "Blob reader"],
        "scope": [fixed.SUBSCRIPTION],
        "permissions": [
            [{"actions": [READ_VMS]}],
            [_FIRST_BLOCK],
            [{"actions": [READ_VMS]}, {"actions": [RESTART_VMS]}],
        ],
        "description": TEXTS,
    },
    unique=[("name",)],
    deleted_first_with="name",
    # A live run puts its own unique name in the place of the resource group's.
    live={"inputs": {"name": fixed.RESOURCE_GROUP_NAME} | _READS},
)

CASES = [ENTRA, AZURE]
