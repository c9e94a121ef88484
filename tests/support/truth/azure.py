"""Readers of what Resource Manager holds outside PIM."""

from tests.support.constants import AUTHORIZATION
from tests.support.truth.compare import Snake, guid_in
from tests.support.truth.planes import AzureRolePlane
from tests.support.truth.reader import BY_HAND, Reader


def azure_role(tenant, scope, role):
    """The GUID of a role that is given by name or by id."""
    definitions = f"{scope}{AUTHORIZATION}/roleDefinitions"
    return guid_in(role) or tenant.list(definitions, filter=f"roleName eq '{role}'")[0]["name"]


class RoleAssignment(Reader):
    unchecked = ("scope", "role_definition_id", "role_definition_name", "skip_service_principal_aad_check")

    @property
    def grant(self):
        scope = self.inputs["scope"].lower()
        role = self.inputs.get("role_definition_id") or self.inputs["role_definition_name"]
        return scope, azure_role(self.tenant, scope, role), self.inputs["principal_id"]

    def row(self):
        return next(iter(AzureRolePlane(self.tenant, *self.grant).of_this_role("Assignments")), None)

    def values(self):
        row = self.row()
        return row and Snake(row)

    def facts(self):
        yield "azure role", *self.grant

    def tamper(self):
        if "description" not in self.inputs:
            return False
        row = self.row()
        kept = ("roleDefinitionId", "principalId", "condition", "conditionVersion")
        properties = {name: row[name] for name in kept} | {"description": BY_HAND}
        return self.tenant.write("PUT", row["id"], {"properties": properties})

    def delete(self):
        self.tenant.write("DELETE", self.row()["id"])


class UserAssignedIdentity(Reader):
    def values(self):
        raw = self.tenant.get(self.outputs["id"])
        if raw is None or raw["properties"]["principalId"] != self.outputs["principal_id"]:
            return None
        region = self.inputs.get("location", "")
        return {
            "existing_id": raw["id"],
            "name": raw["name"],
            "resource_group_name": raw["id"].split("/")[4],
            "location": region if region.replace(" ", "").lower() == raw["location"] else raw["location"],
            "tags": dict.fromkeys(self.inputs.get("tags", {})) | raw["tags"],
            "isolation_scope": raw["properties"].get("isolationScope"),
        }

    def facts(self):
        yield "resource", self.outputs["id"].lower()
        yield "servicePrincipals", self.outputs["principal_id"]
        yield from (("tag", self.outputs["id"].lower(), tag) for tag in self.inputs.get("tags", {}))

    def tamper(self):
        raw, tags = self.tenant.get(self.outputs["id"]), dict.fromkeys(self.inputs.get("tags", {}), BY_HAND)
        return bool(tags) and self.tenant.write(
            "PUT", raw["id"], {"location": raw["location"], "tags": raw["tags"] | tags}
        )

    def delete(self):
        self.tenant.write("DELETE", self.outputs["id"])


class FederatedIdentityCredential(Reader):
    unchecked = ("user_assigned_identity_id", "name")

    @property
    def path(self):
        return (
            f"{self.inputs['user_assigned_identity_id']}/federatedIdentityCredentials/{self.outputs['name']}"
        )

    def values(self):
        raw = self.tenant.get(self.path)
        return raw and raw["properties"] | {"audience": raw["properties"]["audiences"][0]}

    def facts(self):
        yield "resource", self.path.lower()

    def tamper(self):
        properties = self.tenant.get(self.path)["properties"] | {
            "subject": f"{BY_HAND}: {self.outputs['name']}"
        }
        self.tenant.write("PUT", self.path, {"properties": properties})

    def delete(self):
        self.tenant.write("DELETE", self.path)


class IdentityAttachment(Reader):
    unchecked = ("resource_id",)

    def identity(self):
        return self.tenant.get(self.inputs["resource_id"]).get("identity") or {}

    def values(self):
        identity = self.identity()
        usable = [
            key
            for key, ids in (identity.get("userAssignedIdentities") or {}).items()
            if ids.get("principalId")
        ]
        return {
            "identity_ids": self.among("identity_ids", usable),
            "system_assigned": "SystemAssigned" in identity.get("type", ""),
        }

    @classmethod
    def declared_links(cls, inputs, _own_id):
        identities = [*inputs["identity_ids"], *["system"] * ("system_assigned" in inputs)]
        return [("attached", inputs["resource_id"], identity) for identity in identities]

    def facts(self):
        return [tuple(part.lower() for part in link) for link in self.declared_links(self.inputs, None)]

    def is_left(self):
        return bool(self.values()["identity_ids"])

    def tamper(self):
        """Detaches one."""
        if not (ours := self.values()["identity_ids"]):
            return False
        identity = self.identity()
        attached = {
            key: None if key.lower() == ours[0].lower() else {} for key in identity["userAssignedIdentities"]
        }
        if len(attached) > 1:
            changed = {"type": identity["type"], "userAssignedIdentities": attached}
        else:
            changed = {"type": "SystemAssigned" if "SystemAssigned" in identity["type"] else "None"}
        return self.tenant.write("PATCH", self.inputs["resource_id"], {"identity": changed})


class ApiManagementNetwork(Reader):
    unchecked = ("service_id",)
    is_setting = True

    def values(self):
        properties = self.tenant.get(self.inputs["service_id"])["properties"]
        return {
            "virtual_network_type": properties.get("targetProvisioningState")
            or properties["virtualNetworkType"],
            "subnet_id": (properties.get("virtualNetworkConfiguration") or {}).get("subnetResourceId"),
            "public_ip_address_id": properties.get("publicIpAddressId"),
        }

    def facts(self):
        yield "network", self.inputs["service_id"].lower()

    def tamper(self):
        outside = {"virtualNetworkType": "None", "virtualNetworkConfiguration": None}
        is_inside = self.inputs["virtual_network_type"] != "None"
        return is_inside and self.tenant.write("PATCH", self.inputs["service_id"], {"properties": outside})


class ResourceCheck(Reader):
    unchecked = ("resource_id", "api_version")

    def values(self):
        raw = self.tenant.get(self.inputs["resource_id"])
        return raw and {"expect": _shown(raw, self.inputs["expect"])}

    def facts(self):
        return ()

    def is_left(self):
        return False


def _shown(raw, expect):
    """What the resource has at the expected keys, which may be dotted paths."""
    shown = {}
    for key, expected in expect.items():
        found = raw
        for step in [key] if key.startswith("/") else key.split("."):
            found = {name.lower(): value for name, value in (found or {}).items()}.get(step.lower())
        shown[key] = _shown(found, expected) if isinstance(expected, dict) and found is not None else found
    return shown
