"""Conditional access policies and strengths. Each policy that is made here is disabled, and includes nobody."""

import asyncio

from tools.probes import make
from tools.probes.client import Json
from tools.probes.inventory import POLICIES, STRENGTHS
from tools.probes.make import FOR_LOCATIONS
from tools.probes.probe import Finding, agrees_if, probe
from tools.probes.tenant import Tenant

_BURST = 4
_STRENGTHS_AGAIN = "/v1.0/identity/conditionalAccess/authenticationStrength/policies"


def _policy(tenant: Tenant, location_id: str = "All") -> Json:
    return {
        "displayName": tenant.new_name(),
        "state": "disabled",
        "conditions": {
            "users": {"includeUsers": ["None"]},
            "applications": {"includeApplications": ["None"]},
            "clientAppTypes": ["all"],
            "locations": {"includeLocations": [location_id]},
        },
        "grantControls": {"operator": "OR", "builtInControls": ["mfa"]},
    }


def _strength(name: str) -> Json:
    return {"displayName": name, "allowedCombinations": ["fido2"]}


@probe("conditional_access_quota", needs=FOR_LOCATIONS)
async def conditional_access_burst(tenant: Tenant) -> Finding:
    """Conditional access allows no burst beyond one request a second."""
    await tenant.settle()  # by then the other probes have had their turns
    unpaced = POLICIES.lower()  # our client paces the path in Microsoft's spelling
    replies = await asyncio.gather(*(tenant.send("GET", unpaced, expect=(429,)) for _ in range(_BURST)))
    throttled = sum(reply.was_throttled for reply in replies)
    return agrees_if(throttled >= _BURST - 1, f"{throttled} of {_BURST} reads at once got 429")


@probe("policy_reference_unknown", needs=FOR_LOCATIONS)
async def policy_for_new_location(tenant: Tenant) -> Finding:
    """A policy that names a new location gets error 1040, although the location has been read back."""
    location = await make.location(tenant)
    await tenant.read(location.path)
    reply = await tenant.send("POST", POLICIES, _policy(tenant, location.id))
    return agrees_if(reply.says("1040"), f"one try got {reply}")


@probe("still_referenced_by_policy", needs=FOR_LOCATIONS)
async def deletion_of_freed_location(tenant: Tenant) -> Finding:
    """A DELETE of a location straight after that of its policy still gets error 1178."""
    location = await make.location(tenant)
    policy = await tenant.must("POST", POLICIES, _policy(tenant, location.id), to="make a policy")
    await tenant.settle()
    await tenant.must("DELETE", f"{POLICIES}/{policy['id']}", to="delete the policy")
    reply = await tenant.send("DELETE", location.path)
    return agrees_if(reply.says("1178"), f"one try got {reply}")


@probe("That a read of it by id is refused too", needs=FOR_LOCATIONS)
async def policy_with_preview_feature(tenant: Tenant) -> Finding:
    """v1.0 refuses to read or to change a policy that has a preview feature."""
    body = _policy(tenant) | {"sessionControls": {"continuousAccessEvaluation": {"mode": "strictLocation"}}}
    policy = await tenant.must("POST", POLICIES.replace("v1.0", "beta"), body, to="make a policy on beta")
    await tenant.settle()
    path = f"{POLICIES}/{policy['id']}"
    read, write = await tenant.send("GET", path), await tenant.send("PATCH", path, {"state": "disabled"})
    return agrees_if(read.status == write.status == 400, f"a GET got {read}, and a PATCH {write}")


@probe("strength_name_limited", needs=FOR_LOCATIONS)
async def long_name_of_strength(tenant: Tenant) -> Finding:
    """The name of a strength gets 400 beyond 30 characters."""
    reply = await tenant.send("POST", STRENGTHS, _strength(tenant.new_name().ljust(31, "x")))
    return agrees_if(reply.status == 400, f"31 characters got {reply}")


@probe("A second strength of the same name is refused", needs=FOR_LOCATIONS)
async def second_strength(tenant: Tenant) -> Finding:
    """A second strength of the same name gets 400."""
    body = _strength(tenant.new_name())
    await tenant.must("POST", STRENGTHS, body, to="make a strength")
    await tenant.settle()
    reply = await tenant.send("POST", STRENGTHS, body)
    return agrees_if(reply.status == 400, f"it got {reply}")


@probe("A combination configuration applies to combinations", needs=FOR_LOCATIONS)
async def second_configuration(tenant: Tenant) -> Finding:
    """A second configuration for one combination gets 400, and so does one for a combination that is not allowed."""
    strength = await tenant.must("POST", STRENGTHS, _strength(tenant.new_name()), to="make a strength")
    path = f"{_STRENGTHS_AGAIN}/{strength['id']}/combinationConfigurations"
    keys = {
        "@odata.type": "#microsoft.graph.fido2CombinationConfiguration",
        "appliesToCombinations": ["fido2"],
        "allowedAAGUIDs": [strength["id"]],
    }
    certificates = {
        "@odata.type": "#microsoft.graph.x509CertificateCombinationConfiguration",
        "appliesToCombinations": ["x509CertificateMultiFactor"],
        "allowedPolicyOIDs": ["1.2.3.4"],
    }
    await tenant.must("POST", path, keys, to="make a configuration")
    await tenant.settle()
    second, other = await tenant.send("POST", path, keys), await tenant.send("POST", path, certificates)
    return agrees_if(second.status == other.status == 400, f"the second got {second}, and the other {other}")
