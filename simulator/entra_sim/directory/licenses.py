"""The products that the tenant has bought, and their assignment to users and groups."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from entra_sim.core.call import Call
from entra_sim.core.errors import bad_request
from entra_sim.core.evidence import Behaviour, Duration
from entra_sim.core.http import Json, Response
from entra_sim.core.router import Routes
from entra_sim.core.store import View
from entra_sim.directory import model, objects, query
from entra_sim.directory.collection import Collection
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import Shape, guid, many, nested

ASSIGN_LICENSES = "LicenseAssignment.ReadWrite.All"
LICENSES = model.indexed("licenses", "holder", "skuId")
"""Direct assignments, to a user or a group. What members inherit is worked out at each read."""


class Product(NamedTuple):
    part_number: str
    seats: int
    plans: dict[str, str]
    """The ids of its service plans, by name."""


ENTRA_P2 = "84a661c4-e949-4bd2-a560-ed7766fcaf2b"
OFFICE_E5 = "c7df2760-2c81-4ef7-b578-5b5392b571df"
PRODUCTS = {
    ENTRA_P2: Product(
        "AAD_PREMIUM_P2",
        100,
        {
            "AAD_PREMIUM": "41781fb2-bc02-4b7c-bd55-b576c07bb09d",
            "AAD_PREMIUM_P2": "eec0eb4f-6444-4f95-aba0-50c24d67f998",
        },
    ),
    OFFICE_E5: Product(
        "ENTERPRISEPREMIUM",
        25,
        {
            "EXCHANGE_S_ENTERPRISE": "efb87545-963c-4e0d-99df-69c6916d9eb0",
            "SWAY": "a23b959c-7ce8-4e57-9140-b90eb88a9e97",
            "TEAMS1": "57ff2da0-773e-42df-b2af-ffb7a2317929",
        },
    ),
}

_ASSIGNMENT: Shape = {"skuId": guid(required=True), "disabledPlans": many(guid())}
_REQUEST: Shape = {"addLicenses": many(nested(_ASSIGNMENT)), "removeLicenses": many(guid())}

_API = "https://learn.microsoft.com/graph/api"
_GROUP_BASED = "https://learn.microsoft.com/entra/identity/users/licensing-group-advanced"
PROCESSING = Duration(
    "license_processing",
    "From a change of a group's licences until its members have it.",
    laggy=20,
    realistic=20,
)
EVIDENCE = (
    PROCESSING,
    Behaviour(
        "`assignLicense` adds and removes the licences that it names, and leaves the others. For a group it "
        "answers 202.",
        "documented",
        f"{_API}/group-assignlicense",
    ),
    Behaviour(
        "To add a licence that the holder has replaces its disabled plans. That is a guess, as are the words that "
        "refuse an unknown product or plan, or the removal of an absent licence.",
        "guess",
        f"{_API}/group-assignlicense",
    ),
    Behaviour(
        "A user without a `usageLocation` gets no direct licence. That a stale replica decides this is a guess.",
        "reported",
        "KelvinTegelaar/CIPP#783",
    ),
    Behaviour(
        "A direct licence is refused at once if no seat is free.",
        "documented",
        "https://learn.microsoft.com/entra/fundamentals/licensing-groups-resolve-problems",
    ),
    Behaviour(
        "A licence that a user only inherits cannot be removed from the user.",
        "reported",
        "KelvinTegelaar/CIPP#4090",
    ),
    Behaviour(
        "Only a security-enabled group takes licences. Its direct members inherit them later, beside their own.",
        "documented",
        _GROUP_BASED,
    ),
    Behaviour(
        "A group with a licence cannot be deleted. That this lasts until the members have lost it is assumed.",
        "documented",
        _GROUP_BASED,
    ),
)


class _ProcessedAt(dict[str, float]):
    """By holder, when the last change of its licences has reached any members."""


def routes_of(holders: Collection) -> Routes:
    routes = directory_routes()
    needs = (ASSIGN_LICENSES, *holders.permissions.write)
    routes.post(*holders.paths("/assignLicense"), needs=needs)(partial(_assign, holders))
    return routes


def products_of(call: Call) -> dict[str, Product]:
    return PRODUCTS if call.tenant.licensed else {}


def users_with(view: View, sku: str) -> set[str]:
    """Each takes one seat, whether it has the product directly, through groups, or both."""
    found = (model.find_object(view, row["holder"]) for row in view.find(LICENSES, "skuId", sku))
    holders = [row for row in found if row]
    members = [member for holder in holders for member in model.targets(view, model.MEMBERS, holder["id"])]
    return {row["id"] for row in (*holders, *members) if row["@odata.type"] == model.USER}


def of_group(call: Call, group: Json) -> Json:
    return {"assignedLicenses": _merged(call.replica.find(LICENSES, "holder", group["id"]))}


def of_user(call: Call, user: Json) -> Json:
    rows = [*call.replica.find(LICENSES, "holder", user["id"]), *_inherited(call, user)]
    states = [
        {
            "skuId": row["skuId"],
            "disabledPlans": row["disabledPlans"],
            "assignedByGroup": None if row["holder"] == user["id"] else row["holder"],
            "state": "Active",
            "error": "None",
        }
        for row in rows
    ]
    return {"assignedLicenses": _merged(rows), "licenseAssignmentStates": states}


def check_delete_of_group(call: Call, group: Json) -> None:
    is_processing = call.now < call.tenant.state(_ProcessedAt).get(group["id"], 0) and not call.fault_free
    if is_processing or call.primary.find(LICENSES, "holder", group["id"]):
        raise bad_request("A group with active licenses assigned cannot be deleted.")


def _inherited(call: Call, user: Json) -> list[Json]:
    view = call.behind(call.lag + call.tenant.seconds(PROCESSING))
    groups = model.sources(view, model.MEMBERS, user["id"])
    return [row for group in groups for row in view.find(LICENSES, "holder", group["id"])]


def _merged(rows: Iterable[Json]) -> list[Json]:
    """One entry for each product. A plan is on if any assignment has it on."""
    disabled: dict[str, list[str]] = {}
    for row in rows:
        so_far = disabled.setdefault(row["skuId"], row["disabledPlans"])
        disabled[row["skuId"]] = [plan for plan in so_far if plan in row["disabledPlans"]]
    return [{"skuId": sku, "disabledPlans": plans} for sku, plans in disabled.items()]


def _assign(holders: Collection, call: Call) -> Response:
    holder, body = objects.to_write(call, holders), call.json()
    if _REQUEST.keys() - body.keys():
        raise bad_request("One or more parameters of the operation 'assignLicense' are missing.")
    asked = holders.checker(call).update(_REQUEST, body)
    removed = [sku.lower() for sku in asked["removeLicenses"]]
    added = {
        each["skuId"].lower(): [plan.lower() for plan in each.get("disabledPlans", ())]
        for each in asked["addLicenses"]
    }
    for sku in removed:
        _check_removal(call, holder, sku)
    for sku, disabled in added.items():
        _check_product(call, sku, disabled)
        _check_holder(call, objects.to_read(call, holders), sku)
    for sku in set(removed):
        call.store.delete(LICENSES, f"{holder['id']}/{sku}")
    for sku, disabled in added.items():
        row = {"holder": holder["id"], "skuId": sku, "disabledPlans": disabled}
        call.store.put(LICENSES, f"{holder['id']}/{sku}", row)
    call.tenant.state(_ProcessedAt)[holder["id"]] = call.now + call.tenant.seconds(PROCESSING)
    shown = {name: holder.get(name, default) for name, default in holders.shown["v1.0"].items()}
    return query.one(call, holders.path[1:], shown, 200 if holder["@odata.type"] == model.USER else 202)


def _check_removal(call: Call, holder: Json, sku: str) -> None:
    if call.primary.get(LICENSES, f"{holder['id']}/{sku}"):
        return
    if holder["@odata.type"] == model.USER and any(row["skuId"] == sku for row in _inherited(call, holder)):
        raise bad_request(
            "User license is inherited from a group membership and it cannot be removed directly from the user."
        )
    raise bad_request(f"{model.principal_type(holder)} does not have a corresponding license.")


def _check_product(call: Call, sku: str, disabled: list[str]) -> None:
    if (product := products_of(call).get(sku)) is None:
        raise bad_request(f"License {sku} does not correspond to a valid company License.")
    if unknown := [plan for plan in disabled if plan not in product.plans.values()]:
        raise bad_request(f"Service plan {unknown[0]} for license {sku} is not valid.")


def _check_holder(call: Call, holder: Json, sku: str) -> None:
    if holder["@odata.type"] == model.GROUP:
        if not holder["securityEnabled"]:
            raise bad_request("Licenses can be assigned only to security-enabled groups.")
    elif not holder.get("usageLocation"):
        raise bad_request("License assignment cannot be done for user with invalid usage location.")
    elif len(users_with(call.primary, sku) - {holder["id"]}) >= PRODUCTS[sku].seats:
        raise bad_request(f"Subscription with SKU {sku} does not have any available licenses.")
