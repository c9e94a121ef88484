"""Whether a random program is one that the provider must be able to apply in one run."""

import graphlib

from entra_sim.arm import builtin_roles
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.cases import CASES
from tests.support.constants import AUDITOR, OPERATOR
from tests.support.program import Ref
from tests.support.truth.compare import at

LARGEST = 8
ROLE_IDS = (
    TEMPLATE_IDS | builtin_roles.GUIDS | {given: role.id for role in (AUDITOR, OPERATOR) for given in role}
)
WHOLE_LISTS = {
    "ApplicationAppRole": "app_roles",
    "ApplicationPermissionScope": "api.oauth2_permission_scopes",
    "Web": "web.redirect_uris",
}
"""By kind of part, or by platform, the argument of `Application` that a random program may also have."""


def is_valid(program, applied):
    needs = {name: declared.dependencies for name, declared in program.items()}
    if len(program) > LARGEST or any(needed not in program for names in needs.values() for needed in names):
        return False
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError:
        return False
    if any(_empties_a_list(program, name) for name in program):
        return False
    if any(_is_at_odds_with_its_application(program, name) for name in program):
        return False
    claims = [claim for name in program for claim in _claims(program, name)]
    return len(claims) == len(set(claims)) and not _passes_on_a_unique_name(program, applied)


def _empties_a_list(program, name):
    """The preview refuses a flag without its list, unless another resource adds to that."""
    inputs = program[name].inputs
    is_added_to = any(
        each.kind == "GroupMember" and each.inputs["group_object_id"] == Ref(name)
        for each in program.values()
    )
    lacks_members = inputs.get("exclusive_members") and "members" not in inputs and not is_added_to
    return lacks_members or (inputs.get("exclusive_owners") and "owners" not in inputs)


def _is_at_odds_with_its_application(program, name):
    """A part of a list that its application declares whole, or a client with another application's scope."""
    declared = program[name]
    if not isinstance(parent := declared.inputs.get("application_id"), Ref):
        return False
    scopes = (program[ref.name] for ref in declared.inputs.get("permission_ids", ()))
    whole = WHOLE_LISTS.get(declared.kind) or WHOLE_LISTS.get(declared.inputs.get("type"))
    return any(each.inputs["application_id"] != parent for each in scopes) or (
        whole is not None and at(program[parent.name].inputs, whole) is not None
    )


def _passes_on_a_unique_name(program, applied):
    """Pulumi creates before it deletes, so in one run no resource can take a name that another gives up."""
    holders = {claim: name for name in applied for claim in _claims(applied, name) if claim[0] == "unique"}
    for name, declared in program.items():
        for claim in _claims(program, name):
            holder = holders.get(claim, name)
            is_renamed = (
                holder not in program and name not in applied and applied[holder].inputs == declared.inputs
            )
            if holder not in (name, *declared.aliases) and not is_renamed:
                return True
    return False


def _claims(program, name):
    """What a resource declares. No two may declare the same."""
    case, inputs = CASES[program[name].kind], program[name].inputs

    def meaning(value):
        if isinstance(value, Ref):
            return program[value.name].inputs.get("existing_id", value.name)
        return ROLE_IDS.get(value, value).lower()

    def named(arguments):
        return case.kind, arguments, *(meaning(inputs.get(argument, "")) for argument in arguments)

    yield "object", meaning(Ref(name))
    for link in case.reader.declared_links(inputs, Ref(name)):
        yield "link", *map(meaning, link)
    if case.key:
        yield "key", *named(tuple(case.key))
    for arguments in case.unique:
        if inputs.keys() >= set(arguments):
            yield "unique", *named(arguments)
