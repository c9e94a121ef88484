"""Hands `pulumi-entra plan` what the engine gives each provider process during its preview.

The preview's own output hides secrets, so with that alone `plan` could neither compare a secret input nor sign in
as a provider that has a secret argument. Nothing is written to a file: the messages go over a socket in a folder
of this user's alone, to a listener that must prove that it has the key.
"""

import contextlib
import json
import secrets
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from typing import Any

from entra_provider.azure.settings import Settings

Values = dict[str, Any]
"""Not that of `values/model.py`: every program imports this module, and must not wait for pydantic."""

VARIABLE = "ENTRA_PLAN_RELAY"


class Relay:
    """The end that the provider and the program have."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        key, self._address = environ[VARIABLE].split(" ", 1)
        self._key = key.encode()

    def checked(self, urn: str, props: Values, settings: Settings) -> None:
        self._send({"urn": urn, "props": props, "settings": vars(settings)})

    def diffed(self, urn: str, state: Values) -> None:
        self._send({"urn": urn, "state": state})

    def skipped(self, place: str) -> None:
        self._send({"skipped": place})

    def _send(self, message: Values) -> None:
        with Client(self._address, authkey=self._key) as connection:
            connection.send_bytes(json.dumps(message).encode())


@dataclass
class Heard:
    props: Values = field(repr=False)
    settings: Settings
    state: Values | None = field(default=None, repr=False)
    """What it was compared with: under `--refresh`, that is newer than the stored state."""


@contextlib.contextmanager
def listening(heard: dict[str, Heard], skipped: set[str]) -> Iterator[dict[str, str]]:
    """Gives the variables for the preview, fills `heard` by URN, and `skipped` with the places of callbacks."""
    key = secrets.token_hex()
    with Listener(authkey=key.encode(), backlog=128) as listener:
        thread = threading.Thread(target=_listen, args=(listener, heard, skipped), daemon=True)
        thread.start()
        variables = {VARIABLE: f"{key} {listener.address}"}
        try:
            yield variables
        finally:
            Relay(variables)._send({})
            thread.join()


def _listen(listener: Listener, heard: dict[str, Heard], skipped: set[str]) -> None:
    while True:
        with contextlib.suppress(OSError, EOFError, AuthenticationError), listener.accept() as connection:
            if not (message := json.loads(connection.recv_bytes())):
                return
            if "skipped" in message:
                skipped.add(message["skipped"])
                continue
            earlier = heard.get(message["urn"])
            if "props" in message:
                # A replacement is checked a second time, after its diff.
                state = earlier.state if earlier else None
                heard[message["urn"]] = Heard(message["props"], Settings(**message["settings"]), state)
            elif earlier and earlier.state is None:  # a diff before the check is a refresh's
                earlier.state = message["state"]
