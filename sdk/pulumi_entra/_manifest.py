"""Writes down what the program declares, so that no provider process revokes it. See `program/manifest.py`."""

import contextlib
import itertools
import re
from collections.abc import Awaitable, Mapping
from typing import Any

import pulumi
from pulumi.runtime import get_root_resource

from entra_provider.converge.program.manifest import GIVEN, PENDING, given_in
from entra_provider.dynamic.manifest_file import ManifestFile
from pulumi_entra import _private
from pulumi_entra._inline import engine_environment
from pulumi_entra._per_program import once_per_program

_SOURCE = "entra source"
"""Among an Output's attributes, the number of our resource and the name of the output that it is."""
_ID = re.compile(r"/.*|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MAKES_A_ROLE = re.compile(r"(?<!/entra:)(RoleDefinition|CustomDirectoryRole)", re.IGNORECASE)
"""Another provider's. The manifest has the names of our own."""
_APP_ROLES = "app_role_ids"
_UNKNOWN = {PENDING: None}
_FROM_THE_RECORD: dict[str, Any] = {"memory": {}, "written": 0, "tenant": ""}


class Manifest:
    def __init__(self, root: pulumi.Resource | None) -> None:
        self.numbers = itertools.count()
        self.has_entries = False
        self.file: ManifestFile | None = None
        self.engine_address = ""
        self.engine_environment: dict[str, str] | None = None
        """For an inline program, the variables of its workspace."""
        try:
            if root and (addresses := _private.addresses()):
                self._begin(*addresses)
                in_background(self._complete(root))
        except (LookupError, OSError) as error:
            pulumi.log.warn(
                f"pulumi-entra cannot tell its provider what the program declares: {error}. With --target, "
                "--exclude or a second provider, give each renamed resource an alias, or its access may be revoked."
            )

    def _begin(self, engine_address: str, monitor_address: str) -> None:
        self.engine_address, self.engine_environment = engine_address, engine_environment(engine_address)
        file = ManifestFile(engine_address, (self.engine_environment or {}).get("TMPDIR"))
        file.begin(monitor_address)
        file.append({"is_present": True, "is_preview": pulumi.runtime.is_dry_run()})
        self.file = file

    def write(self, entry: dict[str, Any]) -> None:
        if self.file:
            self.file.append(entry)

    async def _complete(self, root: pulumi.Resource) -> None:
        await _private.main_returned()
        everything = _private.descendants(root)
        types = (each.pulumi_resource_type for each in everything or ())
        makes_roles = everything is None or any(map(_MAKES_A_ROLE.search, types))
        self.write({"is_complete": True, "makes_roles": makes_roles})


@once_per_program
def current() -> Manifest:
    return Manifest(get_root_resource())


class Entry:
    """One resource. `inputs` are those that say which thing in Azure it is. `shared` goes under `GIVEN`."""

    def __init__(
        self, kind: str, name: str, inputs: Mapping[str, Any], shared: list[str], *, awaits_others: bool
    ) -> None:
        self._manifest = current()
        self._manifest.has_entries = True
        self._number = next(self._manifest.numbers)
        self._names = list(inputs)
        self._inputs = {key: _as_known_now(value) for key, value in inputs.items() if value is not None}
        self._shared = shared
        self._inputs |= {GIVEN: shared} if shared else {}
        pending = [key for key, value in inputs.items() if _outputs_in(value)]
        awaits = [*pending, *["depends_on"] * awaits_others]
        self._write(kind=kind, name=name, inputs=self._inputs, awaits=awaits)
        for key in pending if self._follows_the_run else ():
            in_background(self._note_input(key, inputs[key]))

    @property
    def _follows_the_run(self) -> bool:
        """A preview removes nothing, so it needs only the declarations."""
        return self._manifest.file is not None and not pulumi.runtime.is_dry_run()

    def _write(self, **fields: Any) -> None:
        self._manifest.write({"number": self._number} | fields)

    def note_urn(self, urn: str) -> None:
        self._write(urn=urn)

    def watch(self, resource: pulumi.CustomResource, stable: Mapping[str, str]) -> None:
        """`stable` maps the outputs that no update changes to the provider's names for them."""
        for output, meaning in stable.items():
            vars(getattr(resource, output))[_SOURCE] = [self._number, meaning]
        if self._follows_the_run:
            in_background(self._note_answer(resource))
        elif pulumi.runtime.is_dry_run() and _APP_ROLES in vars(resource):
            setattr(resource, _APP_ROLES, _AppRoleIds(getattr(resource, _APP_ROLES), self._number))

    async def _note_input(self, key: str, value: Any) -> None:
        self._inputs[key] = await _as_resolved(value)
        self._write(inputs=self._inputs)

    async def _note_answer(self, resource: pulumi.CustomResource) -> None:
        record = await getattr(resource, "__entra").future() if await resource.id.future() else None
        state = None
        if record:
            values = {name: await _as_resolved(getattr(resource, name)) for name in self._names}
            blocks = {name.partition(".")[0] for name in self._shared}
            stored = {name: await getattr(resource, name).future() for name in blocks}
            values |= {GIVEN: given_in(stored, self._shared)} if blocks else {}
            state = values | {key: record.get(key, empty) for key, empty in _FROM_THE_RECORD.items()}
        self._write(answered=True, state=state)


class _AppRoleIds(pulumi.Output[Any]):
    """In a preview, `app_role_ids["Read"]` says where it comes from, so that `pulumi-entra plan` can read it."""

    def __init__(self, ids: pulumi.Output[Any], number: int) -> None:
        super().__init__(ids.resources(), ids.future(with_unknowns=True), ids.is_known(), ids.is_secret())
        self._number = number

    def __getitem__(self, key: Any) -> pulumi.Output[Any]:
        item = super().__getitem__(key)
        if isinstance(key, str):
            vars(item)[_SOURCE] = [self._number, f"{_APP_ROLES}.{key}"]
        return item


def in_background(work: Awaitable[None]) -> None:
    """As an Output, because the program does not end before those. Pulumi reports a failed resource itself."""

    async def quietly() -> Any:
        with contextlib.suppress(Exception):
            await work

    pulumi.Output.from_input(quietly())


def _outputs_in(value: Any) -> list[pulumi.Output[Any]]:
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if isinstance(item, pulumi.Output)]


def _as_known_now(value: Any) -> Any:
    if isinstance(value, pulumi.Output):
        return {PENDING: vars(value).get(_SOURCE)}
    if isinstance(value, list | tuple):
        return [_as_known_now(item) for item in value]
    return value if isinstance(value, str | bool | None) else _UNKNOWN


async def _as_resolved(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [await _as_resolved(item) for item in value]
    if not (isinstance(value, pulumi.Output) and await value.is_known()):
        return _as_known_now(value)
    resolved = _as_known_now(await value.future())
    return _without_secrets(resolved) if await value.is_secret() else resolved


def _without_secrets(value: Any) -> Any:
    """Pulumi stores ids in plain whatever we do."""
    if isinstance(value, list):
        return [_without_secrets(item) for item in value]
    return _UNKNOWN if isinstance(value, str) and not _ID.fullmatch(value) else value
