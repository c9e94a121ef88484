from collections.abc import Iterator
from typing import Annotated, Literal

from entra_provider.azure.transport import Json
from entra_provider.endpoints.codec import Wire
from entra_provider.resources.directory.application import ApplicationEntity, RegistrationOutputs
from entra_provider.resources.directory.application_inputs import RegistrationInputs
from entra_provider.values.protections import WHILE_FALSE


class ApplicationRegistrationInputs(RegistrationInputs):
    requested_access_token_version: Annotated[
        Literal[1, 2] | None, Wire("api.requestedAccessTokenVersion", read=lambda version: version or 1)
    ] = None
    """The format of access tokens. For a new application, 2."""
    homepage_url: Annotated[str | None, Wire("web.homePageUrl")] = None
    """The application's home page."""
    logout_url: Annotated[str | None, Wire("web.logoutUrl")] = None
    """Where Entra ID signs a user out."""
    implicit_access_token_issuance_enabled: Annotated[
        bool | None, Wire("web.implicitGrantSettings.enableAccessTokenIssuance"), WHILE_FALSE
    ] = None
    """Whether the implicit flow gives access tokens."""
    implicit_id_token_issuance_enabled: Annotated[
        bool | None, Wire("web.implicitGrantSettings.enableIdTokenIssuance")
    ] = None
    """Whether the implicit flow gives ID tokens."""

    def conflicts(self) -> Iterator[str]:
        if "Personal" in (self.sign_in_audience or "") and self.requested_access_token_version == 1:
            yield "an application for personal accounts needs requested_access_token_version=2"


class ApplicationRegistration(ApplicationEntity):
    """An application without its lists, which resources such as `ApplicationAppRole` declare one by one.

    A principal that may manage only its own applications becomes an owner of a new one, and stays one.
    """

    inputs: ApplicationRegistrationInputs
    Outputs = RegistrationOutputs

    def defaults(self) -> Json:
        return super().defaults() | {"api": {"requestedAccessTokenVersion": 2}}
