"""A timeline of a run: what was written, when it had replicated, and what went wrong in between."""

from pathlib import Path

from entra_sim.report.lanes import lanes_of
from entra_sim.report.page import html_page
from entra_sim.report.timeline import svg
from entra_sim.simulator import Simulator


def write(sim: Simulator, path: Path) -> None:
    """Writes a self-contained HTML page, or only the picture if `path` ends in `.svg`."""
    records = [record for record in sim.requests if record.api != "open"]
    caption = f"Simulated tenant, profile {sim.profile.name}, seed {sim.seed}"
    picture = svg(lanes_of(sim.tenant, records), max(sim.profile.replica_lags), caption)
    text = picture if path.suffix.lower() == ".svg" else html_page(picture, records, caption)
    path.write_text(text, encoding="utf-8")
