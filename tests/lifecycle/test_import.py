"""The option `import_` takes over what exists, and never makes anything."""

import pytest

from entra_provider.resources import kind_named
from tests.cases import CASES
from tests.support.constants import NOBODY
from tests.support.program import Declared, declare, resolved, without_it
from tests.support.resource import untrue
from tests.support.stack import Stack
from tests.support.truth import census

IMPORTABLE = [kind for kind in CASES if not kind.endswith(("Password", "SigningCertificate"))]
ALWAYS_THERE = ("Policy", "IdentityAttachment", "ApiManagementNetwork", "ResourceCheck")
"""They describe what exists without any stack."""


@pytest.fixture
def profile():
    return "instant"


def importing(stack, declared, import_id):
    """The resource alone, as the SDK passes it on."""
    inputs = resolved(declared.inputs, stack.value_of)
    if "existing_id" in kind_named(declared.kind).Inputs.model_fields:
        inputs["existing_id"] = import_id
        inputs.pop("password", None)  # no read can compare it, so it would be set
    if declared.kind.endswith("Certificate"):
        inputs["key_id"] = stack["it"]["key_id"]
    return {"it": Declared(declared.kind, inputs, import_id=import_id)}


@pytest.mark.parametrize("kind", IMPORTABLE)
def test_what_exists_is_taken_over_as_it_is(world, stack, kind):
    stack.up(CASES[kind].program)
    world.wait(600)
    before, importer = census(world.tenant), Stack(world, "importer")
    program = importing(stack, CASES[kind].program["it"], stack["it"]["id"])

    importer.preview(program)
    importer.up(program)

    assert importer["it"]["id"] == stack["it"]["id"]
    assert census(world.tenant) == before
    assert not untrue(world.tenant, importer, program)
    assert importer.is_quiet({"it": program["it"].with_options(import_id="")})


@pytest.mark.parametrize(
    "kind", [kind for kind in IMPORTABLE if not kind.endswith(ALWAYS_THERE) and kind != "DirectoryRole"]
)
def test_what_does_not_exist_stops_the_preview_and_is_not_made(world, stack, kind):
    stack.up(CASES[kind].program)
    program = importing(stack, CASES[kind].program["it"], stack["it"]["id"])
    world.wait(600)
    stack.up(without_it(CASES[kind].program))
    world.wait(600)
    logged, importer = len(world.sim.requests), Stack(world, "importer")

    for command in (importer.preview, importer.up):
        assert "import_ is set, but" in command(program, check=False).error

    assert world.writes(logged) == []


def test_a_guest_must_be_the_one_that_the_id_names(stack):
    stack.up(CASES["Invitation"].program)
    program = importing(stack, CASES["Invitation"].program["it"], NOBODY)

    error = Stack(stack.world, "importer").preview(program, check=False).error

    assert f"has another id, {stack['it']['id']}" in error


def test_a_client_secret_cannot_be_imported(stack):
    password = declare("ApplicationPassword", application_id=NOBODY).with_options(import_id=NOBODY)
    assert "never shows a client secret again" in stack.preview({"it": password}, check=False).error
