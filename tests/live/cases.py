"""The shared cases, rewritten to name only what they make themselves, and to give nobody any access."""

import os
import secrets
from dataclasses import dataclass, replace

from entra_sim import seed
from entra_sim.arm import fixed
from tests.cases.values import GITHUB, ROLE_A, app_role
from tests.support.program import Ref, declare, refs_in


@dataclass(frozen=True)
class LiveCase:
    program: dict
    changes: dict

    @property
    def edited(self):
        return self.program | {"it": self.program["it"].edited(**self.changes)}


def _password():
    return f"aA1-{secrets.token_urlsafe(24)}"


def live_case(case, name, domain, subscription):
    """`name` is unique. It begins the name of every object, and is the name of the resource group."""
    case = replace(case, **case.live)
    substitutes = {
        seed.ALICE_ID: Ref("alice"),
        seed.BOB_ID: Ref("bob"),
        seed.CAROL_ID: Ref("carol"),
        seed.APPROVERS_ID: Ref("approvers"),
        seed.PORTAL_ID: Ref("portal"),
        seed.PORTAL_ROLE_ID: ROLE_A,
        fixed.RESOURCE_GROUP: f"/subscriptions/{subscription}/resourceGroups/{name}",
        fixed.RESOURCE_GROUP_NAME: name,
        GITHUB: f"https://{name}.invalid",
        "Global Reader": "Reports Reader",
        "User Administrator": "Directory Readers",
    } | {value: os.environ[variable] for value, variable in case.live_variables.items()}
    own = {
        "user_principal_name": lambda old: f"{name}-{old.partition('@')[0]}@{domain}",
        "user_email_address": lambda _: f"{name}@partner.example",
        "display_name": lambda old: old if old.startswith("CN=") else f"{name}-{old}",
        "user_display_name": lambda old: f"{name}-{old}",
        "password": lambda _: _password(),
        "message": lambda _: None,  # no mail
    }

    def swapped(value):
        if isinstance(value, dict):
            return {key: swapped(item) for key, item in value.items()}
        return [swapped(item) for item in value] if isinstance(value, list) else substitutes.get(value, value)

    def rewritten(inputs):
        return {key: own[key](value) if key in own else swapped(value) for key, value in inputs.items()}

    program = {key: it.edited(**rewritten(it.inputs)) for key, it in (case.program | _extras()).items()}
    edit = rewritten(case.changes)
    needed = {*case.program, *(ref.name for ref in refs_in([program["it"].inputs, edit]))}
    needed |= {dependency for key in needed for dependency in program[key].dependencies}
    return LiveCase({key: program[key] for key in program if key in needed}, edit)


def _extras():
    """In place of what the simulator's tenant holds. Nobody can sign in as these users."""
    users = {
        who: declare("User", user_principal_name=who, display_name=who, password="", account_enabled=False)
        for who in ("alice", "bob", "carol")
    }
    return users | {
        "approvers": declare("Group", display_name="approvers"),
        "portal app": declare("Application", display_name="portal", app_roles=[app_role(ROLE_A, "Use")]),
        "portal": declare("ServicePrincipal", client_id=Ref("portal app", "client_id")),
    }
