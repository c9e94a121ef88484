"""Audits of random tenants against brute force. `ENTRA_ACCESS_SEEDS=100:400` runs other seeds than the usual few."""

import os

import pytest

from entra_provider.access import paths
from entra_provider.access.terms import Terms
from tests.access.comparing import effective_in, is_of_somebody, key_of, paths_in, terms_in
from tests.access.harness import audit, document
from tests.access.random_access import SCOPES, RandomAccess
from tests.support.truth.effective import effective, scopes_from, trails

SEEDS = range(*map(int, os.environ.get("ENTRA_ACCESS_SEEDS", "0:6").split(":")))
PROFILES = ("instant", "laggy", "hostile")


@pytest.mark.parametrize("seed", SEEDS)
def test_an_audit_agrees_with_brute_force(new_world, seed):
    world = new_world(PROFILES[seed % len(PROFILES)], seed)
    tenant = RandomAccess(world, seed)
    expected, every_trail = effective(world.tenant), trails(world.tenant)

    whole = document(audit(world))

    assert whole["gaps"] == []
    assert effective_in(whole) == expected
    for row in filter(is_of_somebody, whole["access"]):
        real = {
            (tuple((edge.principal, edge.scope) for edge in trail), terms)
            for trail, terms in every_trail[key_of(row)].items()
        }
        for path in paths_in(row):
            steps = tuple((step["principal_id"], step["scope"].lower()) for step in path["path"])
            assert (steps, terms_in(path, row["role"])) in real
        if not any(step["state"] == "activated" for path in paths_in(row) for step in path["path"]):
            assert terms_in(row, row["role"]) in expected[key_of(row)]
    assert_narrowed_questions_agree(world, tenant, expected)


def assert_narrowed_questions_agree(world, tenant, expected):
    """Each reads another part of the tenant."""
    person, scope, group = map(tenant.random.choice, (tenant.users, SCOPES, tenant.groups))
    above = scopes_from(world.tenant, "azure_role", scope)
    for options, is_asked in (
        ({"principals": person}, lambda key: key[0] == person),
        ({"scopes": scope}, lambda key: key[1] == "azure_role" and key[2] in above),
        ({"scopes": group}, lambda key: key[2] == group),
        ({"roles": "62e90394-69f5-4237-9190-012177145e10"}, lambda key: key[3].startswith("62e90394")),
    ):
        found = effective_in(document(audit(world, **options)))
        assert found == {key: terms for key, terms in expected.items() if is_asked(key)}, options


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (paths, "_reaches_only_direct_members", lambda _grant: False),
        (Terms, "covers", lambda _self, _other: True),
    ],
)
def test_brute_force_notices_a_broken_rule(new_world, monkeypatch, owner, name, broken):
    monkeypatch.setattr(owner, name, broken)

    def agrees(seed):
        world = new_world("instant", seed)
        RandomAccess(world, seed)
        return effective_in(document(audit(world))) == effective(world.tenant)

    assert not all(map(agrees, range(20)))
