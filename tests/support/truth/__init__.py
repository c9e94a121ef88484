"""The tenant's true state, read without any of the provider's code: a shared mistake would cancel out.

    untrue(world.tenant, stack, program)    the declared values that are not so, as sentences
    census(world.tenant)                    every object, grant and setting in the tenant
    Resource.of(stack, program, "it")       one resource, with `untrue`, `facts`, `tamper` and `delete`

`tenant` is an `Inspector`. All but the census use only its `get`, `list` and `write`, on public routes.
"""

from dataclasses import dataclass

from tests.support.program import resolved
from tests.support.truth import azure, directory, pim
from tests.support.truth.census import census, changes
from tests.support.truth.reader import mismatches

__all__ = ["READERS", "Resource", "census", "changes", "untrue"]

READERS = directory.READERS | pim.READERS | azure.READERS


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

    def _reader(self, tenant):
        return READERS[self.kind](tenant, self.inputs, self.outputs)

    def values(self, tenant):
        """What the tenant holds under the names of the inputs, declared or not. None if it is absent."""
        return self._reader(tenant).values()

    def untrue(self, tenant):
        reader = self._reader(tenant)
        values = reader.values()
        if values is None:
            return [f"{self.name}: the tenant has no such {self.kind}"]
        checked = {name: value for name, value in self.inputs.items() if name not in reader.unchecked}
        return [f"{self.name}: {mismatch}" for mismatch in mismatches(checked, values)]

    def facts(self, tenant):
        """The keys in the census that it declares."""
        return set(self._reader(tenant).facts())

    def tamper(self, tenant):
        """Changes a declared value by hand. False if it has none that can change."""
        return self._reader(tenant).tamper() is not False

    def delete(self, tenant):
        """Deletes it by hand. False if it is a setting, which cannot be."""
        return self._reader(tenant).delete() is not False


def untrue(tenant, stack, program):
    return [
        mistake
        for name in program
        for mistake in (
            Resource.of(stack, program, name).untrue(tenant)
            if stack.entry(name)
            else [f"{name}: not in state"]
        )
    ]
