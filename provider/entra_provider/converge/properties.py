"""Turns Pulumi's property bags into resources, and resources back into state."""

import json
from collections.abc import Iterable
from itertools import takewhile

from entra_provider.converge.interfaces import is_input
from entra_provider.converge.resource import Definition, Resource
from entra_provider.converge.secrecy import texts
from entra_provider.converge.state.record import KEY, SURPLUS, Origin, Record, fingerprint
from entra_provider.values.compare import Difference, at, put
from entra_provider.values.model import SECRET, STABLE, MadeFrom, Model, Values

ID_SEPARATOR = "|"


def inputs_in(props: Values) -> Values:
    return {name: value for name, value in props.items() if not name.startswith("__") and value is not None}


def declared_in(kind: type[Definition], state: Values) -> Model:
    """What the program declared, with the values that Azure was last seen to have."""
    filled = Record.filled_in(state)
    return kind.Inputs.stored({name: value for name, value in state.items() if name not in filled})


def outputs_in(kind: type[Definition], state: Values) -> Values:
    computed = (name for name in kind.Outputs.model_fields if name not in kind.Inputs.model_fields)
    return {name: state[name] for name in (*computed, *Record.filled_in(state)) if name in state}


def inputs_as_seen(kind: type[Definition], state: Values) -> Values:
    """The inputs of a program that would declare just what Azure has."""
    inputs: Values = json.loads(json.dumps(declared_in(kind, state).declared()))
    return inputs | {KEY: {name: value for name, value in vars(Origin.of(state)).items() if value}}


def secret_names(kind: type[Definition], origin: Origin) -> set[str]:
    return {*origin.secrets, *kind.Inputs.having(SECRET), *kind.Outputs.having(SECRET)}


def secrets_in(kind: type[Definition], props: Values) -> list[str]:
    names = secret_names(kind, Origin.of(props))
    names |= {output for output, note in kind.Outputs.annotated(MadeFrom).items() if note.source in names}
    return [text for name in names for text in texts(props.get(name))]


def state_of(
    resource: Resource,
    outputs: Values,
    drift: Iterable[Difference] = (),
    *,
    declared: Values | None = None,
) -> Values:
    """Declared inputs keep their names, since only then does Pulumi keep them secret."""
    record, origin = resource.context.record, resource.context.origin
    declared = resource.inputs.declared() if declared is None else declared
    computed = {name: value for name, value in outputs.items() if value is not None and name not in declared}
    record.filled = sorted(name for name in computed if name in resource.Inputs.model_fields)
    record.drift = []
    for change in drift:
        if is_input(resource, change.path):
            program_had = at(declared, change.path)
            record.drifted.setdefault(change.name, fingerprint(change.path, program_had, program_had))
            put(declared, change.path, change.observed)
        else:
            record.drift.append(change.name)
    if record.undecided and SURPLUS not in record.drift:
        record.drift.append(SURPLUS)
    state: Values = json.loads(json.dumps(declared | computed | {KEY: record.stored_with(origin)}))
    return state


def id_of(resource: Resource, outputs: Values) -> str:
    """In the preview of an update only the id is known, so it carries the outputs that cannot change."""
    # A create that failed may not have learned them.
    stable = takewhile(bool, (outputs.get(name) for name in resource.Outputs.having(STABLE)))
    return ID_SEPARATOR.join([resource.id, *map(str, stable)])
