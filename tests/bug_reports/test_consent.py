"""Public reports about delegated permission grants."""

from tests.resources.test_delegated_grants import GRANTS, consent, consent_by_hand, granted


def test_adding_a_scope_does_not_wipe_the_earlier_ones(world, stack):
    """https://github.com/microsoftgraph/microsoft-graph-docs/issues/19974"""
    consent_by_hand(world, "openid", "User.Read")
    (grant,) = world.tenant.list(GRANTS)
    world.tenant.write("PATCH", f"{GRANTS}/{grant['id']}", {"scope": "Mail.Read"})
    assert granted(world) == {"Mail.Read"}, "as reported"

    stack.up(consent("openid"))
    stack.up(consent("openid", "User.Read"))

    assert granted(world) == {"Mail.Read", "openid", "User.Read"}
