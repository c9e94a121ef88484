"""The HTML page around the timeline: which faults fired, and every request that did not go smoothly."""

from collections import Counter
from collections.abc import Iterable, Sequence

from entra_sim.catalog import FAULTS
from entra_sim.core.log import Record
from entra_sim.report.timeline import describe, escape, outcome, when

_MAX_ROWS = 500
_STYLE = """
body { font: 14px/1.5 Helvetica, Arial, sans-serif; color: #1f2937; background: #f1f5f9; margin: 0 }
main { max-width: 1040px; margin: 24px auto; padding: 0 16px }
svg, section { background: #fff; border-radius: 8px; box-shadow: 0 1px 3px #0002; margin-bottom: 20px }
svg { display: block; width: 100%; height: auto }
section { padding: 4px 20px 16px }
h2 { font-size: 16px }
table { border-collapse: collapse; width: 100% }
th { color: #6b7280; font-weight: normal; text-align: left }
th, td { padding: 4px 16px 4px 0; border-bottom: 1px solid #e5e7eb; vertical-align: top; white-space: nowrap }
td:last-child { white-space: normal; overflow-wrap: anywhere }
p { color: #6b7280 }
"""


def html_page(picture: str, records: Sequence[Record], caption: str) -> str:
    counts = Counter(name for record in records for name in record.faults)
    faults = [(name, count, FAULTS[name].description) for name, count in counts.most_common()]
    troubled = [
        (f"{when(record) - when(records[0]):.2f} s", outcome(record), describe(record))
        for record in records
        if outcome(record) not in ("read", "write")
    ]
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(caption)}</title>
<style>{_STYLE}</style>
<main>
{picture}
{_section("Faults met", ("Fault", "Times", "What it does"), faults)}
{_section("Stale, refused or faulted requests", ("At", "Outcome", "Request"), troubled)}
<p>Point at a mark to see its request. Lags and fault rates are the simulator's, not measurements of Azure.
</main>
</html>
"""


def _section(title: str, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    table = _row("th", headings) + "".join(_row("td", row) for row in rows[:_MAX_ROWS])
    body = f"<table>{table}</table>" if rows else "<p>None.</p>"
    more = f"<p>And {len(rows) - _MAX_ROWS} more.</p>" if len(rows) > _MAX_ROWS else ""
    return f"<section><h2>{title}</h2>{body}{more}</section>"


def _row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"
