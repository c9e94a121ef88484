"""Prints the tables of docs/benchmarks.md. Exits non-zero if a run fails; a missed target is only reported."""

import argparse
import os
import platform
import sys
from importlib.metadata import version

from benchmarks import audit, distant, drift, export, instant, lag, members, scale
from benchmarks.measure import our_stack
from benchmarks.workloads import PROGRAMS
from tools.peers.install import AZUREAD, AZURERM, OPENTOFU_VERSION, install_opentofu, install_provider

PARTS = {
    "instant": instant.run,
    "lag": lag.run,
    "overlap": lag.overlap,
    "drift": drift.run,
    "members": members.run,
    "growth": members.growth,
    "distant": distant.run,
    "scale": scale.run,
    "export": export.run,
    "audit": audit.run,
}
WITHOUT_A_PEER = {"growth", "scale", "export", "audit"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - PARTS.keys():
        parser.error(f"there is no part {', '.join(sorted(unknown))}. Choose from {', '.join(PARTS)}.")
    if not WITHOUT_A_PEER.issuperset(parts):
        install_opentofu()
        for peer in (AZUREAD, AZURERM):
            install_provider(peer)
    with our_stack(PROGRAMS / "empty", {}) as trial:
        engine = trial.pulumi("version").stdout.strip()
    print(
        f"Simulator figures. {os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, "
        f"Pulumi engine {engine} with SDK {version('pulumi')}; "
        f"OpenTofu {OPENTOFU_VERSION} with {AZUREAD} and {AZURERM}."
    )
    outcomes = [PARTS[part]() for part in parts]
    return 0 if all(outcomes) else 1


sys.exit(main())
