"""Compares what a stack declares with the tenant's true state, through the reader that each kind's case names."""

from dataclasses import dataclass

from tests.cases import CASES
from tests.support.program import resolved
from tests.support.truth.compare import mismatches


@dataclass(frozen=True)
class Resource:
    name: str
    kind: str
    inputs: dict
    outputs: dict
    """Used only to find what Azure named: an object's id, a secret's key."""

    @classmethod
    def of(cls, stack, program, name):
        declared = program[name]
        return cls(name, declared.kind, resolved(declared.inputs, stack.value_of), stack[name])

    @property
    def case(self):
        return CASES[self.kind]

    def reader(self, tenant):
        return self.case.reader_of(tenant, self.inputs, self.outputs)

    def values(self, tenant):
        """The true values under the names of the inputs, declared or not. None if the resource is absent."""
        return self.reader(tenant).values()

    def untrue(self, tenant):
        reader = self.reader(tenant)
        values = reader.values()
        if values is None:
            return [f"{self.name}: the tenant has no such {self.kind}"]
        checked = {name: value for name, value in self.inputs.items() if name not in reader.unchecked}
        return [f"{self.name}: {mismatch}" for mismatch in mismatches(checked, values)]

    def facts(self, tenant):
        """The keys in the census that it declares."""
        return set(self.reader(tenant).facts())

    def tamper(self, tenant):
        """Changes a declared value by hand. False if it has none that can change."""
        return self.reader(tenant).tamper() is not False

    def delete(self, tenant):
        """Deletes it by hand. False if it is a setting, which cannot be."""
        return self.reader(tenant).delete() is not False


def untrue(tenant, stack, program):
    """The declared values that differ from the tenant's, as sentences."""
    return [
        mistake
        for name in program
        for mistake in (
            Resource.of(stack, program, name).untrue(tenant)
            if stack.entry(name)
            else [f"{name}: not in state"]
        )
    ]
