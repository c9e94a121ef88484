"""Web apps and function apps: a write is finished when it is answered, unless the site is locked."""

from entra_sim.arm import evidence, host_identity, scopes, wire
from entra_sim.arm.ids import ResourceId
from entra_sim.arm.resource_type import ResourceType, Write
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, reply

WEB_APP = "Microsoft.Web/sites"

_LOCKED = "Cannot acquire exclusive lock to create, update or delete this site. Retry the request later."


class WebApp(ResourceType):
    read_only = ("state",)

    def blank(self, target: ResourceId) -> Json:
        row = {**super().blank(target), "type": WEB_APP, "kind": "app", "properties": {"state": "Running"}}
        del row["tags"]  # a site has none until some are sent
        return row

    def write(self, call: Call, write: Write) -> Response:
        _take_lock(call)
        merges = patch_merges(call, write.body)
        identities = host_identity.wanted(call, write.new, write.body, merges=merges)
        etag_before = self.headers(call, write.new)
        return reply(self.finish(call.tenant, write.new, identities), 200, etag_before)

    def headers(self, call: Call, row: Json) -> dict[str, str]:
        return {"ETag": f'"1DA{scopes.revision(call.tenant, row["id"]):012X}"'}

    def delete(self, call: Call, row: Json) -> Response:
        _take_lock(call)
        return super().delete(call, row)


def patch_merges(call: Call, body: Json) -> bool:
    """Outside Compute, no recording shows whether PATCH merges the map of identities, so both can happen."""
    if call.request.method != "PATCH":
        return False
    has_map = host_identity.USERS in (wire.optional(body, "identity", dict) or {})
    return not (has_map and call.fires(evidence.IDENTITY_PATCH_REPLACES))


def _take_lock(call: Call) -> None:
    if call.fires(evidence.WEB_APP_LOCKED):
        entity = {
            "ExtendedCode": "59206",
            "MessageTemplate": _LOCKED,
            "Parameters": [],
            "Code": "429",
            "Message": _LOCKED,
        }
        details = [{"Message": _LOCKED}, {"Code": "429"}, {"ErrorEntity": entity}]
        body = {"Code": "429", "Message": _LOCKED, "Target": None, "Details": details, "Innererror": None}
        raise ApiError(429, "429", _LOCKED, body=body)
