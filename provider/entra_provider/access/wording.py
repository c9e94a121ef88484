"""Principals, targets and paths in words. Nothing here is escaped: each format does that for itself."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from entra_provider.access.access_map import AccessMap, Denial
from entra_provider.access.grants import EVERYWHERE, MEMBER, OWNER, Access, Over, Target, Tenure
from entra_provider.access.paths import Path
from entra_provider.access.terms import ALWAYS, NEVER, NO_LIMIT, Effort, Terms
from entra_provider.azure.spelling import format_duration, format_time

Json = dict[str, Any]

NOT_FOLLOWED = (
    "Ways to take access are not followed: password resets, the credentials and owners of applications, "
    "delegated consent, managed identities on hosts, and roles that can grant roles or edit groups."
)
SECRET = "[secret]"
STATES = ("standing", "active", "time-bound", "activated", "owner", "eligible", "future")

_OF_A_GROUP = {MEMBER: "membership", OWNER: "ownership"}
TENURES = {
    Tenure.STANDING: "standing",
    Tenure.SCHEDULED: "time-bound",
    Tenure.ELIGIBLE: "eligible",
    Tenure.ACTIVATED: "activated",
    Tenure.UNKNOWN: "active",
}
_IN_A_GROUP = {Tenure.ELIGIBLE: "eligible ", Tenure.ACTIVATED: "activated "}
_HAS_A_ROLE = {Tenure.ELIGIBLE: "is eligible for", Tenure.ACTIVATED: "has activated"}


def state_of(path: Path) -> str:
    """One word for how it is held. `owner` is for somebody who would first add themselves to a group."""
    if path.terms.start != ALWAYS:
        return "future"
    if path.terms.effort:
        return "eligible" if path.terms.effort is Effort.ACTIVATION else "owner"
    tenures = {each.tenure for each in path.grants}
    for tenure in (Tenure.ACTIVATED, Tenure.SCHEDULED, Tenure.UNKNOWN):
        if tenure in tenures:
            return TENURES[tenure]
    return TENURES[Tenure.STANDING]


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def _hours(length: timedelta) -> str:
    minutes = round(length.total_seconds() / 60)
    return f"{minutes} min" if minutes % 60 else f"{minutes // 60} h"


def checks_in(terms: Terms) -> list[str]:
    contexts = (f"context {each}" for each in sorted(terms.contexts))
    return [*["approval"] * terms.approval, *["MFA"] * terms.mfa, *contexts]


def protections_in(terms: Terms) -> str:
    if terms.effort is not Effort.ACTIVATION:
        return "none"
    checks = checks_in(terms) + ["a policy that could not be read"] * terms.has_unread_policy
    longest = [] if terms.longest == NO_LIMIT else [f"up to {_hours(terms.longest)}"]
    return ", ".join([*(checks or ["no approval or MFA"]), *longest])


def term_of(path: Path) -> str:
    """Such as "eligible until 2031-01-31 09:00 UTC"."""
    terms, state = path.terms, state_of(path)
    words = {"owner": "can add themselves", "active": "active, perhaps only for a time"}.get(state, state)
    if state == "future":
        words = f"{'eligible' if terms.effort is Effort.ACTIVATION else 'starting'} from {when(terms.start)}"
    return words if terms.end == NEVER else f"{words} until {when(terms.end)}"


def as_time(moment: datetime | None) -> str | None:
    return format_time(moment) if moment and moment not in (ALWAYS, NEVER) else None


class Wording:
    """`mask` hides the secrets of a program. A name gives its id away, and an id its name, so both go together."""

    def __init__(self, access: AccessMap, mask: Callable[[str], str] = str) -> None:
        self.access = access
        self.mask = mask
        namesakes = Counter((each.noun, each.name) for each in access.principals.values() if not each.address)
        namesakes += Counter(
            ("scope", each.name) for key, each in access.places.items() if key.count("/") == 2
        )
        self._ambiguous = {key for key, number in namesakes.items() if number > 1}
        self._shown = cache(self._unless_secret)
        self._further = cache(self.further_step)
        self._scope_name = cache(self._name_of_scope)

    def _unless_secret(self, *spellings: str) -> tuple[str, ...]:
        is_secret = any(self.mask(each) != each for each in spellings)
        return tuple(SECRET if is_secret and each else each for each in spellings)

    def _principal(self, object_id: str) -> tuple[str, ...]:
        found = self.access.principal(object_id)
        return self._shown(found.id, found.name, found.address)

    def who(self, object_id: str) -> str:
        found, (_, name, address) = self.access.principal(object_id), self._principal(object_id)
        remarks = ", ".join(filter(None, [address * (address != name), *self._remarks_on(object_id)]))
        named = name if found.noun in ("user", "") and "new" not in found.flags else f"{found.noun} '{name}'"
        return f"{named} ({remarks})" if remarks else named

    def _remarks_on(self, object_id: str) -> list[str]:
        """Anybody can make a second group named 'Readers', so namesakes are shown with their ids."""
        found = self.access.principal(object_id)
        is_ambiguous = (found.noun, found.name) in self._ambiguous and "new" not in found.flags
        return [*found.flags, *[self._principal(object_id)[0]] * is_ambiguous]

    def _name_of_scope(self, over: Over, scope: str) -> str:
        if scope == EVERYWHERE:
            return "the root scope" if over is Over.AZURE else "the tenant"
        if over is not Over.AZURE:
            return self.access.principal(scope.rpartition("/")[2]).name
        segments = self.id_of(scope).split("/")
        top = "/".join(segments[: 3 if scope.startswith("/subscriptions/") else None]).lower()
        name = self.access.places[top].name if top in self.access.places else top.rpartition("/")[2]
        name += f" ({segments[2]})" * (top.count("/") == 2 and ("scope", name) in self._ambiguous)
        within = segments[len(top.split("/")) :]
        return "/".join([name, *within[1:2], *within[5::2]])

    def id_of(self, scope: str) -> str:
        return self.access.places[scope].id if scope in self.access.places else scope

    def _scope(self, target: Target) -> tuple[str, ...]:
        return self._shown(self.id_of(target.scope), self._scope_name(target.over, target.scope))

    def _role(self, target: Target) -> tuple[str, ...]:
        return self._shown(target.role, self.access.role(target).name)

    def what(self, target: Target) -> str:
        """Such as "Owner at 'Production/web'"."""
        role, scope = self._role(target)[1], self._scope(target)[1]
        if target.over is Over.GROUP:
            return f"{_OF_A_GROUP.get(target.role, role)} of {self._group(target.scope)}"
        if target.over is Over.ENTRA:
            return role if target.scope == EVERYWHERE else f"{role} over '{scope}'"
        return (
            f"{role} of '{scope}'" if target.over is Over.APPLICATION else f"{role} at {self._place(target)}"
        )

    def _place(self, target: Target) -> str:
        name = self._scope(target)[1]
        if target.scope == EVERYWHERE:
            return name
        return f"management group '{name}'" if target.scope.startswith("/providers/") else f"'{name}'"

    def title(self, target: Target) -> str:
        return self.what(target) + " (privileged)" * bool(self.access.role(target).is_privileged)

    def _group(self, group: str) -> str:
        flags = ", ".join(self._remarks_on(group))
        return f"'{self._principal(group)[1]}'" + f" ({flags})" * bool(flags)

    def _step(self, grant: Access) -> str:
        if grant.over is Over.GROUP:
            return f"{_IN_A_GROUP.get(grant.tenure, '')}{grant.role} of {self._group(grant.scope)}"
        return f"{_HAS_A_ROLE.get(grant.tenure, 'holds')} {self.what(grant.target)}"

    def grant(self, grant: Access) -> str:
        """A whole sentence, without its full stop."""
        return f"{self.who(grant.principal)} {self._predicate(grant)}"

    def _predicate(self, grant: Access) -> str:
        step = self._step(grant)
        return f"is {'an' if step[0] in 'aeo' else 'a'} {step}" if grant.over is Over.GROUP else step

    def own_step(self, grant: Access) -> str:
        """How a path begins."""
        return self._step(grant) + " directly" * (grant.over is not Over.GROUP and grant.slot is not None)

    def further_step(self, grant: Access) -> str:
        return f"which {self._predicate(grant)}"

    def path(self, path: Path, remark: Callable[[Access], str] = lambda _grant: "") -> str:
        """Such as "member of 'On call', which is an eligible member of 'Admins', which holds Global Reader"."""
        first, *rest = path.grants
        return ", ".join(
            [self.own_step(first) + remark(first), *(self._further(each) + remark(each) for each in rest)]
        )

    def terms(self, path: Path) -> str:
        parts = [term_of(path)]
        if path.terms.effort is Effort.ACTIVATION:
            parts.append(f"activation: {protections_in(path.terms)}")
        if path.terms.condition:
            parts.append(f"only if {self.condition(path.terms.condition)}")
        return "; ".join(parts)

    def condition(self, condition: str) -> str:
        return " ".join(self.mask(condition).split())

    def denial(self, denial: Denial) -> str:
        return f"the deny assignment '{denial.name}' at {self._place(Target(Over.AZURE, denial.scope, ''))}"

    def principal_as_json(self, object_id: str) -> Json:
        found, (shown_id, name, address) = self.access.principal(object_id), self._principal(object_id)
        return {
            "principal_id": shown_id,
            "principal_name": name,
            "principal_type": found.noun or None,
            "principal_address": address or None,
            "principal_flags": found.flags,
        }

    def target_as_json(self, target: Target) -> Json:
        (role_id, role), (scope, scope_name) = self._role(target), self._scope(target)
        named = {"role": role, "role_id": role_id, "scope": scope, "scope_name": scope_name}
        return {"kind": target.over, **named, "is_privileged": self.access.role(target).is_privileged}

    def grant_as_json(self, grant: Access) -> Json:
        (principal_id, name, _), target = self._principal(grant.principal), self.target_as_json(grant.target)
        return {
            "principal_id": principal_id,
            "principal_name": name,
            **{key: target[key] for key in ("kind", "role", "scope", "scope_name")},
            "state": TENURES[grant.tenure],
            "starts_at": as_time(grant.start),
            "ends_at": as_time(grant.end),
        }

    def path_as_json(self, path: Path, step: Callable[[Access], Json]) -> Json:
        terms = path.terms
        protections = {
            "approval": terms.approval,
            "mfa": terms.mfa,
            "authentication_contexts": sorted(terms.contexts),
            "longest_activation": None if terms.longest == NO_LIMIT else format_duration(terms.longest),
            "is_complete": not terms.has_unread_policy,
        }
        return {
            "state": state_of(path),
            "starts_at": as_time(terms.start),
            "ends_at": as_time(terms.end),
            "protections": protections if terms.effort is Effort.ACTIVATION else None,
            "condition": terms.condition and self.mask(terms.condition),
            "path_text": self.path(path),
            "path": list(map(step, path.grants)),
        }
