"""Audits a tenant in virtual time, and reads the JSON that the command would print."""

import json

from entra_provider.commands.audit import FORMATS, audit_from
from entra_provider.commands.audit.question import Question
from entra_provider.commands.plan.access import Options
from entra_provider.commands.plan.formats import as_json
from entra_provider.inventory.reader import NoProgress
from tests.support.planning import plan

GLOBAL_ADMINISTRATOR = "Global Administrator"


def audit(world, *, stacks=(), **options):
    """An option that can be repeated may be given one value."""
    lists = {"roles", "principals", "scopes", "privileged_roles", "excepted"}
    question = Question(
        **{
            name: (each,) if name in lists and isinstance(each, str) else each
            for name, each in options.items()
        }
    )
    states = {stack.name: [entry.outputs for entry in stack.entries] for stack in stacks}
    run, since = world.new_run(), len(world.sim.requests)

    async def work():
        return await audit_from(await run.connect(), question, states, run, NoProgress())

    found = world.run(work())
    assert world.writes(since) == []
    return found


def document(found):
    return json.loads(FORMATS["json"](found))


def rows(world, **options):
    """By the principal's name. The question must be about one role."""
    found = document(audit(world, **options))["access"]
    by_name = {row["principal_name"]: row for row in found}
    assert len(by_name) == len(found)
    return by_name


def access_in_plan(stack, program=None, **options):
    return json.loads(as_json(plan(stack, program, access=Options(), **options)))["access"]


def id_of(world, name):
    paths = ("/v1.0/users", "/v1.0/groups", "/v1.0/servicePrincipals")
    (found,) = (row["id"] for path in paths for row in world.tenant.list(path) if row["displayName"] == name)
    return found
