"""One entry of an application's list of APIs, of identifier URIs or of pre-authorized clients."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from entra_provider.azure.error_table.applications import NO_SUCH_SCOPE
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import NamesIds
from entra_provider.converge.resource import Observation, Step
from entra_provider.resources.directory.application_arrays import (
    API_ACCESS,
    IDENTIFIER_URIS,
    PRE_AUTHORIZED,
    ScopesMemory,
)
from entra_provider.resources.directory.application_entitlements import SCOPES
from entra_provider.resources.directory.parts.base import ApplicationPart, PartInputs
from entra_provider.resources.directory.permission_names import permissions_of
from entra_provider.resources.fields import ObjectId, ObjectIds, matching
from entra_provider.values.compare import at
from entra_provider.values.model import FIXED, Values
from entra_provider.values.slots import Slot

_PERMISSION_TYPES = {"role_ids": "Role", "scope_ids": "Scope"}


class ApplicationApiAccessInputs(PartInputs):
    api_client_id: Annotated[ObjectId, FIXED]
    """The client id of the API."""
    role_ids: ObjectIds = []  # noqa: RUF012
    """All the application permissions that it asks of that API. `AppRoleAssignment` grants one."""
    scope_ids: ObjectIds = []  # noqa: RUF012
    """All the delegated permissions. `ServicePrincipalDelegatedPermissionGrant` grants those."""

    def conflicts(self) -> Iterator[str]:
        if not (self.role_ids or self.scope_ids):
            yield "set role_ids or scope_ids, or take the resource out"


class ApplicationApiAccess(ApplicationPart, NamesIds):
    """The permissions that an application asks of one API. Asking grants nothing."""

    inputs: ApplicationApiAccessInputs

    @property
    def slot(self) -> Slot:
        return Slot(API_ACCESS, self.inputs.api_client_id, "resourceAppId")

    @property
    def label(self) -> str:
        return f"the permissions that application {self.parent_id} asks of {self.inputs.api_client_id}"

    def desired(self) -> Values:
        return {name: getattr(self.inputs, name) for name in _PERMISSION_TYPES}

    def encode(self, current: Json | None) -> Json:
        asked = [
            {"id": each, "type": _PERMISSION_TYPES[name]}
            for name, ids in self.desired().items()
            for each in ids
        ]
        return {"resourceAppId": self.inputs.api_client_id, "resourceAccess": asked}

    def decode(self, value: Json) -> Values:
        return {
            name: [each["id"].lower() for each in value["resourceAccess"] if each["type"] == sort]
            for name, sort in _PERMISSION_TYPES.items()
        }

    async def names_of_ids(self) -> dict[str, str]:
        return await permissions_of(self, self.inputs.api_client_id, key="appId")


class ApplicationIdentifierUriInputs(PartInputs):
    identifier_uri: Annotated[
        str,
        matching(
            r"[A-Za-z][A-Za-z0-9+.-]*:[^\s*]{0,250}[^\s*/]",
            "a URI such as api://CLIENT_ID, without a wildcard or a final slash",
        ),
        FIXED,
    ]
    """Unique in the tenant. Without v2 tokens, it needs the client id, the tenant's id or a verified domain."""


class ApplicationIdentifierUri(ApplicationPart):
    """One URI that names an application as an API, such as `api://` and its own client id."""

    inputs: ApplicationIdentifierUriInputs

    @property
    def slot(self) -> Slot:
        return Slot(IDENTIFIER_URIS, self.inputs.identifier_uri)

    @property
    def label(self) -> str:
        return f"the identifier URI {self.inputs.identifier_uri} of application {self.parent_id}"

    def claims(self) -> Iterator[str]:
        yield self.key
        yield f"identifier URI {self.inputs.identifier_uri.lower()}"

    def encode(self, current: str | None) -> str:
        return self.inputs.identifier_uri

    def decode(self, value: str) -> Values:
        return {}


class ApplicationPreAuthorizedInputs(PartInputs):
    authorized_client_id: Annotated[ObjectId, FIXED]
    """The client id of the application that needs no consent."""
    permission_ids: Annotated[ObjectIds, Field(min_length=1)]
    """The ids of all the scopes for which it needs none."""


class ApplicationPreAuthorized(ApplicationPart):
    """Lets a client use some of an application's scopes without anybody's consent."""

    inputs: ApplicationPreAuthorizedInputs

    @property
    def slot(self) -> Slot:
        return Slot(PRE_AUTHORIZED, self.inputs.authorized_client_id, "appId")

    @property
    def label(self) -> str:
        return f"the pre-authorized client {self.inputs.authorized_client_id} of application {self.parent_id}"

    def desired(self) -> Values:
        return {"permission_ids": self.inputs.permission_ids}

    def encode(self, current: Json | None) -> Json:
        return {
            "appId": self.inputs.authorized_client_id,
            "delegatedPermissionIds": self.inputs.permission_ids,
        }

    def decode(self, value: Json) -> Values:
        return {"permission_ids": [each.lower() for each in value["delegatedPermissionIds"]]}

    async def refuse_mistakes(self, before: Values) -> None:
        """Where the application's own resource lists all its scopes."""
        claims = self.context.run.claims
        if (claim := claims.on(Slot(SCOPES).key_on(self.parent_id))) is None:
            return
        scopes = at(claims.resources[claim.origin.urn].inputs.declared(), ("api", "oauth2_permission_scopes"))
        if lacking := self._not_among(scopes):
            raise Problem(f"permission_ids has {lacking}, which is no scope of {claim.origin.name}.")

    def undermined(self) -> list[str]:
        """One run removes a scope and fails before it updates this resource, and the revert brings the scope back."""
        is_due = any(
            self._added_at(each) > self.context.record.written for each in self.inputs.permission_ids
        )
        return ["permission_ids"] * is_due

    def _added_at(self, scope_id: str) -> float:
        claims = self.context.run.claims
        slots = Slot(SCOPES, scope_id), Slot(SCOPES)
        claim = next(filter(None, (claims.on(slot.key_on(self.parent_id)) for slot in slots)), None)
        memory = claims.resources[claim.origin.urn].memory if claim else None
        return (memory.scopes_added_at or {}).get(scope_id, 0) if isinstance(memory, ScopesMemory) else 0

    async def create(self) -> None:
        await self._require_scopes()
        await super().create()

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        await self._require_scopes()
        return await super().update(observed, changes)

    async def _require_scopes(self) -> None:
        """A scope must come from an earlier PATCH. One that this run wrote counts only once a read shows it."""
        if lacking := self._not_among(at(await self.read("api"), SCOPES) or []):
            raise ApiError(400, NO_SUCH_SCOPE, f"The application has no scope {lacking}")

    def _not_among(self, scopes: list[Json]) -> str | None:
        offered = {scope["id"].lower() for scope in scopes}
        return next((each for each in self.inputs.permission_ids if each not in offered), None)
