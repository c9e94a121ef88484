"""The provider's verbs, on plain property bags. Nothing from here down knows Pulumi."""

import contextlib
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.azure.ids import is_guid
from entra_provider.converge import applying, planning
from entra_provider.converge.lookups import look_up
from entra_provider.converge.model import NotKnownYet, Values
from entra_provider.converge.part import Context, Lookup, Part
from entra_provider.converge.planning import Plan
from entra_provider.converge.record import Origin, Record
from entra_provider.converge.run import Run
from entra_provider.converge.secrecy import Mask, MaskedReport, Report
from entra_provider.converge.state import (
    Kind,
    declared_in,
    id_of,
    inputs_in,
    outputs_in,
    secrets_in,
    state_of,
)
from entra_provider.converge.waiting import Deadline, Wait, monotonic

WINDOWS_PER_DEADLINE = 5
"""One operation may wait for several writes in turn, so a longer settle window lengthens the deadline."""


class Lifecycle:
    def __init__(self, run: Run, kinds: Callable[[str], Kind], report_on: Callable[[str], Report]) -> None:
        self._run = run
        self._kinds = kinds
        self._report_on = report_on

    async def check(self, props: Values) -> list[str]:
        """Claims what the resource declares, and returns its mistakes."""
        try:
            with self._serving(props) as (kind, context):
                self._run.claims.note_declared(context.origin)
                part = kind(context, kind.Inputs.parse(inputs_in(props)))
                planning.stake(part, held=False)
                with contextlib.suppress(NotKnownYet):
                    for caution in part.cautions():
                        context.report.warning(caution)
        except Problem as problem:
            return [str(problem)]
        return []

    async def diff(self, state: Values, props: Values) -> Plan:
        with self._serving(props, state) as (kind, context):
            if is_guid(self._run.tenant_id):
                _refuse_another_tenant(context, self._run.tenant_id)
            old, new = _old_and_new(kind, context, state, props)
            return await planning.plan(old, new, state, inputs_in(props))

    async def create(self, props: Values) -> tuple[str, Values]:
        with self._serving(props) as (kind, context), self._run.claims.at_work():
            part = kind(context, kind.Inputs.parse(inputs_in(props)))
            outputs = await applying.create(part, await self._begin(part, "create"))
            return id_of(part, outputs), state_of(part, outputs)

    async def read(self, state: Values) -> Values | None:
        """The state as Azure now has it, or None if the resource is gone."""
        with self._serving(state, state) as (kind, context):
            part = kind(context, declared_in(kind, state))
            found = await applying.refresh(part, await self._begin(part, "refresh"))
            if found is None:
                context.report.warning(f"Azure no longer has {part.label}.")
                return None
            seen, drift = found
            if drift:
                context.report.warning(f"Azure differs from the program: {'; '.join(map(str, drift))}.")
            return state_of(part, outputs_in(kind, state) | seen.outputs, drift)

    async def update(self, state: Values, props: Values) -> Values:
        with self._serving(props, state) as (kind, context), self._run.claims.at_work():
            old, new = _old_and_new(kind, context, state, props)
            outputs = outputs_in(kind, state)
            planning.stake(new, held=True)
            applying.note_what_comes_too_late(old, new)
            if applying.needs_requests(old, new):
                outputs |= await applying.update(old, new, await self._begin(new, "update"))
            return state_of(new, outputs)

    async def delete(self, state: Values) -> None:
        with self._serving(state, state) as (kind, context):
            part = kind(context, declared_in(kind, state))
            await applying.delete(part, await self._begin(part, "delete"))

    async def look_up(self, props: Values) -> Values:
        with self._serving(props) as (kind, context):
            part = kind(context, kind.Inputs.parse(inputs_in(props)))
            assert isinstance(part, Lookup)
            return await look_up(Wait(part, await self._begin(part, "look-up")), part)

    @contextlib.contextmanager
    def _serving(self, props: Values, state: Values | None = None) -> Iterator[tuple[Kind, Context]]:
        """Gives the resource's context, and masks its secrets in all that is said about it."""
        origin = Origin.of(props)
        kind = self._kinds(origin.kind)
        record = Record.of(state) if state else Record()
        mask = Mask(
            [*self._run.secrets, *secrets_in(kind, props), *(secrets_in(kind, state) if state else [])]
        )
        report = MaskedReport(self._report_on(origin.urn), mask)
        try:
            yield kind, Context(self._run, origin, record, report, kind.permissions)
        except Problem as problem:
            raise Problem(mask(str(problem))) from None
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__, limit=sys.maxsize)[-1]
            where = f"{Path(frame.filename).name}:{frame.lineno}"
            raise Problem(
                mask(f"{origin.name}: pulumi-entra did not expect {error!r} at {where}. Please report this.")
            ) from error

    async def _begin(self, part: Part[Any], operation: str) -> Deadline:
        context = part.context
        azure = await self._run.connect()
        context.caller = await (azure.arm if part.on_arm else azure.graph).caller()
        _refuse_another_tenant(context, context.caller.tenant_id or self._run.tenant_id)
        context.record.tenant = context.caller.tenant_id or context.record.tenant or self._run.tenant_id
        window = self._run.certainty.settle_s
        default = max(part.timeout_s, WINDOWS_PER_DEADLINE * window)
        if operation == "refresh":
            # It has no timeout of its own, and may have to sit out the window.
            default += window
        return Deadline(operation, monotonic(), context.origin.timeouts.get(operation, default))


def _old_and_new(kind: Kind, context: Context, state: Values, props: Values) -> tuple[Part[Any], Part[Any]]:
    before = declared_in(kind, state)
    return kind(context, before), kind(context, kind.Inputs.stored(inputs_in(props)), before)


def _refuse_another_tenant(context: Context, tenant_id: str) -> None:
    made_in = context.record.tenant
    if made_in and tenant_id and made_in != tenant_id.lower():
        raise Problem(
            f"{context.origin.name} was made in tenant {made_in}, but the credentials are for tenant "
            f"{tenant_id}. Nothing was changed. Sign in to the first, or select another stack."
        )
