from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from entra_provider.azure.error_table import ErrorClass, classify, if_readable
from entra_provider.azure.error_table.applications import (
    INHERITED_TAG,
    NO_BACKING_APPLICATION,
    NO_SUCH_APPLICATION,
)
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import Accumulates
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.converge.ownership.marker import Match
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.resource import Observation, Step
from entra_provider.endpoints.codec import LOCAL, AzureDefault, Wire
from entra_provider.endpoints.directory import (
    APPLICATION_OWNERS,
    APPLICATIONS,
    SERVICE_PRINCIPAL_OWNERS,
    SERVICE_PRINCIPALS,
)
from entra_provider.resources.directory.application import permission_ids
from entra_provider.resources.directory.application_entitlements import ROLES
from entra_provider.resources.directory.application_owners import (
    ADMINISTRATOR,
    MANAGE_ALL,
    TO_ADD_OWNERS,
    OwnersOf,
    as_owner,
    depends_on_owning,
    first_owner,
)
from entra_provider.resources.directory.application_password import undeclared_credentials
from entra_provider.resources.directory.features import (
    TAGS,
    Features,
    FeatureTags,
    switches_in,
    tags_seen_on,
    with_features,
)
from entra_provider.resources.fields import (
    Address,
    ExistingId,
    ObjectId,
    ObjectIds,
    Texts,
    at_most,
    at_most_one,
)
from entra_provider.resources.graph_entity import GraphEntity, GraphMarker
from entra_provider.values.model import ADDITIVE, AT_CREATE, FIXED, Model, Values
from entra_provider.values.protections import WHILE_FALSE, WHILE_TRUE


class SamlSingleSignOn(Model):
    relay_state: str | None = None
    """Where the application sends a user after a SAML sign-in."""


class ServicePrincipalInputs(Model):
    client_id: Annotated[ObjectId, FIXED, Wire("appId")]
    """The client id of the application."""
    account_enabled: Annotated[bool | None, WHILE_FALSE, AzureDefault(True)] = None
    """Whether it can sign in, and be signed in to."""
    app_role_assignment_required: Annotated[bool | None, WHILE_TRUE] = None
    """Whether only those with an app role can sign in to it."""
    description: Annotated[str, at_most(1024)] | None = None
    """What users are told about it."""
    notes: Annotated[str, at_most(1024)] | None = None
    """Notes for those who manage it."""
    alternative_names: Texts | None = None
    """Further names by which it can be found."""
    login_url: str | None = None
    """Where users go to sign in."""
    notification_email_addresses: list[Address] | None = None
    """Who is told when its signing certificate nears expiry."""
    preferred_single_sign_on_mode: Literal["oidc", "password", "saml", "notSupported", ""] | None = None
    """How My Apps starts it. An empty text clears it."""
    saml_single_sign_on: Annotated[SamlSingleSignOn | None, Wire("samlSingleSignOnSettings")] = None
    """Its SAML settings."""
    feature_tags: FeatureTags = None
    """One block of switches that are stored as tags, in place of `tags`."""
    features: Features = None
    """pulumi-azuread's older form of `feature_tags`."""
    tags: Annotated[Texts | None, ADDITIVE] = None
    """Tags to add. Only those that this list once held are ever removed."""
    owners: Annotated[ObjectIds | None, LOCAL, OwnersOf(SERVICE_PRINCIPAL_OWNERS)] = None
    """Users and service principals. Only those that this list once held are ever removed."""
    use_existing: Annotated[bool | None, AT_CREATE, LOCAL] = None
    """Take over the application's service principal if the tenant has one, as it has for Microsoft Graph."""
    existing_id: ExistingId = None
    """Take over the service principal with this object id, and make none."""

    def conflicts(self) -> Iterator[str]:
        yield from at_most_one(self, "use_existing", "existing_id")
        yield from at_most_one(self, "tags", "feature_tags", "features")


class ServicePrincipalOutputs(Model):
    # The application's URLs are left to the look-up: one that the program keeps secret would be in plain state here.
    object_id: Annotated[str, Wire("id")]
    """The id to which access is granted."""
    display_name: str
    """The name of its application."""
    application_tenant_id: Annotated[str | None, Wire("appOwnerOrganizationId")]
    """The tenant in which its application is registered."""
    service_principal_names: list[str]
    """The URIs and ids that name it."""
    type: Annotated[str, Wire("servicePrincipalType")]
    """Such as `Application` or `ManagedIdentity`."""
    sign_in_audience: str | None
    """Which accounts can sign in to its application."""
    app_role_ids: Annotated[dict[str, str], permission_ids(ROLES)]
    """The id of each app role, by its value."""
    oauth2_permission_scope_ids: Annotated[dict[str, str], permission_ids(("oauth2PermissionScopes",))]
    """The id of each scope, by its value."""


class AmongTags(GraphMarker):
    def name(self, entity: "ServicePrincipal") -> str:
        return entity.inputs.client_id

    async def matches(self, entity: "ServicePrincipal") -> list[Match]:
        raw = await entity.endpoint.get_by(entity.graph, "appId", self.name(entity), "id", "tags")
        return [Match(raw["id"], next(filter(entity.context.origin.has_made, raw.get("tags") or []), None))]


class ServicePrincipal(GraphEntity, Accumulates):
    """An application's identity in this tenant. The stack's marker is one of its tags.

    It also shows every tag of its application, and only the application can remove one of those.
    A principal that may manage only its own applications must own the application too.
    """

    inputs: ServicePrincipalInputs
    Outputs = ServicePrincipalOutputs
    previous: ServicePrincipalInputs | None
    permissions = Needs(MANAGE_ALL, TO_ADD_OWNERS, user_role=ADMINISTRATOR)
    endpoint = SERVICE_PRINCIPALS
    ownership = Owned(AmongTags())

    @property
    def key(self) -> str:
        return f"service principal:{self.inputs.client_id}"

    @property
    def label(self) -> str:
        return f"the service principal of application {self.inputs.client_id}"

    @property
    def _our_tags(self) -> set[str]:
        """The live list also has the application's tags, and our marker."""
        return {*(self.inputs.tags or []), *((self.previous and self.previous.tags) or [])}

    def desired(self) -> Values:
        return ({"tags": []} if self._our_tags else {}) | super().desired()

    def partly_applied(self, stored: Values) -> Values:
        return stored | ({"tags": sorted(self._our_tags)} if self._our_tags else {})

    async def observe(self) -> Observation:
        observed = await super().observe()
        ours = [tag for tag in observed.values["tags"] or [] if tag in self._our_tags]
        if dropped := set(ours).difference(self.inputs.tags or ()):
            inherited = dropped & await self._tags_of_application()
            ours = [tag for tag in ours if tag not in inherited]
        observed.values["tags"] = ours
        return observed

    async def _tags_of_application(self) -> set[str]:
        """Empty for an application of another tenant, which cannot be read."""
        raw = await if_readable(APPLICATIONS.get_by(self.graph, "appId", self.inputs.client_id, "tags"))
        tags = set(raw["tags"] or ()) if raw else set()
        tags_seen_on(self.context.run, self.inputs.client_id).update(tags)
        return tags

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        if not changes.keys().isdisjoint(("tags", "feature_tags", "features")):
            self._refuse_to_switch_off(await self._tags_of_application())
        # Sent back, a tag of the application would become its own, and stay when the application drops it.
        inherited = tags_seen_on(self.context.run, self.inputs.client_id) - {self.memory.marker}
        own = [tag for tag in observed.raw["tags"] or [] if tag not in inherited]
        async with as_owner(self):
            return await super().update(replace(observed, raw=observed.raw | {"tags": own}), changes)

    def _refuse_to_switch_off(self, inherited: set[str]) -> None:
        for feature, is_on in switches_in(self.desired()).items():
            if not is_on and TAGS[feature] in inherited:
                message = f"{feature} cannot be off, because its application has the tag {TAGS[feature]}."
                raise ApiError(409, INHERITED_TAG, message)

    def encode(self, values: Values, live: Json) -> Json:
        body = super().encode(values, live)
        if "tags" in body:
            body["tags"] += [tag for tag in live.get("tags") or [] if tag not in self._our_tags]
        return with_features(body, values, live)

    async def create(self) -> str:
        body = self.encode({"tags": []} | self.desired(), {"tags": [self.memory.marker]})
        try:
            async with as_owner(self, client_id=self.inputs.client_id):
                return str((await self.endpoint.create(self.graph, body | first_owner(self)))["id"])
        except ApiError as error:
            rule = classify(error)
            may_lack_it = rule in NO_BACKING_APPLICATION or rule.error_class is ErrorClass.MISSING
            if may_lack_it and await self._lacks_application():
                raise ApiError(error.status, NO_SUCH_APPLICATION, error.message) from error
            raise

    async def _lacks_application(self) -> bool:
        """If it has one that the caller may use, a refusal is lag, and is worth the whole deadline."""
        try:
            raw = await APPLICATIONS.get_by(self.graph, "appId", self.inputs.client_id, "id")
            return depends_on_owning(self.context) and not any(
                map(self.context.is_caller, await APPLICATION_OWNERS.ids(self.graph, raw["id"]))
            )
        except ApiError as error:
            return classify(error).error_class is ErrorClass.MISSING

    async def remove(self) -> None:
        async with as_owner(self):
            await super().remove()

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        return await super().undeclared_links(object_id) + await undeclared_credentials(self, object_id)
