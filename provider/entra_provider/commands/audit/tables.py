"""An audit as a table: for a terminal, for a pull request, and for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby

from wcwidth import wcswidth

from entra_provider.access.paths import Path
from entra_provider.access.terms import ALWAYS, NEVER, Effort
from entra_provider.access.wording import as_time, protections_in, state_of, when
from entra_provider.commands.audit.report import Audit, Holding
from entra_provider.commands.reasons import wrapped
from entra_provider.values.text import in_markdown, printable

_COLUMNS = ("Who", "How", "Until", "Protections", "Path")
_WIDEST = 48
"""One long name must not push every path off the screen."""
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])")
"""Where the list separator is a semicolon, Excel starts a cell after each, whatever the quotes."""

Row = tuple[str, ...]


def how(path: Path) -> str:
    start, state = path.terms.start, state_of(path)
    return (
        state
        if start == ALWAYS
        else f"{'eligible ' * (path.terms.effort is Effort.ACTIVATION)}from {when(start)}"
    )


def until(path: Path) -> str:
    return "no end" if path.terms.end == NEVER else when(path.terms.end)


def limits_of(audit: Audit, holding: Holding, path: Path) -> list[str]:
    words, condition = audit.words, path.terms.condition
    limits = [f"only if {words.condition(condition)}"] if condition else []
    limits += [f"limited by {words.denial(each)}" for each in holding.denials]
    is_vacant = audit.found.paths.is_group(holding.principal) and not audit.found.principals
    return limits + ["nobody is known to get it through this group"] * is_vacant


def _rows(audit: Audit, holding: Holding) -> Iterator[Row]:
    for number, path in enumerate(holding.paths):
        text = "; ".join([audit.words.path(path, audit.remark_on), *limits_of(audit, holding, path)])
        who = "  also" if number else audit.words.who(holding.principal)
        yield who, how(path), until(path), protections_in(path.terms), text


def _tables(audit: Audit) -> list[tuple[str, list[Row]]]:
    """One for each role. With --expiring the list of ends says it better."""
    by_target = groupby([] if audit.question.window else audit.holdings, key=lambda each: each.target)
    return [
        (audit.words.title(target), [row for holding in holdings for row in _rows(audit, holding)])
        for target, holdings in by_target
    ]


def as_text(audit: Audit) -> str:
    tables, shown = _tables(audit), cache(printable)
    width_of = cache(lambda cell: max(wcswidth(shown(cell)), 0))
    rows = [_COLUMNS, *(row for _, its in tables for row in its)]
    widths = [min(max(width_of(row[at]) for row in rows), _WIDEST) for at in range(len(_COLUMNS) - 1)]

    def line(row: Row) -> str:
        cells = (
            shown(cell) + " " * (width - width_of(cell)) for cell, width in zip(row, widths, strict=False)
        )
        return "  ".join(["", *cells, shown(row[-1])])

    paragraphs = [printable(f"{audit.heading}:"), line(tuple(map(str.upper, _COLUMNS))) if tables else ""]
    paragraphs += ("\n".join([printable(title), *map(line, its)]) for title, its in tables)
    paragraphs += (
        "\n".join([printable(f"{title}:"), *(f"  - {printable(each)}" for each in lines)])
        for title, lines in audit.sections
    )
    return "\n\n".join(filter(None, [*paragraphs, "\n".join(map(wrapped, [*audit.summary, *audit.notes]))]))


def as_markdown(audit: Audit) -> str:
    shown = cache(lambda text: in_markdown(printable(text)))
    paragraphs = [f"### {shown(audit.heading)}", *map(shown, audit.summary)]
    for title, lines in audit.sections:
        paragraphs += [f"#### {shown(title)}", "\n".join(f"- {shown(each)}" for each in lines)]
    for title, rows in _tables(audit):
        cells = [_COLUMNS, ["---"] * len(_COLUMNS), *(map(shown, row) for row in rows)]
        paragraphs += [f"#### {shown(title)}", "\n".join(f"| {' | '.join(row)} |" for row in cells)]
    return "\n\n".join([*paragraphs, *map(shown, audit.notes)])


_CSV_COLUMNS = (
    *("principal_id", "principal_name", "principal_type", "principal_address", "principal_flags"),
    *("kind", "role", "role_id", "scope", "scope_name", "is_privileged"),
    *("is_weakest_path", "state", "starts_at", "ends_at", "protections", "limits", "path"),
)


def _csv_rows(audit: Audit) -> Iterator[Mapping[str, object]]:
    words, of_target = audit.words, cache(audit.words.target_as_json)
    for holding in audit.holdings:
        row = words.principal_as_json(holding.principal) | of_target(holding.target)
        for number, path in enumerate(holding.paths):
            yield row | {
                "principal_flags": " ".join(row["principal_flags"]),
                "is_weakest_path": not number,
                "state": state_of(path),
                "starts_at": as_time(path.terms.start),
                "ends_at": as_time(path.terms.end),
                "protections": protections_in(path.terms),
                "limits": ", ".join(limits_of(audit, holding, path)),
                "path": words.path(path, audit.remark_on),
            }
    for each in audit.secrets:
        holder = {"principal_id": each.holder_id, "principal_name": each.holder}
        yield holder | {
            "kind": each.kind,
            "role": each.name,
            "role_id": each.key_id,
            "ends_at": as_time(each.end),
        }
    # A sheet is passed on without the command's status, and must not look complete.
    yield from ({"kind": "not read", "path": f"{each.what}. {each.why}"} for each in sorted(audit.gaps))


def as_csv(audit: Audit) -> str:
    """A row for each path. An apostrophe keeps a name such as `=HYPERLINK(...)` from being a formula."""
    cell = cache(lambda value: "" if value is None else _FORMULA.sub(r"\1'", printable(str(value))))
    text = io.StringIO()
    writer = csv.DictWriter(text, _CSV_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: cell(value) for name, value in row.items()} for row in _csv_rows(audit))
    return text.getvalue().removesuffix("\n")
