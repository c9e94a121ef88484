"""What we keep in Pulumi's state beside a resource's own values. This is a released format."""

import bisect
import hashlib
import json
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.azure.spelling import Spelled
from entra_provider.converge.state.memory import Memory
from entra_provider.values.compare import Path
from entra_provider.values.model import Ordered, Values

KEY = "__entra"
"""The one input, and the one output, that is ours. Pulumi hides names that start with `__`."""

VERSION = 1

MISSING = "(missing)"
"""In `drift`: Azure no longer has it, and it stays in state because state knows what a repair must keep."""
BUSY = "(busy)"
"""In `drift`: a refresh met an operation that was under way, so the next `up` waits for it and compares."""
WIDENED = "(widened)"
"""In `drift`: Azure has granted for the whole tenant what was asked for one scope. The next run revokes that."""
SURPLUS = "(surplus)"
"""In `drift`: an exclusive list has what no resource of the stack has. The next `up` removes that."""


def digest(*resources: object, length: int) -> str:
    return hashlib.sha256(json.dumps(resources).encode()).hexdigest()[:length]


@dataclass(frozen=True)
class Origin:
    """What the SDK tells us about a resource, because the engine does not."""

    kind: str
    urn: str
    organization: str = ""
    salt: str = ""
    timeouts: dict[str, float] = field(default_factory=dict)
    """Seconds, by `create`, `update`, `delete` and `refresh`."""
    secrets: list[str] = field(default_factory=list)
    """The inputs that the program made secret."""
    config: list[str] = field(default_factory=list)
    """The names of the sign-in keys that the stack's config sets."""
    provider: str = ""
    """The name of its explicit provider."""
    import_id: str = field(default="", compare=False)
    """The option `import_`: it must exist already."""
    replace_on_changes: list[str] = field(default_factory=list, compare=False)
    in_apply: bool = field(default=False, compare=False)
    """A callback of `apply` declared it. If the resource that the callback waits for fails, it is not declared."""

    @classmethod
    def of(cls, props: Values) -> "Origin":
        return cls(**_own_fields(cls, props[KEY]))

    @property
    def name(self) -> str:
        return f"{self.kind} '{self.urn.split('::', 3)[-1]}'" if self.urn else self.kind

    @property
    def stack_mark(self) -> str:
        """How every marker of this stack begins."""
        stack, project = self.urn.split("::")[:2]
        return "pulumi-" + digest(self.organization, project, stack, self.salt, length=10)

    def has_made(self, marker: str | None) -> bool:
        """Whether the marker is one of this stack's."""
        return (marker or "").startswith(self.stack_mark)

    def marker(self, display_name: str, generation: int) -> str:
        """Marks an object as made for this resource, so that the run after a crash finds it."""
        resource = digest(self.organization, self.urn, display_name, self.salt, length=16)
        return f"{self.stack_mark}-{resource}-{generation}"


@dataclass
class Record:
    tenant: str = ""
    written: float = 0
    """Azure's time of our last write. For one settle window after it, a read may be older."""
    owned: bool = False
    """We made the object, so destroy deletes it."""
    adopted: list[str] = field(default_factory=list)
    """Digests of the keys of grants that were there before us."""
    held: dict[str, float] = field(default_factory=dict)
    """Digests of values that the object had lately, and until when. A replica may still show them."""
    drift: list[str] = field(default_factory=list)
    """What a refresh found wrong that no input can show."""
    filled: list[str] = field(default_factory=list)
    """Inputs that the program left unset, and whose outputs come from Azure."""
    memory: Memory = field(default_factory=Memory)
    unfinished: str = ""
    """`create` or `update`, if that failed after a write. A refresh clears the engine's own note of it."""
    has_placeholder_id: bool = False
    """The reply with the id never came. An update cannot change an id, so the resource must be replaced."""
    unsure_values: dict[str, str] = field(default_factory=dict)
    """Values that an unfinished operation may have written: by name, a digest like those in `held`."""
    unsure_grants: list[str] = field(default_factory=list)
    """Digests of the keys of grants that it may have made or removed."""
    fixed_drift: list[str] = field(default_factory=list)
    """Inputs that somebody changed by hand, and that Azure cannot change back."""
    drifted: dict[str, str] = field(default_factory=dict)
    """Inputs that a refresh overwrote with Azure's values: by name, a digest of what the program had."""
    handed_over: dict[str, dict[str, str]] = field(default_factory=dict)
    """By input, ids that left a list for a resource that had yet to be created, with that resource's title."""
    spared: list[str] = field(default_factory=list)
    """Keys that an exclusive list left for a resource that declared them, and did not have them in state yet."""
    undecided: list[str] = field(default_factory=list)
    """Keys that it left because the run could not tell whether a resource declares them."""

    @classmethod
    def of(cls, state: Values, memory_type: type[Memory] = Memory) -> "Record":
        version = state[KEY].get("version", VERSION)
        if version > VERSION:
            raise Problem(
                f"This stack's state has format {version:.0f}, and this pulumi-entra reads up to {VERSION}. "
                "Upgrade pulumi-entra."
            )
        copied = json.loads(json.dumps(_own_fields(cls, state[KEY])))
        return cls(**copied | {"memory": memory_type.of(copied.get("memory", {}))})

    @staticmethod
    def filled_in(state: Values) -> list[str]:
        """Without reading all of the record, which for a large group is long."""
        filled: list[str] = state[KEY].get("filled", [])
        return filled

    def stored_with(self, origin: Origin) -> Values:
        """It shares its lists with this record."""
        # The engine rewrites all of the state after each step, so empty fields are left out.
        everything = vars(origin) | vars(self) | {"memory": self.memory.stored()}
        return {"version": VERSION} | {name: value for name, value in everything.items() if value}

    def is_adopted(self, key: str) -> bool:
        return _has_mark(self.adopted, key)

    def set_adopted(self, key: str, adopted: bool) -> None:
        _set_mark(self.adopted, key, adopted)

    def is_unsure(self, key: str) -> bool:
        return _has_mark(self.unsure_grants, key)

    def set_unsure(self, key: str, unsure: bool) -> None:
        _set_mark(self.unsure_grants, key, unsure)

    def note_finished(self) -> None:
        self.unfinished, self.unsure_values, self.unsure_grants, self.fixed_drift = "", {}, [], []
        self.drifted = {}

    def note_recent(self, path: Path, value: Any, like: Any, until: float) -> None:
        """Notes that a replica may go on showing this value. `like` says how it is compared."""
        self.held[fingerprint(path, value, like)] = until

    def had_until(self, path: Path, value: Any) -> float:
        return self.held.get(fingerprint(path, value, value), 0)

    def forget_before(self, moment: float) -> None:
        self.held = {mark: until for mark, until in self.held.items() if until >= moment}


def _place_of(marks: list[str], mark: str) -> slice:
    """The marks are kept sorted, since a group that is taken over may have ten thousand."""
    return slice(bisect.bisect_left(marks, mark), bisect.bisect_right(marks, mark))


def _has_mark(marks: list[str], key: str) -> bool:
    return bool(marks and marks[_place_of(marks, digest(key, length=16))])


def _set_mark(marks: list[str], key: str, is_marked: bool) -> None:
    mark = digest(key, length=16)
    marks[_place_of(marks, mark)] = [mark] if is_marked else []


def _own_fields(cls: Any, stored: Values) -> Values:
    return {name: value for name, value in stored.items() if name in cls.__dataclass_fields__}


def fingerprint(path: Path, value: Any, like: Any) -> str:
    # So short that it tells next to nothing about a secret. A collision costs only a wait.
    return digest(path, repr(_meaning(value, like)), length=4)


def _meaning(value: Any, like: Any) -> Hashable:
    if isinstance(value, list):
        # Blocks in a list may be declared in part, so only their number is compared.
        items = ["block" if isinstance(item, dict) else str(item).lower() for item in value]
        return tuple(items if isinstance(like, Ordered) else sorted(items)) or None
    if isinstance(like, Spelled) and isinstance(value, str) and value:
        try:
            return like.meaning(value)
        except ValueError:
            return value
    return float(value) if isinstance(value, int | float) else value or None
