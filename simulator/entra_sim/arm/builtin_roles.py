"""Some of Azure's built-in roles. The GUIDs are the real ones; longer lists of actions are shortened.

https://learn.microsoft.com/azure/role-based-access-control/built-in-roles
"""

from entra_sim.core.http import Json

_BLOBS = "Microsoft.Storage/storageAccounts/blobServices/containers"
_IDENTITIES = "Microsoft.ManagedIdentity/userAssignedIdentities"
_CREATED = "2015-02-02T21:55:09.8806423Z"

_ROLES = {
    "Owner": ("8e3af657-a8ff-443c-a75c-2fe8c4bcb635", ["*"]),
    "Contributor": ("b24988ac-6180-42a0-ab88-20f7382dd24c", ["*"]),
    "Reader": ("acdd72a7-3385-48ef-bd42-f606fba81ae7", ["*/read"]),
    "User Access Administrator": (
        "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9",
        ["*/read", "Microsoft.Authorization/*", "Microsoft.Support/*"],
    ),
    "Role Based Access Control Administrator": (
        "f58310d9-a9f6-439a-9e8d-f62e7b41a168",
        [
            "*/read",
            "Microsoft.Authorization/roleAssignments/write",
            "Microsoft.Authorization/roleAssignments/delete",
        ],
    ),
    "AcrPull": ("7f951dda-4ed3-4680-a7ca-43fe172d538d", ["Microsoft.ContainerRegistry/registries/pull/read"]),
    "API Management Service Contributor": (
        "312a565d-c81f-4fd8-895a-4e21e48d571c",
        ["Microsoft.ApiManagement/service/*", "Microsoft.Authorization/*/read"],
    ),
    "Key Vault Administrator": ("00482a5a-887f-4fb3-b363-3b7fe8e74483", ["Microsoft.KeyVault/vaults/*/read"]),
    "Key Vault Secrets User": ("4633458b-17de-408a-b874-0445c86b69e6", []),
    "Managed Identity Contributor": (
        "e40ec5ca-96e0-45a2-b4ff-59039f2c2b59",
        [
            *(f"{_IDENTITIES}/{verb}" for verb in ("read", "write", "delete")),
            f"{_IDENTITIES}/federatedIdentityCredentials/*",
            "Microsoft.Authorization/*/read",
            "Microsoft.Resources/subscriptions/resourceGroups/read",
        ],
    ),
    "Managed Identity Operator": (
        "f1a07417-d97a-45cb-824c-7a7467783830",
        [f"{_IDENTITIES}/*/read", f"{_IDENTITIES}/*/assign/action", "Microsoft.Authorization/*/read"],
    ),
    "Monitoring Reader": ("43d0d8ad-25c7-4714-9337-8ba259a9fe05", ["*/read"]),
    "Network Contributor": (
        "4d97b98b-1d4f-4787-a291-c67834d212e7",
        ["Microsoft.Network/*", "Microsoft.Authorization/*/read"],
    ),
    "Security Reader": ("39bc4728-0917-49c7-9d2c-d95423bc2eb4", ["Microsoft.Security/*/read"]),
    "Storage Blob Data Contributor": (
        "ba92f5b4-2d11-453d-a403-e96b0029c9fe",
        [f"{_BLOBS}/{verb}" for verb in ("read", "write", "delete")],
    ),
    "Storage Blob Data Owner": ("b7e6dc6d-f1e8-4753-8033-0f276bb0955b", [f"{_BLOBS}/*"]),
    "Storage Blob Data Reader": ("2a2b9908-6ea1-4ae2-8e65-a410df84e7d1", [f"{_BLOBS}/read"]),
    "Virtual Machine Administrator Login": (
        "1c0163c0-47e6-4577-8991-ea5c82e286e4",
        ["Microsoft.Compute/virtualMachines/*/read"],
    ),
    "Virtual Machine Contributor": (
        "9980e02c-c2be-4d73-94e8-173b1dc7cf3c",
        [
            "Microsoft.Compute/locations/*",
            "Microsoft.Compute/virtualMachines/*",
            "Microsoft.Compute/virtualMachineScaleSets/*",
            "Microsoft.Authorization/*/read",
        ],
    ),
    "Website Contributor": (
        "de139f84-1756-47ae-9be6-808fbbe84772",
        ["Microsoft.Web/sites/*", "Microsoft.Authorization/*/read"],
    ),
}
_NOT_ACTIONS = {"Contributor": ["Microsoft.Authorization/*/Delete", "Microsoft.Authorization/*/Write"]}

GUIDS = {name: guid for name, (guid, _) in _ROLES.items()}

BUILT_IN: dict[str, Json] = {
    guid: {
        "name": guid,
        "roleName": name,
        "type": "BuiltInRole",
        "description": f"The built-in {name} role.",
        "assignableScopes": ["/"],
        "permissions": [
            {
                "actions": actions,
                "notActions": _NOT_ACTIONS.get(name, []),
                "dataActions": [],
                "notDataActions": [],
            }
        ],
        "createdOn": _CREATED,
        "updatedOn": _CREATED,
        "createdBy": None,
        "updatedBy": None,
    }
    for name, (guid, actions) in _ROLES.items()
}
