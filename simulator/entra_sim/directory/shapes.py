"""The properties of users and groups, after https://learn.microsoft.com/graph/api/resources/overview."""

from dataclasses import replace

from entra_sim.directory.schema import Shape, choice, flag, many, moment, nested, opaque, text

DIRECTORY_OBJECT: Shape = {
    "id": text(access="read", filter="yes"),
    "deletedDateTime": moment(access="read"),
    "createdDateTime": moment(access="read", filter="advanced"),
}

_SYNCED: Shape = {
    "onPremisesDomainName": text(access="read"),
    "onPremisesLastSyncDateTime": moment(access="read"),
    "onPremisesProvisioningErrors": many(opaque(access="read")),
    "onPremisesSamAccountName": text(access="read", filter="advanced"),
    "onPremisesSecurityIdentifier": text(access="read", filter="yes"),
    "onPremisesSyncEnabled": flag(access="read", filter="yes"),
}

_USER_BY_DEFAULT: Shape = {
    "id": DIRECTORY_OBJECT["id"],
    "businessPhones": many(text(64, filter="advanced"), most=1),
    "displayName": text(256, required=True, filter="yes"),
    "givenName": text(64, filter="yes"),
    "jobTitle": text(128, filter="yes"),
    "mail": text(256, filter="yes"),
    "mobilePhone": text(64, filter="advanced"),
    "officeLocation": text(128, filter="advanced"),
    "preferredLanguage": text(64, filter="advanced"),
    "surname": text(64, filter="yes"),
    "userPrincipalName": text(113, required=True, filter="yes"),
}

_USER_ON_SELECT: Shape = {
    **_SYNCED,
    "deletedDateTime": moment(access="read"),
    "createdDateTime": moment(access="read", filter="yes"),
    "accountEnabled": flag(required=True, filter="yes"),
    "ageGroup": choice("Minor", "NotAdult", "Adult", filter="yes"),
    "assignedLicenses": many(opaque(access="read")),
    "city": text(128, filter="yes"),
    "companyName": text(64, filter="advanced"),
    "consentProvidedForMinor": choice("Granted", "Denied", "NotRequired", filter="yes"),
    "country": text(128, filter="yes"),
    "creationType": text(access="read", filter="yes"),
    "department": text(64, filter="yes"),
    "employeeHireDate": moment(filter="advanced"),
    "employeeId": text(16, filter="yes"),
    "employeeOrgData": nested({"costCenter": text(64), "division": text(64)}, default=None),
    "employeeType": text(64, filter="advanced"),
    "externalUserState": text(access="read", filter="yes"),
    "externalUserStateChangeDateTime": moment(access="read"),
    "faxNumber": text(1024, filter="advanced"),
    "identities": many(opaque()),
    "imAddresses": many(text(access="read")),
    "lastPasswordChangeDateTime": moment(access="read"),
    "licenseAssignmentStates": many(opaque(access="read")),
    "mailNickname": text(64, required=True, filter="yes"),
    "onPremisesDistinguishedName": text(access="read"),
    "onPremisesExtensionAttributes": nested({f"extensionAttribute{n}": text(1024) for n in range(1, 16)}),
    "onPremisesImmutableId": text(64, filter="yes"),
    "onPremisesUserPrincipalName": text(access="read"),
    "otherMails": many(text(250, filter="yes"), most=250),
    "passwordPolicies": text(),
    "passwordProfile": nested(
        {
            "forceChangePasswordNextSignIn": flag(default=False),
            "forceChangePasswordNextSignInWithMfa": flag(default=False),
            "password": text(256),
        },
        default=None,
        required=True,
    ),
    "postalCode": text(40, filter="advanced"),
    "preferredDataLocation": text(),
    "proxyAddresses": many(text(access="read", filter="yes")),
    "showInAddressList": flag(),
    "state": text(128, filter="yes"),
    "streetAddress": text(1024, filter="advanced"),
    "usageLocation": text(2, filter="yes"),
    "userType": choice("Member", "Guest", filter="yes"),
}

USER: Shape = {**_USER_BY_DEFAULT, **{name: replace(p, shown=False) for name, p in _USER_ON_SELECT.items()}}

# Exchange keeps these, for Microsoft 365 groups only.
MAILBOX: Shape = {
    name: flag(default=False, access="update", shown=False)
    for name in (
        "allowExternalSenders",
        "autoSubscribeNewMembers",
        "hideFromAddressLists",
        "hideFromOutlookClients",
    )
}

GROUP: Shape = {
    **DIRECTORY_OBJECT,
    **_SYNCED,
    **MAILBOX,
    "assignedLicenses": replace(many(opaque(access="read")), shown=False),
    "classification": text(),
    "creationOptions": many(text(access="create")),
    "description": text(1024, filter="advanced"),
    "displayName": text(256, required=True, filter="yes"),
    "expirationDateTime": moment(access="read"),
    "groupTypes": many(choice("Unified", "DynamicMembership", filter="yes")),
    "isAssignableToRole": flag(access="create", filter="yes"),
    "mail": text(access="read", filter="yes"),
    "mailEnabled": flag(required=True, access="create", filter="yes"),
    "mailNickname": text(64, required=True, filter="yes"),
    "membershipRule": text(3072, filter="yes"),
    "membershipRuleProcessingState": choice("On", "Paused", filter="yes"),
    "onPremisesNetBiosName": text(access="read"),
    "preferredDataLocation": text(),
    "preferredLanguage": text(filter="advanced"),
    "proxyAddresses": many(text(access="read", filter="yes")),
    "renewedDateTime": moment(access="read"),
    "resourceBehaviorOptions": many(text(access="create")),
    "resourceProvisioningOptions": many(text(filter="yes")),
    "securityEnabled": flag(required=True, filter="yes"),
    "securityIdentifier": text(access="read"),
    "theme": choice("Teal", "Purple", "Green", "Blue", "Pink", "Orange", "Red"),
    "uniqueName": text(256, filter="yes"),
    "visibility": choice("Private", "Public", "HiddenMembership"),
    "writebackConfiguration": nested({"isEnabled": flag(), "onPremisesGroupType": text()}, beta=True),
}

_RECIPIENT: Shape = {"emailAddress": nested({"name": text(), "address": text()})}

INVITATION: Shape = {
    "invitedUserDisplayName": text(256),
    "invitedUserEmailAddress": text(required=True),
    "invitedUserMessageInfo": nested(
        {
            "ccRecipients": many(nested(_RECIPIENT), most=1),
            "customizedMessageBody": text(),
            "messageLanguage": text(),
        }
    ),
    "invitedUserType": choice("Guest", "Member", default="Guest"),
    "inviteRedirectUrl": text(required=True),
    "resetRedemption": flag(default=False),
    "sendInvitationMessage": flag(default=False),
}
