"""Licences. They go to an empty group, or for a moment to a disabled user, who takes a seat meanwhile."""

import uuid

from tools.probes import make
from tools.probes.client import Json
from tools.probes.make import FOR_GROUPS, FOR_USERS, Made
from tools.probes.probe import CouldNotTell, Finding, agrees_if, probe, sighting
from tools.probes.tenant import Tenant

FOR_LICENSES = ("LicenseAssignment.ReadWrite.All", "Organization.Read.All")


async def _product(tenant: Tenant) -> tuple[str, list[str]]:
    """One with a free seat, and the ids of its plans."""
    for raw in (await tenant.read("/v1.0/subscribedSkus"))["value"]:
        plans = [plan["servicePlanId"] for plan in raw["servicePlans"] if plan["appliesTo"] == "User"]
        if len(plans) > 1 and raw["consumedUnits"] < raw["prepaidUnits"]["enabled"]:
            return raw["skuId"], plans
    raise CouldNotTell("the tenant has no product with several plans and a free seat")


def _adding(sku: str, *disabled: str) -> Json:
    return {"addLicenses": [{"skuId": sku, "disabledPlans": [*disabled]}], "removeLicenses": []}


def _removing(sku: str) -> Json:
    return {"addLicenses": [], "removeLicenses": [sku]}


def _action(holder: Made) -> str:
    return f"{holder.path}/assignLicense"


@probe("To add a licence that the holder has", needs=(*FOR_USERS, *FOR_LICENSES))
async def second_assignment(tenant: Tenant) -> Finding:
    """A second assignment replaces the disabled plans, and the refusals have the words that the simulator gives."""
    (sku, plans), user = await _product(tenant), await make.user(tenant, usageLocation="US")
    await tenant.settle()
    absent = await tenant.send("POST", _action(user), _removing(sku))
    unknown = await tenant.send("POST", _action(user), _adding(str(uuid.uuid4())))
    for disabled in (plans[-1:], []):
        await tenant.must("POST", _action(user), _adding(sku, *disabled), to="assign a licence")
        await tenant.settle()
    (assigned,) = (await tenant.read(f"{user.path}?$select=assignedLicenses"))["assignedLicenses"]
    has_words = absent.says("does not have a corresponding license") and unknown.says("valid company License")
    return agrees_if(
        has_words and not assigned["disabledPlans"],
        f"{len(assigned['disabledPlans'])} plans stayed disabled; absent: {absent}; unknown: {unknown}",
    )


@probe("That a stale replica decides this", needs=(*FOR_USERS, *FOR_LICENSES), rare=True)
async def license_after_usage_location(tenant: Tenant) -> Finding:
    """A licence can be refused for want of a usage location that was set a moment ago."""
    (sku, _), user = await _product(tenant), await make.user(tenant)
    await tenant.settle()
    await tenant.must("PATCH", user.path, {"usageLocation": "US"}, to="set a usage location")
    replies = [await tenant.send("POST", _action(user), _adding(sku)) for _ in range(5)]
    return sighting([reply.says("invalid usage location") for reply in replies], "requests")


@probe("A group with a licence cannot be deleted", needs=(*FOR_GROUPS, *FOR_LICENSES), rare=True)
async def deletion_after_license(tenant: Tenant) -> Finding:
    """A group that has just lost its last licence cannot be deleted yet."""
    (sku, _), group = await _product(tenant), await make.group(tenant)
    await tenant.settle()
    await tenant.must("POST", _action(group), _adding(sku), to="assign a licence")
    try:
        await tenant.settle()
    finally:  # the clean-up could not delete a licensed group
        await tenant.must("POST", _action(group), _removing(sku), to="remove a licence")
    reply = await tenant.send("DELETE", group.path)
    await tenant.settle()
    return sighting([reply.says("active licenses")], "deletes")
