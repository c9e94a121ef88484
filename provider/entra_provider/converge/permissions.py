"""Which of a resource's permissions the signed-in principal lacks, and what to say after a 403."""

from typing import Any

from entra_provider.azure.error_table import if_readable
from entra_provider.azure.permissions import allowing, covers, may_have
from entra_provider.converge.resource import Resource


async def lacking(resource: Resource[Any]) -> list[str]:
    """Only those that it is certain to lack."""
    if not resource.on_arm:
        caller = resource.context.caller
        return [need for need in resource.needs() if caller and not may_have(caller, need)]
    if not resource.permission_scope:
        return []
    path = f"{resource.permission_scope}/providers/Microsoft.Authorization/permissions"
    roles = await if_readable(resource.arm.list(path, version="2022-04-01"))
    writes = (need for need in resource.needs() if need.endswith("/write"))
    return [need for need in writes if roles is not None and not allowing(roles, need)]


def what_to_grant(resource: Resource[Any]) -> str:
    context = resource.context
    needed, held = context.permissions, context.caller.permissions if context.caller else ()
    if resource.on_arm:
        cure = f"Grant the signed-in principal an Azure role that allows {', '.join(needed)}."
    elif missing := [permission for permission in needed if not covers(held, permission)]:
        cure = f"Grant the signed-in principal the Microsoft Graph permissions {', '.join(missing)}."
    else:
        cure = (
            f"The token has {', '.join(needed)}, so this object takes more: see {context.origin.kind} in the "
            "reference. A role-assignable group takes RoleManagement.ReadWrite.Directory."
        )
    return f"{cure} `pulumi-entra doctor` shows what it has."
