"""The shared specimens, rewritten to name only what they make themselves, and to give nobody any access."""

import os
import secrets

from entra_sim import seed
from entra_sim.arm import fixed
from tests.support.program import Ref, declare, refs_in
from tests.support.specimens import GITHUB, ROLE_A, SPECIMENS, Specimen, app_role

NEEDS = {
    "DirectoryRoleManagementPolicy": {"Global Reader": "ENTRA_LIVE_POLICY_ROLE"},
    "IdentityAttachment": {fixed.VIRTUAL_MACHINE: "ENTRA_LIVE_HOST_ID"},
    "ApiManagementNetwork": {
        fixed.API_MANAGEMENT: "ENTRA_LIVE_APIM_ID",
        fixed.SUBNET: "ENTRA_LIVE_SUBNET_ID",
    },
}
"""What no test can make for itself, and the variable that offers one for it to change."""

CHECK = Specimen(
    {
        "identity": declare(
            "UserAssignedIdentity", resource_group_name=fixed.RESOURCE_GROUP_NAME, tags={"a": "1"}
        ),
        "it": declare(
            "ResourceCheck", resource_id=Ref("identity"), api_version="2024-11-30", expect={"tags.a": "1"}
        ),
    },
    {"expect": {"properties.principalId": Ref("identity", "principal_id")}},
)


def _password():
    return f"aA1-{secrets.token_urlsafe(24)}"


def live_specimen(kind, name, domain, subscription):
    """`name` is unique. It begins the name of every object, and is the name of the resource group."""
    specimen = CHECK if kind == "ResourceCheck" else SPECIMENS[kind]
    stand_ins = {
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
    } | {value: os.environ[variable] for value, variable in NEEDS.get(kind, {}).items()}
    own = {
        "user_principal_name": lambda old: f"{name}-{old.partition('@')[0]}@{domain}",
        "user_email_address": lambda _: f"{name}@partner.example",
        "display_name": lambda old: f"{name}-{old}",
        "user_display_name": lambda old: f"{name}-{old}",
        "password": lambda _: _password(),
        "message": lambda _: None,  # no mail
    }

    def swapped(value):
        if isinstance(value, dict):
            return {key: swapped(item) for key, item in value.items()}
        return [swapped(item) for item in value] if isinstance(value, list) else stand_ins.get(value, value)

    def rewritten(inputs):
        return {key: own[key](value) if key in own else swapped(value) for key, value in inputs.items()}

    program = {key: it.edited(**rewritten(it.inputs)) for key, it in (specimen.program | _extras()).items()}
    edit = rewritten(specimen.edit)
    needed = {*specimen.program, *(ref.name for ref in refs_in([program["it"].inputs, edit]))}
    needed |= {dependency for key in needed for dependency in program[key].dependencies}
    return Specimen({key: program[key] for key in program if key in needed}, edit)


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
