"""Puts what a tenant file describes into a tenant, each thing after all that it may refer to."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from entra_sim.core.tenant import Tenant
from entra_sim.tenant_file.api import Api
from entra_sim.tenant_file.azure import Azure
from entra_sim.tenant_file.directory import Directory, add_custom_role, delete
from entra_sim.tenant_file.grants import Grants
from entra_sim.tenant_file.policies import Policies
from entra_sim.tenant_file.reading import TenantFileError
from entra_sim.tenant_file.schema import Description

_Entry = TypeVar("_Entry")


def arrange(tenant: Tenant, api: Api, description: Description) -> None:
    _arrange_directory(tenant, api, description)
    _arrange_azure(tenant, api, description)
    _each("policies", description.policies, Policies(tenant, api).add)  # first: they decide what PIM accepts
    grants = Grants(tenant, api)
    _each("assignments", description.assignments, grants.add_assignment)
    _each("eligibilities", description.eligibilities, grants.add_eligibility)
    _each("activations", description.activations, grants.add_activation)
    _each("deny_assignments", description.deny_assignments, Azure(tenant, api).add_deny_assignment)
    _each("deleted", description.deleted, partial(delete, tenant, api))


def _arrange_directory(tenant: Tenant, api: Api, description: Description) -> None:
    directory = Directory(tenant)
    _each("domains", description.domains, directory.verify)
    _each("users", description.users, directory.add_user)
    _each("guests", description.guests, directory.add_guest)
    _each("service_principals", description.service_principals, directory.add_service_principal)
    group_ids = [directory.add_group(group) for group in description.groups]
    for group_id, group in zip(group_ids, description.groups, strict=True):  # a member may be a later group
        directory.fill_group(group_id, group)
    _each("administrative_units", description.administrative_units, partial(directory.add_unit, api))
    _each("custom_roles", description.custom_roles, partial(add_custom_role, tenant))


def _arrange_azure(tenant: Tenant, api: Api, description: Description) -> None:
    azure = Azure(tenant, api)
    _each("management_groups", description.management_groups, azure.add_management_group)
    _each("management_groups", description.management_groups, azure.move_management_group)
    _each("subscriptions", description.subscriptions, azure.add_subscription)
    # Parents first: adding a child makes a bare parent, which would then keep the file's from being made.
    for resource in sorted(description.resources, key=lambda each: each.id.count("/")):
        azure.add_resource(resource)
    _each("custom_azure_roles", description.custom_azure_roles, azure.add_custom_role)


def _each(section: str, entries: Iterable[_Entry], add: Callable[[_Entry], None]) -> None:
    for number, entry in enumerate(entries, 1):
        try:
            add(entry)
        except TenantFileError as error:
            raise TenantFileError(f"{section}, entry {number}: {error}") from None
