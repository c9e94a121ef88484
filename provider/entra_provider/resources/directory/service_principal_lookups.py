"""Look-ups of one service principal and of many."""

from collections.abc import Iterator
from typing import Annotated

from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Json
from entra_provider.endpoints.codec import LOCAL, Derived, Wire
from entra_provider.endpoints.directory import SERVICE_PRINCIPALS
from entra_provider.resources.directory import application_results as blocks
from entra_provider.resources.directory.features import older_features_of
from entra_provider.resources.directory.lookups import (
    ById,
    DirectoryLookup,
    Found,
    FoundMany,
    ManyInputs,
    ManyLookup,
    in_a_list,
)
from entra_provider.resources.directory.service_principal import ServicePrincipalOutputs
from entra_provider.resources.fields import ObjectId, ObjectIds, SearchedName, exactly_one
from entra_provider.values.model import Model, Values

_ONLY_ON_BETA = "samlMetadataUrl"


class GetServicePrincipalInputs(Model):
    client_id: Annotated[ObjectId | None, Wire("appId")] = None
    """The client id of its application."""
    display_name: SearchedName | None = None
    """Its name."""
    object_id: ById = None
    """Its id."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "client_id", "display_name", "object_id")


class _FoundPrincipal(Found):
    client_id: Annotated[str, Wire("appId")]
    """The client id of its application."""
    account_enabled: bool
    """Whether it can sign in."""
    app_role_assignment_required: bool
    """Whether only those with an app role can sign in to it."""
    preferred_single_sign_on_mode: str | None
    """How My Apps starts it."""
    tags: list[str]
    """Its tags."""


class GetServicePrincipalResult(_FoundPrincipal, ServicePrincipalOutputs):
    description: str | None
    """What users are told about it."""
    notes: str | None
    """Notes for those who manage it."""
    alternative_names: list[str]
    """Further names by which it can be found."""
    login_url: str | None
    """Where users go to sign in."""
    homepage_url: Annotated[str | None, Wire("homepage")]
    """The home page of its application."""
    logout_url: str | None
    """Where Entra ID signs a user out of its application."""
    redirect_uris: Annotated[list[str], Wire("replyUrls")]
    """Where its application's tokens may be sent."""
    notification_email_addresses: list[str]
    """Who is told when its signing certificate nears expiry."""
    app_roles: list[blocks.AppRoleResult]
    """The roles that its application defines."""
    oauth2_permission_scopes: blocks.PermissionScopes
    """The delegated permissions that its application offers."""
    feature_tags: blocks.FeatureTagResults
    """One block, with the switches that are stored as tags."""
    features: Annotated[list[blocks.FeatureResult], Derived(("tags",), older_features_of)]
    """The same under older names."""
    saml_single_sign_ons: Annotated[
        list[blocks.SamlSingleSignOnResult], in_a_list("samlSingleSignOnSettings")
    ]
    """One block with its SAML settings, or none."""
    saml_metadata_url: Annotated[str | None, LOCAL]
    """Where its application publishes SAML metadata."""


class GetServicePrincipal(DirectoryLookup):
    """Finds a service principal, with its roles and scopes."""

    inputs: GetServicePrincipalInputs
    Outputs = GetServicePrincipalResult
    permissions = Needs("Application.Read.All")
    endpoint = SERVICE_PRINCIPALS

    async def result_of(self, raw: Json) -> Values:
        on_beta = await SERVICE_PRINCIPALS.on_beta.get(self.graph, raw["id"], "id", _ONLY_ON_BETA)
        return await super().result_of(raw) | {"saml_metadata_url": on_beta.get(_ONLY_ON_BETA)}


class GetServicePrincipalsInputs(ManyInputs):
    client_ids: ObjectIds | None = None
    """The client ids of their applications."""
    display_names: list[SearchedName] | None = None
    """Names."""
    object_ids: ObjectIds | None = None
    """Ids."""

    def conflicts(self) -> Iterator[str]:
        return self.needs_one_of("client_ids", "display_names", "object_ids")


class GetServicePrincipalsServicePrincipalResult(_FoundPrincipal):
    type: Annotated[str, Wire("servicePrincipalType")]
    """Such as `Application` or `ManagedIdentity`."""
    application_tenant_id: Annotated[str | None, Wire("appOwnerOrganizationId")]
    """The tenant in which its application is registered."""
    service_principal_names: list[str]
    """The URIs and ids that name it."""
    sign_in_audience: str | None
    """Which accounts can sign in to its application."""
    saml_metadata_url: Annotated[str | None, Wire(_ONLY_ON_BETA)]
    """Where its application publishes SAML metadata."""


class GetServicePrincipalsResult(FoundMany):
    service_principals: list[GetServicePrincipalsServicePrincipalResult]
    """The service principals, in the order in which they were listed, or else by id."""
    object_ids: list[str]
    """Their ids."""
    client_ids: list[str]
    """The client ids of their applications."""
    display_names: list[str]
    """Their names."""


class GetServicePrincipals(ManyLookup):
    """Finds many service principals, fifteen to a request."""

    inputs: GetServicePrincipalsInputs
    Outputs = GetServicePrincipalsResult
    permissions = Needs("Application.Read.All")
    collection = SERVICE_PRINCIPALS.on_beta
    listed_in = "service_principals"
    keys = {"client_id": "appId", "display_name": "displayName", "object_id": "id"}  # noqa: RUF012
