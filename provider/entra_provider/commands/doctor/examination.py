"""Reads what the signed-in principal has, and compares it with what each resource needs."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from entra_provider.azure import ids
from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.errors import Problem
from entra_provider.azure.needs import Need
from entra_provider.azure.permissions import Gap, gap_in_roles, gap_in_token, may_lack_role
from entra_provider.azure.session import Azure
from entra_provider.azure.tokens import Caller
from entra_provider.azure.transport import Json
from entra_provider.commands.doctor.stack import Subject
from entra_provider.converge.consistency.pacing import Pacing
from entra_provider.converge.consistency.polling import Failure, Poller
from entra_provider.converge.secrecy import Silent
from entra_provider.endpoints.arm import OWN_PERMISSIONS

LICENCE = "Microsoft Entra ID P2 or Governance"

_PLANS_WITH_PIM = ("aad_premium_p2", "entra_identity_governance")
_PATIENCE_S = 10
"""Short, because "could not tell" is an answer, and somebody is waiting for it."""


@dataclass(frozen=True)
class Unread:
    """Stands for what could not be read."""

    why: str


@dataclass
class Standing:
    """Of one subject. With nothing lacking and nothing in doubt, it is ready."""

    subject: Subject
    lacks: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What it does without, or needs only for arguments that may not be used."""
    lacks_consent: bool = False
    """Whether a Graph permission is among what it lacks."""


@dataclass
class Findings:
    azure: Azure
    caller: Caller
    scope: str
    """Where Azure roles are read, unless a resource's arguments say where it is."""
    roles: dict[str, list[Json] | Unread] = field(default_factory=dict)
    """By scope, what each of the principal's Azure roles allows there."""
    licensed: bool | Unread | None = None
    """None if nothing needs the licence."""
    standings: list[Standing] = field(default_factory=list)


async def examine(azure: Azure, subjects: Sequence[Subject], scope: str = "") -> Findings:
    scope = scope or (azure.subscription_id and f"/subscriptions/{azure.subscription_id}")
    findings = Findings(azure, await azure.graph.caller(), scope)
    if any(subject.needs.licence for subject in subjects):
        findings.licensed = await _licensed(azure)
    findings.standings = [await _standing(findings, subject) for subject in subjects]
    return findings


async def _standing(findings: Findings, subject: Subject) -> Standing:
    standing, needs = Standing(subject), subject.needs
    for need in needs.all:
        gap = await _gap_in_azure(findings, need) if need.is_action else gap_in_token(findings.caller, need)
        if gap:
            _note(standing, gap)
    if may_lack_role(findings.caller, needs):
        standing.doubts.append(f"depends on the user's Entra roles: it takes one such as {needs.user_role}")
    if needs.licence and findings.licensed is False:
        standing.lacks.append(f"a licence for {LICENCE}")
    elif needs.licence and isinstance(findings.licensed, Unread):
        standing.doubts.append("depends on the licence")
    return standing


def _note(standing: Standing, gap: Gap) -> None:
    need, is_general = gap.need, not standing.subject.name
    if need.optional or (is_general and need.given):
        if not gap.depends_on:
            standing.remarks.append(f"{'would use' if need.optional else 'needs'} {need.describe()}")
    elif gap.depends_on:
        standing.doubts.append(f"depends on {gap.depends_on}")
    elif need.condition():
        standing.doubts.append(f"needs {need.describe()}")
    else:
        standing.lacks.append(need.title())
        standing.lacks_consent |= not (need.is_action or need.is_role)


async def _gap_in_azure(findings: Findings, need: Need) -> Gap | None:
    own_scope = need.scope_in(findings.azure.subscription_id)
    # What is not made yet will inherit the roles of what it is made in.
    for scope in ids.with_parents(own_scope) if own_scope else [findings.scope]:
        if scope not in findings.roles:
            findings.roles[scope] = await _roles(findings.azure, scope)
        if isinstance(roles := findings.roles[scope], list):
            gap = gap_in_roles(roles, need)
            if gap and not gap.depends_on and need.scope is None:
                return Gap(need, f"{need.name} at a scope that only the run will know")
            return gap
    return Gap(need, f"the Azure roles at {own_scope}" if own_scope else "the Azure roles")


async def _roles(azure: Azure, scope: str) -> list[Json] | Unread:
    if not scope:
        return Unread("there is no subscription. Set ARM_SUBSCRIPTION_ID, or give --scope")
    return await _read(
        lambda: OWN_PERMISSIONS.list(azure.arm, scope),
        "Either the scope is wrong, or the signed-in principal has no role there",
    )


async def _licensed(azure: Azure) -> bool | Unread:
    products = await _read(
        lambda: azure.graph.list("/v1.0/subscribedSkus"), "Reading it takes LicenseAssignment.Read.All"
    )
    if isinstance(products, Unread):
        return products
    return any(
        str(plan.get("servicePlanName")).lower() in _PLANS_WITH_PIM
        for product in products
        # `Warning` is the grace period after a subscription ends.
        if product.get("capabilityStatus") in (None, "Enabled", "Warning")
        for plan in product.get("servicePlans") or []
    )


async def _read(listing: Callable[[], Awaitable[list[Json]]], if_refused: str) -> list[Json] | Unread:
    poller = Poller(
        Pacing(), Deadline("read", monotonic(), _PATIENCE_S), Silent(), title="doctor", goal="a list"
    )
    try:
        rows = await poller.require(lambda: if_readable(listing()))
    except Problem as problem:
        why = problem.last_seen if isinstance(problem, Failure) else str(problem)
        return Unread(why.partition("\n")[0].rstrip("."))
    return Unread(f"Azure would not show it. {if_refused}") if rows is None else rows
