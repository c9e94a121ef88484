"""The resources that a stack has or is about to have, and what their arguments need."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from entra_provider.azure.needs import NOT_KNOWN, Needs
from entra_provider.commands.audit_needs import TO_AUDIT
from entra_provider.dynamic import cli
from entra_provider.resources import LOOKUPS, RESOURCES, kind_named
from entra_provider.values.model import Values

COMMANDS = {"audit": TO_AUDIT}


@dataclass(frozen=True)
class Subject:
    """What the doctor judges: one resource of a stack, or a kind in general."""

    kind: str
    needs: Needs
    name: str = ""

    @classmethod
    def in_general(cls, kind: str) -> "Subject":
        return cls(kind, COMMANDS.get(kind) or kind_named(kind).permissions)


def subjects_in(deployment: dict[str, Any], preview: cli.Preview) -> list[Subject]:
    """State counts beside the program, since an update or a delete undoes what state has."""
    versions: defaultdict[tuple[str, str], list[Values]] = defaultdict(list)
    for resource in filter(cli.is_ours, [*(deployment.get("resources") or []), *preview.resources]):
        inputs = resource.get("inputs") or {}
        versions[resource["type"].rpartition(":")[2], resource["urn"]].append(_marked(inputs))
    resources = [
        Subject(kind, kind_named(kind).permissions.for_values(*inputs), urn.split("::", 3)[-1])
        for (kind, urn), inputs in sorted(versions.items())
        if kind in RESOURCES
    ]
    # A look-up leaves no trace unless it fails, and then it ends the preview.
    failed = (name for name in LOOKUPS if re.search(rf"\b{name}: ", preview.error))
    return [*resources, *map(Subject.in_general, failed)]


def _marked(value: Any) -> Any:
    if cli.is_unknown(value):
        return NOT_KNOWN
    return {name: _marked(item) for name, item in value.items()} if isinstance(value, dict) else value
