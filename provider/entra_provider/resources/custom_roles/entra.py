from typing import Annotated

from pydantic import Field

from entra_provider.access.access_map import Role
from entra_provider.access.actions import entra_role_gains
from entra_provider.access.grants import EVERYWHERE, Over, Target
from entra_provider.azure import directory, ids
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.error_table.custom_roles import ROLE_IN_USE
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.spelling import Caseless
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import LOCAL, AzureDefault, Wire
from entra_provider.endpoints.directory import ENTRA_ROLE_ASSIGNMENTS, ENTRA_ROLES
from entra_provider.endpoints.pim.graph_planes import DirectoryPlane
from entra_provider.endpoints.pim.plane import LEVELS, Level
from entra_provider.resources.custom_roles.base import MARKER, Candidate, CustomRole
from entra_provider.resources.custom_roles.ownership import OwnedEntraRole
from entra_provider.resources.directory.probing import ProbedByName
from entra_provider.resources.fields import Name, ObjectId, at_most, matching
from entra_provider.resources.markers import LONGEST_SUFFIX
from entra_provider.resources.roles import ENTRA_ROLE, ROLE_ADMINISTRATOR, RoleGuid
from entra_provider.values.compare import first_few
from entra_provider.values.model import FIXED, IN_KEY, STABLE, UNIQUE, Model
from entra_provider.values.protections import WHILE_FALSE, Protection

ResourceAction = Annotated[
    str,
    matching(
        r"[\w.-]+(/[\w.-]+){2,}",
        "an action such as microsoft.directory/applications/basic/update. Entra has no wildcards",
        Caseless,
    ),
]


class DirectoryRolePermission(Model):
    allowed_resource_actions: Annotated[list[ResourceAction], Field(min_length=1)]
    """Such as `microsoft.directory/applications/basic/update`."""


class CustomDirectoryRoleInputs(Model):
    display_name: Annotated[Name, IN_KEY, UNIQUE]
    """Its name, by which assignments can refer to it. No other role may have it."""
    permissions: Annotated[
        list[DirectoryRolePermission],
        Field(min_length=1),
        Wire("rolePermissions"),
        Protection(entra_role_gains),
    ]
    """All that it allows."""
    enabled: Annotated[bool | None, Wire("isEnabled"), AzureDefault(True), WHILE_FALSE] = None
    """Whether it can be assigned. A new role can, unless this is false."""
    version: Annotated[str, Field(min_length=1, max_length=128)] | None = None
    """Any text that tells its versions apart."""
    description: Annotated[str, at_most(1024 - LONGEST_SUFFIX)] | None = None
    """What it is for. An empty text clears it."""
    template_id: Annotated[ObjectId | None, FIXED] = None
    """The id to give it, so that it is the same in several tenants."""
    existing_id: Annotated[RoleGuid | None, FIXED, LOCAL] = None
    """Take over the custom role with this id, and make none."""


class CustomDirectoryRoleOutputs(Model):
    object_id: Annotated[str, Wire("id")]
    """The id that assignments, schedules and policies take."""
    template_id: Annotated[str, STABLE]


class CustomDirectoryRole(CustomRole, ProbedByName):
    """An Entra role with the actions that you choose. It needs an Entra ID P1 licence.

    The stack's marker is added to its description, in brackets. It is not deleted while anybody has it.
    """

    inputs: CustomDirectoryRoleInputs
    Outputs = CustomDirectoryRoleOutputs
    endpoint = ENTRA_ROLES
    also_selects = ("isBuiltIn",)
    catalog = ENTRA_ROLE
    ownership = OwnedEntraRole(MARKER)
    permissions = Needs(
        "RoleManagement.ReadWrite.Directory",
        Need("Directory.Read.All", to="tell that a principal who still has it was deleted", optional=True),
        user_role=ROLE_ADMINISTRATOR,
    )

    @classmethod
    async def list_all(cls, graph: Api, *also: str, **query: str) -> list[Observation]:
        return await super().list_all(graph, *also, **query, filter="isBuiltIn eq false")

    @property
    def role_name(self) -> str:
        return self.inputs.display_name

    @property
    def id_to_be(self) -> str | None:
        return self.inputs.template_id

    def definition(self) -> tuple[Target, Role]:
        """Only Graph knows whether an action makes a role privileged."""
        return Target(Over.ENTRA, EVERYWHERE, self.id), Role(self.role_name)

    async def candidates(self) -> list[Candidate]:
        # Graph's filter heeds letter case here, so all are listed.
        rows = await self.endpoint.list(self.graph, select="id,templateId,displayName,description,isBuiltIn")
        return [
            Candidate(row["id"], row.get("description"), row["isBuiltIn"])
            for row in rows
            if row["displayName"].casefold() == self.role_name.casefold()
            or (self.id_to_be and self.id_to_be in (row["id"], row.get("templateId")))
        ]

    def defaults(self) -> Json:
        return {"isEnabled": True, "templateId": self.new_guid}

    async def create(self) -> str:
        made = await super().create()
        self.context.ledger.outputs |= {"object_id": made, "template_id": self.new_guid}
        return made

    async def observe(self) -> Observation:
        observed = await super().observe()
        if observed.raw["isBuiltIn"]:
            raise self.built_in(self.id)
        return observed

    async def remove(self) -> None:
        """Graph might take the role away from all who have it, and say nothing."""
        if holders := await self.undeclared_links(self.id):
            raise ApiError(409, ROLE_IN_USE, f"it still has {first_few([each.text for each in holders])}")
        await super().remove()

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        """Its assignments and schedules. PIM can list those of a deleted principal for a week."""
        plain = await ENTRA_ROLE_ASSIGNMENTS.list(self.graph, filter=ids.equals(roleDefinitionId=object_id))
        held: list[tuple[Level, Json]] = [("assignment", row) for row in plain]
        for level in LEVELS:
            schedules = await if_readable(DirectoryPlane(self, object_id).everybodys(level))
            held += [(level, each.raw) for each in schedules or ()]
        links = {
            self._link(object_id, level, row)
            for level, row in held
            if not await if_readable(directory.is_absent(self.graph, row["principalId"]))
        }
        return sorted(links)

    def _link(self, role: str, level: Level, row: Json) -> UndeclaredLink:
        plane, principal = DirectoryPlane(self, role, row.get("directoryScopeId") or "/"), row["principalId"]
        return UndeclaredLink(f"the {level} of {principal}{plane.limit}", plane.key(level, principal))
