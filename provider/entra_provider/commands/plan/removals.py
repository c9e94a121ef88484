"""Forecasts what is revoked, deleted or left. Whatever the program still declares is spared, as it is by `up`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from entra_provider.commands.plan.entries import Entry
from entra_provider.commands.plan.reading import Reader, Subject
from entra_provider.commands.plan.steps import Going
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import links_of
from entra_provider.converge.inspection.forecast import (
    Action,
    Forecast,
    look,
    of_existing,
    unless_busy,
    wait_for,
)
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.converge.operations import forecasting
from entra_provider.converge.ownership import links
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.program.claims import Claims, keys_of, object_key
from entra_provider.converge.program.handing_back import owed_back
from entra_provider.converge.resource import Resource

TAKING_AWAY = (Action.REVOKE, Action.DELETE)


def all_keys(resource: Resource) -> list[str]:
    return [*keys_of(resource), *(links_of(resource) if resource.memory.id else ())]


class Declared:
    """What the program declares. A key with a value that is not known yet may turn out to be any that fits it."""

    def __init__(self) -> None:
        self._perhaps: dict[str, str] = {}

    def note(self, subject: Subject) -> None:
        if (resource := subject.resource) is None:
            return
        claims, origin = resource.context.run.claims, resource.context.origin
        claims.resources[origin.urn] = resource
        for key in all_keys(resource):
            if NOT_KNOWN_ID in key:
                self._perhaps[".*".join(map(re.escape, key.split(NOT_KNOWN_ID)))] = origin.name
            elif rival := claims.rival(key, origin):
                why = f"{rival.name} declares some of this too, and only one resource can own it"
                subject.entry.forecast = replace(subject.entry.forecast, action=Action.FAIL, reason=why)
            else:
                claims.claim(key, origin, "", acquired=True)

    def spare(self, found: Forecast, keys: list[str]) -> Forecast:
        """The forecast as it is, unless it takes away what has one of these keys, or may."""
        if found.action not in TAKING_AWAY:
            return found
        for key in keys:
            if title := next(
                (self._perhaps[each] for each in self._perhaps if re.fullmatch(each, key)), None
            ):
                why = f"`up` will {found.action} it, unless {title} turns out to declare it"
                return replace(found, action=Action.UNKNOWN, reason=why)
        return found

    def spare_links(self, subject: Subject) -> None:
        def spared(claims: Claims, link: Forecast) -> Forecast:
            if claim := claims.on(link.key):
                return replace(link, action=Action.LEAVE, reason=f"{claim.origin.name} declares it")
            return self.spare(link, [link.key])

        found, resource = subject.entry.forecast, subject.resource
        if resource and found.action is not Action.DELETE:
            claims = resource.context.run.claims
            # In an update, only a resource that switches its host's own identity off deletes a link.
            sparable = (Action.REVOKE,) if subject.entry.is_in_program else TAKING_AWAY
            found.links = [spared(claims, link) if link.action in sparable else link for link in found.links]


class Removal:
    def __init__(self, step: Going, reader: Reader, declared: Declared) -> None:
        self.step, self._reader, self._declared = step, reader, declared
        entry = Entry(step.urn, Forecast(Action.UNKNOWN, ""), False, is_replacement=bool(step.successor))
        self.subject = Subject(entry, step.provider, step.state, step.state)

    async def prepare(self) -> None:
        await self._reader.prepare(self.subject, partial(links.as_stored, state=self.step.state))

    async def forecast(self) -> None:
        resource, entry = self.subject.resource, self.subject.entry
        if resource and self.step.is_protected:
            why = "it has protect=True, so Pulumi refuses to delete it"
            entry.forecast = Forecast(Action.FAIL, resource.label, why)
        elif resource and self.step.is_retained:
            entry.forecast = Forecast(Action.LEAVE, resource.label, "it has retain_on_delete=True")
        else:
            await self._reader.read(self.subject, self._read)

    async def _read(self, wait: Wait) -> None:
        resource = wait.resource
        found = await resource.ownership.forecast_release(wait, resource)
        if resource.memory.id and found.action is Action.DELETE:
            found.links += await forecasting.links_deleted(wait)
        elif resource.memory.id and (found.observed or wait.run.claims.on(object_key(resource.id))):
            found.links += await forecasting.links_going(wait, resource, None)
        self.subject.entry.forecast = unless_busy(self._declared.spare(found, keys_of(resource)))

    async def hand_back(self, staying: Mapping[str, Subject]) -> None:
        """If an untouched resource keeps the thing, this delete sets that one's values again."""
        going = self.subject.resource
        if going is None or self.step.is_retained or self.subject.action in (*TAKING_AWAY, Action.FAIL):
            return
        claim = next(filter(None, map(going.context.run.claims.on, keys_of(going))), None)
        keeper = (
            staying.get(claim.origin.urn)
            if claim and claim.origin.kind == going.context.origin.kind
            else None
        )
        if keeper and keeper.resource and (to_restore := owed_back(going, keeper.resource)):

            async def read(wait: Wait) -> None:
                if observed := await look(wait_for(to_restore[0], wait)):
                    keeper.entry.forecast = of_existing(Action.CHANGE, to_restore[0], observed, to_restore[1])

            await self._reader.read(keeper, read)


def leave_last_owners(removals: list[Removal]) -> None:
    """A group's last owner stops an `up`. A destroy leaves them, with a warning."""
    of_grants = (each for each in removals if isinstance(each.subject.resource, Grant))
    for entry in (each.subject.entry for each in of_grants if not each.step.is_protected):
        if entry.forecast.action is Action.FAIL:
            entry.forecast = replace(entry.forecast, action=Action.LEAVE)


def take_away_once(subjects: list[Subject]) -> None:
    """After a failed run, two entries in state can stand for one thing."""
    first: dict[tuple[str, str], Entry] = {}

    def once(found: Forecast, thing: tuple[str, str], entry: Entry) -> Forecast:
        if found.action not in TAKING_AWAY or first.setdefault(thing, entry) is entry:
            return found
        return Forecast(Action.LEAVE, found.label, f"it goes with {first[thing].title}")

    read = [
        (each.entry, each.resource, each.resource.context.record.tenant) for each in subjects if each.resource
    ]
    for entry, resource, tenant in read:
        entry.forecast = once(entry.forecast, (tenant, resource.memory.id or resource.key), entry)
    for entry, _, tenant in read:
        entry.forecast.links = [once(link, (tenant, link.key), entry) for link in entry.forecast.links]


def doubt_callbacks(removals: list[Removal]) -> None:
    """A preview skips a callback of `apply` whose value it does not know, and so shows its resources as deleted."""
    for subject in (each.subject for each in removals if not each.step.successor):
        if subject.resource and subject.resource.context.origin.in_apply and subject.action in TAKING_AWAY:
            why = f"`up` will {subject.action} it, unless a callback of `apply` that the preview skipped declares it"
            subject.entry.forecast = replace(subject.entry.forecast, action=Action.UNKNOWN, reason=why)
