"""Lets a command's options add to the roles that count as privileged."""

from collections.abc import Sequence
from dataclasses import replace

from entra_provider.access.access_map import Role
from entra_provider.access.grants import Over
from entra_provider.commands.matching import did_you_mean, is_role
from entra_provider.inventory.mapping import Mapper

Roles = dict[tuple[Over, str, str], Role]


def with_privileged(roles: Roles, patterns: Sequence[str]) -> Roles:
    return {
        key: replace(role, is_privileged=True)
        if any(is_role(each, key[2], role.name) for each in patterns)
        else role
        for key, role in roles.items()
    }


async def warn_of_unknown(mapper: Mapper, patterns: Sequence[str]) -> None:
    """A typing mistake would let the role through. It is no error, since a custom Azure role may not have been read."""

    def is_known(pattern: str) -> bool:
        return any(is_role(pattern, key[2], role.name) for key, role in mapper.roles.items())

    for pattern in patterns:
        for over in (Over.ENTRA, Over.AZURE, Over.APPLICATION):
            if not is_known(pattern):
                await mapper.define(over)
        if not is_known(pattern):
            hint = did_you_mean(pattern, (each.name for each in mapper.roles.values()))
            mapper.reader.progress.warning(
                f"--privileged-role: no role that was read matches '{pattern}'.{hint}"
            )
