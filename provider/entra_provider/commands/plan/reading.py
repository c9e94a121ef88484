"""Reads the tenant for many resources side by side. What cannot be read becomes a gap in the plan."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field

from entra_provider.azure.errors import Problem
from entra_provider.commands.plan.entries import Entry
from entra_provider.converge.consistency.polling import Failure
from entra_provider.converge.consistency.starting import begin
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.context import Context
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.lifecycle import Lifecycle
from entra_provider.converge.program.claims import Claims
from entra_provider.converge.resource import Kind, Resource
from entra_provider.converge.run import Run
from entra_provider.converge.secrecy import Mask, Silent
from entra_provider.converge.state.record import Origin
from entra_provider.values.compare import Path
from entra_provider.values.model import Values

AT_ONCE = 32


@dataclass(eq=False)
class Subject:
    """One resource while the plan is being made."""

    entry: Entry
    provider: Hashable
    props: Values = field(repr=False)
    state: Values | None = field(repr=False)
    resource: Resource | None = None
    old: Resource | None = None
    """In an update, the resource as state has it."""
    unknown: list[Path] = field(default_factory=list)
    """The inputs that only the run will know."""

    @property
    def action(self) -> Action:
        return self.entry.forecast.action


class Reader:
    def __init__(self, run_for: Callable[[Hashable], Run]) -> None:
        self._run_for = run_for
        self._mask = Mask(())
        """It learns the secrets of every provider's resources."""
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._tenants: dict[str, tuple[Claims, set[str], set[str]]] = {}
        self._failures: dict[Hashable, list[str]] = {}
        """By provider, why the latest resources got no answer at all."""

    async def prepare(self, subject: Subject, build: Callable[[Kind, Context], Awaitable[Resource]]) -> None:
        """Makes its resource."""

        async def work(kind: Kind, context: Context) -> None:
            subject.resource = await build(kind, context)
            if context.record.tenant:  # what it is to remove is noted before its first read
                self._share(context.run, context.record.tenant)

        await self._guarded(subject, work)

    async def read(self, subject: Subject, question: Callable[[Wait], Awaitable[None]]) -> None:
        """Does nothing for a subject that has a gap already."""

        async def work(*_: object) -> None:
            assert subject.resource
            deadline = await begin(subject.resource, "plan")
            self._share(subject.resource.context.run, subject.resource.context.record.tenant)
            await question(Wait(subject.resource, deadline))
            self._failures[subject.provider] = []

        async with self._turns:
            if len(failures := self._failures.get(subject.provider, [])) >= AT_ONCE:
                _note_gap(subject, failures[-1])  # in an outage, each would wait for minutes
            elif not subject.entry.is_unread:
                await self._guarded(subject, work)

    async def in_turn(self, work: Awaitable[None]) -> None:
        async with self._turns:
            await work

    def _share(self, run: Run, tenant: str) -> None:
        """What one provider declares, another of the same tenant must not revoke."""
        run.claims, run.removed, run.made = self._tenants.setdefault(
            tenant, (run.claims, run.removed, run.made)
        )

    async def _guarded(self, subject: Subject, work: Callable[[Kind, Context], Awaitable[None]]) -> None:
        try:
            run = self._run_for(subject.provider)
            run.mask = self._mask
            lifecycle = Lifecycle(run, lambda _urn: Silent())
            with lifecycle.serving("plan", subject.props, subject.state) as (kind, context):
                await work(kind, context)
        except Problem as problem:
            why = _one_line(problem, Origin.of(subject.props))
            if subject.resource:
                why = subject.resource.context.report.mask(why)
            if not (isinstance(problem, Failure) and problem.is_refusal):
                self._failures.setdefault(subject.provider, []).append(why)
            _note_gap(subject, why)


def _one_line(problem: Problem, origin: Origin) -> str:
    text = f"{problem.last_seen} {problem.cure}" if isinstance(problem, Failure) else str(problem)
    return " ".join(text.removeprefix(f"{origin.name}: ").split()).rstrip(".")


def _note_gap(subject: Subject, why: str) -> None:
    if not subject.entry.is_unread:
        label = subject.resource.label if subject.resource else ""
        subject.entry.forecast = Forecast(Action.UNKNOWN, label, f"could not be read: {why}")
        subject.entry.is_unread = True
