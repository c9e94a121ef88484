"""Stops a policy that would lock somebody out: in the preview, and again before each write, when all is known."""

from dataclasses import replace
from typing import TYPE_CHECKING

from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.error_table.conditional_access import NOT_CHECKED, WOULD_LOCK_OUT
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection import preflight
from entra_provider.converge.inspection.names import Names
from entra_provider.converge.ownership.search import with_id
from entra_provider.converge.program.declared import might_declare, whole_manifest
from entra_provider.endpoints.directory import GROUP_MEMBERS
from entra_provider.resources.conditional_access.lockout import (
    Directory,
    Lockout,
    can_stop_administrators,
    lockout_by,
)
from entra_provider.resources.conditional_access.policy_inputs import ConditionalAccessPolicyInputs, Party
from entra_provider.resources.conditional_access.policy_wire import in_full
from entra_provider.resources.references import key_of_link
from entra_provider.values.compare import differences, same
from entra_provider.values.model import Values, has_unknown

if TYPE_CHECKING:
    from entra_provider.resources.conditional_access.policy import ConditionalAccessPolicy

_EVIDENTLY_NOT_LOCKED_OUT: tuple[Party, ...] = ("everybody", "deployer")
"""By a policy that is taken over as it is: it is in force, and somebody is signed in."""


async def refuse_in_check(policy: "ConditionalAccessPolicy", before: Values) -> None:
    """`before` has the inputs of the last `up`. A policy that is declared as it was then is not judged again."""
    inputs, declared = policy.inputs, policy.inputs.declared()
    earlier = policy.Inputs.stored(before).declared() if before else {}
    if before and not has_unknown(declared) and same(earlier, declared):
        return
    ignoring = () if inputs.existing_id is None else _EVIDENTLY_NOT_LOCKED_OUT
    found = await lockout_by(inputs, Directory(), ignoring=ignoring)
    if not found and _depends_on_the_tenant(inputs) and _is_the_time_to_ask(policy, earlier):
        found = await preflight.ask(policy, lambda wait: _in_the_tenant(wait, policy), must=True)
    if found:
        what = found.what
        named = await preflight.ask(policy, lambda wait: Names(wait).in_text(what)) if found.members else None
        raise preflight.CannotSucceed(str(replace(found, what=named or what)))


def _depends_on_the_tenant(inputs: ConditionalAccessPolicyInputs) -> bool:
    has_somebody_to_ask_about = inputs.emergency_accounts is not None or "block" in inputs.built_in_controls
    return has_somebody_to_ask_about and can_stop_administrators(inputs)


def _is_the_time_to_ask(policy: "ConditionalAccessPolicy", earlier: Values) -> bool:
    """`up` asks before it writes. But it writes nothing to a policy that only gets a new emergency account."""
    if policy.context.run.stack.manifest().is_preview:
        return True
    return (
        not differences(policy.desired(), in_full(earlier))
        if earlier
        else policy.inputs.existing_id is not None
    )


async def _in_the_tenant(wait: Wait, policy: "ConditionalAccessPolicy") -> Lockout | None:
    ignoring = _EVIDENTLY_NOT_LOCKED_OUT if await _changes_nothing(wait, policy) else ()
    found = await wait.confirm(lambda: lockout_by(policy.inputs, Directory(policy.graph), ignoring=ignoring))
    if not (found and found.groups and await _may_be_lifted(wait, found)):
        return found
    if wait.run.stack.manifest().is_preview:
        policy.context.report.notice(
            "Whether it locks anybody out depends on this run. `up` checks before it writes."
        )
    return None


async def _changes_nothing(wait: Wait, policy: "ConditionalAccessPolicy") -> bool:
    if not (existing_id := policy.inputs.existing_id) or has_unknown(policy.inputs.declared()):
        return False
    observed = await wait.read(with_id(policy, existing_id).observe)
    return observed is not None and not differences(policy.desired(), observed.values)


async def _may_be_lifted(wait: Wait, lockout: Lockout) -> bool:
    """Whether the program declares a membership that the tenant does not have yet."""
    if lockout.members:
        keys = [
            key_of_link(GROUP_MEMBERS, group, member)
            for group in lockout.groups
            for member in lockout.members
        ]
        return bool(await might_declare(wait, keys))
    declarations = (await whole_manifest(wait)).declarations.values()
    return any(each.kind == "GroupMember" or each.inputs.get("members") for each in declarations)


async def refuse_before_write(policy: "ConditionalAccessPolicy") -> None:
    """A membership that this run has just made may not show yet, so the lifecycle is asked to try again."""
    inputs = ConditionalAccessPolicyInputs.stored(policy.inputs.declared() | policy.desired())
    try:
        found = await lockout_by(inputs, Directory(policy.graph))
    except ApiError as error:
        if (
            classify(error).error_class is ErrorClass.UNKNOWN
        ):  # which would pass for a create that may have landed
            raise ApiError(409, NOT_CHECKED, str(error)) from None
        raise
    if found and found.groups:
        raise ApiError(409, WOULD_LOCK_OUT, str(found))
    if found:
        raise Problem(f"{policy.context.origin.name} was not written: {found}")
