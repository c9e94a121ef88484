"""A flexible federated credential has no subject, and shares its collection with ordinary ones."""

import pytest

from tests.cases.values import GITHUB
from tests.export import harness
from tests.support import by_hand
from tests.support.program import Ref, declare

KIND = "ApplicationFlexibleFederatedIdentityCredential"
BRANCHES = "claims['sub'] matches 'repo:contoso/shop:ref:refs/heads/*'"
OF_THE_REPOSITORY = f"{BRANCHES} and claims['repository_id'] eq '42'"


@pytest.fixture
def profile():
    return "instant"


@pytest.fixture
def app(world):
    return by_hand.new_application(world.tenant)["id"]


def flexible(app, expression=OF_THE_REPOSITORY, issuer=GITHUB):
    inputs = {"display_name": "branches", "issuer": issuer, "claims_matching_expression": expression}
    return declare(KIND, application_id=app, **inputs)


def ordinary(app, name="main"):
    inputs = {"display_name": name, "issuer": GITHUB, "subject": "repo:contoso/shop:pull_request"}
    return declare("ApplicationFederatedIdentityCredential", application_id=app, **inputs)


def trusts(world, app):
    rows = world.tenant.list(f"/beta/applications/{app}/federatedIdentityCredentials")
    return {row["name"]: row["subject"] or row["claimsMatchingExpression"]["value"] for row in rows}


def add_by_hand(world, app):
    expression = {"value": OF_THE_REPOSITORY, "languageVersion": 1}
    body = {"name": "branches", "issuer": GITHUB, "audiences": ["api://AzureADTokenExchange"]}
    path = f"/beta/applications/{app}/federatedIdentityCredentials"
    world.tenant.write("POST", path, body | {"claimsMatchingExpression": expression})


def test_an_ordinary_credential_lives_beside_one_and_does_not_overwrite_it(world, stack, app):
    add_by_hand(world, app)
    assert "trusts somebody else" in stack.up({"it": ordinary(app, "branches")}, check=False).error

    stack.up({"it": ordinary(app)})
    assert stack.is_quiet({"it": ordinary(app)})
    stack.destroy()

    assert trusts(world, app) == {"branches": OF_THE_REPOSITORY}


def test_only_one_with_the_same_expression_is_adopted(world, stack, app):
    add_by_hand(world, app)
    other = flexible(app, OF_THE_REPOSITORY.replace("42", "43"))
    assert "trusts somebody else" in stack.up({"it": other}, check=False).error
    assert "Adopted" in stack.up({"it": flexible(app)}).notices[0]


def test_the_two_kinds_cannot_share_a_name(stack, app):
    program = {"it": flexible(app), "other": ordinary(app, "branches")}
    assert "both declare" in stack.preview(program, check=False).error


def test_github_without_the_repositorys_id_is_warned_of_and_then_explained(stack, app):
    """https://github.com/hashicorp/terraform-provider-azuread/issues/1924"""
    program = {"it": flexible(app, BRANCHES)}
    assert "repository_owner_id" in stack.preview(program).warnings[0]
    assert "what now:  For GitHub, Azure demands" in stack.up(program, check=False).error


@pytest.mark.parametrize(
    ("pattern", "is_warned"),
    [
        ("*", True),
        ("project_path:*", True),
        ("project_path:contoso*", True),
        ("project_path:contoso/*", False),
    ],
)
def test_a_wildcard_that_lets_strangers_in_is_warned_of(stack, app, pattern, is_warned):
    program = {"it": flexible(app, f"claims['sub'] matches '{pattern}'", "https://gitlab.com")}
    assert ["strangers" in warning for warning in stack.preview(program).warnings] == [True] * is_warned


def test_a_restored_application_is_resumed_with_the_one_that_the_program_declares(world, stack):
    program = {"app": declare("Application", display_name="Shop"), "it": flexible(Ref("app"))}
    stack.up(program)
    app = stack["app"]["id"]
    world.tenant.write("DELETE", f"/v1.0/applications/{app}")
    world.wait(600)
    stack.refresh()
    by_hand.restore(world.tenant, app)

    stack.up(program)

    assert (stack["app"]["id"], trusts(world, app)) == (app, {"branches": OF_THE_REPOSITORY})


def test_an_export_declares_each_as_its_own_kind(world, stack, app, tmp_path):
    stack.up({"it": ordinary(app)})
    add_by_hand(world, app)

    exported = harness.export(world, tmp_path, without=["pim"])

    declared = {each.kind: each.inputs for each in exported.apply()[1].program.values()}
    assert exported.is_complete
    assert declared[KIND] == flexible(Ref("Application by-hand", "object_id")).inputs
    assert declared["ApplicationFederatedIdentityCredential"]["display_name"] == "main"
