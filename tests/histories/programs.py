"""Writes a random valid program, and changes it as people do."""

import graphlib
import itertools
from dataclasses import replace
from functools import partial

from entra_sim.arm import builtin_roles
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.histories.choices import CHOICES, PRESETS, Of, Some
from tests.support.portal import NOBODY
from tests.support.program import Ref, declare, renamed

LARGEST = 8
ROLE_IDS = TEMPLATE_IDS | builtin_roles.GUIDS
PRINCIPALS = ("members", "owners", "member_object_id", "principal_id", "principal_object_id", "manager_id")
NAMED_BY = {
    "user_email_address",
    "user_principal_name",
    "client_id",
    "scope",
    "assignment_type",
    "role_id",
    "role_definition_id",
    "group_id",
    "principal_id",
    "principal_object_id",
    "service_id",
}
"""The inputs that together name a thing in Azure, for most kinds."""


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
        self.vacated = []
        """Names that an alias has left, with what they declared."""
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
        while True:
            before = dict(self.program)
            said = pick()()
            if said and self.program != before and self.is_valid():
                return said
            self.program = before

    def is_valid(self):
        return all(is_valid(self.program, earlier) for earlier in (self.applied, *self.attempted))

    def mistyped(self):
        """The program with one principal's id wrong, or None if it names none."""
        places = [
            (name, field)
            for name, declared in self.program.items()
            for field in PRINCIPALS
            if field in CHOICES[declared.kind] and field not in _preset_of(declared)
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
            self.vacated += [
                (alias, self.removed.pop(alias)) for alias in declared.aliases if alias in self.removed
            ]
        self.program = {name: replace(declared, aliases=()) for name, declared in self.program.items()}
        self.applied, self.attempted = dict(self.program), []

    def _pick(self, names):
        names = list(names)
        return self.random.choice(names) if names else None

    def _of_kind(self, kind):
        return [name for name, declared in self.program.items() if declared.kind == kind]

    def _value(self, choices):
        choice = self.random.choice(choices)
        if isinstance(choice, Some):
            return list(dict.fromkeys(self._value(choice.choices) for _ in range(self.random.randint(1, 2))))
        if isinstance(choice, Of):
            reused = self._pick(self._of_kind(choice.kind)) if self.random.random() < 0.8 else None
            return Ref(reused or self._declare(choice.kind, {}), choice.output)
        return choice

    def _declare(self, kind, preset):
        inputs = {name: self._value(choices) for name, choices in CHOICES[kind].items() if name not in preset}
        name = f"{kind}-{next(self._numbers)}"
        self.program[name] = declare(kind).edited(**inputs, **preset)
        return name

    def add(self):
        is_preset = self.random.random() < 0.1
        return "add " + self._declare(*(self._pick(PRESETS) if is_preset else (self._pick(CHOICES), {})))

    def add_or_remove_takeover(self):
        """Removes a resource where the program has no room for it."""
        return self.remove() if self.random.random() < 0.1 else "add " + self._declare(*PRESETS[0])

    def edit(self, among=()):
        if (name := self._pick(among or self.program)) is None:
            return None
        declared = self.program[name]
        field = self._pick(field for field in CHOICES[declared.kind] if field not in _preset_of(declared))
        if field:
            self.program[name] = declared.edited(**{field: self._value(CHOICES[declared.kind][field])})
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
        name, declared = self._pick(self.vacated) or (None, None)
        if name is None or name in self.program:
            return None
        self.program[name] = declared
        return f"declare another {name}"

    def move_link(self):
        name = self._pick(self._of_kind("GroupMember") + self._of_kind("Group"))
        inputs = self.program[name].inputs if name else {}
        if member := self._pick(inputs.get("members", [])):
            self.program[name] = self.program[name].edited(
                members=[m for m in inputs["members"] if m != member]
            )
            link = self._declare("GroupMember", {"group_object_id": Ref(name), "member_object_id": member})
            return f"move a member of {name} to {link}"
        if isinstance(group := inputs.get("group_object_id"), Ref):
            listed = self.program[group.name].inputs.get("members", [])
            self.program[group.name] = self.program[group.name].edited(
                members=[*listed, inputs["member_object_id"]]
            )
            del self.program[name]
            return f"move {name} into the members of {group.name}"
        return None

    def remove(self):
        name = self._pick(self.program)
        del self.program[name]
        return f"remove {name}"

    def restore(self):
        if name := self._pick(name for name in self.removed if name not in self.program):
            self.program[name] = self.removed[name]
        return f"bring back {name}"


def _preset_of(declared):
    matching = (
        preset
        for kind, preset in PRESETS
        if kind == declared.kind and all(declared.inputs.get(name) == value for name, value in preset.items())
    )
    return next(matching, {})


def is_valid(program, applied):
    needs = {name: declared.dependencies for name, declared in program.items()}
    if len(program) > LARGEST or any(needed not in program for names in needs.values() for needed in names):
        return False
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError:
        return False
    claims = [claim for name in program for claim in _claims(program, name)]
    return len(claims) == len(set(claims)) and not _passes_on_a_unique_name(program, applied)


def _passes_on_a_unique_name(program, applied):
    """Pulumi creates before it deletes, so in one run no resource can take a name that another gives up."""
    held = {claim: name for name in applied for claim in _claims(applied, name) if claim[0] == "unique"}
    for name, declared in program.items():
        for claim in _claims(program, name):
            holder = held.get(claim, name)
            is_renamed = (
                holder not in program and name not in applied and applied[holder].inputs == declared.inputs
            )
            if holder not in (name, *declared.aliases) and not is_renamed:
                return True
    return False


def _claims(program, name):
    """What a resource declares. No two may declare the same."""
    kind, inputs = program[name].kind, program[name].inputs

    def meaning(value):
        if isinstance(value, Ref):
            return program[value.name].inputs.get("existing_id", value.name)
        return ROLE_IDS.get(value, value).lower()

    def named(*fields):
        return tuple(meaning(inputs[field]) for field in fields if field in inputs)

    if kind == "Group":
        yield "group", meaning(Ref(name))
        yield from (("member", meaning(Ref(name)), meaning(member)) for member in inputs.get("members", []))
    elif kind == "GroupMember":
        yield "member", *named("group_object_id", "member_object_id")
    elif kind == "IdentityAttachment":
        attached = [*inputs["identity_ids"], *["system"] * ("system_assigned" in inputs)]
        yield from (("attached", inputs["resource_id"], meaning(identity)) for identity in attached)
    elif "subject" in inputs:
        holder = named("application_id", "user_assigned_identity_id")
        yield "unique", holder, *named("display_name", "name")
        yield "unique", holder, inputs["subject"]
    elif kind in ("User", "ServicePrincipal") or (kind == "UserAssignedIdentity" and "name" in inputs):
        yield "unique", kind, *named("user_principal_name", "client_id", "name")
    elif fields := sorted(NAMED_BY & inputs.keys()):
        yield kind, *named(*fields)
