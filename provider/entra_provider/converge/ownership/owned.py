"""Who owns a group, an application or an identity: we do if it bears our marker, and otherwise only if asked."""

from dataclasses import replace
from functools import partial
from typing import Any

from entra_provider.azure.error_table import ALREADY_THERE, PASSING, ErrorClass, classify, if_readable
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import Settling, note_write, owed_since
from entra_provider.converge.consistency.waiting import Wait, monotonic
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.program.declared import Strength, claimants_of
from entra_provider.converge.program.stack import Stored
from entra_provider.converge.resource import Marked, Match, Object, Observation
from entra_provider.values.compare import differences, first_few
from entra_provider.values.model import Values


def hold(resource: Object[Any], object_id: str, *, owned: bool) -> None:
    resource.context.run.claims.claim(
        object_key(object_id), resource.context.origin, resource.label, held=True
    )
    resource.memory["id"] = object_id
    resource.context.record.owned = owned


async def is_live(wait: Wait, resource: Object[Any], holder: Match) -> bool:
    """After a cancelled destroy, every replica may still show what it deleted. Only a write's answer tells."""
    while True:
        try:
            await resource.touch(holder.id)
        except ApiError as error:
            if classify(error).error_class is ErrorClass.MISSING:
                await wait.pause(f"reads show {resource.label}, but a write does not find it")
                return False
            if classify(error).error_class in PASSING:
                await wait.back_off_or_raise(error)
                continue
        return True


async def acquire(wait: Wait, resource: Marked[Any]) -> Observation:
    just_made = False
    if resource.existing_id:
        hold(resource, resource.existing_id, owned=False)
    else:
        just_made = await _Search(wait, resource).run()
    note_write(wait)
    owed = [] if just_made else owed_since(resource.assumed_of_existing(), resource.desired(), ())
    settling = Settling(wait, just_made=just_made, owed=owed)
    observed = await settling.run()
    if not resource.context.record.owned:
        resource.context.report.notice(
            f"Took over {resource.label} ({resource.id}). Destroy will leave it in place.{settling.what_changed(observed)}"
        )
    return observed


def _with_id(resource: Marked[Any], object_id: str) -> Marked[Any]:
    return _with_memory(resource, resource.memory | {"id": object_id})


def _with_memory(resource: Marked[Any], memory: Values) -> Marked[Any]:
    record = replace(resource.context.record, memory=memory)
    return type(resource)(replace(resource.context, record=record), resource.inputs)


class _Search:
    """Makes the object, or finds the one that an interrupted run made."""

    def __init__(self, wait: Wait, resource: Marked[Any]) -> None:
        self.wait = wait
        self.resource = resource
        self.origin = resource.context.origin
        self.predecessor = wait.run.claims.predecessors.get(self.origin.urn)
        self.generation = -1
        self.refused_since: float | None = None
        self._next_generation()

    def _next_generation(self) -> None:
        self.generation += 1
        self.refused_since = None
        self.resource.memory["marker"] = self.origin.marker(self.resource.marked_name, self.generation)

    async def run(self) -> bool:
        """Returns whether the object is new."""
        await refuse_duplicate_name(self.wait, self.resource)
        while True:
            # Look first, since a create may overwrite whoever holds the key.
            holder = await self.wait.read(self.resource.holder)
            answer = None if holder else await self._create()
            if isinstance(answer, str):
                hold(self.resource, answer, owned=True)
                self.wait.run.made.add(answer)
                return True
            has_live_holder = answer is not None and answer.code == ALREADY_THERE
            if not has_live_holder and await self._step_past_the_bin(holder):
                continue
            if answer and classify(answer).error_class is ErrorClass.PERMANENT:
                await self.wait.back_off_or_raise(answer)
            holder = await self.wait.agree(self.resource.holder, self.wait.conclusive_reads)
            if holder and await self._accept(holder):
                return False
            if answer and not holder:
                await self._await_unseen_holder(answer)

    async def _create(self) -> str | ApiError:
        """The id, or a refusal. A mail nickname that is taken may be on a killed run's group of a later generation."""
        expected = [ErrorClass.EXISTS, ErrorClass.PERMANENT]
        return await self.wait.retry_write(self.resource.create, expected, f"created {self.resource.label}")

    async def _step_past_the_bin(self, holder: Match | None) -> bool:
        """By one generation, since a live object may have the next marker although a deleted one has it too."""
        retired = await self.wait.read(lambda: if_readable(self.resource.retired_markers())) or {}
        is_retired = holder.id in retired if holder else self.resource.marker in retired.values()
        if is_retired:
            self._next_generation()
        return is_retired

    async def _await_unseen_holder(self, error: ApiError) -> None:
        self.refused_since = self.refused_since or monotonic()
        if monotonic() - self.refused_since <= self.wait.window:
            await self.wait.pause(f"{error}, but no read shows what has the name")
        elif self.resource.keyed_by_marker:
            self._next_generation()  # no live object has it, so it is in a bin that we cannot list
        else:
            raise self.wait.failure(str(error), "Something that we cannot see has that name. Choose another.")

    async def _accept(self, holder: Match) -> bool:
        """Takes the holder, or clears the way for another attempt, or refuses."""
        is_marked = (holder.marker or "").startswith(self.origin.stack_mark)
        if not is_marked and self.resource.takes_any_holder:
            hold(self.resource, holder.id, owned=False)
            return True
        if not is_marked:
            raise self._refusal(holder, "this stack did not make it")
        if self.resource.lags and holder.id in self.wait.run.removed:
            await self.wait.pause("a replica still shows the object that this replaces")
            return False
        stored = await self._entry_of(holder)
        if await self._is_taken(holder, stored):
            await self._make_way(holder, stored)
            return False
        if not (stored or self.wait.may_have_landed or await is_live(self.wait, self.resource, holder)):
            return False
        if stored and await self._is_still(stored):
            self._inherit(stored.values)
        else:
            await self._refuse_strangers(holder)
            if self.predecessor and self.predecessor.context.record.has_placeholder_id:
                self._inherit(self.predecessor.inputs.declared())
        hold(self.resource, holder.id, owned=True)
        self.resource.memory["marker"] = holder.marker
        if not self.wait.may_have_landed:
            self.resource.context.report.notice(
                f"Resumed {self.resource.label}, which this stack made earlier."
            )
        return True

    def _inherit(self, earlier: Values) -> None:
        """So that a tag which the object's earlier resource declared, and this one does not, is removed."""
        if inherited := {name: earlier.get(name) for name in self.resource.inherited_fields}:
            self.resource.before = self.resource.inputs.model_copy(update=inherited)

    async def _is_still(self, stored: Stored) -> bool:
        """A directory object's id is never used again. An identity's is, by anybody who makes one of that name."""
        return (
            self.resource.lags
            or await self.wait.read(_with_memory(self.resource, stored.memory).observe) is not None
        )

    def _is_outgoing(self, holder: Match) -> bool:
        """An identity that moves to another region keeps its id, so a killed run's successor has that id too."""
        old = self.predecessor
        is_gone_already = self.resource.deletes_first and old and old.has_id and old.id == holder.id
        return object_key(holder.id) in self.wait.run.claims.outgoing and not is_gone_already

    async def _entry_of(self, holder: Match) -> Stored | None:
        """Under `--replace`, only state tells the object that is being replaced from one that a killed run made."""
        claims, key = self.wait.run.claims, object_key(holder.id)
        if claims.on(key) or self._is_outgoing(holder):
            return None
        snapshot = await self.wait.run.stack.snapshot(self.origin.urn)
        stored = snapshot.with_id(holder.id, self.origin.kind) if snapshot else None
        may_have_moved = snapshot is None or (stored and not self.resource.keyed_by_marker)
        if may_have_moved and not (self.wait.may_have_landed or (stored and stored.urn == self.origin.urn)):
            # An alias may have moved the object to another resource, which has yet to be declared.
            await self.wait.wait_until_idle()
        return stored

    async def _is_taken(self, holder: Match, stored: Stored | None) -> bool:
        claims, key = self.wait.run.claims, object_key(holder.id)
        if claims.rival(key, self.origin) or self._is_outgoing(holder):
            return True
        if not self.resource.keyed_by_marker:
            # In another resource's state, it is being renamed without an alias.
            is_own = stored and stored.urn == self.origin.urn and not stored.is_doomed
            return bool(is_own and not self.resource.unique_fields)
        if stored and not (stored.is_doomed and self.predecessor):
            return True
        # An edit that is taken back after its replacement failed gets the first object again, if that fits.
        return self.predecessor is not None and not await self._fits(holder)

    async def _fits(self, holder: Match) -> bool:
        other = _with_id(self.resource, holder.id)
        for _ in range(self.wait.conclusive_reads):
            if observed := await self.wait.read(other.observe):
                wrong = differences(other.desired(), observed.values)
                return not any(other.needs_replacing(change.path[0], change.observed) for change in wrong)
        return False

    async def _make_way(self, holder: Match, stored: Stored | None) -> None:
        rival = self.wait.run.claims.rival(object_key(holder.id), self.origin)
        if self.resource.keyed_by_marker:
            self._next_generation()
        elif stored and not rival:
            # An application has one service principal. Deleting it here, and not before every replacement,
            # spares it when the new client_id is a mistake.
            await remove(Wait(old := _with_id(self.resource, holder.id), self.wait.deadline), old)
        else:
            owner = rival.name if rival else "the resource that is being replaced"
            raise Problem(
                f"{self.origin.name}: {self.resource.label} belongs to {owner}. Choose another name."
            )

    async def _refuse_strangers(self, holder: Match) -> None:
        """A marker can be guessed. An object restored from the recycle bin has what other resources declare."""
        look = partial(self.resource.undeclared_links, holder.id)
        found = await self.wait.agree(look, self.wait.confirming_reads) or []
        if found:  # a replica may still list what the last run revoked
            found = await self.wait.agree(look, self.wait.conclusive_reads) or []
        outputs = self.wait.run.claims.outputs
        outputs[self.origin.urn] = {"id": holder.id}
        try:
            claimants = await claimants_of(self.wait, [stranger.key for stranger in found])
        finally:
            del outputs[self.origin.urn]
        declared = {key for key, claimant in claimants.items() if claimant.strength > Strength.PERHAPS}
        if undeclared_links := [stranger.text for stranger in found if stranger.key not in declared]:
            named = first_few(undeclared_links, most=5)
            raise self._refusal(
                holder, f"although it bears our marker, it has what we did not put there: {named}"
            )

    def _refusal(self, holder: Match, why: str) -> Problem:
        return Problem(
            f"{self.origin.name}: {self.resource.label} already exists, and {why}.\n"
            f'  To take it over as it is, pass existing_id="{holder.id}". '
            "If you renamed the resource, give it an alias. Otherwise choose another name."
        )


async def refuse_duplicate_name(wait: Wait, resource: Marked[Any]) -> None:
    if not (duplicate_names := await wait.confirm(resource.duplicate_names)):
        return
    origin = resource.context.origin
    snapshot = await wait.run.stack.snapshot(origin.urn)
    replaced = {each.id for each in snapshot.resources if each.urn == origin.urn} if snapshot else set()
    for namesake in duplicate_names:
        if namesake not in replaced and object_key(namesake) not in wait.run.claims.outgoing:
            raise Problem(
                f"{origin.name}: {resource.label} already exists, and prevent_duplicate_names is set.\n"
                f'  To take it over, pass existing_id="{namesake}". Otherwise choose another name.'
            )
