"""Finds the management groups, subscriptions and resource groups that the signed-in principal can see."""

from dataclasses import dataclass, field, replace
from itertools import accumulate

from entra_provider.azure import ids
from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.session import Connection
from entra_provider.azure.transport import Json
from entra_provider.endpoints.arm import (
    DESCENDANTS,
    MANAGEMENT_GROUPS,
    RESOURCE_GROUPS,
    SUBSCRIPTIONS,
    is_missing_scope,
)
from entra_provider.inventory.reader import Gap, Reader, Wanted

_READ_GROUPS = "Microsoft.Management/managementGroups/read"
_READ_SUBSCRIPTIONS = "Microsoft.Resources/subscriptions/read"


@dataclass(frozen=True, order=True)
class Scope:
    id: str
    name: str
    """A subscription's display name, or the end of any other id."""
    is_disabled: bool = False
    """Such a subscription can be read, and refuses every write."""
    title: str = field(default="", compare=False)
    """A management group's display name."""

    @classmethod
    def at(cls, scope_id: str) -> "Scope":
        return cls(scope_id, scope_id.rpartition("/")[2] or scope_id)

    @property
    def is_management_group(self) -> bool:
        return ids.is_management_group(self.id)

    @property
    def is_subscription(self) -> bool:
        return self.is_in_subscription and self.id.count("/") == 2

    @property
    def is_in_subscription(self) -> bool:
        """Or is one. `/` and `/providers/Microsoft.Capacity` are in none."""
        return self.id.lower().startswith("/subscriptions/")

    @property
    def listing_query(self) -> dict[str, str]:
        """For the grants that `contains` accepts, and those above."""
        return {"filter": "atScope()"} if self.is_management_group or self.id == "/" else {}

    @property
    def label(self) -> str:
        if self.is_management_group:
            return f"the management group '{self.name}'"
        return f"the subscription '{self.name}'" if self.is_subscription else self.id

    def contains(self, scope_id: str) -> bool:
        """As far as ids show it, so a management group contains only itself, and so does `/`."""
        return f"{scope_id}/".lower().startswith(f"{self.id}/".lower())


async def of_tenant(reader: Reader, tenant_id: str) -> list[Scope]:
    """Azure leaves out what the caller may not read, so only a sight of the root shows that nothing is missing."""
    reader.progress.step("management groups and subscriptions", 0, 0)
    groups = await reader.read(
        Wanted("the management groups", _READ_GROUPS), lambda azure: MANAGEMENT_GROUPS.list(azure.arm, "")
    )
    if groups is not None and tenant_id not in (row["name"].lower() for row in groups):
        why = (
            "Azure lists only the scopes that the signed-in principal may read. Give it Reader on the root "
            "management group, or name the scopes that you mean."
        )
        reader.gaps.add(Gap(why, "the root management group, and so perhaps further subscriptions"))
    subscriptions = await reader.read(
        Wanted("the subscriptions", _READ_SUBSCRIPTIONS), lambda azure: SUBSCRIPTIONS.list(azure.arm, "")
    )
    # Azure Lighthouse adds the subscriptions of other tenants.
    ours = [row for row in subscriptions or () if row.get("tenantId", tenant_id).lower() == tenant_id]
    return sorted({*map(_management_group, groups or ()), *map(_subscription, ours)})


async def from_here_down(reader: Reader, scope_id: str) -> list[Scope]:
    """The scope, and for a management group the groups and subscriptions below it."""
    top = Scope.at(scope_id)
    if top.is_subscription:
        return [await subscription_of(reader, scope_id)]
    if not top.is_management_group:
        return [top]
    below = [Scope.at(row["id"]) for row in await _descendants(reader, top)]
    return [
        top,
        *[each if each.is_management_group else await subscription_of(reader, each.id) for each in below],
    ]


async def parents_below(reader: Reader, top: Scope) -> dict[str, str]:
    """For each management group and subscription below this one, the group that it is in. All in lower case."""
    rows = await _descendants(reader, top)
    return {row["id"].lower(): row["properties"]["parent"]["id"].lower() for row in rows}


async def _descendants(reader: Reader, top: Scope) -> list[Json]:
    wanted = Wanted(f"what is below {top.label}", "Microsoft.Management/managementGroups/descendants/read")
    return await reader.read(wanted, lambda azure: DESCENDANTS.list(azure.arm, top.id)) or []


def outermost(scopes: list[Scope]) -> list[Scope]:
    """Each once, and none that another's lists would cover."""
    kept: dict[str, Scope] = {}
    for scope in sorted(scopes, key=lambda each: len(each.id)):
        if kept.keys().isdisjoint(accumulate(scope.id.lower().split("/"), "{}/{}".format)):
            kept[scope.id.lower()] = scope
    return sorted(kept.values())


async def is_missing(reader: Reader, scope_id: str) -> bool:
    """False also if Azure does not say. The lists of that scope then fail, and give the reason."""

    async def look(azure: Connection) -> bool:
        return await is_missing_scope(azure.arm, scope_id)

    return bool(await reader.read(Wanted(scope_id, "Microsoft.Authorization/permissions/read"), look))


async def subscription_of(reader: Reader, scope_id: str) -> Scope:
    """Somebody who may read only one resource group learns no name, which costs only readability."""
    subscription_id = ids.with_parents(scope_id)[-1]

    async def look(azure: Connection) -> Scope:
        try:
            return _subscription(await SUBSCRIPTIONS.get(azure.arm, subscription_id))
        except ApiError as error:
            if classify(error).error_class is not ErrorClass.FORBIDDEN:
                raise
            return Scope.at(subscription_id)

    wanted = Wanted(f"the subscription {subscription_id}", _READ_SUBSCRIPTIONS)
    return await reader.read(wanted, look) or Scope.at(subscription_id)


async def resource_groups(reader: Reader, subscription: Scope) -> list[Scope]:
    rows = await reader.read(
        Wanted(
            f"the resource groups of {subscription.label}",
            "Microsoft.Resources/subscriptions/resourceGroups/read",
        ),
        lambda azure: RESOURCE_GROUPS.list(azure.arm, subscription.id),
    )
    return sorted(Scope.at(row["id"]) for row in rows or ())


def _management_group(row: Json) -> Scope:
    return replace(Scope.at(row["id"]), title=row["properties"].get("displayName") or "")


def _subscription(row: Json) -> Scope:
    return Scope(row["id"], row.get("displayName") or row["subscriptionId"], row.get("state") == "Disabled")
