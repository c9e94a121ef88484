"""The recipes of docs/leaving.md revoke nothing, on a stack that has taken a group over and made it exclusive."""

import pytest

from tests.support.exclusive import ALICE, BOB, CAROL, HandMadeGroup
from tests.support.truth import census

pytestmark = pytest.mark.engine

TEAM = """
team = entra.Group("team", existing_id={id!r}, members={members}, exclusive_members={exclusive})
entra.RoleAssignment("role", scope=RG, role_definition_name="Reader", principal_id=team.object_id)
"""
LEAVING = """
entra.GroupMember("carol", group_object_id=team.object_id, member_object_id=CAROL, opts={opts})
entra.PimGroup("admins", eligible_members=[BOB], entra_roles=["Global Reader"], opts={opts})
"""
RETAINED = "ResourceOptions(retain_on_delete=True)"
MOVED_OUT_OF_THE_LIST = f"""
entra.GroupMember("bob", group_object_id=team.object_id, member_object_id=BOB, opts={RETAINED})
"""


@pytest.mark.thorough
def test_a_resource_a_member_a_component_and_the_stack_leave_without_a_change_to_the_tenant(project):
    team = HandMadeGroup(project.tenant, members=[ALICE, BOB, CAROL])
    project.declare(TEAM.format(id=team.id, members=[BOB], exclusive=True), LEAVING.format(opts=None))
    taken_over = project.up()
    assert "Removed member Alice Adams" in taken_over.said("team", "warning")
    assert [path for method, path in taken_over.writes if method == "DELETE"] == [
        f"/v1.0/groups/{team.id}/members/{ALICE}/$ref"
    ]
    before, staying = census(project.tenant), TEAM.format(id=team.id, members=[], exclusive=False)

    project.declare(staying, LEAVING.format(opts=RETAINED), MOVED_OUT_OF_THE_LIST)
    project.up()
    project.declare(staying)
    project.up()
    assert project.resources().keys() == {"team", "role"}
    project.pulumi("state", "delete", "--yes", project.urn("RoleAssignment", "role"))
    assert project.resources().keys() == {"team"}
    project.pulumi("stack", "rm", "--yes", "--force", "--preserve-config")

    assert census(project.tenant) == before
    assert team.access == {("member", BOB), ("member", CAROL)}
