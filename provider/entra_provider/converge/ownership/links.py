"""The ids that a resource lists, such as a group's members. Each is a grant that succeeds or fails by itself."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from itertools import starmap

from entra_provider.azure.deadline import Deadline
from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.polling import summary_of
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.context import Context
from entra_provider.converge.inputs import Links, items_of, links_in, links_of, listed_by
from entra_provider.converge.ownership.adopted import (
    MOST_ADOPTIONS_NAMED,
    Grant,
    grant,
    requirement_behind,
    revoke,
)
from entra_provider.converge.program.declared import Strength
from entra_provider.converge.program.keeping import kept_by_delete, kept_by_update
from entra_provider.converge.properties import declared_in
from entra_provider.converge.resource import Kind, Resource
from entra_provider.values.compare import first_few
from entra_provider.values.model import Model, Values

MOST_FAILURES_NAMED = 50
WAVE = 5_000
"""So many links are worked on at a time. Each takes about 20 KB meanwhile."""


async def failures_of(links: Iterable[Grant], act: Callable[[Grant], Awaitable[object]]) -> list[Problem]:
    """Acts on them side by side. A failure of one does not stop the others.

    A wave starts all at once, so that its links share their listings. It does not wait for the last tenth of the
    one before, which may have a wrong id that takes two minutes to fail.
    """
    # Not `Slots`: links share a deadline, so those that wait here would stop the clock of those that are stuck.
    starts: defaultdict[int, asyncio.Event] = defaultdict(asyncio.Event)
    starts[0].set()
    ended = 0

    async def in_turn(number: int, link: Grant) -> None:
        nonlocal ended
        await starts[number // WAVE].wait()
        try:
            await act(link)
        finally:
            ended += 1
            starts[(ended + WAVE // 10) // WAVE].set()

    outcomes = await asyncio.gather(*starmap(in_turn, enumerate(links)), return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException) and not isinstance(outcome, Problem):
            raise outcome
    return [outcome for outcome in outcomes if isinstance(outcome, Problem)]


def raise_all(problems: list[Problem]) -> None:
    """The first in full, and a line for each other."""
    if len(problems) == 1:
        raise problems[0]
    if problems:
        lines = first_few([summary_of(each) for each in problems[1:]], "\n             ", MOST_FAILURES_NAMED)
        raise Problem(f"{problems[0]}\n  also:      {lines}")


async def hand_over(old: Resource, new: Resource, deadline: Deadline) -> None:
    """Keeps an id that left a list if another resource declares it, such as a new `GroupMember`.

    That resource's create may never happen. So the id is noted in our record until the resource is in state.
    """
    context, staying = new.context, listed_by(new)
    leaving = {key: entry for key, entry in listed_by(old).items() if key not in staying}
    labels = {key: f"{item} in {name} of {old.label}" for key, (name, item) in leaving.items()}
    kept = await kept_by_update(Wait(new, deadline), labels)
    context.kept |= kept.keys()
    context.record.handed_over = {}
    for key, claimant in kept.items():
        if claimant.strength < Strength.IN_STATE:
            name, item = leaving[key]
            context.record.handed_over.setdefault(name, {})[item] = claimant.title


async def forget_received(resource: Resource) -> None:
    """Drops the note of each id that it handed over to a resource which is in state by now."""
    context, record = resource.context, resource.context.record
    if record.handed_over and (snapshot := await context.run.stack.snapshot(context.origin.urn)):
        titles = {each.title for each in snapshot.resources}
        waiting = {
            name: {item: title for item, title in ids.items() if title not in titles}
            for name, ids in record.handed_over.items()
        }
        record.handed_over = {name: ids for name, ids in waiting.items() if ids}


async def as_stored(kind: Kind, context: Context, state: Values) -> Resource:
    """The resource as state has it, with the links that it still answers for."""
    return kind(context, await _with_handed_over(kind(context, declared_in(kind, state))))


async def _with_handed_over(resource: Resource) -> Model:
    """Its inputs, with the ids that it handed over to a resource that is still not in state."""
    await forget_received(resource)
    handed_over = resource.context.record.handed_over
    lists = {name: [*items_of(resource, name), *ids] for name, ids in handed_over.items()}
    return resource.Inputs.stored(resource.inputs.declared() | lists)


class Changes:
    """The links to add and to remove. Removals go first where they can, so that a failing add cannot delay one."""

    def __init__(self, old: Resource | None, new: Resource, deadline: Deadline) -> None:
        self.context, self.deadline = new.context, deadline
        self.parent_is_new = old is None and self.context.record.owned
        self.coming: dict[str, list[Grant]] = {}
        self.going: dict[str, list[Grant]] = {}
        self.first: list[Grant] = []
        for name in new.Inputs.annotated(Links):
            self._compare(name, links_in(old, name) if old else {}, links_in(new, name))

    def _compare(self, name: str, before: dict[str, Grant], desired: dict[str, Grant]) -> None:
        is_unsure, staying = self.context.record.is_unsure, desired.keys() | self.context.kept
        if coming := [link for key, link in desired.items() if key not in before or is_unsure(key)]:
            self.coming[name] = coming
        if going := [link for key, link in before.items() if key not in staying]:
            self.going[name] = going
        has_others = not before.keys().isdisjoint(desired)
        self.first += [link for link in going if link.may_go_first(has_others=has_others)]

    async def remove_first(self) -> None:
        """What fails is tried again by `finish`: a dynamic group loses no member until it is converted."""
        await failures_of(self.first, self._remove)

    async def finish(self) -> None:
        outcomes = await asyncio.gather(*map(self._finish, self.coming | self.going))
        if (more := self.context.ledger.adoptions - MOST_ADOPTIONS_NAMED) > 0:
            self.context.report.notice(
                f"Adopted {more:,} more of those that it lists, which already existed. The stack now owns them."
            )
        raise_all([problem for problems in outcomes for problem in problems])

    async def _finish(self, name: str) -> list[Problem]:
        not_added = await failures_of(self.coming.get(name, []), self._add)
        left = [link for link in self.going.get(name, []) if link.key not in self.context.ledger.confirmed]
        return not_added + await failures_of(left, self._remove)

    async def _add(self, link: Grant) -> None:
        async with locked(link, self.deadline) as wait:
            await grant(wait, link, parent_is_new=self.parent_is_new)
            self.context.ledger.confirmed.add(link.key)
            if link.key in wait.run.found_gone:
                await subjects.warn_if_disabled(wait, link.principal)

    async def _remove(self, link: Grant) -> None:
        await _revoke(link, self.deadline)
        self.context.ledger.confirmed.add(link.key)


async def _revoke(link: Grant, deadline: Deadline) -> None:
    async with locked(link, deadline, f"{link.label} removed") as wait:
        await revoke(wait, link)


async def release(resource: Resource, deadline: Deadline) -> None:
    """Revokes the links of an entity that stays."""

    async def revoke_if_allowed(link: Grant) -> None:
        try:
            await _revoke(link, deadline)
        except Problem as problem:
            # A group's last owner can never be removed, and must not block every destroy.
            if not (required := requirement_behind(problem, link)):
                raise
            link.context.report.warning(f"Left {link.label}: {required.why}")

    links = links_of(resource)
    kept = await kept_by_delete(Wait(resource, deadline), {key: link.label for key, link in links.items()})
    raise_all(await failures_of((links[key] for key in links if key not in kept), revoke_if_allowed))
