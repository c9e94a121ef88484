"""What the federated credentials of applications and of managed identities have in common."""

from collections.abc import Iterator
from typing import Protocol, TypeVar

from entra_provider.azure.transport import Json
from entra_provider.converge.compare import differences
from entra_provider.converge.model import Model
from entra_provider.converge.part import Grant, Seen, Stranger

DEFAULT_AUDIENCE = "api://AzureADTokenExchange"

M = TypeVar("M", bound=Model)


class Trust(Protocol):
    @property
    def issuer(self) -> str: ...
    @property
    def subject(self) -> str: ...


def trust_key(holder_id: str, issuer: str, subject: str) -> str:
    return f"trust:{holder_id.lower()}:{issuer}:{subject}"


def strange_trust(holder_id: str, name: str, properties: Json) -> Stranger:
    key = trust_key(holder_id, properties["issuer"], properties.get("subject") or "")
    return Stranger(f"federated credential '{name}'", key)


class FederatedCredential(Grant[M]):
    """Both its name and its issuer with its subject are unique within what holds it."""

    on_destroy = "Removed, with a warning if an identical credential existed before the stack adopted it."
    naming_fields = ("issuer", "subject")

    @property
    def holder_id(self) -> str:
        raise NotImplementedError

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def trust(self) -> Trust:
        raise NotImplementedError

    async def credentials(self) -> dict[str, Seen]:
        """All that the holder has, by name in lower case. There are at most twenty."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        return f"{self.holder_id}/federatedIdentityCredentials/{self.name}".lower()

    @property
    def label(self) -> str:
        return f"the federated credential '{self.name}' of {self.holder_id}"

    @property
    def parent(self) -> str:
        return self.holder_id.lower()

    def claims(self) -> Iterator[str]:
        yield self.key
        yield trust_key(self.holder_id, self.trust.issuer, self.trust.subject)

    async def observe(self) -> Seen | None:
        return (await self.credentials()).get(self.name.lower())

    async def obstacle(self) -> str | None:
        seen = await self.observe()
        is_theirs = seen and differences(
            {"issuer": self.trust.issuer, "subject": self.trust.subject}, seen.values
        )
        return f"{self.label} exists, and trusts somebody else" if is_theirs else None

    async def objection(self) -> str | None:
        trust = {"issuer": self.trust.issuer, "subject": self.trust.subject}
        for name, seen in (await self.credentials()).items():
            wrong = differences(trust, seen.values)
            if name == self.name.lower() and wrong:
                return f"a credential of that name trusts somebody else: {'; '.join(map(str, wrong))}"
            if name != self.name.lower() and not wrong:
                return f"the credential '{name}' already has this issuer and subject"
        return None
