"""What the whole program declares, as the program's own process reports it.

The engine does not show one provider process everything: it skips `check` for what `--target` or `--exclude`
leave out, starts a process for each provider, and delays a resource until its dependencies are done.
The program always runs whole, so the SDK writes each declaration down, and this reads the entries.
Users' programs import this module, so it uses only the standard library.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

PENDING = "$pending"
"""The key of a map that stands for a value still to come. It has `[number, output]` of its source, or null."""
GIVEN = "$given"
"""Among a declaration's inputs and in its state, the names of those of `Resource.shared_inputs` that it has."""


def given_in(values: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    def is_given(name: str) -> bool:
        value: Any = values
        for step in name.split("."):
            value = value.get(step) if isinstance(value, Mapping) else None
        return value is not None

    return list(filter(is_given, names))


@dataclass
class Declaration:
    kind: str
    name: str
    urn: str = ""
    """Empty until its parent is registered."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """Only those that say which thing in Azure it is."""
    awaits: list[str] = field(default_factory=list)
    """The inputs that come from other resources, and `depends_on` if that names another provider's."""
    answered: bool = False
    """The engine has finished with it, by creating, updating, leaving or skipping it."""
    state: dict[str, Any] | None = None
    """The same fields as state has them, with `memory`, `written` and `tenant`. None if it has no state."""
    is_checked: bool = False
    """The engine has begun with it, so it waits for no other resource."""
    is_to_create: bool = False
    """Its provider has checked it, and it is neither in state nor begun."""
    tenant: str = ""
    """Its provider's tenant, if that knew it when it checked the resource."""

    def may_be_in(self, tenant: str) -> bool:
        own = (self.state or {}).get("tenant") or self.tenant
        return not (own and tenant) or own == tenant

    @property
    def title(self) -> str:
        return f"{self.kind} '{self.name}'"


@dataclass
class Manifest:
    declarations: dict[int, Declaration] = field(default_factory=dict)
    is_present: bool = False
    """False for `destroy` and `refresh`, which run no program."""
    is_preview: bool = False
    skips_takeovers: bool = False
    """The preview says nothing of takeovers: `pulumi-entra plan` reads the tenant itself, and mocks have none."""
    is_complete: bool = False
    """The program's main code has returned. Only a callback of `apply` can declare more."""
    makes_roles: bool = False
    """Another provider's role definition is among its resources."""
    is_deploying: bool = False
    """Some provider process was asked to check a resource, so this is not `destroy --run-program`."""
    failures: dict[str, str] = field(default_factory=dict)
    """By URN, the titles of resources whose create or update failed."""
    has_providers: bool = False
    """The program has an explicit provider."""
    claims: dict[str, str] = field(default_factory=dict)
    """With explicit providers: by a digest of a tenant and a key, the URN of the first resource that declared it."""
    looked_up_in: dict[str, list[str]] = field(default_factory=dict)
    """By the name of a provider, empty for the default one, the tenant and the subscription of its look-ups."""
    _by_urn: dict[str, Declaration] = field(default_factory=dict)

    def read(self, entries: Iterable[dict[str, Any]]) -> None:
        for entry in entries:
            if "number" in entry:
                self._note_resource(dict(entry))
            elif "failed" in entry:
                self.failures |= entry["failed"]
            elif "claims" in entry:
                for mark, urn in entry["claims"].items():
                    self.claims.setdefault(mark, urn)
            elif "recovered" in entry:
                self.failures.pop(entry["recovered"], None)
            elif "checked" in entry:
                self._note_check(entry)
            elif "looked_up_in" in entry:
                self.looked_up_in |= entry["looked_up_in"]
            else:
                vars(self).update(entry)

    def _note_check(self, entry: dict[str, Any]) -> None:
        if declaration := self.with_urn(entry["checked"]):
            declaration.is_to_create, declaration.tenant = entry["is_to_create"], entry["tenant"]
            declaration.is_checked = True

    def _note_resource(self, entry: dict[str, Any]) -> None:
        number = entry.pop("number")
        if number in self.declarations:
            vars(self.declarations[number]).update(entry)
        else:
            self.declarations[number] = Declaration(**entry)
        if "urn" in entry:
            self._by_urn[entry["urn"]] = self.declarations[number]

    def source_of(self, urn: str, name: str) -> Declaration | None:
        """The resource from which this one's input is still to come."""
        declaration = self.with_urn(urn)
        value = declaration.inputs.get(name) if declaration else None
        source = value.get(PENDING) if isinstance(value, dict) else None
        return self.declarations.get(source[0]) if source else None

    def with_urn(self, urn: str) -> Declaration | None:
        return self._by_urn.get(urn)
