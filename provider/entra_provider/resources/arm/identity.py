import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from entra_provider.azure import ids
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.spelling import Caseless, Region
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import Accumulates, ChecksCreate
from entra_provider.converge.ownership.entity import Entity, UndeclaredLink
from entra_provider.converge.ownership.marker import Marker, Match
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.resource import Backend, Observation
from entra_provider.converge.state.memory import Memory
from entra_provider.converge.state.record import digest
from entra_provider.endpoints.arm import FOR_MESSAGES, IDENTITIES, IDENTITY_TRUSTS, RESOURCE_GROUPS
from entra_provider.endpoints.codec import AzureDefault
from entra_provider.resources.federation import undeclared_trust
from entra_provider.resources.fields import IdentityId, matching
from entra_provider.resources.roles import actions
from entra_provider.values.model import ADDITIVE, FIXED, STABLE, UNIQUE, Model, Values

MARKER_TAG = "pulumi-entra"

IdentityName = Annotated[
    str, matching(r"[A-Za-z0-9][A-Za-z0-9_-]{2,127}", "3 to 128 letters, digits, - and _", Caseless)
]
SubscriptionId = Annotated[str, AfterValidator(ids.subscription_id)]
GroupName = Annotated[str, matching(r"[-\w.()]{0,89}[-\w()]", "the name of a resource group", Caseless)]


class UserAssignedIdentityInputs(Model):
    resource_group_name: Annotated[GroupName, FIXED]
    """The resource group."""
    subscription_id: Annotated[SubscriptionId | None, FIXED] = None
    """The group's subscription; by default that of the provider, or the one that you are signed in to."""
    name: Annotated[IdentityName | None, FIXED, UNIQUE] = None
    """By default the resource's own name, with a suffix."""
    location: Annotated[Annotated[str, AfterValidator(Region)] | None, FIXED] = None
    """The region; by default that of the resource group."""
    tags: Annotated[dict[str, str] | None, ADDITIVE] = None
    """Tags to set. Only those that were once declared here are ever removed."""
    isolation_scope: Annotated[Literal["None", "Regional"] | None, AzureDefault("None")] = None
    """`Regional` lets only resources in its own region use it."""
    existing_id: Annotated[IdentityId | None, FIXED] = None
    """Take over the identity with this resource id, and make none."""

    def conflicts(self) -> Iterator[str]:
        if MARKER_TAG in map(str.lower, self.tags or {}):
            yield f"the tag '{MARKER_TAG}' is for the stack's marker: choose another name"


class UserAssignedIdentityOutputs(Model):
    principal_id: Annotated[str, STABLE]
    """The id to which access is granted."""
    client_id: Annotated[str, STABLE]
    """The id with which a workload signs in."""
    tenant_id: str
    """Its tenant."""
    name: str
    location: str


@dataclass
class IdentityMemory(Memory):
    principal: str | None = None
    """Tells our identity from a later one of the same name, which has the same resource id."""


class MarkerTag(Marker["UserAssignedIdentity"]):
    def name(self, entity: "UserAssignedIdentity") -> str:
        return entity.given_name

    def allows_duplicates(self, entity: "UserAssignedIdentity") -> bool:
        return entity.inputs.name is None  # the generated name ends in a digest of the marker

    async def matches(self, entity: "UserAssignedIdentity") -> list[Match]:
        raw = await IDENTITIES.get(entity.arm, entity.new_id)
        return [Match(entity.new_id, (raw.get("tags") or {}).get(MARKER_TAG))]


class UserAssignedIdentity(Entity, ChecksCreate, Accumulates):
    """A managed identity with a life of its own. The stack's marker is its tag `pulumi-entra`."""

    inputs: UserAssignedIdentityInputs
    Outputs = UserAssignedIdentityOutputs
    previous: UserAssignedIdentityInputs | None
    memory: IdentityMemory
    permissions = Needs(
        *actions(ids.IDENTITY_TYPE, "read", "write", "delete"),
        Need(
            f"{ids.IDENTITY_TYPE}/federatedIdentityCredentials/read",
            to="check an identity that an interrupted run made",
        ),
        Need(
            "Microsoft.Resources/subscriptions/resourceGroups/read",
            to="find the default location",
            at=("resource_group_name",),
        ),
        *FOR_MESSAGES,
        at=("existing_id", "resource_group_name"),
    )
    ownership = Owned(MarkerTag())
    backend = Backend(on_arm=True, lags=False)

    @property
    def is_rate_limited(self) -> bool:
        return True

    @property
    def given_name(self) -> str:
        return self.inputs.name or self.context.origin.urn.rpartition("::")[2]

    @property
    def key(self) -> str:
        group = "/".join(filter(None, [self.inputs.subscription_id, self.inputs.resource_group_name]))
        return f"identity:{group}/{self.inputs.name or self.context.origin.urn}".lower()

    def needs_replacing(self, name: str, stored: Any) -> bool:
        # Naming the subscription that it is in already must not delete it.
        is_unnamed = name == "subscription_id" and stored is None and self.has_id
        return super().needs_replacing(name, self.id.split("/")[2].lower() if is_unnamed else stored)

    @property
    def label(self) -> str:
        return f"the identity '{self.given_name}' in {self.inputs.resource_group_name}"

    @property
    def _group_id(self) -> str:
        if not (subscription := self.inputs.subscription_id or self.context.run.azure.subscription_id):
            raise Problem(
                f"{self.context.origin.name} needs a subscription. Pass subscription_id, or set ARM_SUBSCRIPTION_ID."
            )
        return f"/subscriptions/{subscription}/resourceGroups/{self.inputs.resource_group_name}"

    async def obstacle(self) -> str | None:
        try:
            await RESOURCE_GROUPS.get(self.arm, self._group_id)
        except ApiError as error:
            if error.code == "SubscriptionNotFound":
                return f"there is no subscription {self._group_id.split('/')[2]}"
            if error.code != "ResourceGroupNotFound":
                raise
            return f"there is no resource group '{self.inputs.resource_group_name}'"
        return None

    @property
    def new_id(self) -> str:
        stem = re.sub(r"[^A-Za-z0-9_-]", "-", self.given_name).lstrip("-_")[:100] or "id"
        name = self.inputs.name or f"{stem}-{digest(self.memory.marker, length=8)}"
        return IDENTITIES.id_of(self._group_id, name)

    @property
    def id_to_be(self) -> str | None:
        return self.new_id if self.memory.marker else None

    @property
    def ids_in_roles(self) -> list[str]:
        return [self.memory.principal] if self.memory.principal else []

    def desired(self) -> Values:
        dropped = dict.fromkeys((self.previous and self.previous.tags) or {})
        declared = {name: value for name, value in self.inputs.declared().items() if name != "existing_id"}
        return declared | {"tags": dropped | (self.inputs.tags or {})}

    def partly_applied(self, stored: Values) -> Values:
        tags = (self.inputs.tags or {}) | stored.get("tags", {})
        return stored | ({"tags": tags} if tags else {})

    @staticmethod
    def decode(raw: Json) -> Observation:
        properties, named = raw["properties"], {"name": raw["name"], "location": raw["location"]}
        values = named | {
            "subscription_id": raw["id"].split("/")[2].lower(),
            "resource_group_name": raw["id"].split("/")[4],
            "tags": raw.get("tags") or {},
            "isolation_scope": properties.get("isolationScope") or "None",
        }
        outputs = {f"{name}_id": properties[f"{name}Id"] for name in ("principal", "client", "tenant")}
        return Observation(values, named | outputs, raw)

    async def observe(self) -> Observation | None:
        observed = self.decode(await IDENTITIES.get(self.arm, self.id))
        return observed if self.memory.principal in (None, observed.outputs["principal_id"]) else None

    def remember(self, observed: Observation) -> None:
        self.memory.principal = observed.outputs["principal_id"]

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        trusted = await IDENTITY_TRUSTS.list(self.arm, object_id)
        return [
            undeclared_trust(object_id, credential["name"], credential["properties"])
            for credential in trusted
        ]

    async def create(self) -> str:
        location = self.inputs.location or (await RESOURCE_GROUPS.get(self.arm, self._group_id))["location"]
        body = {"location": Region.meaning(location)} | self._settings({MARKER_TAG: self.memory.marker})
        made = (await IDENTITIES.put(self.arm, self.new_id, body)).body.get("properties") or {}
        self.context.ledger.outputs |= {
            f"{name}_id": made.get(f"{name}Id") for name in ("principal", "client")
        }
        return self.new_id

    async def update(self, observed: Observation, changes: Values) -> None:
        # A PUT would reset the properties that we do not know, and bring back an identity that was just deleted.
        await IDENTITIES.patch(self.arm, self.id, self._settings(observed.values["tags"]))

    def _settings(self, other_tags: Values) -> Json:
        """Even a PATCH replaces the tags as a whole."""
        tags = other_tags | self.desired()["tags"]
        body: Json = {"tags": {name: text for name, text in tags.items() if text is not None}}
        if self.inputs.isolation_scope:
            body["properties"] = {"isolationScope": self.inputs.isolation_scope}
        return body

    async def remove(self) -> None:
        if await self.observe():
            await IDENTITIES.delete(self.arm, self.id)
