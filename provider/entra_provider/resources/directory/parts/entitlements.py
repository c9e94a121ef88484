"""One app role, or one scope. Graph removes neither, nor changes its value, until it has been disabled."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from entra_provider.azure.error_table import classify
from entra_provider.azure.error_table.applications import STILL_ENABLED, VALUE_TAKEN
from entra_provider.azure.errors import ApiError
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import DefinesPermissions
from entra_provider.endpoints.codec import Wire, from_wire, on_wire, to_wire
from entra_provider.resources.directory.application_arrays import (
    ScopesMemory,
    clients_of_scopes,
    removing_scopes,
)
from entra_provider.resources.directory.application_entitlements import LISTS, ROLES, SCOPES, content_of
from entra_provider.resources.directory.application_inputs import Claim
from entra_provider.resources.directory.parts.base import ApplicationPart, PartInputs
from entra_provider.resources.fields import Name, ObjectId
from entra_provider.values.compare import Difference, Path, at
from entra_provider.values.model import FIXED, IN_KEY, Values
from entra_provider.values.protections import strongest_first
from entra_provider.values.slots import Edits, Slot

Text = Annotated[str, Field(min_length=1)]

_ENABLED = "enabled"


class _Entitlement(ApplicationPart, DefinesPermissions):
    path: ClassVar[Path]
    noun: ClassVar[str]
    id_input: ClassVar[str]

    _edits_need_disabling = False
    """Graph may refuse any edit of an enabled role. Until it does, no role is disabled for a new description."""
    _has_sent_last = False
    """From then on a read that shows it enabled is no reason to disable it, unless Graph refuses again."""

    @property
    def _id(self) -> str:
        entitlement_id: str = getattr(self.inputs, self.id_input)
        return entitlement_id

    @property
    def _value(self) -> str | None:
        return getattr(self.inputs, "value", None)

    @property
    def slot(self) -> Slot:
        return Slot(self.path, self._id, "id")

    @property
    def label(self) -> str:
        name = f"'{self._value}'" if self._value else self._id
        return f"the {self.noun} {name} of application {self.parent_id}"

    def claims(self) -> Iterator[str]:
        """Roles and scopes share their ids and their values."""
        yield self.key
        yield f"{self.parent_id}/entitlement/{self._id}"
        if self._value:
            yield f"{self.parent_id}/entitlement value/{self._value}"

    def permission_names(self) -> dict[str, str]:
        return {self._id: self._value} if self._value else {}

    def desired(self) -> Values:
        declared = {name: value for name, value in on_wire(self.inputs).items() if name != self.id_input}
        return declared | {_ENABLED: True}

    def describe(self, change: Difference) -> str:
        return f"the {self.noun} is disabled" if change.name == _ENABLED else super().describe(change)

    def encode(self, current: Json | None) -> Json:
        return (current or {}) | to_wire(self.Inputs, on_wire(self.inputs)) | {"isEnabled": True}

    def decode(self, value: Json) -> Values:
        return from_wire(self.Inputs, value) | {_ENABLED: value["isEnabled"]}

    async def first_step(self, current: Json | None, wanted: Json | None) -> Edits | None:
        if wanted and wanted.get("value") != (current or {}).get("value"):
            await self._refuse_taken_value()
        if current is None or self._has_sent_last or not self._needs_disabling(current, wanted):
            return None
        # Only a read tells that the disabling has landed, since Azure may have dropped it.
        seen = await self.observe()
        is_disabled = seen and not seen.values[_ENABLED] and not current["isEnabled"]
        return None if is_disabled else {self.slot: current | {"isEnabled": False}}

    def _needs_disabling(self, current: Json, wanted: Json | None) -> bool:
        if wanted is None or wanted.get("value") != current.get("value"):
            return True
        return self._edits_need_disabling and content_of(wanted) != content_of(current)

    async def _refuse_taken_value(self) -> None:
        """Before anything is disabled for a change that Graph would refuse."""
        view = await self.shared.view(self.context, [path[0] for path in LISTS])
        for entry in (entry for path in LISTS for entry in at(view, path) or ()):
            if entry.get("value") == self._value and entry["id"].lower() != self._id:
                raise ApiError(
                    409, VALUE_TAKEN, f"The role or scope {entry['id']} has the value {self._value}"
                )

    async def write(self, edits: Edits) -> None:
        is_last = edits[self.slot] is None or edits[self.slot]["isEnabled"]
        try:
            await super().write(edits)
        except ApiError as error:
            if classify(error) is STILL_ENABLED:
                self._edits_need_disabling, self._has_sent_last = True, False
            raise
        self._has_sent_last = is_last


class ApplicationAppRoleInputs(PartInputs):
    role_id: Annotated[ObjectId, FIXED, Wire("id")]
    """A GUID of your choice, which assignments refer to."""
    display_name: Name
    """The name that administrators see."""
    description: Text
    """What the role allows."""
    allowed_member_types: Annotated[list[Literal["User", "Application"]], Field(min_length=1)]
    """Who can have it. `User` includes groups."""
    value: Annotated[Claim | None, IN_KEY] = None
    """What tokens carry in their `roles` claim."""


class ApplicationAppRole(_Entitlement):
    """One role of an application. It is disabled for a moment when its value changes."""

    inputs: ApplicationAppRoleInputs
    path, noun, id_input = ROLES, "app role", "role_id"


class ApplicationPermissionScopeInputs(PartInputs):
    scope_id: Annotated[ObjectId, FIXED, Wire("id")]
    """A GUID of your choice, which clients refer to."""
    value: Annotated[Claim, IN_KEY]
    """What tokens carry in their `scp` claim."""
    admin_consent_display_name: Text
    """Its name when an administrator is asked."""
    admin_consent_description: Text
    """Its description when an administrator is asked."""
    type: Annotated[Literal["User", "Admin"] | None, strongest_first("Admin", "User")] = None
    """Who can consent to it. For a new scope, `User`."""
    user_consent_display_name: str | None = None
    """Its name when a user is asked."""
    user_consent_description: str | None = None
    """Its description when a user is asked."""


class ApplicationPermissionScope(_Entitlement):
    """One delegated permission that an application offers. It is disabled for a moment when its value changes."""

    inputs: ApplicationPermissionScopeInputs
    memory: ScopesMemory
    path, noun, id_input = SCOPES, "scope", "scope_id"

    def encode(self, current: Json | None) -> Json:
        return {"type": "User"} | super().encode(current)

    async def first_step(self, current: Json | None, wanted: Json | None) -> Edits | None:
        if current is None and wanted:
            self.memory.note_added([self._id], self.now)
        if wanted is None:  # raises before the scope is disabled, if the program still needs it
            await clients_of_scopes(self, self.parent_id, [self._id])
        return await super().first_step(current, wanted)

    async def write(self, edits: Edits) -> None:
        async with removing_scopes(self, self.parent_id, [self._id] if edits[self.slot] is None else []):
            await super().write(edits)
