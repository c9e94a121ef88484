"""The start of an operation that makes requests: who is signed in, where, and how long it may take."""

from entra_provider.azure.deadline import Deadline, monotonic
from entra_provider.azure.errors import Problem
from entra_provider.converge.context import Context
from entra_provider.converge.interfaces import Slow
from entra_provider.converge.permissions import needs_of
from entra_provider.converge.resource import Definition

DEFAULT_TIMEOUT_S = 600
WINDOWS_PER_DEADLINE = 5
"""One operation may wait for several writes in turn, so a longer settle window lengthens the deadline."""


class TwoSignIns(Problem):
    """Even a preview stops for it."""


def default_timeout(definition: Definition) -> float:
    return max(DEFAULT_TIMEOUT_S, definition.timeout_s if isinstance(definition, Slow) else 0)


async def begin(definition: Definition, operation: str) -> Deadline:
    context, run = definition.context, definition.context.run
    azure = await run.connect()
    context.caller = await (azure.arm if definition.backend.on_arm else azure.graph).caller()
    refuse_another_tenant(context, context.caller.tenant_id or run.tenant_id)
    context.record.tenant = context.caller.tenant_id or context.record.tenant or run.tenant_id
    _refuse_another_sign_in(context, azure.subscription_id)
    context.permissions = needs_of(definition)
    window = run.certainty.settle_s
    default = max(default_timeout(definition), WINDOWS_PER_DEADLINE * window)
    if operation == "refresh":
        # It may have to wait out the window first.
        default += window
    return Deadline(operation, monotonic(), context.timeouts.get(operation, default))


def refuse_another_tenant(context: Context, tenant_id: str) -> None:
    made_in = context.record.tenant
    if not (made_in and tenant_id) or made_in == tenant_id.lower():
        return
    cure = "Sign in to the first, or select another stack."
    if context.run.provider or context.origin.provider:
        cure = "Give it a provider for the first. To move it, also give it a new name, and no alias."
    raise Problem(
        f"{context.origin.name} was made in tenant {made_in}, but the credentials are for tenant "
        f"{tenant_id}. Nothing was changed. {cure}"
    )


def _refuse_another_sign_in(context: Context, subscription_id: str) -> None:
    """Look-ups run in the program's process. If that loads a `.env` file, it has variables that we lack."""
    theirs = context.run.stack.manifest().looked_up_in.get(context.run.provider, ("", ""))
    ours = (context.record.tenant, subscription_id)
    for noun, read, written in zip(("tenant", "subscription"), theirs, ours, strict=True):
        if read and written and read.lower() != written.lower():
            raise TwoSignIns(
                f"The program's look-ups read {noun} {read}, but its resources would be written to {noun} "
                f"{written}. The program and the `pulumi` command have different ARM_* variables. "
                "Set them before `pulumi` starts, or use the stack's config or an entra.Provider."
            )
