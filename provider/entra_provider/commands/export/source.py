"""Writes the modules of the program."""

import math
import re
from collections.abc import Iterable
from typing import Any

from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.layout import APIS, SCOPES, UNMANAGED, USERS, Module, modules_of
from entra_provider.commands.export.program import Declaration
from entra_provider.commands.export.references import References, Shared
from entra_provider.commands.export.syntax import INDENT, WIDTH, Call, comment, quoted, statement
from entra_provider.endpoints.graph import LARGEST_PAGE
from entra_provider.inventory.directory import USER
from entra_provider.resources.directory.lookups import MOST_VALUES_IN_A_FILTER

PACKAGE = "tenant"
FEW_REQUESTS = 10

_IMPORT_US = "import pulumi_entra as entra"

_MAIN = '''\
"""The tenant's access, as `pulumi-entra export` found it. skipped.txt has the rest.

The first `pulumi up` takes over what exists. From then on, a grant that is taken out of
this program is revoked, and `pulumi destroy` revokes them all.
"""

# Importing a module declares its resources.
from {package} import (  # noqa: F401
{modules}
)
'''

_GUARD = '''\
"""Stops in any other tenant, where the same names would stand for other things."""

import pulumi
import pulumi_entra as entra

TENANT_ID = {tenant_id}

if entra.get_client_config().tenant_id != TENANT_ID:
    raise pulumi.RunError(f"This program is for the tenant {{TENANT_ID}}. Sign in to it.")
'''

_USERS = '''\
"""Finds users by sign-in name."""

import pulumi_entra as entra

{found}
_ids = {{each.user_principal_name.lower(): each.object_id for each in _found.users}}


def user(sign_in_name: str) -> str:
    """The object id. Anybody who was not found above is looked up alone."""
    key = sign_in_name.lower()
    if key not in _ids:
        _ids[key] = entra.get_user(user_principal_name=sign_in_name).object_id
    return _ids[key]
'''


def source_of(draft: Draft) -> dict[str, str]:
    """By path, the text of each Python file."""
    modules = modules_of(draft.program.declarations)
    references = References(draft, modules)
    # Only after all of them is it known which need a variable.
    resolved = {
        id(each): references.arguments_of(each, module) for module in modules for each in module.declarations
    }
    texts = {module.name: _module(module, resolved, references) for module in modules}
    names = "\n".join(f"{INDENT}{name}," for name in _as_isort_would(texts))
    texts |= _shared_modules(draft, references.shared)
    texts["__init__"] = _GUARD.format(tenant_id=quoted(draft.tenant.caller.tenant_id))
    files = {f"{PACKAGE}/{name}.py": text for name, text in texts.items()}
    return {"__main__.py": _MAIN.format(package=PACKAGE, modules=names)} | files


def _module(module: Module, resolved: dict[int, dict[str, Any]], references: References) -> str:
    blocks = [
        _declaration(each, resolved[id(each)], references.variables.get(id(each)))
        for each in module.declarations
    ]
    is_concatenating = any(_has_concat(resolved[id(each)]) for each in module.declarations)
    needs_pulumi = is_concatenating or any(each.protected_because for each in module.declarations)
    imports = ["import pulumi"] * needs_pulumi + [_IMPORT_US]
    return _text(f"{module.title}.", imports, _sibling_imports(references.imports[module.name]), *blocks)


def _has_concat(arguments: dict[str, Any]) -> bool:
    return any(isinstance(each, Call) and each.function.startswith("pulumi.") for each in arguments.values())


def _declaration(declaration: Declaration, arguments: dict[str, Any], variable: str | None) -> list[str]:
    notes, last = list(declaration.notes), {}
    if "existing_id" in arguments:
        last["existing_id"] = arguments.pop("existing_id")
    if declaration.protected_because:
        notes.append(f"Protected: {declaration.protected_because}.")
        last["opts"] = Call("pulumi.ResourceOptions", (), {"protect": True})
    call = Call(f"entra.{declaration.kind}", (declaration.name,), arguments | last)
    return [line for note in notes for line in comment(note)] + statement(
        f"{variable} = " if variable else "", call
    )


def _sibling_imports(used: set[str]) -> list[str]:
    names = _as_isort_would(used - {USERS})
    lines = [f"from . import {', '.join(names)}"] if names else []
    if lines and len(lines[0]) > WIDTH:
        lines = ["from . import (", *(f"{INDENT}{name}," for name in names), ")"]
    return lines + [f"from .{USERS} import user"] * (USERS in used)


def _as_isort_would(names: Iterable[str]) -> list[str]:
    """`groups_2` comes before `groups_10`, and a number that begins with a zero is compared as a text."""

    def key(name: str) -> list[tuple[str, int, str]]:
        tokens = re.findall(r"\d+|.", name)
        return [
            ("0", len(each) * (each[0] != "0"), each) if each.isdigit() else (each, 0, "") for each in tokens
        ]

    return sorted(names, key=key)


def _shared_modules(draft: Draft, shared: Shared) -> dict[str, str]:
    texts = {}
    if shared.sign_in_names:
        texts[USERS] = _USERS.format(found="\n".join(_finding_users(draft, shared.sign_in_names)))
    if shared.apis:
        calls = {
            name: Call("entra.get_service_principal", (), {"client_id": each})
            for name, each in shared.apis.items()
        }
        texts[APIS] = _text("APIs whose permissions this program names.", [_IMPORT_US], _assignments(calls))
    if shared.scopes:
        texts[SCOPES] = _text("Where Azure roles are given.", _assignments(shared.scopes))
    if shared.unmanaged:
        blocks = [
            comment(f"The id of {draft.label(object_id)}") + statement(f"{name} = ", object_id)
            for name, object_id in sorted(shared.unmanaged.items())
        ]
        texts[UNMANAGED] = _text("Principals that this program refers to, and does not manage.", *blocks)
    return texts


def _finding_users(draft: Draft, names: set[str]) -> list[str]:
    """5,000 users are 334 requests by name, and 6 as a list. Twenty users of 100,000 are 2 by name, and 101."""
    everybody = sum(each.type == USER for each in draft.directory.objects.values())
    by_name, as_a_list = (
        math.ceil(len(names) / MOST_VALUES_IN_A_FILTER),
        math.ceil(everybody / int(LARGEST_PAGE)),
    )
    how: dict[str, Any]
    if by_name > max(as_a_list, FEW_REQUESTS):
        note, how = "One list of everybody takes fewer requests than asking for each.", {"return_all": True}
    else:
        note = "Looked up together, which takes fewer requests."
        how = {"user_principal_names": sorted(names, key=str.lower), "ignore_missing": True}
    return comment(note) + statement("_found = ", Call("entra.get_users", (), how))


def _assignments(values: dict[str, Any]) -> list[str]:
    return [line for name in sorted(values) for line in statement(f"{name} = ", values[name])]


def _text(title: str, *blocks: list[str]) -> str:
    return "\n\n".join([f'"""{title}"""', *("\n".join(block) for block in blocks if block)]) + "\n"
