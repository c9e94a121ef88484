"""Look-ups of an application registration, and of the ids of Microsoft's own applications."""

from collections.abc import Iterator
from typing import Annotated

from entra_provider.azure import ids
from entra_provider.azure.needs import Needs
from entra_provider.azure.published_apps import PUBLISHED_APP_IDS
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Lookup
from entra_provider.endpoints.codec import LOCAL, Wire
from entra_provider.endpoints.directory import APPLICATION_OWNERS, APPLICATIONS
from entra_provider.resources.directory import application_results as blocks
from entra_provider.resources.directory.application import permission_ids
from entra_provider.resources.directory.application_entitlements import ROLES, SCOPES
from entra_provider.resources.directory.lookups import (
    ById,
    DirectoryLookup,
    Found,
    FoundAll,
    id_of_all,
    in_a_list,
)
from entra_provider.resources.fields import ObjectId, SearchedName, exactly_one
from entra_provider.values.model import Model, Values

_ONLY_ON_BETA = "oauth2RequirePostResponse"


class GetApplicationInputs(Model):
    client_id: Annotated[ObjectId | None, Wire("appId")] = None
    """The id with which it signs in."""
    display_name: SearchedName | None = None
    """Its name."""
    identifier_uri: Annotated[SearchedName | None, LOCAL] = None
    """One of the URIs that name it as an API."""
    object_id: ById = None
    """The id of the registration."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "client_id", "display_name", "identifier_uri", "object_id")


class GetApplicationResult(Found):
    client_id: Annotated[str, Wire("appId")]
    """The id with which it signs in."""
    description: str | None
    """What users are told about it."""
    notes: str | None
    """Notes for those who manage it."""
    sign_in_audience: str
    """Which accounts can sign in."""
    publisher_domain: str | None
    """The domain that consent screens show."""
    identifier_uris: list[str]
    """The URIs that name it as an API."""
    identifier_uri: Annotated[str | None, LOCAL]
    """As it was given."""
    app_roles: list[blocks.AppRoleResult]
    """The roles that it defines."""
    app_role_ids: Annotated[dict[str, str], permission_ids(ROLES)]
    """The id of each app role, by its value."""
    oauth2_permission_scope_ids: Annotated[dict[str, str], permission_ids(SCOPES)]
    """The id of each scope, by its value."""
    apis: Annotated[list[blocks.ApiResult], in_a_list("api")]
    """One block, with its settings as an API."""
    webs: Annotated[list[blocks.WebResult], in_a_list("web")]
    """One block, with its settings as a web application."""
    single_page_applications: Annotated[list[blocks.RedirectsResult], in_a_list("spa")]
    """One block, with its settings as an application in the browser."""
    public_clients: Annotated[list[blocks.RedirectsResult], in_a_list("publicClient")]
    """One block, with its settings as a desktop or mobile application."""
    optional_claims: Annotated[list[blocks.OptionalClaimsResult], in_a_list("optionalClaims")]
    """One block with the further claims in its tokens, or none."""
    required_resource_accesses: Annotated[
        list[blocks.RequiredResourceAccessResult], Wire("requiredResourceAccess")
    ]
    """The permissions that it asks for."""
    group_membership_claims: Annotated[
        list[str], Wire(read=lambda text: (text or "").replace(",", " ").split())
    ]
    """Which groups tokens list."""
    fallback_public_client_enabled: Annotated[bool, Wire("isFallbackPublicClient", read=bool)]
    """Whether it is treated as a public client when a flow does not say."""
    device_only_auth_enabled: Annotated[bool, Wire("isDeviceOnlyAuthSupported", read=bool)]
    """Whether a device can sign in without a user."""
    oauth2_post_response_required: Annotated[bool, LOCAL]
    """Whether token requests may use POST, and not only GET."""
    disabled_by_microsoft: Annotated[str | None, Wire("disabledByMicrosoftStatus")]
    """`DisabledDueToViolationOfServicesAgreement` if Microsoft has disabled it."""
    tags: list[str]
    """Its tags."""
    feature_tags: blocks.FeatureTagResults
    """One block, with the switches that are stored as tags."""
    service_management_reference: str | None
    """Its entry in an asset database."""
    logo_url: Annotated[str | None, Wire("info.logoUrl")]
    """Where its logo is served."""
    marketing_url: Annotated[str | None, Wire("info.marketingUrl")]
    """Its marketing page."""
    privacy_statement_url: Annotated[str | None, Wire("info.privacyStatementUrl")]
    """Its privacy statement."""
    support_url: Annotated[str | None, Wire("info.supportUrl")]
    """Its support page."""
    terms_of_service_url: Annotated[str | None, Wire("info.termsOfServiceUrl")]
    """Its terms of service."""
    owners: Annotated[list[str], LOCAL]
    """The ids of its owners."""


class GetApplication(DirectoryLookup):
    """Finds an application that is registered in this tenant. For another's, use `get_service_principal`."""

    inputs: GetApplicationInputs
    Outputs = GetApplicationResult
    permissions = Needs("Application.Read.All")
    endpoint = APPLICATIONS

    @property
    def filter(self) -> str:
        uri = self.inputs.identifier_uri
        return f"identifierUris/any(uri:uri eq {ids.literal(uri)})" if uri else super().filter

    async def result_of(self, raw: Json) -> Values:
        on_beta = await APPLICATIONS.on_beta.get(self.graph, raw["id"], "id", _ONLY_ON_BETA)
        return await super().result_of(raw) | {
            "identifier_uri": self.inputs.identifier_uri,
            "oauth2_post_response_required": bool(on_beta.get(_ONLY_ON_BETA)),
            "owners": await self.linked(APPLICATION_OWNERS, raw),
        }


class GetApplicationPublishedAppIdsResult(FoundAll):
    result: dict[str, str]
    """The client ids, by names such as `MicrosoftGraph` and `AzureKeyVault`."""


def published_app_ids() -> Values:
    # An example of pulumi-azuread's spells this one key with a small letter.
    result = PUBLISHED_APP_IDS | {"microsoftGraph": PUBLISHED_APP_IDS["MicrosoftGraph"]}
    return {"id": id_of_all(result.values()), "result": result}


class GetApplicationPublishedAppIds(Lookup):
    """Gives the client ids of Microsoft's own applications in the public cloud, from a fixed table.

    The ids were checked against [merill/microsoft-info](https://github.com/merill/microsoft-info) in August 2026.
    For an application that the table lacks, use `get_service_principal(display_name=...)`.
    """

    Outputs = GetApplicationPublishedAppIdsResult

    @property
    def label(self) -> str:
        return "published applications"

    async def find(self) -> Values:
        return published_app_ids()
