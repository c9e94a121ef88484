"""Parts that are a whole property of an application. Their removal empties it."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal

from entra_provider.azure.transport import Json
from entra_provider.endpoints.codec import LOCAL, Wire, from_wire, on_wire, to_wire
from entra_provider.resources.directory import application_arrays as arrays
from entra_provider.resources.directory import application_uris as uris
from entra_provider.resources.directory.application_inputs import OptionalClaim
from entra_provider.resources.directory.parts.base import ApplicationPart, PartInputs
from entra_provider.resources.fields import ObjectIds, Texts
from entra_provider.values.compare import Path, put
from entra_provider.values.model import FIXED, Values
from entra_provider.values.protections import WHILE_FALSE
from entra_provider.values.slots import Edits, Slot


class _Setting(ApplicationPart):
    noun: ClassVar[str]

    @property
    @abstractmethod
    def path(self) -> Path: ...

    @property
    def slot(self) -> Slot:
        return Slot(self.path)

    @property
    def label(self) -> str:
        return f"the {self.noun} of application {self.parent_id}"

    def desired(self) -> Values:
        return on_wire(self.inputs)

    def is_present(self, value: Any) -> bool:
        return any(self.decode(value).values())

    @property
    def may_be_empty(self) -> bool:
        declared = (on_wire(each) for each in (self.inputs, self.previous) if each is not None)
        return not all(any(values.values()) for values in declared)


class _OneValue(_Setting):
    """It has one input beside those that say where it is."""

    def encode(self, current: Any) -> Any:
        (value,) = self.desired().values()
        return value

    def decode(self, value: Any) -> Values:
        (name,) = self.desired()
        return {name: value or []}

    def when_removed(self) -> Any:
        return []


class ApplicationRedirectUrisInputs(PartInputs):
    type: Annotated[Literal["Web", "SPA", "PublicClient"], FIXED, LOCAL]
    """The platform."""
    redirect_uris: Texts
    """All the places where that platform's tokens may be sent."""


class ApplicationRedirectUris(_OneValue):
    """All the redirect URIs of one platform. They can come from a site that itself needs the client id."""

    inputs: ApplicationRedirectUrisInputs

    _cleared_default: str | None = None

    @property
    def path(self) -> Path:
        return arrays.REDIRECT_URIS.get(self.inputs.type, (self.inputs.type, "redirectUris"))

    @property
    def label(self) -> str:
        return f"the {self.inputs.type} redirect URIs of application {self.parent_id}"

    async def first_step(self, current: list[str] | None, wanted: list[str]) -> Edits | None:
        if set(current or ()) <= set(wanted):
            return None
        body: Json = {}
        put(body, self.path, wanted)
        if not (default := uris.default_that_goes(await self.read(uris.DEFAULT, *uris.PLATFORMS), body)):
            return None
        if default != self._cleared_default:
            self._cleared_default = default
            self.context.report.warning(uris.default_was_cleared(f"application {self.parent_id}", default))
        return {Slot((uris.DEFAULT,)): None}


class ApplicationKnownClientsInputs(PartInputs):
    known_client_ids: ObjectIds
    """The client ids of all the applications whose consent covers this one too."""


class ApplicationKnownClients(_OneValue):
    """All the known clients of an application."""

    inputs: ApplicationKnownClientsInputs
    path, noun = arrays.KNOWN_CLIENTS, "known clients"


class ApplicationFallbackPublicClientInputs(PartInputs):
    enabled: Annotated[bool, WHILE_FALSE] = False
    """Treat the application as a public client when a flow does not say."""


class ApplicationFallbackPublicClient(_OneValue):
    """Whether an application can use the flows of a public client, such as the device code flow."""

    inputs: ApplicationFallbackPublicClientInputs
    path, noun = arrays.FALLBACK_PUBLIC_CLIENT, "public client switch"

    def decode(self, value: bool | None) -> Values:
        return {"enabled": bool(value)}

    def when_removed(self) -> None:
        return None


class ApplicationOptionalClaimsInputs(PartInputs):
    access_tokens: Annotated[list[OptionalClaim], Wire("accessToken")] = []  # noqa: RUF012
    """All the claims that are added to access tokens."""
    id_tokens: Annotated[list[OptionalClaim], Wire("idToken")] = []  # noqa: RUF012
    """All that are added to ID tokens."""
    saml2_tokens: Annotated[list[OptionalClaim], Wire("saml2Token")] = []  # noqa: RUF012
    """All that are added to SAML tokens."""


class ApplicationOptionalClaims(_Setting):
    """All the optional claims of an application."""

    inputs: ApplicationOptionalClaimsInputs
    path, noun = arrays.OPTIONAL_CLAIMS, "optional claims"

    def encode(self, current: Json | None) -> Json:
        return to_wire(self.Inputs, self.desired())

    def decode(self, value: Json | None) -> Values:
        return {name: claims or [] for name, claims in from_wire(self.Inputs, value or {}).items()}

    def when_removed(self) -> Json:
        return to_wire(self.Inputs, {name: [] for name in self.desired()})
