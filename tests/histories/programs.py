"""Writes a random valid program, and changes it as people do."""

import graphlib
import itertools
from dataclasses import replace
from functools import partial

from tests.cases import CASES
from tests.cases.random_values import Block, Of, Some
from tests.histories.validity import is_valid
from tests.support.constants import NOBODY
from tests.support.program import Ref, declare, renamed
from tests.support.truth.graph import Link

PRINCIPALS = ("members", "owners", "member_object_id", "principal_id", "principal_object_id", "manager_id")
"""The arguments in which a wrong id is tried."""
MOST_ATTEMPTS = 10_000
PRESETS = [(kind, preset) for kind, case in CASES.items() for preset in case.presets]
LINKS = [
    (link, parent)
    for link in CASES.values()
    for parent in CASES.values()
    if issubclass(link.reader, Link) and link.reader.parent is parent.reader
]
"""Pairs such as GroupMember and Group, which can both declare the same link."""


class Author:
    def __init__(self, random):
        self.random = random
        self.program = {}
        self.applied = {}
        self.attempted = []
        """The programs of the runs that have not succeeded since. State may hold a part of each."""
        self.earlier = {}
        """Each resource's inputs before its last edit."""
        self.removed = {}
        self.freed_names = []
        """The old names of resources that were renamed with an alias, each with what it declared."""
        self._numbers = itertools.count(1)

    def change(self):
        """Makes one change that leaves the program valid, and says what it was."""
        edits = [self.add] * 2 + [self.edit] * 4 + [self.go_back] * 4
        edits += [
            self.rename,
            self.rename,
            self.move_link,
            self.move_link,
            self.remove,
            self.restore,
            self.reuse_name,
        ]
        return self.attempt(lambda: self.random.choice(edits) if self.program else self.add)

    def attempt(self, pick):
        for _ in range(MOST_ATTEMPTS):
            before = dict(self.program)
            said = pick()()
            if said and self.program != before and self.is_valid():
                return said
            self.program = before
        raise RuntimeError(f"Found no valid change to {self.program}")

    def is_valid(self):
        return all(is_valid(self.program, earlier) for earlier in (self.applied, *self.attempted))

    def mistyped(self):
        """The program with one principal's id wrong, or None if it names none."""
        places = [
            (name, field)
            for name, declared in self.program.items()
            for field in PRINCIPALS
            if field in _table_of(declared) and field not in _preset_of(declared)
        ]
        edited = [place for place in places if self.program[place[0]] != self.applied.get(place[0])]
        name, field = self._pick(edited or places) or (None, None)
        if name is None:
            return None
        declared = self.program[name]
        wrong = [*declared.inputs.get(field, []), NOBODY] if field.endswith("s") else NOBODY
        return self.program | {name: declared.edited(**{field: wrong})}

    def react(self, failed):
        """What people do after a run that did not succeed. Returns what it was."""
        self.attempted.append(dict(failed))
        touched = [
            name for name, declared in self.program.items() if failed.get(name) != self.applied.get(name)
        ]
        reactions = [self.keep, self.revert, self.revert, self.change]
        reactions += [partial(self.drop, touched), partial(self.rename, touched), partial(self.edit, touched)]
        before = dict(self.program)
        said = self.random.choice(reactions)()
        if said and self.is_valid():
            return said
        self.program = before
        return self.keep()

    def keep(self):
        return "keep the edit"

    def revert(self):
        self.program = dict(self.applied)
        return "revert"

    def drop(self, names):
        """Takes out one of them, and all that needs it."""
        going = {self._pick(names)}
        for name in graphlib.TopologicalSorter(
            {n: d.dependencies for n, d in self.program.items()}
        ).static_order():
            going |= {name} if going.intersection(self.program[name].dependencies) else set()
        self.program = {name: declared for name, declared in self.program.items() if name not in going}
        return f"remove {sorted(filter(None, going))}"

    def note_applied(self):
        for name, declared in self.applied.items():
            if name not in self.program:
                self.removed[name] = declared
            elif declared.inputs != self.program[name].inputs:
                self.earlier[name] = declared.inputs
        for declared in self.program.values():
            self.freed_names += [
                (alias, self.removed.pop(alias)) for alias in declared.aliases if alias in self.removed
            ]
        self.program = {name: replace(declared, aliases=()) for name, declared in self.program.items()}
        self.applied, self.attempted = dict(self.program), []

    def _pick(self, names):
        names = list(names)
        return self.random.choice(names) if names else None

    def _of_kind(self, kind):
        return [name for name, declared in self.program.items() if declared.kind == kind]

    def _value(self, values):
        choice = self.random.choice(values)
        if isinstance(choice, Some):
            return list(dict.fromkeys(self._value(choice.values) for _ in range(self.random.randint(1, 2))))
        if isinstance(choice, Of):
            reused = self._pick(self._of_kind(choice.kind)) if self.random.random() < 0.8 else None
            return Ref(reused or self._declare(choice.kind, {}), choice.output, prefix=choice.prefix)
        if isinstance(choice, Block):
            drawn = {name: self._value(each) for name, each in choice.values.items()}
            return {name: value for name, value in drawn.items() if value is not None}
        return choice

    def _declare(self, kind, preset):
        tables = CASES[kind].random_tables
        table = self._pick(tables) if len(tables) > 1 else tables[0]
        inputs = {name: self._value(values) for name, values in table.items() if name not in preset}
        name = f"{kind}-{next(self._numbers)}"
        self.program[name] = declare(kind).edited(**inputs, **preset)
        return name

    def add(self):
        is_preset = self.random.random() < 0.1
        return "add " + self._declare(*(self._pick(PRESETS) if is_preset else (self._pick(CASES), {})))

    def add_or_remove_takeover(self):
        """Takes over a group. Sometimes it removes a resource instead, or a full program could never do so."""
        return (
            self.remove()
            if self.random.random() < 0.1
            else "add " + self._declare("Group", CASES["Group"].presets[0])
        )

    def edit(self, among=()):
        if (name := self._pick(among or self.program)) is None:
            return None
        declared = self.program[name]
        field = self._pick(field for field in _table_of(declared) if field not in _preset_of(declared))
        if field:
            self.program[name] = declared.edited(**{field: self._value(_table_of(declared)[field])})
        return f"edit {name}.{field}"

    def go_back(self):
        if name := self._pick(name for name in self.earlier if name in self.program):
            self.program[name] = replace(self.program[name], inputs=self.earlier[name])
        return f"take back the edit of {name}"

    def rename(self, among=()):
        old = self._pick(name for name in among or self.applied if name in self.program)
        if old and self.program[old].aliases:
            return None  # state may have it under either name
        if old is None:
            return None
        new, alias = f"{self.program[old].kind}-{next(self._numbers)}", self.random.random() < 0.5
        self.program = renamed(self.program, old, new, alias=alias)
        return f"rename {old} to {new} {'with' if alias else 'without'} an alias"

    def reuse_name(self):
        name, declared = self._pick(self.freed_names) or (None, None)
        if name is None or name in self.program:
            return None
        self.program[name] = declared
        return f"declare another {name}"

    def move_link(self):
        """Moves a link out of a list such as `members` into a resource of its own, or back."""
        movable = (
            (name, link, parent)
            for link, parent in LINKS
            for name in self._of_kind(link.kind) + self._of_kind(parent.kind)
        )
        name, link, parent = self._pick(movable) or (None, None, None)
        if name is None:
            return None
        is_list = self.program[name].kind == parent.kind
        return self._move_out_of_list(name, link) if is_list else self._move_into_list(name, link.reader)

    def _move_out_of_list(self, name, link):
        declared, field = self.program[name], link.reader.links[0].name
        if (target := self._pick(declared.inputs.get(field, []))) is None:
            return None
        self.program[name] = declared.edited(
            **{field: [each for each in declared.inputs[field] if each != target]}
        )
        added = self._declare(link.kind, {link.reader.source: Ref(name), link.reader.target: target})
        return f"move one of the {field} of {name} to {added}"

    def _move_into_list(self, name, reader):
        inputs, field = self.program[name].inputs, reader.links[0].name
        if not isinstance(source := inputs[reader.source], Ref):
            return None
        parent = self.program[source.name]
        self.program[source.name] = parent.edited(
            **{field: [*parent.inputs.get(field, []), inputs[reader.target]]}
        )
        del self.program[name]
        return f"move {name} into the {field} of {source.name}"

    def remove(self):
        name = self._pick(self.program)
        del self.program[name]
        return f"remove {name}"

    def restore(self):
        if name := self._pick(name for name in self.removed if name not in self.program):
            self.program[name] = self.removed[name]
        return f"bring back {name}"


class AuthorOfGroups(Author):
    KINDS = (
        "Group",
        "GroupMember",
        "GroupMember",
        "PrivilegedAccessGroupEligibilitySchedule",
        "PrivilegedAccessGroupAssignmentSchedule",
    )

    def add(self):
        kind = self._pick(self.KINDS)
        preset = self._pick(CASES[kind].presets) if self.random.random() < 0.3 else None
        return "add " + self._declare(kind, preset or {})


class AuthorOfApplications(Author):
    def add(self):
        return "add " + self._declare(
            self._pick(kind for kind in CASES if kind.startswith("Application")), {}
        )


def _table_of(declared):
    """The random values of the variant that has these arguments."""
    tables = CASES[declared.kind].random_tables
    return max(tables, key=lambda table: len(table.keys() & declared.inputs.keys()))


def _preset_of(declared):
    presets = CASES[declared.kind].presets
    return next((each for each in presets if all(declared.inputs.get(k) == v for k, v in each.items())), {})
