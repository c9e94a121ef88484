"""What a run would do to one thing in Azure. Making a forecast only reads."""

from dataclasses import dataclass, field
from enum import StrEnum

from entra_provider.access.grants import Access
from entra_provider.converge.consistency.agreement import confirming_reads
from entra_provider.converge.consistency.owed import owed_by_update
from entra_provider.converge.consistency.polling import Streak
from entra_provider.converge.consistency.rechecking import recheck
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection.changes import Change, as_changes, changes_to, label_as_seen
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.converge.interfaces import Scheduled, access_of, lapsed
from entra_provider.converge.resource import Observation, Resource
from entra_provider.values.compare import Difference, differences
from entra_provider.values.model import Values


class Action(StrEnum):
    """These words are in the JSON that `pulumi-entra plan` prints."""

    CREATE = "create"
    ADOPT = "adopt"
    TAKE_OVER = "take over"
    CHANGE = "change"
    REVOKE = "revoke"
    DELETE = "delete"
    LEAVE = "leave"
    FAIL = "fail"
    UNKNOWN = "unknown"


@dataclass
class Forecast:
    action: Action
    label: str
    reason: str = ""
    changes: list[Change] = field(default_factory=list)
    links: list["Forecast"] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    observed: Observation | None = None
    """The read that it rests on."""
    key: str = ""
    """Of a link."""
    access: Access | None = None
    """What a link gives."""


def of_link(action: Action, link: Resource, reason: str = "") -> Forecast:
    return Forecast(action, link.label, reason, key=link.key, access=access_of(link))


class Glance(Wait):
    """Takes the first answer. The engine checks one resource at a time, and a preview's notice changes nothing."""

    @property
    def confirming_reads(self) -> int:
        return 1

    @property
    def conclusive_reads(self) -> int:
        return 1

    @property
    def window(self) -> float:
        return 0


def wait_for(resource: Resource, like: Wait) -> Wait:
    return type(like)(resource, like.deadline)


async def look(wait: Wait) -> Observation | None:
    """What a few reads in a row agree on."""
    resource, streak = wait.resource, Streak[Values](wait)
    while True:
        observed = await wait.read(resource.observe) or lapsed(resource)
        if streak.add(observed.values if observed else None) >= confirming_reads(wait):
            return observed
        await (wait.pause("Azure's replicas disagree") if streak.just_broke else wait.poll_pause())


async def look_at_stored(wait: Wait) -> Observation | None:
    """For a resource as state has it. Soon after our own write, a read that contradicts it may only be stale."""
    if is_unsettled(wait):
        return await recheck(wait)
    return await look(wait)


def is_unsettled(wait: Wait) -> bool:
    record = wait.resource.context.record
    return bool(record.written and wait.window) and wait.resource.now < record.written + wait.window


def of_existing(
    action: Action, resource: Resource, observed: Observation, owed: list[Difference] | None = None
) -> Forecast:
    """Of something that exists, and that is to get the declared values."""
    label = label_as_seen(resource, observed.values)
    wrong = differences(resource.desired(), observed.values)
    known = [each for each in wrong if each.desired != NOT_KNOWN_ID]
    if fixed := [str(each) for each in known if resource.needs_replacing(each.path[0], each.observed)]:
        why = f"{'; '.join(fixed)}, and Azure cannot change that. Declare the value that it has"
        return Forecast(Action.FAIL, label, why, observed=observed)
    changes = changes_to(resource, observed, owed or ())
    if isinstance(resource, Scheduled) and (wrong or owed) and "end" not in resource.desired():
        # A write starts a term afresh or keeps its end, and a length alone does not say which.
        end = Difference(("end",), resource.end_once_written() or "never", observed.values["end"])
        changes += as_changes(resource, [end], observed.values)
    return Forecast(action, label, changes=changes, observed=observed)


async def of_update(wait: Wait, old: Resource, new: Resource) -> Forecast:
    if is_unsettled(wait):
        await look_at_stored(wait_for(old, wait))
    if (observed := await look(wait)) is None:
        return Forecast(Action.FAIL, new.label, "Azure no longer has it. Run `pulumi up --refresh`")
    return of_existing(Action.CHANGE, new, observed, owed_by_update(old, new))


def unless_busy(found: Forecast) -> Forecast:
    """After Ctrl-C, a gateway that is detaching an identity goes on showing it for up to 45 minutes."""
    if not (found.observed and found.observed.busy):
        return found
    return Forecast(Action.UNKNOWN, found.label, f"no read can tell yet: {found.observed.busy}")


def kept_by(resource: Resource, *keys: str) -> Forecast | None:
    """If the program still declares one of these keys."""
    claims = (resource.context.run.claims.on(key) for key in keys)
    claim = next(filter(None, claims), None)
    return Forecast(Action.LEAVE, resource.label, f"{claim.origin.name} declares it") if claim else None


def already_gone(resource: Resource) -> Forecast:
    return Forecast(Action.LEAVE, resource.label, "Azure no longer has it")
