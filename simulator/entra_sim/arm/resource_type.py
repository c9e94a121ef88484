"""How a resource of any type is stored. Types with behaviour of their own override parts of `ResourceType`."""

from dataclasses import dataclass

from entra_sim.arm import fixed, host_identity, scopes, wire
from entra_sim.arm.host_identity import Identities
from entra_sim.arm.ids import ResourceId
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, reply
from entra_sim.core.tenant import Tenant


@dataclass(frozen=True)
class Write:
    """A PUT or PATCH. `new` is the resource with the body applied, but still with its old identities."""

    old: Json | None
    new: Json
    body: Json

    @property
    def status(self) -> int:
        return 200 if self.old else 201


class ResourceType:
    """The default type: a write is stored as it was sent, and is finished at once."""

    read_only: tuple[str, ...] = ("provisioningState",)
    """Entries of `properties` that the service sets. A write neither changes nor drops them."""

    def blank(self, target: ResourceId) -> Json:
        """A resource with every default. A PUT starts from this."""
        properties = {"provisioningState": "Succeeded"}
        row = {"id": target.text, "name": target.name, "type": target.type, "properties": properties}
        return row if target.type.count("/") > 1 else {**row, "location": fixed.LOCATION, "tags": {}}

    def finish(self, tenant: Tenant, row: Json, identities: Identities) -> Json:
        """Stores the resource as it is once a write is over."""
        return scopes.save(tenant, host_identity.give(tenant, row, identities))

    def write(self, call: Call, write: Write) -> Response:
        merges = call.request.method == "PATCH"
        identities = host_identity.wanted(call, write.new, write.body, merges=merges)
        return self.show(call, self.finish(call.tenant, write.new, identities), write.status)

    def show(self, call: Call, row: Json, status: int = 200) -> Response:
        return reply(self.visible(call, row), status, self.headers(call, row))

    def visible(self, call: Call, row: Json) -> Json:
        """The resource as the caller's `api-version` shows it."""
        return row

    def headers(self, call: Call, row: Json) -> dict[str, str]:
        return {}

    def delete(self, call: Call, row: Json) -> Response:
        scopes.remove(call.tenant, row)
        return Response(200)


def check_location(call: Call, body: Json, old: Json | None) -> str:
    """The resource's location, which a PUT must give and nothing can change."""
    location = wire.optional(body, "location", str)
    if not location and call.request.method == "PUT" and not call.tenant.arranging:
        raise ApiError(400, "LocationRequired", "The location property is required for this definition.")
    if old is None:
        return location or fixed.LOCATION
    if location and _region(location) != _region(old["location"]):
        message = f"The resource '{old['name']}' already exists in location '{old['location']}'."
        raise ApiError(409, "InvalidResourceLocation", message)
    return str(old["location"])


def _region(location: str) -> str:
    return location.replace(" ", "").lower()


def read_tags(body: Json) -> Json | None:
    tags = wire.optional(body, "tags", dict)
    for name, value in (tags or {}).items():
        if set(name) & set("<>%&\\?/") or len(name) > 512:
            raise ApiError(400, "InvalidTagNameCharacters", f"The tag name '{name}' is not valid.")
        if not isinstance(value, str) or len(value) > 256:
            message = f"The value of tag '{name}' must be a string of at most 256 characters."
            raise ApiError(400, "InvalidTagValueLength", message)
    return tags
