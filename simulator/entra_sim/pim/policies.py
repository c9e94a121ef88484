"""One policy for each role at each scope, and the ways in which writing one goes wrong."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache

from entra_sim.arm import builtin_roles
from entra_sim.arm.containers import RESOURCE_GROUP
from entra_sim.arm.evidence import APPROVER_RECIPIENTS_ALWAYS_REFUSED
from entra_sim.core.call import GUID, Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json
from entra_sim.core.store import Table, View
from entra_sim.core.tenant import Tenant
from entra_sim.directory import model, roles
from entra_sim.pim import evidence, rules
from entra_sim.pim.planes import AZURE_ROLES, ENTRA_ROLES, GROUP_ROLES, GROUPS, Plane

_DEFAULTS: dict[Plane, rules.Rules] = {
    GROUPS: rules.defaults(must_expire=True, activation_checks=["Justification"]),
    ENTRA_ROLES: rules.defaults(must_expire=False, activation_checks=[rules.MFA, "Justification"]),
    AZURE_ROLES: rules.defaults(must_expire=True, activation_checks=["Justification"]),
}

_BUILT_IN_ROLES: dict[Plane, Collection[str]] = {
    ENTRA_ROLES: roles.ROLE_DEFINITIONS,
    AZURE_ROLES: builtin_roles.BUILT_IN,
}


@dataclass(frozen=True)
class Policy:
    plane: Plane
    scope: str
    role: str
    rules: rules.Rules
    generation: int = 0
    """Raised whenever the policy gets a new id."""
    modified: float | None = None
    onboarded: bool = False
    """Whether any write or request has touched it."""

    @property
    def name(self) -> str:
        return _guid(f"{_row_key(self.plane, self.scope, self.role)}|{self.generation}")


POLICIES: Table[Policy] = Table("pimPolicies", {"scope": lambda policy: [policy.scope]})


class _Written:
    def __init__(self) -> None:
        self.groups: set[str] = set()


def find(view: View, plane: Plane, scope: str, role: str) -> Policy:
    """Every policy exists. Only those that were touched are stored."""
    scope = "/" if plane is ENTRA_ROLES else scope  # one policy covers a role at every directory scope
    return view.get(POLICIES, _row_key(plane, scope, role)) or Policy(plane, scope, role, _DEFAULTS[plane])


def built_in_roles_behind(view: View, plane: Plane, scope: str, name: str) -> list[str]:
    """The few built-in roles whose policy may have this name, so that a GET need not hash hundreds of names."""
    stored = [policy.role for policy in view.find(POLICIES, "scope", scope) if policy.plane is plane]
    candidates = [*stored, _roles_by_first_name(plane, scope.lower()).get(name, "")]
    return [role for role in candidates if role in _BUILT_IN_ROLES[plane]]


@lru_cache(maxsize=64)
def _roles_by_first_name(plane: Plane, scope: str) -> dict[str, str]:
    return {Policy(plane, scope, role, {}).name: role for role in _BUILT_IN_ROLES[plane]}


def onboard(tenant: Tenant, plane: Plane, scope: str, role: str) -> None:
    """A group is onboarded as a whole, and both of its policies get new ids."""
    for each in GROUP_ROLES if plane is GROUPS else [role]:
        policy = find(tenant.primary, plane, scope, each)
        if not policy.onboarded:
            _save(tenant, replace(policy, onboarded=True, generation=int(plane is GROUPS)))


def write(call: Call, addressed: Policy, sent: list[Json]) -> Policy:
    """Returns the policy as the reply shows it, which is as if the write had worked."""
    plane, scope, role = addressed.plane, addressed.scope, addressed.role
    shown = replace(addressed, rules=rules.apply(addressed.rules, sent), modified=call.now)
    if _refuses_for_recipients(call, addressed, shown.rules):
        message = "The approvers' notification of an activation cannot have additional recipients."
        raise ApiError(400, "ActivationCustomApproversNotEmpty", message)
    onboard(call.tenant, plane, scope, role)
    landing = _landing_role(call, addressed)
    if landing is None:
        return shown
    policy = find(call.primary, plane, scope, landing)
    generation = policy.generation + _id_moves(call, policy)
    written = replace(policy, rules=rules.apply(policy.rules, sent), modified=call.now, generation=generation)
    _save(call.tenant, written)
    return written if landing == role else shown


def _refuses_for_recipients(call: Call, policy: Policy, written: rules.Rules) -> bool:
    if policy.plane is not AZURE_ROLES:
        is_one_rule = "rule" in call.params
        return is_one_rule and rules.mails_beside_approvers(policy.rules)
    return rules.mails_beside_approvers(written) and (
        rules.requires_approval(written) or call.fires(APPROVER_RECIPIENTS_ALWAYS_REFUSED)
    )


def _landing_role(call: Call, policy: Policy) -> str | None:
    """The role whose policy the write changes, if any."""
    if policy.plane is GROUPS:
        written = call.tenant.state(_Written).groups
        first = policy.scope not in written
        written.add(policy.scope)
        if call.fires(evidence.FIRST_POLICY_WRITE_MISPLACED, due=first):
            return next(role for role in GROUP_ROLES if role != policy.role)
        if call.fires(evidence.FIRST_POLICY_WRITE_LOST, due=first):
            return None
    return None if call.fires(evidence.POLICY_PATCH_DROPPED) else policy.role


def _id_moves(call: Call, policy: Policy) -> bool:
    if policy.plane is AZURE_ROLES:
        return call.fires(evidence.AZURE_POLICY_ID_MOVES, due=policy.modified is None)
    return policy.plane is GROUPS and call.fires(evidence.POLICY_ID_MOVES)


def approver(call: Call, user_type: str | None, object_id: object) -> Json:
    """An approver as rules store it. No source says that it must exist, so only its form is checked."""
    if user_type is None or not isinstance(object_id, str) or not GUID.match(object_id):
        raise rules.invalid_policy()
    known = model.find_principal(call.primary, object_id) or {}
    return {"userType": user_type, "id": object_id.lower(), "description": known.get("displayName")}


def forget_scope(tenant: Tenant, removed: Json) -> None:
    if removed["type"] == RESOURCE_GROUP:
        return  # the next resource group of that name has the same policies
    for policy in tenant.primary.find(POLICIES, "scope", removed["id"]):
        tenant.store.delete(POLICIES, _row_key(policy.plane, policy.scope, policy.role))


def forget_role(tenant: Tenant, role: str) -> None:
    for policy in tenant.primary.all(POLICIES):
        if policy.role == role:
            tenant.store.delete(POLICIES, _row_key(policy.plane, policy.scope, role))


def _save(tenant: Tenant, policy: Policy) -> None:
    tenant.store.put(POLICIES, _row_key(policy.plane, policy.scope, policy.role), policy)


def _row_key(plane: Plane, scope: str, role: str) -> str:
    return f"{plane.name}|{scope}|{role}".lower()


@lru_cache(maxsize=1024)
def _guid(text: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, text))
