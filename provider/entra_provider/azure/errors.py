"""What can go wrong: an error from Azure, or a problem that is explained to the user."""

import json
from typing import Any

from entra_provider.azure.exchange import Exchange

NO_REPLY = 0
"""The status of a request whose reply was lost or could not be read."""


class Problem(Exception):
    """A failure whose message names the cause and the cure, and is shown as it is."""


class ApiError(Exception):
    """A request that did not succeed. What that means is for the error table to say."""

    def __init__(self, status: int, code: str, message: str, *, retry_after: float = 0) -> None:
        super().__init__(_text(status, code, message))
        self.status = status
        self.code = code
        self.message = message
        self.retry_after = retry_after
        self.request: Exchange | None = None

    def of(self, request: Exchange) -> "ApiError":
        self.request, request.error = request, self
        return self

    def inferred_from(self, request: Exchange) -> "ApiError":
        """For a failure that we read in the body of a success. Its status is for the error table, and is not shown."""
        if request.status != self.status:
            self.args = (_text(NO_REPLY, self.code, self.message),)
        return self.of(request)


def broken_reply(how: str) -> ApiError:
    return ApiError(NO_REPLY, "BrokenReply", f"the reply {how}")


def _text(status: int, code: str, message: str) -> str:
    heading = f"{status or ''} {code}".strip()
    return f"{heading}: {message}" if message else heading


def code_and_message(body: Any) -> tuple[str, str]:
    """Finds the code and the message in any of the shapes that Azure gives an error."""
    if not isinstance(body, dict):
        return "", " ".join(str(body or "").split())[:300]  # such as a proxy's page
    error = body.get("error", body)
    if not isinstance(error, dict):
        return "", str(error)
    # App Service capitalises its keys.
    code = str(error.get("code") or error.get("Code") or error.get("errorCode") or "")
    message = str(error.get("message") or error.get("Message") or "")
    if code == "UnknownError":
        # Graph wraps PIM's own error, as JSON text, in the message.
        try:
            inner_code, inner_message = code_and_message(json.loads(message))
        except (ValueError, RecursionError):
            return code, message
        return inner_code or code, inner_message or message
    return code, " ".join([message, *(text for text in _details(error) if text not in message)])


def _details(error: dict[str, Any]) -> list[str]:
    """Resource Manager may say only "one or more fields contain incorrect values", and name them in `details`.

    Conditional access says only "malformed or incorrect", and gives the reason in `innerError`.
    """
    details = error.get("details")
    rows = [*(details if isinstance(details, list) else []), error.get("innerError")]
    return [str(row["message"]) for row in rows if isinstance(row, dict) and row.get("message")]
