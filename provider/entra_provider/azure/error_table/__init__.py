"""The one table of errors: what each of Azure's errors means, and whether waiting can help.

The first rule that matches decides. An error that matches none is permanent, because somebody is
watching `pulumi up`. Sources: `azuread#N` and `azurerm#N` are threads of HashiCorp's Terraform providers.
"""

from collections.abc import Awaitable
from typing import TypeVar

from entra_provider.azure.error_table import (
    applications,
    arm,
    certificates,
    conditional_access,
    credentials,
    directory,
    pim,
)
from entra_provider.azure.error_table.arm import NO_SUCH_ROLE as NO_SUCH_ROLE
from entra_provider.azure.error_table.directory import LAST_OWNER as LAST_OWNER
from entra_provider.azure.error_table.pim import LAST_PIM_OWNER as LAST_PIM_OWNER
from entra_provider.azure.error_table.rule import WRONG_ID as WRONG_ID
from entra_provider.azure.error_table.rule import ErrorClass as ErrorClass
from entra_provider.azure.error_table.rule import Rule as Rule
from entra_provider.azure.error_table.rule import V
from entra_provider.azure.errors import NO_REPLY, ApiError

T = TypeVar("T")

ALREADY_THERE = "AlreadyThere"


def already_there(what: str) -> ApiError:
    """For a create that Azure would not refuse, such as an upsert, when it finds the thing there."""
    return ApiError(409, ALREADY_THERE, f"{what} exists")


def not_there(what: str) -> ApiError:
    """For what was looked for in a list, and is not in it."""
    return ApiError(404, "NotThere", f"Azure does not show {what}")


MAY_BE_LAG = (V.MISSING, V.NOT_YET)
MAY_HAVE_LANDED = (V.UNKNOWN, *MAY_BE_LAG)
"""Even a write that was refused for lag has been seen to take effect: azuread#1896."""
PASSING = (V.THROTTLED, V.UNKNOWN, V.BUSY)
"""These say nothing about the thing that was asked for."""
_NOT_AZURE = (
    "That does not look like Azure's answer. Check HTTPS_PROXY, and what else is between you and Azure."
)
_AZURE_FAILED = "Azure keeps failing. If there is no outage, give Microsoft's support the request id."
TABLE = (
    # The request may not have arrived, or its answer did not.
    Rule(
        V.PERMANENT,
        NO_REPLY,
        "NotConnected",
        text="CERTIFICATE_VERIFY_FAILED",
        cure="If a proxy inspects TLS, put its certificate authority in SSL_CERT_FILE and REQUESTS_CA_BUNDLE.",
    ),
    Rule(V.BUSY, NO_REPLY, "NotConnected", briefly=True, cure="Check the network, proxy and certificates."),
    Rule(
        V.BUSY,
        NO_REPLY,
        "NoToken",
        briefly=True,
        cure="Sign-in worked earlier in this run. Check that the credential has not expired, and run it again.",
    ),
    Rule(V.UNKNOWN, NO_REPLY, "BrokenReply", cure=_NOT_AZURE),
    Rule(V.UNKNOWN, NO_REPLY),
    # A web page says nothing of an object. Taking its 404 for "gone" would drop a live grant from state.
    Rule(V.UNKNOWN, 404, text="<html", briefly=True, cure=_NOT_AZURE),
    Rule(V.BUSY, 403, text="<html", briefly=True, cure=_NOT_AZURE),
    Rule(V.BUSY, 429, text="exclusive lock"),  # App Service's lock, in the Azure CLI's recordings
    Rule(V.THROTTLED, 429, cure="Lower --parallel, or look for other clients that share this quota."),
    Rule(V.EXISTS, code=ALREADY_THERE),
    *credentials.RULES,
    *applications.RULES,
    *conditional_access.RULES,
    *certificates.RULES,
    *directory.RULES,
    *pim.RULES,
    *arm.RULES,
    # What the status alone says.
    Rule(V.MISSING, 404, cure=WRONG_ID),
    Rule(
        V.BUSY,
        412,
        briefly=True,
        cure="We set no precondition, so look for another client that is changing it.",
    ),
    Rule(V.FORBIDDEN, 403),
    Rule(
        V.PERMANENT,
        401,
        cure="A new token was refused too. Check that the tenant, the subscription and the cloud belong together.",
    ),
    *(Rule(V.UNKNOWN, status, cure=_AZURE_FAILED) for status in (408, 500, 502, 503, 504)),
)
_OTHERWISE = Rule(V.PERMANENT)


def classify(error: ApiError) -> Rule:
    return next((row for row in TABLE if row.matches(error)), _OTHERWISE)


async def if_readable(read: Awaitable[T]) -> T | None:
    """For a side question that the tenant may be unable to answer: no licence, no permission, no object."""
    try:
        return await read
    except ApiError as error:
        if classify(error).error_class in PASSING:
            raise
        return None
