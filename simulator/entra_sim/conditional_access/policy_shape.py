"""The properties of a policy, after https://learn.microsoft.com/graph/api/resources/conditionalaccesspolicy."""

from entra_sim.directory.schema import (
    Property,
    Shape,
    choice,
    flag,
    many,
    moment,
    nested,
    number,
    opaque,
    text,
)

GUEST_TYPES = (
    "none",
    "internalGuest",
    "b2bCollaborationGuest",
    "b2bCollaborationMember",
    "b2bDirectConnectUser",
    "otherExternalUser",
    "serviceProvider",
)
TRANSFER_METHODS = ("none", "deviceCodeFlow", "authenticationTransfer")
INSIDER_RISKS = ("minor", "moderate", "elevated")


def _optional(shape: Shape) -> Property:
    return nested(shape, default=None)


_NAMES = many(text(required=True))
_RISKS = many(choice("low", "medium", "high", "hidden", "none"))
_PLATFORMS = many(choice("android", "iOS", "windows", "windowsPhone", "macOS", "linux", "all"))
_FILTER = _optional({"mode": choice("include", "exclude"), "rule": text()})
_GUESTS = _optional(
    {
        "guestOrExternalUserTypes": text(),
        "externalTenants": _optional(
            {"@odata.type": text(), "membershipKind": choice("all", "enumerated"), "members": _NAMES}
        ),
    }
)

_CONDITIONS: Shape = {
    "applications": nested(
        {
            "includeApplications": _NAMES,
            "excludeApplications": _NAMES,
            "includeUserActions": many(choice("urn:user:registersecurityinfo", "urn:user:registerdevice")),
            "includeAuthenticationContextClassReferences": _NAMES,
            "applicationFilter": _FILTER,
        }
    ),
    "users": nested(
        {
            "includeUsers": _NAMES,
            "excludeUsers": _NAMES,
            "includeGroups": _NAMES,
            "excludeGroups": _NAMES,
            "includeRoles": _NAMES,
            "excludeRoles": _NAMES,
            "includeGuestsOrExternalUsers": _GUESTS,
            "excludeGuestsOrExternalUsers": _GUESTS,
        }
    ),
    "clientAppTypes": many(
        choice("all", "browser", "mobileAppsAndDesktopClients", "exchangeActiveSync", "easSupported", "other")
    ),
    "clientApplications": _optional(
        {
            "includeServicePrincipals": _NAMES,
            "excludeServicePrincipals": _NAMES,
            "servicePrincipalFilter": _FILTER,
        }
    ),
    "authenticationFlows": _optional({"transferMethods": text()}),
    "devices": _optional({"deviceFilter": _FILTER}),
    "locations": _optional({"includeLocations": _NAMES, "excludeLocations": _NAMES}),
    "platforms": _optional({"includePlatforms": _PLATFORMS, "excludePlatforms": _PLATFORMS}),
    "insiderRiskLevels": text(),
    "servicePrincipalRiskLevels": _RISKS,
    "signInRiskLevels": _RISKS,
    "userRiskLevels": _RISKS,
    "times": opaque(beta=True),
}

_GRANT_CONTROLS: Shape = {
    "operator": choice("AND", "OR"),
    "builtInControls": many(
        choice(
            "block",
            "mfa",
            "compliantDevice",
            "domainJoinedDevice",
            "approvedApplication",
            "compliantApplication",
            "passwordChange",
            "riskRemediation",
        )
    ),
    "customAuthenticationFactors": _NAMES,
    "termsOfUse": _NAMES,
    "authenticationStrength": opaque(),
}

_SESSION_CONTROLS: Shape = {
    "applicationEnforcedRestrictions": _optional({"isEnabled": flag()}),
    "cloudAppSecurity": _optional(
        {
            "isEnabled": flag(),
            "cloudAppSecurityType": choice("mcasConfigured", "monitorOnly", "blockDownloads"),
        }
    ),
    "disableResilienceDefaults": flag(),
    "persistentBrowser": _optional({"isEnabled": flag(), "mode": choice("always", "never")}),
    "secureSignInSession": _optional({"isEnabled": flag()}),
    "signInFrequency": _optional(
        {
            "isEnabled": flag(),
            "value": number(),
            "type": choice("days", "hours"),
            "authenticationType": choice(
                "primaryAndSecondaryAuthentication",
                "secondaryAuthentication",
                default="primaryAndSecondaryAuthentication",
            ),
            "frequencyInterval": choice("timeBased", "everyTime", default="timeBased"),
        }
    ),
    "continuousAccessEvaluation": opaque(beta=True),
}

POLICY: Shape = {
    "id": text(access="read", filter="yes"),
    "templateId": text(access="read"),
    "displayName": text(256, required=True, filter="yes"),
    "createdDateTime": moment(access="read", filter="yes"),
    "modifiedDateTime": moment(access="read", filter="yes"),
    "state": choice("enabled", "disabled", "enabledForReportingButNotEnforced", required=True, filter="yes"),
    "conditions": nested(_CONDITIONS, required=True),
    "grantControls": _optional(_GRANT_CONTROLS),
    "sessionControls": _optional(_SESSION_CONTROLS),
}

PREVIEW_FEATURES = [
    (block, name) for block, outer in POLICY.items() for name, each in outer.shape.items() if each.beta
]
