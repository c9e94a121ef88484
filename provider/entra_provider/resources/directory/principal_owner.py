"""Writes to a service principal by a caller who can manage only what it owns."""

import contextlib
from collections.abc import AsyncIterator

from entra_provider.azure.deadline import monotonic
from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.error_table.applications import NEW_OWNER
from entra_provider.azure.errors import ApiError
from entra_provider.converge.resource import Resource
from entra_provider.resources.directory.application_owners import depends_on_owning


@contextlib.asynccontextmanager
async def as_owner_of_principal(resource: Resource) -> AsyncIterator[None]:
    """Like `as_owner`. A service principal does not show its age, so a 403 is final only after a settle window."""
    try:
        yield
    except ApiError as error:
        context = resource.context
        may_pass = classify(error).error_class is ErrorClass.FORBIDDEN and depends_on_owning(context)
        if may_pass and monotonic() - context.began < context.run.certainty.settle_s:
            raise ApiError(error.status, NEW_OWNER, error.message) from error
        raise
