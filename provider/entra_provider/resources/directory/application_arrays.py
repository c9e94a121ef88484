"""The properties of an application that its own resource and its parts both write."""

import contextlib
from collections.abc import AsyncIterator, Collection
from copy import deepcopy
from dataclasses import dataclass

from entra_provider.azure.errors import Problem
from entra_provider.azure.transport import Json
from entra_provider.converge.consistency.sharing import SharedEndpoint
from entra_provider.converge.resource import Resource
from entra_provider.converge.state.memory import Memory
from entra_provider.endpoints.directory import APPLICATIONS
from entra_provider.resources.directory.application_entitlements import ROLES, SCOPES
from entra_provider.values.compare import Path, at
from entra_provider.values.slots import Edits, Slot

API_ACCESS: Path = ("requiredResourceAccess",)
IDENTIFIER_URIS: Path = ("identifierUris",)
PRE_AUTHORIZED: Path = ("api", "preAuthorizedApplications")
KNOWN_CLIENTS: Path = ("api", "knownClientApplications")
OPTIONAL_CLAIMS: Path = ("optionalClaims",)
FALLBACK_PUBLIC_CLIENT: Path = ("isFallbackPublicClient",)
REDIRECT_URIS: dict[str, Path] = {
    "Web": ("web", "redirectUris"),
    "SPA": ("spa", "redirectUris"),
    "PublicClient": ("publicClient", "redirectUris"),
}

BY_INPUT: dict[str, Path] = {
    "app_roles": ROLES,
    "api.oauth2_permission_scopes": SCOPES,
    "api.known_client_applications": KNOWN_CLIENTS,
    "required_resource_accesses": API_ACCESS,
    "identifier_uris": IDENTIFIER_URIS,
    "optional_claims": OPTIONAL_CLAIMS,
    "fallback_public_client_enabled": FALLBACK_PUBLIC_CLIENT,
    "web.redirect_uris": REDIRECT_URIS["Web"],
    "single_page_application.redirect_uris": REDIRECT_URIS["SPA"],
    "public_client.redirect_uris": REDIRECT_URIS["PublicClient"],
}
"""The arguments of `Application` that a part could declare in its place."""
PROPERTIES = frozenset(path[0] for path in BY_INPUT.values())


def _sendable(raw: Json) -> Json:
    raw = deepcopy(raw)
    (raw.get("web") or {}).pop("redirectUriSettings", None)  # derived from `redirectUris`
    for entry in (*(at(raw, ROLES) or ()), *(at(raw, SCOPES) or ())):
        entry.pop("origin", None)
    return raw


def _without_scopes(raw: Json, scope_ids: Collection[str]) -> Edits:
    """The entries of the clients that are pre-authorized for any of these scopes, without them."""
    edits = {}
    for client in at(raw, PRE_AUTHORIZED) or ():
        staying = [each for each in client["delegatedPermissionIds"] if each.lower() not in scope_ids]
        if staying != client["delegatedPermissionIds"]:
            slot = Slot(PRE_AUTHORIZED, client["appId"].lower(), "appId")
            edits[slot] = client | {"delegatedPermissionIds": staying}
    return edits


def _consequences(before: Json, after: Json) -> Edits:
    """A scope that goes is also taken from the clients that are pre-authorized for it."""
    had, has = ({scope["id"].lower() for scope in at(raw, SCOPES) or ()} for raw in (before, after))
    return _without_scopes(after, had - has)


SHARED_APPLICATIONS = SharedEndpoint(APPLICATIONS, _sendable, _consequences)


@dataclass
class ScopesMemory(Memory):
    scopes_added_at: dict[str, float] | None = None
    """By id, Azure's time. A scope that is removed and then added again has lost its pre-authorized clients."""

    def note_added(self, scope_ids: Collection[str], now: float) -> None:
        self.scopes_added_at = (self.scopes_added_at or {}) | dict.fromkeys(scope_ids, round(now, 1)) or None


@contextlib.asynccontextmanager
async def removing_scopes(
    resource: Resource, application_id: str, scope_ids: Collection[str]
) -> AsyncIterator[None]:
    """Around the write that removes them."""
    losing = await clients_of_scopes(resource, application_id, scope_ids)
    yield
    for client_id in losing:
        resource.context.report.warning(
            f"The client {client_id} was pre-authorized for a scope that {resource.context.origin.name} has removed."
        )


async def clients_of_scopes(resource: Resource, application_id: str, scope_ids: Collection[str]) -> list[str]:
    """Raises if the program declares that one of them has such a scope."""
    if not scope_ids:
        return []
    view = await SHARED_APPLICATIONS.of(resource.context, application_id).view(resource.context, ["api"])
    slots = _without_scopes(view, scope_ids)
    for slot in slots:
        _refuse_if_declared(resource, slot.key_on(application_id), scope_ids)
    return [str(slot.entry) for slot in slots]


def _refuse_if_declared(resource: Resource, client_key: str, scope_ids: Collection[str]) -> None:
    claims = resource.context.run.claims
    if (claim := claims.on(client_key)) is None:
        return
    for scope_id in claims.resources[claim.origin.urn].desired()["permission_ids"]:
        if scope_id in scope_ids:
            raise Problem(
                f"{resource.context.origin.name} did not remove the scope {scope_id}, because "
                f"{claim.origin.name} has it in permission_ids. Take it out there too."
            )
