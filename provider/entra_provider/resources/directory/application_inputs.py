"""The arguments of an application registration."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, get_args

from pydantic import Field

from entra_provider.endpoints.codec import LOCAL, AzureDefault, Wire
from entra_provider.endpoints.directory import APPLICATION_OWNERS
from entra_provider.resources.directory.application_entitlements import clashes, lacking_consent_texts
from entra_provider.resources.directory.application_logo import Image
from entra_provider.resources.directory.application_owners import OwnersOf
from entra_provider.resources.directory.features import FeatureTags
from entra_provider.resources.directory.templates import AS_TEMPLATE_ID, TemplateId
from entra_provider.resources.fields import (
    ExistingId,
    Name,
    ObjectId,
    ObjectIds,
    Texts,
    at_most,
    at_most_one,
    independently,
    matching,
    searchable,
)
from entra_provider.values.compare import at
from entra_provider.values.model import FIXED, UNIQUE, UNKNOWN, Model, Values
from entra_provider.values.protections import WHILE_FALSE, strongest_first

Claim = Annotated[
    str, matching(r"(?!\.)[!#-\[\]-~]{1,120}", "up to 120 ASCII characters without spaces or quotes")
]


class AppRole(Model):
    id: ObjectId
    """A GUID of your choice, which assignments refer to."""
    display_name: Name
    """The name that administrators see."""
    description: Annotated[str, Field(min_length=1)]
    """What the role allows."""
    allowed_member_types: Annotated[list[Literal["User", "Application"]], Field(min_length=1)]
    """Who can have it. `User` includes groups."""
    value: Claim | None = None
    """What tokens carry in their `roles` claim."""
    enabled: Annotated[bool, Wire("isEnabled")] = True
    """Whether the role is in use."""


class Oauth2PermissionScope(Model):
    id: ObjectId
    """A GUID of your choice. A role can have it too, if its value, name, description and `enabled` are the same."""
    value: Claim | None = None
    """What tokens carry in their `scp` claim."""
    type: Literal["User", "Admin"] = "User"
    """Who can consent to it."""
    admin_consent_display_name: str | None = None
    """Its name when an administrator is asked. A new scope needs it."""
    admin_consent_description: str | None = None
    """Its description when an administrator is asked. A new scope needs it."""
    user_consent_display_name: str | None = None
    """Its name when a user is asked."""
    user_consent_description: str | None = None
    """Its description when a user is asked."""
    enabled: Annotated[bool, Wire("isEnabled")] = True
    """Whether the scope is in use."""


def _repeated(entries: Sequence[AppRole | Oauth2PermissionScope] | None) -> Iterator[str]:
    names = [name for entry in entries or [] for name in (entry.id, entry.value) if name]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        yield f"two roles or two scopes have {repeated[0]}: give each its own id and value"


def _known(entries: Sequence[AppRole | Oauth2PermissionScope]) -> list[Values]:
    """What a preview knows of the entries whose ids it knows."""
    return [
        {name: value for name, value in entry.declared().items() if value is not UNKNOWN}
        for entry in entries
        if entry.id is not UNKNOWN  # type: ignore[comparison-overlap]
    ]


class Api(Model):
    oauth2_permission_scopes: Annotated[
        list[Oauth2PermissionScope] | None, Wire("oauth2PermissionScopes")
    ] = None
    """All the delegated permissions that the application offers."""
    requested_access_token_version: Annotated[Literal[1, 2] | None, AzureDefault(1)] = None
    """The format of access tokens. Personal accounts need 2."""
    known_client_applications: ObjectIds | None = None
    """Client ids of applications whose consent covers this one too."""
    mapped_claims_enabled: Annotated[bool | None, Wire("acceptMappedClaims", read=bool)] = None
    """Accept mapped claims without a signing key of the application's own."""

    def conflicts(self) -> Iterator[str]:
        return _repeated(self.oauth2_permission_scopes)


class ResourceAccess(Model):
    id: ObjectId
    """The app role or scope."""
    type: Literal["Role", "Scope"]
    """`Role` for an application permission, `Scope` for a delegated one."""


class RequiredResourceAccess(Model):
    resource_app_id: ObjectId
    """The client id of the API."""
    resource_accesses: Annotated[list[ResourceAccess], Wire("resourceAccess")]
    """The permissions that are asked of it."""


class ImplicitGrant(Model):
    access_token_issuance_enabled: Annotated[bool | None, Wire("enableAccessTokenIssuance"), WHILE_FALSE] = (
        None
    )
    """Whether the implicit flow gives access tokens."""
    id_token_issuance_enabled: Annotated[bool | None, Wire("enableIdTokenIssuance")] = None
    """Whether the implicit flow gives ID tokens."""


class Redirects(Model):
    redirect_uris: Texts | None = None
    """Where tokens may be sent."""


class Web(Redirects):
    homepage_url: Annotated[str | None, Wire("homePageUrl")] = None
    """The application's home page."""
    logout_url: str | None = None
    """Where Entra ID signs a user out."""
    implicit_grant: Annotated[ImplicitGrant | None, Wire("implicitGrantSettings")] = None
    """The implicit flow."""


class OptionalClaim(Model):
    name: str
    """The claim."""
    source: str | None = None
    """`user` for an extension property."""
    essential: bool | None = None
    """Whether the client cannot do without it."""
    additional_properties: list[str] | None = None
    """Options that change its form."""


class OptionalClaims(Model):
    access_tokens: Annotated[list[OptionalClaim] | None, Wire("accessToken")] = None
    """Claims added to access tokens."""
    id_tokens: Annotated[list[OptionalClaim] | None, Wire("idToken")] = None
    """Claims added to ID tokens."""
    saml2_tokens: Annotated[list[OptionalClaim] | None, Wire("saml2Token")] = None
    """Claims added to SAML tokens."""


Audience = Literal[
    "AzureADMyOrg", "AzureADMultipleOrgs", "AzureADandPersonalMicrosoftAccount", "PersonalMicrosoftAccount"
]
GroupClaim = Literal["None", "SecurityGroup", "DirectoryRole", "ApplicationGroup", "All"]


_COMMA_SEPARATED = Wire(
    read=lambda text: (text or "").replace(",", " ").split(), write=lambda items: ", ".join(items) or None
)


class RegistrationInputs(Model):
    display_name: Name
    """The name that people see. It need not be unique."""
    description: Annotated[str, at_most(1024)] | None = None
    """What users are told about it."""
    notes: str | None = None
    """Notes for those who manage it."""
    sign_in_audience: Annotated[
        Audience | None, strongest_first(*get_args(Audience)), AzureDefault("AzureADMyOrg")
    ] = None
    """Which accounts can sign in. For a new application, only this tenant's."""
    group_membership_claims: Annotated[list[GroupClaim] | None, _COMMA_SEPARATED] = None
    """Which groups tokens list."""
    service_management_reference: str | None = None
    """Its entry in an asset database."""
    marketing_url: Annotated[str | None, Wire("info.marketingUrl")] = None
    """Its marketing page."""
    privacy_statement_url: Annotated[str | None, Wire("info.privacyStatementUrl")] = None
    """Its privacy statement."""
    support_url: Annotated[str | None, Wire("info.supportUrl")] = None
    """Its support page."""
    terms_of_service_url: Annotated[str | None, Wire("info.termsOfServiceUrl")] = None
    """Its terms of service."""
    existing_id: ExistingId = None
    """Take over the application with this object id, and make none."""


class ApplicationInputs(RegistrationInputs):
    identifier_uris: Annotated[Texts | None, UNIQUE] = None
    """The URIs that name it as an API. Without v2 tokens, each needs a verified domain or the tenant's id."""
    app_roles: list[AppRole] | None = None
    """All the roles that it defines."""
    api: Annotated[Api | None, Wire(read=lambda api: api or {})] = None
    """Its settings as an API."""
    required_resource_accesses: Annotated[
        list[RequiredResourceAccess] | None, Wire("requiredResourceAccess")
    ] = None
    """All the permissions that it asks for. `AppRoleAssignment` grants one."""
    web: Web | None = None
    """Its settings as a web application."""
    single_page_application: Annotated[Redirects | None, Wire("spa")] = None
    """Its settings as an application in the browser."""
    public_client: Redirects | None = None
    """Its settings as a desktop or mobile application."""
    fallback_public_client_enabled: Annotated[
        bool | None, Wire("isFallbackPublicClient", read=bool), WHILE_FALSE
    ] = None
    """Treat it as a public client when a flow does not say."""
    device_only_auth_enabled: Annotated[bool | None, Wire("isDeviceOnlyAuthSupported", read=bool)] = None
    """Whether a device can sign in without a user."""
    oauth2_post_response_required: Annotated[bool | None, Wire("oauth2RequirePostResponse")] = None
    """Whether token requests may use POST, and not only GET."""
    optional_claims: OptionalClaims | None = None
    """Further claims in its tokens."""
    tags: Texts | None = None
    """All its tags."""
    feature_tags: FeatureTags = None
    """One block of switches that are stored as tags, in place of `tags`."""
    logo_image: Annotated[Image | None, LOCAL] = None
    """A PNG, JPEG, GIF or BMP image in base64. A refresh does not notice that somebody has uploaded another."""
    owners: Annotated[ObjectIds | None, LOCAL, OwnersOf(APPLICATION_OWNERS)] = None
    """Users and service principals. Only those that this list once held are ever removed."""
    template_id: Annotated[TemplateId | None, FIXED, AS_TEMPLATE_ID] = None
    """Make it from this template of the gallery. That makes its service principal too: see `use_existing` there."""
    prevent_duplicate_names: Annotated[bool | None, LOCAL] = None
    """Refuse to create or rename the application if another has its display name."""

    def conflicts(self) -> Iterator[str]:
        return independently(
            at_most_one(self, "tags", "feature_tags"),
            searchable(self.display_name, self.prevent_duplicate_names),
            _repeated(self.app_roles),
            self._conflicts_of_roles_and_scopes(),
            self._conflicts_of_the_audience(),
        )

    @property
    def scopes(self) -> list[Oauth2PermissionScope]:
        return (self.api and self.api.oauth2_permission_scopes) or []

    def new_scopes_without_texts(self, before: Values) -> Iterator[str]:
        """A scope of the last `up` keeps the texts that it has in Azure."""
        earlier = [scope["id"] for scope in at(before, ("api", "oauth2_permission_scopes")) or ()]
        for scope in self.scopes:
            if scope.id not in earlier:
                yield from lacking_consent_texts(
                    {name: "(not known yet)" if value is UNKNOWN else value for name, value in scope}
                )

    def _conflicts_of_roles_and_scopes(self) -> Iterator[str]:
        yield from clashes(_known(self.app_roles or []), _known(self.scopes))

    def _conflicts_of_the_audience(self) -> Iterator[str]:
        personal = "Personal" in (self.sign_in_audience or "")
        if personal and not (self.api and self.api.requested_access_token_version == 2):
            yield 'an application for personal accounts needs api={"requested_access_token_version": 2}'
