"""Lists the PIM policies that somebody has edited. Every group and every role at every scope has one."""

from dataclasses import dataclass
from functools import partial

from entra_provider.access.grants import Over, Target
from entra_provider.access.terms import Protections
from entra_provider.azure import ids
from entra_provider.azure.error_table import MAY_BE_LAG, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.session import Connection
from entra_provider.endpoints.pim.azure_plane import AzurePlane
from entra_provider.endpoints.pim.graph_planes import POLICY_ASSIGNMENTS, DirectoryPlane, GroupPlane
from entra_provider.endpoints.pim.plane import Plane
from entra_provider.endpoints.pim.rules import APPROVERS, DEFAULT_LIMITS, PLACES, settings_in
from entra_provider.inventory.entities import Listed
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.inventory.scopes import Scope
from entra_provider.values.compare import at, put
from entra_provider.values.model import Values

_WITHOUT_RULES = "2020-10-01-preview"
"""The stable version adds all the rules of every policy, which makes the list of each resource group megabytes long."""

_TO_READ = {
    Over.GROUP: "RoleManagementPolicy.Read.AzureADGroup",
    Over.ENTRA: "RoleManagementPolicy.Read.Directory",
    Over.AZURE: "Microsoft.Authorization/roleManagementPolicyAssignments/read and roleManagementPolicies/read",
}

_DEFAULTS: Values = {
    "maximum_duration": "PT8H",
    "require_justification": True,
    "require_multifactor_authentication": False,
    "require_ticket_info": False,
    "require_approval": False,
    "primary_approvers": [],
    "required_conditional_access_authentication_context": "",
    "notification_level": "All",
    "default_recipients": True,
    "additional_recipients": [],
    "expiration_required": True,
}
"""By the last name of each setting's path."""


@dataclass(frozen=True)
class EditedPolicy:
    over: Over
    scope: str
    role: str
    settings: Values
    """All of them, in the shape of a policy's inputs."""

    @property
    def approvers(self) -> list[str]:
        return [approver["object_id"] for approver in at(self.settings, APPROVERS) or ()]


def default_settings(over: Over) -> Values:
    """Those of a policy that nobody has edited, as Graph's documentation and Azure's recorded replies show them."""
    settings: Values = {}
    for path in PLACES:
        put(settings, path, DEFAULT_LIMITS[path[0]] if path[-1] == "expire_after" else _DEFAULTS[path[-1]])
    if over is Over.ENTRA:
        settings["activation_rules"]["require_multifactor_authentication"] = True
        for block in DEFAULT_LIMITS:
            settings[block]["expiration_required"] = False
    return settings


async def protections_of(reader: Reader, target: Target, label: str) -> Protections | None:
    """What one policy demands of an activation, whether or not somebody has edited it."""

    async def look(azure: Connection) -> Protections:
        plane: Plane
        if target.over is Over.ENTRA:
            plane = DirectoryPlane(azure, target.role)
        else:
            plane = (AzurePlane if target.over is Over.AZURE else GroupPlane)(
                azure, target.scope, target.role
            )
        if (policy := await plane.policy()) is None:
            raise ApiError(404, "PolicyNotListed", "PIM lists no such policy")
        return default_protections(target.over).with_rules(
            settings_in(policy.rules).get("activation_rules", {})
        )

    return await reader.read(Wanted(f"the PIM policy of {label}", _TO_READ[target.over]), look)


def default_protections(over: Over) -> Protections:
    return Protections().with_rules(default_settings(over)["activation_rules"])


async def of_group(reader: Reader, group: Listed) -> list[EditedPolicy]:
    where = ids.equals(scopeId=group.id, scopeType="Group")

    async def look(azure: Connection) -> list[EditedPolicy]:
        try:
            return await _on_graph(Over.GROUP, where, azure)
        except ApiError as error:
            if classify(error).error_class not in MAY_BE_LAG:
                raise
        # By one account, a group that is not onboarded lists policies which cannot be read.
        await azure.graph.list(POLICY_ASSIGNMENTS, filter=where)
        return []

    wanted = Wanted(f"the PIM policies of {group.label}", _TO_READ[Over.GROUP])
    return await reader.read(wanted, look) or []


async def of_entra_roles(reader: Reader) -> list[EditedPolicy]:
    reader.progress.step("policies of Entra roles", 0, 0)
    wanted = Wanted("the PIM policies of Entra roles", _TO_READ[Over.ENTRA])
    where = ids.equals(scopeId="/", scopeType="DirectoryRole")
    return await reader.read(wanted, partial(_on_graph, Over.ENTRA, where)) or []


async def _on_graph(over: Over, where: str, azure: Connection) -> list[EditedPolicy]:
    rows = await azure.graph.list(POLICY_ASSIGNMENTS, filter=where, expand="policy($expand=rules)")
    return [
        EditedPolicy(
            over,
            row["scopeId"],
            row["roleDefinitionId"].lower(),
            settings_in({rule["id"]: rule for rule in row["policy"]["rules"]}),
        )
        for row in rows
        if row["policy"].get("lastModifiedDateTime")
    ]


async def of_azure_scope(reader: Reader, scope: Scope) -> list[EditedPolicy]:
    """Those at this one scope. Azure has no list that reaches below it."""

    async def look(azure: Connection) -> list[EditedPolicy]:
        found = []
        for role in await _roles_with_edits(azure, scope.id):
            if (policy := await AzurePlane(azure, scope.id, role).policy()) is None:
                raise ApiError(404, "PolicyNotListed", f"PIM no longer lists the policy of the role {role}")
            found.append(EditedPolicy(Over.AZURE, scope.id, role, settings_in(policy.rules)))
        return found

    return await reader.read(Wanted(f"the PIM policies of {scope.label}", _TO_READ[Over.AZURE]), look) or []


async def _roles_with_edits(azure: Connection, scope: str) -> list[str]:
    """The list has a row for each of some nine hundred roles, and only the ids are kept."""
    path = f"{scope}/providers/Microsoft.Authorization/roleManagementPolicyAssignments"
    rows = [row["properties"] for row in await azure.arm.list(path, version=_WITHOUT_RULES)]
    return sorted(
        ids.Role.meaning(row["roleDefinitionId"])
        for row in rows
        if row["scope"].lower().rstrip("/") == scope.lower()
        if row["policyAssignmentProperties"]["policy"].get("lastModifiedDateTime")
    )
