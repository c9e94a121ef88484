from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import field_validator

from entra_provider.azure import directory
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import ChecksChange, ChecksUpdate
from entra_provider.converge.ownership import exclusive
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import LOCAL, Derived, Wire
from entra_provider.endpoints.directory import GROUP_MEMBERS, GROUP_OWNERS, GROUPS
from entra_provider.endpoints.pim.graph_planes import GroupPlane
from entra_provider.resources.directory import protection
from entra_provider.resources.directory.facts import GroupFacts
from entra_provider.resources.directory.group_markers import GroupMarker, generated_nickname
from entra_provider.resources.directory.group_surplus import (
    IS_DYNAMIC,
    OnlyDeclaredEligibilities,
    OnlyDeclaredMembers,
    OnlyDeclaredOwners,
)
from entra_provider.resources.directory.group_takeover import refuse_unfit_group
from entra_provider.resources.directory.group_units import InUnits
from entra_provider.resources.directory.group_writeback import (
    WRITEBACK,
    OnPremisesType,
    read_writeback,
    writeback_in,
)
from entra_provider.resources.directory.probing import ProbedByName
from entra_provider.resources.fields import (
    ExistingId,
    Name,
    Nickname,
    ObjectIds,
    Texts,
    at_most,
    independently,
    searchable,
)
from entra_provider.resources.references import IF_HIDDEN, IF_ROLE_ASSIGNABLE, TO_TELL_ACTIVATIONS, LinksTo
from entra_provider.values.model import FIXED, UNIQUE, UNKNOWN, Model, Values, has_unknown
from entra_provider.values.protections import strongest_first

_HIDDEN = "HiddenMembership"
_MARKER = GroupMarker()
_EXCLUSIVE_LINKS = ("exclusive_owners", "exclusive_members")


class DynamicMembership(Model):
    enabled: bool
    """Whether the rule is being applied."""
    rule: str
    """The rule that picks the members."""


RULE = Derived(
    ("membershipRule", "membershipRuleProcessingState"),
    lambda raw: {
        "enabled": raw.get("membershipRuleProcessingState") == "On",
        "rule": raw.get("membershipRule"),
    },
)


class GroupInputs(Model):
    display_name: Name | None = None
    """The name that people see. It need not be unique. Only a group that is taken over can do without."""
    description: Annotated[str, at_most(1024)] | None = None
    """What the group is for. An empty text clears it."""
    security_enabled: bool | None = None
    """Whether the group can be given access. A new group can, unless it is mail-enabled."""
    assignable_to_role: Annotated[bool | None, FIXED, Wire("isAssignableToRole", read=bool)] = None
    """Whether the group can hold Entra roles."""
    mail_enabled: Annotated[bool | None, FIXED, UNIQUE] = None
    """Whether the group has a mailbox. This needs the type `Unified`."""
    mail_nickname: Annotated[Nickname | None, UNIQUE] = None
    """The group's mail alias. A new group gets a generated one."""
    types: Annotated[list[Literal["DynamicMembership", "Unified"]] | None, Wire("groupTypes")] = None
    """`Unified` makes a Microsoft 365 group; `DynamicMembership` one whose members follow a rule.

    Adding or dropping `Unified` replaces the group. `DynamicMembership` is changed in place.
    """
    dynamic_membership: Annotated[DynamicMembership | None, RULE] = None
    """The rule of a dynamic group."""
    visibility: Annotated[
        Literal["Private", "Public", "HiddenMembership"] | None, strongest_first("Private", "Public")
    ] = None
    """Who can see and join a Microsoft 365 group. `HiddenMembership` is set at creation, for good."""
    theme: Literal["Blue", "Green", "Orange", "Pink", "Purple", "Red", "Teal", ""] | None = None
    """The colour of a Microsoft 365 group. An empty text clears it."""
    behaviors: Annotated[Texts | None, FIXED, Wire("resourceBehaviorOptions")] = None
    """Options of a Microsoft 365 group, such as `WelcomeEmailDisabled` or `HideGroupInOutlook`."""
    provisioning_options: Annotated[
        list[Literal["Team"]] | None, FIXED, Wire("resourceProvisioningOptions")
    ] = None
    """What is set up with a Microsoft 365 group."""
    writeback_enabled: Annotated[bool | None, LOCAL] = None
    """Mark the group for copying to Active Directory. This goes through Graph's beta."""
    onpremises_group_type: Annotated[OnPremisesType | None, LOCAL] = None
    """The type of that copy. A security group can only become a `UniversalSecurityGroup`."""
    administrative_unit_ids: Annotated[ObjectIds | None, LOCAL, InUnits()] = None
    """The units that it joins once it exists. It leaves only those that this list once held."""
    owners: Annotated[ObjectIds | None, LOCAL, LinksTo(GROUP_OWNERS)] = None
    """Users and service principals. Without `exclusive_owners`, only those that this list once held are removed."""
    members: Annotated[ObjectIds | None, LOCAL, LinksTo(GROUP_MEMBERS)] = None
    """Users, groups and service principals. Without `exclusive_members`, only those that it once held are removed.

    Dropping the whole argument removes all that it listed.
    """
    exclusive_owners: Annotated[bool | None, LOCAL, OnlyDeclaredOwners()] = None
    """Remove the owners that the program does not declare, here or in another resource.

    An activation stays, and so do the signed-in principal and the group's last owner.
    """
    exclusive_members: Annotated[bool | None, LOCAL, OnlyDeclaredMembers()] = None
    """Remove the members that the program does not declare, here or in another resource.

    An activation stays, and so does the signed-in principal. To leave a group without members, give `members=[]`.
    """
    exclusive_eligibilities: Annotated[bool | None, LOCAL, OnlyDeclaredEligibilities()] = None
    """Remove the PIM eligibilities for membership and ownership that the program does not declare."""
    prevent_duplicate_names: Annotated[bool | None, LOCAL] = None
    """Refuse to create or rename the group if another has its display name."""
    existing_id: ExistingId = None
    """Take over the group with this id, and make none."""

    @field_validator("types", mode="before")
    @classmethod
    def _known_only_as_a_whole(cls, types: Any) -> Any:
        """The rules ask whether `Unified` is absent, which nobody can say while one entry is unknown."""
        return UNKNOWN if has_unknown(types) else types

    def conflicts(self) -> Iterator[str]:
        return independently(
            self._conflicts_of_membership(),
            self._conflicts_of_a_new_group(),
            searchable(self.display_name, self.prevent_duplicate_names),
        )

    def _conflicts_of_membership(self) -> Iterator[str]:
        if self.assignable_to_role and self.visibility not in (None, "Private"):
            yield "a role-assignable group is always Private: remove visibility"
        if (self.dynamic_membership is not None) != ("DynamicMembership" in (self.types or [])):
            yield 'a dynamic group needs both dynamic_membership and types=["DynamicMembership"]'
        if self.dynamic_membership is not None and self.members:
            yield "a dynamic group gets its members from its rule: remove members"
        if self.dynamic_membership is not None and self.exclusive_members:
            yield IS_DYNAMIC
        if self.assignable_to_role and (
            self.dynamic_membership is not None or self.security_enabled is False
        ):
            yield "a role-assignable group must be security-enabled and cannot be dynamic"

    def _conflicts_of_a_new_group(self) -> Iterator[str]:
        if self.existing_id is not None:
            return
        if self.display_name is None:
            yield "display_name: is required, unless existing_id names a group"
        is_unified = "Unified" in (self.types or [])
        if bool(self.mail_enabled) != is_unified:
            yield 'Graph makes a group with a mailbox only with both mail_enabled=True and types=["Unified"]'
        if not is_unified and self.onpremises_group_type not in (None, "UniversalSecurityGroup"):
            yield f'onpremises_group_type={self.onpremises_group_type} needs types=["Unified"]'
        if self.security_enabled is False and not self.mail_enabled:
            yield "a group must be security-enabled or mail-enabled"
        if not is_unified and (
            self.visibility == "HiddenMembership" or self.theme or self.behaviors or self.provisioning_options
        ):
            yield 'theme, behaviors, provisioning_options and HiddenMembership need types=["Unified"]'


class GroupOutputs(GroupFacts):
    object_id: Annotated[str, Wire("id")]
    """The group's id."""
    unique_name: str | None
    """The marker by which the stack finds the group again. A new role-assignable group has none."""
    mail: str | None
    """The address of a mail-enabled group."""
    display_name: str
    mail_nickname: str
    mail_enabled: bool
    security_enabled: bool
    assignable_to_role: Annotated[bool, Wire("isAssignableToRole", read=bool)]
    types: Annotated[list[str], Wire("groupTypes")]
    behaviors: Annotated[list[str], Wire("resourceBehaviorOptions")]
    provisioning_options: Annotated[list[str], Wire("resourceProvisioningOptions")]


class Group(ProbedByName, ChecksChange, ChecksUpdate):
    """A security group or a Microsoft 365 group, with its owners and members.

    A role-assignable group has the stack's marker in its generated `mail_nickname`. If you declare the nickname,
    the create stops at another role-assignable group that has both that and the display name.

    Owners are added after the group is made. A Microsoft 365 group that an application makes in that way may not
    get its SharePoint site automatically.
    """

    inputs: GroupInputs
    Outputs = GroupOutputs
    permissions = Needs(
        "Group.ReadWrite.All",
        Need("RoleManagement.ReadWrite.Directory", given=("assignable_to_role",)),
        Need("Privileged Role Administrator", given=("assignable_to_role",), for_users=True),
        Need("Member.Read.Hidden", given=("visibility",), equals=_HIDDEN),
        replace(IF_ROLE_ASSIGNABLE, given=("existing_id",)),
        replace(IF_HIDDEN, given=("existing_id",)),
        Need("Application.Read.All", given=("owners",), where="an owner is a service principal"),
        Need("Application.ReadWrite.All", given=("members",), where="a member is a service principal"),
        Need("AdministrativeUnit.ReadWrite.All", given=("administrative_unit_ids",)),
        Need("Privileged Role Administrator", given=("administrative_unit_ids",), for_users=True),
        Need("Member.Read.Hidden", given=("administrative_unit_ids",), where="a unit hides its members"),
        replace(TO_TELL_ACTIVATIONS, given=("owners", "members")),
        Need(TO_TELL_ACTIVATIONS.name, to="spare activations", given=_EXCLUSIVE_LINKS),
        Need(
            "PrivilegedAssignmentSchedule.ReadWrite.AzureADGroup",
            given=_EXCLUSIVE_LINKS,
            where="somebody has made an active assignment in PIM",
        ),
        Need("PrivilegedEligibilitySchedule.ReadWrite.AzureADGroup", given=("exclusive_eligibilities",)),
        Need(
            "PrivilegedEligibilitySchedule.Read.AzureADGroup",
            to="see who is eligible for a group before it is resumed",
            optional=True,
        ),
        user_role="Groups Administrator",
    )
    endpoint = GROUPS
    ownership = Owned(_MARKER)

    @property
    def label(self) -> str:
        if self.inputs.display_name is not None:
            return super().label
        name = (self.context.outputs | self.context.ledger.outputs).get("display_name")
        return f"the group '{name}'" if name else f"the group {self.inputs.existing_id}"

    @property
    def lock_key(self) -> str:
        # Two unmarked groups of one name could each take the other for its own lost create.
        is_marked = _MARKER.for_entity(self).is_stored
        return self.key if is_marked else f"{GROUPS.path}:{self.inputs.display_name}".lower()

    @property
    def _is_role_assignable(self) -> bool:
        """The group stays so when the program drops the argument."""
        return bool(self.inputs.assignable_to_role or self.context.outputs.get("assignable_to_role"))

    def desired(self) -> Values:
        declared = self.inputs.declared()
        return super().desired() | {name: declared[name] for name in WRITEBACK if name in declared}

    @property
    def listed_among(self) -> str:
        return ""

    async def observe(self) -> Observation:
        observed = await super().observe()
        if not self.desired().keys().isdisjoint(WRITEBACK):
            observed.values |= await read_writeback(self.graph, self.id)
        return observed

    async def update(self, observed: Observation, changes: Values) -> None:
        if properties := {name: value for name, value in changes.items() if name not in WRITEBACK}:
            await super().update(observed, properties)
        if len(properties) < len(changes):
            # Graph may reset what is left out of a nested object, so both settings are sent.
            await GROUPS.on_beta.patch(self.graph, self.id, writeback_in(observed.values | self.desired()))

    async def create(self) -> str:
        return await _MARKER.for_entity(self).create(self, self.defaults() | self.encode(self.desired(), {}))

    async def remove(self) -> None:
        if self._is_role_assignable:
            protection.note_deleted_group(self)
        await super().remove()

    async def kept_for_repair(self) -> str | None:
        """A restored role-assignable group may have no marker, so only state can recognise it."""
        if not (self._is_role_assignable and self.context.record.owned):
            return await super().kept_for_repair()
        is_restorable = await directory.name_if_deleted(self.graph, self.id)
        return "it is resumed if you restore it from the recycle bin first" if is_restorable else None

    def needs_replacing(self, name: str, stored: Any) -> bool:
        if name == "types" and self.inputs.types is not None:
            return ("Unified" in self.inputs.types) != ("Unified" in (stored or []))
        return super().needs_replacing(name, stored)

    async def refuse_mistakes(self, before: Values) -> None:
        await exclusive.refuse_emptying(self, before)
        if (existing_id := self.inputs.existing_id) and existing_id != before.get("existing_id"):
            await refuse_unfit_group(self, existing_id)

    def impossible_changes(self, state: Values) -> Iterator[str]:
        inputs, visibility = self.inputs, state.get("visibility")
        if inputs.visibility and visibility and (inputs.visibility == _HIDDEN) != (visibility == _HIDDEN):
            yield f"Graph sets {_HIDDEN} only at creation, and never changes it. Keep visibility={visibility!r}"
        stays_dynamic = inputs.types is None and "DynamicMembership" in (state.get("types") or [])
        if stays_dynamic and inputs.exclusive_members:
            yield IS_DYNAMIC
        if stays_dynamic and inputs.members:
            yield "the group is dynamic, and takes no members. To convert it, declare types without DynamicMembership"

    def defaults(self) -> Json:
        return {
            "mailEnabled": False,
            "securityEnabled": bool(self.inputs.assignable_to_role) or not self.inputs.mail_enabled,
            "mailNickname": generated_nickname(self.memory.marker),
        }

    def encode(self, values: Values, live: Json) -> Json:
        body = super().encode(values, live)
        # Graph takes the type only together with a rule.
        if values.keys() & {"types", "dynamic_membership"} and (
            dynamic := self.desired().get("dynamic_membership")
        ):
            body["membershipRule"] = dynamic["rule"]
            body["membershipRuleProcessingState"] = "On" if dynamic["enabled"] else "Paused"
        elif "DynamicMembership" in live.get("groupTypes", ()) and "groupTypes" in body:
            is_staying_dynamic = "DynamicMembership" in body["groupTypes"]
            body |= {} if is_staying_dynamic else {"membershipRuleProcessingState": "Paused"}
        return body

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        eligible = await if_readable(GroupPlane(self, object_id, "member").eligibilities()) or []
        # A dynamic group's members come from its rule.
        lists = ("owners",) if self.inputs.dynamic_membership else ("owners", "members")
        return await self.undeclared_in(object_id, *lists) + [
            UndeclaredLink(
                f"eligibility of {principal}",
                GroupPlane(self, object_id, access).key("eligibility", principal),
            )
            for principal, access in eligible
        ]
