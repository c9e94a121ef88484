"""What a create, an update or a delete would do to a resource and to the links that it lists. It only reads.

A removal spares what the program still declares. So all that is to stay must be forecast, and claimed, first.
"""

import asyncio
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inputs import Links, items_of, links_in, links_of
from entra_provider.converge.inspection import forecast
from entra_provider.converge.inspection.changes import changes_to, label_as_seen
from entra_provider.converge.inspection.forecast import Action, Forecast, Glance, of_link, wait_for
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.converge.interfaces import access_of
from entra_provider.converge.ownership import exclusive
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.resource import Resource
from entra_provider.values.compare import first_few

FEW_LINKS = 5
"""So many are asked about one by one, since a group may have 100,000 members. For more, the list is read."""


async def of_staying(wait: Wait) -> Forecast:
    """For a resource that the run will not touch, whatever has become of it in Azure."""
    resource = wait.resource
    staying = Forecast(Action.LEAVE, resource.label, observed=await forecast.look_at_stored(wait))
    if staying.observed is None:
        staying.warnings.append("Azure no longer has it. Only `pulumi up --refresh` makes it again.")
        return staying
    staying.label = label_as_seen(resource, staying.observed.values)
    drift = [each.as_drift() for each in changes_to(resource, staying.observed)]
    staying.warnings += drift_warning(drift) + await links_lost(wait, resource)
    return staying


async def links_lost(wait: Wait, old: Resource) -> list[str]:
    """A warning of links that state and the program both have, and Azure does not. No update adds those."""
    is_unsure, links = old.context.record.is_unsure, links_of(wait.resource)
    stored = {key for key in links_of(old) if key in links and not is_unsure(key)}
    return drift_warning(
        [f"{links[key].label} is gone" for key in sorted(stored - await _present(wait, stored))]
    )


def drift_warning(drift: list[str]) -> list[str]:
    text = (
        f"Azure differs from the program: {first_few(drift, '; ')}. Only `pulumi up --refresh` repairs that."
    )
    return [text] if drift else []


async def links_coming(wait: Wait, old: Resource | None, *, new_ids: Collection[str] = ()) -> list[Forecast]:
    """`new_ids` stand for objects that do not exist yet."""
    resource, before = wait.resource, links_of(old) if old else {}
    is_unsure = resource.context.record.is_unsure
    coming = {key: link for key, link in links_of(resource).items() if key not in before or is_unsure(key)}
    could_exist = {
        key: link
        for key, link in coming.items()
        if not any(subject in new_ids or subject == NOT_KNOWN_ID for subject in link.subjects)
    }
    present = await _present(wait, could_exist)

    async def one(link: Grant) -> Forecast:
        if link.principal == NOT_KNOWN_ID and resource.id not in new_ids:
            return of_link(Action.UNKNOWN, link, "it is created, or adopted if it exists")
        if link.key not in present:
            return of_link(Action.CREATE, link)
        why_not = (
            None if isinstance(wait, Glance) else await wait_for(link, wait).confirm(link.why_not_adoptable)
        )
        return of_link(Action.FAIL if why_not else Action.ADOPT, link, why_not or "")

    return list(await asyncio.gather(*map(one, coming.values())))


async def links_going(wait: Wait, old: Resource, new: Resource | None) -> list[Forecast]:
    """Without `new`, all of them go."""
    staying = links_of(new) if new else {}

    async def one(link: Grant) -> Forecast:
        found = await link.ownership.forecast_release(wait_for(link, wait), link)
        # A group's last owner stops an update. It must not block every destroy.
        action = Action.LEAVE if found.action is Action.FAIL and new is None else found.action
        return replace(found, action=action, key=link.key, access=access_of(link))

    return list(
        await asyncio.gather(*(one(link) for key, link in links_of(old).items() if key not in staying))
    )


async def surplus(wait: Wait) -> list[Forecast]:
    """What its exclusive lists have in Azure, and no resource has claimed so far."""
    found = await exclusive.surplus(wait, wait.resource)
    why = "the program does not declare it"
    return [of_link(Action.REVOKE, each, why) for each in found if not wait.run.claims.on(each.key)]


async def links_deleted(wait: Wait) -> list[Forecast]:
    """Those that go with their entity."""
    links = links_of(wait.resource)
    return [of_link(Action.REVOKE, links[key]) for key in await _present(wait, links)]


async def _present(wait: Wait, links: Collection[str]) -> set[str]:
    """Those of these keys that Azure has."""
    resource, present = wait.resource, set()
    for name, note in resource.Inputs.annotated(Links).items():
        asked = [link for key, link in links_in(resource, name).items() if key in links]
        if len(asked) > FEW_LINKS:
            listed = await wait.agree(partial(note.live_items, resource), wait.confirming_reads) or set()
            keys = {note.key(resource, item) for item in items_of(resource, name) if item in listed}
            present |= {link.key for link in asked if link.key in keys}
        else:
            found = await asyncio.gather(*(forecast.look(wait_for(link, wait)) for link in asked))
            present |= {link.key for link, observed in zip(asked, found, strict=True) if observed}
    return present
