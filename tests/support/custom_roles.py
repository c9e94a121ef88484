"""Declares a custom role and its grants in Entra and in Azure, so that one test covers both."""

from entra_sim import seed
from entra_sim.arm import fixed
from tests.cases.custom_roles import EDIT_APPS, READ_APPS, READ_VMS, RESTART_VMS, allowing
from tests.support.constants import ACTIVE, AUTHORIZATION, ELIGIBLE, ENTRA_ROLES, GLOBAL_READER, READER
from tests.support.planes import AzureRoles, EntraRoles
from tests.support.program import declare

NAME = "Operator of things"
ONE_HOUR = {"activation_rules": {"maximum_duration": "PT1H"}}


class _Sort:
    def __init__(self, world):
        self.world, self.tenant = world, world.tenant

    def uses(self, given):
        """Each kind that can name the role."""
        return {
            "standing": self.plane(given=given, principal=seed.ALICE_ID).standing(),
            "policy": self.plane(given=given).policy(**ONE_HOUR),
            "eligible": self.plane(given=given).schedule(ELIGIBLE, days=30),
            "active": self.plane(given=given, principal=seed.CAROL_ID).schedule(ACTIVE, days=30),
        }

    def is_in_use(self, guid):
        """Whether the tenant has all that `uses` declares."""
        held = ((seed.ALICE_ID, ACTIVE), (seed.BOB_ID, ELIGIBLE), (seed.CAROL_ID, ACTIVE))
        limit = self.plane(guid).rules()["Expiration_EndUser_Assignment"]["maximumDuration"]
        return limit == "PT1H" and all(list(self.plane(guid, principal=who).terms(at)) for who, at in held)


class InEntra(_Sort):
    name_input, id_input, built_in = "display_name", "template_id", ("Global Reader", GLOBAL_READER)
    outputs = ("id", "object_id", "template_id", "display_name")
    narrow, wide = allowing([READ_APPS]), allowing([READ_APPS, EDIT_APPS])

    def role(self, name=NAME, **more):
        return declare("CustomDirectoryRole", display_name=name, permissions=self.narrow).edited(**more)

    def plane(self, guid=None, *, given=None, principal=seed.BOB_ID):
        return EntraRoles(self.world, principal, role=guid, given=given)

    def rows(self):
        return self.tenant.list(f"{ENTRA_ROLES}/roleDefinitions", filter="isBuiltIn eq false")

    def roles(self):
        """By GUID, the name of each custom role."""
        return {row["id"]: row["displayName"] for row in self.rows()}

    def by_hand(self, guid, name=NAME):
        body = {"displayName": name, "isEnabled": True, "templateId": guid}
        permissions = {"rolePermissions": [{"allowedResourceActions": [READ_APPS]}]}
        self.tenant.write("POST", f"{ENTRA_ROLES}/roleDefinitions", body | permissions)


class _AzurePlane(AzureRoles):
    def __init__(self, world, guid, given, principal):
        super().__init__(world, principal=principal)
        self.role, self.given = guid, given

    def target(self):
        return super().target() | {"role_definition_id": self.given}


class InAzure(_Sort):
    name_input, id_input, built_in = "name", "role_definition_id", ("Reader", READER)
    outputs = ("id", "role_definition_id", "role_definition_resource_id", "name")
    narrow, wide = [{"actions": [READ_VMS]}], [{"actions": [READ_VMS, RESTART_VMS]}]
    definitions = f"{fixed.SUBSCRIPTION}{AUTHORIZATION}/roleDefinitions"

    def role(self, name=NAME, **more):
        return declare("RoleDefinition", name=name, scope=fixed.SUBSCRIPTION, permissions=self.narrow).edited(
            **more
        )

    def plane(self, guid=None, *, given=None, principal=seed.BOB_ID):
        return _AzurePlane(self.world, guid, given, principal)

    def rows(self):
        return self.tenant.list(f"{AUTHORIZATION}/roleDefinitions", filter="type eq 'CustomRole'")

    def roles(self):
        return {row["name"]: row["properties"]["roleName"] for row in self.rows()}

    def properties(self, guid):
        return self.tenant.get(f"{self.definitions}/{guid}")["properties"]

    def by_hand(self, guid, name=NAME, **more):
        properties = {"roleName": name, "permissions": self.narrow, "assignableScopes": [fixed.SUBSCRIPTION]}
        self.tenant.write("PUT", f"{self.definitions}/{guid}", {"properties": properties | more})


SORTS = (InEntra, InAzure)
