"""Privileged Identity Management, for groups, Entra roles and Azure resources.

One policy model (`rules`, `policies`) and one schedule model (`schedules`, `requests`) serve every plane.
The `graph_` and `azure_` modules only translate.
"""

from entra_sim.arm.role_definitions import Uses
from entra_sim.arm.scopes import Removals
from entra_sim.core.service import Service
from entra_sim.core.tenant import Tenant
from entra_sim.directory import role_definitions, role_templates, roles
from entra_sim.pim import (
    azure_policies,
    azure_schedules,
    custom_roles,
    evidence,
    graph_policies,
    graph_schedules,
    policies,
    schedules,
)


def _follow_scopes_and_roles(tenant: Tenant) -> None:
    tenant.state(Removals).listeners += [policies.forget_scope, schedules.forget_scope]
    tenant.state(roles.Deletions).listeners.append(custom_roles.forget)
    tenant.state(Uses).finders.append(custom_roles.scopes_of_schedules)


SERVICE = Service(
    "Privileged Identity Management",
    routes=(
        role_definitions.routes,
        role_templates.routes,
        graph_policies.routes,
        graph_schedules.routes,
        azure_policies.routes,
        azure_schedules.routes,
    ),
    faults=(*evidence.FAULTS, role_definitions.NAME_FILTER_HEEDS_CASE),
    durations=evidence.DURATIONS,
    behaviours=(*evidence.BEHAVIOURS, *role_definitions.BEHAVIOURS, *role_templates.BEHAVIOURS),
    permissions=(
        "PrivilegedAssignmentSchedule.ReadWrite.AzureADGroup",
        "PrivilegedEligibilitySchedule.ReadWrite.AzureADGroup",
        "RoleAssignmentSchedule.ReadWrite.Directory",
        "RoleEligibilitySchedule.ReadWrite.Directory",
        "RoleManagementPolicy.ReadWrite.AzureADGroup",
        "RoleManagementPolicy.ReadWrite.Directory",
    ),
    seed=_follow_scopes_and_roles,
)
