"""Many users, and the programs that give each of them some access."""

from entra_sim.tenant_file.api import Api
from entra_sim.tenant_file.arrange import arrange
from entra_sim.tenant_file.schema import parse
from tests.support.program import Ref, declare


def user_id(number):
    return f"00000000-0000-4000-a000-{number:012d}"


STAFF_ID = "5a5a5a5a-0000-4000-a000-000000000000"


def add_users(world, count, *, in_staff=0):
    """Returns their ids. The first `in_staff` of them are members of the group `STAFF_ID`."""
    ids = [user_id(number) for number in range(count)]
    users = [{"user_principal_name": f"user{n}@example.com", "id": each} for n, each in enumerate(ids)]
    staff = {"display_name": "Staff", "id": STAFF_ID, "members": ids[:in_staff]}
    api = Api(world.sim)
    with world.sim.arranging() as tenant:
        arrange(tenant, api, parse({"users": users, "groups": [staff]}))
    return ids


def members_of(world, group_id):
    return world.tenant.ids(f"/beta/groups/{group_id}/members", top="999")


def memberships(ids):
    return {each: declare("GroupMember", group_object_id=STAFF_ID, member_object_id=each) for each in ids}


def eligibilities(ids):
    kind, terms = (
        "PrivilegedAccessGroupEligibilitySchedule",
        {"assignment_type": "member", "duration": "P30D"},
    )
    return {each: declare(kind, group_id=STAFF_ID, principal_id=each, **terms) for each in ids}


def guests(count):
    program = {"group": declare("Group", display_name="Partners")}
    for number in range(count):
        address, guest = f"guest{number}@example.org", f"guest{number}"
        program[guest] = declare("Invitation", user_email_address=address, redirect_url="https://example.com")
        program[f"member{number}"] = declare(
            "GroupMember", group_object_id=Ref("group"), member_object_id=Ref(guest, "user_id")
        )
    return program


def round_trips(world, command):
    """Those that the command makes."""
    logged = len(world.sim.round_trips)
    command()
    return world.sim.round_trips[logged:]
