"""What a tenant really holds of the things that the configurations make."""

from entra_sim.arm import fixed, ids
from entra_sim.inspector import Inspector

_COLLECTIONS = (
    "users",
    "groups",
    "applications",
    "identity/conditionalAccess/policies",
    "identity/conditionalAccess/namedLocations",
    "roleManagement/directory/roleDefinitions",
)


def member_count(tenant: Inspector, group: str) -> int:
    return len(tenant.list(f"/v1.0/groups/{_group_id(tenant, group)}/members"))


def activation_limit(tenant: Inspector, group: str) -> str:
    """The longest activation that the group's member policy allows."""
    query = (
        f"scopeId eq '{_group_id(tenant, group)}' and scopeType eq 'Group' and roleDefinitionId eq 'member'"
    )
    path = "/v1.0/policies/roleManagementPolicyAssignments"
    (found,) = tenant.list(path, filter=query, expand="policy($expand=rules)")
    rules = {rule["id"]: rule for rule in found["policy"]["rules"]}
    return str(rules["Expiration_EndUser_Assignment"]["maximumDuration"])


def eligibilities(tenant: Inspector) -> set[str]:
    return tenant.ids(f"{fixed.SUBSCRIPTION}{ids.AUTHORIZATION}/roleEligibilitySchedules")


def inventory(tenant: Inspector) -> set[str]:
    return eligibilities(tenant).union(*(tenant.ids(f"/v1.0/{path}") for path in _COLLECTIONS))


def _group_id(tenant: Inspector, name: str) -> str:
    (group_id,) = tenant.ids("/v1.0/groups", filter=f"displayName eq '{name}'")
    return group_id
