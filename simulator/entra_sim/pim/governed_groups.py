"""Which groups PIM can govern, and from when."""

from entra_sim.arm.lag import too_new
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.directory import groups
from entra_sim.pim import evidence


def check_known(call: Call, group_id: str) -> None:
    """Sources disagree on the answer for a group that is too new, so there is a fault for each."""
    exists = call.primary.get(groups.GROUPS.table, group_id) is not None
    if exists and too_new(call, group_id, evidence.NEW_GROUP_FORBIDDEN, evidence.GROUP_LAG):
        raise ApiError(403, "UnauthorizedAccessException", "Attempted to perform an unauthorized operation.")
    if not exists or too_new(call, group_id, evidence.NEW_GROUP_NOT_FOUND, evidence.GROUP_LAG):
        raise ApiError(404, "ResourceNotFound", "The resource is not found.")


def check_supported(call: Call, group_id: str) -> None:
    group = call.primary.get(groups.GROUPS.table, group_id) or {}
    if "DynamicMembership" in (group.get("groupTypes") or ()) or group.get("onPremisesSyncEnabled"):
        raise ApiError(400, "ResourceTypeNotSupported", "Resource type not supported for onboarding.")
