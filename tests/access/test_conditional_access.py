"""A plan shows weaker conditional access as broadening, also under `--privileged`, and stronger as nothing."""

import pytest

from entra_provider.values.model import UNKNOWN as NOT_KNOWN
from tests.access.test_changes import BROADENS, PASSES, UNKNOWN, lines, verdicts
from tests.cases.conditional_access import ISSUER_A, KEY_A, KEY_B, MFA_STRENGTH, PHISHING_RESISTANT
from tests.cases.values import ALICE, BOB
from tests.resources.test_conditional_access import FIDO2, KEYS, X509
from tests.support.conditional_access import BLOCK, MFA, REPORT_ONLY, policy
from tests.support.program import Ref, declare

ONLY_BOB = {"included_users": [BOB]}
GUESTS = [{"guest_or_external_user_types": ["serviceProvider"]}]
OFFICE = declare("NamedLocation", display_name="Office", ip={"ip_ranges": ["192.0.2.0/24"], "trusted": True})
ALLOWED = declare("NamedLocation", display_name="Allowed", country={"countries_and_regions": ["DE"]})


def demanding(operator, *controls):
    return policy({"operator": operator, "built_in_controls": [*controls]})


def with_strength(strength):
    return policy({"operator": "OR", "authentication_strength_policy_id": strength})


def with_session(**controls):
    return policy().edited(session_controls=controls or None)


def every(count, period):
    return with_session(sign_in_frequency=count, sign_in_frequency_period=period)


STRONGER_AND_WEAKER = {
    "disabled": (policy(), policy(state="disabled")),
    "report-only": (policy(), policy(state=REPORT_ONLY)),
    "an excluded user": (policy(), policy(users={"excluded_users": [BOB]})),
    "excluded guests": (policy(), policy(users={"excluded_guests_or_external_users": GUESTS})),
    "fewer users": (policy(), policy(users=ONLY_BOB)),
    "fewer applications": (policy(), policy(applications={"included_applications": ["Office365"]})),
    "fewer clients": (policy(), policy(client_app_types=["browser"])),
    "one platform": (policy(), policy(platforms={"included_platforms": ["iOS"]})),
    "an excluded location": (
        policy(),
        policy(locations={"included_locations": ["All"], "excluded_locations": ["AllTrusted"]}),
    ),
    "a filter on devices": (policy(), policy(devices={"filter": {"mode": "exclude", "rule": "a"}})),
    "only risky sign-ins": (policy(), policy(sign_in_risk_levels=["high"])),
    "fewer risks": (policy(user_risk_levels=["high", "medium"]), policy(user_risk_levels=["high"])),
    "no block": (policy(BLOCK, ONLY_BOB), policy(MFA, ONLY_BOB)),
    "either of two": (demanding("AND", "mfa", "compliantDevice"), demanding("OR", "mfa", "compliantDevice")),
    "one of two": (demanding("AND", "mfa", "compliantDevice"), demanding("AND", "mfa")),
    "another way": (policy(), demanding("OR", "mfa", "compliantDevice")),
    "a lesser strength": (with_strength(PHISHING_RESISTANT), with_strength(MFA_STRENGTH)),
    "MFA for a strength": (with_strength(PHISHING_RESISTANT), policy()),
    "no grant controls": (every(1, "days"), every(1, "days").edited(grant_controls=None)),
    "longer sessions": (every(20, "hours"), every(1, "days")),
    "no session controls": (with_session(persistent_browser_mode="never"), with_session()),
}


@pytest.mark.parametrize("name", STRONGER_AND_WEAKER)
def test_a_weaker_policy_fails_the_gate_and_the_way_back_passes(stack, name):
    stronger, weaker = ({"it": each} for each in STRONGER_AND_WEAKER[name])
    stack.up(stronger)
    assert verdicts(stack, weaker) == (BROADENS, BROADENS)

    stack.up(weaker)

    assert verdicts(stack, stronger) == (PASSES, PASSES)


def test_the_plan_names_who_is_exempted(stack):
    stack.up({"it": policy()})

    assert lines(stack, {"it": policy(users={"excluded_users": [BOB]})}) == [
        "weakens    the conditional access policy 'Baseline': conditions.users.excluded_users from [] to "
        '["Bob Brown (bob@example.com)"]'
    ]


def test_deleting_a_policy_weakens_only_if_it_is_enabled_and_ours(stack):
    assert verdicts(stack, {"it": policy()}) == (PASSES, PASSES)
    stack.up({"it": policy()})
    assert lines(stack, {}) == ["weakens    the conditional access policy 'Baseline' is deleted"]
    assert verdicts(stack) == (BROADENS, BROADENS)

    stack.up({"it": policy(state=REPORT_ONLY)})

    assert verdicts(stack, {}) == (PASSES, PASSES)
    assert verdicts(stack, {"it": policy(state=REPORT_ONLY, users={"excluded_users": [BOB]})}) == (
        PASSES,
        PASSES,
    )


@pytest.mark.parametrize(
    "edited",
    [
        policy(users={"excluded_users": [ALICE, NOT_KNOWN]}),
        policy().edited(conditions=policy().inputs["conditions"] | {"users": NOT_KNOWN}),
        policy().edited(conditions=NOT_KNOWN),
        policy(users={"excluded_users": [ALICE]}, state=NOT_KNOWN),
    ],
)
def test_the_gate_cannot_tell_what_a_value_that_is_not_known_yet_does(stack, edited):
    stack.up({"it": policy(users={"excluded_users": [ALICE]})})

    assert verdicts(stack, {"it": edited}) == (UNKNOWN, UNKNOWN)


@pytest.mark.parametrize(
    "weaker",
    [
        {"keys": KEYS.edited(allowed_combinations=[*KEYS.inputs["allowed_combinations"], "sms"])},
        {"fido2": FIDO2.edited(allowed_aaguids=[KEY_A, KEY_B])},
        {"fido2": None},
        {"x509": X509.edited(allowed_issuer_skis=[], allowed_policy_oids=["1.2.3"])},
        {"x509": X509.edited(allowed_issuer_skis=[ISSUER_A, "0123"])},
        {"office": OFFICE.edited(ip={"ip_ranges": ["192.0.2.0/24", "198.51.100.0/24"], "trusted": True})},
    ],
)
def test_a_weaker_strength_or_a_wider_trusted_location_fails_the_gate(stack, weaker):
    program = {"keys": KEYS, "fido2": FIDO2, "x509": X509, "office": OFFICE}
    assert verdicts(stack, program) == (PASSES, PASSES)
    stack.up(program)

    assert verdicts(stack, {name: each for name, each in (program | weaker).items() if each}) == (
        BROADENS,
        BROADENS,
    )


@pytest.mark.parametrize(
    ("side", "countries", "verdict"),
    [
        ("excluded", ["DE", "FR"], BROADENS),
        ("excluded", [], PASSES),
        ("included", ["DE", "FR"], PASSES),
        ("included", [], BROADENS),
    ],
)
def test_a_location_counts_by_what_the_policies_do_with_it(stack, side, countries, verdict):
    named = {"included_locations": ["All"]} | {f"{side}_locations": [Ref("allowed")]}
    program = {"allowed": ALLOWED, "it": policy(locations=named)}
    stack.up(program)
    edited = program | {"allowed": ALLOWED.edited(country={"countries_and_regions": countries})}

    assert verdicts(stack, edited) == (verdict, verdict)
