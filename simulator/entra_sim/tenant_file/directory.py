"""Adds the directory objects of a tenant file, which keep the ids that the file gives them."""

from entra_sim import seed
from entra_sim.core.http import Json
from entra_sim.core.tenant import Tenant
from entra_sim.directory import fresh, model, role_definitions
from entra_sim.directory.administrative_units import UNITS
from entra_sim.directory.collection import collection_of
from entra_sim.directory.invitations import new_guest
from entra_sim.directory.organization import Domains
from entra_sim.directory.roles import TEMPLATE_IDS
from entra_sim.directory.service_principals import SERVICE_PRINCIPALS
from entra_sim.tenant_file import names
from entra_sim.tenant_file.api import Api
from entra_sim.tenant_file.reading import TenantFileError
from entra_sim.tenant_file.schema import directory as schema


class Directory:
    """An entry named like something in a fresh tenant takes its place, so that no look-up finds two."""

    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant
        self._described: set[str] = set()

    def verify(self, domain: str) -> None:
        verified = self._tenant.state(Domains).verified
        if domain.lower() not in verified:
            verified.append(domain.lower())

    def add_user(self, user: schema.User) -> None:
        name = user.user_principal_name
        self.verify(name.rpartition("@")[2])
        properties = {
            "id": self._id_for(model.USER, "userPrincipalName", name, user.id),
            "userPrincipalName": name,
            "displayName": user.display_name or name.partition("@")[0],
            "mail": user.mail or name,
            "employeeId": user.employee_id,
            "accountEnabled": user.account_enabled,
        }
        fresh.add_user(self._tenant, properties)

    def add_guest(self, guest: schema.Guest) -> None:
        object_id = self._id_for(model.USER, "mail", guest.mail, guest.id)
        row = new_guest(self._tenant, guest.mail, guest.display_name, "Guest")
        del row["createdDateTime"]  # so that it is backdated like the rest
        fresh.add_user(self._tenant, {**row, "id": object_id, "externalUserState": "Accepted"})

    def add_service_principal(self, principal: schema.ServicePrincipal) -> None:
        tenant, name = self._tenant, principal.display_name
        former = tenant.primary.first(SERVICE_PRINCIPALS.table, "displayName", name) or {}
        object_id = self._id_for(model.SERVICE_PRINCIPAL, "displayName", name, principal.id)
        app_id = principal.client_id or former.get("appId") or tenant.new_id()
        if other := tenant.primary.first(SERVICE_PRINCIPALS.table, "appId", app_id):
            raise TenantFileError(f"{name} has the client_id of {other['displayName']}. Change one.")
        roles = {role["value"]: role for role in former.get("appRoles", ())}
        for role in principal.app_roles:
            role_id = role.id or roles.get(role.value, {}).get("id") or tenant.new_id()
            roles[role.value] = fresh.app_role(role_id, role.value, role.allowed_member_types)
        properties = {"id": object_id, "appId": app_id, "displayName": name, "appRoles": list(roles.values())}
        fresh.add_service_principal(tenant, properties)

    def add_group(self, group: schema.Group) -> str:
        object_id = self._id_for(model.GROUP, "displayName", group.display_name, group.id)
        fresh.add_group(self._tenant, {"id": object_id, "displayName": group.display_name, **_sort_of(group)})
        for link in self._tenant.primary.find(model.MEMBERS, "source", object_id):
            model.unlink(self._tenant, model.MEMBERS, *link)
        return object_id

    def fill_group(self, group_id: str, group: schema.Group) -> None:
        for links, listed in ((model.MEMBERS, group.members), (model.OWNERS, group.owners)):
            for name in listed:
                where = f"{name!r}, in the {links.name} of {group.display_name},"
                principal = names.principal(self._tenant, name, where)
                takes_groups = links is model.MEMBERS and not group.assignable_to_role
                if principal["@odata.type"] == model.GROUP and (
                    not takes_groups or principal["id"] == group_id
                ):
                    raise TenantFileError(f"{where} is a group, which Entra does not allow there. Remove it.")
                model.link(self._tenant, links, group_id, principal["id"])

    def add_unit(self, api: Api, unit: schema.AdministrativeUnit) -> None:
        tenant, name = self._tenant, unit.display_name
        unit_id = self._id_for(UNITS.odata_type, "displayName", name, unit.id)
        model.save(tenant, model.new_object(tenant, UNITS.odata_type, {"id": unit_id, "displayName": name}))
        for member in unit.members:
            principal = names.principal(tenant, member)
            if principal["@odata.type"] == model.SERVICE_PRINCIPAL:
                raise TenantFileError(
                    f"{member!r} is a service principal, which a unit cannot have. Remove it."
                )
            if not model.is_linked(tenant.primary, UNITS.links["members"].table, unit_id, principal["id"]):
                api.link(f"{UNITS.path}/{unit_id}/members", principal["id"])

    def _id_for(self, odata_type: str, index: str, name: str, wanted_id: str | None) -> str:
        """The id for a new entry. Two groups may share a name if the file gives their ids."""
        tenant, table = self._tenant, model.TABLES[odata_type]
        former = tenant.primary.first(table, index, name)
        if former and former["id"] in self._described:
            if odata_type != model.GROUP or wanted_id is None:
                raise TenantFileError(f"{name} is listed twice. Remove one.")
            former = None
        if former and former["id"] == seed.DEPLOYER_ID:
            raise TenantFileError(f"{name} is the signed-in service principal. Use another name.")
        if former:
            tenant.store.delete(table, former["id"])
        object_id: str = wanted_id or (former["id"] if former else tenant.new_id())
        if other := model.find_object(tenant.primary, object_id):
            raise TenantFileError(f"{name} has the id of {other['displayName']}, {object_id}. Change one.")
        self._described.add(object_id)
        return object_id


def _sort_of(group: schema.Group) -> Json:
    if group.assignable_to_role:
        return {"isAssignableToRole": True, "visibility": "Private"}
    if group.membership_rule:
        rule = {"membershipRule": group.membership_rule, "membershipRuleProcessingState": "On"}
        return {"groupTypes": ["DynamicMembership"], **rule}
    return {"onPremisesSyncEnabled": True} if group.synchronised else {}


def delete(tenant: Tenant, api: Api, name: str) -> None:
    principal = names.principal(tenant, name)
    if principal["id"] == seed.DEPLOYER_ID:
        raise TenantFileError(f"{name} is the signed-in service principal. Remove the entry.")
    api.graph("DELETE", f"{collection_of(principal).path}/{principal['id']}")


def add_custom_role(tenant: Tenant, role: schema.CustomRole) -> None:
    name = role.display_name
    if _only_names_a_built_in(role):
        return
    if any(other["displayName"] == name for other in role_definitions.every(tenant.primary)):
        raise TenantFileError(f"There is already an Entra role named {name}. Remove it, or use another name.")
    for role_id in filter(None, (role.id, role.pim_id)):
        if other := role_definitions.find(tenant.primary, role_id):
            raise TenantFileError(f"{name} has the id of {other['displayName']}, {role_id}. Change one.")
    properties = {
        "displayName": name,
        "templateId": role.id,
        "description": role.description,
        "rolePermissions": [{"allowedResourceActions": role.actions, "condition": None}]
        if role.actions
        else [],
    }
    role_definitions.add_custom(tenant, properties, role.pim_id)


def _only_names_a_built_in(role: schema.CustomRole) -> bool:
    """A file that was written when the simulator lacked Teams Administrator lists it to make it exist."""
    template_id = TEMPLATE_IDS.get(role.display_name)
    says_more = role.given("pim_id", "description", "actions")
    return template_id is not None and role.id in (None, template_id) and not says_more
