"""Roles that a killed create left outside state, and that name an entity which is about to be deleted.

The next `up` usually adopts such a role. It cannot once the entity is replaced again or destroyed, since no resource
then has the old id. Azure keeps the role after the delete, and a restore of the entity would bring it back in force.
The engine keeps the inputs of a create that never returned, so those say exactly what to revoke.
"""

from collections.abc import Collection
from dataclasses import replace

from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.polling import summary_of
from entra_provider.converge.consistency.starting import begin
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.context import Context
from entra_provider.converge.inputs import resolve_role, role_inputs
from entra_provider.converge.inspection.forecast import Action, Forecast, of_link, wait_for
from entra_provider.converge.ownership import narrowed
from entra_provider.converge.ownership.adopted import Adopted, Grant, revoke
from entra_provider.converge.program.declared import Strength, claimants_of
from entra_provider.converge.program.stack import kind_of
from entra_provider.converge.properties import inputs_in, secrets_in
from entra_provider.converge.secrecy import texts
from entra_provider.converge.state.record import Origin, Record
from entra_provider.values.model import FIXED, Values

_WHY = "a killed run left it outside state"


async def revoke_all(wait: Wait, object_ids: Collection[str]) -> None:
    """Call it before the delete: PIM removes nothing of a principal that is gone."""
    for role in await _naming(wait.resource.context, object_ids):
        try:
            await _revoke(wait_for(role, wait), role)
        except Problem as problem:
            if wait.deadline.left <= 0:
                raise
            # The role's resource may have had another provider, with permissions that this one lacks.
            role.context.report.warning(
                f"A killed run may have left {role.label}, and it could not be revoked. "
                f"If it exists, revoke it by hand. {summary_of(problem)}"
            )


async def forecast_all(wait: Wait, object_ids: Collection[str]) -> list[Forecast]:
    found = []
    for role in await _naming(wait.resource.context, object_ids):
        try:
            found += await _forecast(wait_for(role, wait), role)
        except Problem:
            found.append(
                of_link(Action.UNKNOWN, role, "a killed run may have left it, and it cannot be read")
            )
    return found


async def _naming(context: Context, object_ids: Collection[str]) -> list[Grant]:
    def is_role(urn: str) -> bool:
        ownership = context.run.kind(kind_of(urn)).ownership
        return isinstance(ownership, Adopted) and ownership.is_role

    pending = await context.run.stack.pending_inputs(context.origin.urn, is_role)
    roles = (_as_created(context, props) for props in pending)
    return [role for role in roles if not _ids_in(role).isdisjoint(each.lower() for each in object_ids)]


def _as_created(context: Context, props: Values) -> Grant:
    origin = Origin.of(props)
    kind = context.run.kind(origin.kind)
    context.report.mask.learn(secrets_in(kind, props))
    record = Record(tenant=context.record.tenant, memory=kind.memory_type(), unfinished="create")
    own = Context(context.run, origin, record, context.report, kind.permissions, context.began)
    role = kind(own, kind.Inputs.stored(inputs_in(props)))
    assert isinstance(role, Grant)
    return role


def _ids_in(role: Grant) -> set[str]:
    """Its principal, its scope and its role. A scope such as `/administrativeUnits/{id}` ends in the id."""
    named = [getattr(role.inputs, name) for name in role.Inputs.having(FIXED)]
    return {text.rpartition("/")[2].lower() for text in texts(named)}


async def _prepare(wait: Wait, role: Grant) -> bool:
    """Returns whether it can exist, which it cannot if there is no such role."""
    context = role.context
    await begin(role, wait.deadline.operation)
    await wait.read(lambda: resolve_role(role))
    context.record.set_unsure(role.key, True)
    # Nothing says whether the create made it, and for the caller's own role a mistake is a lock-out.
    context.record.set_adopted(role.key, context.is_caller(role.principal))
    return bool(role.memory.role or not role_inputs(role))


async def _revoke(wait: Wait, role: Grant) -> None:
    if not await _prepare(wait, role):
        return
    record = role.context.record
    # The engine does not note when the run was killed. It was before this run read the state.
    record.written = role.now - wait.run.stack.snapshot_age_s
    async with locked(role, wait.deadline, f"{role.label} removed") as own:
        if role.key in own.run.removed:
            return
        await narrowed.revoke_widened(own)
        if await _is_declared(own, role):
            return
        if await own.await_unanswered(lambda: own.read(role.observe), record.written, "a killed create"):
            await revoke(own, role)
        if role.key in own.run.removed:
            role.context.report.notice(f"Revoked {role.label}: {_WHY}.")


async def _is_declared(wait: Wait, role: Grant) -> bool:
    """An id that is not known yet does not count. It is the successor's, as under `--replace` with `--target`."""
    keys = [role.key, *(await wait.read(role.other_keys) or ())]
    return any(each.strength > Strength.PERHAPS for each in (await claimants_of(wait, keys)).values())


async def _forecast(wait: Wait, role: Grant) -> list[Forecast]:
    if not await _prepare(wait, role) or role.key in wait.run.removed:
        return []
    found = await role.ownership.forecast_release(wait, role)
    if found.action is not Action.REVOKE:
        return found.links
    wait.run.removed.add(role.key)  # a custom role that it names can then be deleted
    return [replace(of_link(Action.REVOKE, role, _WHY), warnings=found.warnings), *found.links]
