"""Scripted histories, for what the checker must accept and what it must not."""

import pytest

from tests.cases.values import ROLE_A, app_role
from tests.histories.checkers import Checker
from tests.histories.initial_tenant import populate
from tests.support.program import declare
from tests.support.truth import census
from tests.support.truth.census import part_key


def payroll(**inputs):
    return {"it": declare("Application", display_name="Payroll", **inputs)}


@pytest.fixture
def profile():
    return "instant"


@pytest.fixture
def checker(world):
    return Checker(world.tenant, populate(world.tenant))


def violations_of_up(checker, stack, program):
    checker.begin()
    stack.up(program)
    return checker.end(stack, program)


@pytest.fixture
def leftover_role(world, stack, checker):
    """It stays when its application drops `app_roles`."""
    for program in (payroll(app_roles=[app_role(ROLE_A, "Read")]), payroll()):
        assert violations_of_up(checker, stack, program) == []
    role = part_key(stack["it"]["id"], "appRoles", ROLE_A)
    assert role in census(world.tenant)
    return role


def test_an_empty_list_removes_a_leftover_role_and_the_checker_accepts_that(
    world, stack, checker, leftover_role
):
    assert violations_of_up(checker, stack, payroll(app_roles=[])) == []
    assert leftover_role not in census(world.tenant)


def test_the_checker_notices_if_it_goes_while_only_another_list_is_declared(stack, checker, leftover_role):
    checker.begin()
    stack.up(payroll(app_roles=[]))
    [violation] = checker.end(stack, payroll(identifier_uris=[]))
    assert violation.promise == "undeclared change"
    assert str(leftover_role) in violation.detail
