"""Decides what an exclusive list must spare, because another resource has it, declares it or may declare it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import Exclusive, links_of
from entra_provider.converge.interfaces import KeyInId
from entra_provider.converge.program.declared import (
    Claimant,
    Strength,
    claimants_of,
    might_declare,
    whole_manifest,
)
from entra_provider.converge.program.stack import Snapshot, Stored
from entra_provider.converge.resource import Resource

LONGEST_WAIT_S = 120
"""For the rest of the program. A gateway that takes an hour must not delay a revocation for that long."""


@dataclass
class Spared:
    declared: set[str] = field(default_factory=set)
    undecided: dict[str, str] = field(default_factory=dict)
    """By key, why this run cannot tell."""


async def _snapshot(wait: Wait) -> Snapshot:
    origin = wait.resource.context.origin
    if (snapshot := await wait.run.stack.snapshot(origin.urn)) is None:
        raise Problem(
            f"{origin.name}: without the stack's state, an exclusive list cannot tell what was added by hand from "
            "what another resource has. Put `pulumi` on PATH, and run the command again."
        )
    return snapshot


async def keys_in_state(wait: Wait) -> set[str]:
    """The grants on this object that other resources have in state, whether or not the program still declares them.

    Their own delete revokes them. If we did and the run then failed, a revert would find no difference to repair.
    """
    resource, urn = wait.resource, wait.resource.context.origin.urn
    is_in_state = wait.deadline.operation != "create"
    return {
        key
        for stored in (await _snapshot(wait)).resources
        if resource.id in stored.id.lower()
        if not (is_in_state and stored.urn == urn and not stored.is_replaced)
        for key in _keys_of(stored, resource)
    }


def _keys_of(stored: Stored, resource: Resource) -> Collection[str]:
    """A grant's key comes from its id, since its inputs may be encrypted."""
    kind = resource.context.run.kind(stored.kind)
    if kind is type(resource):  # the same group, under the name that it had before a rename
        return links_of(kind(resource.context, kind.Inputs.stored(stored.values))).keys()
    return [kind.key_in(stored.id) if issubclass(kind, KeyInId) else stored.id]


async def spared_by_program(wait: Wait, keys: Collection[str]) -> Spared:
    """For a create or an update, and for keys that no resource has in state."""
    if not keys:
        return Spared()
    claimants = await _claimants(wait, keys)
    spared = Spared({key for key, each in claimants.items() if each.strength > Strength.PERHAPS})
    unsure = await _unsure_again(wait, [key for key in claimants if key not in spared.declared])
    earlier, obstacle = wait.resource.context.record.undecided, await _why_incomplete(wait)
    for key in keys:
        if key in unsure:
            spared.undecided[key] = (
                f"{claimants[key].title} may declare it with a value that is not known yet"
            )
        elif obstacle and key not in spared.declared and key not in earlier:
            spared.undecided[key] = obstacle
    return spared


async def _claimants(wait: Wait, keys: Collection[str]) -> dict[str, Claimant]:
    claimants = await claimants_of(_for_a_while(wait), keys)
    if _are_all_certain(claimants, keys):
        return claimants
    run, give_up_at = wait.run, monotonic() + min(LONGEST_WAIT_S, wait.deadline.left / 4)
    # A callback of `apply` may declare more, once the resource that it waits for is done.
    wait.resource.context.report.status("waiting for the rest of the program to be declared")
    await run.claims.wait_until_idle(give_up_at - monotonic(), lambda: run.is_cancelled)
    while _is_another_provider_at_work(wait) and monotonic() < give_up_at and not run.is_cancelled:
        await run.sleep(0.5)
    return await claimants_of(_for_a_while(wait), keys)


def _for_a_while(wait: Wait) -> Wait:
    deadline = Deadline(wait.deadline.operation, monotonic(), min(LONGEST_WAIT_S, wait.deadline.left))
    return Wait(wait.resource, deadline, wait.goal)


def _are_all_certain(claimants: dict[str, Claimant], keys: Collection[str]) -> bool:
    return all(key in claimants and claimants[key].strength > Strength.PERHAPS for key in keys)


def _is_another_provider_at_work(wait: Wait) -> bool:
    """Another group does not count, since it may be waiting here too."""
    manifest = wait.run.stack.manifest()
    return not manifest.failures and any(
        each.is_checked and not each.answered and not wait.run.kind(each.kind).Inputs.annotated(Exclusive)
        for each in manifest.declarations.values()
        if each.urn not in wait.run.claims.resources
    )


async def _unsure_again(wait: Wait, keys: Collection[str]) -> set[str]:
    """Of keys with an uncertain claim, those that stay undecided.

    A `GroupMember` may get its member through `group.id.apply(...)`, so that no update of the group ever knows it.
    If an earlier `up` has left the key undecided and that resource is in state by now, state shows what it names.
    """
    earlier = set(keys).intersection(wait.resource.context.record.undecided)
    if not earlier:
        return set(keys)
    in_state = {each.title for each in (await _snapshot(wait)).live}
    by_new_resources = {key for key, title in await might_declare(wait, earlier) if title not in in_state}
    return set(keys) - earlier | by_new_resources


async def _why_incomplete(wait: Wait) -> str | None:
    manifest = await whole_manifest(wait)
    if manifest.failures:
        return f"{min(manifest.failures.values())} failed, and what waits for it may declare it"
    return None if manifest.is_complete else "the program has not told all that it declares"


async def has_spared_for_nobody(wait: Wait) -> bool:
    """For a diff: whether something was spared for a resource that the program no longer has."""
    spared = set(wait.resource.context.record.spared)
    claims = await might_declare(wait, spared)
    if spared - {key for key, _ in claims}:
        return True
    unsure = spared - {key for (key, _), strength in claims.items() if strength > Strength.PERHAPS}
    return bool(unsure) and not unsure <= await keys_in_state(wait)
