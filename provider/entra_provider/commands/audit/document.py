"""An audit as JSON for a program."""

import io
import json
from collections.abc import Iterator
from functools import cache

from entra_provider.access.grants import Access
from entra_provider.access.wording import Json, as_time
from entra_provider.commands.audit.report import Audit


def as_json(audit: Audit) -> str:
    """One entry to a line, so that two nights' audits can be compared with `diff`."""

    @cache
    def grant(each: Access) -> Json:
        found = audit.provenance_of(each) if audit.provenance_of else None
        source = {"source": found.source, "stack": found.stack, "resource": found.resource} if found else {}
        return audit.words.grant_as_json(each) | source

    def rows() -> Iterator[Json]:
        words, of_target = audit.words, cache(audit.words.target_as_json)
        for holding in audit.holdings:
            weakest, *others = (words.path_as_json(each, grant) for each in holding.paths)
            yield {
                **words.principal_as_json(holding.principal),
                **of_target(holding.target),
                **weakest,
                "is_active_now": any(each.is_active_now for each in holding.paths),
                "other_paths": others,
                "deny_assignments": [each.name for each in holding.denials],
            }

    secrets = (
        {"principal_id": each.holder_id, "principal_name": each.holder, "kind": each.kind}
        | {"name": each.name, "key_id": each.key_id, "ends_at": as_time(each.end)}
        for each in audit.secrets
    )
    flagged = (grant(each) | audit.words.principal_as_json(each.principal) for each in audit.worth_a_look)
    facts = {
        "tenant": audit.tenant_id,
        "read_at": as_time(audit.now),
        "command": audit.command,
        "stacks": audit.stacks,
        "is_complete": not audit.gaps,
        "notes": audit.notes,
    }
    lists = {
        "gaps": ({"what": each.what, "why": each.why} for each in sorted(audit.gaps)),
        "flagged": flagged,
        "unmanaged": map(grant, audit.unmanaged),
        "expiring": (*map(grant, audit.ending), *secrets),
        "access": rows(),
    }
    text = io.StringIO()
    text.write("{" + ",".join(f'\n  "{name}": {json.dumps(value)}' for name, value in facts.items()))
    for name, entries in lists.items():
        text.write(f',\n  "{name}": [')
        text.writelines(
            f"{',' * bool(number)}\n    {json.dumps(each)}" for number, each in enumerate(entries)
        )
        text.write("\n  ]")
    text.write("\n}")
    return text.getvalue()
