"""The PATCHes of one update of an application. Graph takes some changes only after an earlier PATCH."""

from collections.abc import Collection
from dataclasses import dataclass

from entra_provider.azure.error_table import classify
from entra_provider.azure.error_table.applications import IS_THE_DEFAULT_REDIRECT, STILL_ENABLED
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Step
from entra_provider.endpoints.codec import from_wire, to_wire
from entra_provider.resources.directory.application_arrays import (
    BY_INPUT,
    PROPERTIES,
    SHARED_APPLICATIONS,
    ScopesMemory,
    clients_of_scopes,
    removing_scopes,
)
from entra_provider.resources.directory.application_entitlements import (
    LISTS,
    ROLES,
    SCOPES,
    Change,
    Lists,
    clashes,
    lacking_consent_texts,
    lists_in,
)
from entra_provider.resources.directory.application_inputs import AppRole, Oauth2PermissionScope
from entra_provider.resources.directory.application_uris import (
    DEFAULT,
    PLATFORMS,
    default_that_goes,
    default_was_cleared,
)
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.values.compare import at, leaves
from entra_provider.values.slots import Edits, Slot


@dataclass
class ApplicationMemory(ScopesMemory):
    left_disabled: list[str] | None = None
    """The ids of roles and scopes that we have disabled, until the change that needed it is done."""
    lists_written_at: dict[str, float] | None = None
    """By property, Azure's time of the last write of a whole list. A part that is older may have been undone."""


class Steps:
    """A first step disables roles and scopes, and clears the default redirect URI. The last makes the change."""

    def __init__(self, application: GraphEntity, memory: ApplicationMemory) -> None:
        self._app, self._memory = application, memory
        self._has_sent_last = False
        """From then on a read that calls for a first step is stale, unless Graph refuses the last step again."""
        self._edits_need_disabling = False
        """Graph may refuse any edit of an enabled role. Until it does, no role is disabled for a new description."""
        self._has_warned = False

    async def send_next(self, live: Json, body: Json) -> Step | None:
        app = self._app
        change = Change(live, to_wire(app.Inputs, app.desired()), self._memory.left_disabled or ())
        if new_flaws := _flaws(change.after) - _flaws(change.before):
            raise Problem(f"{app.context.origin.name}: {min(new_flaws)}.")
        try:
            if not self._has_sent_last and await self._send_first_if_needed(live, body, change):
                return Step.PREPARED
            self._memory.note_added(change.added_scopes, app.now)
            await self._patch(live, change.last_step(body), change.removed_scopes)
        except ApiError as error:
            if classify(error) is STILL_ENABLED and change.edited and not self._has_sent_last:
                self._edits_need_disabling = True
            if classify(error) in (STILL_ENABLED, IS_THE_DEFAULT_REDIRECT):
                self._has_sent_last = False
            raise
        self._has_sent_last = True
        return None

    async def _send_first_if_needed(self, live: Json, body: Json, change: Change) -> bool:
        """The other changes go along, so that if Graph refuses one of them, nothing is disabled."""
        disabling = change.leaving & change.enabled
        if self._edits_need_disabling:
            disabling |= change.edited
        default = default_that_goes(live, body)
        # Edits go ahead of removals, since Graph's refusal of the two together would not say which it meant.
        if not (disabling or default or (change.edited and change.leaving)):
            return False
        # Raises before a scope is disabled, if the program still needs it.
        await clients_of_scopes(self._app, self._app.id, change.removed_scopes)
        first = change.first_step(body, disabling)
        if default:
            first = {name: first[name] for name in first if name not in PLATFORMS}
            first[DEFAULT] = None
        self._memory.left_disabled = sorted({*(self._memory.left_disabled or ()), *disabling}) or None
        await self._patch(live, first)
        if default and not self._has_warned:
            self._has_warned = True
            self._app.context.report.warning(default_was_cleared(self._app.label, default))
        return True

    async def _patch(self, live: Json, body: Json, removed_scopes: Collection[str] = ()) -> None:
        app = self._app
        unshared = {name: value for name, value in body.items() if name not in PROPERTIES}
        if edits := _edits(body, to_wire(app.Inputs, app.desired()), live):
            self._note_lists(edits)
            async with removing_scopes(app, app.id, removed_scopes):
                await SHARED_APPLICATIONS.of(app.context, app.id).write(app.context, edits, unshared)
        elif unshared:
            await app.endpoint.patch(app.graph, app.id, unshared)

    def _note_lists(self, edits: Edits) -> None:
        written = {
            ".".join(path): round(self._app.now, 1)
            for path in BY_INPUT.values()
            if any(slot.entry is None and slot.path[: len(path)] == path for slot in edits)
        }
        self._memory.lists_written_at = (self._memory.lists_written_at or {}) | written or None


def _edits(body: Json, declared: Json, live: Json) -> Edits:
    """What the body changes. The rest of its `api` and `web` is from one read, and may lack what a part has added."""
    edits = {
        Slot(path): value for path, value in leaves(declared) if path[0] in body and path[0] in PROPERTIES
    }
    before = lists_in(live)
    for path in LISTS:
        if (entries := at(body, path)) is None:
            edits.pop(Slot(path), None)
        elif Slot(path) in edits:
            edits[Slot(path)] = entries
        else:  # the twin of a role or a scope that is being switched
            edits |= {
                Slot(path, each["id"].lower(), "id"): each for each in entries if each not in before[path]
            }
    return edits


def _flaws(lists: Lists) -> set[str]:
    """What Graph would refuse. The preview cannot tell where it depends on what the program leaves alone."""
    roles = [from_wire(AppRole, entry) for entry in lists[ROLES]]
    scopes = [from_wire(Oauth2PermissionScope, entry) for entry in lists[SCOPES]]
    return {*clashes(roles, scopes), *(flaw for scope in scopes for flaw in lacking_consent_texts(scope))}
