"""What the conditional access example must leave in the tenant."""

from collections.abc import Iterator
from typing import Any

from entra_sim.directory.roles import TEMPLATE_IDS
from entra_sim.inspector import Inspector

CONFIG = {"state": "enabled", "firstPassword": "correct-Horse-1", "secondPassword": "correct-Horse-2"}

_ROOT = "/v1.0/identity/conditionalAccess"
_ADMINISTRATOR = TEMPLATE_IDS["Global Administrator"]


def _accounts(tenant: Inspector) -> set[str]:
    return tenant.ids("/v1.0/users", filter="startswith(userPrincipalName,'emergency-')")


def baseline_is_in_force(tenant: Inspector) -> Iterator[tuple[str, Any, Any]]:
    accounts, policies = _accounts(tenant), tenant.list(f"{_ROOT}/policies")
    yield "emergency accounts", len(accounts), 2
    holders = tenant.list("/v1.0/roleManagement/directory/roleAssignments")
    yield (
        "administrators",
        {each["principalId"] for each in holders if each["roleDefinitionId"] == _ADMINISTRATOR},
        accounts,
    )
    yield "states", [each["state"] for each in policies], ["enabled"] * 4
    for policy in policies:
        excluded = [
            tenant.ids(f"/v1.0/groups/{each}/members")
            for each in policy["conditions"]["users"]["excludeGroups"]
        ]
        yield f"excluded from '{policy['displayName']}'", excluded, [accounts]
    demanded = [
        each["grantControls"]["authenticationStrength"]["allowedCombinations"]
        for each in policies
        if each["conditions"]["applications"]["includeAuthenticationContextClassReferences"] == ["c10"]
    ]
    yield "what the context demands", demanded, [["fido2"]]
    [assignment] = tenant.list(
        "/v1.0/policies/roleManagementPolicyAssignments",
        filter=f"scopeId eq '/' and scopeType eq 'DirectoryRole' and roleDefinitionId eq '{_ADMINISTRATOR}'",
        expand="policy($expand=rules)",
    )
    contexts = [
        rule["claimValue"]
        for rule in assignment["policy"]["rules"]
        if rule.get("claimValue") and rule["isEnabled"]
    ]
    yield "PIM's context", contexts, ["c10"]


def baseline_is_gone(tenant: Inspector) -> Iterator[tuple[str, Any, Any]]:
    yield "emergency accounts", _accounts(tenant), set()
    for collection in ("policies", "namedLocations", "authenticationContextClassReferences"):
        yield collection, tenant.list(f"{_ROOT}/{collection}"), []
    yield (
        "strengths",
        tenant.list("/v1.0/policies/authenticationStrengthPolicies", filter="policyType eq 'custom'"),
        [],
    )
