"""What the federated credentials of applications and of managed identities have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, ClassVar, Protocol

from pydantic import Field

from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import ChecksCreate
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.converge.resource import Observation
from entra_provider.resources.fields import Url
from entra_provider.values.compare import Difference, differences
from entra_provider.values.model import IN_KEY

Issuer = Annotated[Url, IN_KEY]
Subject = Annotated[str, Field(min_length=1, max_length=600), IN_KEY]

DEFAULT_AUDIENCE = "api://AzureADTokenExchange"


class Trust(Protocol):
    @property
    def issuer(self) -> str: ...
    @property
    def subject(self) -> str: ...


def trust_key(parent_id: str, issuer: str, subject: str) -> str:
    return f"trust:{parent_id.lower()}:{issuer}:{subject}"


def undeclared_trust(parent_id: str, name: str, properties: Json) -> UndeclaredLink:
    """A flexible credential has an expression, which only beta shows, in place of its subject."""
    expression = (properties.get("claimsMatchingExpression") or {}).get("value")
    key = trust_key(parent_id, properties["issuer"], properties.get("subject") or expression or "")
    return UndeclaredLink(f"federated credential '{name}'", key)


class FederatedCredential(Grant, ChecksCreate):
    """Both its name and its issuer with its subject are unique within its application or identity."""

    ownership = Adopted(
        on_destroy="Removed, with a warning if an identical credential existed before the stack adopted it."
    )

    subject_input: ClassVar[str] = "subject"
    """The input that `trust.subject` comes from."""

    @property
    @abstractmethod
    def parent_id(self) -> str: ...

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def trust(self) -> Trust: ...

    @abstractmethod
    async def credentials(self) -> dict[str, Observation]:
        """All that the parent has, by name in lower case. There are at most twenty."""

    @property
    def key(self) -> str:
        return f"{self.parent_id}/federatedIdentityCredentials/{self.name}".lower()

    @property
    def label(self) -> str:
        return f"the federated credential '{self.name}' of {self.parent_id}"

    @property
    def write_lock_key(self) -> str:
        return self.parent_id.lower()

    def claims(self) -> Iterator[str]:
        yield self.key
        yield trust_key(self.parent_id, self.trust.issuer, self.trust.subject)

    async def observe(self) -> Observation | None:
        return (await self.credentials()).get(self.name.lower())

    def _other_trust(self, observed: Observation) -> list[Difference]:
        return differences(
            {"issuer": self.trust.issuer, self.subject_input: self.trust.subject}, observed.values
        )

    async def obstacle(self) -> str | None:
        if self.key in self.context.run.claims.outgoing:
            return None  # it is the one that this replaces
        observed = await self.observe()
        is_theirs = observed and self._other_trust(observed)
        return f"{self.label} exists, and trusts somebody else" if is_theirs else None

    async def why_not_adoptable(self) -> str | None:
        for name, observed in (await self.credentials()).items():
            wrong = self._other_trust(observed)
            if name == self.name.lower() and wrong:
                return f"a credential of that name trusts somebody else: {'; '.join(map(str, wrong))}"
            if name != self.name.lower() and not wrong:
                return f"the credential '{name}' already has this issuer and {self.subject_input}"
        return None
