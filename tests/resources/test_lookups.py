"""Look-ups: by each key, under lag, with typos and with two matches."""

from dataclasses import replace

import pytest

from entra_provider.azure.errors import Problem
from entra_provider.resources import LOOKUPS, kind_named
from entra_sim import PROFILES, seed
from entra_sim.arm import fixed
from entra_sim.directory.templates import MARKETO
from tests.bug_reports.naive import Naive
from tests.support import by_hand, constants, truth
from tests.support.conditional_access import new_location
from tests.support.constants import NOBODY
from tests.support.program import declare
from tests.support.stack import Stack

BOB = {"object_id": seed.BOB_ID, "display_name": "Bob Brown", "user_type": "Member", "account_enabled": True}
APPROVERS = {"object_id": seed.APPROVERS_ID, "members": [seed.ALICE_ID], "assignable_to_role": False}
PORTAL = {
    "id": seed.PORTAL_ID,
    "client_id": seed.PORTAL_APP_ID,
    "app_role_ids": {"Portal.User": seed.PORTAL_ROLE_ID},
}
GLOBAL_READER = {"id": constants.GLOBAL_READER, "display_name": "Global Reader", "built_in": True}
READER = {"role_definition_id": constants.READER, "name": "Reader", "type": "BuiltInRole"}
BOTH = {"object_ids": [seed.CAROL_ID, seed.BOB_ID]}
JUST_APPROVERS = {"object_ids": [seed.APPROVERS_ID], "display_names": ["Approvers"]}
JUST_PORTAL = {"object_ids": [seed.PORTAL_ID], "client_ids": [seed.PORTAL_APP_ID]}
URI = "api://example.com/it's"
BILLING = {"display_name": "Billing", "identifier_uris": [URI]}
UNIT = {"display_name": "Europe", "members": [seed.BOB_ID], "visibility": "Public"}
UNIT_ID, APP_ID, CLIENT_ID = "the unit's id", "the application's id", "its client id"
LOCATION_ID = "the location's id"
OFFICE = {"ips": [{"ip_ranges": ["192.0.2.0/24"], "trusted": True}], "countries": []}
STRONGEST = {"object_id": "00000000-0000-0000-0000-000000000004", "combination_configurations": []}
QUESTIONS = [
    ("get_application_template", {"display_name": "Marketo"}, {"template_id": MARKETO}),
    ("get_application_template", {"template_id": MARKETO.upper()}, {"display_name": "Marketo"}),
    (
        "get_client_config",
        {},
        {"object_id": seed.DEPLOYER_ID, "client_id": seed.CLIENT_ID, "tenant_id": seed.TENANT_ID},
    ),
    ("get_group", {"display_name": "approvers", "security_enabled": True, "mail_enabled": False}, APPROVERS),
    ("get_group", {"mail_nickname": "approvers"}, APPROVERS),
    ("get_group", {"object_id": f"/groups/{seed.APPROVERS_ID}"}, APPROVERS),
    ("get_group", {"display_name": "Approvers", "include_transitive_members": True}, APPROVERS),
    ("get_groups", {"display_names": ["approvers"], "security_enabled": True}, JUST_APPROVERS),
    ("get_groups", {"object_ids": [NOBODY, seed.APPROVERS_ID], "ignore_missing": True}, JUST_APPROVERS),
    ("get_groups", {"display_name_prefix": "appr"}, JUST_APPROVERS),
    ("get_groups", {"display_name_prefix": "x", "ignore_missing": True}, {"groups": []}),
    ("get_groups", {"return_all": True, "mail_enabled": False}, JUST_APPROVERS),
    ("get_groups", {"return_all": True, "mail_enabled": True}, {"groups": [], "mail_enabled": True}),
    (
        "get_group_role_management_policy",
        {"group_id": f"/groups/{seed.APPROVERS_ID}", "role_id": "owner"},
        {"id": f"{seed.APPROVERS_ID}/owner/policy", "display_name": "Group"},
    ),
    ("get_user", {"user_principal_name": "BOB@example.com"}, BOB),
    ("get_user", {"mail": "bob@example.com"}, BOB),
    ("get_user", {"mail_nickname": "bob"}, BOB),
    ("get_user", {"employee_id": "E'2"}, BOB),
    ("get_user", {"object_id": seed.BOB_ID}, BOB),
    ("get_users", {"user_principal_names": ["Carol@example.com", "bob@example.com"]}, BOTH),
    ("get_users", {"mails": ["carol@example.com", "bob@example.com", "BOB@example.com"]}, BOTH),
    ("get_users", {"mail_nicknames": ["carol", "nobody", "bob"], "ignore_missing": True}, BOTH),
    ("get_users", {"employee_ids": ["E'2"]}, {"object_ids": [seed.BOB_ID], "employee_ids": ["E'2"]}),
    ("get_users", BOTH, BOTH),
    ("get_users", {"mails": []}, {"users": []}),
    ("get_users", {"return_all": True}, {"object_ids": sorted(seed.USERS)}),
    ("get_service_principal", {"client_id": seed.PORTAL_APP_ID}, PORTAL),
    ("get_service_principal", {"display_name": "Portal"}, PORTAL),
    ("get_service_principal", {"object_id": seed.PORTAL_ID}, PORTAL),
    ("get_service_principals", {"client_ids": [seed.PORTAL_APP_ID]}, JUST_PORTAL),
    ("get_service_principals", {"display_names": ["portal", "None"], "ignore_missing": True}, JUST_PORTAL),
    ("get_service_principals", {"object_ids": [seed.PORTAL_ID]}, JUST_PORTAL),
    ("get_service_principals", {"return_all": True}, {"return_all": True}),
    ("get_application", {"client_id": CLIENT_ID}, BILLING),
    ("get_application", {"display_name": "Billing"}, BILLING),
    ("get_application", {"identifier_uri": URI}, BILLING | {"identifier_uri": URI}),
    ("get_application", {"object_id": APP_ID}, BILLING),
    ("get_application_published_app_ids", {}, {}),
    ("get_administrative_unit", {"display_name": "europe"}, UNIT),
    ("get_administrative_unit", {"object_id": UNIT_ID}, UNIT),
    ("get_directory_object", {"object_id": seed.BOB_ID}, {"type": "User", "id": seed.BOB_ID}),
    ("get_directory_object", {"object_id": seed.PORTAL_ID}, {"type": "ServicePrincipal"}),
    ("get_domains", {"only_default": True, "only_root": True, "admin_managed": True}, {"only_default": True}),
    ("get_domains", {"only_initial": True, "include_unverified": True, "supports_services": []}, {}),
    ("get_named_location", {"display_name": "office"}, OFFICE),
    ("get_named_location", {"object_id": LOCATION_ID}, OFFICE),
    ("get_authentication_strength_policy", {"display_name": "Phishing-resistant MFA"}, STRONGEST),
    ("get_authentication_strength_policy", {"object_id": STRONGEST["object_id"]}, STRONGEST),
    ("get_directory_role", {"display_name": "global reader"}, GLOBAL_READER),
    ("get_directory_role", {"template_id": constants.GLOBAL_READER}, GLOBAL_READER),
    ("get_role_definition", {"name": "Reader"}, READER),
    (
        "get_role_definition",
        {"role_definition_id": constants.READER, "scope": fixed.MANAGEMENT_GROUP},
        READER,
    ),
]
AWKWARD = [
    "O'Brien's",
    'The "A" team',
    "R&D #1 + 50%",
    "a' or displayName ne 'b",
    "a/b?c=d\\e",
    "Πωλήσεις 営業 🙂",
]


@pytest.mark.parametrize(("name", "inputs", "answer"), QUESTIONS)
def test_each_key_finds_its_object_with_the_declared_permissions(world, stack, name, inputs, answer):
    world.tenant.write("PATCH", f"/v1.0/users/{seed.BOB_ID}", {"employeeId": "E'2"})
    app = world.tenant.write(
        "POST", "/v1.0/applications", {"displayName": "Billing", "identifierUris": [URI]}
    )
    unit = world.tenant.write("POST", "/v1.0/directory/administrativeUnits", {"displayName": "Europe"})
    bob = by_hand.reference_to(world.tenant, seed.BOB_ID)
    world.tenant.write("POST", f"/v1.0/directory/administrativeUnits/{unit['id']}/members/$ref", bob)
    made = {UNIT_ID: unit["id"], APP_ID: app["id"], CLIENT_ID: app["appId"]}
    made[LOCATION_ID] = new_location(world.tenant, isTrusted=True)
    inputs = {key: made.get(str(value), value) for key, value in inputs.items()}
    needs = kind_named(name).permissions
    world.sim.permissions = [*needs] or [need.name for need in needs.all]

    found = stack.look_up(name, **inputs)

    assert answer.items() <= found.items()
    assert kind_named(name).Outputs.model_validate(found, strict=False).model_fields_set == found.keys()


@pytest.mark.parametrize("name", LOOKUPS)
def test_no_argument_goes_untested(name):
    asked = {argument for each, inputs, _ in QUESTIONS if each == name for argument in inputs}
    assert asked == kind_named(name).Inputs.model_fields.keys()


@pytest.mark.parametrize(
    ("name", "inputs", "named"),
    [
        ("get_group", {"display_name": "Aprovers"}, "Aprovers"),
        ("get_group", {"display_name": "Approvers", "mail_enabled": True}, "mail_enabled"),
        ("get_groups", {"display_names": ["Approvers", "Aprovers"]}, "no group aprovers in"),
        (
            "get_groups",
            {"display_names": ["Approvers"], "mail_enabled": True},
            "approvers with mail_enabled=True",
        ),
        ("get_groups", {"display_name_prefix": "a') or (b"}, "whose name begins with"),
        ("get_group_role_management_policy", {"group_id": NOBODY, "role_id": "member"}, NOBODY),
        ("get_application", {"object_id": seed.PORTAL_ID}, seed.PORTAL_ID),
        ("get_service_principals", {"client_ids": [seed.PORTAL_ID]}, seed.PORTAL_ID),
        ("get_administrative_unit", {"display_name": "Erope"}, "Erope"),
        ("get_directory_object", {"object_id": NOBODY}, NOBODY),
        (
            "get_domains",
            {"only_default": True, "only_initial": True},
            "only_default=True and only_initial=True",
        ),
        ("get_user", {"object_id": NOBODY}, NOBODY),
        ("get_users", {"mails": ["bob@example.com", "bbo@example.com"]}, "no user bbo@example.com in"),
        ("get_service_principal", {"client_id": seed.PORTAL_ID}, seed.PORTAL_ID),
        ("get_directory_role", {"display_name": "Global Raeder"}, "Global Raeder"),
        ("get_role_definition", {"name": "Raeder"}, "Raeder"),
        ("get_role_definition", {"role_definition_id": NOBODY}, NOBODY),
    ],
)
def test_a_typo_is_an_error_within_a_minute(world, stack, name, inputs, named):
    began = world.now
    with pytest.raises(Problem, match=named):
        stack.look_up(name, **inputs)
    assert world.now - began < 60


def test_two_matches_are_an_error_that_lists_both(world, stack):
    twin = by_hand.new_group(world.tenant, "Approvers")
    for user in (seed.ALICE_ID, seed.BOB_ID):
        world.tenant.write("PATCH", f"/v1.0/users/{user}", {"employeeId": "7"})

    with pytest.raises(Problem, match=", ".join(sorted([twin, seed.APPROVERS_ID]))):
        stack.look_up("get_group", display_name="Approvers")
    with pytest.raises(Problem, match=f"{seed.ALICE_ID}, {seed.BOB_ID}"):
        stack.look_up("get_users", employee_ids=["7"], ignore_missing=True)


def test_an_object_that_was_just_made_is_awaited(new_world):
    world = new_world(replace(PROFILES["laggy"], replica_lags=(5, 15)))
    made = Naive(world).send("POST", "/v1.0/groups", by_hand.group_body("New")).json()["id"]

    assert Stack(world).look_up("get_group", display_name="New")["object_id"] == made
    assert world.fired("stale_read")


def test_more_users_than_one_filter_or_one_page_holds(world, stack):
    addresses = [f"g{n}@partner.example" for n in range(110)]
    guests = [by_hand.new_guest(world.tenant, address) for address in addresses]
    for principal in (*guests, seed.PORTAL_ID):
        by_hand.add_link(world.tenant, seed.APPROVERS_ID, principal)
    world.sim.inject("empty_page", "GET", "members")

    assert stack.look_up("get_users", mails=addresses)["object_ids"] == guests
    found = stack.look_up("get_group", object_id=seed.APPROVERS_ID)["members"]
    assert set(found) == {*guests, seed.ALICE_ID, seed.PORTAL_ID}
    assert world.fired("empty_page")


@pytest.mark.parametrize("text", AWKWARD)
def test_a_name_stays_text_in_bodies_filters_and_keys(world, stack, text):
    group = declare("Group", display_name=text, prevent_duplicate_names=True)
    program = {text: group, f"{text} too": declare("UserAssignedIdentity", resource_group_name="example")}

    stack.up(program)

    (made,) = truth.named(world.tenant, "groups", text)
    assert stack.look_up("get_group", display_name=text)["object_id"] == made["id"]
    assert made["id"] in Stack(world, "other").up({"it": group}, check=False).error
    assert stack.is_quiet(program)


def test_a_guests_sign_in_name_can_be_looked_up(world, stack):
    guest = world.tenant.get(f"/v1.0/users/{by_hand.new_guest(world.tenant, 'dana@partner.example')}")
    name = guest["userPrincipalName"]
    assert "#EXT#" in name

    assert stack.look_up("get_user", user_principal_name=name)["external_user_state"] == "PendingAcceptance"
    assert stack.look_up("get_users", user_principal_names=[name])["object_ids"] == [guest["id"]]
