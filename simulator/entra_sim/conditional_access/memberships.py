"""The groups that a user is in at any depth, which is how a policy's groups are matched."""

from entra_sim.core.call import Call
from entra_sim.core.http import Json, Response
from entra_sim.directory import objects, query, reads
from entra_sim.directory.groups import GROUPS
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.users import USERS

routes = directory_routes()


@routes.get(*USERS.paths("/transitiveMemberOf"), needs=USERS.permissions.read)
def list_transitive_member_of(call: Call) -> Response:
    call.require(*GROUPS.permissions.read)
    found: dict[str, Json] = {}
    pending = [objects.to_read(call, USERS)]
    while pending:
        new = [
            each
            for each in query.linked_from(call.replica, "members", pending.pop())
            if each["id"] not in found
        ]
        found |= {each["id"]: each for each in new}
        pending += new
    return reads.mixed_page(call, list(found.values()))
