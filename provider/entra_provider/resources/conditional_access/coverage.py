"""Whether an enabled policy covers the authentication context that a PIM policy demands.

PIM cannot demand MFA beside a context. It falls back on MFA if no policy targets the context, but not if one does
and is disabled, report-only or for other users:
https://learn.microsoft.com/entra/id-governance/privileged-identity-management/pim-how-to-change-default-settings
"""

from entra_provider.azure.error_table import if_readable
from entra_provider.azure.permissions import may_have
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import resolve_role
from entra_provider.converge.inspection import preflight
from entra_provider.converge.inspection.names import Names
from entra_provider.converge.resource import Resource
from entra_provider.resources.conditional_access.listed import READ
from entra_provider.resources.conditional_access.policy import ConditionalAccessPolicy
from entra_provider.resources.conditional_access.policy_inputs import ENABLED
from entra_provider.values.compare import at
from entra_provider.values.model import NotKnownYet, Values, has_unknown

_IN_THE_TENANT = "conditional access policies"


def _targets(policy: Values, context_id: str) -> bool:
    return context_id in (
        at(policy, ("conditions", "applications", "included_authentication_contexts")) or ()
    )


def _covers(policy: Values, context_id: str) -> bool:
    """A role does not count, since whoever activates it does not hold it yet."""
    users = at(policy, ("conditions", "users")) or {}
    includes_somebody = (
        any(each != "None" for each in users.get("included_users") or ())
        or users.get("included_groups")
        or users.get("included_guests_or_external_users")
    )
    return _targets(policy, context_id) and policy["state"] == ENABLED and bool(includes_somebody)


async def _in_the_tenant(resource: Resource) -> list[Values] | None:
    """One list serves the run. None if the caller may not read it."""
    run = resource.context.run
    async with run.locks[_IN_THE_TENANT]:
        if _IN_THE_TENANT not in run.cache:
            may_read = may_have(await resource.graph.caller(), READ)
            listed = await if_readable(ConditionalAccessPolicy.list_all(resource.graph)) if may_read else None
            run.cache[_IN_THE_TENANT] = listed and [each.values for each in listed]
    policies: list[Values] | None = run.cache[_IN_THE_TENANT]
    return policies


def _warning(resource: Resource, context_id: str, policies: list[Values]) -> str:
    idle = sorted(each["display_name"] for each in policies if _targets(each, context_id))
    outcome = (
        f"'{idle[0]}' targets it and is not enforced for those who activate, so they are not even asked for MFA"
        if idle
        else "Until one does, activation asks only for MFA"
    )
    return (
        f"No enabled conditional access policy covers {context_id}, which {resource.label} demands. {outcome}. "
        "Enable one, and put it into this resource's depends_on."
    )


async def concern_about(resource: Resource, context_id: str) -> str | None:
    """For a refresh."""
    policies = await _in_the_tenant(resource)
    if policies is None or any(_covers(each, context_id) for each in policies):
        return None
    return _warning(resource, context_id, policies)


async def warn_in_check(resource: Resource, context_id: str, *, is_new: bool) -> None:
    """The policies that the program has declared so far count in place of the tenant's of the same name."""
    checked = resource.context.run.claims.resources.values()
    declared = [each.inputs.declared() for each in checked if isinstance(each, ConditionalAccessPolicy)]
    try:
        if any(_may_come_to_cover(each) or _covers(each, context_id) for each in declared):
            return
        if not (is_new or any(_targets(each, context_id) for each in declared)):
            return
    except NotKnownYet:
        return

    async def question(wait: Wait) -> None:
        if (others := await wait.read(lambda: _in_the_tenant(resource))) is not None:
            names = {each["display_name"] for each in declared}
            policies = [*declared, *(each for each in others if each["display_name"] not in names)]
            if not any(_covers(each, context_id) for each in policies):
                await wait.read(lambda: if_readable(resolve_role(wait.resource)))  # for its name in the label
                warning = _warning(wait.resource, context_id, policies)
                resource.context.report.warning(await Names(wait).in_text(warning))

    await preflight.ask(preflight.without_state(resource), question)


def _may_come_to_cover(policy: Values) -> bool:
    conditions = policy["conditions"]
    return has_unknown(conditions) and (
        not isinstance(conditions, dict) or has_unknown(conditions["applications"])
    )
