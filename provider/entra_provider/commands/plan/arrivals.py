"""Forecasts the resources that the program declares: what is created, adopted, taken over or changed."""

import asyncio
from dataclasses import replace
from itertools import compress

from entra_provider.commands.plan.entries import Entry
from entra_provider.commands.plan.outputs import Outputs
from entra_provider.commands.plan.reading import Reader, Subject
from entra_provider.commands.plan.steps import Coming
from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.context import Context
from entra_provider.converge.inputs import Listed, NamesRole, given_role, links_of, resolve_role
from entra_provider.converge.inspection import preflight
from entra_provider.converge.inspection.changes import Change, as_change
from entra_provider.converge.inspection.forecast import Action, Forecast, unless_busy
from entra_provider.converge.inspection.names import NOT_KNOWN_ID, Names
from entra_provider.converge.inspection.partly_known import PartlyKnown
from entra_provider.converge.interfaces import Undermined
from entra_provider.converge.operations import applying, forecasting
from entra_provider.converge.ownership import links
from entra_provider.converge.ownership.strategy import note_replacement
from entra_provider.converge.program.claims import keys_of
from entra_provider.converge.program.manifest import PENDING
from entra_provider.converge.properties import inputs_in
from entra_provider.converge.resource import Kind, Resource
from entra_provider.converge.state.record import MISSING
from entra_provider.values.compare import Difference, leaves, same
from entra_provider.values.model import FIXED


class Arrival:
    def __init__(self, step: Coming, reader: Reader, outputs: Outputs, gone_first: set[str]) -> None:
        self.step, self._reader, self._outputs, self._gone_first = step, reader, outputs, gone_first
        self.operation = step.operation
        entry = Entry(step.urn, Forecast(Action.UNKNOWN, ""), is_in_program=True)
        self.subject = Subject(entry, step.provider, step.props, step.state)
        self.known: PartlyKnown
        self._predecessor: Resource | None = None

    async def forecast(self) -> None:
        subject = self.subject
        try:
            subject.props = await self._outputs.filled(self.step.props)
            await self._reader.prepare(subject, self._build)
            await self._reader.read(subject, self._read)
        finally:
            self._outputs.close(self.step.urn)

    async def _build(self, kind: Kind, context: Context) -> Resource:
        self.known = PartlyKnown(kind, inputs_in(self.subject.props))
        self.subject.unknown = self.known.paths
        if not self.step.state:
            return kind(context, self.known.model())
        old = await links.as_stored(kind, context, self.step.state)
        new = kind(context, self.known.model(), old.inputs)
        if self.operation == "replace" and not self._turns_out_the_same(old, new):
            self._predecessor, self.subject.entry.is_replacement = old, True
            return preflight.without_state(new)
        self.operation = "same" if self.operation == "same" else "update"
        self.subject.old = old
        return new

    def _turns_out_the_same(self, old: Resource, new: Resource) -> bool:
        """The engine replaces a member whose guest is "not known yet". If that guest is reused, `up` does not."""
        record, before, after = old.context.record, old.inputs.declared(), new.inputs.declared()
        fixed = new.Inputs.having(FIXED)
        was_unknown = any(
            isinstance(value := self.step.props.get(name), dict) and PENDING in value for name in fixed
        )
        is_whole = not (record.has_placeholder_id or (MISSING in record.drift and old.memory.id))
        return was_unknown and is_whole and all(same(before.get(name), after.get(name)) for name in fixed)

    async def _read(self, wait: Wait) -> None:
        resource, old = wait.resource, self.subject.old
        if self._predecessor:
            note_replacement(self._predecessor, resource)
        found = await (self._in_state(wait, old) if old else self._new(wait))
        if found.action is Action.CREATE:
            found.changes = _values_of(resource)
        self.known.mark(resource, found)
        if resource.ownership.marker and found.action in (Action.FAIL, Action.UNKNOWN):
            resource.memory.id = resource.memory.id or NOT_KNOWN_ID
        self._outputs.note(self.step.urn, resource, found, is_replacement=self.subject.entry.is_replacement)
        if self.operation != "same" and found.action is not Action.FAIL:
            found.links += await forecasting.links_coming(wait, old, new_ids=self._outputs.new_ids)
        found.warnings += await self._absent_subjects(wait, found)
        self.subject.entry.forecast = unless_busy(found)

    async def _absent_subjects(self, wait: Wait, found: Forecast) -> list[str]:
        """A wrong id would otherwise pass for a plain create."""
        resource, new_keys = wait.resource, {link.key for link in found.links if link.action is Action.CREATE}
        grants = [link for key, link in links_of(resource).items() if key in new_keys] if new_keys else []
        named = [
            *(resource.subjects if found.action is Action.CREATE else ()),
            *(each.principal for each in grants),
        ]
        real = [each for each in named if each and each != NOT_KNOWN_ID and each not in self._outputs.new_ids]
        names = Names(wait)
        unnamed = await asyncio.gather(*map(names.is_unnamed, real))
        wrong_id = await subjects.absent(wait, list(compress(real, unnamed)))
        warning = f"The directory has no object {wrong_id}. Unless it is brand new, `up` will fail."
        return [warning] if wrong_id else []

    async def _in_state(self, wait: Wait, old: Resource) -> Forecast:
        new = wait.resource
        may_write = self.known.paths or isinstance(new, Undermined) or applying.needs_requests(old, new)
        if self.operation == "same" or not may_write:
            self.operation = "same"
            return await forecasting.of_staying(wait)
        found = await new.ownership.forecast_update(wait, old, new)
        return replace(found, warnings=found.warnings + await forecasting.links_lost(wait, old))

    async def _new(self, wait: Wait) -> Forecast:
        resource, unknown = wait.resource, self.known.naming
        roles = resource.Inputs.annotated(NamesRole)
        if (given := given_role(resource)) and given[0].guid in self._outputs.new_ids:
            resource.memory.role = given[0].guid
        elif {*roles, *(note.scope_input for note in roles.values())}.isdisjoint(unknown):
            await wait.read(lambda: resolve_role(resource))
            if given_role(resource) and not resource.memory.role:
                return Forecast(Action.CREATE, resource.label, "its role does not exist yet")
        if resource.ownership.settling_options(resource).read_only:
            return await resource.ownership.forecast_acquire(wait, resource)
        if self._is_certainly_new(resource):
            return Forecast(Action.CREATE, resource.label)
        if unknown:
            verb = "taken over" if unknown == ["existing_id"] else "created, or adopted if it exists"
            return Forecast(
                Action.UNKNOWN, resource.label, f"it is {verb}: {' and '.join(unknown)} is not known yet"
            )
        return await resource.ownership.forecast_acquire(wait, resource)

    def _is_certainly_new(self, resource: Resource) -> bool:
        given = (getattr(resource.inputs, name) for name in resource.named_by())
        names_something_new = any(
            isinstance(value, str) and value.lower() in self._outputs.new_ids for value in given
        )
        return names_something_new or not self._gone_first.isdisjoint(keys_of(resource))


def _values_of(resource: Resource) -> list[Change]:
    """What a new thing gets, apart from what its label and its links say."""
    said = {*resource.named_by(), *resource.Inputs.annotated(Listed), "display_name"}
    values = leaves({name: value for name, value in resource.inputs.declared().items() if name not in said})
    return [as_change(resource, Difference(path, value, None), {}) for path, value in values]
