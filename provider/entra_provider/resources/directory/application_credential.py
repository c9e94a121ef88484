from typing import Annotated

from pydantic import Field

from entra_provider.azure.error_table import not_there
from entra_provider.azure.needs import Needs
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import LOCAL, Wire, from_wire, on_wire, to_wire
from entra_provider.endpoints.directory import APPLICATION_TRUSTS, APPLICATIONS
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.application_owners import ADMINISTRATOR, MANAGE_ALL, as_owner
from entra_provider.resources.federation import DEFAULT_AUDIENCE, FederatedCredential, Issuer, Subject, Trust
from entra_provider.resources.fields import ObjectId, at_most, matching
from entra_provider.values.model import FIXED, Model, Values


class TrustInputs(Model):
    application_id: Annotated[ObjectId, FIXED, LOCAL]
    """The object id of the application, not its client id."""
    display_name: Annotated[
        str,
        matching(r"[A-Za-z0-9_.~-]{1,120}", "up to 120 ASCII letters, digits and .~-_"),
        FIXED,
        Wire("name"),
    ]
    """A name that is unique within the application."""
    issuer: Issuer
    """The identity provider, such as `https://token.actions.githubusercontent.com`."""


class ApplicationFederatedIdentityCredentialInputs(TrustInputs):
    subject: Subject
    """Who, at that provider, may sign in as the application. Letter case counts."""
    audiences: Annotated[list[str], Field(min_length=1, max_length=1)] = [DEFAULT_AUDIENCE]  # noqa: RUF012
    """The one audience that the provider's token must have."""
    description: Annotated[str, at_most(600)] | None = None
    """What it is for."""


class ApplicationFederatedIdentityCredentialOutputs(Model):
    credential_id: Annotated[str, Wire("id")]
    """Its id within the application."""


class ApplicationTrust(FederatedCredential):
    """An ordinary or a flexible federated credential. An application has both in one collection."""

    inputs: TrustInputs
    Outputs = ApplicationFederatedIdentityCredentialOutputs
    permissions = Needs(MANAGE_ALL, user_role=ADMINISTRATOR)
    endpoint = APPLICATION_TRUSTS

    @property
    def parent_id(self) -> str:
        return self.inputs.application_id

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.parent_id,)

    @property
    def name(self) -> str:
        return self.inputs.display_name

    @property
    def _credentials(self) -> Collection:
        return self.endpoint.under(APPLICATIONS, self.parent_id)

    def desired(self) -> Values:
        return {name: value for name, value in on_wire(self.inputs).items() if name != "display_name"}

    async def credentials(self) -> dict[str, Observation]:
        return {
            raw["name"].lower(): Observation(from_wire(self.Inputs, raw), from_wire(self.Outputs, raw), raw)
            for raw in await self._credentials.list(self.graph)
        }

    async def create(self) -> None:
        async with as_owner(self, application_id=self.parent_id):
            await self._credentials.create(self.graph, to_wire(self.Inputs, on_wire(self.inputs)))

    async def update(self, observed: Observation, changes: Values) -> None:
        async with as_owner(self, application_id=self.parent_id):
            await self._credentials.patch(self.graph, observed.raw["id"], to_wire(self.Inputs, changes))

    async def remove(self) -> None:
        if (observed := await self.observe()) is None:
            raise not_there(self.label)
        async with as_owner(self, application_id=self.parent_id):
            await self._credentials.delete(self.graph, observed.raw["id"])


class ApplicationFederatedIdentityCredential(ApplicationTrust):
    """Lets a workload elsewhere sign in as an application, without a secret."""

    inputs: ApplicationFederatedIdentityCredentialInputs

    @property
    def trust(self) -> Trust:
        return self.inputs
