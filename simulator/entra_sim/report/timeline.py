"""Draws the lanes as SVG, with attributes only, so that it looks the same wherever it is embedded."""

import html
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from entra_sim.core.faults import STALE_READ
from entra_sim.core.log import Record
from entra_sim.report.lanes import Lane

_WIDTH, _LEFT, _RIGHT, _TOP, _LANE = 1040, 370, 1010, 112, 24
_MAX_LANES = 200
_MAX_NAME = 34
_INK, _MUTED, _RULE, _STRIPE, _LAG, _REPLICATED = (
    "#1f2937",
    "#6b7280",
    "#e5e7eb",
    "#f8fafc",
    "#dbeafe",
    "#059669",
)

# Each differs in shape as well as in colour. They are listed, and drawn, from least to most notable.
_MARKS = {
    "read": '<circle r="2.5" fill="#94a3b8"/>',
    "write": '<rect x="-4.5" y="-4.5" width="9" height="9" rx="2" fill="#2563eb"/>',
    "stale read": '<circle r="4" fill="#fff" stroke="#d97706" stroke-width="2"/>',
    "refused": '<path d="M-4-4L4 4M-4 4L4-4" stroke="#dc2626" stroke-width="2.2" stroke-linecap="round"/>',
    "other fault": '<path d="M0-6L6 0L0 6L-6 0Z" fill="#9333ea"/>',
}
_LAYERS = list(_MARKS)


def escape(text: object) -> str:
    """XML allows no control character, even escaped."""
    return html.escape("".join(each if each.isprintable() else " " for each in str(text)))


def outcome(record: Record) -> str:
    if record.fault == STALE_READ.name:
        return "stale read"
    absent = record.method == "GET" and record.status == 404 and not record.fault
    if 400 <= record.status < 500 and not absent and not record.changes:
        return "refused"
    if record.fault or record.status >= 500:
        return "other fault"
    return "read" if record.method == "GET" else "write"


def when(record: Record) -> float:
    """Moving the tenant's clock by days must not squeeze the rest of the run into one pixel."""
    return record.time - record.skipped


@dataclass(frozen=True)
class _Axis:
    start: float
    seconds: float

    def x(self, time: float) -> float:
        return round(_LEFT + (time - self.start) / self.seconds * (_RIGHT - _LEFT), 1)

    def ticks(self) -> Iterator[tuple[float, str]]:
        unit, name = (60, "min") if self.seconds > 300 else (1, "s")
        span = self.seconds / unit
        magnitude = 10.0 ** math.floor(math.log10(span / 10))
        step = next(magnitude * factor for factor in (1, 2, 5, 10, 20) if span / (magnitude * factor) <= 10)
        for count in range(int(span / step) + 1):
            yield self.x(self.start + count * step * unit), f"{count * step:g} {name}"


def svg(lanes: Sequence[Lane], lag: float, caption: str) -> str:
    records = [record for lane in lanes for record in lane.records]
    start = min(map(when, records), default=0.0)
    end = max((when(record) + lag * _replicates(record) for record in records), default=start)
    axis, shown = _Axis(start, max(end - start, 1.0)), lanes[:_MAX_LANES]
    bottom = _TOP + _LANE * max(len(shown), 1)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 36}" width="{_WIDTH}" '
        f'height="{bottom + 36}" font-family="Helvetica, Arial, sans-serif" font-size="12" role="img">',
        f"<title>{escape(caption)}</title>",
        f'<rect width="{_WIDTH}" height="{bottom + 36}" rx="8" fill="#fff"/>',
        _text(20, 32, caption, _INK, 'font-size="16" font-weight="bold"'),
        *_legend(Counter(map(outcome, records)), lag),
    ]
    for row in range(0, len(shown), 2):
        parts.append(
            f'<rect x="12" y="{_TOP + row * _LANE}" width="{_WIDTH - 24}" height="{_LANE}" fill="{_STRIPE}"/>'
        )
    for x, label in axis.ticks():
        parts.append(f'<line x1="{x}" x2="{x}" y1="{_TOP - 4}" y2="{bottom}" stroke="{_RULE}"/>')
        parts.append(_text(x, _TOP - 10, label, _MUTED, 'text-anchor="middle" font-size="11"'))
    for row, lane in enumerate(shown):
        parts += _lane(lane, _TOP + (row + 0.5) * _LANE, axis, lag)
    left_out = f" The last {len(lanes) - len(shown)} lanes are not drawn." if len(lanes) > len(shown) else ""
    parts.append(
        _text(20, bottom + 22, f"{len(records)} requests to Graph and Resource Manager.{left_out}", _MUTED)
    )
    return "\n".join([*parts, "</svg>\n"])


def _legend(counts: Counter[str], lag: float) -> Iterator[str]:
    x = 26.0
    for outcome_name, mark in _MARKS.items():
        label = f"{outcome_name} ({counts[outcome_name]})"
        yield f'<g transform="translate({x} 60)">{mark}</g>' + _text(x + 12, 64, label, _INK)
        x += 40 + 6 * len(label)
    if lag:
        yield _replication(x - 4, x + 26, 60) + _text(
            x + 36, 64, f"on every directory replica after {lag:g} s", _INK
        )


def _lane(lane: Lane, y: float, axis: _Axis, lag: float) -> Iterator[str]:
    name = lane.name if len(lane.name) <= _MAX_NAME else lane.name[: _MAX_NAME - 1] + "…"
    yield _text(126, y + 4, lane.topic[:20], _MUTED, 'text-anchor="end" font-size="11"')
    yield f"<g><title>{escape(lane.name)}</title>{_text(136, y + 4, name, _INK)}</g>"
    for record in reversed(lane.records):  # so that no bar covers the end of an earlier one
        if lag and _replicates(record):
            yield _replication(axis.x(when(record)), axis.x(when(record) + lag), y)
    for record in sorted(lane.records, key=lambda each: _LAYERS.index(outcome(each))):
        tip = f"<title>{escape(describe(record))}</title>"
        yield f'<g transform="translate({axis.x(when(record))} {y})">{tip}{_MARKS[outcome(record)]}</g>'


def describe(record: Record) -> str:
    faults = f" [{', '.join(record.faults)}]" if record.faults else ""
    return (
        f"{record.method} {record.path}: {record.status or 'no reply'}{faults} {record.error or ''}".strip()
    )


def _replicates(record: Record) -> bool:
    """PIM and Resource Manager have delays of their own, which the directory's lag would misstate."""
    directory = record.api == "graph" and not any(
        word in record.path.lower() for word in ("schedule", "polic")
    )
    return directory and bool(record.changes)


def _replication(left: float, right: float, y: float) -> str:
    return (
        f'<rect x="{left}" y="{y - 6}" width="{right - left:.1f}" height="12" fill="{_LAG}"/>'
        f'<rect x="{right - 1:.1f}" y="{y - 8}" width="2" height="16" fill="{_REPLICATED}"/>'
    )


def _text(x: float, y: float, text: str, colour: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" {attributes}>{escape(text)}</text>'
