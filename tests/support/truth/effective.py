"""Effective access by brute force, from the simulator's tables.

It walks forwards from each person along every trail, where the provider searches backwards from each role and prunes.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import isodate

from entra_sim.arm import scopes
from entra_sim.directory import app_roles, model
from entra_sim.pim import policies, schedules
from entra_sim.pim.planes import AZURE_ROLES, ENTRA_ROLES, GROUPS

_KINDS = {GROUPS: "group", ENTRA_ROLES: "entra_role", AZURE_ROLES: "azure_role"}
STANDING, JOINING, ACTIVATING = range(3)


class Edge(NamedTuple):
    principal: str
    kind: str
    scope: str
    role: str
    start: float = -math.inf
    end: float = math.inf
    condition: str | None = None
    policy: tuple | None = None
    """For an eligibility: its checks, and the seconds of the longest activation."""


class Terms(NamedTuple):
    effort: int
    checks: frozenset
    longest: float
    start: float
    end: float
    condition: str | None

    def is_as_weak_as(self, other, slack=0):
        is_as_long = self.start <= other.start + slack and self.end >= other.end - slack
        is_as_easy = (
            self.effort <= other.effort and self.checks <= other.checks and self.longest >= other.longest
        )
        return is_as_long and is_as_easy and self.condition in (None, other.condition)


def weakest(terms):
    return {each for each in terms if not any(other != each and other.is_as_weak_as(each) for other in terms)}


def trails(tenant):
    """By `(principal, kind, scope, role)`, each trail of edges with its terms. Groups and the deleted hold nothing."""
    with tenant.sim.arranging() as state:
        edges = defaultdict(list)
        for edge in (*_scheduled(state), *_of_applications(state)):
            if _is_live(state, edge):
                edges[edge.principal].append(edge)
        people = [
            each for each in edges if model.find_principal(state.primary, each)["@odata.type"] != model.GROUP
        ]
    found = defaultdict(dict)
    for person in people:
        for target, trail in _walk(edges, person, (), is_direct=True):
            if (terms := _terms_of(trail, target)).start < terms.end:
                found[(person, *target)][trail] = terms
    return dict(found)


def effective(tenant):
    return {key: weakest(set(found.values())) for key, found in trails(tenant).items()}


def scopes_from(tenant, kind, scope):
    with tenant.sim.arranging() as state:
        return (
            scopes.lineage(state, scope)
            if kind == "azure_role"
            else [scope, "/"]
            if kind == "entra_role"
            else [scope]
        )


def _walk(edges, holder, trail, *, is_direct):
    for edge in edges.get(holder, ()):
        if edge in trail or (edge.kind in ("entra_role", "app_role") and not is_direct):
            continue
        longer = (*trail, edge)
        yield (edge.kind, edge.scope, edge.role), longer
        if edge.kind == "group":
            if edge.role == "owner":
                yield ("group", edge.scope, "member"), longer
            joins_alone = not trail or edge.policy is not None or edge.role == "owner"
            yield from _walk(edges, edge.scope, longer, is_direct=joins_alone)


def _terms_of(trail, target):
    activations = [edge.policy for edge in trail if edge.policy]
    ways_in = trail[:-1] if target[2] == "owner" else trail
    return Terms(
        ACTIVATING if activations else JOINING if any(edge.role == "owner" for edge in ways_in) else STANDING,
        frozenset().union(*(checks for checks, _ in activations)),
        min((seconds for _, seconds in activations), default=math.inf),
        max(edge.start for edge in trail),
        min(edge.end for edge in trail),
        trail[-1].condition,
    )


def _is_live(state, edge):
    objects = [edge.principal] + [edge.scope] * (edge.kind in ("group", "app_role"))
    return model.find_principal(state.primary, edge.principal) and all(
        model.find_object(state.primary, each) for each in objects
    )


def _scheduled(state):
    view = state.primary
    keys = {(row.level, row.key) for row in view.all(schedules.SCHEDULES)}
    plain = [each for plane in _KINDS for each in plane.accesses(view, None, None)]
    for level, key in keys | {("Assignment", each.key) for each in plain}:
        is_of_a_group = (
            model.find_object(view, key.scope) or {} if key.plane is GROUPS else {"@odata.type": model.GROUP}
        )
        if is_of_a_group.get("@odata.type") == model.GROUP and (
            row := schedules.current(view, state.now, level, key)
        ):
            start = math.floor(row.period.start) if row.period.start > state.now else -math.inf
            end = row.period.end if row.period.permanent else math.floor(row.period.end)
            policy = _policy(view, key) if level == "Eligibility" else None
            yield Edge(
                key.principal,
                _KINDS[key.plane],
                key.scope.lower(),
                key.role,
                start,
                end,
                row.condition,
                policy,
            )
            if level == "Assignment" and start > state.now and (beside := key.plane.access(view, key)):
                yield Edge(
                    key.principal, _KINDS[key.plane], key.scope.lower(), key.role, condition=beside.condition
                )


def _policy(view, key):
    rules = policies.find(view, key.plane, key.scope, key.role).rules
    approval, enabled, context, expiry = (
        rules[f"{name}_EndUser_Assignment"]
        for name in ("Approval", "Enablement", "AuthenticationContext", "Expiration")
    )
    checks = {
        approval["setting"]["isApprovalRequired"] and "approval",
        "MultiFactorAuthentication" in enabled["enabledRules"] and "mfa",
        context["isEnabled"] and context["claimValue"],
    }
    return frozenset(filter(None, checks)), isodate.parse_duration(expiry["maximumDuration"]).total_seconds()


def _of_applications(state):
    for row in state.primary.all(app_roles.ASSIGNMENTS):
        yield Edge(row["principalId"], "app_role", row["resourceId"], row["appRoleId"])
