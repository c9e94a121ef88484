"""Translates between Pulumi's dynamic host and the lifecycle."""

import os
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from pulumi import dynamic
from pulumi.output import Unknown

from entra_provider.azure.errors import Problem
from entra_provider.azure.settings import Settings
from entra_provider.azure.sign_in_warnings import warnings_about
from entra_provider.converge.lifecycle import Lifecycle
from entra_provider.converge.operations.unfinished import STATE_HAS_IT, Unfinished
from entra_provider.converge.program.sources import with_sources
from entra_provider.converge.properties import inputs_as_seen
from entra_provider.converge.state.record import KEY, Origin
from entra_provider.dynamic import private, relay
from entra_provider.dynamic.config import settings_in
from entra_provider.dynamic.engine import Engine
from entra_provider.dynamic.sealing import sealed, wholly_sealed
from entra_provider.dynamic.service import Service
from entra_provider.dynamic.stack import RunningStack
from entra_provider.resources import kind_named
from entra_provider.values.model import UNKNOWN, Values

T = TypeVar("T")
Verb = Callable[[Lifecycle], Coroutine[Any, Any, T]]


class Failed(Exception):
    """The host prints an exception's class before its message, and a built-in one without its module."""

    __module__ = "builtins"


class Host:
    def __init__(self, config: dynamic.Config) -> None:
        self._config = config
        # The address comes last: `--logflow` and `--tracing` put flags before it.
        self._engine = Engine(sys.argv[-1])
        self._service: Service | None = None
        self._settings: Settings | None = None
        self._has_read_config = False
        self._warned: set[str] = set()
        self._relay = relay.Relay(os.environ) if relay.VARIABLE in os.environ else None
        self._starting = threading.Lock()
        sys.tracebacklimit = 0
        self._engine.exit_with_it()
        if not private.widen_worker_pool():
            self._engine.report_on("").warning(
                "This version of Pulumi's Python host serves four resources at a time, and pulumi-entra "
                "could not raise that. The results are the same, but large stacks take longer."
            )
        if not private.hear_cancel(self._cancel):
            self._engine.report_on("").warning(
                "This version of Pulumi's Python host does not pass Ctrl-C on, so resources go on waiting after "
                "the first. If you press it twice, run `pulumi-entra doctor --stack NAME` afterwards."
            )

    def _cancel(self) -> None:
        if service := self._service:
            service.start(service.lifecycle.cancel())

    def check(self, olds: Values, news: Values) -> dynamic.CheckResult:
        async def check(lifecycle: Lifecycle) -> list[str]:
            props = _with_our_unknowns(news)
            if self._relay and self._service and self._settings:
                manifest = self._service.run.stack.manifest()
                manifest.skips_takeovers = True
                self._relay.checked(Origin.of(news).urn, with_sources(props, manifest), self._settings)
            return await lifecycle.check(props, _with_our_unknowns(olds))

        mistakes = self._call(news, check)
        # Given a property's name, the engine prints its whole value, which may be secret.
        return dynamic.CheckResult(news, [dynamic.CheckFailure("", mistake) for mistake in mistakes])

    def diff(self, olds: Values, news: Values) -> dynamic.DiffResult:
        plan = self._call(news, lambda lifecycle: lifecycle.diff(olds, _with_our_unknowns(news)))
        if self._relay:
            self._relay.diffed(Origin.of(news).urn, olds)
        return dynamic.DiffResult(plan.changes, plan.replaces, delete_before_replace=plan.delete_first)

    def create(self, props: Values) -> dynamic.CreateResult:
        timeout_s = private.timeout_of_request()
        resource_id, state = self._call(props, lambda lifecycle: lifecycle.create(props, timeout_s))
        return dynamic.CreateResult(resource_id, sealed(state))

    def read(self, resource_id: str, olds: Values) -> dynamic.ReadResult:
        state = self._call(olds, lambda lifecycle: lifecycle.read(olds))
        if state is None:
            return dynamic.ReadResult("", {})
        return dynamic.ReadResult(resource_id, sealed(state), _inputs_if_drifted(olds, state))

    def update(self, olds: Values, news: Values) -> dynamic.UpdateResult:
        timeout_s = private.timeout_of_request()
        state = self._call(news, lambda lifecycle: lifecycle.update(olds, news, timeout_s))
        return dynamic.UpdateResult(sealed(state))

    def delete(self, olds: Values) -> None:
        timeout_s = private.timeout_of_request()
        self._call(olds, lambda lifecycle: lifecycle.delete(olds, timeout_s))

    def _call(self, props: Values, verb: Verb[T]) -> T:
        if KEY not in props:
            raise Failed(
                f"The resource has lost its input `{KEY}`. Keep it in any transformation, "
                "and use version 3.272 or later of the `pulumi` package."
            )
        origin = Origin.of(props)
        try:
            service = self._service_for(origin)
            return service.start(verb(service.lifecycle)).result()
        except Unfinished as unfinished:
            raise Failed(_stored(unfinished, props)) from None
        except Problem as problem:
            raise Failed(problem) from None
        finally:
            self._engine.finish(origin.urn)

    def _service_for(self, origin: Origin) -> Service:
        with self._starting:
            # `up --refresh` starts from state, which may be older than the config's first sign-in key.
            # That key shows by the program's first check, so a new service loses no claim.
            if self._service is None or (origin.config and not self._has_read_config):
                settings = settings_in(self._config, origin)
                if self._service is None or settings != self._settings:
                    stack = RunningStack(self._engine.address, origin, self._engine.report_on)
                    self._service = Service(settings, self._engine.report_on, stack)
                    self._warn_of(settings)
                self._settings, self._has_read_config = settings, bool(origin.config)
            return self._service

    def _warn_of(self, settings: Settings) -> None:
        for warning in warnings_about(settings):
            if warning not in self._warned:
                self._warned.add(warning)
                self._engine.report_on("").warning(warning)
        self._engine.finish("")


def _inputs_if_drifted(olds: Values, state: Values) -> Values | None:
    """`ignore_changes` keeps the stored inputs, so they must follow drift or it would be undone."""
    if olds == state | {"__provider": olds.get("__provider")}:
        return None
    kind = kind_named(Origin.of(state).kind)
    inputs = inputs_as_seen(kind, state)
    return None if inputs == inputs_as_seen(kind, olds) else inputs


def _stored(unfinished: Unfinished, props: Values) -> str:
    """Hands the state to the engine, and returns the error's text."""
    state = wholly_sealed(unfinished.state) | {"__provider": props["__provider"]}
    if private.store_despite_failure(unfinished.resource_id, state, str(unfinished)):
        return str(unfinished)
    return str(unfinished).replace(
        STATE_HAS_IT,
        "lacks these changes, since this version of Pulumi's Python host stores nothing after a failure. "
        "Get this same program through `up` before you take the edit back, or undo them by hand.",
    )


def _with_our_unknowns(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_our_unknowns(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_our_unknowns(item) for item in value]
    return UNKNOWN if isinstance(value, Unknown) else value
