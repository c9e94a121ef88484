"""A policy's values in full, and the body that sets exactly those.

Graph keeps whatever a PATCH leaves out, at any depth. An exclusion that was taken out of the program would stay in
force, and one that somebody added by hand would never show. So what a policy does not declare counts as empty.
"""

from typing import Any, get_args, get_origin

from entra_provider.azure.transport import Json
from entra_provider.endpoints.codec import AzureDefault, to_wire
from entra_provider.resources.conditional_access.controls import BOTH_FACTORS, TIME_BASED
from entra_provider.resources.conditional_access.policy_inputs import ConditionalAccessPolicyInputs
from entra_provider.values.model import Model, Values

_IN_AZURE = ("display_name", "state", "conditions", "grant_controls", "session_controls")
_GUESTS = {
    "included_guests_or_external_users": "includeGuestsOrExternalUsers",
    "excluded_guests_or_external_users": "excludeGuestsOrExternalUsers",
}


def in_full(values: Values) -> Values:
    """One spelling for declared and for observed values: `[]` for a list without items, and else None for "off"."""
    full = _block_in_full(ConditionalAccessPolicyInputs, values) or {}
    return {name: full.get(name) for name in _IN_AZURE}


def _block_in_full(model: type[Model], values: Values) -> Values | None:
    """Graph stores no block that has no effect, such as grant controls with only an operator."""
    full = {name: _value_in_full(model, name, values.get(name)) for name in model.model_fields}
    return full if any(value for name, value in full.items() if name != "operator") else None


def _value_in_full(model: type[Model], name: str, value: Any) -> Any:
    block, default = model.block_in(name), model.annotated(AzureDefault).get(name)
    if isinstance(value, list):
        return [_block_in_full(block, item) for item in value] if block else value
    if block and isinstance(value, dict):
        return _block_in_full(block, value)
    if value and not (default and value == default.value):
        return value
    return [] if _is_list(model.model_fields[name].annotation) else None


def _is_list(annotation: Any) -> bool:
    return any(get_origin(each) is list for each in (annotation, *get_args(annotation)))


def body_of(full: Values) -> Json:
    """With `[]` or null for all that is off, since only those clear a value."""
    body = to_wire(ConditionalAccessPolicyInputs, full)
    conditions, grant = body["conditions"], body["grantControls"]
    conditions["users"] |= {key: _guests(full["conditions"]["users"][name]) for name, key in _GUESTS.items()}
    if not conditions["authenticationFlows"]["transferMethods"]:
        conditions["authenticationFlows"] = None
    if grant and not grant["authenticationStrength"]["id"]:
        grant["authenticationStrength"] = None
    return body | {"sessionControls": full["session_controls"] and _session(full["session_controls"])}


def without_nulls(body: Json) -> Json:
    """A create has nothing to clear."""
    given = ((name, value) for name, value in body.items() if value is not None)
    return {name: without_nulls(value) if isinstance(value, dict) else value for name, value in given}


def _guests(blocks: list[Values]) -> Json | None:
    if not blocks:
        return None
    tenants = next(map(_tenants, blocks[0]["external_tenants"]), None)
    return {
        "guestOrExternalUserTypes": ",".join(blocks[0]["guest_or_external_user_types"]),
        "externalTenants": tenants,
    }


def _tenants(block: Values) -> Json:
    kind = block["membership_kind"]
    graph_type = f"#microsoft.graph.conditionalAccess{kind.title()}ExternalTenants"
    members = {"members": block["members"]} if kind == "enumerated" else {}
    return {"@odata.type": graph_type, "membershipKind": kind} | members


def _session(values: Values) -> Json:
    def control(is_on: object, **settings: Any) -> Json | None:
        return {"isEnabled": True} | settings if is_on else None

    defender, browser = values["cloud_app_security_policy"], values["persistent_browser_mode"]
    return {
        "applicationEnforcedRestrictions": control(values["application_enforced_restrictions_enabled"]),
        "cloudAppSecurity": control(defender, cloudAppSecurityType=defender),
        "disableResilienceDefaults": values["disable_resilience_defaults"],
        "persistentBrowser": control(browser, mode=browser),
        "signInFrequency": control(
            values["sign_in_frequency"] or values["sign_in_frequency_interval"],
            value=values["sign_in_frequency"],
            type=values["sign_in_frequency_period"],
            frequencyInterval=values["sign_in_frequency_interval"] or TIME_BASED,
            authenticationType=values["sign_in_frequency_authentication_type"] or BOTH_FACTORS,
        ),
    }
