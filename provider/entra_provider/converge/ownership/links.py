"""The ids that a resource lists, such as a group's members. Each is a grant that succeeds or fails by itself."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from entra_provider.azure.error_table import LAST_OWNER, classify
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.waiting import Deadline, Failure, Wait, turn
from entra_provider.converge.ownership import adopted as grants
from entra_provider.converge.program.declared import Strength
from entra_provider.converge.program.keeping import kept_by_delete, kept_by_update
from entra_provider.converge.resource import Grant, Resource
from entra_provider.values.compare import first_few
from entra_provider.values.model import Model

MOST_FAILURES_NAMED = 50

Link = Grant[Any]


async def failures_of(links: Iterable[Link], act: Callable[[Link], Awaitable[object]]) -> dict[str, Problem]:
    """Acts on all at once, and lets each end."""
    links = list(links)
    outcomes = await asyncio.gather(*map(act, links), return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException) and not isinstance(outcome, Problem):
            raise outcome
    return {link.key: each for link, each in zip(links, outcomes, strict=True) if isinstance(each, Problem)}


def raise_all(problems: Iterable[Problem]) -> None:
    """The first in full, and a line for each other."""
    problems = list(problems)
    if len(problems) == 1:
        raise problems[0]
    if problems:
        gists = [each.gist if isinstance(each, Failure) else str(each) for each in problems[1:]]
        lines = first_few(gists, "\n             ", MOST_FAILURES_NAMED)
        raise Problem(f"{problems[0]}\n  also:      {lines}")


def with_handed_over(resource: Resource[Any]) -> Model:
    """Its inputs, with the ids that left a list for a resource that may never have been created."""
    lists = {
        name: [*(getattr(resource.inputs, name) or []), *ids]
        for name, ids in resource.context.record.handed_over.items()
    }
    return resource.Inputs.stored(resource.inputs.declared() | lists)


async def forget_what_was_taken(resource: Resource[Any]) -> None:
    """A resource that is in state has the link, and its own delete decides what becomes of it."""
    record = resource.context.record
    if record.handed_over and (
        snapshot := await resource.context.run.stack.snapshot(resource.context.origin.urn)
    ):
        titles = {each.title for each in snapshot.resources}
        waiting = {
            name: {item: title for item, title in ids.items() if title not in titles}
            for name, ids in record.handed_over.items()
        }
        record.handed_over = {name: ids for name, ids in waiting.items() if ids}


def listed(resource: Resource[Any]) -> dict[str, tuple[str, str]]:
    """By key, the input and the id of all that it lists."""
    return {
        resource.key_of_listed(name, item): (name, item)
        for name in resource.listed_fields
        for item in getattr(resource.inputs, name) or []
    }


async def hand_over(old: Resource[Any], new: Resource[Any], deadline: Deadline) -> None:
    """Spares what left a list and is declared elsewhere, and notes it until that resource is in state."""
    context, staying = new.context, listed(new)
    leaving = {key: entry for key, entry in listed(old).items() if key not in staying}
    labels = {key: f"{item} in {name} of {old.label}" for key, (name, item) in leaving.items()}
    kept = await kept_by_update(Wait(new, deadline), labels)
    context.kept |= kept.keys()
    context.record.handed_over = {}
    for key, claimant in kept.items():
        if claimant.strength < Strength.IN_STATE:
            name, item = leaving[key]
            context.record.handed_over.setdefault(name, {})[item] = claimant.title


class Changes:
    """Removals go first where they can, so that no failure of an add holds one up."""

    def __init__(self, old: Resource[Any] | None, new: Resource[Any], deadline: Deadline) -> None:
        self.context, self.deadline = new.context, deadline
        before, self.desired = old.links() if old else {}, new.links()
        self.is_new = old is None and self.context.record.owned
        self.coming = [
            link
            for key, link in self.desired.items()
            if key not in before or self.context.record.is_unsure(key)
        ]
        self.going = [
            link for key, link in before.items() if key not in self.desired.keys() | self.context.kept
        ]
        self.staying = {type(link) for key, link in self.desired.items() if key in before}

    async def remove_first(self) -> None:
        """What fails is tried again by `finish`: a dynamic group loses no member until it is converted."""
        first = (link for link in self.going if link.may_go_first(has_others=type(link) in self.staying))
        await failures_of(first, self._remove)

    async def finish(self) -> None:
        kinds = dict.fromkeys(type(link) for link in (*self.coming, *self.going))
        outcomes = await asyncio.gather(*map(self._finish, kinds))
        raise_all(problem for problems in outcomes for problem in problems)

    async def _finish(self, kind: type[Link]) -> list[Problem]:
        confirmed = self.context.ledger.confirmed
        not_added = await failures_of((link for link in self.coming if type(link) is kind), self._add)
        left = (link for link in self.going if type(link) is kind and link.key not in confirmed)
        return [*not_added.values(), *(await failures_of(left, self._remove)).values()]

    async def _add(self, link: Link) -> None:
        async with turn(link, self.deadline) as wait:
            await grants.grant(wait, link, parent_is_new=self.is_new)
            self.context.ledger.confirmed.add(link.key)
            if link.key in wait.run.found_gone:
                await subjects.warn_if_disabled(wait, link.principal)

    async def _remove(self, link: Link) -> None:
        await _revoke(link, self.deadline)
        self.context.ledger.confirmed.add(link.key)


async def _revoke(link: Link, deadline: Deadline) -> None:
    async with turn(link, deadline, f"{link.label} removed") as wait:
        await grants.revoke(wait, link)


async def release(resource: Resource[Any], deadline: Deadline) -> None:
    """Revokes the links of an object that stays."""

    async def revoke_if_allowed(link: Link) -> None:
        try:
            await _revoke(link, deadline)
        except Problem as problem:
            # That must not block a destroy for ever.
            if not (isinstance(problem.__cause__, ApiError) and classify(problem.__cause__) is LAST_OWNER):
                raise
            link.context.report.warning(f"Left {link.label}: Azure does not remove a group's last owner.")

    links = resource.links()
    kept = await kept_by_delete(Wait(resource, deadline), {key: link.label for key, link in links.items()})
    raise_all(
        (await failures_of((links[key] for key in links if key not in kept), revoke_if_allowed)).values()
    )
