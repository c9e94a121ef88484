"""The start of an operation that makes requests: who is signed in, where, and how long it may take."""

from entra_provider.azure.errors import Problem
from entra_provider.converge.consistency.polling import Deadline, monotonic
from entra_provider.converge.context import Context
from entra_provider.converge.interfaces import Slow
from entra_provider.converge.permissions import needs_of
from entra_provider.converge.resource import Definition

DEFAULT_TIMEOUT_S = 600
WINDOWS_PER_DEADLINE = 5
"""One operation may wait for several writes in turn, so a longer settle window lengthens the deadline."""


def default_timeout(definition: Definition) -> float:
    return max(DEFAULT_TIMEOUT_S, definition.timeout_s if isinstance(definition, Slow) else 0)


async def begin(definition: Definition, operation: str) -> Deadline:
    context, run = definition.context, definition.context.run
    azure = await run.connect()
    context.caller = await (azure.arm if definition.backend.on_arm else azure.graph).caller()
    refuse_another_tenant(context, context.caller.tenant_id or run.tenant_id)
    context.record.tenant = context.caller.tenant_id or context.record.tenant or run.tenant_id
    context.permissions = needs_of(definition)
    window = run.certainty.settle_s
    default = max(default_timeout(definition), WINDOWS_PER_DEADLINE * window)
    if operation == "refresh":
        # Pulumi has no timeout for a refresh, and it may have to wait out the window.
        default += window
    return Deadline(operation, monotonic(), context.origin.timeouts.get(operation, default))


def refuse_another_tenant(context: Context, tenant_id: str) -> None:
    made_in = context.record.tenant
    if made_in and tenant_id and made_in != tenant_id.lower():
        raise Problem(
            f"{context.origin.name} was made in tenant {made_in}, but the credentials are for tenant "
            f"{tenant_id}. Nothing was changed. Sign in to the first, or select another stack."
        )
