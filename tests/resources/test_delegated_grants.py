"""Consent is one text of scopes, to which others add. No run may erase theirs, or bring back one that went."""

from random import Random

import pytest

from entra_sim import seed
from tests.export import harness
from tests.support import by_hand
from tests.support.direct import DirectWorld
from tests.support.program import Ref, declare
from tests.support.stack import Stack

KIND = "ServicePrincipalDelegatedPermissionGrant"
GRANTS = "/v1.0/oauth2PermissionGrants"


def consent(*scopes, name="it", **more):
    ends = {
        "service_principal_object_id": seed.PORTAL_ID,
        "resource_service_principal_object_id": seed.GRAPH_ID,
    }
    return {name: declare(KIND, claim_values=list(scopes), **ends | more)}


def granted(world, user=None):
    """None if there is no grant."""
    rows = [row for row in world.tenant.list(GRANTS) if row["principalId"] == user]
    return set(rows[0]["scope"].split()) if rows else None


def consent_by_hand(world, *scopes, user=None):
    if rows := [row for row in world.tenant.list(GRANTS) if row["principalId"] == user]:
        world.tenant.write(
            "PATCH", f"{GRANTS}/{rows[0]['id']}", {"scope": " ".join([rows[0]["scope"], *scopes])}
        )
        return
    whom = {"consentType": "Principal", "principalId": user} if user else {"consentType": "AllPrincipals"}
    ends = {"clientId": seed.PORTAL_ID, "resourceId": seed.GRAPH_ID}
    world.tenant.write("POST", GRANTS, ends | whom | {"scope": " ".join(["", *scopes])})


def test_what_somebody_else_consented_to_outlives_an_edit_and_a_destroy(world, stack):
    stack.up(consent("openid", "email"))
    consent_by_hand(world, "Mail.Read")
    assert stack.is_quiet(consent("openid", "email"))

    stack.up(consent("openid", "profile"))
    assert granted(world) == {"openid", "profile", "Mail.Read"}

    result = stack.destroy()
    assert granted(world) == {"Mail.Read"}
    assert "Left Mail.Read in the consent for service principal 'Portal'" in result.notices[0]


def test_a_scope_that_existed_is_adopted_and_its_revocation_is_not_silent(world, stack):
    consent_by_hand(world, "openid", "email", "Mail.Read")

    adopted, left = stack.up(consent("openid", "email", "profile")).notices
    assert adopted.startswith("Adopted email, openid in")
    assert left.startswith("Left Mail.Read in")

    (warning,) = stack.up(consent("openid")).warnings
    assert warning.startswith("Revoked email in")
    (warning,) = stack.destroy().warnings
    assert warning.startswith("Revoked openid in")
    assert granted(world) == {"Mail.Read"}


def test_a_grant_whose_reply_was_lost_does_not_count_as_adopted(world, stack):
    world.sim.inject("lost_reply", "POST", "oauth2PermissionGrants")
    assert stack.up(consent("openid")).notices == []
    assert world.fired("lost_reply") == 1
    assert stack.destroy().warnings == []
    assert granted(world) is None


def test_two_resources_for_one_grant_are_refused_in_the_preview(world, stack):
    result = stack.preview(consent("openid") | consent("email", name="other"), check=False)
    assert "both declare the consent for" in result.error


def test_two_stacks_can_each_have_scopes_of_one_grant(world):
    first, second = Stack(world, "first"), Stack(world, "second")
    first.up(consent("openid"))
    second.up(consent("email"))
    first.destroy()
    assert granted(world) == {"email"}
    second.destroy()
    assert granted(world) is None


def test_a_rename_without_an_alias_revokes_what_it_drops(world, stack):
    stack.up(consent("openid", "email"))
    stack.up(consent("openid", "profile", name="other"))
    assert granted(world) == {"openid", "profile"}


def test_dropping_the_user_replaces_their_grant_with_one_for_everybody(world, stack):
    stack.up(consent("openid", user_object_id=seed.BOB_ID))
    assert ("replace", "it") in stack.up(consent("openid")).steps
    assert (granted(world), granted(world, seed.BOB_ID)) == ({"openid"}, None)


def test_consent_that_arrives_just_before_the_delete_is_not_wiped(world, stack):
    stack.up(consent("openid"))
    world.sim.inject("throttled", "DELETE")
    world.on_response = lambda request, _: (
        consent_by_hand(world, "Mail.Read") if request.method == "DELETE" else None
    )

    assert "somebody has just added Mail.Read" in stack.destroy(check=False).error

    stack.destroy()
    assert granted(world) == {"Mail.Read"}


@pytest.mark.parametrize("profile", ["hostile", "realistic"])
@pytest.mark.parametrize("number", range(4))
def test_edits_in_quick_succession_erase_and_revive_nothing(profile, number):
    """So few reads often agree by chance. What state says of the last runs must be enough."""
    random, pool = Random(number), ["openid", "email", "profile", "User.Read"]
    with DirectWorld(profile, number) as world:
        world.certainty = type(world.certainty)(agreeing_reads=1)
        stack = Stack(world)
        consent_by_hand(world, "Mail.Read")
        for _ in range(8):
            scopes = random.sample(pool, random.randint(1, 3))
            stack.up(consent(*scopes))
            assert granted(world) == {*scopes, "Mail.Read"}
        stack.destroy()
        assert granted(world) == {"Mail.Read"}
        assert world.fired("stale_read")


def test_a_scope_that_the_api_lacks_gets_a_warning_and_one_that_the_run_adds_does_not(world, stack):
    def program(*published, consented):
        texts = {"admin_consent_display_name": "Use", "admin_consent_description": "Use it"}
        scopes = [
            {"id": f"3333333{number}-3333-4333-8333-333333333333", "value": value} | texts
            for number, value in enumerate(published)
        ]
        return {
            "app": declare("Application", display_name="Orders", api={"oauth2_permission_scopes": scopes}),
            "api": declare("ServicePrincipal", client_id=Ref("app", "client_id")),
        } | consent(*consented, resource_service_principal_object_id=Ref("api"))

    assert stack.up(program("Read", consented=["Read"])).warnings == []
    (warning,) = stack.up(program("Read", "Write", consented=["Write", "Raed"])).warnings
    assert "The API 'Orders' publishes no scope Raed." in warning


def test_the_id_of_an_application_is_named_as_the_mistake(world, stack):
    app = by_hand.new_application(world.tenant, "Orders")["id"]
    result = stack.up(consent("openid", service_principal_object_id=app), check=False)
    assert "service_principal_object_id names the application 'Orders'" in result.error
    assert result.seconds < 10


def test_admin_consent_is_exported_and_a_users_own_is_not(new_world, tmp_path):
    world = new_world("instant")
    consent_by_hand(world, "openid", "User.Read")
    consent_by_hand(world, "Mail.Read", user=seed.BOB_ID)

    _, recording = harness.export(world, tmp_path, kind=[KIND]).apply()

    assert [each.inputs for each in recording.program.values()] == [
        consent("User.Read", "openid")["it"].inputs
    ]
