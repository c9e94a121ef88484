"""Public reports about certificates."""

from tests.resources.test_certificates import Holder
from tests.resources.test_signing_certificates import PORTAL, on_the_portal, signing
from tests.support.certificates import FIRST, SECOND
from tests.support.truth.certificates import KEYS, PASSWORDS, keys_of, thumbprints_of


def test_adding_a_certificate_for_a_rotation_keeps_those_that_exist(world, stack):
    """https://github.com/Azure/azure-powershell/issues/17088"""
    app = Holder(world)
    world.tenant.write("PATCH", app.path, {KEYS: [FIRST.entry(displayName="In use")]})
    assert thumbprints_of(world.tenant, app.path) == [FIRST.thumbprint], "as reported"
    world.wait(600)
    (in_use,) = keys_of(world.tenant, app.path)

    stack.up(app.program(SECOND))

    assert in_use in keys_of(world.tenant, app.path)
    assert thumbprints_of(world.tenant, app.path) == sorted([FIRST.thumbprint, SECOND.thumbprint])


def test_deleting_one_signing_certificate_keeps_its_sibling(world, stack):
    """https://github.com/hashicorp/terraform-provider-azuread/pull/1905"""
    for going, staying in (("first", "second"), ("second", "first")):
        stack.up(signing("first") | signing("second"))
        entries = [each for array in (KEYS, PASSWORDS) for each in world.tenant.get(PORTAL)[array]]
        assert stack[going]["thumbprint"] in on_the_portal(world)

        stack.up(signing(staying))

        assert on_the_portal(world) == {stack[staying]["thumbprint"]}
        assert all(each in entries for array in (KEYS, PASSWORDS) for each in world.tenant.get(PORTAL)[array])
