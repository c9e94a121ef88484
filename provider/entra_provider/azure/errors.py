"""What can go wrong: a refusal by Azure, or a problem that is explained to the user."""

import json
from typing import Any

NO_REPLY = 0
"""The status of a request whose reply was lost or could not be read."""


class Problem(Exception):
    """A failure whose message names the cause and the cure, and is shown as it is."""


class Refusal(Exception):
    """A request that did not succeed. What that means is for the error table to say."""

    def __init__(self, status: int, code: str, message: str, *, retry_after: float = 0) -> None:
        super().__init__(f"{status or ''} {code}: {message}".strip())
        self.status = status
        self.code = code
        self.message = message
        self.retry_after = retry_after


def code_and_message(body: Any) -> tuple[str, str]:
    """Finds the code and the message in any of the shapes that Azure gives an error."""
    if not isinstance(body, dict):
        return "", str(body or "")[:300]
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
        except ValueError:
            return code, message
        return inner_code or code, inner_message or message
    return code, message
