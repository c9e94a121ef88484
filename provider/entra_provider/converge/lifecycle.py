"""The provider's verbs, on plain property bags. Nothing from here down knows Pulumi."""

import contextlib
import sys
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from pathlib import Path

from entra_provider.azure.deadline import monotonic
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.exchange import recording
from entra_provider.azure.ids import is_guid
from entra_provider.azure.request_log import Requester, on_behalf_of
from entra_provider.converge.consistency.blame import request_line
from entra_provider.converge.consistency.starting import begin, refuse_another_tenant
from entra_provider.converge.context import Context
from entra_provider.converge.inspection.leftovers import Leftover, left_by
from entra_provider.converge.operations import applying, planning, refresh, takeovers
from entra_provider.converge.operations.lookups import look_up
from entra_provider.converge.operations.planning import Plan
from entra_provider.converge.operations.unfinished import Unfinished, as_unfinished, refuse_without_id
from entra_provider.converge.ownership import links
from entra_provider.converge.program.claims import claim_all, note_to_create
from entra_provider.converge.program.keeping import refuse_after_a_failure, refuse_while_depended_on
from entra_provider.converge.properties import (
    declared_in,
    id_of,
    inputs_in,
    outputs_in,
    secrets_in,
    state_of,
)
from entra_provider.converge.resource import Definition, Kind, Lookup, Resource
from entra_provider.converge.run import Run
from entra_provider.converge.secrecy import Mask, MaskedReport, Report
from entra_provider.converge.state.record import Origin, Record
from entra_provider.values.model import CARRIED, FIXED, Values


class Lifecycle:
    def __init__(self, run: Run, report_on: Callable[[str], Report]) -> None:
        self._run = run
        self._report_on = report_on
        self._unfinished: dict[str, Unfinished] = {}
        """By URN, what has failed after a write in this run. An `on_error` hook can have the engine try again."""

    async def cancel(self) -> None:
        self._run.cancel()

    async def check(self, props: Values, old_props: Values) -> list[str]:
        """Claims what the resource declares, and returns its mistakes."""
        if not self._run.stack.manifest().is_deploying:
            self._run.stack.announce({"is_deploying": True})
        try:
            with self.serving("check", props) as (kind, context):
                if self._will_be_skipped(kind, props):
                    return []
                resource = kind(context, kind.Inputs.parse(inputs_in(props)))
                async with self._cancellable(context):
                    await planning.check(resource, inputs_in(props), inputs_in(old_props))
        except Problem as problem:
            return [str(problem)]
        return []

    async def diff(self, state: Values, props: Values) -> Plan:
        with self.serving("diff", props, state) as (kind, context):
            if is_guid(self._run.tenant_id):
                refuse_another_tenant(context, self._run.tenant_id)
            if self._will_be_skipped(kind, props):
                return Plan(changes=True)
            old = kind(context, declared_in(kind, state))
            new = kind(context, kind.Inputs.stored(inputs_in(props)), old.inputs)
            applying.note_undermined(new)
            async with self._cancellable(context):
                return await planning.plan(old, new, state, inputs_in(props))

    async def create(self, props: Values, timeout_s: float = 0) -> tuple[str, Values]:
        """Raises `Unfinished` if it fails after a write."""
        if earlier := self._unfinished.get(Origin.of(props).urn):
            return earlier.resource_id, await self.update(earlier.state, props, timeout_s)
        with self.serving("create", props, None, timeout_s) as (kind, context):
            note_to_create(context, None)
            resource = kind(context, kind.Inputs.parse(inputs_in(props)))
            async with self._writing(None, resource):
                outputs = await applying.create(resource, deadline := await begin(resource, "create"))
                await takeovers.report(resource, deadline, is_new=True)
            return id_of(resource, outputs), state_of(resource, outputs)

    async def read(self, state: Values) -> Values | None:
        """The state as Azure now has it, or None if the resource is gone."""
        with self.serving("refresh", state, state) as (kind, context):
            resource = kind(context, declared_in(kind, state))
            if context.record.has_placeholder_id or context.record.is_unsure(resource.key):
                # No read can tell yet whether it exists, and the next `up` writes or removes it anyway.
                return {name: value for name, value in state.items() if name != "__provider"}
            # Under `up --refresh --run-program`, a resource is declared to us only once its refresh has ended.
            with self._run.claims.at_work():
                async with self._cancellable(context):
                    return await refresh.refresh(resource, await begin(resource, "refresh"))

    async def update(self, state: Values, props: Values, timeout_s: float = 0) -> Values:
        """Raises `Unfinished` if it fails after a write."""
        if earlier := self._unfinished.get(Origin.of(props).urn):
            state = earlier.state
        with self.serving("update", props, state, timeout_s) as (kind, context):
            old = await links.as_stored(kind, context, state)
            new = kind(context, kind.Inputs.parse(inputs_in(props)), old.inputs)
            outputs = _no_longer_declared(old, new, Origin.of(state)) | context.outputs
            async with self._writing(old, new, Origin.of(state).secrets):
                refuse_without_id(context)
                claim_all(new, acquired=True)
                applying.note_undermined(new)
                applying.note_create_only_changes(old, new)
                if applying.needs_requests(old, new):
                    outputs |= await applying.update(old, new, deadline := await begin(new, "update"))
                    await takeovers.report(new, deadline, is_new=False)
                else:
                    context.record.handed_over = {}
                    if context.origin.provider != Origin.of(state).provider:
                        await begin(new, "update")  # refuses a provider that leads to another tenant
            context.record.note_finished()
            return state_of(new, outputs)

    async def delete(self, state: Values, timeout_s: float = 0) -> None:
        with self.serving("delete", state, state, timeout_s) as (kind, context):
            refuse_after_a_failure(context)
            resource = await links.as_stored(kind, context, state)
            try:
                async with self._cancellable(context):
                    await refuse_while_depended_on(context)
                    await applying.delete(resource, await begin(resource, "delete"))
            except Problem as problem:
                raise Problem(f"{problem}{_after_half_a_delete(context)}") from None

    async def look_up(self, props: Values) -> tuple[Values, str]:
        """The answer, and the tenant that gave it."""
        kind = self._run.definitions(Origin.of(props).kind)
        assert issubclass(kind, Lookup)
        with self._context("look-up", kind, props, Record()) as context:
            lookup = kind(context, kind.Inputs.parse(inputs_in(props)))
            return await look_up(lookup, await begin(lookup, "look-up")), context.record.tenant

    async def inspect(self, operation: str, props: Values, state: Values | None) -> Leftover:
        """What an operation that never returned has left in the tenant. It only reads."""
        with self.serving("inspection", props, state) as (kind, context):
            old = kind(context, declared_in(kind, state)) if state else None
            new = kind(context, kind.Inputs.stored(inputs_in(props)), old.inputs if old else None)
            found = await left_by(operation, old, new, await begin(new, "inspection"))
            return found.masked(context.report.mask)

    def _will_be_skipped(self, kind: Kind, props: Values) -> bool:
        """Under `--continue-on-error`, what depends on a failed resource comes without that resource's outputs.

        Reporting that as a mistake would end the run before its deletes. If the engine does not skip the resource
        after all, its create or update reports it.
        """
        try:
            if self._run.stack.manifest().failures:
                kind.Inputs.parse(inputs_in(props))
        except Problem:
            return True
        return False

    @contextlib.contextmanager
    def serving(
        self, operation: str, props: Values, state: Values | None = None, timeout_s: float = 0
    ) -> Iterator[tuple[Kind, Context]]:
        """The kind and the context of one resource. A `Problem` from within has its secrets masked."""
        kind = self._run.kind(Origin.of(props).kind)
        record = Record.of(state, kind.memory_type) if state else Record(memory=kind.memory_type())
        with self._context(operation, kind, props, record, state) as context:
            context.outputs = outputs_in(kind, state) if state else {}
            context.timeouts = context.origin.timeouts | ({operation: timeout_s} if timeout_s else {})
            yield kind, context

    @contextlib.contextmanager
    def _context(
        self,
        operation: str,
        kind: type[Definition],
        props: Values,
        record: Record,
        state: Values | None = None,
    ) -> Iterator[Context]:
        """Masks the secrets in all that is said meanwhile, errors included."""
        origin = Origin.of(props)
        mask = Mask(
            [*self._run.secrets, *secrets_in(kind, props), *(secrets_in(kind, state) if state else [])],
            shared_with=self._run.mask,
        )
        report = MaskedReport(self._report_on(origin.urn), mask)
        requester = Requester(origin.name, operation, origin.urn, self._run.mask, report.warning)
        try:
            with _reporting_bugs(origin), on_behalf_of(requester):
                yield Context(self._run, origin, record, report, kind.permissions, monotonic())
        except Problem as problem:
            problem.args = (mask(str(problem)),)
            raise problem from (problem.__cause__ if isinstance(problem, Bug) else None)

    @contextlib.asynccontextmanager
    async def _cancellable(self, context: Context) -> AsyncIterator[None]:
        with recording(keeps_answered=False) as requests:
            try:
                async with self._run.operation():
                    yield
            except TimeoutError:
                raise Problem(
                    f"{context.origin.name}: the run was cancelled while Azure had yet to answer."
                    + request_line([each for each in requests if each.is_unanswered])
                ) from None

    @contextlib.asynccontextmanager
    async def _writing(
        self, old: Resource | None, new: Resource, old_secrets: list[str] | None = None
    ) -> AsyncIterator[None]:
        context, claims, urn = new.context, self._run.claims, new.context.origin.urn
        try:
            with claims.at_work(), _reporting_bugs(context.origin):
                async with self._cancellable(context):
                    yield
        except Problem as problem:
            self._run.stack.announce({"failed": {urn: context.origin.name}})
            # The state keeps some of the old values, and so their secrecy.
            context.origin = replace(
                context.origin, secrets=sorted({*context.origin.secrets, *(old_secrets or ())})
            )
            failure = as_unfinished(problem, old, new, self._unfinished.get(urn))
            if isinstance(failure, Unfinished):
                self._unfinished[urn] = failure
            raise failure from problem.__cause__
        claims.finished.add(urn)
        if urn in self._run.stack.manifest().failures:
            self._run.stack.announce({"recovered": urn})


class Bug(Problem):
    """Its cause is an exception that none of our code meant to raise."""


@contextlib.contextmanager
def _reporting_bugs(origin: Origin) -> Iterator[None]:
    try:
        yield
    except Problem:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__, limit=sys.maxsize)[-1]
        where = f"{Path(frame.filename).name}:{frame.lineno}"
        request = error.request if isinstance(error, ApiError) else None
        raise Bug(
            f"{origin.name}: pulumi-entra did not expect {error!r} at {where}. Please report this."
            + (request_line([request]) if request else "".join(getattr(error, "__notes__", ())))
        ) from error


def _no_longer_declared(old: Resource, new: Resource, old_origin: Origin) -> Values:
    """Azure keeps a value that the program stops declaring, so an output of that name does too."""
    dropped = old.inputs.declared().keys() - new.inputs.declared().keys() - set(old_origin.secrets)
    fixed = set(old.Inputs.having(FIXED)) - {"existing_id"}
    # Declaring a fixed value again must not look like a change of it.
    carried = {name: old.inputs.declared()[name] for name in dropped & fixed}
    return carried | {
        name: getattr(old.inputs, name) or None for name in dropped if name in old.Inputs.having(CARRIED)
    }


def _after_half_a_delete(context: Context) -> str:
    if not context.ledger.writes:
        return ""
    return (
        f"{context.ledger.summary()}\n"
        "  state:     still lists all of it, since Pulumi stores nothing from a delete that fails. Run the same "
        f"command again. To keep it after all, wait {context.run.certainty.settle_s:.0f} s "
        "and run `pulumi up --refresh`."
    )
