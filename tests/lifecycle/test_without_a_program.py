"""Listing, decoding and patient reading need no declared resource, so a command can use them."""

import pytest

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.converge.consistency.pacing import Pacing
from entra_provider.converge.consistency.polling import Poller
from entra_provider.converge.secrecy import Silent
from entra_provider.endpoints.codec import on_wire
from entra_provider.endpoints.pim.graph_planes import GroupPlane
from entra_provider.endpoints.pim.rules import settings_in
from entra_provider.resources import RESOURCES, kind_named
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.values.compare import differences
from tests.cases import CASES
from tests.support.program import resolved
from tests.support.stack import Stack
from tests.transport.scenes import error, script


def read(world, question):
    async def patiently():
        azure = await world.new_run().connect()
        poller = Poller(Pacing(seed=0), Deadline("read", monotonic(), 60), Silent(), title="test", goal="it")
        return await poller.require(lambda: question(azure))

    return world.run(patiently())


@pytest.mark.parametrize("name", [name for name in RESOURCES if issubclass(kind_named(name), GraphEntity)])
def test_a_listing_decodes_to_the_inputs_that_made_the_object(new_world, name):
    world, kind, program = new_world("instant"), kind_named(name), CASES[name].program
    stack = Stack(world)
    stack.up(program)
    declared = on_wire(kind.Inputs.parse(resolved(program["it"].inputs, stack.value_of)))
    unanswered = script(world, error(503), error(429))

    listed = read(world, lambda azure: kind.list_all(azure.graph))

    [ours] = (each.values for each in listed if each.raw["id"] == stack["it"]["id"])
    # A service principal's tags are all that it has, the stack's marker included.
    assert set(declared.pop("tags", [])) <= set(ours.get("tags") or [])
    assert declared
    assert (differences(declared, ours), unanswered) == ([], [])


def test_a_pim_policy_decodes_to_its_inputs(new_world):
    world, program = new_world("instant"), CASES["GroupRoleManagementPolicy"].program
    stack = Stack(world)
    stack.up(program)

    policy = read(world, lambda azure: GroupPlane(azure, stack["it"]["group_id"], "member").policy())

    declared = {name: value for name, value in program["it"].inputs.items() if name.endswith("_rules")}
    assert differences(declared, settings_in(policy.rules)) == []
