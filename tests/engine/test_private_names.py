"""What a user gets when a private name of Pulumi's, grpc's or Python's has gone."""

import pytest

from entra_sim import seed
from tests.support import truth

pytestmark = pytest.mark.engine

WITHOUT_THE_HOSTS = """
import sys

if "pulumi.dynamic" in sys.orig_argv:
    import threading

    from pulumi.runtime.proto import provider_pb2

    def run(self):
        target, args, self._args = self._target, self._args, ()
        if target:
            target(*args, **self._kwargs)

    threading.Thread.run = run
    del sys._current_frames, provider_pb2.ErrorResourceInitFailed
"""

HIDE = """
import sys

def hide(instance, *names):
    '''From pulumi_entra alone, since its owner needs it.'''
    def get(self, wanted, plain=type(instance).__getattribute__):
        if wanted in names and sys._getframe(1).f_globals["__name__"].startswith("pulumi_entra"):
            raise AttributeError(wanted)
        return plain(self, wanted)

    assert all(hasattr(instance, name) for name in names)
    type(instance).__getattribute__ = get
"""
WITHOUT_THE_ADDRESSES = f"""{HIDE}
hide(pulumi.runtime.settings.get_engine().Log, "_target")
"""
WITHOUT_THE_PROGRAMS = f"""{HIDE}
hide(pulumi.runtime.get_root_resource(), "_outputs_registered", "_childResources")
assert entra._private.pickle._Pickler
entra._private.pickle = object()
"""


def member(name):
    return f'entra.GroupMember("{name}", group_object_id=APPROVERS, member_object_id=BOB)\n'


def test_a_host_that_has_changed_works_and_says_what_it_cannot_do(short_window):
    short_window.add_module("sitecustomize", WITHOUT_THE_HOSTS)
    short_window.declare('entra.Group("group", display_name="Few", members=[BOB, NOBODY])')

    # These put flags before the engine's address on the provider's command line.
    failed = short_window.up("--logflow", "--logtostderr", "--verbose", "1", fails=True)

    assert "serves four resources at a time" in failed.said("", "warning")
    assert "does not pass Ctrl-C on" in failed.said("", "warning")
    assert "state:     lacks these changes" in failed.said("group", "error")
    [group] = truth.groups(short_window.tenant, "Few")
    short_window.declare('entra.Group("group", display_name="Few", members=[BOB])')
    short_window.up()
    assert truth.groups(short_window.tenant, "Few") == [group]


def test_a_program_that_cannot_reach_its_provider_warns_and_keeps_a_renamed_grant(project):
    for name in ("old", "new"):
        project.declare(WITHOUT_THE_ADDRESSES, member(name))
        assert "cannot tell its provider what the program declares" in project.up().text
    assert seed.BOB_ID in truth.members(project.tenant, seed.APPROVERS_ID)


@pytest.mark.thorough
def test_a_program_whose_root_and_pickler_have_changed_keeps_a_renamed_grant(project):
    project.declare(WITHOUT_THE_PROGRAMS, member("old"))
    project.up()
    project.declare(WITHOUT_THE_PROGRAMS, member("new"))

    renamed = project.up("--target=**::old", fails=True)

    assert "GroupMember 'new' declares" in renamed.said("old", "error")
    assert seed.BOB_ID in truth.members(project.tenant, seed.APPROVERS_ID)
    mistyped = 'entra.DirectoryRoleAssignment("role", role_id="Globl Reader", principal_object_id=BOB)'
    project.declare(WITHOUT_THE_PROGRAMS, mistyped)
    assert "Unless this run makes that role" in project.preview().said("role", "warning")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ("entra.Application._resource_type_name = None", "type"),
        ("entra.Application.id = property(lambda self: pulumi.Output.from_input('x'))", "id"),
    ],
    ids=["type", "id"],
)
def test_a_change_that_has_no_way_out_names_the_cure(project, change, error):
    project.declare(change, '\nentra.Application("app", display_name="App")')
    text = project.preview(fails=True).text
    assert f"a resource's {error}" in text
    assert "Install a newer pulumi-entra" in text


COUNT_WAITS = """
import asyncio

def wait(tasks, plain=asyncio.wait, **options):
    with open("waits", "a") as file:
        print(len(tasks), file=file)
    return plain(tasks, **options)

asyncio.wait = wait
"""


@pytest.mark.thorough
def test_pulumi_does_not_walk_through_all_outputs_each_time_that_one_resolves(project):
    def walked(*changes):
        (counts := project.folder / "waits").write_text("")
        groups = 'for n in range(30): entra.Group(f"group{n}", display_name=f"Group {n}")'
        project.declare(COUNT_WAITS, *changes, groups)
        project.preview()
        return sum(map(int, counts.read_text().split()))

    assert 10 * walked() < walked("entra._private.await_requests_first = lambda: None\n")


def test_a_provider_that_cannot_read_the_state_says_so(project):
    project.declare('entra.Group("group", display_name="Group")')
    project.up()
    [group] = truth.groups(project.tenant, "Group")
    project.add_module(
        "sitecustomize",
        """
        import os, sys

        if "pulumi.dynamic" in sys.orig_argv:
            os.environ["PATH"] = ""
        """,
    )

    replaced = project.up("--replace=**::group")

    assert "Put `pulumi` on PATH" in replaced.said("group", "warning")
    assert truth.groups(project.tenant, "Group") == [group]
