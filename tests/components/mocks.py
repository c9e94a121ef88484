"""Runs a Pulumi program under `set_mocks`, and turns it into data that the virtual-time stack can apply."""

import asyncio
import contextvars
import threading
import uuid
from dataclasses import dataclass

import pulumi
from pulumi.runtime import mocks, rpc, settings

from entra_provider.resources import kind_named
from tests.support.program import Declared, Ref

OURS = "pulumi-python:dynamic/entra:"


@dataclass
class Registered:
    name: str
    type: str
    inputs: dict
    request: object

    @property
    def kind(self):
        return self.type.removeprefix(OURS)

    @property
    def key(self):
        return f"{self.kind} {self.name}"


class Recording(mocks.Mocks):
    """Each output of one of our resources is a made-up GUID, which `program` turns back into a reference."""

    def __init__(self, foreign, preview):
        self.by_urn = {}
        self._foreign = foreign
        self._preview = preview
        self._refs = {}

    def __getitem__(self, key):
        (found,) = (resource for resource in self.by_urn.values() if resource.key == key)
        return found

    @property
    def keys(self):
        return sorted(resource.key for resource in self.by_urn.values())

    def call(self, args):
        raise AssertionError(f"unexpected invoke of {args.token}")

    def new_resource(self, args):
        if not args.custom or self._preview:
            return None, {}
        if not args.typ.startswith(OURS):
            outputs = args.inputs | self._foreign.get(args.typ.rpartition(":")[2], {})
            return outputs.pop("id", f"{args.name}-id"), outputs
        kind = args.typ.removeprefix(OURS)
        names = ("id", *kind_named(kind).Outputs.model_fields)
        outputs = {name: str(uuid.uuid5(uuid.NAMESPACE_URL, f"{kind} {args.name} {name}")) for name in names}
        self._refs |= {guid: Ref(f"{kind} {args.name}", name) for name, guid in outputs.items()}
        return outputs.pop("id"), outputs | args.inputs

    @property
    def program(self):
        ours = {urn: resource for urn, resource in self.by_urn.items() if resource.type.startswith(OURS)}
        return {
            resource.key: Declared(
                resource.kind,
                self._with_refs(resource.inputs),
                depends_on=tuple(
                    sorted(ours[urn].key for urn in resource.request.dependencies if urn in ours)
                ),
            )
            for resource in sorted(ours.values(), key=lambda resource: resource.key)
        }

    def _with_refs(self, value):
        value = rpc.unwrap_rpc_secret(value)
        if isinstance(value, dict):
            return {key: self._with_refs(item) for key, item in value.items() if not key.startswith("__")}
        if isinstance(value, list):
            return [self._with_refs(item) for item in value]
        return self._refs.get(value, value)


class _Monitor(mocks.MockMonitor):
    _lock = threading.Lock()

    def RegisterResource(self, request):  # noqa: N802
        with self._lock:
            response = super().RegisterResource(request)
            assert response.urn not in self.mocks.by_urn, f"{response.urn} is declared twice"
            if request.type != "pulumi:pulumi:Stack":
                inputs = rpc.deserialize_properties(request.object)
                self.mocks.by_urn[response.urn] = Registered(request.name, request.type, inputs, request)
        return response


def record(main, *, config=None, foreign=None, preview=False):
    """`foreign` gives the outputs of other providers' resources, by class name. A preview knows no output."""
    recording = Recording(foreign or {}, preview)

    async def run():
        settings.reset_options()
        pulumi.runtime.set_mocks(recording, preview=preview, monitor=_Monitor(recording))
        pulumi.runtime.set_all_config({f"project:{key}": value for key, value in (config or {}).items()})
        await pulumi.runtime.stack.run_pulumi_func(main)

    # Pulumi keeps its settings in context variables, so a fresh context leaves other tests alone.
    contextvars.Context().run(asyncio.run, run())
    return recording


def program_of(component, name="it", /, **arguments):
    return record(lambda: component(name, **arguments)).program


def preview_error(component, /, **arguments):
    """The message with which a preview stops."""
    try:
        record(lambda: component("it", **arguments), preview=True)
    except pulumi.RunError as error:
        return str(error)
    raise AssertionError("the preview went through")
