"""The ids, natural keys and markers of release 43c076f, which users' state and tenants contain.

A key is hashed into the list of adopted grants. If its spelling changed, `destroy` would no longer know that the
deployer's own role was adopted, and would revoke it. The fixture is never recorded again. It leaves out the
provisional key with a role's name in it, which that release claimed until it had looked the name up.
"""

import json
import re
from pathlib import Path

from entra_provider.converge.interfaces import HasArrays
from tests.cases.applications import CONSENT_TEXTS
from tests.support.program import Ref, declare
from tests.support.stack import Stack

FIXTURE = Path(__file__).parents[1] / "fixtures" / "identifiers.json"
MADE_BY_AZURE = ("object_id", "user_id", "client_id", "principal_id", "key_id")
HAS_IDS_OF_ITS_OWN = {
    "Application",
    "ApplicationPassword",
    "Group",
    "Invitation",
    "ServicePrincipal",
    "User",
    "UserAssignedIdentity",
}


def identifiers_of(program, world):
    """Applies the program. An id that the tenant made up is shown as `<resource.output>`."""
    runs, new_run = [], world.new_run
    world.new_run = lambda *stack: runs.append(new_run(*stack)) or runs[-1]
    stack = Stack(world)
    stack.up(program)
    found = {
        "resources": {name: _identifiers(stack.entry(name), runs[0].claims) for name in program},
        "sent": sorted({text for request in world.sent for text in _derived_texts(request)}),
    }
    text = json.dumps(found)
    for name in (name for name, declared in program.items() if declared.kind in HAS_IDS_OF_ITS_OWN):
        for output in MADE_BY_AZURE:
            if output not in program[name].inputs and (made_up := stack[name].get(output)):
                text = text.replace(made_up, f"<{name}.{output}>")
    found = json.loads(text)
    for resource in found["resources"].values():
        resource["keys"].sort()
    return found


def _identifiers(entry, claims):
    record = entry.outputs["__entra"]
    memory = record.get("memory", {})
    resource = claims.resources[record["urn"]]
    keys = {key for key, claim in claims._by_key.items() if claim.origin.urn == record["urn"]}
    return {
        "id": entry.id,
        # That release had no parts, and so no keys for the lists that they could declare.
        "keys": [*keys.difference(resource.array_keys() if isinstance(resource, HasArrays) else ())],
        # The other two are a time, and an id that nothing refers to.
        "memory": memory | {name: "(any)" for name in ("end", "assignment") if name in memory},
        "names": {
            name: entry.outputs[name] for name in ("unique_name", "mail_nickname") if name in entry.outputs
        },
    }


def _derived_texts(request):
    return re.findall(r"pulumi-[0-9a-f][0-9a-f-]+", request.content.decode())


def _as_ref(value):
    return Ref(*value["$ref"]) if "$ref" in value else value


def test_ids_keys_and_markers_are_those_of_the_release(new_world):
    released = json.loads(FIXTURE.read_text(encoding="utf-8"), object_hook=_as_ref)
    program = {name: declare(kind, **inputs) for name, (kind, inputs) in released["program"].items()}
    # That release let a new scope do without these. No identifier is made of them.
    program["Application"].inputs["api"]["oauth2_permission_scopes"][0].update(CONSENT_TEXTS)

    found = identifiers_of(program, new_world("instant"))

    assert found["resources"] == released["resources"]
    assert found["sent"] == released["sent"]
