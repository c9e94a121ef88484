"""Every SDK class goes through the real engine, and the engine's model agrees with it."""

from functools import partial

import pytest

from entra_provider.resources import RESOURCES
from entra_sim import seed
from entra_sim.arm import fixed
from tests.engine.programs import every_resource, in_a_chain, source_of
from tests.support import truth
from tests.support.program import Ref, declare, renamed, resolved
from tests.support.resource import Resource
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

EXPORT_ALL = "for name, resource in r.items(): pulumi.export(name, resource)\n"


def untrue(project, program):
    """The declared values that the tenant does not hold. The outputs come through the SDK's classes."""
    outputs = project.outputs()

    def value_of(ref):
        value = outputs[ref.name][ref.output]
        return value[ref.key] if ref.key else value

    inputs = partial(resolved, look_up=value_of)
    resources = (Resource(name, it.kind, inputs(it.inputs), outputs[name]) for name, it in program.items())
    return [mistake for resource in resources for mistake in resource.untrue(project.tenant)]


@pytest.mark.thorough
def test_every_class_is_created_previewed_edited_and_destroyed(project):
    first, second = every_resource(), every_resource(edited=True)
    assert {declared.kind for declared in first.values()} == RESOURCES.keys()
    fresh = truth.inventory(project.tenant)
    project.write_program(source_of(first) + EXPORT_ALL)
    assert project.up().names("create") == first.keys()
    assert untrue(project, first) == []

    project.write_program(source_of(second) + EXPORT_ALL)
    planned = project.preview()
    edited = project.up()
    assert untrue(project, second) == []
    assert edited.names("update") | edited.names("replace") == second.keys()
    # All that others refer to is updated too, and only the engine's id is known in that preview.
    assert planned.names("replace") == edited.names("replace")
    assert planned.names("update") == edited.names("update")
    assert planned.writes == []

    assert project.destroy("--refresh").refreshed == dict.fromkeys(second, "same")
    assert truth.inventory(project.tenant) == fresh


@pytest.mark.thorough
def test_the_model_of_the_engine_takes_the_same_steps_in_the_same_order(project, new_world):
    first = {
        "group": declare("Group", display_name="Team"),
        "member": declare("GroupMember", group_object_id=Ref("group"), member_object_id=seed.BOB_ID),
        "identity": declare(
            "UserAssignedIdentity", resource_group_name=fixed.RESOURCE_GROUP_NAME, name="one"
        ),
        "attached": declare(
            "IdentityAttachment", resource_id=fixed.VIRTUAL_MACHINE, identity_ids=[Ref("identity")]
        ),
        "swapped": declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=seed.BOB_ID),
        "renamed": declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=seed.PORTAL_ID),
        "aliased": declare("Group", display_name="Aliased"),
        "forced": declare("Group", display_name="Forced"),
        "dropped": declare("Group", display_name="Dropped"),
    }
    second = {name: declared for name, declared in first.items() if name != "dropped"} | {
        "group": first["group"].edited(assignable_to_role=True),
        "identity": first["identity"].edited(name="two"),
        "swapped": first["swapped"].edited(member_object_id=seed.CAROL_ID),
    }
    second = renamed(renamed(second, "renamed", "anew", alias=False), "aliased", "moved", alias=True)
    model = Stack(new_world("instant"))
    plainly = {"create-replacement": "create", "delete-replaced": "delete"}

    for program, forced in ((in_a_chain(first), []), (in_a_chain(second), ["forced"])):
        project.write_program(source_of(program))
        real = project.up(*(f"--replace=**::{name}" for name in forced)).steps
        real = [(plainly.get(step, step), name) for step, name in real if step != "replace"]
        modelled = model.up(program, replace=forced).steps
        modelled = [("create" if step == "replace" else step, name) for step, name in modelled]
        assert with_closing_deletes_sorted(modelled) == with_closing_deletes_sorted(real)
    assert len(real) > len(second)


def with_closing_deletes_sorted(steps):
    """The engine runs those side by side where nothing orders them, so either may end first."""
    last_other = max(at for at, (step, _) in enumerate(steps) if step != "delete")
    return steps[: last_other + 1] + sorted(steps[last_other + 1 :])
