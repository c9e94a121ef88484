"""Picks out of the forecasts what bears on access."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import inflection

from entra_provider.access.access_map import Principal, Role
from entra_provider.access.edits import Edits
from entra_provider.access.grants import Access, Over, Target
from entra_provider.access.paths import Paths
from entra_provider.azure.spelling import parse_time
from entra_provider.commands.plan.locations import MovedLocation
from entra_provider.commands.plan.reading import Subject
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.inspection.names import NOT_KNOWN_ID, Name
from entra_provider.converge.interfaces import Governs, ProtectsSignIns, Scheduled, access_of
from entra_provider.converge.resource import Resource
from entra_provider.converge.run import Run
from entra_provider.endpoints.conditional_access import LOCATIONS
from entra_provider.endpoints.directory import GROUPS, USERS
from entra_provider.resources.custom_roles.base import CustomRole
from entra_provider.resources.directory.last_owner import WHICHEVER
from entra_provider.values.protections import may_weaken

_WRITING = (Action.CREATE, Action.ADOPT, Action.TAKE_OVER, Action.CHANGE)
_OF_EVERY_USER = ("objectId", "userType", "userPrincipalName", "displayName", "mail", "accountEnabled")


@dataclass(frozen=True)
class Remark:
    """A weakened protection, or something that cannot be foreseen. It is about a target, a principal or neither."""

    text: str
    target: Target | None = None
    principal: str | None = None
    may_broaden: bool = True
    is_about_sign_ins: bool = False

    @property
    def subject(self) -> str | None:
        """The group or the principal whose roles decide how much it matters."""
        return self.target.scope if self.target and self.target.over is Over.GROUP else self.principal

    def roles_in(self, paths: Paths) -> list[Target]:
        if self.subject:
            return [each for each in paths.within_reach_of([self.subject]) if each.over is not Over.GROUP]
        return [self.target] if self.target else []


@dataclass
class Intent:
    """For one tenant."""

    run: Run
    new: dict[str, Principal]
    """By their made-up ids, what does not exist yet."""
    permissions: Mapping[str, str]
    """By id, the values of the app roles that the program declares."""
    edits: Edits = field(default_factory=Edits)
    deleted_client_ids: set[str] = field(default_factory=set)
    """An application takes its service principal with it."""
    disabled: set[str] = field(default_factory=set)
    roles: dict[Target, Role] = field(default_factory=dict)
    """The custom roles that it makes or changes, as they will be."""
    weakenings: list[Remark] = field(default_factory=list)
    doubts: list[Remark] = field(default_factory=list)
    locations: list[MovedLocation] = field(default_factory=list)
    attributes: set[str] = field(default_factory=set)
    """Those that it writes to users, as the rule of a dynamic group would name them."""

    @property
    def is_empty(self) -> bool:
        others = (self.disabled, self.weakenings, self.doubts, self.locations, self.attributes)
        return self.edits == Edits() and not any(others)


def intents_of(
    forecasts: Iterable[tuple[Subject, Forecast]], new_ids: Mapping[str, Name], permissions: Mapping[str, str]
) -> list[Intent]:
    """Each forecast is as it was read. The subject has the same one in names."""
    new = {each: _new_principal(each, name) for each, name in new_ids.items()}
    new[NOT_KNOWN_ID] = Principal(NOT_KNOWN_ID, "(not known yet)")
    by_tenant: dict[str, Intent] = {}
    for subject, found in forecasts:
        is_left = found.action is Action.LEAVE and not (found.links or WHICHEVER in found.reason)
        does_nothing = is_left or found.action is Action.FAIL
        if (resource := subject.resource) and not (does_nothing or subject.entry.is_unread):
            intent = by_tenant.setdefault(
                resource.context.record.tenant, Intent(resource.context.run, new, permissions)
            )
            _Noting(intent, subject, resource, found).note()
    return [each for each in by_tenant.values() if not each.is_empty]


def _new_principal(stand_in: str, name: Name) -> Principal:
    noun = {"invitation": "user", "user assigned identity": "managed identity"}.get(name.noun, name.noun)
    return Principal(stand_in, name.text.removesuffix(" (new)")[1:-1], noun, flags=("new",))


@dataclass
class _Noting:
    intent: Intent
    subject: Subject
    resource: Resource
    found: Forecast

    def note(self) -> None:
        found, named = self.found, self.subject.entry.forecast
        if access := access_of(self.resource, found.observed):
            self._note_own_grant(access)
        for link in found.links:
            self._note_link(link)
        if any(WHICHEVER in each.reason for each in (found, *found.links)):
            text = f"{self.subject.entry.title}: one of the group's owners stays, {WHICHEVER}"
            self.intent.doubts.append(Remark(text, may_broaden=False))
        if found.action is Action.DELETE:
            self._note_deletion()
        elif found.action in (*_WRITING, Action.UNKNOWN) and self.subject.entry.is_in_program:
            self._note_values()
        is_gone = found.action in (Action.DELETE, Action.REVOKE)
        if (
            is_gone
            and isinstance(self.resource, ProtectsSignIns)
            and self.resource.is_in_force(found.observed)
        ):
            self.intent.weakenings.append(self._remark(f"{named.label} is deleted"))
        if weakened := "; ".join(str(each) for each in named.changes if each.weakens):
            self.intent.weakenings.append(self._remark(f"{named.label}: {weakened}"))

    def _remark(self, text: str) -> Remark:
        resource = self.resource
        if isinstance(resource, ProtectsSignIns):
            return Remark(text, is_about_sign_ins=True)
        if isinstance(resource, Governs):
            return Remark(text, resource.governed)
        if isinstance(resource, CustomRole):
            return Remark(text, resource.definition()[0])
        access = access_of(resource)
        return Remark(text, access.target) if access else Remark(text, principal=resource.memory.id)

    def _doubt(self, why: str, target: Target | None = None) -> None:
        text = f"{self.subject.entry.title}: {why}"
        self.intent.doubts.append(Remark(text, target) if target else self._remark(text))

    def _note_own_grant(self, access: Access) -> None:
        found, edits, named = self.found, self.intent.edits, self.subject.entry.forecast
        if found.action is Action.UNKNOWN:
            self._doubt(f"{named.label} ({named.reason})")
        elif found.action is Action.REVOKE:
            edits.revoked.append(access)
        elif found.action is Action.CREATE:
            self._note_created(self._with_term(access))
        elif found.action in _WRITING and found.changes and not self.subject.unknown:
            edits.rewritten.append(self._with_term(access))

    def _note_created(self, access: Access) -> None:
        self.intent.edits.created.append(access)
        parts = {"its principal": access.principal, "its role": access.role, "where it applies": access.scope}
        if unknown := [name for name, value in parts.items() if value == NOT_KNOWN_ID]:
            self._doubt(f"only the run will know {' and '.join(unknown)}", access.target)

    def _with_term(self, access: Access) -> Access:
        if not isinstance(resource := self.resource, Scheduled):
            return access
        given, end = self.resource.desired()["start"], resource.end_once_written()
        is_later = given != "now" and parse_time(given).timestamp() > self.resource.now
        return replace(access, start=parse_time(given) if is_later else None, end=end.moment if end else None)

    def _note_link(self, link: Forecast) -> None:
        edits = self.intent.edits
        if link.access and link.action is Action.UNKNOWN:
            self._doubt(f"it is not known yet who its {link.access.role}s will be", link.access.target)
        elif link.access and link.action is Action.CREATE:
            self._note_created(link.access)
        elif link.access and link.action is Action.REVOKE:
            edits.revoked.append(link.access)
        elif link.action is Action.DELETE and self.found.observed:  # a host's own identity is switched off
            edits.deleted.update(filter(None, [self.found.observed.outputs.get("principal_id")]))

    def _note_deletion(self) -> None:
        outputs = self.resource.context.outputs | (self.found.observed.outputs if self.found.observed else {})
        self.intent.edits.deleted.update(
            each.lower() for each in (self.resource.id, outputs.get("principal_id")) if each
        )
        self.intent.deleted_client_ids.update(filter(None, [outputs.get("client_id")]))

    def _note_values(self) -> None:
        resource, found = self.resource, self.found
        if isinstance(resource, Governs | ProtectsSignIns) and found.action is Action.UNKNOWN:
            self._doubt(self.subject.entry.forecast.reason)
        elif isinstance(resource, Governs) and found.changes:
            rules = self.resource.desired().get("activation_rules", {})
            self.intent.edits.policies[resource.governed] = rules
        elif isinstance(resource, CustomRole) and (found.action is not Action.TAKE_OVER or found.changes):
            self.intent.roles.update([resource.definition()])
        live = found.observed.values if found.observed else None
        for path in self.subject.unknown if live is not None else ():
            if isinstance(resource, Scheduled) or may_weaken(self.resource.Inputs, path, live or {}):
                self._doubt(f"{'.'.join(path)} is not known yet")
        self._note_directory_values({each.name.partition(".")[0] for each in found.changes})

    def _note_directory_values(self, changed: set[str]) -> None:
        resource, declared = self.resource, self.resource.inputs.declared()
        endpoint = getattr(resource, "endpoint", None)
        if "account_enabled" in changed and declared.get("account_enabled") is False and self.found.observed:
            self.intent.disabled.add(resource.id)
        if endpoint is GROUPS and "dynamic_membership" in changed:
            self._doubt("its rule decides who will be a member")
        if endpoint is LOCATIONS and (observed := self.found.observed):
            named = self.subject.entry.forecast
            if others := [each for each in named.changes if not each.weakens]:
                was_trusted = bool(observed.raw.get("isTrusted"))
                self.intent.locations.append(MovedLocation(resource.id, named.label, was_trusted, others))
        if endpoint is USERS:
            self.intent.attributes |= {
                inflection.camelize(each.removesuffix("_id"), False) for each in changed
            }
            self.intent.attributes.update(_OF_EVERY_USER if self.found.action is Action.CREATE else ())
