"""What the tenant says about itself: its name, domains and licences."""

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import not_found
from entra_sim.core.http import Json, Response
from entra_sim.directory import licenses, query
from entra_sim.directory.entity import Entity
from entra_sim.directory.permissions import READ_ALL
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import flag, guid, many, number, opaque, text

routes = directory_routes()

_READ_ORGANIZATION = ("Organization.Read.All", "Organization.ReadWrite.All", *READ_ALL)

_ORGANIZATION = Entity(
    "Organization",
    {
        "id": text(),
        "assignedPlans": many(opaque()),
        "displayName": text(default="Example"),
        "tenantType": text(default="AAD"),
        "verifiedDomains": many(opaque()),
    },
)
_DOMAIN = Entity(
    "Domain",
    {
        "id": text(),
        "authenticationType": text(default="Managed"),
        "isAdminManaged": flag(default=True),
        "isDefault": flag(),
        "isInitial": flag(),
        "isRoot": flag(default=True),
        "isVerified": flag(default=True),
        "supportedServices": many(text()),
    },
)
_SKU = Entity(
    "SubscribedSku",
    {
        "id": text(),
        "appliesTo": text(default="User"),
        "capabilityStatus": text(default="Enabled"),
        "consumedUnits": number(),
        "prepaidUnits": opaque(),
        "servicePlans": many(opaque()),
        "skuId": guid(),
        "skuPartNumber": text(),
    },
)


class Domains:
    def __init__(self) -> None:
        self.verified = [seed.DOMAIN, seed.INITIAL_DOMAIN]


@routes.get("/organization", needs=_READ_ORGANIZATION)
def list_organizations(call: Call) -> Response:
    return query.listing(call, _ORGANIZATION, "organization", [_organization(call)])


@routes.get("/organization/{id}", needs=_READ_ORGANIZATION)
def get_organization(call: Call) -> Response:
    if call.params["id"].lower() != seed.TENANT_ID:
        raise not_found(call.params["id"])
    return query.one(call, "organization", query.renderer(call, _ORGANIZATION)(_organization(call)))


@routes.get("/domains", needs=("Domain.Read.All", "Domain.ReadWrite.All", *READ_ALL))
def list_domains(call: Call) -> Response:
    rows = [{"id": name, **_domain_flags(name)} for name in call.tenant.state(Domains).verified]
    return query.listing(call, _DOMAIN, "domains", rows)


@routes.get("/subscribedSkus", needs=("LicenseAssignment.Read.All", *_READ_ORGANIZATION))
def list_licences(call: Call) -> Response:
    rows = [_subscription(call, sku, product) for sku, product in licenses.products_of(call).items()]
    return query.listing(call, _SKU, "subscribedSkus", rows)


def _subscription(call: Call, sku: str, product: licenses.Product) -> Json:
    plans = [
        {"servicePlanId": plan, "servicePlanName": name, "provisioningStatus": "Success", "appliesTo": "User"}
        for name, plan in product.plans.items()
    ]
    return {
        "id": f"{seed.TENANT_ID}_{sku}",
        "skuId": sku,
        "skuPartNumber": product.part_number,
        "servicePlans": plans,
        "consumedUnits": len(licenses.users_with(call.replica, sku)),
        "prepaidUnits": {"enabled": product.seats, "suspended": 0, "warning": 0},
    }


def _organization(call: Call) -> Json:
    plans = [
        {"capabilityStatus": "Enabled", "service": "AADPremiumService", "servicePlanId": plan}
        for plan in licenses.PRODUCTS[licenses.ENTRA_P2].plans.values()
    ]
    domains = [
        {"name": name, "type": "Managed", **_domain_flags(name)}
        for name in call.tenant.state(Domains).verified
    ]
    return {
        "id": seed.TENANT_ID,
        "assignedPlans": plans if call.tenant.licensed else [],
        "verifiedDomains": domains,
    }


def _domain_flags(domain: str) -> Json:
    return {"isDefault": domain == seed.DOMAIN, "isInitial": domain == seed.INITIAL_DOMAIN}
