"""Mistakes stop at preview, also while other values are still unknown."""

import pytest

from entra_provider.azure.errors import Problem
from entra_provider.resources import LOOKUPS, RESOURCES, kind_named
from entra_provider.values.model import UNKNOWN, Model
from tests.cases import CASES, VARIANTS
from tests.cases.case import FIRST
from tests.support.program import resolved
from tests.support.stack import Stack
from tools.generate.schema import blocks_in

MISTAKES = [
    pytest.param(kind, changes, words, id=f"{kind}: {words}")
    for kind, case in CASES.items()
    for changes, words in (*case.conflicts, *case.bad_values)
]


@pytest.mark.parametrize(("kind", "changes", "words"), MISTAKES)
def test_a_mistake_is_named_whether_or_not_the_other_arguments_are_known(kind, changes, words):
    known = resolved(CASES[kind].program["it"].inputs, lambda _ref: UNKNOWN)
    for others in (known, dict.fromkeys(known, UNKNOWN)):
        with pytest.raises(Problem) as raised:
            kind_named(kind).Inputs.parse({k: v for k, v in (others | changes).items() if v is not None})
        assert words in str(raised.value)


@pytest.mark.parametrize(
    "name", [name for name in LOOKUPS if kind_named(name).Inputs.conflicts is not Model.conflicts]
)
def test_a_look_up_needs_one_key(name):
    with pytest.raises(Problem, match="set exactly one of"):
        kind_named(name).Inputs.parse({})


def with_one_unknown(value):
    yield UNKNOWN
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from (value | {key: variant} for variant in with_one_unknown(item))
    for place, item in enumerate(value) if isinstance(value, list) else ():
        yield from ([*value[:place], variant, *value[place + 1 :]] for variant in with_one_unknown(item))


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_a_valid_program_passes_preview_whichever_value_is_unknown(world, variant):
    program = variant.program(FIRST)
    _, *variants = with_one_unknown(program["it"].inputs)
    for inputs in variants:
        assert kind_named(variant.case.kind).Inputs.parse(resolved(inputs, lambda _ref: UNKNOWN))
    nothing_known = program["it"].edited(**dict.fromkeys(program["it"].inputs, UNKNOWN))
    assert Stack(world).preview({"it": nothing_known}).steps == [("create", "it")]
    assert not world.sent


@pytest.mark.parametrize("kind", CASES)
def test_an_edit_passes_preview_whichever_argument_is_unknown(new_world, kind):
    stack, program = Stack(new_world("instant")), CASES[kind].program
    stack.up(program)
    for name in kind_named(kind).Inputs.model_fields.keys() & program["it"].inputs:
        steps = stack.preview(program | {"it": program["it"].edited(**{name: UNKNOWN})}).steps
        assert {"update", "replace"} & dict(steps).keys()


def rules_of(kinds):
    models = {
        model for kind in map(kind_named, kinds) for _, model in [("", kind.Inputs), *blocks_in(kind.Inputs)]
    }
    return {cls for model in models for cls in model.__mro__ if "conflicts" in vars(cls)} - {Model}


def test_every_model_with_rules_has_conflicts_in_a_case():
    assert rules_of(RESOURCES) == rules_of(kind for kind, case in CASES.items() if case.conflicts)
