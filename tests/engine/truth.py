"""What the tenant's primary holds, in the terms that the engine tests ask about."""

from entra_sim.arm import fixed

READER = "acdd72a7-3385-48ef-bd42-f606fba81ae7"
IDENTITIES = f"{fixed.RESOURCE_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities"
AUTHORIZATION = f"{fixed.RESOURCE_GROUP}/providers/Microsoft.Authorization"


def groups(tenant, name):
    return sorted(tenant.ids("/v1.0/groups", filter=f"displayName eq '{name}'"))


def applications(tenant, name):
    return tenant.list("/v1.0/applications", filter=f"displayName eq '{name}'")


def members(tenant, group_id):
    return tenant.ids(f"/beta/groups/{group_id}/members")


def guests(tenant):
    """Sorted pairs of address and id."""
    return sorted(
        (user["mail"], user["id"])
        for user in tenant.list("/v1.0/users")
        if "#EXT#" in user["userPrincipalName"]
    )


def identities(tenant):
    """The principal of each managed identity by name, without the one that a fresh tenant has."""
    made = (row for row in tenant.list(IDENTITIES) if row["id"].lower() != fixed.EXISTING_IDENTITY.lower())
    return {row["name"]: row["properties"]["principalId"] for row in made}


def attached(tenant, host):
    """The names of a host's user-assigned identities."""
    identity = tenant.get(host).get("identity") or {}
    return {key.rpartition("/")[2] for key in identity.get("userAssignedIdentities") or {}}


def readers(tenant, collection="roleAssignments"):
    """Who has the role Reader on the resource group, once for each grant."""
    rows = (row["properties"] for row in tenant.list(f"{AUTHORIZATION}/{collection}"))
    return sorted(row["principalId"] for row in rows if row["roleDefinitionId"].endswith(READER))


def eligible_readers(tenant):
    return readers(tenant, "roleEligibilitySchedules")


def entra_roles(tenant, principal):
    rows = tenant.list(
        "/v1.0/roleManagement/directory/roleAssignments", filter=f"principalId eq '{principal}'"
    )
    return [row["roleDefinitionId"] for row in rows]


def longest_activation(tenant, group_id):
    [assignment] = tenant.list(
        "/v1.0/policies/roleManagementPolicyAssignments",
        filter=f"scopeId eq '{group_id}' and scopeType eq 'Group' and roleDefinitionId eq 'member'",
        expand="policy($expand=rules)",
    )
    rules = {rule["id"]: rule for rule in assignment["policy"]["rules"]}
    return rules["Expiration_EndUser_Assignment"]["maximumDuration"]


def inventory(tenant):
    """The ids of everything that a destroy must not leave behind."""
    collections = (
        *(f"/v1.0/{name}" for name in ("groups", "users", "applications")),
        *(
            f"/v1.0/roleManagement/directory/{name}"
            for name in ("roleAssignments", "roleEligibilitySchedules")
        ),
        *(
            f"{scope}/providers/Microsoft.Authorization/{name}"
            for scope in (fixed.MANAGEMENT_GROUP, fixed.RESOURCE_GROUP)
            for name in ("roleAssignments", "roleEligibilitySchedules")
        ),
        IDENTITIES,
    )
    found = {path: tenant.ids(path) for path in collections}
    # A host's system identity has a principal too, and one that a program switched off stays off.
    principals = tenant.list("/v1.0/servicePrincipals")
    found["/v1.0/servicePrincipals"] = {
        row["id"] for row in principals if row["servicePrincipalType"] != "ManagedIdentity"
    }
    app_roles = (
        f"/v1.0/servicePrincipals/{id_}/appRoleAssignedTo" for id_ in found["/v1.0/servicePrincipals"]
    )
    hosts = (fixed.VIRTUAL_MACHINE, fixed.API_MANAGEMENT)
    return (
        found
        | {path: tenant.ids(path) for path in app_roles}
        | {host: attached(tenant, host) for host in hosts}
    )


def make_group(tenant, name, **properties):
    body = {"displayName": name, "mailNickname": "by-hand", "mailEnabled": False, "securityEnabled": True}
    return tenant.write("POST", "/v1.0/groups", body | properties)["id"]


def link(tenant, group_id, field, object_id):
    reference = {"@odata.id": f"{tenant.sim.url}/v1.0/directoryObjects/{object_id}"}
    tenant.write("POST", f"/v1.0/groups/{group_id}/{field}/$ref", reference)
