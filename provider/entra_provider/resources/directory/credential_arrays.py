"""The certificates and secrets of an application or a service principal, as arrays that resources share."""

import base64
import contextlib
import re
from dataclasses import dataclass
from typing import Any

from entra_provider.azure.transport import Json
from entra_provider.converge.consistency.sharing import SharedEndpoint
from entra_provider.converge.program.stack import Snapshot
from entra_provider.converge.state.memory import Memory
from entra_provider.endpoints.directory import SERVICE_PRINCIPALS
from entra_provider.values.model import Values
from entra_provider.values.slots import Slot

KEYS, PASSWORDS = "keyCredentials", "passwordCredentials"

_THUMBPRINT = re.compile(r"[0-9A-Fa-f]{40}")

SHARED_SERVICE_PRINCIPALS = SharedEndpoint(SERVICE_PRINCIPALS, sendable=dict)


@dataclass
class SigningMemory(Memory):
    key_identifier: str | None = None
    """The `customKeyIdentifier` of a signing certificate's three entries."""


def stored_identifiers(snapshot: Snapshot | None) -> set[str]:
    memories = snapshot.memories(SigningMemory) if snapshot else []
    return {memory.key_identifier for memory in memories if memory.key_identifier}


class Credential(Slot):
    """Graph refuses any change to a credential, so one that a read shows goes back exactly as it was read."""

    def put(self, raw: Values, value: Any) -> None:
        if value is None or self.value_in(raw) is None:
            super().put(raw, value)


def with_id(array: str, key_id: str) -> Credential:
    return Credential((array,), key_id.lower(), "keyId")


def with_identifier(array: str, identifier: str) -> Credential:
    """All the entries of one signing certificate."""
    return Credential((array,), identifier.lower(), "customKeyIdentifier")


def thumbprint_in(identifier: str | None) -> str | None:
    """Unless a client has chosen it, a `customKeyIdentifier` is the thumbprint: in hex, in base64, or in both."""
    spellings = [identifier or ""]
    with contextlib.suppress(ValueError):
        decoded = base64.b64decode(spellings[0], validate=True)
        spellings += [decoded.hex(), decoded.decode()] if decoded.isascii() else [decoded.hex()]
    return next((each.upper() for each in spellings if _THUMBPRINT.fullmatch(each)), None)


def dates_of(entry: Json) -> Values:
    return {"start_date": entry["startDateTime"], "end_date": entry["endDateTime"]}
