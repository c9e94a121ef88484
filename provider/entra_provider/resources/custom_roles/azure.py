from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic.alias_generators import to_camel

from entra_provider.access.access_map import Role
from entra_provider.access.actions import azure_role_gains
from entra_provider.access.grants import Over, Target
from entra_provider.access.privileged import is_privileged_azure_role
from entra_provider.azure import ids
from entra_provider.azure.error_table import if_readable, not_there
from entra_provider.azure.error_table.custom_roles import OLDER_VERSION
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.spelling import Caseless
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import ChecksCreate
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.converge.resource import Backend, Observation
from entra_provider.converge.state.memory import Memory
from entra_provider.endpoints.arm import AZURE_ROLE_ASSIGNMENTS, AZURE_ROLES, FOR_MESSAGES, is_missing_scope
from entra_provider.endpoints.pim.azure_plane import AzurePlane
from entra_provider.endpoints.pim.plane import Level, seconds_or_zero
from entra_provider.resources.custom_roles.base import MARKER, Candidate, CustomRole
from entra_provider.resources.custom_roles.ownership import OwnedRole
from entra_provider.resources.fields import Name, Scope, at_most, matching
from entra_provider.resources.markers import LONGEST_SUFFIX
from entra_provider.resources.roles import AZURE_ROLE, RoleGuid, authorization
from entra_provider.values.compare import differences
from entra_provider.values.model import FIXED, IN_KEY, STABLE, UNIQUE, Model, Values
from entra_provider.values.protections import Protection

Action = Annotated[
    str,
    matching(
        r"\*|(?=.*/)[^\s*]*\*?[^\s*]*",
        "an action such as Microsoft.Compute/virtualMachines/read, with at most one *",
        Caseless,
    ),
]


def _assignable_scope(text: str) -> str:
    if text == "/":
        raise ValueError("only a built-in role can be assignable at /. Name the root management group")
    return ids.scope(text)


def _at_most_one_management_group(scopes: list[str]) -> list[str]:
    if len(set(filter(ids.is_management_group, scopes))) > 1:
        raise ValueError("Azure allows only one management group here. Name one that is above them all")
    return scopes


class AzureRolePermission(Model):
    actions: list[Action] | None = None
    """What it allows on resources, such as `Microsoft.Compute/*/read`."""
    not_actions: list[Action] | None = None
    """What is taken out of `actions`. Another role may still allow it."""
    data_actions: list[Action] | None = None
    """What it allows on the data in resources. Such a role cannot be assigned at a management group."""
    not_data_actions: list[Action] | None = None
    """What is taken out of `data_actions`."""


class RoleDefinitionInputs(Model):
    name: Annotated[Name, IN_KEY, UNIQUE]
    """Its name, by which assignments can refer to it. No other role in the tenant may have it."""
    scope: Annotated[Scope, FIXED]
    """The management group, subscription or resource group where it is defined."""
    permissions: Annotated[list[AzureRolePermission] | None, Protection(azure_role_gains)] = None
    """All that it allows. In a block, a list that is not given is empty."""
    assignable_scopes: Annotated[
        list[Annotated[str, AfterValidator(_assignable_scope)]] | None,
        Field(min_length=1, max_length=2000),
        AfterValidator(_at_most_one_management_group),
    ] = None
    """Where it can be assigned, and below that. For a new role the default is `scope`."""
    description: Annotated[str, at_most(2048 - LONGEST_SUFFIX)] | None = None
    """What it is for. An empty text clears it."""
    role_definition_id: Annotated[RoleGuid | None, FIXED] = None
    """The GUID to give it."""
    existing_id: Annotated[RoleGuid | None, FIXED] = None
    """Take over the custom role with this GUID or id, and make none."""

    def cautions(self) -> Iterator[str]:
        for block in self.permissions or ():
            if block.not_actions and not block.actions:
                yield "not_actions only narrows the actions of its own block, and that has none. It denies nothing."


class RoleDefinitionOutputs(Model):
    role_definition_id: Annotated[str, STABLE]
    role_definition_resource_id: Annotated[str, STABLE]
    """Its full id at `scope`. Assignments, schedules and policies take this or the GUID."""
    assignable_scopes: list[str]


@dataclass
class RoleDefinitionMemory(Memory):
    updated: float | None = None
    """Azure's date of the version that we last confirmed."""


class RoleDefinition(CustomRole, ChecksCreate):
    """An Azure role with the actions that you choose.

    The stack's marker is added to its description, in brackets. Azure does not delete it while anybody has it.
    """

    inputs: RoleDefinitionInputs
    memory: RoleDefinitionMemory
    Outputs = RoleDefinitionOutputs
    catalog = AZURE_ROLE
    ownership = OwnedRole(MARKER)
    backend = Backend(on_arm=True, drops_writes=False)
    permissions = Needs(
        *authorization("roleDefinitions", "read", "write", "delete"),
        Need(
            "Microsoft.Authorization/roleDefinitions/write",
            given=("assignable_scopes",),
            at=("assignable_scopes",),
        ),
        *(
            Need(f"Microsoft.Authorization/{collection}/read", to="tell who has it", optional=True)
            for collection in ("roleAssignments", "roleEligibilitySchedules")
        ),
        *FOR_MESSAGES,
        at=("scope",),
    )

    @property
    def role_name(self) -> str:
        return self.inputs.name

    @property
    def id_to_be(self) -> str | None:
        return self.inputs.role_definition_id

    def definition(self) -> tuple[Target, Role]:
        blocks = self.desired().get("permissions")
        is_privileged = None if blocks is None else is_privileged_azure_role(_on_wire(blocks))
        return Target(Over.AZURE, self.inputs.scope.lower(), self.id), Role(self.role_name, is_privileged)

    def _path(self, guid: str) -> str:
        return AZURE_ROLES.id_of(self.inputs.scope, guid)

    async def candidates(self) -> list[Candidate]:
        """A role is listed only where it can be assigned. A PUT would overwrite whichever role has the GUID."""
        if not self.inputs.scope.startswith("/"):
            return []  # it stands for a scope that is still to be made
        rows = [await AZURE_ROLES.find(self.arm, self._path(self.id_to_be))] if self.id_to_be else []
        for scope in dict.fromkeys([self.inputs.scope, *(self.inputs.assignable_scopes or [])[:1]]):
            rows += await AZURE_ROLES.list(self.arm, scope, filter=ids.equals(roleName=self.role_name))
        return [
            Candidate(row["name"].lower(), row["properties"].get("description"), _is_built_in(row))
            for row in filter(None, rows)
        ]

    async def obstacle(self) -> str | None:
        for scope in dict.fromkeys([self.inputs.scope, *(self.inputs.assignable_scopes or ())]):
            if await is_missing_scope(self.arm, scope):
                return f"Azure has no {scope}"
        return None

    def desired(self) -> Values:
        desired = self.inputs.declared()
        if "permissions" in desired:
            desired["permissions"] = [_whole(block) for block in desired["permissions"]]
        return {name: value for name, value in desired.items() if name not in ("scope", "existing_id")}

    @staticmethod
    def decode(row: Json) -> Observation:
        raw, guid = row["properties"], row["name"].lower()
        outputs = {"role_definition_id": guid, "assignable_scopes": raw.get("assignableScopes") or []}
        values = outputs | {
            "name": raw["roleName"],
            "description": MARKER.hide(raw)["description"],
            "permissions": [
                {name: block.get(to_camel(name)) or [] for name in AzureRolePermission.model_fields}
                for block in raw.get("permissions") or ()
            ],
        }
        return Observation(values, outputs, row, modified=seconds_or_zero(raw.get("updatedOn")))

    async def observe(self) -> Observation | None:
        if (row := await AZURE_ROLES.find(self.arm, self._path(self.id))) is None:
            return None
        if _is_built_in(row):
            raise self.built_in(self.id)
        observed = self.decode(row)
        observed.outputs |= self._ids(self.id)
        return observed

    def _ids(self, guid: str) -> Values:
        resource_id = ids.role_definition_id(self.inputs.scope, guid)
        return {"role_definition_id": guid, "role_definition_resource_id": resource_id}

    def remember(self, observed: Observation) -> None:
        self.memory.updated = max(observed.modified, self.memory.updated or 0)

    async def create(self) -> str:
        await self._put(self.new_guid, {"assignable_scopes": [self.inputs.scope], "permissions": []}, {})
        self.context.ledger.outputs |= self._ids(self.new_guid)
        return self.new_guid

    async def update(self, observed: Observation, changes: Values) -> None:
        # A PUT replaces all, so one that is built on a stale read would bring back an old value that is not declared.
        if observed.modified < (self.memory.updated or 0):
            raise ApiError(409, OLDER_VERSION, "a replica shows an older version of the role")
        await self._put(self.id, observed.values, observed.raw["properties"])

    async def touch(self, object_id: str) -> None:
        """No write tells of a deleted role. This one makes it again, as the update of one that differs will."""
        if (row := await AZURE_ROLES.find(self.arm, self._path(object_id))) is None:
            raise not_there(self.label)
        if not differences(self.desired(), values := self.decode(row).values):
            await self._put(object_id, values, row["properties"])

    async def _put(self, guid: str, undeclared: Values, live: Json) -> None:
        values = undeclared | self.desired()
        properties = {
            "roleName": values["name"],
            "type": "CustomRole",
            "description": values.get("description") or "",
            "assignableScopes": values["assignable_scopes"],
            "permissions": _on_wire(values["permissions"]),
        }
        await AZURE_ROLES.put(self.arm, self._path(guid), {"properties": MARKER.keep(self, properties, live)})

    async def remove(self) -> None:
        if (await AZURE_ROLES.delete(self.arm, self._path(self.id))).status == 204:
            raise not_there(self.label)

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        """Its assignments and eligibilities, apart from those below a management group."""
        row = await AZURE_ROLES.find(self.arm, self._path(object_id))
        links = set()
        for scope in row["properties"]["assignableScopes"] if row else ():
            plain = await if_readable(AZURE_ROLE_ASSIGNMENTS.list(self.arm, scope)) or []
            eligible = await if_readable(AzurePlane(self, scope, object_id).everybodys("eligibility")) or []
            held: list[tuple[Level, Json]] = [("assignment", each["properties"]) for each in plain]
            held += [("eligibility", each.raw) for each in eligible]
            links |= {
                self._link(object_id, level, raw)
                for level, raw in held
                if ids.Role.meaning(raw["roleDefinitionId"]) == object_id
            }
        return sorted(links)

    def _link(self, role: str, level: Level, raw: Json) -> UndeclaredLink:
        scope, principal = raw["scope"], raw["principalId"]
        key = AzurePlane(self, scope, role).key(level, principal)
        return UndeclaredLink(f"the {level} at {scope} of {principal}", key)


def _is_built_in(row: Json) -> bool:
    return bool(row["properties"].get("type") == "BuiltInRole")


def _whole(block: Values) -> Values:
    """Otherwise a data action that somebody adds to a block without any would never count as drift."""
    return {name: block.get(name) or [] for name in AzureRolePermission.model_fields}


def _on_wire(blocks: list[Values]) -> list[Json]:
    return [{to_camel(name): actions for name, actions in block.items()} for block in blocks]
