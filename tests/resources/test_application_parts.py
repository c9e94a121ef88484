"""What is special to the parts of an application: their neighbours, their parent, and Graph's order of steps."""

from dataclasses import replace

import pytest

from entra_provider.commands.plan.access import Options
from entra_provider.commands.plan.formats import as_text
from entra_sim import PROFILES, seed
from tests.cases import CASES
from tests.cases.application_parts import AGAIN, IN, REGISTERED, SCOPE_B, SCOPE_C, scope
from tests.cases.applications import CONSENT_TEXTS, offering
from tests.cases.values import ROLE_A, ROLE_B, app_role
from tests.support.permissions import allow_only
from tests.support.planning import plan
from tests.support.program import Ref, declare, renamed, without_it
from tests.support.resource import untrue
from tests.support.stack import Stack
from tests.support.truth import census

APP = Ref("app")
BILLING = declare("Application", display_name="Billing")
READ, WRITE = ({"id": each, "value": f"Scope{each[0]}"} | CONSENT_TEXTS for each in (SCOPE_B, SCOPE_C))


def role(role_id, value, application=APP):
    inputs = app_role(role_id, value)
    return declare("ApplicationAppRole", application_id=application, role_id=inputs.pop("id"), **inputs)


def client(*scope_ids, client_id=seed.PORTAL_APP_ID):
    return declare(
        "ApplicationPreAuthorized",
        application_id=APP,
        authorized_client_id=client_id,
        permission_ids=[*scope_ids],
    )


def redirects(*uris, application=APP):
    return declare("ApplicationRedirectUris", application_id=application, type="Web", redirect_uris=[*uris])


def live(world, stack, name="app"):
    return world.tenant.get(f"/v1.0/applications/{stack[name]['id']}")


def by_hand(world, **properties):
    return world.tenant.write("POST", "/v1.0/applications", {"displayName": "Theirs", **properties})["id"]


def roles_of(raw):
    return {each["value"]: each["isEnabled"] for each in raw["appRoles"]}


def test_an_application_gets_its_own_client_id_as_its_uri_in_one_run(new_world):
    world = new_world("hostile")
    stack = Stack(world)
    uri = Ref("app", "client_id", prefix="api://")

    stack.up(
        {"app": BILLING, "uri": declare("ApplicationIdentifierUri", application_id=APP, identifier_uri=uri)}
    )

    assert live(world, stack)["identifierUris"] == [f"api://{stack['app']['client_id']}"]


def test_a_new_registration_gets_v2_tokens_and_one_that_is_taken_over_keeps_its_own(world, stack):
    theirs = declare("ApplicationRegistration", display_name="Theirs", existing_id=by_hand(world))

    stack.up(REGISTERED | {"theirs": theirs})

    versions = [
        live(world, stack, name)["api"]["requestedAccessTokenVersion"] for name in ("registration", "theirs")
    ]
    assert versions == [2, None]


def test_an_entry_of_a_list_that_its_application_declares_stops_the_preview(world, stack):
    program = {"app": BILLING.edited(app_roles=[app_role(ROLE_A, "Read")])}
    stack.up(program)

    error = stack.preview(program | {"role": role(ROLE_B, "Write")}, check=False).error

    assert "Application 'app' declares that whole list" in error
    assert (
        "both declare"
        in stack.preview(
            {"app": BILLING.edited(web={"redirect_uris": [IN]}), "uris": redirects(AGAIN)}, check=False
        ).error
    )


@pytest.mark.parametrize(
    ("whole", "part"),
    [({"app_roles": []}, role(ROLE_A, "Read")), ({"web": {"redirect_uris": [IN]}}, redirects(AGAIN))],
    ids=["entry", "list"],
)
def test_it_does_for_a_new_application_too(stack, whole, part):
    error = stack.preview({"app": BILLING.edited(**whole), "part": part}, check=False).error

    assert "Application 'app' declares" in error
    assert stack.preview({"app": BILLING.edited(web={"logout_url": IN}), "part": part}).ok


def test_so_does_a_list_whose_entry_was_declared_first(world, stack):
    theirs = by_hand(world)
    whole = BILLING.edited(existing_id=theirs, app_roles=[]).with_options(depends_on=("role",))

    result = stack.preview({"role": role(ROLE_A, "Read", theirs), "app": whole}, check=False)

    assert "Application 'app' declares that whole list" in result.error


@pytest.mark.parametrize("how", ["at once", "targeted", "across providers"])
def test_a_role_and_a_list_move_into_their_application_and_back_without_a_gap(world, how):
    stack = Stack(world)
    parts = {"role": role(ROLE_A, "Read"), "uris": redirects(IN)}
    if how == "across providers":
        parts = {name: each.with_options(provider="other") for name, each in parts.items()}
    whole = {"app": BILLING.edited(app_roles=[app_role(ROLE_A, "Read")], web={"redirect_uris": [IN]})}
    stack.up({"app": BILLING} | parts)
    seen = []
    world.on_response = lambda *_: seen.append(live(world, stack))

    for target in (["app"], [*parts]) if how == "targeted" else [None]:
        stack.up(whole, target=target)
    assert [entry.name for entry in stack.entries] == ["app"]
    stack.up({"app": BILLING} | parts)

    assert all(roles_of(each) == {"Read": True} and each["web"]["redirectUris"] == [IN] for each in seen)


@pytest.mark.parametrize("uris", [[], ["api://billing.example.com"]], ids=["dropped", "kept"])
def test_the_parts_that_a_half_done_move_undid_are_back_after_the_revert(world, stack, uris):
    uri = declare("ApplicationIdentifierUri", application_id=APP, identifier_uri="api://billing.example.com")
    program = {"app": BILLING, "role": role(ROLE_A, "Read"), "redirects": redirects(IN), "uri": uri}
    stack.up(program)
    whole = BILLING.edited(app_roles=[], web={"redirect_uris": [AGAIN]}, identifier_uris=uris)
    stack.up({"app": whole}, target=["app"])
    assert len(untrue(world.tenant, stack, program)) == 3 - len(uris)
    world.wait(200)
    said = {each.urn.rpartition("::")[2]: each.forecast.action for each in plan(stack, program).entries}

    stack.up(program)

    assert untrue(world.tenant, stack, program) == []
    assert stack.is_quiet(program)
    assert (said["role"], said["redirects"]) == ("create", "change")


def test_a_list_that_replaces_anothers_says_so_in_the_preview(world, stack):
    program = {"uris": redirects(IN, application=by_hand(world, web={"redirectUris": [AGAIN]}))}

    (notice,) = stack.preview(program).notices

    assert "Takes over the Web redirect URIs of application 'Theirs'" in notice
    assert f'change redirect_uris from ["{AGAIN}"] to ["{IN}"]' in notice


def test_a_client_id_within_a_uri_is_not_replaced_by_a_name(world, stack):
    theirs = world.tenant.get(f"/v1.0/applications/{by_hand(world)}")
    uri = f"api://{theirs['appId']}"
    world.tenant.write("PATCH", f"/v1.0/applications/{theirs['id']}", {"identifierUris": [uri]})

    result = stack.up(
        {"uri": declare("ApplicationIdentifierUri", application_id=theirs["id"], identifier_uri=uri)}
    )

    assert f"the identifier URI {uri} of application 'Theirs'" in result.notices[0]


@pytest.mark.parametrize("is_part", [True, False])
def test_a_plan_names_a_role_that_does_not_exist_yet(stack, is_part):
    whole = {"app": BILLING.edited(app_roles=[app_role(ROLE_A, "Read")])}
    program = ({"app": BILLING, "role": role(ROLE_A, "Read")} if is_part else whole) | {
        "api": declare("ServicePrincipal", client_id=Ref("app", "client_id")),
        "bob": declare(
            "AppRoleAssignment",
            resource_object_id=Ref("api"),
            principal_object_id=seed.BOB_ID,
            app_role_id=ROLE_A,
        ),
    }

    text = as_text(plan(stack, program, access=Options()))

    assert "(bob@example.com): Read of 'api'" in text
    assert "app role Read of service principal 'api' (new)" in text
    name, secret = ("role", "value") if is_part else ("app", "app_roles")
    program[name] = program[name].with_options(secrets=(secret,))
    assert "Read of" not in as_text(plan(stack, program, access=Options()))


def test_adopting_what_is_as_declared_writes_nothing(world, stack):
    theirs = by_hand(world, web={"redirectUris": [IN]})

    result = stack.up({"uris": redirects(IN, application=theirs)})

    assert world.writes() == []
    assert result.notices[0].startswith("Adopted the Web redirect URIs")


def test_an_empty_list_is_not_called_adopted(stack):
    assert stack.up({"app": BILLING, "uris": redirects()}).notices == []
    assert stack.destroy().warnings == []


@pytest.mark.parametrize("then", [{"uris": redirects(AGAIN)}, {}], ids=["edited", "removed"])
def test_the_default_redirect_uri_is_cleared_before_its_uri_goes(new_world, then):
    world = new_world("hostile")
    stack = Stack(world)
    stack.up({"app": BILLING, "uris": redirects(IN)})
    world.tenant.write("PATCH", f"/v1.0/applications/{stack['app']['id']}", {"defaultRedirectUri": IN})

    result = stack.up({"app": BILLING} | then)

    assert live(world, stack)["web"]["redirectUris"] == [AGAIN] * bool(then)
    assert ["Cleared the default redirect URI" in each for each in result.warnings] == [True]


def test_a_value_that_is_taken_disables_nothing(world, stack):
    program = {"app": BILLING, "role": role(ROLE_A, "Read")}
    stack.up(program)
    theirs = {
        "id": ROLE_B,
        "value": "Write",
        "displayName": "W",
        "description": "W",
        "allowedMemberTypes": ["User"],
    }
    roles = [*live(world, stack)["appRoles"], theirs]
    world.tenant.write("PATCH", f"/v1.0/applications/{stack['app']['id']}", {"appRoles": roles})

    error = stack.up(program | {"role": role(ROLE_A, "Write")}, check=False).error

    assert f"The role or scope {ROLE_B} has the value Write" in error
    assert roles_of(live(world, stack)) == {"Read": True, "Write": True}


def test_a_role_with_a_new_id_keeps_its_value(world, stack):
    stack.up({"app": BILLING, "role": role(ROLE_A, "Read")})

    stack.up({"app": BILLING, "role": role(ROLE_B, "Read")})

    assert [each["id"] for each in live(world, stack)["appRoles"]] == [ROLE_B]


def test_a_new_description_does_not_disable_the_role(world, stack):
    stack.up({"app": BILLING, "role": role(ROLE_A, "Read")})
    seen = []
    world.on_response = lambda *_: seen.append(roles_of(live(world, stack))["Read"])

    stack.up({"app": BILLING, "role": role(ROLE_A, "Read").edited(description="Looks")})

    assert set(seen) == {True}


def test_one_bad_uri_does_not_fail_its_neighbours_even_if_its_refusal_was_lost(world, stack):
    uris = {
        name: declare("ApplicationIdentifierUri", application_id=APP, identifier_uri=f"https://{name}/api")
        for name in ("unverified.test", "a.example.com", "b.example.com")
    }
    stack.up({"app": BILLING})
    world.sim.inject("server_error", method="PATCH")

    result = stack.up({"app": BILLING} | uris, check=False, continue_on_error=True)

    assert world.fired("server_error") == 1
    assert [each.partition(":")[0] for each in result.errors] == [
        "ApplicationIdentifierUri 'unverified.test'"
    ]
    assert sorted(live(world, stack)["identifierUris"]) == [
        "https://a.example.com/api",
        "https://b.example.com/api",
    ]


@pytest.mark.parametrize("kind", ["ApplicationAppRole", "ApplicationRedirectUris"])
def test_a_dropped_write_is_sent_again_within_seconds(world, stack, kind):
    program = CASES[kind].program
    stack.up(REGISTERED)
    for then in (program, REGISTERED):
        world.sim.inject("patch_dropped", method="PATCH")
        assert stack.up(then).seconds < 30
        assert untrue(world.tenant, stack, then) == []

    raw = live(world, stack, "registration")
    assert (world.fired("patch_dropped"), raw["appRoles"], raw["web"]["redirectUris"]) == (2, [], [])


@pytest.mark.parametrize("kind", ["ApplicationAppRole", "ApplicationRedirectUris", "ApplicationCertificate"])
def test_a_part_that_no_replica_shows_yet_is_removed_after_ctrl_c(new_world, kind):
    world = new_world(replace(PROFILES["laggy"], replica_lags=(20, 30)))
    stack, program = Stack(world), CASES[kind].program
    stack.up(without_it(program))
    before = census(world.tenant)
    stack.up(program, cancel_when=lambda request: request.method == "PATCH", check=False)
    assert census(world.tenant) != before

    stack.up(without_it(program))

    assert census(world.tenant).keys() == before.keys()


def test_a_scope_leaves_its_application_and_its_client_in_one_run(world, stack):
    stack.up({"app": BILLING.edited(api=offering(READ, WRITE)), "client": client(SCOPE_B, SCOPE_C)})
    program = {"app": BILLING.edited(api=offering(READ)), "client": client(SCOPE_B)}

    stack.up(program)

    assert untrue(world.tenant, stack, program) == []


def test_a_scope_that_a_client_still_declares_is_not_removed(world, stack):
    stack.up({"app": BILLING.edited(api=offering(READ, WRITE)), "client": client(SCOPE_C)})
    preview = stack.preview(
        {"app": BILLING.edited(api=offering(READ)), "client": client(SCOPE_C)}, check=False
    )
    assert f"permission_ids has {SCOPE_C}, which is no scope of Application 'app'" in preview.error

    program = {"app": BILLING, "scope": scope(SCOPE_C, WRITE["value"], APP), "client": client(SCOPE_C)}
    stack.up(program)
    result = stack.up({"app": BILLING, "client": client(SCOPE_C)}, check=False)

    assert "ApplicationPreAuthorized 'client' has it in permission_ids" in result.error
    assert untrue(world.tenant, stack, program) == []


def test_a_client_gets_back_the_scope_that_a_half_done_run_took(world, stack):
    program = {"app": BILLING.edited(api=offering(READ, WRITE)), "client": client(SCOPE_B, SCOPE_C)}
    stack.up(program)
    half = stack.up({"app": BILLING.edited(api=offering(READ)), "client": client(SCOPE_B)}, target=["app"])
    assert f"The client {seed.PORTAL_APP_ID} was pre-authorized" in half.warnings[0]

    stack.up(program)

    assert untrue(world.tenant, stack, program) == []
    assert stack.is_quiet(program)


def test_an_app_role_is_no_scope(stack):
    program = {"app": BILLING, "role": role(ROLE_A, "Read"), "client": client(Ref("role", "role_id"))}

    assert "and not of an app role" in stack.up(program, check=False).error


def test_a_rename_without_an_alias_does_not_disable_the_role(world, stack):
    program = {"app": BILLING, "role": role(ROLE_A, "Read")}
    stack.up(program)
    logged = len(world.sim.requests)

    stack.up(renamed(program, "role", "other", alias=False))

    assert world.writes(logged) == []


def test_an_owner_of_the_application_needs_no_more_and_stays_one(new_world):
    world = new_world("hostile")
    stack = Stack(world)
    allow_only(world, ["Application.ReadWrite.OwnedBy", "Directory.Read.All"])
    app = {"app": declare("ApplicationRegistration", display_name="Billing")}
    owner = declare("ApplicationOwner", application_id=APP, owner_object_id=seed.DEPLOYER_ID)
    stack.up(app | {"role": role(ROLE_A, "Read"), "owner": owner})

    result = stack.up(app)

    assert roles_of(live(world, stack)) == {}
    assert world.tenant.ids(f"/beta/applications/{stack['app']['id']}/owners") == {seed.DEPLOYER_ID}
    assert any(each.startswith("Left owner") for each in result.warnings)
