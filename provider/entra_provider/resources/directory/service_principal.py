from collections.abc import Iterator
from typing import Annotated, Literal

from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Match, UndeclaredLink
from entra_provider.endpoints.codec import LOCAL, Wire
from entra_provider.resources.directory.application import PermissionIds, permission_ids
from entra_provider.resources.directory.features import FeatureTags, features_of, with_features
from entra_provider.resources.directory.objects import ExistingId, OwnedObject
from entra_provider.resources.fields import Address, ObjectId, ObjectIds, Texts, at_most, at_most_one
from entra_provider.values.model import AT_CREATE, FIXED, Model, Values


class SamlSingleSignOn(Model):
    relay_state: str | None = None
    """Where the application sends a user after a SAML sign-in."""


class ServicePrincipalInputs(Model):
    client_id: Annotated[ObjectId, FIXED, Wire("appId")]
    """The client id of the application."""
    account_enabled: bool | None = None
    """Whether it can sign in, and be signed in to."""
    app_role_assignment_required: bool | None = None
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
    tags: Texts | None = None
    """Tags to add. Only those that this list once held are ever removed."""
    owners: Annotated[ObjectIds | None, LOCAL] = None
    """Users and service principals. Only those that this list once held are ever removed."""
    use_existing: Annotated[bool | None, AT_CREATE, LOCAL] = None
    """Take over the application's service principal if the tenant has one, as it has for Microsoft Graph."""
    existing_id: ExistingId = None
    """Take over the service principal with this object id, and make none."""

    def conflicts(self) -> Iterator[str]:
        yield from at_most_one(self, "use_existing", "existing_id")
        yield from at_most_one(self, "tags", "feature_tags")


class ServicePrincipalOutputs(PermissionIds):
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


class ServicePrincipal(OwnedObject[ServicePrincipalInputs]):
    """An application's identity in this tenant. The stack's marker is one of its tags.

    `Application.ReadWrite.OwnedBy` is enough while the signed-in principal is among the owners.
    """

    Inputs = ServicePrincipalInputs
    Outputs = ServicePrincipalOutputs
    inherited_fields = ("tags",)
    permissions = ("Application.ReadWrite.All",)
    collection = "servicePrincipals"
    also_selects = ("appRoles", "oauth2PermissionScopes")
    also_writes = ("feature_tags",)

    @property
    def key(self) -> str:
        return f"service principal:{self.inputs.client_id}"

    @property
    def label(self) -> str:
        return f"the service principal of application {self.inputs.client_id}"

    @property
    def marked_name(self) -> str:
        return self.inputs.client_id

    @property
    def takes_any_holder(self) -> bool:
        return bool(self.inputs.use_existing)

    @property
    def _our_tags(self) -> set[str]:
        """The live list also holds the application's tags, and our marker."""
        return {*(self.inputs.tags or []), *((self.before and self.before.tags) or [])}

    def desired(self) -> Values:
        return ({"tags": []} if self._our_tags else {}) | super().desired()

    def partly_applied(self, stored: Values) -> Values:
        return stored | ({"tags": sorted(self._our_tags)} if self._our_tags else {})

    def values_of(self, raw: Json) -> Values:
        return super().values_of(raw) | {
            "tags": [tag for tag in raw.get("tags") or [] if tag in self._our_tags],
            "feature_tags": features_of(raw),
        }

    def outputs_of(self, raw: Json) -> Values:
        return super().outputs_of(raw) | permission_ids(
            raw.get("appRoles"), raw.get("oauth2PermissionScopes")
        )

    def body_of(self, values: Values, live: Json) -> Json:
        body = super().body_of(values, live)
        if "tags" in body:
            body["tags"] += [tag for tag in live.get("tags") or [] if tag not in self._our_tags]
        return with_features(body, values, live)

    async def holder(self) -> Match:
        raw = await self.graph.get(
            f"/v1.0/servicePrincipals(appId='{self.inputs.client_id}')", select="id,tags"
        )
        mark = self.context.origin.stack_mark
        return Match(raw["id"], next((tag for tag in raw.get("tags") or [] if tag.startswith(mark)), None))

    async def create(self) -> str:
        body = self.body_of({"tags": []} | self.desired(), {"tags": [self.marker]})
        return str((await self.graph.send("POST", "/v1.0/servicePrincipals", body)).body["id"])

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        return await super().undeclared_links(object_id) + await self.undeclared_credentials(object_id)
