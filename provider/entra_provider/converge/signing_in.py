"""The start of an operation that makes requests: who is signed in, where, and how long it may take."""

from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.waiting import Deadline, monotonic
from entra_provider.converge.resource import Context, Resource

WINDOWS_PER_DEADLINE = 5
"""One operation may wait for several writes in turn, so a longer settle window lengthens the deadline."""


async def begin(resource: Resource[Any], operation: str) -> Deadline:
    context, run = resource.context, resource.context.run
    azure = await run.connect()
    context.caller = await (azure.arm if resource.on_arm else azure.graph).caller()
    refuse_another_tenant(context, context.caller.tenant_id or run.tenant_id)
    context.record.tenant = context.caller.tenant_id or context.record.tenant or run.tenant_id
    context.permissions = resource.needs()
    window = run.certainty.settle_s
    default = max(resource.timeout_s, WINDOWS_PER_DEADLINE * window)
    if operation == "refresh":
        # It has no timeout of its own, and may have to sit out the window.
        default += window
    return Deadline(operation, monotonic(), context.origin.timeouts.get(operation, default))


def refuse_another_tenant(context: Context, tenant_id: str) -> None:
    made_in = context.record.tenant
    if made_in and tenant_id and made_in != tenant_id.lower():
        raise Problem(
            f"{context.origin.name} was made in tenant {made_in}, but the credentials are for tenant "
            f"{tenant_id}. Nothing was changed. Sign in to the first, or select another stack."
        )
