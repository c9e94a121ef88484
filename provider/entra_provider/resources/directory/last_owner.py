"""Foresees that Azure will refuse to leave a group without an owner."""

from entra_provider.azure.transport import Json
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.resource import Resource
from entra_provider.endpoints.directory import GROUP_OWNERS, GROUPS

WHICHEVER = "which is whichever is removed last"


async def owners_who_count(resource: Resource, group_id: str, owners: dict[str, Json]) -> set[str]:
    """An ordinary group that has a user among its owners must keep one. A service principal is not enough."""
    users = {owner for owner, raw in owners.items() if raw.get("@odata.type") == "#microsoft.graph.user"}
    raw = await GROUPS.get(resource.graph, group_id, "id", "isAssignableToRole")
    return users if users and not raw.get("isAssignableToRole") else set(owners)


async def why_last_owner(grant: Grant, group_id: str, *, any_counts: bool = False) -> str | None:
    """For a forecast, in which `run.removed` has all that the run is to remove. To PIM, any owner counts."""
    run, prefix = grant.context.run, grant.key.removesuffix(str(grant.principal))
    if object_key(group_id) in run.removed:
        return None
    owners = {raw["id"]: raw for raw in await GROUP_OWNERS.rows(grant.graph, group_id)}
    counted = set(owners) if any_counts else await owners_who_count(grant, group_id, owners)
    is_one_staying = any(prefix + owner not in run.removed for owner in counted - {grant.principal})
    if is_one_staying or grant.principal != min(counted, default=None):
        return None
    if any(key.removeprefix(prefix) not in owners for key in run.claims.starting_with(prefix)):
        return None  # a new owner is added first
    which = f", {WHICHEVER}" * (len(counted) > 1)
    return f"Azure does not remove a group's last owner{which}"
