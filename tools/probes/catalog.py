"""Every probe, and the claims that no probe can test."""

from types import ModuleType
from typing import NamedTuple

from tools.probes.areas import (
    applications,
    certificates,
    claims,
    conditional_access,
    consents,
    directory,
    entra_roles,
    groups,
    lag,
    licenses,
    locations,
    manifests,
    policies,
    resources,
    schedules,
    units,
    users,
)
from tools.probes.probe import Probe


def _probes_in(*modules: ModuleType) -> tuple[Probe, ...]:
    return tuple(each for module in modules for each in vars(module).values() if isinstance(each, Probe))


LAG = _probes_in(lag)
# Probes start in this order, so those that wait longest come first.
PROBES = (
    *_probes_in(schedules, policies, entra_roles),
    *LAG,
    *_probes_in(conditional_access, certificates),
    *_probes_in(resources, users, groups, directory, applications, manifests, units, locations),
    *_probes_in(consents, claims, licenses),
)


class Untestable(NamedTuple):
    claims: tuple[str, ...]
    statement: str
    reason: str


_GATEWAY = "takes an API Management service, which is billed and needs up to an hour for each change"

UNTESTABLE = (
    Untestable(
        ("BlockEveryonePolicy",),
        "A policy that blocks all users is refused unless it excludes a user, a group or a role.",
        "takes a policy that would lock the tenant out if anybody enabled it",
    ),
    Untestable(
        ("lost_reply", "lost_reply_5xx"),
        "A write can be carried out although its reply is lost, or is a 5xx.",
        "no request can cause it",
    ),
    Untestable(
        ("All the requests of one `$batch`",),
        "All the requests of one `$batch` go to the same replica.",
        "no reply says which replica gave it; the provider assumes the worst, and gains nothing if this is wrong",
    ),
    Untestable(
        ("management_group_policy_unlisted",),
        "At a management group, a role's policy is not listed until the role's first request there.",
        "takes a new management group, which changes the tenant's hierarchy",
    ),
    Untestable(
        ("The list of subscriptions has those",),
        "The list of subscriptions silently leaves out those in which the caller has no role.",
        "takes a second principal, who knows what the first cannot see",
    ),
    Untestable(
        ("That another image gets another URL",),
        "An application's `logoUrl` changes when another image is uploaded.",
        "takes a request that is not JSON, which the probes cannot send",
    ),
    Untestable(
        ("The delete of a custom Azure role is still refused",),
        "Azure goes on refusing the delete of a custom role for a while after its last assignment has gone.",
        "takes a custom Azure role, which would outlive the resource group that the clean-up deletes",
    ),
    Untestable(
        ("operation_failed",),
        "What a failed operation leaves behind on a host.",
        "no request can cause it",
    ),
    Untestable(
        ("apim_identity_ignored", "apim_network_ignored"),
        "API Management can report success for a change of identity or network, and change nothing.",
        _GATEWAY,
    ),
    Untestable(
        (
            "Only the Developer and Premium tiers move into a network",
            "The same is assumed of a public address",
        ),
        "The error codes with which API Management refuses a network, and the right that a public address takes.",
        _GATEWAY,
    ),
)
