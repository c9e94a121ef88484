"""An audit as one HTML page that needs nothing else. Names are data in it, which its script sets as text."""

import base64
import hashlib
import json
from collections.abc import Callable, Hashable
from importlib.resources import files
from string import Template
from typing import Any, Generic, TypeVar

from entra_provider.access.grants import Access, Over, Target, Tenure
from entra_provider.access.wording import TENURES, protections_in, state_of
from entra_provider.commands.audit.report import WORTH_A_LOOK, Audit
from entra_provider.commands.audit.tables import how, limits_of, until
from entra_provider.values.text import printable

Key = TypeVar("Key", bound=Hashable)


class _Table(Generic[Key]):
    """Each entry is stored once and referred to by its number: 10,000 members share the rest of their path."""

    def __init__(self, entry_of: Callable[[Key], Any]) -> None:
        self.entries: list[Any] = []
        self._entry_of = entry_of
        self._numbers: dict[Key, int] = {}

    def __getitem__(self, key: Key) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.entries)
            self.entries.append(self._entry_of(key))
        return self._numbers[key]


def as_html(audit: Audit) -> str:
    folder = files(__package__)
    template, style, script = (
        (folder / f"page.{each}").read_text(encoding="utf-8") for each in ("html", "css", "js")
    )
    # `</script>` or `<!--` in a name would otherwise end or change the element that holds the data.
    data = json.dumps(_data(audit), separators=(",", ":")).replace("<", "\\u003c")
    hashes = {"style_hash": _hash_of(style), "script_hash": _hash_of(script)}
    return Template(template).substitute(hashes, style=style, script=script, data=data).rstrip()


def _hash_of(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(audit: Audit) -> dict[str, Any]:
    words = audit.words
    texts = _Table[str](printable)

    def principal(object_id: str) -> dict[str, Any]:
        is_flagged = not set(words.access.principal(object_id).flags).isdisjoint(WORTH_A_LOOK)
        return {"id": object_id, "name": printable(words.who(object_id)), "flagged": is_flagged}

    def target(each: Target) -> dict[str, Any]:
        return {"name": printable(words.what(each)), "privileged": words.access.role(each).is_privileged}

    def grant(each: Access) -> list[Any]:
        remark, is_into_a_group = audit.remark_on(each), each.over is Over.GROUP
        sort = "" if is_into_a_group and each.tenure is Tenure.STANDING else TENURES[each.tenure]
        return [
            principals[each.principal],
            texts[words.own_step(each) + remark],
            texts[words.further_step(each) + remark],
            texts[f"{sort} {each.role * is_into_a_group}".strip()],
            bool(audit.provenance_of and audit.provenance_of(each).source.is_unmanaged),
        ]

    principals, targets, grants = _Table(principal), _Table(target), _Table(grant)
    terms = _Table[tuple[str, ...]](lambda cells: list(map(printable, cells)))
    rows = [
        [
            principals[holding.principal],
            targets[holding.target],
            *(
                [
                    terms[
                        state_of(path),
                        how(path),
                        until(path),
                        protections_in(path.terms),
                        *limits_of(audit, holding, path),
                    ],
                    *map(grants.__getitem__, path.grants),
                ]
                for path in holding.paths
            ),
        ]
        for holding in audit.holdings
    ]
    tables: dict[str, _Table[Any]] = {
        "texts": texts,
        "principals": principals,
        "targets": targets,
        "grants": grants,
        "terms": terms,
    }
    return {
        "heading": printable(audit.heading),
        "command": printable(audit.command),
        "summary": audit.summary,
        "notes": audit.notes,
        "isComplete": not audit.gaps,
        "hasStacks": bool(audit.stacks),
        "sections": [[printable(title), list(map(printable, lines))] for title, lines in audit.sections],
        "rows": rows,
        **{name: table.entries for name, table in tables.items()},
    }
