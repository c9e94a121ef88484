"""To whom and to what a conditional access policy applies."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from entra_provider.azure.transport import Json
from entra_provider.endpoints.codec import Derived, Wire
from entra_provider.resources.conditional_access import weakening
from entra_provider.resources.conditional_access.fields import (
    ALL,
    ALL_TRUSTED,
    APPLICATION_KEYWORDS,
    GUESTS,
    NONE,
    OWN_SERVICE_PRINCIPALS,
    ContextId,
    Flags,
    HoldsIds,
    Ids,
    Judged,
    id_or,
    split,
)
from entra_provider.resources.conditional_access.weakening import (
    WHILE_ALL_ARE_COVERED,
    WHILE_NOT_NARROWED,
    WHILE_NOT_SET,
)
from entra_provider.resources.fields import independently
from entra_provider.values.model import Values
from entra_provider.values.protections import while_none_is_added

_WHILE_NONE_IS_ADDED = while_none_is_added()
_INSIDER_RISKS = ("minor", "moderate", "elevated")
_TARGETS = ("included_applications", "included_user_actions", "included_authentication_contexts")

_Users = Annotated[list[Annotated[str, id_or(ALL, NONE, GUESTS)]] | None, HoldsIds()]
_Applications = Annotated[
    list[Annotated[str, id_or(*APPLICATION_KEYWORDS, or_any_word=True)]] | None, HoldsIds()
]
_Location = Annotated[str, id_or(ALL, ALL_TRUSTED)]
_Platform = Literal["all", "android", "iOS", "linux", "macOS", "windows", "windowsPhone"]
_Risks = Annotated[list[Literal["low", "medium", "high", "hidden", "none"]] | None, WHILE_NOT_NARROWED]
_GuestType = Literal[
    "b2bCollaborationGuest",
    "b2bCollaborationMember",
    "b2bDirectConnectUser",
    "internalGuest",
    "none",
    "otherExternalUser",
    "serviceProvider",
]


def _insider_risks(text: str) -> Flags:
    if not set(split(text)) <= set(_INSIDER_RISKS):
        raise ValueError(f"'{text}' is not one of {', '.join(_INSIDER_RISKS)}, or several joined by commas")
    return Flags(",".join(split(text)))


class PolicyFilter(Judged):
    mode: Literal["include", "exclude"]
    """Whether the policy applies to what matches, or to the rest."""
    rule: Annotated[str, Field(min_length=1)]
    """Such as `device.trustType -eq "ServerAD"`."""


class PolicyExternalTenants(Judged):
    membership_kind: Literal["all", "enumerated"]
    """Every other tenant, or those in `members`."""
    members: Ids = None
    """Tenant ids."""

    def conflicts(self) -> Iterator[str]:
        if (self.membership_kind == "enumerated") != bool(self.members):
            yield "members goes with membership_kind='enumerated': set both, or neither"


class PolicyGuests(Judged):
    guest_or_external_user_types: Annotated[list[_GuestType], Field(min_length=1)]
    """The kinds of guests."""
    external_tenants: Annotated[list[PolicyExternalTenants] | None, Field(max_length=1)] = None
    """One block, which says where they come from."""


def _guests_in(name: str) -> Derived:
    """`members` belongs to a derived type, and the peer's lists of one block are single objects in Graph."""

    def read(users: Json) -> list[Values]:
        if not (guests := users.get(name)):
            return []
        found = filter(None, [guests.get("externalTenants")])
        tenants = [
            {"membership_kind": each.get("membershipKind"), "members": each.get("members")} for each in found
        ]
        return [
            {
                "guest_or_external_user_types": split(guests.get("guestOrExternalUserTypes")),
                "external_tenants": tenants,
            }
        ]

    return Derived((name,), read)


_Guests = Annotated[list[PolicyGuests] | None, Field(max_length=1)]


class PolicyUsers(Judged):
    included_users: Annotated[_Users, Wire("includeUsers")] = None
    """User ids, or `All`, `None` or `GuestsOrExternalUsers`."""
    included_groups: Annotated[Ids, Wire("includeGroups")] = None
    """Group ids. Members at any depth count."""
    included_roles: Annotated[Ids, Wire("includeRoles")] = None
    """Template ids of built-in roles. Only an active, tenant-wide assignment counts."""
    included_guests_or_external_users: Annotated[_Guests, _guests_in("includeGuestsOrExternalUsers")] = None
    """One block, for guests by their kind and their tenant."""
    excluded_users: Annotated[_Users, Wire("excludeUsers"), _WHILE_NONE_IS_ADDED] = None
    """User ids, or `GuestsOrExternalUsers`. An exclusion beats any inclusion."""
    excluded_groups: Annotated[Ids, Wire("excludeGroups"), _WHILE_NONE_IS_ADDED] = None
    """Group ids, such as the `group_id` of an `EmergencyAccess`."""
    excluded_roles: Annotated[Ids, Wire("excludeRoles"), _WHILE_NONE_IS_ADDED] = None
    """Template ids of built-in roles."""
    excluded_guests_or_external_users: Annotated[
        _Guests, _guests_in("excludeGuestsOrExternalUsers"), WHILE_NOT_SET
    ] = None
    """One block, for guests by their kind and their tenant."""

    def conflicts(self) -> Iterator[str]:
        if not any(value for name, value in self if name.startswith("included_")):
            yield "it includes nobody. Set one of the included_ lists, or included_users=['None']"


class PolicyApplications(Judged):
    included_applications: Annotated[_Applications, Wire("includeApplications"), WHILE_ALL_ARE_COVERED] = None
    """Client ids, or `All`, `None`, `Office365` or `MicrosoftAdminPortals`."""
    excluded_applications: Annotated[_Applications, Wire("excludeApplications"), _WHILE_NONE_IS_ADDED] = None
    """Client ids, or `Office365` or `MicrosoftAdminPortals`."""
    included_user_actions: Annotated[
        list[Literal["urn:user:registerdevice", "urn:user:registersecurityinfo"]] | None,
        Wire("includeUserActions"),
        WHILE_ALL_ARE_COVERED,
    ] = None
    """In place of applications."""
    included_authentication_contexts: Annotated[
        list[ContextId] | None, Wire("includeAuthenticationContextClassReferences"), WHILE_ALL_ARE_COVERED
    ] = None
    """In place of applications: ids of `AuthenticationContext`s, such as one that a PIM policy demands."""
    filter: Annotated[PolicyFilter | None, Wire("applicationFilter"), weakening.WHILE_FILTER_IS_UNCHANGED] = (
        None
    )
    """Picks applications by their custom security attributes."""

    def conflicts(self) -> Iterator[str]:
        given = [name for name in _TARGETS if getattr(self, name)]
        if len(given) > 1:
            yield f"{' and '.join(given)} exclude each other: give each a policy of its own"
        if not (given or self.filter):
            yield f"it targets nothing. Set one of {', '.join(_TARGETS)}"


class PolicyClientApplications(Judged):
    included_service_principals: Annotated[
        list[Annotated[str, id_or(OWN_SERVICE_PRINCIPALS)]] | None,
        HoldsIds(),
        Wire("includeServicePrincipals"),
    ] = None
    """Object ids, or `ServicePrincipalsInMyTenant`."""
    excluded_service_principals: Annotated[Ids, Wire("excludeServicePrincipals"), _WHILE_NONE_IS_ADDED] = None
    """Object ids."""
    filter: Annotated[
        PolicyFilter | None, Wire("servicePrincipalFilter"), weakening.WHILE_FILTER_IS_UNCHANGED
    ] = None
    """Picks service principals by their custom security attributes."""

    def conflicts(self) -> Iterator[str]:
        if self.excluded_service_principals and not self.included_service_principals:
            yield "excluded_service_principals needs included_service_principals"


class PolicyDevices(Judged):
    filter: Annotated[PolicyFilter | None, Wire("deviceFilter")] = None
    """Picks devices by their properties."""


class PolicyLocations(Judged):
    included_locations: Annotated[list[_Location], Field(min_length=1), HoldsIds(), Wire("includeLocations")]
    """Ids of `NamedLocation`s, or `All` or `AllTrusted`."""
    excluded_locations: Annotated[
        list[_Location] | None, HoldsIds(), Wire("excludeLocations"), _WHILE_NONE_IS_ADDED
    ] = None
    """Ids of `NamedLocation`s, or `AllTrusted`."""


class PolicyPlatforms(Judged):
    included_platforms: Annotated[list[_Platform], Field(min_length=1), Wire("includePlatforms")]
    """The operating systems that it applies to."""
    excluded_platforms: Annotated[list[_Platform] | None, Wire("excludePlatforms"), _WHILE_NONE_IS_ADDED] = (
        None
    )
    """Those that it does not."""


class PolicyConditions(Judged):
    users: Annotated[PolicyUsers, weakening.WHILE_USERS_ARE_COVERED]
    """Who signs in."""
    applications: PolicyApplications
    """What they sign in to."""
    client_app_types: Annotated[
        list[
            Literal[
                "all", "browser", "mobileAppsAndDesktopClients", "exchangeActiveSync", "easSupported", "other"
            ]
        ],
        Field(min_length=1),
        WHILE_ALL_ARE_COVERED,
    ]
    """What they sign in with. The last three are legacy authentication."""
    client_applications: Annotated[
        PolicyClientApplications | None, weakening.WHILE_SERVICE_PRINCIPALS_ARE_COVERED
    ] = None
    """Makes it a policy on service principals, which can only block. It needs Workload Identities Premium."""
    locations: Annotated[PolicyLocations | None, weakening.fewer_of("included_locations")] = None
    """Where they sign in from. Without it, from anywhere."""
    platforms: Annotated[PolicyPlatforms | None, weakening.fewer_of("included_platforms")] = None
    """On which operating systems. Without it, on any."""
    devices: Annotated[PolicyDevices | None, WHILE_NOT_SET] = None
    """On which devices. Without it, on any."""
    authentication_flow_transfer_methods: Annotated[
        list[Literal["authenticationTransfer", "deviceCodeFlow"]] | None,
        Wire(
            "authenticationFlows.transferMethods",
            read=lambda text: [each for each in split(text) if each != "none"],
            write=",".join,
        ),
        WHILE_NOT_NARROWED,
    ] = None
    """Limits it to these flows."""
    sign_in_risk_levels: _Risks = None
    """Limits it to sign-ins of these risks. Risks need Entra ID P2."""
    user_risk_levels: _Risks = None
    """Limits it to users of these risks."""
    service_principal_risk_levels: _Risks = None
    """Limits it to service principals of these risks."""
    insider_risk_levels: Annotated[Annotated[str, AfterValidator(_insider_risks)] | None, WHILE_NOT_SET] = (
        None
    )
    """Limits it to `minor`, `moderate` or `elevated` insider risk, or to several joined by commas."""

    def cautions(self) -> Iterator[str]:
        return independently(self._new_keywords(), self._role_at_activation())

    def _new_keywords(self) -> Iterator[str]:
        applications = self.applications
        for each in (
            *(applications.included_applications or ()),
            *(applications.excluded_applications or ()),
        ):
            if each.isalnum() and each not in APPLICATION_KEYWORDS:
                yield f"'{each}' is no keyword that pulumi-entra knows. An application is named by its client id."

    def _role_at_activation(self) -> Iterator[str]:
        users = self.users
        is_by_role = users.included_roles and not (users.included_users or users.included_groups)
        if is_by_role and self.applications.included_authentication_contexts:
            yield (
                "It targets a context and includes people only by role. It does not apply when PIM activates that "
                "role, which they do not hold yet. Include all users, or those who are eligible."
            )
