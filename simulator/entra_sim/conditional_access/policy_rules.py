"""What makes a policy invalid although it fits the schema, and the form in which Graph stores a valid one."""

from collections.abc import Collection, Iterator

from entra_sim.conditional_access.policy_shape import GUEST_TYPES, INSIDER_RISKS, TRANSFER_METHODS
from entra_sim.core.call import GUID
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json
from entra_sim.directory.policy_store import malformed

_TARGETS = ("includeApplications", "includeUserActions", "includeAuthenticationContextClassReferences")
_EXCLUSIONS = ("excludeUsers", "excludeGroups", "excludeRoles")
_GUESTS = ("includeGuestsOrExternalUsers", "excludeGuestsOrExternalUsers")
_USER_KEYWORDS = ("All", "None", "GuestsOrExternalUsers")
_WITH_PASSWORD_CHANGE = ("users", "applications", "clientAppTypes", "userRiskLevels")


def schema_mismatch() -> ApiError:
    return malformed(
        "1007: Incoming ConditionalAccessPolicy object is null or does not match the schema of "
        "ConditionalAccessPolicy type."
    )


def flags(text: str | None, known: Collection[str]) -> list[str] | None:
    """The members of a comma-joined enum, in the enum's order. None if it has another word."""
    given = {word.strip().lower() for word in (text or "").split(",")}
    found = [name for name in known if name.lower() in given]
    return found if len(found) == len(given) else None


def _joined(text: str | None, known: Collection[str]) -> str:
    if (found := flags(text, known)) is None:
        raise schema_mismatch()
    return ",".join(found)


def as_stored(row: Json) -> Json:
    grant, session = row.get("grantControls") or {}, row.get("sessionControls") or {}
    has_grant = any(value for name, value in grant.items() if name != "operator")
    strength = grant.get("authenticationStrength")
    strength = strength and {"id": str(strength.get("id")).lower()}
    return row | {
        "conditions": _stored_conditions(row["conditions"]),
        "grantControls": grant | {"authenticationStrength": strength} if has_grant else None,
        "sessionControls": session if any(map(_is_on, session.values())) else None,
    }


def _is_on(control: Json | bool | None) -> bool:
    return bool(control.get("isEnabled", True) if isinstance(control, dict) else control)


def _stored_conditions(conditions: Json) -> Json:
    users, flows, risks = (
        conditions["users"],
        conditions["authenticationFlows"],
        conditions["insiderRiskLevels"],
    )
    return conditions | {
        "users": users | {name: _stored_guests(users[name]) for name in _GUESTS if users[name]},
        "clientAppTypes": conditions["clientAppTypes"] or ["all"],
        "authenticationFlows": flows
        and {"transferMethods": _joined(flows["transferMethods"], TRANSFER_METHODS)},
        "insiderRiskLevels": None if risks is None else _joined(risks, INSIDER_RISKS),
    }


def _stored_guests(guests: Json) -> Json:
    """Only the derived type for enumerated tenants has `members`."""
    tenants = guests["externalTenants"]
    if tenants and tenants["membershipKind"] == "enumerated":
        if not str(tenants["@odata.type"]).endswith("conditionalAccessEnumeratedExternalTenants"):
            raise schema_mismatch()
    elif tenants:
        tenants = {
            "@odata.type": "#microsoft.graph.conditionalAccessAllExternalTenants",
            "membershipKind": "all",
        }
    types = _joined(guests["guestOrExternalUserTypes"], GUEST_TYPES)
    return {"guestOrExternalUserTypes": types, "externalTenants": tenants}


def check(policy: Json) -> None:
    """For a policy as it would be stored."""
    conditions = policy["conditions"]
    if not any(conditions["applications"][name] for name in (*_TARGETS, "applicationFilter")):
        raise malformed("1011: 'applications' condition must specify the applications to include.")
    if not (policy["grantControls"] or policy["sessionControls"]):
        raise malformed("A policy must have grant controls, session controls or both.")
    reasons = (*_wrong_conditions(conditions), *_wrong_grant(policy), *_wrong_session(policy))
    if reasons:
        raise malformed(f"1032: ConditionalActionPolicy validation failed due to {reasons[0]}.")


def _wrong_conditions(conditions: Json) -> Iterator[str]:
    users = conditions["users"]
    if sum(bool(conditions["applications"][name]) for name in _TARGETS) > 1:
        yield "InvalidApplicationsCondition"
    named = [each for value in users.values() if isinstance(value, list) for each in value]
    includes = any(value for name, value in users.items() if name.startswith("include"))
    if not includes or not all(GUID.match(each) or each in _USER_KEYWORDS for each in named):
        yield "InvalidUsersCondition"


def _wrong_grant(policy: Json) -> Iterator[str]:
    conditions, grant = policy["conditions"], policy["grantControls"] or {}
    controls, users = grant.get("builtInControls", []), conditions["users"]
    if grant and not grant["operator"]:
        yield "InvalidOperator"
    if "mfa" in controls and grant["authenticationStrength"]:
        yield "MfaAndAuthenticationStrength"
    if "passwordChange" in controls and not _allows_password_change(conditions, grant):
        yield "InvalidPasswordResetControl"
    if (conditions["clientApplications"] or {}).get("includeServicePrincipals") and controls != ["block"]:
        yield "InvalidControlsForServicePrincipals"
    is_for_all = "All" in users["includeUsers"] and "All" in conditions["applications"]["includeApplications"]
    if "block" in controls and is_for_all and not any(users[name] for name in _EXCLUSIONS):
        yield "BlockEveryonePolicy"


def _allows_password_change(conditions: Json, grant: Json) -> bool:
    applications = conditions["applications"]
    return bool(
        ("mfa" in grant["builtInControls"] or grant["authenticationStrength"])
        and grant["operator"] == "AND"
        and conditions["userRiskLevels"]
        and applications["includeApplications"] == ["All"]
        and not applications["excludeApplications"]
        and not any(value for name, value in conditions.items() if name not in _WITH_PASSWORD_CHANGE)
    )


def _wrong_session(policy: Json) -> Iterator[str]:
    session = policy["sessionControls"] or {}
    if not (frequency := session.get("signInFrequency")):
        return
    period = [frequency["value"], frequency["type"]]
    if frequency["frequencyInterval"] == "everyTime":
        others = [*period, session["applicationEnforcedRestrictions"], session["disableResilienceDefaults"]]
        if any(each is not None for each in others):
            yield "InvalidSignInFrequencyEveryTime"
    elif not all(period):
        yield "InvalidSignInFrequency"
