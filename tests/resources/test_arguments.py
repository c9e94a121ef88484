"""Every argument is written, and read back from the tenant."""

import copy
from pathlib import Path

import pytest

from entra_provider.resources import RESOURCES, kind_named
from entra_provider.values.model import AT_CREATE, FIXED
from tests.resources import application_sheets, arm_sheets, directory_sheets, pim_sheets
from tests.resources.arguments import at, holds
from tests.support.program import resolved
from tests.support.stack import Stack
from tools.generate.schema import fields_of

SHEETS = [*directory_sheets.SHEETS, *application_sheets.SHEETS, *pim_sheets.SHEETS, *arm_sheets.SHEETS]
FIRST, LAST = 0, -1

# These say how to behave, and name no property. Each has its tests in the given file.
BEHAVIOURS = {
    "existing_id": "test_takeover.py",
    "use_existing": "test_takeover.py",
    "prevent_duplicate_names": "test_takeover.py",
    "permanent_assignment": "test_schedules.py",
    "renew_within": "test_expiry.py",
    "rotate_when_changed": "test_credentials.py",
    "skip_service_principal_aad_check": "test_roles.py",
    "api_version": "test_resource_check.py",
    "expect": "test_resource_check.py",
}
# No other value can be right, or a second one would be a replacement of another argument.
ONE_VALUE = {"condition_version", "principal_type", "resource_group_name"}


def wrong(world, stack, sheet, step, arguments):
    live = sheet.read(world, stack["it"])
    shown = ((each, resolved(each.shown[step], stack.value_of)) for each in arguments)
    return {
        each.name: (at(live, each.place), value)
        for each, value in shown
        if not holds(at(live, each.place), value)
    }


@pytest.mark.parametrize("sheet", SHEETS, ids=str)
def test_each_argument_reaches_the_tenant_at_create_and_by_update(new_world, sheet):
    world = new_world("laggy")
    stack = Stack(world)

    stack.up(sheet.program(FIRST))
    assert not wrong(world, stack, sheet, FIRST, sheet.arguments)
    assert stack.is_quiet(sheet.program(FIRST))

    steps = stack.up(sheet.program(LAST)).steps
    assert not wrong(world, stack, sheet, LAST, sheet.arguments)
    assert steps == [("update", "it")] * any(len(each.values) > 1 for each in sheet.arguments)
    assert stack.is_quiet(sheet.program(LAST))


@pytest.mark.parametrize(
    "sheet", [s for s in SHEETS if any(len(each.values) > 1 for each in s.arguments)], ids=str
)
def test_drift_in_each_argument_is_repaired(new_world, sheet):
    world = new_world("instant")
    stack = Stack(world)
    stack.up(sheet.program(FIRST))
    before = copy.deepcopy(stack.entries)
    stack.up(sheet.program(LAST))
    stack.entries = before  # so the edit was somebody else's
    world.wait(600)

    stack.up(sheet.program(FIRST), refresh=True)

    assert not wrong(world, stack, sheet, FIRST, [each for each in sheet.arguments if each.readable])
    assert stack.is_quiet(sheet.program(FIRST))


def optional_sheets():
    needed = {
        "types",
        "dynamic_membership",
        "mail_enabled",
        "password",
        "duration",
        "expiration_date",
        "schedule",
    }
    needed |= {
        "start_date",
        "subnet_id",
        "parent_id",
        "user_assigned_identity_id",
        "audience",
        "audiences",
        "owners",
    }
    for sheet in SHEETS:
        model = kind_named(sheet.kind).Inputs
        kept = needed | {field.name for field in fields_of(model) if field.required or FIXED in field.traits}
        names = {each.name for each in sheet.arguments if each.name.partition(".")[0] in kept}
        if len(names) < len(sheet.arguments):
            yield pytest.param(sheet, names, id=str(sheet))


@pytest.mark.parametrize(("sheet", "kept"), [*optional_sheets()])
def test_what_is_no_longer_declared_is_left_alone(new_world, sheet, kept):
    world = new_world("instant")
    stack = Stack(world)
    stack.up(sheet.program(FIRST))

    stack.up(sheet.program(FIRST, kept), refresh=True)

    # What these lists once held is removed, as their descriptions say.
    removed = {"members"} | ({"tags"} if sheet.kind != "Application" else set())
    assert not wrong(
        world, stack, sheet, FIRST, [each for each in sheet.arguments if each.name not in removed]
    )
    assert stack.is_quiet(sheet.program(FIRST, kept))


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
    for argument in (each for sheet in SHEETS if sheet.kind == kind for each in sheet.arguments):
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
            assert len(tried.get(path, ())) >= needed, f"give {kind}.{path} {needed} values in a sheet"
