"""The arguments and outputs that the peer's class or function has and ours lacks."""

from collections.abc import Iterator
from typing import Literal

from tools.peer_names.package import Package, Symbol

Side = Literal["arguments", "attributes"]


def absent_arguments(name: str, peer: Package, ours: Package) -> list[str]:
    return list(_absent("arguments", peer, [peer.public[name]], ours, [ours.public[name]]))


def absent_outputs(name: str, peer: Package, ours: Package) -> list[str]:
    """An absent argument is an absent output too, and is not listed again."""
    theirs, mine = peer.results_of(peer.public[name]), ours.results_of(ours.public[name])
    arguments = absent_arguments(name, peer, ours)
    return [path for path in _absent("attributes", peer, theirs, ours, mine) if path not in arguments]


def members_of(package: Package, symbols: list[Symbol], side: Side) -> dict[str, list[Symbol]]:
    """Each argument or attribute of any of the symbols, with the classes that its value can have."""
    members: dict[str, list[Symbol]] = {}
    for symbol in symbols:
        for name, annotation in getattr(symbol, side).items():
            members.setdefault(name, []).extend(package.classes_in(annotation, symbol))
    return {name: list(dict.fromkeys(classes)) for name, classes in members.items()}


def _absent(
    side: Side, peer: Package, theirs: list[Symbol], ours: Package, mine: list[Symbol]
) -> Iterator[str]:
    here = members_of(ours, mine, side)
    for name, blocks in sorted(members_of(peer, theirs, side).items()):
        if name not in here:
            yield name
        elif here[name] or side == "arguments":  # a resource gives a block back as a plain dict
            yield from (f"{name}.{inner}" for inner in _absent(side, peer, blocks, ours, here[name]))
