"""Who owns a group, an application or an identity: we do if it bears our marker, and otherwise only if asked."""

from dataclasses import replace
from functools import partial
from typing import Any

from entra_provider.azure.errors import Problem, Refusal
from entra_provider.converge.claims import object_key
from entra_provider.converge.compare import differences, first_few
from entra_provider.converge.declared import Strength, claimants_of
from entra_provider.converge.model import Values
from entra_provider.converge.part import Holder, Marked, Object, Seen
from entra_provider.converge.removal import remove
from entra_provider.converge.settle import Settling, note_write, owed_since
from entra_provider.converge.stack import Stored
from entra_provider.converge.verdicts import ALREADY_THERE, PASSING, Verdict, if_readable, judge
from entra_provider.converge.waiting import Wait, monotonic


def hold(part: Object[Any], object_id: str, *, owned: bool) -> None:
    part.context.run.claims.stake(object_key(object_id), part.context.origin, part.label, held=True)
    part.memory["id"] = object_id
    part.context.record.owned = owned


async def is_live(wait: Wait, part: Object[Any], holder: Holder) -> bool:
    """After a cancelled destroy, every replica may still show what it deleted. Only a write's answer tells."""
    while True:
        try:
            await part.touch(holder.id)
        except Refusal as refusal:
            if judge(refusal).verdict is Verdict.MISSING:
                await wait.pause(f"reads show {part.label}, but a write does not find it")
                return False
            if judge(refusal).verdict in PASSING:
                await wait.bear(refusal)
                continue
        return True


async def acquire(wait: Wait, part: Marked[Any]) -> Seen:
    just_made = False
    if part.existing_id:
        hold(part, part.existing_id, owned=False)
    else:
        just_made = await _Search(wait, part).run()
    note_write(wait)
    owed = [] if just_made else owed_since(part.assumed_of_existing(), part.wanted(), ())
    settling = Settling(wait, just_made=just_made, owed=owed)
    seen = await settling.run()
    if not part.context.record.owned:
        part.context.report.notice(
            f"Took over {part.label} ({part.id}). Destroy will leave it in place.{settling.what_changed(seen)}"
        )
    return seen


def _with_id(part: Marked[Any], object_id: str) -> Marked[Any]:
    return _with_memory(part, part.memory | {"id": object_id})


def _with_memory(part: Marked[Any], memory: Values) -> Marked[Any]:
    record = replace(part.context.record, memory=memory)
    return type(part)(replace(part.context, record=record), part.want)


class _Search:
    """Makes the object, or finds the one that an interrupted run made."""

    def __init__(self, wait: Wait, part: Marked[Any]) -> None:
        self.wait = wait
        self.part = part
        self.origin = part.context.origin
        self.predecessor = wait.run.claims.predecessors.get(self.origin.urn)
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
            holder = await self.wait.read(self.part.holder)
            answer = None if holder else await self._create()
            if isinstance(answer, str):
                hold(self.part, answer, owned=True)
                self.wait.run.made.add(answer)
                return True
            has_live_holder = answer is not None and answer.code == ALREADY_THERE
            if not has_live_holder and await self._step_past_the_bin(holder):
                continue
            if answer and judge(answer).verdict is Verdict.PERMANENT:
                await self.wait.bear(answer)
            holder = await self.wait.agree(self.part.holder, self.wait.beyond_doubt)
            if holder and await self._accept(holder):
                return False
            if answer and not holder:
                await self._await_unseen_holder(answer)

    async def _create(self) -> str | Refusal:
        """The id, or a refusal. A mail nickname that is taken may be on a killed run's group of a later generation."""
        expected = [Verdict.EXISTS, Verdict.PERMANENT]
        return await self.wait.insist(self.part.create, expected, f"created {self.part.label}")

    async def _step_past_the_bin(self, holder: Holder | None) -> bool:
        """By one generation, since a live object may have the next marker although a deleted one has it too."""
        retired = await self.wait.read(lambda: if_readable(self.part.retired_markers())) or {}
        is_retired = holder.id in retired if holder else self.part.marker in retired.values()
        if is_retired:
            self._next_generation()
        return is_retired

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
        """Takes the holder, or clears the way for another attempt, or refuses."""
        is_marked = (holder.marker or "").startswith(self.origin.stack_mark)
        if not is_marked and self.part.takes_any_holder:
            hold(self.part, holder.id, owned=False)
            return True
        if not is_marked:
            raise self._refusal(holder, "this stack did not make it")
        if self.part.lags and holder.id in self.wait.run.removed:
            await self.wait.pause("a replica still shows the object that this replaces")
            return False
        stored = await self._entry_of(holder)
        if await self._is_taken(holder, stored):
            await self._make_way(holder, stored)
            return False
        if not (stored or self.wait.may_have_landed or await is_live(self.wait, self.part, holder)):
            return False
        if stored and await self._is_still(stored):
            self._inherit(stored.values)
        else:
            await self._refuse_strangers(holder)
            if self.predecessor and self.predecessor.context.record.has_placeholder_id:
                self._inherit(self.predecessor.want.declared())
        hold(self.part, holder.id, owned=True)
        self.part.memory["marker"] = holder.marker
        if not self.wait.may_have_landed:
            self.part.context.report.notice(f"Resumed {self.part.label}, which this stack made earlier.")
        return True

    def _inherit(self, earlier: Values) -> None:
        """So that a tag which the object's earlier resource declared, and this one does not, is removed."""
        if inherited := {name: earlier.get(name) for name in self.part.inherited_fields}:
            self.part.before = self.part.want.model_copy(update=inherited)

    async def _is_still(self, stored: Stored) -> bool:
        """A directory object's id is never used again. An identity's is, by anybody who makes one of that name."""
        return (
            self.part.lags or await self.wait.read(_with_memory(self.part, stored.memory).observe) is not None
        )

    def _is_outgoing(self, holder: Holder) -> bool:
        """An identity that moves to another region keeps its id, so a killed run's successor has that id too."""
        old = self.predecessor
        is_gone_already = self.part.deletes_first and old and old.knows_its_id and old.id == holder.id
        return object_key(holder.id) in self.wait.run.claims.outgoing and not is_gone_already

    async def _entry_of(self, holder: Holder) -> Stored | None:
        """Under `--replace`, only state tells the object that is being replaced from one that a killed run made."""
        claims, key = self.wait.run.claims, object_key(holder.id)
        if claims.on(key) or self._is_outgoing(holder):
            return None
        snapshot = await self.wait.run.stack.snapshot(self.origin.urn)
        stored = snapshot.with_id(holder.id, self.origin.kind) if snapshot else None
        may_have_moved = snapshot is None or (stored and not self.part.keyed_by_marker)
        if may_have_moved and not (self.wait.may_have_landed or (stored and stored.urn == self.origin.urn)):
            # An alias may have moved the object to another resource, which has yet to be declared.
            await self.wait.let_others_speak()
        return stored

    async def _is_taken(self, holder: Holder, stored: Stored | None) -> bool:
        claims, key = self.wait.run.claims, object_key(holder.id)
        if claims.rival(key, self.origin) or self._is_outgoing(holder):
            return True
        if not self.part.keyed_by_marker:
            # In another resource's state, it is being renamed without an alias.
            is_own = stored and stored.urn == self.origin.urn and not stored.is_doomed
            return bool(is_own and not self.part.unique_fields)
        if stored and not (stored.is_doomed and self.predecessor):
            return True
        # An edit that is taken back after its replacement failed gets the first object again, if that fits.
        return self.predecessor is not None and not await self._fits(holder)

    async def _fits(self, holder: Holder) -> bool:
        other = _with_id(self.part, holder.id)
        for _ in range(self.wait.beyond_doubt):
            if seen := await self.wait.read(other.observe):
                wrong = differences(other.wanted(), seen.values)
                return not any(other.needs_replacing(change.path[0], change.seen) for change in wrong)
        return False

    async def _make_way(self, holder: Holder, stored: Stored | None) -> None:
        rival = self.wait.run.claims.rival(object_key(holder.id), self.origin)
        if self.part.keyed_by_marker:
            self._next_generation()
        elif stored and not rival:
            # An application has one service principal. Deleting it here, and not before every replacement,
            # spares it when the new client_id is a mistake.
            await remove(Wait(old := _with_id(self.part, holder.id), self.wait.deadline), old)
        else:
            owner = rival.name if rival else "the resource that is being replaced"
            raise Problem(f"{self.origin.name}: {self.part.label} belongs to {owner}. Choose another name.")

    async def _refuse_strangers(self, holder: Holder) -> None:
        """A marker can be guessed. An object restored from the recycle bin has what other resources declare."""
        look = partial(self.part.strangers, holder.id)
        found = await self.wait.agree(look, self.wait.enough) or []
        if found:  # a replica may still list what the last run revoked
            found = await self.wait.agree(look, self.wait.beyond_doubt) or []
        outputs = self.wait.run.claims.outputs
        outputs[self.origin.urn] = {"id": holder.id}
        try:
            claimants = await claimants_of(self.wait, [stranger.key for stranger in found])
        finally:
            del outputs[self.origin.urn]
        declared = {key for key, claimant in claimants.items() if claimant.strength > Strength.PERHAPS}
        if strangers := [stranger.text for stranger in found if stranger.key not in declared]:
            named = first_few(strangers, most=5)
            raise self._refusal(
                holder, f"although it bears our marker, it has what we did not put there: {named}"
            )

    def _refusal(self, holder: Holder, why: str) -> Problem:
        return Problem(
            f"{self.origin.name}: {self.part.label} already exists, and {why}.\n"
            f'  To take it over as it is, pass existing_id="{holder.id}". '
            "If you renamed the resource, give it an alias. Otherwise choose another name."
        )


async def refuse_namesake(wait: Wait, part: Marked[Any]) -> None:
    if not (namesakes := await wait.confirm(part.namesakes)):
        return
    origin = part.context.origin
    snapshot = await wait.run.stack.snapshot(origin.urn)
    replaced = {each.id for each in snapshot.resources if each.urn == origin.urn} if snapshot else set()
    for namesake in namesakes:
        if namesake not in replaced and object_key(namesake) not in wait.run.claims.outgoing:
            raise Problem(
                f"{origin.name}: {part.label} already exists, and prevent_duplicate_names is set.\n"
                f'  To take it over, pass existing_id="{namesake}". Otherwise choose another name.'
            )
