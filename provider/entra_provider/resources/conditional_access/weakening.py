"""When a change to a block of a policy lets a sign-in through that it stopped before. In doubt, it counts."""

import math
from collections.abc import Callable
from typing import Any

from entra_provider.azure.spelling import Caseless
from entra_provider.values.model import Values
from entra_provider.values.protections import Protection

_MFA_STRENGTHS = [f"00000000-0000-0000-0000-00000000000{number}" for number in (2, 3, 4)]
"""The built-in strengths. Each allows only some of the methods of the one before it."""


def _covers(after: list[str] | None, before: list[str] | None) -> bool:
    kept = set(map(Caseless, after or ()))
    return Caseless("All") in kept or set(map(Caseless, before or ())) <= kept | {Caseless("None")}


def _on_blocks(is_weaker: Callable[[Values, Values], bool]) -> Protection:
    return Protection(lambda before, after: is_weaker(_as_block(before), _as_block(after)))


def _as_block(value: Any) -> Values:
    return value if isinstance(value, dict) else {}


def _fewer_users(before: Values, after: Values) -> bool:
    guests = "included_guests_or_external_users"
    has_lost_guests = bool(before.get(guests)) and before[guests] != after.get(guests)
    lists = ("included_users", "included_groups", "included_roles")
    has_lost = has_lost_guests or not all(_covers(after.get(name), before.get(name)) for name in lists)
    return has_lost and "All" not in (after.get("included_users") or ())


def _fewer_service_principals(before: Values, after: Values) -> bool:
    included = after.get("included_service_principals") or []
    has_lost = not _covers(included, before.get("included_service_principals"))
    return (has_lost and "ServicePrincipalsInMyTenant" not in included) or bool(before and not after)


def fewer_of(included: str) -> Protection:
    """For locations and platforms. A policy without the block applies to all."""
    return _on_blocks(
        lambda before, after: (
            bool(after) and not _covers(after.get(included), before.get(included) or ["All"])
        )
    )


def _ways_through(grant: Values) -> list[set[str]]:
    """Each set of requirements that is enough for access. A block has none, and no control has an empty one."""
    built_in = grant.get("built_in_controls") or []
    if "block" in built_in:
        return []
    named = [
        *built_in,
        *(grant.get("custom_authentication_factors") or ()),
        *(grant.get("terms_of_uses") or ()),
    ]
    requirements = [{name.lower()} for name in named]
    if strength := str(grant.get("authentication_strength_policy_id") or "").lower():
        is_built_in = strength in _MFA_STRENGTHS
        requirements.append(
            {"mfa", *_MFA_STRENGTHS[: _MFA_STRENGTHS.index(strength) + 1]} if is_built_in else {strength}
        )
    return requirements if requirements and grant.get("operator") == "OR" else [set().union(*requirements)]


def _easier_grant(before: Values, after: Values) -> bool:
    return not all(any(new >= old for old in _ways_through(before)) for new in _ways_through(after))


def _hours_between_sign_ins(session: Values) -> float:
    if session.get("sign_in_frequency_interval") == "everyTime":
        return 0
    hours = 24 if session.get("sign_in_frequency_period") == "days" else 1
    return float(session.get("sign_in_frequency") or math.inf) * hours


def _looser_session(before: Values, after: Values) -> bool:
    kept = (
        "application_enforced_restrictions_enabled",
        "cloud_app_security_policy",
        "disable_resilience_defaults",
    )
    persistence = ["never", None, "always"]
    return (
        any(before.get(name) and before[name] != after.get(name) for name in kept)
        or persistence.index(after.get("persistent_browser_mode"))
        > persistence.index(before.get("persistent_browser_mode"))
        or _hours_between_sign_ins(after) > _hours_between_sign_ins(before)
        or (
            _hours_between_sign_ins(before) < math.inf
            and not before.get("sign_in_frequency_authentication_type")
            and bool(after.get("sign_in_frequency_authentication_type"))
        )
    )


WHILE_ALL_ARE_COVERED = Protection(lambda before, after: not _covers(after, before))
WHILE_NOT_NARROWED = Protection(lambda before, after: bool(after) and not (before and _covers(after, before)))
"""For a list of risks or flows, where an empty one means any sign-in."""
WHILE_NOT_SET = Protection(lambda _before, after: bool(after))
"""For what narrows a policy in a way that cannot be compared, such as a filter on devices."""
WHILE_FILTER_IS_UNCHANGED = _on_blocks(lambda before, after: bool(after) or before.get("mode") == "include")
WHILE_USERS_ARE_COVERED = _on_blocks(_fewer_users)
WHILE_SERVICE_PRINCIPALS_ARE_COVERED = _on_blocks(_fewer_service_principals)
WHILE_GRANT_IS_AS_HARD = _on_blocks(_easier_grant)
WHILE_SESSION_IS_AS_TIGHT = _on_blocks(_looser_session)
