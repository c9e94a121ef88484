"""The blocks in the results of `get_application` and `get_service_principal`."""

from typing import Annotated

from entra_provider.endpoints.codec import Derived, Wire
from entra_provider.resources.directory.features import features_of
from entra_provider.resources.directory.lookups import in_a_list
from entra_provider.values.model import Model


def _or_empty(path: str = "") -> Wire:
    return Wire(path, read=lambda items: items or [])


class AppRoleResult(Model):
    id: str
    """What assignments refer to."""
    value: str | None
    """What tokens carry in their `roles` claim."""
    display_name: str | None
    """The name that administrators see."""
    description: str | None
    """What the role allows."""
    allowed_member_types: list[str]
    """`User`, `Application` or both."""
    enabled: Annotated[bool, Wire("isEnabled")]
    """Whether the role is in use."""


class PermissionScopeResult(Model):
    id: str
    """What requests for it refer to."""
    value: str | None
    """What tokens carry in their `scp` claim."""
    type: str | None
    """Who can consent to it: `User` or `Admin`."""
    admin_consent_display_name: str | None
    """Its name when an administrator is asked."""
    admin_consent_description: str | None
    """Its description when an administrator is asked."""
    user_consent_display_name: str | None
    """Its name when a user is asked."""
    user_consent_description: str | None
    """Its description when a user is asked."""
    enabled: Annotated[bool, Wire("isEnabled")]
    """Whether the scope is in use."""


PermissionScopes = Annotated[list[PermissionScopeResult], _or_empty("oauth2PermissionScopes")]


class FeatureTagResult(Model):
    enterprise: bool
    """Whether it is listed under Enterprise applications."""
    gallery: bool
    """Whether it is treated as an application from the gallery."""
    custom_single_sign_on: bool
    """Whether it is treated as a custom SAML application."""
    hide: bool
    """Whether it is hidden from My Apps."""


FeatureTagResults = Annotated[list[FeatureTagResult], Derived(("tags",), features_of)]


class FeatureResult(Model):
    enterprise_application: bool
    """Whether it is listed under Enterprise applications."""
    gallery_application: bool
    """Whether it is treated as an application from the gallery."""
    custom_single_sign_on_app: bool
    """Whether it is treated as a custom SAML application."""
    visible_to_users: bool
    """Whether My Apps shows it."""


class SamlSingleSignOnResult(Model):
    relay_state: str | None
    """Where the application sends a user after a SAML sign-in."""


class ApiResult(Model):
    oauth2_permission_scopes: PermissionScopes
    """The delegated permissions that the application offers."""
    requested_access_token_version: Annotated[int, Wire(read=lambda version: version or 1)]
    """The format of access tokens: 1 or 2."""
    known_client_applications: Annotated[list[str], _or_empty()]
    """Client ids of applications whose consent covers this one too."""
    mapped_claims_enabled: Annotated[bool, Wire("acceptMappedClaims", read=bool)]
    """Whether it accepts mapped claims without a signing key of its own."""


class ResourceAccessResult(Model):
    id: str
    """The app role or scope."""
    type: str
    """`Role` or `Scope`."""


class RequiredResourceAccessResult(Model):
    resource_app_id: str
    """The client id of the API."""
    resource_accesses: Annotated[list[ResourceAccessResult], Wire("resourceAccess")]
    """The permissions that are asked of it."""


class ImplicitGrantResult(Model):
    access_token_issuance_enabled: Annotated[bool, Wire("enableAccessTokenIssuance", read=bool)]
    """Whether the implicit flow gives access tokens."""
    id_token_issuance_enabled: Annotated[bool, Wire("enableIdTokenIssuance", read=bool)]
    """Whether the implicit flow gives ID tokens."""


class RedirectsResult(Model):
    redirect_uris: Annotated[list[str], _or_empty()]
    """Where tokens may be sent."""


class WebResult(RedirectsResult):
    homepage_url: Annotated[str | None, Wire("homePageUrl")]
    """The application's home page."""
    logout_url: str | None
    """Where Entra ID signs a user out."""
    implicit_grants: Annotated[list[ImplicitGrantResult], in_a_list("implicitGrantSettings")]
    """One block, for the implicit flow."""


class OptionalClaimResult(Model):
    name: str
    """The claim."""
    source: str | None
    """`user` for an extension property."""
    essential: Annotated[bool, Wire(read=bool)]
    """Whether the client cannot do without it."""
    additional_properties: Annotated[list[str], _or_empty()]
    """Options that change its form."""


class OptionalClaimsResult(Model):
    access_tokens: Annotated[list[OptionalClaimResult], _or_empty("accessToken")]
    """Claims added to access tokens."""
    id_tokens: Annotated[list[OptionalClaimResult], _or_empty("idToken")]
    """Claims added to ID tokens."""
    saml2_tokens: Annotated[list[OptionalClaimResult], _or_empty("saml2Token")]
    """Claims added to SAML tokens."""
