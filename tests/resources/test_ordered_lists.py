"""A list is a set, unless its model says that the order matters."""

from typing import Annotated

import pytest
from pydantic import AfterValidator

from entra_provider.converge.state.record import fingerprint
from entra_provider.values.compare import differences, same
from entra_provider.values.model import Model, Ordered


class Stage(Model):
    approvers: list[str]
    days: int | None = None


class Approval(Model):
    stages: Annotated[list[Stage], AfterValidator(Ordered)]


MANAGER, OWNERS = {"approvers": ["manager"]}, {"approvers": ["a", "b"]}


def declared(*stages):
    return Approval.parse({"stages": list(stages)}).declared()


@pytest.mark.parametrize(
    ("observed", "is_drift"),
    [
        ([MANAGER, OWNERS], False),
        ([MANAGER | {"days": 1}, {"approvers": ["b", "a"]}], False),
        ([OWNERS, MANAGER], True),
        ([MANAGER], True),
        ([MANAGER, OWNERS, OWNERS], True),
        (None, True),
    ],
)
def test_azure_must_have_the_stages_in_order(observed, is_drift):
    assert bool(differences(declared(MANAGER, OWNERS), {"stages": observed})) is is_drift


def test_reordering_the_stages_is_a_change_of_the_program():
    stored = Approval.stored({"stages": [MANAGER, OWNERS]}).declared()

    assert same(stored, declared(MANAGER, {"approvers": ["b", "a"]}))
    assert not same(stored, declared(OWNERS, MANAGER))


def test_a_recent_order_is_told_from_the_new_one():
    assert fingerprint(("x",), ["b", "a"], Ordered()) != fingerprint(("x",), ["a", "b"], Ordered())
    assert fingerprint(("x",), ["b", "a"], []) == fingerprint(("x",), ["a", "b"], [])
