"""A plan as text for a terminal, as Markdown for a pull request, and as JSON for a program."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from entra_provider.commands.counting import counted
from entra_provider.commands.plan import access_formats
from entra_provider.commands.plan.entries import Entry
from entra_provider.commands.plan.whole import Plan
from entra_provider.converge.inspection.changes import Change, shown
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.program.stack import kind_of
from entra_provider.values.text import in_markdown, printable

_WIDTH = max(map(len, Action)) + 2
_COUNTED = {Action.UNKNOWN: "unknown", Action.FAIL: "would fail"}

Line = tuple[str, str]
"""A word such as "revoke" or "warning", and the rest."""


def _sentence(found: Forecast) -> str:
    return f"{found.label} ({found.reason})" if found.label and found.reason else found.label or found.reason


def _heading(entry: Entry) -> str:
    half = ("new " if entry.is_in_program else "old ") * entry.is_replacement
    return f"{half}{entry.title}: {_sentence(entry.forecast)}"


def _details(found: Forecast) -> Iterator[Line]:
    for change in found.changes:
        if found.action in (Action.CREATE, Action.UNKNOWN):
            yield "with", f"{change.name} = {shown(change.after)}"
        else:
            yield "change", str(change)
    for link in found.links:
        yield link.action, _sentence(link)
    for each in (found, *found.links):
        yield from (("warning", text) for text in each.warnings)


def _summary(plan: Plan) -> list[str]:
    counts = [
        f"{count:,} {_COUNTED.get(action, f'to {action}')}" for action, count in plan.counts.items() if count
    ]
    warnings = sum(len(each.warnings) for each in plan.forecasts)
    lines = [f"{', '.join(counts)}." if counts else "The stack has no resource of pulumi-entra."]
    lines[0] += f" {counted(warnings, 'warning')}." * bool(warnings)
    if not plan.is_complete:
        lines.append("This plan is not complete: some resources could not be read.")
    if plan.would_fail:
        lines.append("The run would fail, and may have done a part of the rest by then.")
    return lines + plan.notes


def _verdict(plan: Plan) -> list[str]:
    return [plan.gate.sentence(verdict)] if plan.gate and (verdict := plan.verdict) else []


def as_text(plan: Plan) -> str:
    lines = [f"What `{plan.command}` would do, in stack '{printable(plan.stack)}':", ""]
    lines += ["ACCESS", *access_formats.as_lines(plan, _WIDTH), "", "RESOURCES"]
    for entry in plan.entries:
        lines.append(f"{entry.forecast.action:<{_WIDTH}}{_heading(entry)}")
        lines += [f"{'':<{_WIDTH + 2}}{word:<{_WIDTH - 2}}{text}" for word, text in _details(entry.forecast)]
    return "\n".join([*lines, *[""] * bool(plan.entries), *_summary(plan), *_verdict(plan)])


def as_markdown(plan: Plan) -> str:
    def items(entries: list[Entry]) -> Iterator[str]:
        for entry in entries:
            yield f"- **{entry.forecast.action}** {in_markdown(_heading(entry))}"
            yield from (f"  - **{word}** {in_markdown(text)}" for word, text in _details(entry.forecast))

    paragraphs = [f"### What `{plan.command}` would do, in stack {in_markdown(printable(plan.stack))}"]
    paragraphs += [
        *(f"**{each}**" for each in _verdict(plan)),
        "#### Access",
        *access_formats.as_paragraphs(plan),
    ]
    paragraphs += ["#### Resources", *map(in_markdown, _summary(plan))]
    # A page shows its start, so the order is the terminal's reversed.
    news = sorted((each for each in plan.entries if not each.is_quiet), key=lambda each: -each.rank)
    paragraphs.append("\n".join(items(news)))
    if quiet := [each for each in plan.entries if each.is_quiet]:
        paragraphs += [
            f"<details><summary>{len(quiet):,} unchanged</summary>",
            "\n".join(items(quiet)),
            "</details>",
        ]
    return "\n\n".join(filter(None, paragraphs))


def as_json(plan: Plan) -> str:
    document = {
        "stack": plan.stack,
        "command": plan.command,
        "is_complete": plan.is_complete,
        "gate": plan.verdict,
        "access": access_formats.as_json(plan),
        "counts": plan.counts,
        "resources": [
            {
                "urn": entry.urn,
                "kind": kind_of(entry.urn),
                "name": entry.urn.split("::", 3)[3],
                "is_in_program": entry.is_in_program,
                "is_replacement": entry.is_replacement,
                **_forecast_as_json(entry.forecast),
                "changes": list(map(_change_as_json, entry.forecast.changes)),
                "links": list(map(_forecast_as_json, entry.forecast.links)),
            }
            for entry in plan.entries
        ],
        "notes": plan.notes,
    }
    return json.dumps(document, indent=2)


def _forecast_as_json(found: Forecast) -> dict[str, Any]:
    return {"action": found.action, "what": found.label, "reason": found.reason, "warnings": found.warnings}


def _change_as_json(change: Change) -> dict[str, Any]:
    values = {"name": change.name, "from": change.before, "to": change.after}
    return values | {"text": str(change), "weakens": change.weakens, "renames": change.renames}


FORMATS: dict[str, Callable[[Plan], str]] = {"text": as_text, "markdown": as_markdown, "json": as_json}
