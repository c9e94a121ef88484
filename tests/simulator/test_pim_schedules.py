"""The schedule model that PIM's three planes share."""

import pytest

from entra_sim.core.times import iso
from tests.simulator.cloud import DAY, START, Cloud, refusal
from tests.simulator.pim_clients import ACTIVE, ELIGIBLE, FOR_EVER, PLANES

EXISTS = (400, "RoleAssignmentExists")
MISSING = (400, "RoleAssignmentDoesNotExist")
TOMORROW = iso(START + DAY)

both_levels = pytest.mark.parametrize("level", [ELIGIBLE, ACTIVE])


@pytest.fixture(params=PLANES)
def pim(request):
    return request.param(Cloud())


def days(count):
    return {"type": "afterDuration", "duration": f"P{count}D"}


def ends(pim, level):
    return [row.get("endDateTime") for row in pim.listed(level, "Instances")]


@both_levels
def test_a_schedule_is_made_once_updated_under_a_new_id_and_removed(pim, level):
    assert pim.status(pim.ask(level, start=iso(START - DAY))) == "Provisioned"
    (first,) = pim.listed(level)
    assert ends(pim, level) == [iso(START + 30 * DAY)]
    assert pim.has_access() == (level == ACTIVE)
    assert refusal(pim.ask(level, expiration=days(60))) == EXISTS

    pim.ask(level, "adminUpdate", days(60))
    (second,) = pim.listed(level)
    assert second["id"] != first["id"]
    assert ends(pim, level) == [iso(START + 60 * DAY)]

    assert pim.status(pim.ask(level, "adminRemove", scheduleInfo=None)) == "Revoked"
    assert (pim.listed(level), pim.has_access()) == ([], False)
    assert refusal(pim.ask(level, "adminRemove")) == MISSING


def test_an_extension_must_end_later(pim):
    assert refusal(pim.ask(ACTIVE, "adminExtend")) == MISSING
    pim.ask(ACTIVE)
    assert refusal(pim.ask(ACTIVE, "adminExtend", days(10))) == (400, "InvalidRoleAssignmentRequest")
    pim.ask(ACTIVE, "adminExtend", days(40))
    pim.cloud.sim.advance(35 * DAY)
    assert pim.has_access()


@pytest.mark.parametrize(("late_by", "renewed"), [(29, True), (31, False)])
def test_expiry_withdraws_access_and_renewal_works_for_thirty_days(pim, late_by, renewed):
    pim.ask(ACTIVE)
    pim.cloud.sim.advance((30 + late_by) * DAY)
    assert (pim.listed(ACTIVE), pim.has_access()) == ([], False)
    assert refusal(pim.ask(ACTIVE, "adminRemove")) == MISSING
    assert (pim.ask(ACTIVE, "adminRenew").status == 201) == renewed
    assert pim.has_access() == renewed


def test_a_future_schedule_has_no_instance_until_it_starts(pim):
    request = pim.request_url(ACTIVE, pim.ask(ACTIVE, start=TOMORROW))
    assert pim.status(pim.cloud.send("GET", request)) == "Granted"
    assert (len(pim.listed(ACTIVE)), ends(pim, ACTIVE), pim.has_access()) == (1, [], False)
    pim.cloud.sim.advance(DAY)
    assert pim.status(pim.cloud.send("GET", request)) == "Provisioned"
    assert (ends(pim, ACTIVE), pim.has_access()) == ([iso(START + 31 * DAY)], True)
    assert pim.cloud.send("POST", f"{request}/cancel").status == 400


def test_a_future_schedule_is_cancelled_not_removed(pim):
    request = pim.request_url(ACTIVE, pim.ask(ACTIVE, start=TOMORROW))
    assert refusal(pim.ask(ACTIVE, "adminRemove")) == MISSING
    pim.cloud.ok("POST", f"{request}/cancel")
    pim.cloud.sim.advance(2 * DAY)
    assert (pim.listed(ACTIVE), pim.has_access()) == ([], False)


def test_a_request_ages_out_and_its_schedule_stays(pim):
    request = pim.request_url(ELIGIBLE, pim.ask(ELIGIBLE, expiration=days(365)))
    pim.cloud.sim.advance(44 * DAY)
    assert len(pim.listed(ELIGIBLE, "Requests")) == 1
    pim.cloud.sim.advance(2 * DAY)
    assert pim.cloud.send("GET", request).status == 404
    assert (pim.listed(ELIGIBLE, "Requests"), len(pim.listed(ELIGIBLE))) == ([], 1)


@pytest.mark.parametrize(
    ("expiration", "code"),
    [
        ({"type": "afterDuration", "duration": "P1Y"}, "InvalidRoleAssignmentRequest"),
        ({"type": "afterDuration", "duration": "P6M"}, "InvalidRoleAssignmentRequest"),
        ({"type": "afterDuration"}, "InvalidRoleAssignmentRequest"),
        ({"type": "afterDuration", "duration": "PT4M"}, "ActiveDurationTooShort"),
        ({"type": "afterDateTime", "endDateTime": iso(START - 1)}, "InvalidRoleAssignmentRequest"),
        ({"type": "afterDateTime", "endDateTime": "soon"}, "InvalidRoleAssignmentRequest"),
        ({"type": "never"}, "InvalidRoleAssignmentRequest"),
    ],
)
def test_a_bad_expiration_is_refused(pim, expiration, code):
    assert refusal(pim.ask(ACTIVE, expiration=expiration)) == (400, code)


def test_a_request_is_judged_by_the_policy_and_told_every_rule_that_it_breaks(pim):
    pim.change("Expiration_Admin_Assignment", isExpirationRequired=True, maximumDuration="P15D")
    error = pim.ask(ACTIVE, justification=None).json()["error"]
    assert error["code"] == "RoleAssignmentRequestPolicyValidationFailed"
    assert error["message"].endswith('["ExpirationRule","JustificationRule"]')
    pim.change("Expiration_Admin_Assignment", isExpirationRequired=False)
    assert pim.status(pim.ask(ACTIVE, expiration=FOR_EVER)) == "Provisioned"
    assert ends(pim, ACTIVE) == [None]


def test_a_lagging_replica_judges_by_the_old_policy(pim):
    pim.change("Enablement_Admin_Assignment", enabledRules=[])
    pim.cloud.sim.inject("stale_reference")
    assert pim.ask(ACTIVE, justification=None).status == 400
    assert pim.ask(ACTIVE, justification=None).status == 201


def test_plain_access_is_a_permanent_active_schedule(pim):
    pim.give_access()
    (schedule,) = pim.listed(ACTIVE)
    assert (schedule["assignmentType"].lower(), ends(pim, ACTIVE)) == ("assigned", [None])
    assert refusal(pim.ask(ACTIVE)) == EXISTS
    pim.ask(ACTIVE, "adminRemove")
    assert not pim.has_access()


def test_access_that_is_taken_and_given_again_by_hand_no_longer_expires(pim):
    pim.ask(ACTIVE)
    pim.take_access()
    assert pim.listed(ACTIVE) == []
    pim.give_access()
    assert ends(pim, ACTIVE) == [None]
    pim.cloud.sim.advance(31 * DAY)
    assert pim.has_access()


def test_a_test_can_activate_for_an_eligible_user(pim):
    hour = {"type": "afterDuration", "duration": "PT1H"}
    assert refusal(pim.ask(ACTIVE, "selfActivate", hour, primary=True)) == MISSING
    pim.ask(ELIGIBLE)
    assert pim.ask(ACTIVE, "selfActivate", hour).status == 403
    assert "ExpirationRule" in pim.ask(ACTIVE, "selfActivate", primary=True).json()["error"]["message"]
    pim.ask(ACTIVE, "selfActivate", hour, primary=True)
    assert [row["assignmentType"].lower() for row in pim.listed(ACTIVE)] == ["activated"]
    assert pim.has_access()
    pim.ask(ACTIVE, "selfDeactivate", primary=True)
    assert (pim.has_access(), len(pim.listed(ELIGIBLE))) == (False, 1)


@both_levels
def test_a_young_schedule_cannot_be_removed(pim, level):
    pim.cloud.sim.set_fault("five_minute_rule")
    pim.ask(level)
    pim.cloud.sim.advance(299)
    assert refusal(pim.ask(level, "adminRemove")) == (400, "ActiveDurationTooShort")
    pim.cloud.sim.advance(1)
    assert pim.status(pim.ask(level, "adminRemove")) == "Revoked"


def test_a_removal_can_work_and_be_reported_missing(pim):
    pim.ask(ELIGIBLE)
    pim.cloud.sim.inject("removal_reported_missing")
    assert refusal(pim.ask(ELIGIBLE, "adminRemove")) == MISSING
    assert pim.listed(ELIGIBLE) == []


def test_pim_learns_of_a_principal_late(pim):
    pim.cloud.sim.set_fault("subject_not_found")
    principal = pim.cloud.new_group(primary=False, isAssignableToRole=True)
    assert refusal(pim.ask(ELIGIBLE, principal=principal))[1] == "SubjectNotFound"
    pim.cloud.sim.advance(5)
    assert pim.status(pim.ask(ELIGIBLE, principal=principal)) == "Provisioned"


def test_a_deleted_principal_has_no_schedule_to_remove_even_if_one_is_listed(pim):
    principal = pim.cloud.new_group(isAssignableToRole=True)
    pim.ask(ELIGIBLE, principal=principal)
    pim.cloud.ok("DELETE", f"/v1.0/groups/{principal}")
    assert pim.listed(ELIGIBLE, principal=principal) == []
    pim.cloud.sim.set_fault("schedule_outlives_principal")
    assert len(pim.listed(ELIGIBLE, principal=principal)) == 1
    assert refusal(pim.ask(ELIGIBLE, "adminRemove", principal=principal)) == MISSING


def test_a_lagging_replica_misses_a_new_schedule(pim):
    pim.ask(ELIGIBLE)
    pim.cloud.sim.inject("stale_read")
    assert [len(pim.listed(ELIGIBLE)) for _ in range(2)] == [0, 1]
