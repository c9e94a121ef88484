"""What the resources of one provider share during one `pulumi up`, `refresh` or `destroy`."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from entra_provider.azure.deadline import Slots
from entra_provider.azure.session import Azure
from entra_provider.converge.consistency.pacing import Certainty, Pacing
from entra_provider.converge.consistency.sharing import SharedObject
from entra_provider.converge.program.claims import Claims
from entra_provider.converge.program.stack import StackView
from entra_provider.converge.resource import Definition, Kind, Resource
from entra_provider.converge.secrecy import Mask
from entra_provider.endpoints.read_ahead import ReadAhead


class Run(Pacing):
    def __init__(
        self,
        connect: Callable[[], Awaitable[Azure]],
        definitions: Callable[[str], type[Definition]],
        *,
        stack: StackView | None = None,
        tenant_id: str = "",
        provider: str = "",
        certainty: Certainty | None = None,
        secrets: Sequence[str] = (),
        seed: int | None = None,
    ) -> None:
        super().__init__(certainty, seed)
        self._connect = connect
        self._connecting: asyncio.Future[Azure] | None = None
        self.definitions = definitions
        """Gives the class of a resource or a look-up, by its name."""
        self.stack = stack or StackView()
        self.tenant_id = tenant_id
        """The tenant that the settings name, if they do. It is known without a request."""
        self.provider = provider
        """The name of the explicit provider that this process is."""
        self.secrets = secrets
        """The credentials, which no message may show."""
        self.mask = Mask(secrets)
        """Every resource's secrets, for the log: a delete also asks about the resource that will replace it."""
        self.claims = Claims()
        self.read_ahead = ReadAhead()
        self.locks: defaultdict[str, Slots] = defaultdict(Slots)
        self.removed: set[str] = set()
        """The keys and object ids of what this run has removed."""
        self.made: set[str] = set()
        """The ids of the objects that it has made."""
        self.found_gone: set[str] = set()
        """The keys of grants that its refresh found revoked."""
        self.said: set[str] = set()
        """The warnings that one run gives only once."""
        self.busy_until: dict[str, float] = {}
        """By key, when this run finished writing a resource. It is infinity during the write."""
        self.shared_objects: dict[str, SharedObject] = {}
        """By id, the objects whose arrays it has written."""
        self.writing_to: dict[str, SharedObject] = {}
        """By URN, the one of those that a resource is at work on."""
        self.cache: dict[str, Any] = {}
        """Answers that stay true for the whole run, such as the id that a role's name stands for."""

    def write_lock(self, key: str) -> Slots:
        return self.locks[f"writes to {key}"]

    def kind(self, name: str) -> Kind:
        definition = self.definitions(name)
        assert issubclass(definition, Resource)
        return definition

    async def connect(self) -> Azure:
        if self._connecting is None or (self._connecting.done() and self._connecting.exception()):
            self._connecting = asyncio.ensure_future(self._connect())
        return await asyncio.shield(self._connecting)

    async def close(self) -> None:
        if self._connecting and self._connecting.done() and not self._connecting.exception():
            await self.azure.close()

    @property
    def azure(self) -> Azure:
        assert self._connecting, "the lifecycle connects before a resource makes a request"
        return self._connecting.result()
