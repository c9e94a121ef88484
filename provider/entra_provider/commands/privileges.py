"""Lets a command's options add to the roles that count as privileged."""

from collections.abc import Sequence
from dataclasses import replace

from entra_provider.access.access_map import Role
from entra_provider.access.grants import Over
from entra_provider.commands.matching import is_role

Roles = dict[tuple[Over, str, str], Role]


def with_privileged(roles: Roles, patterns: Sequence[str]) -> Roles:
    return {
        key: replace(role, is_privileged=True)
        if any(is_role(each, key[2], role.name) for each in patterns)
        else role
        for key, role in roles.items()
    }
