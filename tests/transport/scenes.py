"""What the transport tests share: small programs, and a tenant whose replies they script."""

import httpx

from entra_sim import seed
from entra_sim.arm import fixed, rbac
from tests.cases import CASES
from tests.support.program import declare
from tests.support.stack import Stack

GROUP = {"group": declare("Group", display_name="Operators")}
MEMBER = {"member": declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=seed.BOB_ID)}


def error(status, code="Failure", message="It failed.", headers=None):
    return httpx.Response(status, json={"error": {"code": code, "message": message}}, headers=headers)


def script(world, *replies, when=lambda request: True):
    """Answers the next matching requests in the tenant's place. The list that it returns empties as it does."""
    left = list(replies)

    def answer(request):
        if not (left and when(request)):
            return None
        if isinstance(reply := left.pop(0), Exception):
            raise reply
        return reply

    world.on_request = answer
    return left


def arrivals(world):
    """A list that gains the time of each request."""
    times = []
    world.on_response = lambda _request, _response: times.append(world.loop.time())
    return times


def connect(world):
    return world.run(world.new_run().connect())


def all_but_it(world, name):
    """A stack that has what the case stands on, long since replicated."""
    stack = Stack(world)
    stack.up({key: declared for key, declared in CASES[name].program.items() if key != "it"})
    world.wait(600)
    return stack


def take_azure_roles(world):
    with world.sim.arranging() as tenant:
        for name in fixed.DEPLOYER_ASSIGNMENTS.values():
            rbac.unassign(tenant, {"name": name})


def groups_named(world, name="Operators"):
    return world.tenant.list("/v1.0/groups", filter=f"displayName eq '{name}'")


def approvers(world):
    return world.tenant.ids(f"/beta/groups/{seed.APPROVERS_ID}/members")
