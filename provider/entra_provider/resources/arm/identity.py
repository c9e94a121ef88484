import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from entra_provider.azure import ids
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.spelling import Caseless, Region
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Marked, Match, Observation, UndeclaredLink
from entra_provider.converge.state.record import digest
from entra_provider.resources.federation import undeclared_trust
from entra_provider.resources.fields import IdentityId, matching
from entra_provider.resources.roles import actions
from entra_provider.values.model import FIXED, Model, Values

VERSION = "2024-11-30"
MARKER_TAG = "pulumi-entra"

IdentityName = Annotated[
    str, matching(r"[A-Za-z0-9][A-Za-z0-9_-]{2,127}", "3 to 128 letters, digits, - and _", Caseless)
]
GroupName = Annotated[str, matching(r"[-\w.()]{0,89}[-\w()]", "the name of a resource group", Caseless)]


class UserAssignedIdentityInputs(Model):
    resource_group_name: Annotated[GroupName, FIXED]
    """The resource group, in the subscription that you are signed in to."""
    name: Annotated[IdentityName | None, FIXED] = None
    """By default the resource's own name, with a suffix."""
    location: Annotated[Annotated[str, AfterValidator(Region)] | None, FIXED] = None
    """The region; by default that of the resource group."""
    tags: dict[str, str] | None = None
    """Tags to set. Only those that were once declared here are ever removed."""
    isolation_scope: Literal["None", "Regional"] | None = None
    """`Regional` lets only resources in its own region use it."""
    existing_id: Annotated[IdentityId | None, FIXED] = None
    """Take over the identity with this resource id, and make none."""

    def conflicts(self) -> Iterator[str]:
        if MARKER_TAG in map(str.lower, self.tags or {}):
            yield f"the tag '{MARKER_TAG}' holds the stack's marker: choose another name"


class UserAssignedIdentityOutputs(Model):
    principal_id: str
    """The id to which access is granted."""
    client_id: str
    """The id with which a workload signs in."""
    tenant_id: str
    """Its tenant."""
    name: str
    location: str


class UserAssignedIdentity(Marked[UserAssignedIdentityInputs]):
    """A managed identity with a life of its own. The stack's marker is its tag `pulumi-entra`."""

    Inputs = UserAssignedIdentityInputs
    Outputs = UserAssignedIdentityOutputs
    inherited_fields = ("tags",)
    permissions = (
        *actions(ids.IDENTITY_TYPE, "read", "write", "delete", "federatedIdentityCredentials/read"),
        "Microsoft.Resources/subscriptions/resourceGroups/read",
    )
    stable_outputs = ("principal_id", "client_id")
    unique_fields = ("name",)
    on_arm = True
    lags = False

    @property
    def marked_name(self) -> str:
        return self.inputs.name or self.context.origin.urn.rpartition("::")[2]

    @property
    def keyed_by_marker(self) -> bool:
        return self.inputs.name is None

    @property
    def key(self) -> str:
        return f"identity:{self.inputs.resource_group_name}/{self.inputs.name or self.context.origin.urn}".lower()

    @property
    def label(self) -> str:
        return f"the identity '{self.marked_name}' in {self.inputs.resource_group_name}"

    @property
    def _group_id(self) -> str:
        if not (subscription := self.context.run.azure.subscription_id):
            raise Problem(f"{self.context.origin.name} needs a subscription. Set ARM_SUBSCRIPTION_ID.")
        return f"/subscriptions/{subscription}/resourceGroups/{self.inputs.resource_group_name}"

    @property
    def permission_scope(self) -> str:
        return "" if self.existing_id else self._group_id

    async def obstacle(self) -> str | None:
        try:
            await self.arm.get(self._group_id, version="2021-04-01")
        except ApiError as error:
            if error.code != "ResourceGroupNotFound":
                raise
            return f"there is no resource group '{self.inputs.resource_group_name}'"
        return None

    @property
    def _new_id(self) -> str:
        stem = re.sub(r"[^A-Za-z0-9_-]", "-", self.marked_name).lstrip("-_")[:100] or "id"
        name = self.inputs.name or f"{stem}-{digest(self.marker, length=8)}"
        return f"{self._group_id}/providers/{ids.IDENTITY_TYPE}/{name}"

    def needs_replacing(self, name: str, stored: Any) -> bool:
        # Naming the identity that the resource has already must not delete it.
        return super().needs_replacing(name, self.id if name == "existing_id" else stored)

    def desired(self) -> Values:
        dropped = dict.fromkeys((self.before and self.before.tags) or {})
        declared = {name: value for name, value in self.inputs.declared().items() if name != "existing_id"}
        return declared | {"tags": dropped | (self.inputs.tags or {})}

    def partly_applied(self, stored: Values) -> Values:
        tags = (self.inputs.tags or {}) | stored.get("tags", {})
        return stored | ({"tags": tags} if tags else {})

    async def observe(self) -> Observation | None:
        raw = await self.arm.get(self.id, version=VERSION)
        properties = raw["properties"]
        if self.memory.get("principal", properties["principalId"]) != properties["principalId"]:
            return None  # ours was deleted, and somebody made another with its name
        named = {"name": raw["name"], "location": raw["location"]}
        values = named | {
            "resource_group_name": self.id.split("/")[4],
            "tags": raw.get("tags") or {},
            "isolation_scope": properties.get("isolationScope") or "None",
        }
        outputs = {f"{name}_id": properties[f"{name}Id"] for name in ("principal", "client", "tenant")}
        return Observation(values, named | outputs, raw)

    def remember(self, observed: Observation) -> None:
        self.memory["principal"] = observed.outputs["principal_id"]

    async def holder(self) -> Match:
        raw = await self.arm.get(self._new_id, version=VERSION)
        return Match(self._new_id, (raw.get("tags") or {}).get(MARKER_TAG))

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        trusted = await self.arm.list(f"{object_id}/federatedIdentityCredentials", version=VERSION)
        return [
            undeclared_trust(object_id, credential["name"], credential["properties"])
            for credential in trusted
        ]

    async def create(self) -> str:
        location = (
            self.inputs.location or (await self.arm.get(self._group_id, version="2021-04-01"))["location"]
        )
        await self._put(
            self._new_id, {"location": Region.meaning(location), "tags": {MARKER_TAG: self.marker}}
        )
        return self._new_id

    async def update(self, observed: Observation, changes: Values) -> None:
        await self._put(self.id, observed.raw)

    async def _put(self, identity_id: str, live: Json) -> None:
        tags = (live.get("tags") or {}) | self.desired()["tags"]
        body = {
            "location": live["location"],
            "tags": {name: text for name, text in tags.items() if text is not None},
        }
        if isolation := self.inputs.isolation_scope or live.get("properties", {}).get("isolationScope"):
            body["properties"] = {"isolationScope": isolation}
        made = (await self.arm.send("PUT", identity_id, body, version=VERSION)).body.get("properties") or {}
        self.context.ledger.outputs |= {
            f"{name}_id": made.get(f"{name}Id") for name in ("principal", "client")
        }

    async def remove(self) -> None:
        if await self.observe():
            await self.arm.send("DELETE", self.id, version=VERSION)
