"""Schedules: at most one eligibility and one active assignment for each scope, role and principal.

An active schedule and plain access, such as a group membership, are kept in step. The schedule adds the member
when it starts and removes them at its end. A member who was added without a schedule is listed as a permanent
one. If someone removes the member by hand, the schedule is gone too.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from entra_sim.core.call import Call
from entra_sim.core.http import Json
from entra_sim.core.store import Table, View
from entra_sim.core.tenant import Tenant
from entra_sim.directory import model
from entra_sim.pim import evidence
from entra_sim.pim.periods import Period
from entra_sim.pim.planes import Access, Key, Plane

Level = Literal["Eligibility", "Assignment"]
LEVELS: tuple[Level, ...] = ("Eligibility", "Assignment")


@dataclass(frozen=True)
class Schedule:
    level: Level
    key: Key
    name: str
    """The name of the request that made it; for plain access, the name of that access."""
    period: Period
    created: float
    condition: str | None = None
    activates: str | None = None
    """For a user's own activation, the name of the eligibility behind it."""
    plain: bool = False
    access_identity: object = None
    """The `identity` of the access that it gave, once it has started."""
    removable_at: float = -math.inf
    updatable_at: float = -math.inf

    def status(self, now: float) -> str:
        return "Granted" if self.period.start > now else "Provisioned"


SCHEDULES: Table[Schedule] = Table(
    "pimSchedules", {"scope": lambda row: [row.key.scope], "principal": lambda row: [row.key.principal]}
)


def stored(view: View, level: Level, key: Key) -> Schedule | None:
    """The last schedule made for the key and not removed. It may have expired."""
    return view.get(SCHEDULES, _row_key(level, key))


def current(view: View, now: float, level: Level, key: Key) -> Schedule | None:
    """The schedule that is in force or yet to start."""
    schedule = stored(view, level, key)
    if schedule and _is_current(view, now, schedule):
        return schedule
    access = key.plane.access(view, key) if level == "Assignment" else None
    return _as_schedule(view, access) if access else None


def listed(
    call: Call,
    plane: Plane,
    level: Level,
    *,
    scope: str | None = None,
    principal: str | None = None,
    may_match: Callable[[str], bool] = bool,
) -> list[Schedule]:
    """What the call's replica lists, narrowed to a scope or a principal if one is given.

    Plain access at a scope for which `may_match` is false may be left out, which spares a large tenant much work.
    """
    view = call.replica
    if principal or scope:
        rows = view.find(SCHEDULES, *(("principal", principal) if principal else ("scope", scope or "")))
    else:
        rows = view.all(SCHEDULES)
    found = [
        row
        for row in rows
        if (row.key.plane, row.level) == (plane, level) and _is_current(view, call.now, row)
    ]
    if level == "Assignment":
        plain = (each for each in plane.accesses(view, scope, principal) if may_match(each.key.scope))
        found += filter(None, (_as_schedule(view, each) for each in plain))
    return [row for row in found if _has_principal(call, row)]


def _has_principal(call: Call, schedule: Schedule) -> bool:
    if model.find_principal(call.replica, schedule.key.principal):
        return True
    return not schedule.plain and call.fires(evidence.SCHEDULE_OUTLIVES_PRINCIPAL)


def _is_current(view: View, now: float, schedule: Schedule) -> bool:
    return now < schedule.period.end and (schedule.access_identity is None or _has_access(view, schedule))


def _has_access(view: View, schedule: Schedule) -> bool:
    access = schedule.key.plane.access(view, schedule.key)
    return access is not None and access.identity == schedule.access_identity


def _as_schedule(view: View, access: Access) -> Schedule | None:
    """Nothing, if a schedule gave this access."""
    schedule = stored(view, "Assignment", access.key)
    if schedule and schedule.access_identity == access.identity:
        return None
    since = access.since or 0.0
    return Schedule("Assignment", access.key, access.name, Period(since), since, access.condition, plain=True)


def put(tenant: Tenant, schedule: Schedule) -> None:
    """Makes `schedule` the one for its key, in place of any other."""
    level, key = schedule.level, schedule.key
    if level == "Assignment" and schedule.period.start > tenant.now:
        remove(tenant, level, key)
    tenant.store.put(SCHEDULES, _row_key(level, key), schedule)
    if level == "Assignment":
        tenant.at(schedule.period.start, lambda: _start(tenant, schedule))


def _start(tenant: Tenant, schedule: Schedule) -> None:
    key = schedule.key
    if stored(tenant.primary, schedule.level, key) is not schedule:
        return
    key.plane.grant(tenant, key, schedule.name, schedule.condition)
    access = key.plane.access(tenant.primary, key)
    started = replace(schedule, access_identity=access and access.identity)
    tenant.store.put(SCHEDULES, _row_key(schedule.level, key), started)
    if not schedule.period.permanent:
        tenant.at(schedule.period.end, lambda: _expire(tenant, started))


def _expire(tenant: Tenant, schedule: Schedule) -> None:
    if stored(tenant.primary, schedule.level, schedule.key) is schedule and _has_access(
        tenant.primary, schedule
    ):
        schedule.key.plane.revoke(tenant, schedule.key)


def remove(tenant: Tenant, level: Level, key: Key) -> None:
    """Removes the schedule and, if it is an active one, the access."""
    discard(tenant, level, key)
    if level == "Assignment" and key.plane.access(tenant.primary, key):
        key.plane.revoke(tenant, key)


def discard(tenant: Tenant, level: Level, key: Key) -> None:
    if stored(tenant.primary, level, key):
        tenant.store.delete(SCHEDULES, _row_key(level, key))


def forget_scope(tenant: Tenant, removed: Json) -> None:
    for schedule in tenant.primary.find(SCHEDULES, "scope", removed["id"]):
        discard(tenant, schedule.level, schedule.key)


def _row_key(level: Level, key: Key) -> str:
    return f"{key.plane.name}|{level}|{key.scope}|{key.role}|{key.principal}".lower()
