from typing import Annotated

from pydantic import Field

from entra_provider.azure.error_table import not_there
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import LOCAL, Wire, from_wire, on_wire, to_wire
from entra_provider.resources.federation import DEFAULT_AUDIENCE, FederatedCredential, Trust
from entra_provider.resources.fields import ObjectId, Url, at_most, matching
from entra_provider.values.model import FIXED, Model, Values


class ApplicationFederatedIdentityCredentialInputs(Model):
    application_id: Annotated[ObjectId, FIXED, LOCAL]
    """The object id of the application, not its client id."""
    display_name: Annotated[
        str,
        matching(r"[A-Za-z0-9_.~-]{1,120}", "up to 120 ASCII letters, digits and .~-_"),
        FIXED,
        Wire("name"),
    ]
    """A name that is unique within the application."""
    issuer: Url
    """The identity provider, such as `https://token.actions.githubusercontent.com`."""
    subject: Annotated[str, Field(min_length=1, max_length=600)]
    """Who, at that provider, may sign in as the application. Letter case counts."""
    audiences: Annotated[list[str], Field(min_length=1, max_length=1)] = [DEFAULT_AUDIENCE]  # noqa: RUF012
    """The one audience that the provider's token must have."""
    description: Annotated[str, at_most(600)] | None = None
    """What it is for."""


class ApplicationFederatedIdentityCredentialOutputs(Model):
    credential_id: str
    """Its id within the application."""


class ApplicationFederatedIdentityCredential(
    FederatedCredential[ApplicationFederatedIdentityCredentialInputs]
):
    """Lets a workload elsewhere sign in as an application, without a secret."""

    Inputs = ApplicationFederatedIdentityCredentialInputs
    Outputs = ApplicationFederatedIdentityCredentialOutputs
    permissions = ("Application.ReadWrite.All",)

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
    def trust(self) -> Trust:
        return self.inputs

    @property
    def _path(self) -> str:
        return f"/v1.0/applications/{self.parent_id}/federatedIdentityCredentials"

    def desired(self) -> Values:
        return {name: value for name, value in on_wire(self.inputs).items() if name != "display_name"}

    async def credentials(self) -> dict[str, Observation]:
        return {
            raw["name"].lower(): Observation(from_wire(self.Inputs, raw), {"credential_id": raw["id"]}, raw)
            for raw in await self.graph.list(self._path)
        }

    async def create(self) -> None:
        await self.graph.send("POST", self._path, to_wire(self.Inputs, on_wire(self.inputs)))

    async def update(self, observed: Observation, changes: Values) -> None:
        await self.graph.send("PATCH", f"{self._path}/{observed.raw['id']}", to_wire(self.Inputs, changes))

    async def remove(self) -> None:
        if (observed := await self.observe()) is None:
            raise not_there(self.label)
        await self.graph.send("DELETE", f"{self._path}/{observed.raw['id']}")
