"""Microsoft Entra ID and PIM for Pulumi: one `pulumi up` converges, and green means true.

All that is public is importable from here. Modules whose names start with an underscore are private.
"""

from pulumi_entra import _callbacks, _generated
from pulumi_entra._components.emergency_access import EmergencyAccess, EmergencyAccount
from pulumi_entra._components.github_workload import GitHubWorkloadIdentity
from pulumi_entra._components.landing_zone import LandingZoneAccess
from pulumi_entra._components.pim_group import PimGroup
from pulumi_entra._components.roles import AzureRole
from pulumi_entra._components.roster.component import GuestRoster
from pulumi_entra._generated import *  # noqa: F403
from pulumi_entra._provider import Provider

__all__ = [
    "AzureRole",
    "EmergencyAccess",
    "EmergencyAccount",
    "GitHubWorkloadIdentity",
    "GuestRoster",
    "LandingZoneAccess",
    "PimGroup",
    "Provider",
]
__all__ += _generated.__all__

_callbacks.watch_under_a_plan()
