"""The properties of applications, service principals, their credentials and app role assignments."""

from entra_sim.directory.schema import Shape, choice, flag, guid, many, moment, nested, number, opaque, text
from entra_sim.directory.shapes import DIRECTORY_OBJECT

PERSONAL_AUDIENCES = ("AzureADandPersonalMicrosoftAccount", "PersonalMicrosoftAccount")

_APP_ROLE: Shape = {
    "allowedMemberTypes": many(choice("User", "Application", required=True)),
    "description": text(required=True),
    "displayName": text(required=True),
    "id": guid(required=True),
    "isEnabled": flag(default=True),
    "origin": text(default="Application"),
    "value": text(120),
}
_SCOPE: Shape = {
    "adminConsentDescription": text(),
    "adminConsentDisplayName": text(),
    "id": guid(required=True),
    "isEnabled": flag(default=True),
    "type": choice("User", "Admin", default="User"),
    "userConsentDescription": text(),
    "userConsentDisplayName": text(),
    "value": text(120),
}
_CLAIMS = many(
    nested(
        {
            "additionalProperties": many(text()),
            "essential": flag(default=False),
            "name": text(required=True),
            "source": text(),
        }
    )
)
_INFO = nested(
    dict.fromkeys(
        ("logoUrl", "marketingUrl", "privacyStatementUrl", "supportUrl", "termsOfServiceUrl"), text()
    )
)
_REDIRECT_URIS = many(text(256), most=256)
_PUBLISHER = nested(
    dict.fromkeys(("displayName", "verifiedPublisherId", "addedDateTime"), text()), access="read"
)

PASSWORD: Shape = {
    "customKeyIdentifier": text(),
    "displayName": text(),
    "endDateTime": moment(),
    "hint": text(),
    "keyId": guid(),
    "secretText": text(),
    "startDateTime": moment(),
}

_AS_SENT: Shape = {"endDateTime": text(), "startDateTime": text()}
"""An entry that stays must come back with its fractions of a second, so these times are not rounded."""
_KEY: Shape = {
    "customKeyIdentifier": text(),
    "displayName": text(),
    "key": text(),
    "keyId": guid(),
    "type": text(required=True),
    "usage": choice("Verify", "Sign", "Encrypt", required=True),
    **_AS_SENT,
}

_SHARED: Shape = {
    **DIRECTORY_OBJECT,
    "addIns": many(opaque()),
    "applicationTemplateId": text(access="read", filter="yes"),
    "appRoles": many(nested(_APP_ROLE)),
    "description": text(1024, filter="advanced"),
    "disabledByMicrosoftStatus": text(access="read"),
    "info": _INFO,
    "keyCredentials": many(nested(_KEY)),
    "notes": text(),
    "passwordCredentials": many(nested(PASSWORD, access="create")),
    "samlMetadataUrl": text(beta=True),
    "tags": many(text(256, filter="yes")),
    "tokenEncryptionKeyId": guid(),
    "verifiedPublisher": _PUBLISHER,
}

APPLICATION: Shape = {
    **_SHARED,
    "api": nested(
        {
            "acceptMappedClaims": flag(),
            "knownClientApplications": many(guid()),
            "oauth2PermissionScopes": many(nested(_SCOPE)),
            "preAuthorizedApplications": many(
                nested({"appId": text(required=True), "delegatedPermissionIds": many(text())})
            ),
            "requestedAccessTokenVersion": number(),
        }
    ),
    "appId": text(access="read", filter="yes"),
    "certification": opaque(access="read"),
    "defaultRedirectUri": text(),
    "displayName": text(256, required=True, filter="yes"),
    "groupMembershipClaims": text(),
    "identifierUris": many(text(256, filter="yes")),
    "isDeviceOnlyAuthSupported": flag(),
    "isFallbackPublicClient": flag(),
    "oauth2RequirePostResponse": flag(default=False, shown=False, broken_on_v1=True),
    "optionalClaims": nested(
        {"accessToken": _CLAIMS, "idToken": _CLAIMS, "saml2Token": _CLAIMS}, default=None
    ),
    "parentalControlSettings": nested(
        {"countriesBlockedForMinors": many(text()), "legalAgeGroupRule": text(default="Allow")}
    ),
    "publicClient": nested({"redirectUris": _REDIRECT_URIS}),
    "publisherDomain": text(access="read", filter="yes"),
    "requiredResourceAccess": many(
        nested(
            {
                "resourceAppId": text(required=True),
                "resourceAccess": many(
                    nested({"id": guid(required=True), "type": choice("Scope", "Role", required=True)})
                ),
            }
        ),
        most=50,
    ),
    "samlMetadataUrl": text(),
    "serviceManagementReference": text(),
    "servicePrincipalLockConfiguration": nested(
        dict.fromkeys(("isEnabled", "allProperties", "credentialsWithUsageVerify"), flag()), default=None
    ),
    "signInAudience": choice(
        "AzureADMyOrg", "AzureADMultipleOrgs", *PERSONAL_AUDIENCES, default="AzureADMyOrg", filter="yes"
    ),
    "spa": nested({"redirectUris": _REDIRECT_URIS}),
    "uniqueName": text(256, filter="yes"),
    "web": nested(
        {
            "homePageUrl": text(),
            "implicitGrantSettings": nested(
                {
                    "enableAccessTokenIssuance": flag(default=False),
                    "enableIdTokenIssuance": flag(default=False),
                }
            ),
            "logoutUrl": text(),
            "redirectUris": _REDIRECT_URIS,
        }
    ),
}

SERVICE_PRINCIPAL: Shape = {
    **_SHARED,
    "accountEnabled": flag(default=True, filter="yes"),
    "alternativeNames": many(text(filter="yes")),
    "appDescription": text(access="read"),
    "appDisplayName": text(access="read"),
    "appId": guid(required=True, access="create", filter="yes"),
    "appOwnerOrganizationId": guid(access="read", filter="advanced"),
    "appRoleAssignmentRequired": flag(default=False, filter="advanced"),
    "displayName": text(256, filter="yes"),
    "homepage": text(),
    "loginUrl": text(),
    "logoutUrl": text(),
    "notificationEmailAddresses": many(text()),
    "oauth2PermissionScopes": many(nested(_SCOPE)),
    "passwordCredentials": many(nested({**PASSWORD, **_AS_SENT})),
    "preferredSingleSignOnMode": text(filter="yes"),
    "preferredTokenSigningKeyThumbprint": text(),
    "replyUrls": many(text()),
    "resourceSpecificApplicationPermissions": many(opaque(access="read")),
    "samlSingleSignOnSettings": nested({"relayState": text()}, default=None),
    "servicePrincipalNames": many(text(filter="yes")),
    "servicePrincipalType": text(default="Application", access="read", filter="yes"),
    "signInAudience": text(access="read"),
}

FEDERATED_CREDENTIAL: Shape = {
    "id": text(access="read"),
    "audiences": many(text(600, required=True), most=1),
    "description": text(600, blank=True),  # terraform-provider-azuread sends "" when there is none
    "issuer": text(600, required=True),
    "name": text(120, required=True, access="create", filter="yes"),
    "subject": text(600, required=True, filter="yes"),
}

APP_ROLE_ASSIGNMENT: Shape = {
    "id": text(access="read", filter="yes"),
    "deletedDateTime": moment(access="read"),
    "appRoleId": guid(required=True),
    "createdDateTime": moment(access="read"),
    "principalDisplayName": text(access="read", filter="yes"),
    "principalId": guid(required=True),
    "principalType": text(access="read"),
    "resourceDisplayName": text(access="read"),
    "resourceId": guid(required=True, filter="yes"),
}
