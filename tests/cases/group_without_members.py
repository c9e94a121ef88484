"""The thin form of `Group`. All of `Group`'s arguments that it has are tried on it too."""

from dataclasses import replace

from tests.cases.groups import GROUP
from tests.cases.values import BOB

OF_MEMBERS = {"members", "exclusive_members"}


def without_members(inputs):
    return {name: value for name, value in inputs.items() if name not in OF_MEMBERS}


def still_possible(mistakes):
    return [(changes, words) for changes, words in mistakes if OF_MEMBERS.isdisjoint(changes)]


CASES = [
    replace(
        GROUP,
        kind="GroupWithoutMembers",
        arguments=[each for each in GROUP.arguments if each.name not in OF_MEMBERS],
        inputs=without_members(GROUP.inputs) | {"display_name": "Auditors"},
        edit=without_members(GROUP.edit),
        more_permissions=["Application.Read.All"],
        conflicts=still_possible(GROUP.conflicts),
        bad_values=[*still_possible(GROUP.bad_values), ({"members": [BOB]}, "members: is not an argument")],
        random={
            name: GROUP.random[name]
            for name in ("display_name", "description", "owners", "assignable_to_role")
        },
        presets=(),
    )
]
