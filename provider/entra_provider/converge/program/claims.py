"""What this process has learned of the program from the engine's calls, so that no delete takes it away.

Pulumi renames by creating the new resource and then deleting the old. Both name one grant, so the
delete would revoke what the program still wants and report success. What the engine does not show to
this process comes from the manifest: see `declared.py`.
"""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from entra_provider.azure.errors import Problem
from entra_provider.azure.ids import is_guid
from entra_provider.converge.context import Context
from entra_provider.converge.inputs import existing_id_of, links_of
from entra_provider.converge.interfaces import HasArrays, InArray
from entra_provider.converge.program.stack import kind_of
from entra_provider.converge.resource import Resource
from entra_provider.converge.state.record import Origin, digest
from entra_provider.values.model import STABLE, NotKnownYet, Values

QUIET_S = 2.0


def object_key(object_id: str) -> str:
    return f"object:{object_id.lower()}"


@dataclass
class Claim:
    origin: Origin
    is_acquired: bool
    """The resource has the thing. Until then it has only declared it."""


class Claims:
    def __init__(self) -> None:
        self._by_key: dict[str, Claim] = {}
        self._declared: set[str] = set()
        self._last_news_at = float("-inf")
        self._at_work = 0
        self.outgoing: set[str] = set()
        """The keys of what this run is replacing."""
        self.predecessors: dict[str, Resource] = {}
        """By URN, what a diff has decided to replace. `--replace` makes no diff."""
        self.to_create: dict[str, Resource] = {}
        """By URN, what was checked and is neither in state nor begun."""
        self.resources: dict[str, Resource] = {}
        """By URN, each resource as it was last checked or written."""
        self.first_in_array: dict[str, Resource] = {}
        """By the key of an array, a resource that declares one of its entries."""
        self.outputs: dict[str, Values] = {}
        """By URN, the outputs that this run will not change, with `id`."""
        self.finished: set[str] = set()
        """The URNs whose state now has all that they declare."""

    def note_declared(self, origin: Origin) -> None:
        self._declared.add(origin.urn)
        self._last_news_at = asyncio.get_running_loop().time()

    def is_declared(self, origin: Origin) -> bool:
        return origin.urn in self._declared

    def claim(self, key: str, origin: Origin, label: str, *, acquired: bool) -> None:
        if rival := self.rival(key, origin):
            raise _declared_twice(rival, origin, label)
        claim = self._by_key.setdefault(key, Claim(origin, acquired))
        claim.is_acquired |= acquired

    def on(self, key: str) -> Claim | None:
        return self._by_key.get(key)

    def starting_with(self, prefix: str) -> list[str]:
        return [key for key in self._by_key if key.startswith(prefix)]

    def rival(self, key: str, origin: Origin) -> Origin | None:
        claim = self.on(key)
        return claim.origin if claim and claim.origin.urn != origin.urn else None

    @contextlib.contextmanager
    def at_work(self) -> Iterator[None]:
        """Around a create, an update or a refresh. What depends on it is declared only once it has ended."""
        self._at_work += 1
        try:
            yield
        finally:
            self._at_work -= 1
            self._last_news_at = asyncio.get_running_loop().time()

    async def wait_until_idle(self, within_s: float, unless: Callable[[], bool]) -> None:
        """Waits until no other operation is at work, and nothing has been declared for a while.

        Pulumi does not say when the last callback of `apply` has run, and this is the nearest sign.
        """
        now = asyncio.get_running_loop().time
        give_up_at = now() + within_s
        self._at_work -= 1
        try:
            while now() < give_up_at and (self._at_work > 0 or now() < self._last_news_at + QUIET_S):
                if unless():
                    return
                await asyncio.sleep(QUIET_S / 20)
        finally:
            self._at_work += 1


def _declared_twice(first: Origin, second: Origin, label: str) -> Problem:
    return Problem(
        f"{first.name} and {second.name} both declare {label}. "
        f"Only one resource can own it: remove it from the other.\n  {first.urn}\n  {second.urn}"
    )


def keys_of(resource: Resource) -> list[str]:
    """As many of its keys as are known."""
    keys = []
    with contextlib.suppress(NotKnownYet):
        for key in resource.claims():
            keys.append(key)
    with contextlib.suppress(NotKnownYet):
        if object_id := resource.memory.id or existing_id_of(resource):
            keys.append(object_key(object_id))
    return keys


def claim_all(resource: Resource, *, acquired: bool) -> None:
    """Claims all that the resource declares, as far as it is known."""
    claims, origin = resource.context.run.claims, resource.context.origin
    claims.resources[origin.urn] = resource
    label = "the same thing"
    with contextlib.suppress(NotKnownYet):
        label = resource.label
    with contextlib.suppress(NotKnownYet):
        _refuse_overlap(resource)
    for key in keys_of(resource):
        is_object = key.startswith("object:")
        claim(resource.context, key, f"the object {key[7:]}" if is_object else label, acquired=acquired)
    if resource.memory.id:
        with contextlib.suppress(NotKnownYet):
            for key, link in links_of(resource).items():
                claim(resource.context, key, link.label, acquired=acquired)


def _refuse_overlap(resource: Resource) -> None:
    """An application that lists all its roles would erase one that a part has added, at its next update."""
    context, parts = resource.context, resource.context.run.claims.first_in_array
    if isinstance(resource, InArray) and resource.key != resource.array_key:
        parts.setdefault(resource.array_key, resource)
        if owner := _owner_of(context, resource.array_key):
            raise _overlap(owner, context.origin, resource.label)
    elif isinstance(resource, HasArrays):
        for part in filter(None, map(parts.get, resource.array_keys())):
            raise _overlap(context.origin, part.context.origin, part.label)


def _overlap(whole: Origin, part: Origin, label: str) -> Problem:
    return Problem(
        f"{part.name} declares {label}, and {whole.name} declares that whole list, so each would undo the other. "
        f"Take the list out of {whole.name}, or move this entry into it.\n  {whole.urn}\n  {part.urn}"
    )


def _owner_of(context: Context, key: str) -> Origin | None:
    if claim := context.run.claims.on(key):
        return claim.origin
    mark = _shared_mark(context, key)
    urn = context.run.stack.manifest().claims.get(mark) if mark else None
    return Origin(kind_of(urn), urn) if urn else None


def claim(context: Context, key: str, label: str, *, acquired: bool) -> None:
    """Also before the program's other providers, which may be for the same tenant."""
    run, origin = context.run, context.origin
    run.claims.claim(key, origin, label, acquired=acquired)
    if (mark := _shared_mark(context, key)) is None:
        return
    if (owner := run.stack.manifest().claims.get(mark)) is None:
        run.stack.announce({"claims": {mark: origin.urn}})
    elif owner != origin.urn:
        raise _declared_twice(Origin(kind_of(owner), owner), origin, label)


def is_claimed(context: Context, key: str) -> bool:
    """By a resource of any provider."""
    return _owner_of(context, key) is not None


def _shared_mark(context: Context, key: str) -> str | None:
    """A digest, since a key may have a secret in it. None if there is nobody to tell."""
    tenant = _tenant_of(context) if context.run.stack.has_providers else ""
    return digest(tenant, key, length=16) if tenant else None


def _tenant_of(context: Context) -> str:
    """Empty if only signing in would tell, and that has not happened yet."""
    return context.run.tenant_id.lower() if is_guid(context.run.tenant_id) else context.record.tenant


def note_to_create(context: Context, resource: Resource | None) -> None:
    """None once its create has begun, or its diff has found that it needs none.

    The other provider processes hear of it too: an identity that is deleted first takes its role assignments
    with it, and those may have another provider.
    """
    run, urn = context.run, context.origin.urn
    if resource:
        run.claims.to_create[urn] = resource
    else:
        run.claims.to_create.pop(urn, None)
    if not run.stack.manifest().is_preview:
        tenant = _tenant_of(context)
        run.stack.announce({"checked": urn, "is_to_create": resource is not None, "tenant": tenant})


def note_stable_outputs(resource: Resource, outputs: Values) -> None:
    """The program learns these only when the resource is done, but the keys of its dependents follow from them."""
    if resource.memory.id:
        stable = {name: outputs.get(name) for name in resource.Outputs.having(STABLE)}
        resource.context.run.claims.outputs[resource.context.origin.urn] = stable | {"id": resource.id}
