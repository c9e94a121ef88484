"""Creating and changing users, and setting their managers."""

import re

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import bad_request, not_found
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.times import iso
from entra_sim.directory import links, model, objects
from entra_sim.directory.groups import NICKNAME
from entra_sim.directory.kinds import USER, kind_of
from entra_sim.directory.organization import Domains
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import invalid_value

routes = directory_routes()

_ALIAS = re.compile(r"[A-Za-z0-9'._!#^~-]{1,64}(?<!\.)")
_CHARACTER_CLASSES = ("[a-z]", "[A-Z]", "[0-9]", "[^a-zA-Z0-9]")
_FORMATS = {
    "mail": re.compile(r"[^@\s]+@[^@\s]+"),
    "mailNickname": NICKNAME,
    "usageLocation": re.compile("[A-Za-z]{2}"),
    "onPremisesImmutableId": re.compile("[^$_]+"),
}
_PASSWORD_POLICIES = {"", "None", "DisableStrongPassword", "DisablePasswordExpiration"}


@routes.post("/users", needs=USER.write)
def post_user(call: Call) -> Response:
    values = USER.checker(call).creation(USER.shape, call.json())
    if not values["passwordProfile"].get("password"):
        raise bad_request("A password must be specified to create a new user.")
    user = _applied(call, model.new_object(call.tenant, model.USER, {"userType": "Member"}), values)
    _check(call, user, values)
    return objects.created(call, USER, model.save(call.tenant, user))


@routes.patch("/users/{id}", needs=USER.write)
def patch_user(call: Call) -> Response:
    user = objects.to_write(call, USER)
    changes = USER.checker(call).update(USER.shape, call.json())
    if "passwordProfile" in changes:
        call.require("User-PasswordProfile.ReadWrite.All")
    _check(call, _applied(call, user, changes), changes)
    if changes := objects.surviving(call, USER, user, changes):
        model.save(call.tenant, _applied(call, user, changes))
    return no_content()


@routes.put("/users/{id}/manager/$ref", needs=USER.write)
def set_manager(call: Call) -> Response:
    user = objects.to_write(call, USER)
    manager = links.referenced(call, call.json().get("@odata.id"))
    if kind_of(manager) is not USER:
        raise invalid_value("manager", USER.name)
    _clear_manager(call, user)
    model.link(call.tenant, model.MANAGERS, user["id"], manager["id"])
    return no_content()


@routes.delete("/users/{id}/manager/$ref", needs=USER.write)
def remove_manager(call: Call) -> Response:
    user = objects.to_write(call, USER)
    if not model.targets(call.primary, model.MANAGERS, user["id"]):
        raise not_found("manager")
    _clear_manager(call, user)
    return no_content()


def _clear_manager(call: Call, user: Json) -> None:
    for link in call.primary.find(model.MANAGERS, "source", user["id"]):
        model.unlink(call.tenant, model.MANAGERS, *link)


def _applied(call: Call, before: Json, changes: Json) -> Json:
    # Unlike other nested objects, this one loses whichever half is left out.
    base = {**before, "employeeOrgData": None} if "employeeOrgData" in changes else before
    user = objects.merged(USER.shape, base, changes)
    if changes.get("passwordProfile", {}).get("password"):
        user["passwordProfile"] = {**user["passwordProfile"], "password": None}
        user["lastPasswordChangeDateTime"] = iso(call.now)
    if user.get("mail") and user["mail"] != before.get("mail"):
        former = [f"smtp:{address[5:]}" for address in before.get("proxyAddresses", ())]
        primary = f"SMTP:{user['mail']}"
        user["proxyAddresses"] = [primary, *(each for each in former if each.lower() != primary.lower())]
    return user


def _check(call: Call, user: Json, changes: Json) -> None:
    for name, pattern in _FORMATS.items():
        if changes.get(name) and not pattern.fullmatch(changes[name]):
            raise invalid_value(name, USER.name)
    if "userPrincipalName" in changes:
        _check_principal_name(call, changes["userPrincipalName"])
    policies = {policy.strip() for policy in (user.get("passwordPolicies") or "").split(",")}
    if not policies <= _PASSWORD_POLICIES:
        raise invalid_value("passwordPolicies", USER.name)
    password = changes.get("passwordProfile", {}).get("password")
    if password and not _is_acceptable(password, strong="DisableStrongPassword" not in policies):
        raise bad_request(
            "The specified password does not comply with password complexity requirements. "
            "Please provide a different password."
        )
    objects.require_unique(call, USER, user, "userPrincipalName")
    objects.require_unique(call, USER, user, "proxyAddresses")


def _check_principal_name(call: Call, name: str) -> None:
    alias, _, domain = name.rpartition("@")
    if not _ALIAS.fullmatch(alias):
        raise invalid_value("userPrincipalName", USER.name)
    if domain.lower() not in call.tenant.state(Domains).verified:
        raise bad_request(
            "The domain portion of the userPrincipalName property is invalid. You must use one of the "
            f"verified domain names in your organization, such as {seed.DOMAIN}."
        )


def _is_acceptable(password: str, *, strong: bool) -> bool:
    classes = sum(re.search(pattern, password) is not None for pattern in _CHARACTER_CLASSES)
    return len(password) >= 8 and (classes >= 3 or not strong)
