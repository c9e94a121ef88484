"""Parsers for the ids of directory objects, Azure resources, scopes and roles."""

import re
from urllib.parse import quote

from entra_provider.azure.spelling import Caseless, Spelled, within_reason

GUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_NAME = r"(?!\.+(?:/|$))[^<>%&:\\?/#\x00-\x1f\x7f]{1,260}"
_GROUP_NAME = r"[-\w.()]{0,89}[-\w()]"
_GROUP = rf"/subscriptions/{GUID}/resourceGroups/{_GROUP_NAME}"
_PROVIDED = rf"/providers/[a-z0-9]+(?:\.[a-z0-9]+)+(?:/(?!providers/){_NAME}/{_NAME})+"
_RESOURCE = rf"{_GROUP}(?:{_PROVIDED})+"

_IS_GUID = re.compile(GUID, re.IGNORECASE)
_OBJECT = re.compile(
    r"(?:/?(?:groups|users|applications|servicePrincipals|directoryObjects|(?:directory/)?administrativeUnits"
    r"|policies/claimsMappingPolicies"
    rf"|identity/conditionalAccess/(?:namedLocations|policies)|policies/authenticationStrengthPolicies)/)?({GUID})",
    re.IGNORECASE,
)
_IS_RESOURCE = re.compile(_RESOURCE, re.IGNORECASE)
_IS_SCOPE = re.compile(
    rf"/providers/Microsoft\.Management/managementGroups/{_NAME}|{_GROUP}|{_RESOURCE}"
    # A role's id has the form of a resource directly in a subscription, and is a likely mistake for a scope.
    rf"|/subscriptions/{GUID}(?!/providers/Microsoft\.Authorization/role)(?:{_PROVIDED})*",
    re.IGNORECASE,
)
_IS_TENANT_SCOPE = re.compile(
    rf"/providers/Microsoft\.(?:Marketplace|Subscription|(?:Capacity|BillingBenefits)(?:/{_NAME}/{_NAME})*"
    rf"|Billing(?:/billingAccounts/{_NAME})?/enrollmentAccounts/{_NAME})",
    re.IGNORECASE,
)
_ROLE = re.compile(rf"(?:(?:.*/)?roleDefinitions/)?({GUID})/?", re.IGNORECASE)

LONGEST_FILTER_VALUE = 120
"""Graph compares no longer a text in a `$filter`."""

IDENTITY_TYPE = "Microsoft.ManagedIdentity/userAssignedIdentities"


def is_guid(text: str) -> bool:
    return _IS_GUID.fullmatch(text) is not None


def object_id(text: str) -> str:
    """The lower-case GUID of a directory object, given bare or as a path such as `/groups/{id}`."""
    if match := _OBJECT.fullmatch(within_reason(text, "an id").strip()):
        return match[1].lower()
    raise ValueError(
        f"'{text}' is not a directory id. An id looks like 00000000-1111-2222-3333-444444444444; "
        "the get_user, get_group and get_service_principal look-ups find one by name"
    )


def subscription_id(text: str) -> str:
    """The lower-case GUID, given bare or as `/subscriptions/{guid}`."""
    guid = _rooted(text).lower().removeprefix("/subscriptions").removeprefix("/")
    if not is_guid(guid):
        raise ValueError(f"'{text}' is not a subscription's id, such as 00000000-1111-2222-3333-444444444444")
    return guid


def _rooted(text: str) -> str:
    return "/" + within_reason(text, "an id").strip().strip("/")


def resource_type(arm_id: str) -> Caseless:
    """`Microsoft.Web/sites/slots` for the id of a web app's slot."""
    segments = arm_id.split("/")[5:]
    last = max(at for at in range(0, len(segments), 2) if segments[at].lower() == "providers")
    return Caseless("/".join([segments[last + 1], *segments[last + 2 :: 2]]))


def resource_id(text: str, *types: str) -> Caseless:
    """The id of an Azure resource, of one of the given types if there are any."""
    arm_id = _rooted(text)
    if _IS_RESOURCE.fullmatch(arm_id) and (not types or resource_type(arm_id) in types):
        return Caseless(arm_id)
    namespace, *levels = (types[0] if types else "{namespace}/{type}").split("/")
    tail = "".join(f"/{level}/{{name}}" for level in levels)
    wanted = " or ".join(types) or "an Azure resource"
    raise ValueError(
        f"'{text}' is not the id of {wanted}. An id looks like "
        f"/subscriptions/{{guid}}/resourceGroups/{{group}}/providers/{namespace}{tail}"
    )


def scope(text: str) -> Caseless:
    """A management group, a subscription, a resource group or a resource."""
    if _IS_SCOPE.fullmatch(_rooted(text)):
        return Caseless(_rooted(text))
    if _is_of_the_tenant(text):
        raise ValueError(
            f"'{text}' is not a scope for this. Outside the management groups, only a RoleAssignment can give a role"
        )
    raise ValueError(
        f"'{text}' is not a scope. A scope looks like /subscriptions/{{guid}}, "
        "/subscriptions/{guid}/resourceGroups/{group}, the id of a resource, "
        "or /providers/Microsoft.Management/managementGroups/{name}"
    )


def assignment_scope(text: str) -> Caseless:
    """Also a scope outside the management groups: `/`, an enrolment account, or `/providers/Microsoft.Capacity`."""
    return Caseless(_rooted(text)) if _is_of_the_tenant(text) else scope(text)


def _is_of_the_tenant(text: str) -> bool:
    # Exactly `/`: an empty variable must not give a role over everything.
    return text == "/" or _IS_TENANT_SCOPE.fullmatch(_rooted(text)) is not None


def is_management_group(at_scope: str) -> bool:
    return at_scope.lower().startswith("/providers/microsoft.management/")


def is_group_name(text: str) -> bool:
    return re.fullmatch(_GROUP_NAME, text) is not None


def with_parents(at_scope: str) -> list[str]:
    """The scope, then its resource group and its subscription, if it has them."""
    segments = at_scope.split("/")
    is_in_group = "/".join(segments[3:4]).lower() == "resourcegroups"
    lengths = (*[5] * is_in_group, 3) if segments[1].lower() == "subscriptions" else ()
    return list(dict.fromkeys([at_scope, *("/".join(segments[:length]) for length in lengths)]))


class Role(Spelled):
    """A role, by name or by any spelling of its id. Only the GUID at the end of an id counts."""

    @staticmethod
    def meaning(text: str) -> str:
        match = _ROLE.fullmatch(text)
        return (match[1] if match else text).lower()

    @property
    def guid(self) -> str | None:
        """None for a role that is given by name."""
        return self.meaning(self) if _ROLE.fullmatch(self) else None


def role(text: str) -> Role:
    parsed = Role(within_reason(text, "a role").strip())
    # Some real role names contain a slash, but none starts with one.
    meant_as_id = parsed.startswith("/") or "roledefinitions" in parsed.lower()
    if not parsed or (meant_as_id and parsed.guid is None):
        raise ValueError(
            f"'{text}' is not a role. Give its name, its GUID, or an id such as "
            "/providers/Microsoft.Authorization/roleDefinitions/{guid}"
        )
    return parsed


def role_definition_id(at_scope: str, guid: str) -> str:
    """Spells a role's id as Resource Manager itself does at that scope."""
    in_subscription = at_scope.lower().startswith("/subscriptions/")
    prefix = "/".join(at_scope.split("/")[:3]) if in_subscription else ""
    return f"{prefix}/providers/Microsoft.Authorization/roleDefinitions/{guid}"


def literal(text: str) -> str:
    """An OData string literal, in which the user's text stays text."""
    return "'" + text.replace("'", "''") + "'"


def equals(**properties: str) -> str:
    """An OData filter that asks for each property to have its value."""
    return " and ".join(f"{name} eq {literal(value)}" for name, value in properties.items())


def segment(text: str) -> str:
    """The user's text as one segment of a URL's path."""
    # An HTTP client would read `..` as a step up the path.
    return quote(text, safe="") if text.strip(".") else text.replace(".", "%2E")
