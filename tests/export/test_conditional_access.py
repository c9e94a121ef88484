"""An exported policy is taken over without a write, whatever it has."""

from entra_sim import seed
from tests.cases import CASES
from tests.cases.case import FIRST
from tests.export import harness
from tests.support.conditional_access import new_policy
from tests.support.program import Ref, renamed
from tests.support.stack import Stack

KINDS = [kind for kind in CASES if kind.startswith(("ConditionalAccess", "Authentication", "NamedLocation"))]


def test_every_variant_of_every_kind_is_exported_and_changes_nothing(world, tmp_path):
    program = {}
    for kind in KINDS:
        for number, variant in enumerate(CASES[kind].all_variants):
            part = variant.program(FIRST)
            if "display_name" in part["it"].inputs:
                part["it"] = part["it"].edited(display_name=f"{kind[:20]} {number}")
            for name in [*part] if "Configuration" in kind else ["it"]:
                part = renamed(part, name, f"{kind} {number} {name}", alias=False)
            program |= part
    Stack(world, "theirs").up(program)

    exported = harness.export(world, tmp_path, kind=[*KINDS, "Group"], with_marked=True)

    declared = exported.apply()[1].program
    assert sorted(each.kind for each in declared.values() if each.kind != "Group") == sorted(
        each.kind for each in program.values() if each.kind != "Group"
    )
    conditions = declared["ConditionalAccessPolicy conditionalaccesspol-0"].inputs["conditions"]
    assert conditions["locations"]["excluded_locations"] == [Ref("NamedLocation branch", "object_id")]
    assert conditions["users"]["excluded_groups"] == [Ref("Group operators", "object_id")]
    assert 'user("bob@example.com")' in exported.source
    harness.assert_passes_ruff(tmp_path)


def test_a_policy_is_never_exported_in_part(world, tmp_path):
    users = {"includeUsers": ["All"], "excludeUsers": [seed.BOB_ID]}
    new_policy(
        world.tenant,
        "Odd",
        users=users,
        locations={"includeLocations": [], "excludeLocations": ["AllTrusted"]},
    )

    new_policy(world.tenant, "Plain")

    exported = harness.export(world, tmp_path, kind=["ConditionalAccessPolicy"])

    assert "None of it is declared" in exported.reason_for("'Odd'")
    assert exported.source.count("ConditionalAccessPolicy(") == 1
