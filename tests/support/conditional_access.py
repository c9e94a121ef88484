"""Conditional access as a program declares it, and as a person makes it in the portal."""

from tests.support.program import declare
from tests.support.truth.conditional_access import CONTEXTS, EVERY_POLICY, LOCATIONS, POLICIES

MFA = {"operator": "OR", "built_in_controls": ["mfa"]}
BLOCK = {"operator": "OR", "built_in_controls": ["block"]}
REPORT_ONLY = "enabledForReportingButNotEnforced"


def conditions(users=None, **others):
    """For all users and all applications, unless the arguments say otherwise."""
    everything = {"applications": {"included_applications": ["All"]}, "client_app_types": ["all"]}
    return everything | {"users": {"included_users": ["All"]} | (users or {})} | others


def policy(grant=MFA, users=None, name="Baseline", state="enabled", **others):
    return declare("ConditionalAccessPolicy").edited(
        display_name=name, state=state, conditions=conditions(users, **others), grant_controls=grant
    )


def policy_body(name="By hand", state="enabled", controls=("mfa",), **other_conditions):
    everything = {"users": {"includeUsers": ["All"]}, "applications": {"includeApplications": ["All"]}}
    grant = {"operator": "OR", "builtInControls": [*controls]}
    return {
        "displayName": name,
        "state": state,
        "conditions": everything | other_conditions,
        "grantControls": grant,
    }


def new_policy(tenant, name="By hand", **options):
    """On beta, so that it may have a preview feature."""
    return tenant.write("POST", EVERY_POLICY, policy_body(name, **options))["id"]


def location_body(name="Office", **properties):
    ranges = [{"@odata.type": "#microsoft.graph.iPv4CidrRange", "cidrAddress": "192.0.2.0/24"}]
    return {
        "@odata.type": "#microsoft.graph.ipNamedLocation",
        "displayName": name,
        "ipRanges": ranges,
    } | properties


def new_location(tenant, name="Office", **properties):
    return tenant.write("POST", LOCATIONS, location_body(name, **properties))["id"]


def cover_context(tenant, context_id, **options):
    tenant.write("PATCH", f"{CONTEXTS}/{context_id}", {"displayName": "Theirs", "isAvailable": True})
    targets = {"includeAuthenticationContextClassReferences": [context_id]}
    return new_policy(tenant, "Step up", applications=targets, **options)


def only_policy(tenant):
    (found,) = tenant.list(POLICIES)
    return found


def requests_to_the_service(world, since=0):
    """Those that count against the one request a second."""
    return [
        each
        for each in world.sim.requests[since:]
        if "/policies" in each.path or "/namedLocations" in each.path
    ]
