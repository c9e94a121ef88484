"""Where an audit goes: to standard output, or into the file that --out names."""

from pathlib import Path

from entra_provider.azure.errors import Problem
from entra_provider.values.text import printable

_BY_ENDING = {".md": "markdown", ".csv": "csv", ".json": "json", ".html": "html", ".htm": "html"}


def format_of(out: Path | None) -> str:
    return _BY_ENDING.get(out.suffix.lower(), "text") if out else "text"


def check(out: Path | None) -> None:
    """Before the tenant is read, which may take minutes."""
    if out and out.is_dir():
        raise Problem(printable(f"--out: '{out}' is a folder. Name a file, such as audit.html."))
    if out and not out.parent.is_dir():
        raise Problem(printable(f"--out: there is no folder '{out.parent}'. Make it, or name another."))


def delivered(report: str, format_name: str, out: Path | None, summary: list[str]) -> str:
    """Returns what to print."""
    if out is None:
        return report
    try:
        # Without a byte order mark, Excel reads a CSV file in the system's code page.
        out.write_text(report + "\n", encoding="utf-8-sig" if format_name == "csv" else "utf-8")
    except OSError as error:
        raise Problem(
            printable(f"--out: could not write '{out}': {error.strerror}. Name another file.")
        ) from None
    return "\n".join(map(printable, [f"Wrote {out}.", *summary]))
