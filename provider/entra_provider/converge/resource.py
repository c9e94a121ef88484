"""What a resource tells the lifecycle. It says what to send and how to read; it never waits or retries."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, ClassVar, Generic, TypeVar

from entra_provider.azure.errors import ApiError
from entra_provider.azure.ids import Role
from entra_provider.azure.tokens import Caller
from entra_provider.azure.transport import Api, Json, Reply
from entra_provider.converge.run import Run
from entra_provider.converge.secrecy import MaskedReport
from entra_provider.converge.state.ledger import Ledger
from entra_provider.converge.state.record import Origin, Record
from entra_provider.values.compare import Difference, Path, same
from entra_provider.values.model import FIXED, Model, Values

M = TypeVar("M", bound=Model)


@dataclass
class Context:
    """One resource in one run."""

    run: Run
    origin: Origin
    record: Record
    report: MaskedReport
    permissions: tuple[str, ...]
    caller: Caller | None = None
    outputs: Values = field(default_factory=dict)
    """What state holds beside the declared values."""
    ledger: Ledger = field(default_factory=Ledger)
    kept: set[str] = field(default_factory=set)
    """The keys of what this resource is giving up, and another declares."""

    def is_caller(self, object_id: str | None) -> bool:
        return self.caller is not None and object_id == self.caller.object_id


@dataclass
class Observation:
    """One read."""

    values: Values = field(default_factory=dict)
    """In the shape of `Part.wanted`."""
    outputs: Values = field(default_factory=dict)
    raw: Json = field(default_factory=dict)
    busy: str = ""
    """What Azure is still doing, if it says so."""
    modified: float = 0
    """When Azure says that this version was written, if it does."""


class Step(Enum):
    PREPARED = auto()
    """The write only cleared the way. Look again and write the rest."""


class Resource(Generic[M]):
    """One thing in Azure that converges by itself. Its subclass says who owns it.

    The attributes in the first block matter only for a part that is a whole resource.
    """

    Inputs: ClassVar[type[Model]]
    Outputs: ClassVar[type[Model]] = Model
    permissions: ClassVar[tuple[str, ...]] = ()
    """The least that it needs: Graph application permissions, or Azure actions."""
    needs_licence: ClassVar[bool] = False
    on_destroy: ClassVar[str]
    link_fields: ClassVar[tuple[str, ...]] = ()
    """Inputs that list ids, each of which is a grant of its own. See `link`."""
    listed_fields: ClassVar[tuple[str, ...]] = ()
    """Inputs that list ids which could move to another resource: the links, and any that `update` writes."""
    naming_fields: ClassVar[tuple[str, ...]] = ()
    """Inputs beyond the fixed and the listed ones that its keys are made of."""
    role_fields: ClassVar[tuple[str, ...]] = ()
    """Inputs that name a role, which `prepare` resolves."""
    released_first: ClassVar[tuple[str, ...]] = ()
    """Inputs that name something which must be let go of before it is deleted."""
    stable_outputs: ClassVar[tuple[str, ...]] = ()
    """Outputs that no update changes. The id carries them, so that a preview knows them."""

    carried_outputs: ClassVar[tuple[str, ...]] = ()
    """Inputs whose last value a repair needs, even after the program has stopped declaring them."""
    derived_outputs: ClassVar[dict[str, str]] = {}
    """Outputs that we make from part of an input, with that input. They are secret if it is."""

    on_arm: ClassVar[bool] = False
    lags: ClassVar[bool] = True
    """Whether a read can be older than a finished write."""
    drops_writes: ClassVar[bool] = True
    """Whether an accepted update can come to nothing."""

    @classmethod
    def named_by(cls) -> tuple[str, ...]:
        """The inputs that say which thing in Azure it is. The SDK writes them into the manifest."""
        return tuple(dict.fromkeys((*cls.Inputs.having(FIXED), *cls.listed_fields, *cls.naming_fields)))

    def __init__(self, context: Context, inputs: M, before: M | None = None) -> None:
        self.context = context
        self.inputs = inputs
        self.before = before

    @property
    def memory(self) -> Values:
        return self.context.record.memory

    @property
    def graph(self) -> Api:
        return self.context.run.azure.graph

    @property
    def arm(self) -> Api:
        return self.context.run.azure.arm

    @property
    def now(self) -> float:
        return self.context.run.azure.clock.now()

    @property
    def key(self) -> str:
        """The natural key, in lower case. Two parts with one key are one thing in Azure."""
        raise NotImplementedError

    @property
    def id(self) -> str:
        return self.key

    @property
    def has_id(self) -> bool:
        """False until Azure has told what the id is made of."""
        return True

    @property
    def subjects(self) -> tuple[str, ...]:
        """The directory objects that must exist for it."""
        return ()

    def needs(self) -> tuple[str, ...]:
        """The permissions that these inputs take."""
        return self.permissions

    @property
    def permission_scope(self) -> str:
        """Where the Azure actions among them are needed, if we can tell."""
        return ""

    @property
    def label(self) -> str:
        """How a message refers to it."""
        raise NotImplementedError

    def claims(self) -> Iterator[str]:
        yield self.key

    @property
    def turn(self) -> str:
        """Parts with one turn converge one after another."""
        return self.key

    @property
    def parent(self) -> str | None:
        """Parts with one parent send their writes one at a time."""
        return None

    @property
    def timeout_s(self) -> float:
        return 600

    def link(self, field: str, object_id: str) -> "Grant[Any]":
        raise NotImplementedError

    def links(self) -> "dict[str, Grant[Any]]":
        links = (
            self.link(name, item) for name in self.link_fields for item in getattr(self.inputs, name) or []
        )
        return {link.key: link for link in links}

    def key_of_listed(self, field: str, item: str) -> str:
        return self.link(field, item).key

    def cautions(self) -> Iterator[str]:
        """What may go wrong although the inputs are valid. It is said in the preview."""
        return iter(())

    @property
    def names_a_role(self) -> bool:
        """Whether `prepare` has to ask Azure."""
        given = (getattr(self.inputs, name) for name in self.role_fields)
        return any(role is not None and Role(str(role)).guid is None for role in given)

    async def prepare(self) -> None:
        """Resolves names into `memory`, before anything else is asked."""

    def desired(self) -> Values:
        """The values that a read must show. `None` means that the value must be absent."""
        return {}

    def shows_in_inputs(self, path: Path) -> bool:
        """Whether a path in `wanted` is also the place of an input, where drift can be shown."""
        return path[0] in self.Inputs.model_fields

    def needs_replacing(self, name: str, stored: Any) -> bool:
        """Whether only a new resource can have what this input declares, if the present one has `stored`.

        What the program stops declaring is left alone, and what it starts declaring may already be so.
        """
        desired = self.inputs.declared().get(name) if name in type(self.inputs).having(FIXED) else None
        return desired is not None and not same(desired, stored)

    def impossible_changes(self, state: Values) -> Iterator[str]:
        """What Azure would refuse of an update, as far as state shows."""
        return iter(())

    @property
    def ends_at(self) -> float | None:
        """The end that the program gives as a date. A new resource cannot have one in the past."""
        return None

    async def tell_the_time(self) -> object:
        """Any cheap read. Its reply has Azure's time, even if it is a refusal."""
        if self.on_arm:
            return await self.arm.get("/subscriptions", version="2022-12-01")
        return await self.graph.get("/v1.0/organization", select="id")

    async def obstacle(self) -> str | None:
        """Why a create would fail even after the resource that it replaces is gone."""
        return None

    def describe(self, change: Difference) -> str:
        """In the user's words, if `wanted` has a name for it that is no input's."""
        return str(change)

    def moves(self, first: Observation, last: Observation, changes: list[Difference]) -> list[str]:
        """What our writes did to something that existed, with the values before and after."""
        return [change.as_move() for change in changes if self.shows_in_inputs(change.path)]

    async def concern(self, observed: Observation) -> str | None:
        """What a refresh should warn of, although Azure holds what is declared."""
        return None

    async def kept_for_repair(self) -> str | None:
        """If Azure no longer has it: what a repair must keep, which only state knows."""
        return None

    def partly_applied(self, stored: Values) -> Values:
        """What state must hold if a write may have landed: `stored`, with all that the next run may have to remove."""
        return stored

    async def observe(self) -> Observation | None:
        """Reads once. A 404 may be left to propagate: it counts as `None`."""
        raise NotImplementedError

    async def update(self, observed: Observation, changes: Values) -> Reply | Step | None:
        """Writes `changes`, a subset of `wanted`. A reply is returned if it may start a long operation."""
        raise NotImplementedError

    def remember(self, observed: Observation) -> None:
        """Takes notes from a read that the lifecycle has come to trust."""

    def lapsed(self) -> Observation | None:
        """What to report if the part is absent because its time ran out, as declared."""
        return None

    @property
    def governed_by(self) -> str:
        """The key of the policy that may refuse this part."""
        return ""

    async def explain(self, error: ApiError) -> str:
        """What the policy demands that this part does not meet, and the cure."""
        return ""


class Grant(Resource[M]):
    """A grant or a link. One that exists already is adopted, and revoked with the resource."""

    on_destroy = (
        "Revoked, with a warning if it existed before the stack adopted it. "
        "An adopted grant of the signed-in principal is left, because revoking it would be a lock-out."
    )
    is_role: ClassVar[bool] = False
    """Granting it is worth a further read, to warn of a disabled account."""
    repeatable: ClassVar[bool] = True
    """Whether Azure refuses a second create."""

    @property
    def principal(self) -> str | None:
        """Who gets the access."""
        return None

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.principal,) if self.principal else ()

    def may_go_first(self, *, has_others: bool) -> bool:
        """Whether this link can be removed before the ones that replace it are added."""
        return True

    async def create(self) -> None:
        """Azure must refuse a second create, or `update` must clear up after it."""
        raise NotImplementedError

    async def remove(self) -> None:
        raise NotImplementedError

    async def held_by_pim(self) -> str | None:
        """Says so if the access under this key is not of our kind, such as a user's own activation."""
        return None

    async def objection(self) -> str | None:
        """Why what exists under this key cannot be adopted."""
        return await self.held_by_pim()

    async def outlasting(self) -> str | None:
        """Access that came from this grant, and goes on after it is revoked."""
        return None

    def is_kept_by(self, error: ApiError) -> str | None:
        """The id of the object that Azure will not leave without this grant, if that is why it refuses."""
        return None


@dataclass(frozen=True, order=True)
class UndeclaredLink:
    """An owner, a member or a credential that an object's own resource does not declare."""

    text: str
    key: str
    """Under which another resource would declare it."""


@dataclass(frozen=True)
class Match:
    """The object that has a key."""

    id: str
    marker: str | None
    created: float = 0


class Object(Resource[M]):
    """Something with an id of its own, kept as `memory["id"]`, which others depend on."""

    @property
    def id(self) -> str:
        return str(self.memory["id"])

    @property
    def has_id(self) -> bool:
        return "id" in self.memory

    async def collateral(self) -> list[str]:
        """Access that others have given it, which its delete takes away."""
        return []

    async def holder(self) -> Match | None:
        raise NotImplementedError

    async def touch(self, object_id: str) -> None:
        """Where reads lag, sends a write that changes nothing."""

    async def create(self) -> str:
        """Returns the id."""
        raise NotImplementedError

    async def remove(self) -> None:
        raise NotImplementedError


class Marked(Object[M]):
    """An object that is ours only if it bears our marker."""

    on_destroy = "Deleted if the stack made it; left if it was taken over with `existing_id`."
    unique_fields: ClassVar[tuple[str, ...]] = ()
    """With all of these set, two such objects cannot exist side by side, so the SDK has the old one deleted first."""
    inherited_fields: ClassVar[tuple[str, ...]] = ()
    """Inputs such as tags, of which we remove only what we once declared. A rename without an alias keeps that."""

    @property
    def deletes_first(self) -> bool:
        given = [getattr(self.inputs, name) for name in self.unique_fields]
        return bool(given) and all(given) and self.existing_id is None

    @property
    def marker(self) -> str:
        return str(self.memory["marker"])

    @property
    def marked_name(self) -> str:
        """The name that goes into the marker."""
        raise NotImplementedError

    @property
    def keyed_by_marker(self) -> bool:
        """Whether the next generation of the marker gives another key."""
        return False

    @property
    def existing_id(self) -> str | None:
        """The object that the program asks us to take over."""
        return getattr(self.inputs, "existing_id", None)

    @property
    def takes_any_holder(self) -> bool:
        return False

    def assumed_of_existing(self) -> Values:
        """`wanted`, less what no read can check. That is written to an object that we did not just make."""
        return self.desired()

    async def retired_markers(self) -> dict[str, str]:
        """By id, the markers of objects in the recycle bin. Azure may or may not let a new object have one."""
        return {}

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        return []

    async def duplicate_names(self) -> list[str]:
        """Other objects with our name, if the program forbids that."""
        return []


class Guest(Object[M]):
    """A person from outside, who may have been invited by somebody else."""

    on_destroy = "Deleted if the stack invited the guest; left if the guest was already in the tenant."

    def as_holder(self, raw: Json) -> Match:
        raise NotImplementedError

    def mark(self) -> Resource[Any]:
        """The part that writes this stack's marker on the guest."""
        raise NotImplementedError


class Lookup(Resource[M]):
    """A question about what exists. It is no resource, and has no state."""

    async def find(self) -> Values | None:
        """The outputs, or None if nothing matches. More than one match raises `Ambiguous`."""
        raise NotImplementedError


class Ambiguous(Exception):
    """A look-up has several matches. The text says which, and how to choose."""


class Setting(Resource[M]):
    """Declared values, merged into something that exists without us."""

    on_destroy = "Left as it is, with a notice."
    why_left: ClassVar[str] = ""
    read_only: ClassVar[bool] = False

    def note_first(self, observed: Observation) -> None:
        """Told what was there before our first write."""

    def undoing(self) -> "Setting[Any] | None":
        """The part that takes our values away again, if destroy does that."""
        return None
