"""Every kind is stopped half-way through a create, an edit, a rename and a destroy. The next run recovers."""

import itertools

import pytest

from entra_provider.converge.consistency.pacing import GRACE_S
from entra_provider.resources import kind_named
from tests.cases import CASES
from tests.support.direct import DirectWorld
from tests.support.program import renamed, without_it
from tests.support.resource import untrue
from tests.support.stack import Stack
from tests.support.traffic import is_write
from tests.support.truth import census
from tests.support.truth.census import is_setting, left_over

pytestmark = pytest.mark.thorough


@pytest.fixture
def world():
    """Without httpx, which these tests do not need, they take half the time."""
    with DirectWorld("laggy") as world:
        yield world


def at_write(number):
    writes = itertools.count(1)
    return lambda request: is_write(request) and next(writes) == number


def cancelled_at_each_write(kind, start, attempt, *, loses_reply):
    """Yields a stack for each write of `attempt`, cancelled there while all later requests fail."""
    for number in itertools.count(1):
        with DirectWorld("laggy", number) as world:
            stack = Stack(world)
            stack.up(start)
            world.wait(600)
            before, is_due = census(world.tenant), at_write(number)

            def cancel_when(request, world=world, is_due=is_due):
                if is_due(request):
                    world.sim.set_fault("server_error")
                    return True
                return False

            if loses_reply:
                world.sim.set_fault("lost_reply")
            result = stack.up(attempt, cancel_when=cancel_when, check=False)
            for fault in ("server_error", "lost_reply"):
                world.sim.set_fault(fault, 0)
            if result.cancelled_at is None:
                assert number > 1 or kind in ("ResourceCheck", "DirectoryRole")
                return
            assert result.seconds - result.cancelled_at <= GRACE_S + 0.1
            if "pulumi up --refresh" not in result.error:
                yield world, stack, before
            if loses_reply:
                return


@pytest.mark.parametrize("loses_reply", [False, True], ids=["answered", "unanswered"])
@pytest.mark.parametrize("kind", CASES)
def test_a_cancelled_create_is_undone_by_removing_the_resource(kind, loses_reply):
    program = CASES[kind].program
    for world, stack, before in cancelled_at_each_write(
        kind, without_it(program), program, loses_reply=loses_reply
    ):
        stack.up(without_it(program))
        assert [key for key in census(world.tenant).keys() ^ before.keys() if not is_setting(key)] == []


@pytest.mark.parametrize("loses_reply", [False, True], ids=["answered", "unanswered"])
@pytest.mark.parametrize("kind", CASES)
def test_a_cancelled_create_is_finished_for_an_edited_program(kind, loses_reply):
    program, edited = CASES[kind].program, CASES[kind].edited
    for world, stack, before in cancelled_at_each_write(
        kind, without_it(program), program, loses_reply=loses_reply
    ):
        stack.up(edited)
        assert untrue(world.tenant, stack, edited) == []
        assert stack.is_quiet(edited)
        assert len({mail.user_id for mail in world.sim.mails}) == len(world.sim.mails)
        stack.up(without_it(program))
        assert left_over(world.tenant, before) == []


@pytest.mark.parametrize("loses_reply", [False, True], ids=["answered", "unanswered"])
@pytest.mark.parametrize("kind", CASES)
def test_a_cancelled_edit_is_undone_by_the_revert(kind, loses_reply):
    program, edited = CASES[kind].program, CASES[kind].edited
    for world, stack, _ in cancelled_at_each_write(kind, program, edited, loses_reply=loses_reply):
        stack.up(program)
        assert untrue(world.tenant, stack, program) == []
        assert stack.is_quiet(program)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", CASES)
def test_up_at_once_after_a_cancelled_destroy_is_not_misled_by_a_stale_read(kind, seed):
    program = CASES[kind].program
    with DirectWorld("realistic", seed) as world:
        stack = Stack(world)
        stack.up(program)
        world.wait(600)
        cancelled = stack.destroy(cancel_when=lambda request: request.method != "GET", check=False)
        # A host goes on detaching after the cancel, and a location has lost its trust. The error says what to do.
        is_half_deleted = "and run `pulumi up --refresh`" in cancelled.error
        is_patch = kind_named(kind).backend.is_patched  # which Azure may have dropped
        is_unpublished = kind == "AuthenticationContext" and bool(stack.entry("it"))  # unless it went in time
        assert is_half_deleted == (
            is_patch or is_unpublished or kind in ("IdentityAttachment", "NamedLocation")
        )
        world.wait(world.certainty.settle_s if is_half_deleted and kind != "IdentityAttachment" else 0)

        stack.up(program, refresh=is_half_deleted)

        assert untrue(world.tenant, stack, program) == []


@pytest.mark.parametrize("target", [None, ["other"]], ids=["whole", "targeted"])
@pytest.mark.parametrize("kind", [kind for kind in CASES if "Federated" not in kind])
def test_an_edit_that_came_with_a_half_done_rename_goes_with_the_revert(world, stack, kind, target):
    """Without an alias both names are in state, and the old one shows no difference.

    A federated credential refuses such a rename, since the one that it finds trusts another subject.
    """
    program = CASES[kind].program
    stack.up(program)
    stack.up(renamed(CASES[kind].edited, "it", "other", alias=False), target=[*without_it(program), "other"])
    assert stack.entry("it")

    stack.up(program, target=target)
    stack.up(program)

    assert untrue(world.tenant, stack, program) == []
    assert stack.is_quiet(program)
