"""Users, with the rules for their properties, and their managers."""

import re
from collections.abc import Callable, Container

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import bad_request, not_found
from entra_sim.core.evidence import Behaviour, Fault
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.times import iso
from entra_sim.directory import licenses, links, model, objects, protected_users, query, reads, shapes
from entra_sim.directory.collection import Collection
from entra_sim.directory.groups import NICKNAME
from entra_sim.directory.organization import Domains
from entra_sim.directory.permissions import READ_ALL, Permissions
from entra_sim.directory.schema import invalid_value, merged

_RESET_PASSWORDS = "User-PasswordProfile.ReadWrite.All"
_ALIAS = re.compile(r"[A-Za-z0-9'._!#^~-]{1,64}(?<!\.)")
_CHARACTER_CLASSES = ("[a-z]", "[A-Z]", "[0-9]", "[^a-zA-Z0-9]")
_FORMATS = {
    "mail": re.compile(r"[^@\s]+@[^@\s]+"),
    "mailNickname": NICKNAME,
    "usageLocation": re.compile("[A-Za-z]{2}"),
    "onPremisesImmutableId": re.compile("[^$_]+"),
}
_PASSWORD_POLICIES = {"", "None", "DisableStrongPassword", "DisablePasswordExpiration"}

ATTRIBUTES_REFUSED = Fault(
    "extension_attributes_refused",
    "A PATCH of a user's `onPremisesExtensionAttributes` gets 400, as if Exchange managed them.",
    "reported",
    "microsoftgraph/msgraph-sdk-powershell#1854",
    hostile=1.0,
)
ATTRIBUTES_REFUSED_AT_CREATE = Fault(
    "extension_attributes_refused_at_create",
    "A POST of a user with `onPremisesExtensionAttributes` gets that 400 too, although it is documented to work.",
    "guess",
    "microsoftgraph/msgraph-sdk-powershell#1854",
)
_EVIDENCE = (
    ATTRIBUTES_REFUSED,
    ATTRIBUTES_REFUSED_AT_CREATE,
    Behaviour(
        "`Directory.ReadWrite.All` deletes neither users nor groups.",
        "documented",
        "https://learn.microsoft.com/graph/permissions-reference",
    ),
    *protected_users.EVIDENCE,
    *licenses.EVIDENCE,
)


class _Users(Collection):
    def build(self, call: Call, values: Json) -> Json:
        if not values["passwordProfile"].get("password"):
            raise bad_request("A password must be specified to create a new user.")
        _check_attributes(call, values, ATTRIBUTES_REFUSED_AT_CREATE)
        user = merged(
            self.shape, model.new_object(call.tenant, self.odata_type, {"userType": "Member"}), values
        )
        _check_changes(call, user, values)
        return user

    def apply(self, call: Call, row: Json, changes: Json) -> Json:
        if "passwordProfile" in changes:
            call.require(_RESET_PASSWORDS)
        protected_users.check_changes(call, row, changes)
        _check_attributes(call, changes, ATTRIBUTES_REFUSED)
        # Unlike other nested objects, this one loses whichever half is left out.
        base = {**row, "employeeOrgData": None} if "employeeOrgData" in changes else row
        user = super().apply(call, base, changes)
        _check_changes(call, user, changes)
        return user

    def check(self, call: Call, row: Json, before: Json) -> None:
        objects.require_unique(call, self, row, "userPrincipalName")
        objects.require_unique(call, self, _with_proxy_addresses(row, before), "proxyAddresses")

    def check_delete(self, call: Call, row: Json) -> None:
        call.require("User.ReadWrite.All")
        protected_users.check_sensitive_action(call, row)

    def computed(self, wanted: Container[str]) -> Callable[[Call, Json], Json] | None:
        is_wanted = "assignedLicenses" in wanted or "licenseAssignmentStates" in wanted
        return licenses.of_user if is_wanted else None

    def save(self, call: Call, row: Json, before: Json) -> Json:
        user = _with_proxy_addresses(row, before)
        if (user.get("passwordProfile") or {}).get("password"):
            profile = {**user["passwordProfile"], "password": None}
            user = {**user, "passwordProfile": profile, "lastPasswordChangeDateTime": iso(call.now)}
        return super().save(call, user, before)


USERS = _Users(
    "User",
    shapes.USER,
    path="/users",
    permissions=Permissions(
        read=("User.ReadWrite.All", "User.Read.All", *READ_ALL),
        write=("User.ReadWrite.All", "Directory.ReadWrite.All"),
        restore=("User.DeleteRestore.All",),
        others=(_RESET_PASSWORDS, licenses.ASSIGN_LICENSES),
    ),
    indexes=("userPrincipalName", "mail", "otherMails", "proxyAddresses", "mailNickname", "employeeId"),
    id_alias="userPrincipalName",
    single_links={"manager": model.MANAGERS},
    evidence=_EVIDENCE,
)
routes = licenses.routes_of(USERS)


@routes.get("/users/{id}/manager", "/users/{id}/manager/$ref", needs=USERS.permissions.read)
def get_manager(call: Call) -> Response:
    managers = model.targets(call.replica, model.MANAGERS, objects.to_read(call, USERS)["id"])
    if not managers:
        raise not_found("manager")
    return query.one(call, "directoryObjects", reads.link_renderer(call)(managers[0]))


@routes.put("/users/{id}/manager/$ref", needs=USERS.permissions.write)
def set_manager(call: Call) -> Response:
    user = objects.to_write(call, USERS)
    manager = links.referenced(call, call.json().get("@odata.id"))
    if manager["@odata.type"] != model.USER:
        raise invalid_value("manager", USERS.name)
    _clear_manager(call, user)
    model.link(call.tenant, model.MANAGERS, user["id"], manager["id"])
    return no_content()


@routes.delete("/users/{id}/manager/$ref", needs=USERS.permissions.write)
def remove_manager(call: Call) -> Response:
    user = objects.to_write(call, USERS)
    if not model.targets(call.primary, model.MANAGERS, user["id"]):
        raise not_found("manager")
    _clear_manager(call, user)
    return no_content()


def _clear_manager(call: Call, user: Json) -> None:
    for link in call.primary.find(model.MANAGERS, "source", user["id"]):
        model.unlink(call.tenant, model.MANAGERS, *link)


def _with_proxy_addresses(user: Json, before: Json) -> Json:
    """A new `mail` becomes the primary address, and the former ones stay as aliases."""
    if not user.get("mail") or user["mail"] == before.get("mail"):
        return user
    former = [f"smtp:{address[5:]}" for address in before.get("proxyAddresses", ())]
    primary = f"SMTP:{user['mail']}"
    return {
        **user,
        "proxyAddresses": [primary, *(each for each in former if each.lower() != primary.lower())],
    }


def _check_attributes(call: Call, values: Json, refusal: Fault) -> None:
    if "onPremisesExtensionAttributes" in values and call.fires(refusal):
        raise bad_request(
            "Unable to update the specified properties for objects that have originated within an external service."
        )


def _check_changes(call: Call, user: Json, changes: Json) -> None:
    for name, pattern in _FORMATS.items():
        if changes.get(name) and not pattern.fullmatch(changes[name]):
            raise invalid_value(name, USERS.name)
    if "userPrincipalName" in changes:
        _check_principal_name(call, changes["userPrincipalName"])
    policies = {policy.strip() for policy in (user.get("passwordPolicies") or "").split(",")}
    if not policies <= _PASSWORD_POLICIES:
        raise invalid_value("passwordPolicies", USERS.name)
    password = changes.get("passwordProfile", {}).get("password")
    if password and not _is_acceptable(password, strong="DisableStrongPassword" not in policies):
        raise bad_request(
            "The specified password does not comply with password complexity requirements. "
            "Please provide a different password."
        )


def _check_principal_name(call: Call, name: str) -> None:
    alias, _, domain = name.rpartition("@")
    if not _ALIAS.fullmatch(alias):
        raise invalid_value("userPrincipalName", USERS.name)
    if domain.lower() not in call.tenant.state(Domains).verified:
        raise bad_request(
            "The domain portion of the userPrincipalName property is invalid. You must use one of the "
            f"verified domain names in your organization, such as {seed.DOMAIN}."
        )


def _is_acceptable(password: str, *, strong: bool) -> bool:
    classes = sum(re.search(pattern, password) is not None for pattern in _CHARACTER_CLASSES)
    return len(password) >= 8 and (classes >= 3 or not strong)
