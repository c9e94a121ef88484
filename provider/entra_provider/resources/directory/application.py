from typing import Annotated

from entra_provider.azure.transport import Json
from entra_provider.converge.compare import Path, at, put
from entra_provider.converge.model import Model, Values
from entra_provider.converge.part import Seen, Step
from entra_provider.resources.directory.application_inputs import ApplicationInputs
from entra_provider.resources.directory.features import features_of, with_features
from entra_provider.resources.directory.objects import UniquelyNamed
from entra_provider.resources.directory.wire import LOCAL, Wire

ROLES: Path = ("appRoles",)
SCOPES: Path = ("api", "oauth2PermissionScopes")
NOT_SENT_BACK: tuple[Path, ...] = (("info", "logoUrl"), ("web", "redirectUriSettings"))
"""Read-only, or derived from a property that we may be changing."""


class PermissionIds(Model):
    app_role_ids: Annotated[dict[str, str], LOCAL]
    """The id of each app role, by its value."""
    oauth2_permission_scope_ids: Annotated[dict[str, str], LOCAL]
    """The id of each scope, by its value."""


def permission_ids(roles: list[Json] | None, scopes: list[Json] | None) -> Values:
    return {
        name: {entry["value"]: entry["id"] for entry in entries or [] if entry.get("value")}
        for name, entries in (("app_role_ids", roles), ("oauth2_permission_scope_ids", scopes))
    }


class ApplicationOutputs(PermissionIds):
    object_id: Annotated[str, Wire("id")]
    """The id of the registration."""
    client_id: Annotated[str, Wire("appId")]
    """The id with which the application signs in."""
    unique_name: str | None
    """The marker by which the stack finds the application again."""
    publisher_domain: str | None
    """The domain that consent screens show."""
    sign_in_audience: str


class Application(UniquelyNamed[ApplicationInputs]):
    """An application registration.

    `Application.ReadWrite.OwnedBy` is enough while the signed-in principal is among the owners.
    """

    Inputs = ApplicationInputs
    Outputs = ApplicationOutputs
    permissions = ("Application.ReadWrite.All",)
    collection = "applications"
    also_writes = ("feature_tags",)
    stable_outputs = ("client_id",)

    @property
    def marked_name(self) -> str:
        return self.want.display_name

    @property
    def parent(self) -> str | None:
        return self.memory.get("id")

    def defaults(self) -> Json:
        return {"signInAudience": "AzureADMyOrg"}

    def values_of(self, raw: Json) -> Values:
        claims = (raw.get("groupMembershipClaims") or "").replace(",", " ").split()
        values = super().values_of(raw) | {
            "group_membership_claims": claims,
            "feature_tags": features_of(raw),
        }
        for path in (
            ("fallback_public_client_enabled",),
            ("device_only_auth_enabled",),
            ("api", "mapped_claims_enabled"),
        ):
            put(values, path, bool(at(values, path)))  # Graph says null for false
        return values

    def outputs_of(self, raw: Json) -> Values:
        return super().outputs_of(raw) | permission_ids(at(raw, ROLES), at(raw, SCOPES))

    def body_of(self, values: Values, live: Json) -> Json:
        body = with_features(super().body_of(values, live), values, live)
        if "groupMembershipClaims" in body:
            body["groupMembershipClaims"] = ", ".join(body["groupMembershipClaims"]) or None
        for path in (ROLES, SCOPES):
            if declared := at(body, path):
                # The list is replaced as a whole, and an entry keeps what the program does not say about it.
                known = {entry["id"]: entry for entry in _entries(live, path)}
                put(body, path, [known.get(entry["id"], {}) | entry for entry in declared])
        for block, name in NOT_SENT_BACK:
            body.get(block, {}).pop(name, None)
        return body

    async def update(self, seen: Seen, changes: Values) -> Step | None:
        wanted = self.body_of({name: self.wanted()[name] for name in changes}, seen.raw)
        if disabling := _disabling_first(seen.raw, wanted):
            await self.graph.send("PATCH", self.path, disabling)
            return Step.PREPARED
        return await super().update(seen, changes)

    async def strangers(self, object_id: str) -> list[str]:
        trusted = await self.graph.list(f"/v1.0/applications/{object_id}/federatedIdentityCredentials")
        federated = [f"federated credential '{credential['name']}'" for credential in trusted]
        return await super().strangers(object_id) + await self.strange_credentials(object_id) + federated


def _entries(live: Json, path: Path) -> list[Json]:
    """The roles or the scopes, less what Graph refuses to be sent."""
    return [{k: v for k, v in entry.items() if k != "origin"} for entry in at(live, path) or []]


def _disabling_first(live: Json, body: Json) -> Json:
    """Graph neither removes nor renames a role or scope while it is enabled. This is the write that must come first."""
    first: Json = {}
    for path in (ROLES, SCOPES):
        if at(body, path) is None:
            continue
        staying = {(entry["id"], entry.get("value")) for entry in at(body, path)}
        entries = _entries(live, path)
        going = [
            entry
            for entry in entries
            if entry["isEnabled"] and (entry["id"], entry.get("value")) not in staying
        ]
        if going:
            first.setdefault(path[0], dict(live[path[0]]) if len(path) > 1 else None)
            put(first, path, [entry | {"isEnabled": False} if entry in going else entry for entry in entries])
    return first
