"""`python -m tools.peer_names [FOLDER]` prints which of pulumi-azuread's names are absent here.

It exits with 1 if an example of the peer that uses only classes that we have misses a name. In the report,
`Group.theme=` is an argument or a key, and `Group().mail` an attribute.
"""

import argparse
import importlib.util
import sys
from pathlib import Path

from tools.peer_names.package import Package
from tools.peer_names.report import Report

PEER = "pulumi_azuread"
OURS = Path(__file__).parents[2] / "sdk" / "pulumi_entra"


def main(arguments: list[str], ours: Path = OURS) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.peer_names", description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, help=f"an unpacked {PEER}; default: the installed one"
    )
    folder = parser.parse_args(arguments).folder or _installed()
    if folder is None:
        parser.error(f"{PEER} is not installed. Unpack its wheel, and name the folder.")
    if (folder / PEER).is_dir():
        folder /= PEER
    if folder.resolve().name != PEER:  # the examples import it under this name
        parser.error(f"{folder} is not a folder named {PEER}, and holds none.")
    report = Report(Package(folder), Package(ours))
    if not report.classes:
        parser.error(f"{folder} holds no resource class.")
    print("\n".join(report.lines()))
    return int(report.misses_a_name)


def _installed() -> Path | None:
    spec = importlib.util.find_spec(PEER)
    return Path(spec.origin).parent if spec and spec.origin else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
