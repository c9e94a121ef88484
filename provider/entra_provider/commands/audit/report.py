"""The answer to a question, as data that each format prints."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from entra_provider.access.access_map import Denial
from entra_provider.access.grants import Access, Over, Target, Tenure
from entra_provider.access.paths import Path
from entra_provider.access.wording import NOT_FOLLOWED, STATES, Wording, state_of, when
from entra_provider.azure.entra_roles import GLOBAL_ADMINISTRATOR
from entra_provider.commands.audit.managed import Provenance
from entra_provider.commands.audit.question import Question
from entra_provider.commands.audit.survey import Found
from entra_provider.commands.counting import counted
from entra_provider.commands.reasons import in_lines
from entra_provider.inventory.credentials import Secret
from entra_provider.inventory.reader import Gap

WORTH_A_LOOK = ("deleted", "disabled", "guest", "foreign")
_ORDER = {over: rank for rank, over in enumerate(Over)}


class Holding(NamedTuple):
    principal: str
    target: Target
    paths: list[Path]
    """The weakest first."""
    denials: list[Denial]


class Section(NamedTuple):
    title: str
    lines: list[str]


@dataclass
class Audit:
    question: Question
    found: Found
    tenant_id: str
    caller: str
    now: datetime
    gaps: set[Gap]
    has_pim: bool = True
    is_unsettled: bool = False
    """A stack has written within the settle window."""
    stacks: tuple[str, ...] = ()
    provenance_of: Callable[[Access], Provenance] | None = None
    secrets: list[Secret] = field(default_factory=list)
    """Those that are about to end."""

    @cached_property
    def words(self) -> Wording:
        return Wording(self.found.paths.access)

    @cached_property
    def holdings(self) -> list[Holding]:
        """Privileged roles first, and for each those first who need do least."""

        def order(target: Target) -> tuple[object, ...]:
            return (
                not self.words.access.role(target).is_privileged,
                _ORDER[target.over],
                target.role != GLOBAL_ADMINISTRATOR,
                self.words.what(target).casefold(),
            )

        return [
            holding
            for target in sorted(self.found.targets, key=order)
            for holding in self._holders_of(target)
        ]

    def _holders_of(self, target: Target) -> list[Holding]:
        paths, asked = self.found.paths, self.found.principals

        def is_shown(principal: str, its: list[Path]) -> bool:
            is_in_time = not self.question.window or any(
                any(map(self._ends_soon, each.grants)) for each in its
            )
            return is_in_time and (principal in asked if asked else paths.counts(principal, its))

        def order(each: Holding) -> tuple[object, ...]:
            name = paths.access.principal(each.principal).name
            return STATES.index(state_of(each.paths[0])), name.casefold(), each.principal

        def holding(principal: str, its: list[Path]) -> Holding:
            denials = paths.denials_of(principal, target.scope) if target.over is Over.AZURE else []
            return Holding(principal, target, its, denials)

        return sorted((holding(*each) for each in paths.to(target).items() if is_shown(*each)), key=order)

    @cached_property
    def grants(self) -> list[Access]:
        """Every grant that the answer rests on, with those that add nothing to another path."""
        paths, asked = self.found.paths, self.found.principals
        behind = set[Access]().union(*map(paths.grants_behind, self.found.targets))
        theirs = paths.above(asked)
        return sorted(
            (each for each in behind if not asked or each.principal in theirs), key=self.words.grant
        )

    @cached_property
    def unmanaged(self) -> list[Access]:
        provenance_of = self.provenance_of
        return [each for each in self.grants if provenance_of and provenance_of(each).source.is_unmanaged]

    @cached_property
    def ending(self) -> list[Access]:
        return sorted(filter(self._ends_soon, self.grants), key=lambda each: each.end or self.now)

    @cached_property
    def worth_a_look(self) -> list[Access]:
        """The own grants of deleted, disabled, guest and foreign principals."""
        grants, principal = self.ending if self.question.window else self.grants, self.words.access.principal
        return [each for each in grants if not set(principal(each.principal).flags).isdisjoint(WORTH_A_LOOK)]

    def _ends_soon(self, grant: Access) -> bool:
        window = self.question.window
        return bool(
            window and grant.end and grant.tenure is not Tenure.ACTIVATED and grant.end <= self.now + window
        )

    def remark_on(self, grant: Access) -> str:
        """To follow one step of a path."""
        return f" [{self.provenance_of(grant)}]" if self.provenance_of and grant.slot else ""

    @property
    def command(self) -> str:
        """For a report that is read long after."""
        stacks = (word for each in self.stacks for word in ("--stack", each))
        return shlex.join(["pulumi-entra", "audit", *self.question.options, *stacks])

    @property
    def heading(self) -> str:
        return f"Access in tenant {self.tenant_id} at {when(self.now)}, as {self.caller} sees it"

    @property
    def sections(self) -> list[Section]:
        """What follows the table."""
        words, stacks = self.words, " or ".join(self.stacks)
        sections = [
            Section(
                "Grants of deleted, disabled, guest and foreign principals",
                list(map(words.grant, self.worth_a_look)),
            ),
            Section(f"Ending within {self.question.expiring}", list(self._endings())),
            Section(
                f"Not managed by {stacks}",
                [words.grant(each) + self.remark_on(each) for each in self.unmanaged],
            ),
            Section("Could not be read", in_lines(self.gaps)),
        ]
        return [each for each in sections if each.lines]

    def _endings(self) -> Iterator[str]:
        lines = [
            (each.end or self.now, self.words.grant(each) + self.remark_on(each)) for each in self.ending
        ]
        for each in self.secrets:
            what = f"{each.kind} '{each.name}'" if each.name else f"a {each.kind}"
            sequel = ", which has ended" * (each.end <= self.now)
            lines.append((each.end, f"{what} of '{each.holder}' ({each.key_id}){sequel}"))
        return (f"{when(end)}: {text}" for end, text in sorted(lines))

    @property
    def summary(self) -> list[str]:
        holders = {each.principal for each in self.holdings}
        paths = sum(len(each.paths) for each in self.holdings)
        found = f"{counted(len(holders), 'principal')}, by {counted(paths, 'path')}."
        lines = [found if holders else "Nobody was found." if self.gaps else "Nobody has such access."]
        if self.question.window:
            ending = f"{counted(len(self.ending), 'grant')} and {counted(len(self.secrets), 'secret')}"
            lines = [f"Ending within {self.question.expiring}: {ending}."]
        if self.stacks:
            lines.append(f"Not managed: {len(self.unmanaged):,} of {counted(len(self.grants), 'grant')}.")
        if self.gaps:
            lines.append("This audit is NOT COMPLETE: there may be more access than it shows.")
        return lines

    @property
    def notes(self) -> list[str]:
        below = self.found.further_below
        notes = {
            f"Below that scope: {counted(below, 'more grant')}. --below shows those too.": below,
            "Azure roles were left out, as asked.": self.question.without_azure,
            "The tenant has no licence for PIM, so all its access counts as standing.": not self.has_pim,
            "A stack has just run. Azure's lists may not show all of that yet.": self.is_unsettled,
            NOT_FOLLOWED: True,
        }
        return [text for text, applies in notes.items() if applies]
