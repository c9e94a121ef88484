"""The grammar of resource ids. Azure ignores their letter case, so tables are keyed in lower case."""

import re
from dataclasses import dataclass
from functools import lru_cache

AUTHORIZATION = "/providers/Microsoft.Authorization"
MANAGEMENT_GROUPS = "/providers/Microsoft.Management/managementGroups"
SUBSCRIPTION_ALIAS = "/providers/Microsoft.Subscription"
"""PIM puts this before `/subscriptions/...` in the ids that it makes, and takes such ids back."""

_RESOURCE = re.compile(
    r"(/subscriptions/([^/]+)/resourceGroups/([^/]+))/providers/([^/]+)((?:/[^/]+/[^/]+)+)", re.IGNORECASE
)
_SUBSCRIPTION = re.compile(r"/subscriptions/[^/]+", re.IGNORECASE)
_IN_SUBSCRIPTION = re.compile(r"(/subscriptions/[^/]+)/providers/([^/]+)((?:/[^/]+/[^/]+)+)", re.IGNORECASE)
_IN_TENANT = re.compile(
    r"()/providers/(Microsoft\.(?:Billing|BillingBenefits|Capacity))((?:/[^/]+/[^/]+)+)", re.IGNORECASE
)
_NAMESPACE = re.compile(
    r"/providers/Microsoft\.(BillingBenefits|Capacity|Marketplace|Subscription)", re.IGNORECASE
)
_ROLE = re.compile(r"(?:^|/)providers/Microsoft\.Authorization/roleDefinitions/([^/]+)\Z", re.IGNORECASE)


@dataclass(frozen=True)
class ResourceId:
    """The id of something inside a resource group."""

    text: str
    subscription_id: str
    group: str
    type: str
    name: str
    parent: str  # the enclosing resource, or else the resource group

    def is_a(self, resource_type: str) -> bool:
        return self.type.lower() == resource_type.lower()


@lru_cache(maxsize=1024)
def parse(text: str) -> ResourceId | None:
    match = _RESOURCE.fullmatch(text)
    if not match:
        return None
    group_id, subscription_id, group, namespace, rest = match.groups()
    segments = rest.split("/")[1:]
    parent = group_id if len(segments) == 2 else text.rsplit("/", 2)[0]
    parent = re.sub(r"/providers/[^/]+\Z", "", parent, flags=re.IGNORECASE)  # of an extension resource
    resource_type = "/".join([namespace, *segments[::2]])
    return ResourceId(text, subscription_id, group, resource_type, segments[-1], parent)


def is_namespace(scope: str) -> bool:
    """Such as `/providers/Microsoft.Capacity`, which is a scope in every tenant."""
    return _NAMESPACE.fullmatch(scope) is not None


def outside_groups(text: str) -> ResourceId | None:
    """A resource directly in a subscription, or one of the tenant's own, such as an enrolment account."""
    match = _IN_SUBSCRIPTION.fullmatch(text) or _IN_TENANT.fullmatch(text)
    if not match:
        return None
    subscription, namespace, rest = match.groups()
    segments, provider = rest.split("/")[1:], f"/providers/{namespace}"
    top = subscription or (provider if is_namespace(provider) else "/")
    parent = top if len(segments) == 2 else text.rsplit("/", 2)[0]
    resource_type = "/".join([namespace, *segments[::2]])
    return ResourceId(text, subscription.rpartition("/")[2], "", resource_type, segments[-1], parent)


def scope_in_path(prefix: str) -> str:
    """The scope that a request means by what precedes `/providers/Microsoft.Authorization`."""
    if prefix.lower().startswith(f"{SUBSCRIPTION_ALIAS}/".lower()):
        return prefix[len(SUBSCRIPTION_ALIAS) :]
    return prefix or "/"


def subscription_of(scope: str) -> str:
    """`/subscriptions/{id}`, or nothing for a scope above every subscription."""
    match = _SUBSCRIPTION.match(scope)
    return match[0].lower() if match else ""


def is_management_group(scope: str) -> bool:
    return scope.lower().rpartition("/")[0] == MANAGEMENT_GROUPS.lower()


def role_guid(role_definition_id: str) -> str | None:
    """Any scope may precede a role's path, or none."""
    match = _ROLE.search(role_definition_id)
    return match[1].lower() if match else None


def role_definition_id(scope: str, guid: str) -> str:
    """The one spelling in which Azure answers, whichever it was sent."""
    return f"{subscription_of(scope)}{AUTHORIZATION}/roleDefinitions/{guid}"
