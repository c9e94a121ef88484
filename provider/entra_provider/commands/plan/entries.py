"""A plan's entry for one resource, in names and with its secrets hidden."""

import asyncio
from dataclasses import dataclass, replace

from entra_provider.converge.inspection.changes import warnings_about
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.inspection.names import Names
from entra_provider.converge.program.stack import title_of
from entra_provider.values.text import printable

ORDER = (
    Action.LEAVE,
    Action.ADOPT,
    Action.TAKE_OVER,
    Action.CREATE,
    Action.CHANGE,
    Action.REVOKE,
    Action.DELETE,
    Action.UNKNOWN,
    Action.FAIL,
)
"""A terminal shows the end, so what matters most comes last."""


@dataclass
class Entry:
    urn: str
    forecast: Forecast
    is_in_program: bool
    is_replacement: bool = False
    """It is one half of a replacement: the new thing, or the old one."""
    is_unread: bool = False

    @property
    def title(self) -> str:
        return printable(title_of(self.urn))

    @property
    def rank(self) -> int:
        return -1 if self.is_quiet else ORDER.index(self.forecast.action)

    @property
    def is_quiet(self) -> bool:
        """It is as declared, and stays so."""
        found = self.forecast
        has_news = found.reason or found.warnings or found.links
        return self.is_in_program and found.action is Action.LEAVE and not has_news


async def in_names(names: Names, found: Forecast) -> Forecast:
    label = await names.in_text(found.label)
    changes = [await change.in_names(names) for change in found.changes]
    warnings = [await names.in_text(text) for text in found.warnings]
    links = await asyncio.gather(*(in_names(names, link) for link in found.links))
    return replace(
        found,
        label=label,
        reason=await names.in_text(found.reason),
        changes=changes,
        links=sorted(links, key=lambda link: (ORDER.index(link.action), link.label)),
        warnings=warnings_about(label, changes) + warnings,
        observed=None,
    )
