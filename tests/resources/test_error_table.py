"""Each rule of the error table, with an error as Azure words it."""

import httpx
import pytest

from entra_provider.azure.error_table import TABLE, ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_sim import seed
from tests.resources.errors import (
    applications,
    arm,
    certificates,
    conditional_access,
    credentials,
    directory,
    general,
    pim,
)
from tests.support.program import declare

EXAMPLES = [
    (error_class, ApiError(*error))
    for area in (general, conditional_access, directory, applications, certificates, credentials, pim, arm)
    for error_class, errors in area.ERRORS.items()
    for error in errors
]


@pytest.mark.parametrize(("error_class", "error"), EXAMPLES, ids=lambda value: str(value)[:60])
def test_an_error_gets_its_class(error_class, error):
    rule = classify(error)
    assert rule.error_class is error_class
    assert rule.cure or error_class is not ErrorClass.PERMANENT


def test_every_rule_decides_some_error():
    assert set(TABLE) - {classify(error) for _, error in EXAMPLES} == set()


@pytest.mark.parametrize(
    ("status", "code", "least_s", "most_s"),
    [
        (400, "NeverSeenBefore", 0, 2),
        (409, "Conflict", 0, 2),
        (403, "UnauthorizedAccessException", 120, 180),
        (400, "PrincipalNotFound", 599, 611),
    ],
)
def test_the_rule_decides_how_long_an_error_is_waited_out(world, stack, status, code, least_s, most_s):
    world.on_request = lambda _: httpx.Response(status, json={"error": {"code": code, "message": "No."}})
    member = declare("GroupMember", group_object_id=seed.APPROVERS_ID, member_object_id=seed.BOB_ID)

    result = stack.up({"it": member}, check=False)

    assert f"{status} {code}: No." in result.error
    assert least_s <= result.seconds <= most_s
