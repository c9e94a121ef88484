"""Whatever text or list can be set can be cleared."""

import pytest

from entra_provider.resources import kind_named
from tests.cases import VARIANTS
from tests.cases.case import FIRST
from tools.generate.schema import fields_of

pytestmark = pytest.mark.thorough

TIMES_AND_CHOICES = ("_date", "_date_time", "duration", "expire_after", "notification_level")


@pytest.fixture
def profile():
    return "instant"


def is_clearable(case, argument):
    fields = fields_of(kind_named(case.kind).Inputs)
    name, value = argument.name, argument.values[FIRST]
    # An empty list of links leaves the links that the stack did not add.
    never_empty = {*case.never_empty, *(links.name for links in case.reader.links)}
    never_empty |= {field.name for field in fields if field.required}
    if name.partition(".")[0] in case.declared_whole:
        return False  # unset is empty there
    if name in never_empty or name.partition(".")[0] in {field.name for field in fields if field.traits}:
        return False
    is_text = name == "employee_hire_date" or not name.endswith(TIMES_AND_CHOICES)
    return is_text and isinstance(value, str | list) and bool(value)


CLEARABLE = [
    pytest.param(variant, each, id=f"{variant}: {each.name}")
    for variant in VARIANTS
    for each in variant.arguments
    if is_clearable(variant.case, each)
]


def is_set(stack, variant, argument):
    live = argument.true_value(variant.raw(stack))
    return live["isEnabled"] if argument.name.endswith("authentication_context") else bool(live)


def with_value(declared, path, value):
    def put(block, steps):
        rest = {key: item for key, item in block.items() if key != steps[0]}
        item = put(block[steps[0]], steps[1:]) if steps[1:] else value
        return rest if item is None or item == {} else rest | {steps[0]: item}

    inputs = put(declared.inputs, path.split("."))
    if path.endswith("primary_approvers"):
        inputs["activation_rules"]["require_approval"] = False
    return declared.with_options(inputs=inputs)


@pytest.mark.parametrize(("variant", "argument"), CLEARABLE)
def test_an_argument_goes_from_unset_to_empty(stack, variant, argument):
    program = variant.program(FIRST)
    stack.up(program)
    unset = with_value(program["it"], argument.name, None).edited(condition_version=None)
    stack.up(program | {"it": unset})
    assert is_set(stack, variant, argument)

    empty = type(argument.values[FIRST])()
    cleared = program | {"it": with_value(program["it"], argument.name, empty)}
    stack.up(cleared)

    assert not is_set(stack, variant, argument)
    assert stack.is_quiet(cleared)
