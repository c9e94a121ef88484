"""Adds the scopes, resources and custom Azure roles of a tenant file."""

from entra_sim.arm import builtin_roles, containers, deny_assignments, fixed, fresh, ids, rbac, scopes
from entra_sim.core.errors import ApiError
from entra_sim.core.tenant import Tenant
from entra_sim.tenant_file import names
from entra_sim.tenant_file.api import Api
from entra_sim.tenant_file.reading import TenantFileError
from entra_sim.tenant_file.schema import azure as schema


class Azure:
    def __init__(self, tenant: Tenant, api: Api) -> None:
        self._tenant = tenant
        self._api = api
        self._described: set[str] = set()

    def add_management_group(self, group: schema.ManagementGroup) -> None:
        scope = f"{ids.MANAGEMENT_GROUPS}/{group.name}"
        self._describe_once(scope, group.name)
        fresh.add(self._tenant, scope)

    def move_management_group(self, group: schema.ManagementGroup) -> None:
        if group.parent is None:
            return
        scope, parent = self._management_group(group.name), self._management_group(group.parent)
        if scope.lower() in scopes.lineage(self._tenant, parent):
            raise TenantFileError(f"{group.name} would be below itself. Change or remove its `parent`.")
        containers.add_management_group(self._tenant, group.name, parent)

    def add_subscription(self, subscription: schema.Subscription) -> None:
        name, subscription_id = subscription.display_name, subscription.id or self._tenant.new_id()
        self._describe_once(subscription_id, subscription_id)
        if subscription.id is None:
            self._describe_once(name, name)
        parent = self._management_group(subscription.management_group or fixed.MANAGEMENT_GROUP)
        row = containers.add_subscription(self._tenant, subscription_id, parent)
        scopes.save(self._tenant, {**row, "displayName": name})
        for group in subscription.resource_groups:
            path = f"{row['id']}/resourceGroups/{group}"
            self._describe_once(path, group)
            self._api.arm("PUT", path, "2021-04-01", {"location": fixed.LOCATION})

    def add_resource(self, resource: schema.Resource) -> None:
        body = resource.model_dump(exclude_none=True, exclude={"id"})
        try:
            fresh.add(self._tenant, resource.id.rstrip("/"), body)
        except ApiError as error:
            raise TenantFileError(f"Azure would refuse {resource.id}: {error.message}") from None
        except ValueError as error:
            example = "/subscriptions/<GUID>/resourceGroups/<name>"
            raise TenantFileError(f"resources: {error} Write a full id, such as {example}.") from None

    def add_custom_role(self, role: schema.CustomAzureRole) -> None:
        tenant, name, guid = self._tenant, role.display_name, role.id or self._tenant.new_id()
        namesake = tenant.primary.first(rbac.CUSTOM_ROLES, "roleName", name)
        if namesake or name.lower() in builtin_roles.BY_LOWER_NAME:
            raise TenantFileError(
                f"There is already an Azure role named {name}. Remove it, or use another name."
            )
        if other := rbac.find_role(tenant, tenant.primary, guid, "/"):
            raise TenantFileError(f"{name} has the id of {other['roleName']}, {guid}. Change one.")
        assignable = [names.azure_scope(tenant, each) for each in role.assignable_scopes]
        if "/" in assignable:
            raise TenantFileError("only built-in roles are assignable at /. Remove `assignable_scopes`.")
        assignable = assignable or [fixed.ROOT_MANAGEMENT_GROUP]
        permission = {
            "actions": role.actions,
            "notActions": role.not_actions,
            "dataActions": role.data_actions,
            "notDataActions": role.not_data_actions,
        }
        properties = {
            "roleName": name,
            "description": role.description,
            "assignableScopes": assignable,
            "permissions": [permission],
        }
        path = f"{assignable[0]}{ids.AUTHORIZATION}/roleDefinitions/{guid}"
        self._api.arm("PUT", path, "2022-04-01", {"properties": properties})

    def add_deny_assignment(self, denial: schema.DenyAssignment) -> None:
        tenant = self._tenant
        deny_assignments.add(
            tenant,
            denial.name,
            names.azure_scope(tenant, denial.scope),
            denial.actions,
            [names.principal(tenant, each) for each in denial.principals],
            [names.principal(tenant, each) for each in denial.excluded],
            reaches_below=denial.reaches_below,
        )

    def _management_group(self, name: str) -> str:
        scope = name if ids.is_management_group(name) else f"{ids.MANAGEMENT_GROUPS}/{name}"
        if not scopes.find(self._tenant, scope):
            raise TenantFileError(f"{name!r} is not a management group. List it in `management_groups`.")
        return scope

    def _describe_once(self, key: str, name: str) -> None:
        if key.lower() in self._described:
            raise TenantFileError(f"{name} is listed twice. Remove one.")
        self._described.add(key.lower())
