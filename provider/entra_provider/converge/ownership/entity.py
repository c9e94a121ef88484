"""What owned and invited entities share. An entity has an id of its own, which other resources refer to."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from entra_provider.azure.deadline import Deadline
from entra_provider.azure.error_table import PASSING, ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.removal import remove
from entra_provider.converge.consistency.settling import Vanished
from entra_provider.converge.consistency.waiting import Wait, locked
from entra_provider.converge.inputs import existing_id_of
from entra_provider.converge.inspection import forecast
from entra_provider.converge.inspection.changes import label_as_seen
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.interfaces import HasCollateral
from entra_provider.converge.ownership import links, stranded
from entra_provider.converge.ownership.marker import Marker, Match
from entra_provider.converge.ownership.strategy import Ownership
from entra_provider.converge.program.claims import claim, object_key
from entra_provider.converge.program.declared import Strength, claimants_of
from entra_provider.converge.program.keeping import keep_if_declared
from entra_provider.converge.resource import Observation, Resource
from entra_provider.values.compare import Path, first_few


@dataclass(frozen=True, order=True)
class UndeclaredLink:
    """An owner, a member or a credential that the entity's own resource does not declare."""

    text: str
    key: str
    """Under which another resource would declare it."""


class Entity(Resource):
    changed_by_remove: ClassVar[tuple[Path, ...]] = ()
    """Values that `remove` writes first. A delete that stops after that stores nothing to say so."""

    @abstractmethod
    async def create(self) -> str:
        """Returns the id."""

    @abstractmethod
    async def remove(self) -> None: ...

    async def touch(self, object_id: str) -> None:
        """Where reads lag, sends a write that changes nothing."""

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        """Asked before an object that is in no state is resumed."""
        return []

    async def namesakes(self) -> list[str]:
        """The ids of the objects that have the name which people would know it by."""
        return []

    @property
    def id(self) -> str:
        assert self.memory.id, "the lifecycle acquires an entity before it uses its id"
        return self.memory.id

    @property
    def ids_in_roles(self) -> list[str]:
        """The ids by which a role can name it, or an object that is deleted with it."""
        return [self.id]

    @property
    def id_to_be(self) -> str | None:
        """The id that a create would give it, where that follows from its name."""
        return None

    @property
    def has_id(self) -> bool:
        return self.memory.id is not None

    def needs_replacing(self, name: str, stored: Any) -> bool:
        # Naming the object that the resource has already must not delete it.
        return super().needs_replacing(name, self.id if name == "existing_id" else stored)


E = TypeVar("E", bound=Entity)


class EntityOwnership(Ownership[E]):
    marker: Marker[Any]

    def __init__(self, marker: Marker[Any]) -> None:
        self.marker = marker

    @abstractmethod
    async def _acquire_once(self, wait: Wait, entity: E) -> Observation: ...

    @abstractmethod
    async def _identify(self, wait: Wait, entity: E) -> bool:
        """Before a delete, finds out what an unfinished create made. Returns whether there is anything."""

    async def _is_ours(self, wait: Wait, entity: E) -> bool:
        return entity.context.record.owned

    async def _hand_over(self, wait: Wait, entity: E) -> None:
        """Called when the entity stays, because another resource declares it."""

    async def acquire(self, wait: Wait, resource: E) -> Observation:
        while True:
            try:
                return await self._acquire_once(wait, resource)
            except Vanished:
                if existing_id_of(resource):
                    raise
                resource.memory.clear()  # we found a deleted object that the replicas still showed

    async def release(self, resource: E, deadline: Deadline) -> None:
        async with locked(resource, deadline, f"{resource.label} deleted") as wait:
            stays = await self._identify(wait, resource) and await self._delete_unless_kept(wait, resource)
        if stays:
            await links.release(resource, deadline)

    async def forecast_release(self, wait: Wait, resource: E) -> Forecast:
        if not await self._identify(wait, resource):
            return Forecast(Action.LEAVE, resource.label, "its create never took effect")
        claim = wait.run.claims.on(resource.key)
        by_name = [resource.key] if claim and claim.origin.urn != resource.context.origin.urn else []
        if kept := forecast.kept_by(resource, object_key(resource.id), *by_name):
            return kept
        if not (observed := await forecast.look_at_stored(wait)):
            return forecast.already_gone(resource)
        label = label_as_seen(resource, observed.values)
        if not await self._is_ours(wait, resource):
            return Forecast(Action.LEAVE, label, "the stack did not create it", observed=observed)
        roles = await stranded.forecast_all(wait, resource.ids_in_roles)
        lost = await _lost_with(wait, resource)
        return Forecast(Action.DELETE, label, links=roles, warnings=lost, observed=observed)

    def is_somebody_elses(self, resource: E) -> bool:
        return not resource.context.record.owned

    async def _delete_unless_kept(self, wait: Wait, entity: E) -> bool:
        """Returns whether the entity stays."""
        report = entity.context.report
        if await _is_still_declared(wait, entity):
            await self._hand_over(wait, entity)
            return True
        if not await self._is_ours(wait, entity):
            report.notice(f"Left {entity.label} in the tenant, because the stack did not create it.")
            return True
        await stranded.revoke_all(wait, entity.ids_in_roles)
        collateral = isinstance(entity, HasCollateral) and await subjects.ask_on_the_side(
            wait, entity.collateral
        )
        if await remove(wait, entity.remove, entity.id) and collateral:
            report.warning(f"Deleted {entity.label}, who thereby also lost {collateral}")
        return False


async def _is_still_declared(wait: Wait, entity: Entity) -> bool:
    by_id = object_key(entity.id)
    claimants = await claimants_of(wait, [by_id, entity.key])
    if by_id in claimants:
        return await keep_if_declared(wait, by_id, {by_id: claimants[by_id]})
    # A user who is renamed without an alias is claimed only by sign-in name, until the new resource has them.
    by_name = claimants.get(entity.key)
    if by_name and by_name.urn != entity.context.origin.urn and by_name.strength is Strength.DECLARED:
        return await keep_if_declared(wait, entity.key, {entity.key: by_name})
    return False


async def _lost_with(wait: Wait, entity: Entity) -> list[str]:
    """What others gave to it or put into it."""
    was_answered = False

    async def undeclared() -> list[UndeclaredLink]:
        nonlocal was_answered
        found = await entity.undeclared_links(entity.id)
        was_answered = not found  # an answer of "none" looks like a refusal to the caller
        return found

    links = await subjects.ask_on_the_side(wait, undeclared)
    theirs = [link.text for link in links or () if link.key not in wait.run.removed]
    lost = [f"It also has what the stack did not put there: {first_few(theirs)}."] * bool(theirs)
    if not (links or was_answered):
        lost.append("Whatever others have put there goes too, and could not be read.")
    if isinstance(entity, HasCollateral) and (
        access := await subjects.ask_on_the_side(wait, entity.collateral)
    ):
        lost.append(f"It also takes away {access}")
    return lost


def take(entity: Entity, object_id: str, *, owned: bool) -> None:
    claim(entity.context, object_key(object_id), entity.label, acquired=True)
    entity.memory.id = object_id
    entity.context.record.owned = owned


async def is_live(wait: Wait, entity: Entity, match: Match) -> bool:
    """After a cancelled destroy, every replica may still show what it deleted. Only a write's answer tells."""
    while True:
        try:
            await entity.touch(match.id)
        except ApiError as error:
            if classify(error).error_class is ErrorClass.MISSING:
                await wait.pause(f"reads show {entity.label}, but a write does not find it")
                return False
            if classify(error).error_class in PASSING:
                await wait.back_off_or_raise(error)
                continue
        return True


async def match_of_unanswered_create(wait: Wait, entity: Entity, marker: Marker[Any]) -> Match | None:
    return await wait.await_unanswered(
        lambda: wait.agree(lambda: marker.first_match(entity), wait.confirming_reads),
        entity.context.record.written,
        "its create",
    )
