"""Serves a simulator over TLS on a loopback port, from a thread of the calling process."""

import asyncio
import os
import socket
import ssl
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import trustme

from entra_sim import environment
from entra_sim.connection import Connection
from entra_sim.core.profile import Profile
from entra_sim.simulator import Faults, Simulator

_BACKLOG = 1024


@dataclass(frozen=True)
class Server:
    sim: Simulator
    ca_file: Path
    folder: Path
    """Contains the certificate and Pulumi's throwaway state. It is removed when the server stops."""

    @property
    def url(self) -> str:
        return self.sim.url

    @cached_property
    def env(self) -> dict[str, str]:
        """The complete environment for a child process. Installs the Pulumi engine if there is none."""
        return environment.for_child(self.sim, self.ca_file, self.folder, os.environ)


@contextmanager
def serve(
    profile: str | Profile = "laggy",
    seed: int = 0,
    faults: Faults | None = None,
    port: int = 0,
    clock: Callable[[], float] = time.time,
) -> Iterator[Server]:
    """Runs a fresh tenant for the length of the block, by default on a free port."""
    with (
        tempfile.TemporaryDirectory(prefix="entra-sim-", ignore_cleanup_errors=True) as folder,
        socket.create_server(("127.0.0.1", port), backlog=_BACKLOG) as listener,
    ):
        sim = Simulator(profile, seed, clock, faults, url=f"https://127.0.0.1:{listener.getsockname()[1]}")
        ca_file = Path(folder, "ca.pem")
        with _running(sim, listener, _tls(ca_file)):
            yield Server(sim, ca_file, Path(folder))


def _tls(ca_file: Path) -> ssl.SSLContext:
    """A new authority each time. Its key is never written down, so nobody can use it after the run."""
    authority = trustme.CA(organization_name="entra-sim")
    authority.cert_pem.write_to_path(str(ca_file))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "localhost").configure_cert(context)
    return context


@contextmanager
def _running(sim: Simulator, listener: socket.socket, tls: ssl.SSLContext) -> Iterator[None]:
    loop = asyncio.new_event_loop()
    stopping = asyncio.Event()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(_accept_until(stopping, sim, listener, tls))

    # The socket already listens, so a client that connects before the loop is up just waits its turn.
    thread = threading.Thread(target=run, name="entra-sim", daemon=True)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(stopping.set)
        thread.join()


async def _accept_until(
    stopping: asyncio.Event, sim: Simulator, listener: socket.socket, tls: ssl.SSLContext
) -> None:
    transports: set[asyncio.Transport] = set()

    def connect() -> Connection:
        return Connection(sim, transports)

    server = await asyncio.get_running_loop().create_server(connect, sock=listener, ssl=tls, backlog=_BACKLOG)
    await stopping.wait()
    server.close()
    for transport in list(transports):
        transport.abort()
    await asyncio.sleep(0)  # lets the aborted transports close their sockets
