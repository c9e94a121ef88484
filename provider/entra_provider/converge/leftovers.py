"""What a killed run has left in the tenant. The engine's pending operations hold the inputs, and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from entra_provider.converge.compare import at, differences, leaves, satisfies, show
from entra_provider.converge.model import SECRET
from entra_provider.converge.part import Grant, Guest, Marked, Object, Part, Seen
from entra_provider.converge.verdicts import if_readable
from entra_provider.converge.waiting import Deadline, Wait

MOST_GENERATIONS = 100


@dataclass(frozen=True)
class Leftover:
    found: list[str] = field(default_factory=list)
    """How the tenant differs from state. Empty if it does not."""
    to_keep: str = ""
    to_undo: str = ""

    def masked(self, mask: Callable[[str], str]) -> "Leftover":
        return Leftover([mask(text) for text in self.found], mask(self.to_keep), mask(self.to_undo))


async def left_by(operation: str, old: Part[Any] | None, new: Part[Any], deadline: Deadline) -> Leftover:
    """`old` is the resource as state has it, if the operation was an update or a delete."""
    wait = Wait(new, deadline)
    if old is None:
        await wait.read(lambda: if_readable(new.prepare()))
        return await (_object_made(wait, new) if isinstance(new, Object) else _other_made(wait, new))
    return await (_deleted(wait, old) if operation == "deleting" else _updated(wait, old, new))


async def _look(wait: Wait, part: Part[Any]) -> Seen | None:
    """One read that shows it is enough, since the run may have been killed a moment ago."""
    for _ in range(wait.beyond_doubt):
        if seen := await wait.read(part.observe):
            return seen
    return None


async def _present(wait: Wait, links: list[Grant[Any]]) -> list[Grant[Any]]:
    return [link for link in links if await _look(wait, link)]


_RUN_AGAIN = "Run `pulumi up` with this resource declared as it was then"


async def _object_made(wait: Wait, part: Object[Any]) -> Leftover:
    if isinstance(part, Marked) and part.existing_id:
        part.memory["id"] = part.existing_id
        return await _updated(wait, None, part)
    if not await _find(wait, part):
        return Leftover()
    found = [f"{part.label} exists, as {part.id}", *_there(await _present(wait, list(part.links().values())))]
    if isinstance(part, Guest):
        return Leftover(
            found,
            f"{_RUN_AGAIN}. The guest then counts as reused, and destroy leaves them.",
            f"If they were not in the tenant before, delete the user {part.id} by hand.",
        )
    return Leftover(found, f"{_RUN_AGAIN}. It is resumed.", f"Delete {part.id} by hand.")


async def _find(wait: Wait, part: Object[Any]) -> bool:
    """Follows the marker's generations as a create does."""
    origin = part.context.origin
    snapshot = await wait.run.stack.snapshot(origin.urn)
    for generation in range(MOST_GENERATIONS):
        if isinstance(part, Marked):
            part.memory["marker"] = origin.marker(part.marked_name, generation)
        holder = await wait.agree(part.holder, wait.enough)
        is_stored = bool(holder and snapshot and snapshot.with_id(holder.id, origin.kind))
        is_marked = holder and (
            isinstance(part, Guest) or (holder.marker or "").startswith(origin.stack_mark)
        )
        if holder and is_marked and not is_stored:
            part.memory["id"] = holder.id
            return True
        if not (isinstance(part, Marked) and part.keyed_by_marker):
            return False
        if not (holder or await _is_in_the_bin(wait, part)):
            return False
    return False


async def _is_in_the_bin(wait: Wait, part: Marked[Any]) -> bool:
    retired = await wait.read(lambda: if_readable(part.retired_markers()))
    return retired is not None and part.marker in retired.values()


async def _other_made(wait: Wait, part: Part[Any]) -> Leftover:
    if not isinstance(part, Grant):
        return await _updated(wait, None, part)
    if not part.repeatable:
        part.memory["unanswered_at"] = 0
    if not (seen := await _look(wait, part)):
        return Leftover()
    if not part.repeatable:
        found = [part.describe(change) for change in differences(part.wanted(), seen.values)]
        return Leftover(found, "It cannot be kept.", f"{_RUN_AGAIN}, which removes it. Or remove it by hand.")
    snapshot = await wait.run.stack.snapshot(part.context.origin.urn)
    part.remember(seen)
    if snapshot and snapshot.with_id(part.id, part.context.origin.kind):
        return Leftover()
    return Leftover(
        [f"{part.label} exists, and is in no state"],
        f"{_RUN_AGAIN}. It is adopted.",
        "Unless it was there before, revoke it by hand. Or keep it as above, and then take it out of the program.",
    )


async def _updated(wait: Wait, old: Part[Any] | None, new: Part[Any]) -> Leftover:
    if not (seen := await _look(wait, new)):
        return Leftover()
    before = old.wanted() if old else {}
    hidden = (*new.Inputs.having(SECRET), *([] if old else ["request"]))
    doubt = "" if old else ", as declared. It may have been so before"
    found = [
        f"{'.'.join(path)} of {new.label} is {show(at(seen.values, path))}{doubt}"
        for path, value in leaves(new.wanted())
        if path[0] not in hidden and not satisfies(value, at(before, path))
        if not satisfies(at(before, path), at(seen.values, path))
        and (old or satisfies(value, at(seen.values, path)))
    ]
    stored, wanted = old.links() if old else {}, new.links()
    found += _there(await _present(wait, [link for key, link in wanted.items() if key not in stored]))
    found += await _removed(wait, [link for key, link in stored.items() if key not in wanted])
    rest = "take the edit back, and run `pulumi up --refresh`" if old else "set the values back"
    return Leftover(
        found,
        f"{_RUN_AGAIN}.",
        f"Revoke by hand what is in no state, unless it was there before. Then {rest}.",
    )


def _there(links: list[Grant[Any]]) -> list[str]:
    return [f"{link.label} exists, and is in no state" for link in links]


async def _removed(wait: Wait, parts: list[Any]) -> list[str]:
    present = await _present(wait, parts)
    return [f"{part.label} is gone, and state lists it" for part in parts if part not in present]


async def _deleted(wait: Wait, part: Part[Any]) -> Leftover:
    if not part.knows_its_id:
        return Leftover()
    found = await _removed(wait, [part]) or await _removed(wait, list(part.links().values()))
    if not found and not isinstance(part, Grant | Object) and (seen := await _look(wait, part)):
        found = [part.describe(change) for change in differences(part.wanted(), seen.values)]
    return Leftover(
        found, "Run the same command again.", "Run `pulumi up --refresh` with this resource declared."
    )
