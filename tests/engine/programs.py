"""Turns the in-process tests' programs, which are data, into source for the real engine."""

from dataclasses import replace

from tests.cases import CASES
from tests.support.program import Ref, renamed


def every_resource(kinds=CASES, *, edited=False):
    """All cases as one program. Each is named after its kind, and the edit also updates what it refers to."""
    whole = {}
    for kind, case in ((kind, CASES[kind]) for kind in kinds):
        program = case.edited if edited else case.program
        program = program | {"it": program["it"].edited(**case.in_one_stack)}
        for name in list(program):
            if edited and name != "it":
                program[name] = program[name].edited(**CASES[program[name].kind].edit_as_dependency)
            program = renamed(program, name, kind if name == "it" else f"{kind}-{name}", alias=False)
        whole |= program
    return whole


def in_a_chain(program):
    """Each resource waits for the one before it, so that there is only one order of steps."""
    names = list(program)
    return {name: replace(program[name], depends_on=tuple(names[:at][-1:])) for at, name in enumerate(names)}


def source_of(program):
    lines = ["import pulumi", "import pulumi_entra as entra", "r = {}"]
    for name, declared in program.items():
        arguments = [repr(name), *(f"{key}={_expression(value)}" for key, value in declared.inputs.items())]
        options = [f"depends_on=[r[{needed!r}]]" for needed in declared.depends_on]
        options += [f"aliases=[pulumi.Alias(name={alias!r})]" for alias in declared.aliases]
        timeouts = {operation: f"{seconds}s" for operation, seconds in declared.timeouts.items()}
        options += [f"custom_timeouts=pulumi.CustomTimeouts(**{timeouts})"] * bool(timeouts)
        arguments += [f"opts=pulumi.ResourceOptions({', '.join(options)})"] * bool(options)
        lines.append(f"r[{name!r}] = entra.{declared.kind}({', '.join(arguments)})")
    return "\n".join(lines) + "\n"


def _expression(value):
    if isinstance(value, Ref) and value.prefix:
        return f"pulumi.Output.concat({value.prefix!r}, {_expression(replace(value, prefix=''))})"
    if isinstance(value, Ref):
        return f"r[{value.name!r}].{value.output}" + (f"[{value.key!r}]" if value.key else "")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_expression(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_expression, value))}]" if isinstance(value, list) else repr(value)
