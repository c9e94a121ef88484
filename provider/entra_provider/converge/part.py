"""What a resource tells the lifecycle. It says what to send and how to read; it never waits or retries."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, ClassVar, Generic, TypeVar

from entra_provider.azure.errors import Refusal
from entra_provider.azure.tokens import Caller
from entra_provider.azure.transport import Api, Json, Reply
from entra_provider.converge.compare import Path, same
from entra_provider.converge.model import Model, Values
from entra_provider.converge.record import Origin, Record
from entra_provider.converge.run import Run
from entra_provider.converge.secrecy import MaskedReport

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

    def is_caller(self, object_id: str | None) -> bool:
        return self.caller is not None and object_id == self.caller.object_id


@dataclass
class Seen:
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


class Part(Generic[M]):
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
    role_fields: ClassVar[tuple[str, ...]] = ()
    """Inputs that name a role, which `prepare` resolves."""
    released_first: ClassVar[tuple[str, ...]] = ()
    """Inputs that name something which must be let go of before it is deleted."""
    stable_outputs: ClassVar[tuple[str, ...]] = ()
    """Outputs that no update changes. The id carries them, so that a preview knows them."""

    on_arm: ClassVar[bool] = False
    lags: ClassVar[bool] = True
    """Whether a read can be older than a finished write."""
    drops_writes: ClassVar[bool] = True
    """Whether an accepted update can come to nothing."""
    sweeps: ClassVar[bool] = False
    """Whether `update` removes what another resource might yet claim."""

    def __init__(self, context: Context, want: M, before: M | None = None) -> None:
        self.context = context
        self.want = want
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

    def cautions(self) -> Iterator[str]:
        """What may go wrong although the inputs are valid. It is said in the preview."""
        return iter(())

    async def prepare(self) -> None:
        """Resolves names into `memory`, before anything else is asked."""

    def wanted(self) -> Values:
        """The values that a read must show. `None` means that the value must be absent."""
        return {}

    def shows_in_inputs(self, path: Path) -> bool:
        """Whether a path in `wanted` is also the place of an input, where drift can be shown."""
        return path[0] in self.Inputs.model_fields

    def needs_replacing(self, name: str, stored: Any) -> bool:
        """Whether a change to a fixed input needs a new resource.

        What the program stops declaring is left alone, and what it starts declaring may already be so.
        """
        wanted = self.want.declared().get(name)
        return wanted is not None and not same(wanted, stored)

    async def observe(self) -> Seen | None:
        """Reads once. A 404 may be left to propagate: it counts as `None`."""
        raise NotImplementedError

    async def update(self, seen: Seen, changes: Values) -> Reply | Step | None:
        """Writes `changes`, a subset of `wanted`. A reply is returned if it may start a long operation."""
        raise NotImplementedError

    def remember(self, seen: Seen) -> None:
        """Takes notes from a read that the lifecycle has come to trust."""

    def lapsed(self) -> Seen | None:
        """What to report if the part is absent because its time ran out, as declared."""
        return None

    @property
    def governed_by(self) -> str:
        """The key of the policy that may refuse this part."""
        return ""

    async def explain(self, refusal: Refusal) -> str:
        """What the policy demands that this part does not meet, and the cure."""
        return ""


class Grant(Part[M]):
    """A grant or a link. One that exists already is adopted, and revoked with the resource."""

    on_destroy = (
        "Revoked, with a warning if it existed before the stack adopted it. "
        "An adopted grant of the signed-in principal is left, because revoking it would be a lock-out."
    )

    @property
    def principal(self) -> str | None:
        """Who gets the access."""
        return None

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


@dataclass(frozen=True)
class Holder:
    """The object that has a key."""

    id: str
    marker: str | None
    created: float = 0


class Object(Part[M]):
    """Something with an id of its own, kept as `memory["id"]`, which others depend on."""

    @property
    def id(self) -> str:
        return str(self.memory["id"])

    async def holder(self) -> Holder | None:
        raise NotImplementedError

    async def create(self) -> str:
        """Returns the id."""
        raise NotImplementedError

    async def remove(self) -> None:
        raise NotImplementedError


class Marked(Object[M]):
    """An object that is ours only if it bears our marker."""

    on_destroy = "Deleted if the stack made it; left if it was taken over with `existing_id`."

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
        return getattr(self.want, "existing_id", None)

    @property
    def takes_any_holder(self) -> bool:
        return False

    def assumed_of_existing(self) -> Values:
        """`wanted`, less what no read can check. That is written to an object that we did not just make."""
        return self.wanted()

    async def retired_markers(self) -> set[str]:
        """The markers that objects in the recycle bin still hold."""
        return set()

    async def strangers(self, object_id: str) -> list[str]:
        """Owners, members and credentials of a holder that the program does not declare."""
        return []

    async def namesake(self) -> str | None:
        """Another object with our name, if the program forbids that."""
        return None


class Guest(Object[M]):
    """A person from outside, who may have been invited by somebody else."""

    on_destroy = "Deleted if the stack invited the guest; left if the guest was already in the tenant."

    def as_holder(self, raw: Json) -> Holder:
        raise NotImplementedError

    def mark(self) -> Part[Any]:
        """The part that writes this stack's marker on the guest."""
        raise NotImplementedError


class Lookup(Part[M]):
    """A question about what exists. It is no resource, and has no state."""

    async def find(self) -> Values | None:
        """The outputs, or None if nothing matches. More than one match raises `Ambiguous`."""
        raise NotImplementedError


class Ambiguous(Exception):
    """A look-up has several matches. The text says which, and how to choose."""


class Setting(Part[M]):
    """Declared values, merged into something that exists without us."""

    on_destroy = "Left as it is, with a notice."
    why_left: ClassVar[str] = ""
    read_only: ClassVar[bool] = False

    def note_first(self, seen: Seen) -> None:
        """Told what was there before our first write."""

    def undoing(self) -> "Setting[Any] | None":
        """The part that takes our values away again, if destroy does that."""
        return None
