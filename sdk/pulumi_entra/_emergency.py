"""Gives each conditional access policy the program's emergency accounts, so that none can forget them.

They become the policy's `emergency_accounts`. The engine then also writes the policy after the accounts are ready,
deletes it before them, and checks it again when one is added.
"""

from dataclasses import dataclass, field
from typing import Any

import pulumi

from pulumi_entra._per_program import once_per_program

_POLICY, _ARGUMENT = "ConditionalAccessPolicy", "emergency_accounts"


@dataclass
class _Program:
    accounts: dict[str | None, list[pulumi.Output[str]]] = field(default_factory=dict)
    """By the name of their provider, since another provider may be for another tenant."""
    first_policies: dict[str | None, str] = field(default_factory=dict)


@once_per_program
def _program() -> _Program:
    return _Program()


def policy_declared_with(provider: str | None) -> str | None:
    """The title of a policy that it is too late to guard."""
    return _program().first_policies.get(provider)


def declare(provider: str | None, accounts: list[pulumi.Output[str]]) -> None:
    _program().accounts.setdefault(provider, []).extend(accounts)


def add_to(inputs: dict[str, Any], kind: str, title: str, provider: str | None) -> None:
    if kind != _POLICY:
        return
    program, given = _program(), inputs[_ARGUMENT]
    program.first_policies.setdefault(provider, title)
    if not (accounts := program.accounts.get(provider)):
        if program.accounts and given is None:
            pulumi.log.warn(
                f"{title} has another provider than the program's EmergencyAccess, and is not checked against it. "
                f"If the tenant is the same, pass its account_ids as {_ARGUMENT}. If not, pass {_ARGUMENT}=[]."
            )
    elif given is None or isinstance(given, list | tuple):
        # As a list of Outputs, so that a preview knows of an account even if it does not know its id.
        inputs[_ARGUMENT] = [*(given or ()), *accounts]
    else:
        inputs[_ARGUMENT] = pulumi.Output.from_input(given).apply(
            lambda ids: (
                pulumi.Output.from_input([*ids, *accounts]) if isinstance(ids, list) else ids or accounts
            )
        )
