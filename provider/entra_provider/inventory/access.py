"""Who holds what, and whether they hold it for good.

A list of members or role assignments does not tell: somebody who has activated a role for an hour is in it like
anybody else. Only PIM's schedules do, so the two are read together.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from entra_provider.access.grants import Access, Tenure
from entra_provider.azure.session import Connection
from entra_provider.endpoints.pim.plane import Level, LiveSchedule
from entra_provider.inventory.directory import PRINCIPALS, USER, Directory
from entra_provider.inventory.reader import Reader, Wanted


def under(access: Access, schedule: LiveSchedule, level: Level, now: float) -> Access:
    """The same access, for the schedule's term."""
    start = None if schedule.has_started(now) else schedule.start
    if schedule.is_activation:
        tenure = Tenure.ACTIVATED
    elif (schedule.raw.get("memberType") or "").lower() == "group":
        tenure = Tenure.INHERITED
    elif level == "eligibility":
        tenure = Tenure.ELIGIBLE
    else:
        tenure = Tenure.SCHEDULED if start or schedule.end else Tenure.STANDING
    return replace(access, tenure=tenure, start=start, end=schedule.end)


@dataclass(frozen=True)
class Listing:
    """One of PIM's lists."""

    wanted: Wanted
    look: Callable[[Connection], Awaitable[list[Access]]]


@dataclass(frozen=True)
class Sources:
    """The lists that show the access to one group, to the tenant's Entra roles, or to one Azure scope."""

    plain: Callable[[], Awaitable[list[Access]]]
    """Leaves its gaps with the reader."""
    eligibilities: Listing
    assignments: Listing
    instances: Listing
    """The assignments that are in force, with those that were made outside PIM."""


async def held(reader: Reader, directory: Directory, sources: Sources, *, eligible: bool) -> list[Access]:
    """All active access, and with `eligible` the eligibilities too."""
    plain = await sources.plain()
    schedules = await reader.read(sources.assignments.wanted, sources.assignments.look)
    if schedules is None:
        has_pim = sources.assignments.wanted.permission not in reader.unlicensed
        active = [replace(each, tenure=Tenure.UNKNOWN) for each in plain] if has_pim else plain
    else:
        active = await _reconciled(reader, directory, sources, plain, schedules)
    listing = sources.eligibilities
    eligibilities = await reader.read(listing.wanted, listing.look) if eligible else None
    return list(dict.fromkeys(active + (eligibilities or [])))


async def _reconciled(
    reader: Reader, directory: Directory, sources: Sources, plain: list[Access], schedules: list[Access]
) -> list[Access]:
    """PIM lists standing access too, so a grant that it does not list is read again before it counts as standing.

    It may be an activation that ended between the two reads, or one that PIM's replica does not have yet.
    """
    poller = reader.poller(sources.instances.wanted.what)
    doubts = await _unexplained(directory, plain, schedules)
    instances: list[Access] | None = []
    for attempt in range(poller.conclusive_reads):
        if not doubts or instances is None:
            break
        if attempt:
            await poller.poll_pause()
            gone = doubts - {each.key for each in await sources.plain()}
            plain = [each for each in plain if each.key not in gone]
        instances = await reader.read(sources.instances.wanted, sources.instances.look)
        schedules = schedules + [each for each in instances or () if each.key in doubts]
        doubts = await _unexplained(directory, plain, schedules)
    # Only a user can activate. For others, so many reads without a schedule are enough.
    unknown = {key for key in doubts if instances is None or _may_be_a_user(directory, key[2])}
    plain = [replace(each, tenure=Tenure.UNKNOWN) if each.key in unknown else each for each in plain]
    return merged(plain, schedules)


def merged(plain: list[Access], schedules: list[Access]) -> list[Access]:
    """Access that PIM gives for a time appears once, with its term."""
    running = _running(schedules)
    for_good = {each.key for each in running if each.tenure is Tenure.STANDING}
    for_a_time = {each.key for each in running} - for_good
    standing = [each for each in plain if each.key not in for_a_time]
    return standing + [each for each in schedules if each.tenure is not Tenure.STANDING]


def _may_be_a_user(directory: Directory, principal: str) -> bool:
    return principal not in directory.objects or directory.objects[principal].type == USER


def _running(schedules: list[Access]) -> list[Access]:
    return [each for each in schedules if each.start is None and each.tenure is not Tenure.INHERITED]


async def _unexplained(
    directory: Directory, plain: list[Access], schedules: list[Access]
) -> set[tuple[str, str, str]]:
    """PIM need not list a device, or a principal that was deleted."""
    doubts = set()
    for key in sorted({each.key for each in plain} - {each.key for each in _running(schedules)}):
        holder = await directory.find(principal := key[2])
        if holder.type in PRINCIPALS if holder else principal not in directory.absent:
            doubts.add(key)
    return doubts
