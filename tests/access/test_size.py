"""Requests follow the lists that a question needs. `make bench` has the times."""

from itertools import pairwise

import pytest

from entra_provider.access.access_map import AccessMap, Principal
from entra_provider.access.grants import Access, Over, Target
from entra_provider.access.paths import Paths
from entra_provider.commands.plan.access import Options
from entra_provider.commands.plan.formats import as_markdown
from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.directory import fresh, model
from tests.support.planning import plan
from tests.support.program import declare


def requests_for(world, work):
    since = len(world.sim.requests)
    return work(), len(world.sim.requests) - since


@pytest.mark.slow
def test_a_group_of_ten_thousand_costs_its_pages_and_is_one_line_of_a_plan(world, stack, describe, audit):
    describe(assignments=[{"principal": "Approvers", "azure_role": "Reader"}])
    with world.sim.arranging() as state:
        for number in range(9_999):
            user = fresh.add_user(
                state, {"userPrincipalName": f"u{number}@example.com", "displayName": f"u{number}"}
            )
            model.link(state, model.MEMBERS, seed.APPROVERS_ID, user["id"])
    role = declare(
        "RoleAssignment",
        scope=fixed.SUBSCRIPTION,
        role_definition_name="Owner",
        principal_id=seed.APPROVERS_ID,
    )

    found, requests = requests_for(world, lambda: audit(roles="Reader"))
    planned = plan(stack, {"it": role}, access=Options())

    assert (len(found.holdings), found.gaps) == (10_000, set())
    assert requests < 200
    assert len(planned.access[0].changes) == 10_000
    assert "| 10,000 principals: Alice Adams" in as_markdown(planned)
    assert len(as_markdown(planned)) < 5_000


def test_groups_that_lead_nowhere_are_not_read(world, stack, describe, audit):
    describe(assignments=[{"principal": "Approvers", "azure_role": "Reader"}])
    member = declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=seed.BOB_ID)

    def costs():
        asking = (
            lambda: audit(roles="Reader"),
            lambda: audit(principals="Alice Adams"),
            lambda: plan(stack, {"it": member}, access=Options()),
        )
        return [requests_for(world, each)[1] for each in asking]

    describe(groups=[f"Few {number}" for number in range(5)])
    few = costs()
    describe(groups=[f"Many {number}" for number in range(80)])

    assert costs() == few


def test_layers_of_groups_do_not_multiply_the_paths():
    layers = [[f"{side}{depth}" for side in "ab"] for depth in range(200)]
    nesting = [
        Access(Over.GROUP, outer, "member", inner)
        for above, below in pairwise(layers)
        for outer in above
        for inner in below
    ]
    ends = [Access(Over.AZURE, "/", "owner role", "a0"), Access(Over.GROUP, "a199", "member", "bob")]
    groups = {name: Principal(name, name, "group") for layer in layers for name in layer}

    (path,) = Paths(AccessMap(nesting + ends, groups)).to(Target(Over.AZURE, "/", "owner role"))["bob"]

    assert len(path.grants) == 201
