"""Edits of an application that must not disturb what the program does not declare."""

from tests.cases.values import ROLE_A, ROLE_B, SCOPE_A
from tests.support import by_hand
from tests.support.program import Ref, declare

TEXTS = {"display_name": "Read", "description": "Reads", "allowed_member_types": ["User"]}


def taken_over(world, stack, live, **inputs):
    app = by_hand.new_application(world.tenant, "Billing", **live)["id"]
    stack.up({"it": declare("Application", display_name="Billing", existing_id=app, **inputs)})
    return world.tenant.get(f"/v1.0/applications/{app}")


def test_a_role_and_a_scope_keep_what_is_not_declared_for_them(world, stack):
    role = {
        "id": ROLE_A,
        "value": "Read",
        "displayName": "Read",
        "description": "Reads",
        "allowedMemberTypes": ["User"],
    }
    scope = {"id": SCOPE_A, "value": "Bills.Read", "adminConsentDescription": "Reads bills"}

    app = taken_over(
        world,
        stack,
        {"appRoles": [role], "api": {"oauth2PermissionScopes": [scope]}},
        app_roles=[{"id": ROLE_A} | TEXTS, {"id": ROLE_B, "value": "Write"} | TEXTS],
        api={"oauth2_permission_scopes": [{"id": SCOPE_A, "type": "Admin"}]},
    )

    assert {each["id"]: each["value"] for each in app["appRoles"]} == {ROLE_A: "Read", ROLE_B: "Write"}
    assert (scope | {"type": "Admin"}).items() <= app["api"]["oauth2PermissionScopes"][0].items()
    assert len(world.writes()) == 1, "nothing had to be disabled"


def test_one_key_of_a_block_leaves_its_siblings(world, stack):
    world.sim.set_fault("patch_resets_siblings")
    live = {
        "web": {"redirectUris": ["https://example.com/in"]},
        "info": {"supportUrl": "https://example.com/help"},
    }

    app = taken_over(
        world, stack, live, web={"logout_url": "https://example.com/out"}, marketing_url="https://example.com"
    )

    assert (app["web"]["redirectUris"], app["web"]["logoutUrl"]) == (
        ["https://example.com/in"],
        "https://example.com/out",
    )
    assert app["info"]["supportUrl"] == "https://example.com/help"


def test_a_feature_leaves_the_other_tags(world, stack):
    app = taken_over(world, stack, {"tags": ["theirs", "HideApp"]}, feature_tags=[{"enterprise": True}])
    assert set(app["tags"]) == {"theirs", "HideApp", "WindowsAzureActiveDirectoryIntegratedApp"}


def test_a_service_principal_keeps_tags_that_it_never_listed(world, stack):
    program = {
        "app": declare("Application", display_name="Billing"),
        "it": declare("ServicePrincipal", client_id=Ref("app", "client_id"), tags=["ours"]),
    }
    stack.up(program)
    path = f"/v1.0/servicePrincipals/{stack['it']['id']}"
    others = {*world.tenant.get(path)["tags"], "theirs"} - {"ours"}
    world.tenant.write("PATCH", path, {"tags": [*others, "ours"]})
    world.wait(60)

    stack.up(program | {"it": program["it"].edited(tags=None)})

    assert set(world.tenant.get(path)["tags"]) == others
