from typing import Annotated, Any

from pydantic import AfterValidator, Field

from entra_provider.azure import ids
from entra_provider.azure.error_table import ErrorClass, classify, if_readable, not_there
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.permissions import may_have
from entra_provider.azure.transport import Json
from entra_provider.converge.ownership.consented import OURS, THEIRS, Consent, Consented
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import Wire, on_wire, to_wire
from entra_provider.endpoints.directory import APPLICATIONS, SERVICE_PRINCIPALS
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.app_role_assignment import refuse_an_application
from entra_provider.resources.directory.application_owners import ADMINISTRATOR
from entra_provider.resources.fields import ObjectId, matching
from entra_provider.values.compare import first_few
from entra_provider.values.model import ADDITIVE, FIXED, Model, Values

DELEGATED_GRANTS = Collection("oauth2PermissionGrants", "delegated permission grant", "oAuth2PermissionGrant")
LONGEST_SCOPE_TEXT = 3850

_TO_CHECK = Need("Application.Read.All", to="warn of a scope that the API does not publish", optional=True)
_Scope = Annotated[str, matching(r"\S+", "one scope, such as User.Read. Give each as an item of its own")]


def _one_text(scopes: list[str]) -> list[str]:
    once_each = list(dict.fromkeys(scopes))
    if len(" ".join(once_each)) > LONGEST_SCOPE_TEXT:
        raise ValueError(f"is longer than the {LONGEST_SCOPE_TEXT:,} characters that one grant can have")
    return once_each


def scopes_in(text: str | None) -> list[str]:
    return list(dict.fromkeys((text or "").split()))


class ServicePrincipalDelegatedPermissionGrantInputs(Model):
    service_principal_object_id: Annotated[ObjectId, FIXED, Wire("clientId")]
    """The service principal of the client, which may then act for users."""
    resource_service_principal_object_id: Annotated[ObjectId, FIXED, Wire("resourceId")]
    """The service principal of the API."""
    claim_values: Annotated[
        list[_Scope], Field(min_length=1), AfterValidator(_one_text), ADDITIVE, Wire("scope", read=scopes_in)
    ]
    """Scopes of that API by their values, such as `User.Read`. Only those that this list once held are revoked."""
    user_object_id: Annotated[ObjectId | None, FIXED, Wire("principalId")] = None
    """The one user for whom the client may act. Without it, this is admin consent for all users."""


class ServicePrincipalDelegatedPermissionGrant(Consent):
    """Consent for a client to call an API on behalf of all users, or of one.

    Azure keeps one grant for a client, an API and a user, so only one resource of a stack may declare it. Scopes
    that others consent to land in that same grant, and are left alone.
    """

    inputs: ServicePrincipalDelegatedPermissionGrantInputs
    permissions = Needs("DelegatedPermissionGrant.ReadWrite.All", _TO_CHECK, user_role=ADMINISTRATOR)
    endpoint = DELEGATED_GRANTS
    ownership = Consented()

    _was_created = False

    @property
    def key(self) -> str:
        client, api = (
            self.inputs.service_principal_object_id,
            self.inputs.resource_service_principal_object_id,
        )
        return f"{client}/oauth2PermissionGrants/{api}/{self.inputs.user_object_id or 'all'}".lower()

    @property
    def label(self) -> str:
        client, api = (
            self.inputs.service_principal_object_id,
            self.inputs.resource_service_principal_object_id,
        )
        return f"the consent for {client} to call {api} as {self.inputs.user_object_id or 'any user'}"

    @property
    def subjects(self) -> tuple[str, ...]:
        client, api = (
            self.inputs.service_principal_object_id,
            self.inputs.resource_service_principal_object_id,
        )
        return tuple(filter(None, (client, api, self.inputs.user_object_id)))

    def needs_replacing(self, name: str, stored: Any) -> bool:
        if name == "user_object_id":  # without it, the resource is another grant
            return bool(self.inputs.user_object_id != (stored and ids.object_id(stored)))
        return super().needs_replacing(name, stored)

    @property
    def _ends(self) -> Json:
        ends = {name: value for name, value in on_wire(self.inputs).items() if name != OURS}
        consent_type = "Principal" if self.inputs.user_object_id else "AllPrincipals"
        return to_wire(self.Inputs, ends) | {"consentType": consent_type}

    async def observe(self) -> Observation | None:
        rows = await self.endpoint.list(self.graph, filter=ids.equals(**self._ends))
        if not rows and (self.scopes or self.previous is None):
            return None
        raw = rows[0] if rows else {}
        shown = scopes_in(raw.get("scope"))
        ours = sorted(filter(self.watched, shown))
        values = {OURS: ours, THEIRS: sorted(set(shown) - set(ours))}
        return Observation(values, raw=raw, busy=self._why_stale(ours))

    def _why_stale(self, ours: list[str]) -> str:
        """Azure has just accepted our create, so a grant with other scopes is one that was deleted before it."""
        is_recent = self.now < self.context.record.written + self.context.run.certainty.settle_s
        is_stale = self._was_created and is_recent and ours != sorted(self.scopes)
        return "a replica still shows an earlier grant of this client" if is_stale else ""

    async def create(self) -> None:
        try:
            await self.endpoint.create(self.graph, self._ends | {"scope": " ".join(self.scopes)})
        except ApiError as error:
            if classify(error).error_class in (ErrorClass.MISSING, ErrorClass.NOT_YET):
                await refuse_an_application(self, "service_principal_object_id")
                await refuse_an_application(self, "resource_service_principal_object_id")
            raise
        self._was_created = True

    async def update(self, observed: Observation, changes: Values) -> None:
        if not observed.raw:
            return
        going = self.earlier.union(observed.values[OURS]).difference(self.scopes)
        staying = [scope for scope in scopes_in(observed.raw["scope"]) if scope not in going]
        try:
            if scopes := list(dict.fromkeys([*staying, *self.scopes])):
                await self.endpoint.patch(self.graph, observed.raw["id"], {"scope": " ".join(scopes)})
            else:
                await self.endpoint.delete(self.graph, observed.raw["id"])
        finally:
            self.note_revoked(going)

    async def remove(self) -> None:
        if (observed := await self.observe()) is None:
            raise not_there(self.label)
        if theirs := observed.values[THEIRS]:
            raise Problem(
                f"{self.context.origin.name} was not removed, because somebody has just added {first_few(theirs)} "
                f"to {self.label}. Run the command again, which leaves that."
            )
        await self.endpoint.delete(self.graph, observed.raw["id"])

    async def doubt(self) -> str | None:
        if not may_have(await self.graph.caller(), _TO_CHECK.name):
            return None
        api_id = self.inputs.resource_service_principal_object_id
        api = await SERVICE_PRINCIPALS.get(
            self.graph, api_id, "appId", "displayName", "oauth2PermissionScopes"
        )
        if not (unknown := _unpublished(self.scopes, api["oauth2PermissionScopes"])):
            return None
        # A scope that this run has added to the application reaches its service principal later.
        app = await if_readable(APPLICATIONS.get_by(self.graph, "appId", api["appId"], "api"))
        if app:
            unknown = _unpublished(unknown, app["api"]["oauth2PermissionScopes"])
        if not (unknown and (app or api["oauth2PermissionScopes"])):
            return None
        return (
            f"The API '{api['displayName']}' publishes no scope {first_few(unknown)}. Azure accepts consent to any "
            "text, so check the spelling. For an app role, use AppRoleAssignment."
        )


def _unpublished(scopes: list[str], published: list[Json]) -> list[str]:
    values = {(each["value"] or "").lower() for each in published}
    return [scope for scope in scopes if scope.lower() not in values]
