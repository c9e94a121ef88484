"""Each kind can be created, edited and destroyed with only the permissions that it declares, and needs them."""

import pytest

from entra_provider.resources import kind_named
from entra_sim import seed
from tests.cases import CASES
from tests.support.constants import ELIGIBLE
from tests.support.direct import DirectWorld
from tests.support.permissions import PROGRAMS, allow_only, alone, declared_for, required, run_through
from tests.support.planes import Groups
from tests.support.stack import Stack


@pytest.fixture
def world_type():
    return DirectWorld


@pytest.fixture
def profile():
    return "instant"


@pytest.mark.parametrize("profile", ["instant", pytest.param("realistic", marks=pytest.mark.thorough)])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_declared_permissions_are_enough(world, stack, name):
    case, *programs = PROGRAMS[name]
    programs = alone(world, *programs)
    allow_only(world, required(case, programs))

    assert run_through(stack, programs) == ""


@pytest.mark.parametrize("kind", CASES)
def test_a_case_asks_for_nothing_that_its_kind_does_not_declare(kind):
    assert set(CASES[kind].more_permissions) <= {
        need.name for need in kind_named(kind).permissions.all if need.where
    }


@pytest.mark.parametrize("kind", CASES)
def test_with_the_optional_ones_too_no_request_is_refused(world, stack, kind):
    case = CASES[kind]
    programs = alone(world, case.program, case.edited)
    optional = [need.name for need in declared_for(programs).all if need.optional]
    allow_only(world, [*required(case, programs), *optional])

    assert run_through(stack, programs) == ""
    assert [request.path for request in world.sim.requests if request.status == 403] == []


@pytest.mark.parametrize("kind", CASES)
def test_without_them_the_error_names_them_at_once(world, kind):
    programs = alone(world, CASES[kind].program)
    allow_only(world, [])

    result = Stack(world).up(programs[0], check=False)

    assert "Grant the signed-in principal" in result.error
    assert all(name in result.error for name in declared_for(programs))
    assert result.seconds < 10


def test_an_error_from_a_policy_says_what_to_do_although_the_policy_cannot_be_read(world, stack):
    permanent = Groups(world).schedule(ELIGIBLE)
    allow_only(world, kind_named(permanent.kind).permissions)
    assert "expiration_required=False" in stack.up({"it": permanent}, check=False).error


def test_inviting_alone_needs_less(world, stack):
    allow_only(world, ["User.Invite.All", "User.Read.All"])
    stack.up({"it": CASES["Invitation"].program["it"].edited(company_name=None)})
    assert len(world.sim.mails) == 1


@pytest.mark.parametrize("kind", ["ApplicationPassword", "ServicePrincipal"])
def test_an_applications_owner_needs_less(world, stack, kind):
    allow_only(world, ["Application.ReadWrite.OwnedBy"])
    program = {
        name: declared.edited(owners=[seed.DEPLOYER_ID])
        if declared.kind != "ApplicationPassword"
        else declared
        for name, declared in CASES[kind].program.items()
    }
    stack.up(program)
    stack.destroy()
    assert not world.tenant.list("/v1.0/applications", filter="displayName eq 'Billing'")
