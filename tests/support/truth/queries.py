"""Single questions about the tenant's true state."""

from entra_sim.arm import fixed
from tests.support.constants import AUTHORIZATION, ENTRA_ROLES, IDENTITIES, READER
from tests.support.truth.planes import GroupPlane


def named(tenant, collection, name):
    return [row for row in tenant.list(f"/beta/{collection}") if row["displayName"] == name]


def groups(tenant, name):
    return sorted(tenant.ids("/v1.0/groups", filter=f"displayName eq '{name}'"))


def applications(tenant, name):
    return tenant.list("/v1.0/applications", filter=f"displayName eq '{name}'")


def members(tenant, group_id):
    return tenant.ids(f"/beta/groups/{group_id}/members")


def guests(tenant):
    """Sorted pairs of address and id."""
    users = tenant.list("/v1.0/users")
    return sorted((user["mail"], user["id"]) for user in users if "#EXT#" in user["userPrincipalName"])


def secrets_of(tenant, application):
    return tenant.get(f"/v1.0/applications/{application}")["passwordCredentials"]


def identities(tenant):
    """The principal of each managed identity by name, without the one that a fresh tenant has."""
    made = (row for row in tenant.list(IDENTITIES) if row["id"].lower() != fixed.EXISTING_IDENTITY.lower())
    return {row["name"]: row["properties"]["principalId"] for row in made}


def identities_of(tenant, host):
    """Whether the host has a system identity, and the names of its user-assigned ones."""
    identity = tenant.get(host).get("identity") or {}
    names = {key.rpartition("/")[2].lower() for key in identity.get("userAssignedIdentities") or {}}
    return "SystemAssigned" in identity.get("type", ""), names


def attached(tenant, host):
    return identities_of(tenant, host)[1]


def azure_roles_of(tenant, principal):
    path = f"{fixed.SUBSCRIPTION}{AUTHORIZATION}/roleAssignments"
    return tenant.list(path, filter=f"principalId eq '{principal}'")


def azure_readers(tenant, collection="roleAssignments"):
    """Who has the role Reader on the resource group, once for each grant."""
    rows = (row["properties"] for row in tenant.list(f"{fixed.RESOURCE_GROUP}{AUTHORIZATION}/{collection}"))
    return sorted(row["principalId"] for row in rows if row["roleDefinitionId"].endswith(READER))


def eligible_readers(tenant):
    return azure_readers(tenant, "roleEligibilitySchedules")


def entra_roles(tenant, principal):
    rows = tenant.list(f"{ENTRA_ROLES}/roleAssignments", filter=f"principalId eq '{principal}'")
    return [row["roleDefinitionId"] for row in rows]


def longest_activation(tenant, group_id):
    return GroupPlane(tenant, group_id, "member").rules()["Expiration_EndUser_Assignment"]["maximumDuration"]
