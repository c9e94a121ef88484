"""What the tests know of one kind of resource. `groups.py` has examples.

Azure's property names are written out in each case. None comes from the provider, so a wrong one there shows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from entra_provider.resources import kind_named
from tests.cases.random_values import Of
from tests.support.program import Ref, declare, refs_in, resolved
from tests.support.truth.compare import at, nested

FIRST, LAST = 0, -1


@dataclass(frozen=True)
class Argument:
    name: str
    path: str
    values: tuple
    shown: tuple
    decode: Callable | None
    readable: bool

    @property
    def can_change(self):
        return len(self.values) > 1

    def true_value(self, raw):
        value = at(raw, self.path)
        return self.decode(value) if self.decode else value


def arg(name, path, *values, shown=None, decode=None, readable=True):
    """An argument, the property where Azure shows it, its value at create, and a second if an update can change it.

    `name` and `path` are dotted within a block. If Azure spells a value in another way, either give a function to
    `decode` it, or give the values that are `shown`. Only the argument tests can use `shown`. `readable=False`
    says that a refresh does not put the first value back, as with a password or a list that tolerates additions.
    """
    return Argument(name, path, values, shown or values, decode, readable)


@dataclass(frozen=True)
class Case:
    """In every program the resource under test is named `it`. A plain kind needs only the first three fields."""

    kind: str
    reader: type
    arguments: Sequence[Argument]
    variants: dict = field(default_factory=dict)
    """More lists of arguments, by name, for those that exclude one of the first list."""
    dependencies: dict = field(default_factory=dict)
    """The resources that a `Ref` in this case can name."""

    # The lifecycle tests.
    inputs: dict | None = None
    """By default, the first value of each argument."""
    edit: dict | None = None
    """Changes to the inputs, which may replace the resource. By default, the second values."""
    more_permissions: Sequence[str] = ()
    """Of the needs that depend on the tenant (`where`), those that this case meets."""
    in_one_stack: dict = field(default_factory=dict)
    """Other inputs for the stack that has every kind, where this case would declare the same grant as another."""
    edit_as_dependency: dict = field(default_factory=lambda: {"description": "Edited"})
    """An update in place, for when another case in that stack depends on this kind."""

    # The argument tests.
    read: Callable | None = None
    """Given the world and the reader, the JSON that the arguments' paths lead into. By default, `reader.raw()`."""
    always_set: Sequence[str] = ()
    """Top-level arguments that the model calls optional, but which a test cannot drop from this case."""
    never_empty: Sequence[str] = ()
    """Optional texts and lists that cannot be cleared with `""` or `[]`."""
    removed_when_dropped: Sequence[str] = ()
    """Lists whose items are removed when the program drops the argument. Lists of links always are."""
    declared_whole: Sequence[str] = ()
    """Blocks in which whatever the program leaves out is cleared. The reader must check that."""
    conflicts: Sequence[tuple] = ()
    """Changes to the inputs that break a rule between arguments, each with words of its error. None removes one."""
    bad_values: Sequence[tuple] = ()
    """The same, for a mistake in one argument."""

    # The random histories.
    random: dict | None = None
    """The values to draw for each argument. By default those above, and None for an optional argument."""
    presets: Sequence[dict] = ()
    """Inputs that name something which is in the tenant already. A resource that has them keeps them."""
    key: Sequence[str] = ()
    """The arguments that together name one thing in Azure, which no two resources may declare."""
    unique: Sequence[tuple] = ()
    """The same, for names that must also be free before a create, such as a sign-in name."""
    deleted_first_with: str | None = None
    """With this argument, `--replace` deletes the object and its grants before it creates the new one."""
    is_restorable: bool = False
    """Whether a history may delete it by hand and restore it from the directory's recycle bin."""

    # The live tests.
    live_variables: dict = field(default_factory=dict)
    """For each value that no test can create, the environment variable that offers one to change."""
    live: dict = field(default_factory=dict)
    """Other values for fields of this case."""

    @cached_property
    def program(self):
        inputs = _inputs(self.arguments, FIRST) if self.inputs is None else self.inputs
        return self.needed_by([inputs, self.changes]) | {"it": declare(self.kind, **inputs)}

    @cached_property
    def changes(self):
        if self.edit is not None:
            return self.edit
        first = _inputs(self.arguments, FIRST)
        return {name: value for name, value in _inputs(self.arguments, LAST).items() if value != first[name]}

    @property
    def edited(self):
        return self.program | {"it": self.program["it"].edited(**self.changes)}

    def needed_by(self, values):
        names = {ref.name for ref in refs_in(values)}
        names |= {needed for name in names for needed in self.dependencies[name].dependencies}
        return {name: declared for name, declared in self.dependencies.items() if name in names}

    @cached_property
    def all_variants(self):
        lists = {"": self.arguments} | self.variants
        return [Variant(self, name, arguments) for name, arguments in lists.items() if arguments]

    @cached_property
    def all_arguments(self):
        return [argument for variant in self.all_variants for argument in variant.arguments]

    def reader_of(self, tenant, inputs, outputs):
        return self.reader(tenant, inputs, outputs, self.all_arguments)

    @cached_property
    def random_tables(self):
        """For each variant, the values that a history draws for each argument."""
        return [self.random] if self.random else [self._random_table(each) for each in self.all_variants]

    def _random_table(self, variant):
        fields, table = kind_named(self.kind).Inputs.model_fields, {}
        first, last = (_inputs(variant.arguments, step) for step in (FIRST, LAST))
        for name, value in first.items():
            edits = [self.edit[name]] if name in (self.edit or {}) else []
            can_be_unset = not (fields[name].is_required() or name in self.always_set)
            table[name] = [*map(self._drawn, [value, last[name], *edits]), *[None] * can_be_unset]
        return table

    def _drawn(self, value):
        return Of(self.dependencies[value.name].kind, value.output) if isinstance(value, Ref) else value


@dataclass(frozen=True)
class Variant:
    """One list of a case's arguments, which can be declared together."""

    case: Case
    name: str
    arguments: Sequence[Argument]

    def __str__(self):
        return f"{self.case.kind} {self.name}".strip()

    @property
    def can_change(self):
        return any(argument.can_change for argument in self.arguments)

    def program(self, step, names=None):
        """With each argument's `FIRST` or `LAST` value, or only with the named arguments."""
        arguments = [each for each in self.arguments if names is None or each.name in names]
        needed = self.case.needed_by([[*each.values] for each in self.arguments])
        return needed | {"it": declare(self.case.kind, **_inputs(arguments, step))}

    def raw(self, stack):
        """The resource's true state, in Azure's property names."""
        inputs = resolved(_inputs(self.arguments, FIRST), stack.value_of)
        reader = self.case.reader_of(stack.world.tenant, inputs, stack["it"])
        return self.case.read(stack.world, reader) if self.case.read else reader.raw()


def _inputs(arguments, step):
    return nested({argument.name: argument.values[step] for argument in arguments})


def only_row(path, **options):
    """A `read` for a list that must have exactly one row."""

    def read(world, _reader):
        (row,) = world.tenant.list(path, **options)
        return row

    return read
