"""Every argument is written, and read back from the tenant."""

import copy
from pathlib import Path

import pytest

from entra_provider.resources import RESOURCES, kind_named
from entra_provider.values.model import AT_CREATE, FIXED
from tests.cases import CASES, VARIANTS
from tests.cases.case import FIRST, LAST
from tests.support.program import resolved
from tests.support.stack import Stack
from tests.support.truth.compare import matches
from tools.generate.schema import fields_of

# These say how to behave, and name no property. Each has its tests in the given file.
BEHAVIOURS = {
    "existing_id": "test_takeover.py",
    "use_existing": "test_takeover.py",
    "prevent_duplicate_names": "test_takeover.py",
    "exclusive_members": "test_exclusive.py",
    "exclusive_owners": "test_exclusive.py",
    "exclusive_eligibilities": "test_exclusive.py",
    "emergency_accounts": "test_lockout.py",
    "allow_lockout_of": "test_lockout.py",
    "permanent_assignment": "test_schedules.py",
    "renew_within": "test_expiry.py",
    "rotate_when_changed": "test_credentials.py",
    "skip_service_principal_aad_check": "test_roles.py",
    "api_version": "test_resource_check.py",
    "expect": "test_resource_check.py",
}
# No other value can be right, or a second one would be a replacement of another argument.
ONE_VALUE = {"condition_version", "principal_type", "resource_group_name"}


def wrong(stack, variant, step, arguments):
    """The true and the wanted value of each argument in which the two differ."""
    raw = variant.raw(stack)
    pairs = {
        each.name: (each.true_value(raw), resolved(each.shown[step], stack.value_of)) for each in arguments
    }
    return {name: pair for name, pair in pairs.items() if not matches(*pair)}


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_each_argument_reaches_the_tenant_at_create_and_by_update(new_world, variant):
    world = new_world("laggy")
    stack = Stack(world)

    stack.up(variant.program(FIRST))
    assert not wrong(stack, variant, FIRST, variant.arguments)
    assert stack.is_quiet(variant.program(FIRST))

    steps = stack.up(variant.program(LAST)).steps
    assert not wrong(stack, variant, LAST, variant.arguments)
    assert steps == [("update", "it")] * variant.can_change
    assert stack.is_quiet(variant.program(LAST))


@pytest.mark.parametrize("variant", [each for each in VARIANTS if each.can_change], ids=str)
def test_drift_in_each_argument_is_repaired(new_world, variant):
    world = new_world("instant")
    stack = Stack(world)
    stack.up(variant.program(FIRST))
    before = copy.deepcopy(stack.entries)
    stack.up(variant.program(LAST))
    stack.entries = before  # so the edit was somebody else's
    world.wait(600)

    stack.up(variant.program(FIRST), refresh=True)

    assert not wrong(stack, variant, FIRST, [each for each in variant.arguments if each.readable])
    assert stack.is_quiet(variant.program(FIRST))


def with_optional_arguments():
    for variant in VARIANTS:
        fields = fields_of(kind_named(variant.case.kind).Inputs)
        kept = {
            *variant.case.always_set,
            *(field.name for field in fields if field.required or FIXED in field.traits),
        }
        names = {each.name for each in variant.arguments if each.name.partition(".")[0] in kept}
        if len(names) < len(variant.arguments):
            yield pytest.param(variant, names, id=str(variant))


@pytest.mark.parametrize(("variant", "kept"), [*with_optional_arguments()])
def test_what_is_no_longer_declared_is_left_alone(new_world, variant, kept):
    world = new_world("instant")
    stack = Stack(world)
    stack.up(variant.program(FIRST))

    stack.up(variant.program(FIRST, kept), refresh=True)

    # The items that the stack added to these lists are removed, as their descriptions say.
    removed = {
        *variant.case.removed_when_dropped,
        *(links.name for links in variant.case.reader.links),
    } - kept
    assert not wrong(stack, variant, FIRST, [each for each in variant.arguments if each.name not in removed])
    assert stack.is_quiet(variant.program(FIRST, kept))


def declared_in(value, path):
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [found for item in value for found in declared_in(item, path)]
    inner = value.items() if isinstance(value, dict) else ()
    return [(path, value), *(found for key, item in inner for found in declared_in(item, f"{path}.{key}"))]


def leaves_of(model, prefix="", can_change=True):
    for field in fields_of(model):
        changes = can_change and not field.traits & {FIXED, AT_CREATE}
        if block := field.shape.innermost.block:
            yield from leaves_of(block, f"{prefix}{field.name}.", changes)
        else:
            yield prefix + field.name, changes


@pytest.mark.parametrize("kind", RESOURCES)
def test_no_argument_goes_untested(kind):
    tried = {}
    for argument in CASES[kind].all_arguments:
        for path, value in (
            found for given in argument.values for found in declared_in(given, argument.name)
        ):
            tried.setdefault(path, set()).add(repr(value))
    for path, can_change in leaves_of(kind_named(kind).Inputs):
        tests = BEHAVIOURS.get(path) or (kind == "ResourceCheck" and BEHAVIOURS["expect"])
        if tests:
            assert path in (Path(__file__).parent / tests).read_text(encoding="utf-8")
        else:
            needed = 2 if can_change and path not in ONE_VALUE else 1
            assert len(tried.get(path, ())) >= needed, f"give {kind}.{path} {needed} values in its case"
