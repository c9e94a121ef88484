"""What look-ups give beyond an id: each result is the value that the tenant has."""

import pytest

import pulumi_entra as entra
from entra_provider.azure import ids
from entra_provider.resources.directory.tenant_lookups import GetDomains
from entra_sim import seed
from pulumi_entra.testing import Mocks
from tests.cases.values import ALICE, BOB, CAROL, ROLE_A, SCOPE_A, app_role
from tests.support import by_hand
from tests.support.program import Ref, declare

SCOPE = {
    "id": SCOPE_A,
    "value": "read",
    "type": "Admin",
    "admin_consent_display_name": "Read",
    "admin_consent_description": "Reads",
    "user_consent_display_name": "Read yours",
    "user_consent_description": "Reads yours",
    "enabled": True,
}
ROLE = app_role(ROLE_A, "pay") | {"enabled": True}
SAME_IN_THE_RESULT = {
    "description": "Bills",
    "notes": "Ask Bob",
    "app_roles": [ROLE],
    "group_membership_claims": ["SecurityGroup", "DirectoryRole"],
    "fallback_public_client_enabled": True,
    "device_only_auth_enabled": True,
    "oauth2_post_response_required": True,
    "support_url": "https://example.com/help",
    "owners": [BOB],
    "feature_tags": [{"enterprise": True, "gallery": False, "custom_single_sign_on": False, "hide": True}],
    "required_resource_accesses": [
        {
            "resource_app_id": seed.PORTAL_APP_ID,
            "resource_accesses": [{"id": seed.PORTAL_ROLE_ID, "type": "Role"}],
        }
    ],
}
WEB = {
    "homepage_url": "https://example.com",
    "logout_url": "https://example.com/out",
    "redirect_uris": ["https://example.com/in"],
}
BILLING = declare(
    "Application",
    display_name="Billing",
    api={"oauth2_permission_scopes": [SCOPE], "requested_access_token_version": 2},
    web=WEB | {"implicit_grant": {"id_token_issuance_enabled": True}},
    single_page_application={"redirect_uris": ["https://example.com/spa"]},
    optional_claims={"id_tokens": [{"name": "email", "essential": True}]},
    **SAME_IN_THE_RESULT,
)


@pytest.fixture
def profile():
    return "instant"


def test_an_application_comes_with_its_blocks_in_lists(stack):
    stack.up({"app": BILLING})

    found = stack.look_up("get_application", display_name="Billing")

    assert {name: found[name] for name in SAME_IN_THE_RESULT} == SAME_IN_THE_RESULT
    app = entra.GetApplicationResult._of(found)
    assert vars(app.apis[0].oauth2_permission_scopes[0]) == SCOPE
    assert app.apis[0].requested_access_token_version == 2
    assert WEB.items() <= vars(app.webs[0]).items()
    assert vars(app.webs[0].implicit_grants[0]) == {
        "access_token_issuance_enabled": False,
        "id_token_issuance_enabled": True,
    }
    assert app.single_page_applications[0].redirect_uris == ["https://example.com/spa"]
    assert app.public_clients[0].redirect_uris == []
    assert [(claim.name, claim.essential) for claim in app.optional_claims[0].id_tokens] == [("email", True)]


def test_a_service_principal_comes_with_what_its_application_defines(world, stack):
    principal = declare(
        "ServicePrincipal", client_id=Ref("app", "client_id"), saml_single_sign_on={"relay_state": "/home"}
    )
    stack.up({"app": BILLING, "it": principal})
    metadata = "https://example.com/saml"
    world.tenant.write("PATCH", f"/beta/servicePrincipals/{stack['it']['id']}", {"samlMetadataUrl": metadata})

    found = stack.look_up("get_service_principal", display_name="Billing")
    listed = stack.look_up("get_service_principals", return_all=True)

    assert WEB.items() <= found.items()
    assert (found["app_roles"], found["oauth2_permission_scopes"]) == ([ROLE], [SCOPE])
    assert found["saml_single_sign_ons"] == [{"relay_state": "/home"}]
    assert found["features"] == [
        {
            "enterprise_application": True,
            "gallery_application": False,
            "custom_single_sign_on_app": False,
            "visible_to_users": False,
        }
    ]
    assert listed["object_ids"] == sorted(world.tenant.ids("/v1.0/servicePrincipals"))
    (among_all,) = (each for each in listed["service_principals"] if each["id"] == found["id"])
    assert among_all.items() <= found.items()
    assert among_all["saml_metadata_url"] == metadata


def test_transitive_members_reach_through_a_cycle(world, stack):
    inner = by_hand.new_group(world.tenant, "Inner")
    for group, member in ((seed.APPROVERS_ID, inner), (inner, BOB), (inner, seed.PORTAL_ID)):
        by_hand.add_link(world.tenant, group, member)
    by_hand.add_link(world.tenant, inner, seed.APPROVERS_ID)

    def members(**how):
        return set(stack.look_up("get_group", object_id=seed.APPROVERS_ID, **how)["members"])

    assert members() == {ALICE, inner}
    assert members(include_transitive_members=True) - {seed.APPROVERS_ID} == {
        ALICE,
        inner,
        BOB,
        seed.PORTAL_ID,
    }


def test_only_a_dynamic_group_has_a_rule(stack):
    rule = {"enabled": False, "rule": 'user.city -eq "Leeds"'}
    stack.up(
        {"it": declare("Group", display_name="Leeds", types=["DynamicMembership"], dynamic_membership=rule)}
    )

    assert stack.look_up("get_group", display_name="Leeds")["dynamic_memberships"] == [rule]
    assert stack.look_up("get_group", display_name="Approvers")["dynamic_memberships"] == []


def test_a_user_comes_with_the_manager_in_one_request(world, stack):
    world.tenant.write("PUT", f"/v1.0/users/{BOB}/manager/$ref", by_hand.reference_to(world.tenant, CAROL))
    world.tenant.write("PATCH", f"/v1.0/users/{BOB}", {"employeeOrgData": {"costCenter": "42"}})

    bob = stack.look_up("get_user", mail="bob@example.com")

    assert (bob["manager_id"], bob["cost_center"], bob["division"]) == (CAROL, "42", None)
    assert stack.look_up("get_user", object_id=CAROL)["manager_id"] is None
    assert stack.look_up("get_users", object_ids=[BOB])["users"] == [bob]
    assert not [request for request in world.sim.requests if request.path.endswith("/manager")]


def test_a_units_description_lacks_the_marker(stack):
    unit = declare(
        "AdministrativeUnit", display_name="A", description="Sells", hidden_membership_enabled=True
    )
    stack.up({"it": unit})

    found = stack.look_up("get_administrative_unit", object_id=stack["it"]["id"])

    assert (found["description"], found["visibility"]) == ("Sells", "HiddenMembership")


@pytest.mark.parametrize(
    ("asked", "names"),
    [
        ({}, [seed.DOMAIN, seed.INITIAL_DOMAIN]),
        ({"only_default": False}, [seed.DOMAIN, seed.INITIAL_DOMAIN]),
        ({"only_default": True}, [seed.DOMAIN]),
        ({"only_initial": True}, [seed.INITIAL_DOMAIN]),
    ],
)
def test_the_default_domain_comes_first(stack, asked, names):
    assert [domain["domain_name"] for domain in stack.look_up("get_domains", **asked)["domains"]] == names


@pytest.mark.parametrize(
    ("domain", "passes_with", "fails_with"),
    [
        ({"verified": False}, {"include_unverified": True}, {}),
        ({"root": False}, {}, {"only_root": True}),
        ({"admin_managed": False}, {}, {"admin_managed": True}),
        ({}, {"supports_services": ["email"]}, {"supports_services": ["Email", "Intune"]}),
    ],
)
def test_the_filters_for_domains_that_the_simulator_lacks(domain, passes_with, fails_with):
    usual = {"verified": True, "root": True, "admin_managed": True, "supported_services": ["Email"]}

    def matches(asked):
        return GetDomains(None, GetDomains.Inputs.parse(asked))._matches(usual | domain)

    assert (matches(passes_with), matches(fails_with)) == (True, False)


def test_a_published_id_finds_its_service_principal(stack):
    published = stack.look_up("get_application_published_app_ids")["result"]

    graph = stack.look_up("get_service_principal", client_id=published["MicrosoftGraph"])

    assert graph["display_name"] == "Microsoft Graph"
    assert all(ids.object_id(client_id) == client_id for client_id in published.values())


def test_mocks_give_what_the_usual_program_indexes():
    seen = []

    def program():
        seen.append(entra.get_domains(only_initial=True).domains[0].domain_name)
        seen.append(entra.get_application_published_app_ids().result["MicrosoftGraph"])
        seen.append([group.display_name for group in entra.get_groups(display_names=["A", "B"]).groups])
        seen.append(entra.get_application(display_name="A").app_roles[0].value)

    Mocks(look_ups={"get_application": {"app_roles": [{"value": "pay"}]}}).run(program)

    assert seen == [seed.INITIAL_DOMAIN, seed.GRAPH_APP_ID, ["A", "B"], "pay"]
