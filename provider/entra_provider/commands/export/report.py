"""Says what was exported, what could not be read, and what was left out."""

import shlex
from collections import Counter
from collections.abc import Iterable

from entra_provider.azure.spelling import format_time
from entra_provider.commands.counting import counted
from entra_provider.commands.export import kinds
from entra_provider.commands.export.program import Program
from entra_provider.commands.export.selection import Selection
from entra_provider.commands.reasons import by_reason, in_brief, wrapped
from entra_provider.inventory.reader import Gap
from entra_provider.values.text import printable

SKIPPED_FILE = "skipped.txt"

_BEYOND_ANY_KIND = (
    "No kind manages deny assignments. The PIM policies of a single Azure resource are read only if PIM has a "
    "schedule there, or --scope names it."
)


def skipped_file(program: Program, gaps: Iterable[Gap], selection: Selection) -> str:
    command = printable(shlex.join(["pulumi-entra", "export", *selection.options]))
    never = [f"  {name}: {why}" for name, why in kinds.NOT_EXPORTED.items()]
    sections = {
        "Could not be read, so the program is incomplete": by_reason(gaps),
        "Left out": by_reason(program.skipped),
        "Never exported": ["\n".join(never), wrapped(_BEYOND_ANY_KIND)],
    }
    parts = [f"What this program lacks, and why. It was written by:\n\n  {command}"]
    for title, paragraphs in sections.items():
        parts += [f"{title}\n{'=' * len(title)}", *paragraphs] if paragraphs else []
    return "\n\n".join(parts) + "\n"


def summary(program: Program, gaps: set[Gap], folder: str, dropped: list[str]) -> str:
    declarations, folder = program.declarations, printable(folder)
    counts = Counter(each.kind for each in declarations)
    protected = sum(each.protected_because is not None for each in declarations)
    parts = [
        f"Wrote {counted(len(declarations), 'resource')} to {folder}, {protected:,} with protect=True:\n"
        + "\n".join(f"{count:>7,}  {kind}" for kind, count in sorted(counts.items()))
    ]
    if program.skipped:
        reasons = Counter(each.why for each in program.skipped)
        lines = [wrapped(why, f"{count:>7,}  ") for why, count in sorted(reasons.items())]
        parts.append("\n".join([f"Left out, and listed in {SKIPPED_FILE}:", *lines]))
    if dropped:
        title = "The last export had these, and this one does not. The next `up` revokes any such grant that exists:"
        parts.append("\n".join([title, *(f"  - {printable(each)}" for each in dropped)]))
    if gaps:
        parts += ["The program is INCOMPLETE. These could not be read:", in_brief(gaps)]
    advice = "Read the program, and run `pulumi up` there."
    advice += " That takes over what exists, and changes nothing unless the tenant has changed meanwhile."
    if program.ends:
        advice += f" Do so before {format_time(min(program.ends))}, when the first schedule ends."
    advice += (
        " From then on, removing a grant from the program revokes it, and `pulumi destroy` revokes them all."
    )
    return "\n\n".join([*parts, wrapped(advice)])
