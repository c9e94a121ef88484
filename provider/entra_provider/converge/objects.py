"""Who owns a group, an application or an identity: we do if it bears our marker, and otherwise only if asked."""

from typing import Any

from entra_provider.azure.errors import Problem, Refusal
from entra_provider.converge.part import Holder, Marked, Object, Seen
from entra_provider.converge.settle import Settling, note_write, owed_since
from entra_provider.converge.verdicts import Verdict, if_readable
from entra_provider.converge.waiting import Wait, monotonic


def object_key(object_id: str) -> str:
    return f"object:{object_id.lower()}"


def hold(part: Object[Any], object_id: str, *, owned: bool) -> None:
    part.context.run.claims.stake(object_key(object_id), part.context.origin, part.label, held=True)
    part.memory["id"] = object_id
    part.context.record.owned = owned


async def acquire(wait: Wait, part: Marked[Any]) -> Seen:
    just_made = False
    if part.existing_id:
        _take_over(part, part.existing_id)
    else:
        just_made = await _Search(wait, part).run()
    note_write(wait)
    owed = [] if just_made else owed_since(part.assumed_of_existing(), part.wanted(), ())
    return await Settling(wait, just_made=just_made, owed=owed).run()


def _take_over(part: Marked[Any], object_id: str) -> None:
    hold(part, object_id, owned=False)
    part.context.report.notice(f"Took over {part.label} ({object_id}). Destroy will leave it in place.")


class _Search:
    """Makes the object, or finds the one that an interrupted run made."""

    def __init__(self, wait: Wait, part: Marked[Any]) -> None:
        self.wait = wait
        self.part = part
        self.origin = part.context.origin
        self.generation = -1
        self.refused_since: float | None = None
        self._next_generation()

    def _next_generation(self) -> None:
        self.generation += 1
        self.refused_since = None
        self.part.memory["marker"] = self.origin.marker(self.part.marked_name, self.generation)

    async def run(self) -> bool:
        """Returns whether the object is new."""
        await refuse_namesake(self.wait, self.part)
        while True:
            # Look first, since a create may overwrite whoever holds the key.
            refusal = None
            if await self.wait.read(self.part.holder) is None:
                answer = await self.wait.insist(self.part.create, [Verdict.EXISTS])
                if not isinstance(answer, Refusal):
                    hold(self.part, answer, owned=True)
                    return True
                refusal = answer
            if await self._step_past_the_bin():
                continue
            holder = await self.wait.agree(self.part.holder, self.wait.beyond_doubt)
            if holder and await self._accept(holder):
                return False
            if refusal and not holder:
                await self._await_unseen_holder(refusal)

    async def _step_past_the_bin(self) -> bool:
        retired = await self.wait.read(lambda: if_readable(self.part.retired_markers())) or set()
        stepped = self.part.marker in retired
        while self.part.marker in retired:
            self._next_generation()
        return stepped

    async def _await_unseen_holder(self, refusal: Refusal) -> None:
        self.refused_since = self.refused_since or monotonic()
        if monotonic() - self.refused_since <= self.wait.window:
            await self.wait.pause(f"{refusal}, but no read shows what has the name")
        elif self.part.keyed_by_marker:
            self._next_generation()  # no live object has it, so it is in a bin that we cannot list
        else:
            raise self.wait.failure(
                str(refusal), "Something that we cannot see has that name. Choose another."
            )

    async def _accept(self, holder: Holder) -> bool:
        """Takes the holder, or moves on to the next key, or refuses."""
        claims, key = self.wait.run.claims, object_key(holder.id)
        is_marked = (holder.marker or "").startswith(self.origin.stack_mark)
        if not is_marked and self.part.takes_any_holder:
            _take_over(self.part, holder.id)
            return True
        if not is_marked:
            raise self._refusal(holder, "this stack did not make it")
        if not (self.wait.may_have_landed or claims.on(key) or key in claims.outgoing):
            # An alias may have moved the object to another resource, which has yet to be declared.
            await self.wait.let_others_speak()
        rival = claims.rival(key, self.origin)
        if rival or key in claims.outgoing:
            if not self.part.keyed_by_marker:
                owner = rival.name if rival else "the resource that is being replaced"
                raise Problem(
                    f"{self.origin.name}: {self.part.label} belongs to {owner}. Choose another name."
                )
            self._next_generation()
            return False
        if strangers := await self.wait.agree(lambda: self.part.strangers(holder.id), self.wait.enough):
            found = ", ".join(strangers[:5]) + (" and more" if len(strangers) > 5 else "")
            raise self._refusal(
                holder, f"although it bears our marker, it has what we did not put there: {found}"
            )
        hold(self.part, holder.id, owned=True)
        self.part.memory["marker"] = holder.marker
        if not self.wait.may_have_landed:
            self.part.context.report.notice(f"Resumed {self.part.label}, which this stack made earlier.")
        return True

    def _refusal(self, holder: Holder, why: str) -> Problem:
        return Problem(
            f"{self.origin.name}: {self.part.label} already exists, and {why}.\n"
            f'  To take it over as it is, pass existing_id="{holder.id}". '
            "If you renamed the resource, give it an alias. Otherwise choose another name."
        )


async def refuse_namesake(wait: Wait, part: Marked[Any]) -> None:
    if namesake := await wait.confirm(part.namesake):
        raise Problem(
            f"{part.context.origin.name}: {part.label} already exists, and prevent_duplicate_names is set.\n"
            f'  To take it over, pass existing_id="{namesake}". Otherwise choose another name.'
        )
