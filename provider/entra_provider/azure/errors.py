"""What can go wrong: an error from Azure, or a problem that is explained to the user."""

import json
from typing import Any

NO_REPLY = 0
"""The status of a request whose reply was lost or could not be read."""


class Problem(Exception):
    """A failure whose message names the cause and the cure, and is shown as it is."""


class ApiError(Exception):
    """A request that did not succeed. What that means is for the error table to say."""

    def __init__(self, status: int, code: str, message: str, *, retry_after: float = 0) -> None:
        heading = f"{status or ''} {code}".strip()
        super().__init__(f"{heading}: {message}" if message else heading)
        self.status = status
        self.code = code
        self.message = message
        self.retry_after = retry_after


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
