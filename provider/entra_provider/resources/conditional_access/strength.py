from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field

from entra_provider.azure.error_table import MAY_HAVE_LANDED, ErrorClass, already_there, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.interfaces import ProtectsSignIns
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import Wire
from entra_provider.endpoints.conditional_access import STRENGTHS
from entra_provider.resources.conditional_access.described import Description, KeyedSuffix
from entra_provider.resources.conditional_access.fields import Flags
from entra_provider.resources.conditional_access.listed import ADMINISTRATOR, WRITE, with_name
from entra_provider.resources.directory.probing import ProbedByName
from entra_provider.resources.fields import ExistingId, Name
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.values.model import IN_KEY, Model, Values
from entra_provider.values.protections import while_none_is_added

LONGEST_NAME = 30
_ALONE = (
    "fido2",
    "windowsHelloForBusiness",
    "x509CertificateMultiFactor",
    "x509CertificateSingleFactor",
    "deviceBasedPush",
    "temporaryAccessPassOneTime",
    "temporaryAccessPassMultiUse",
    "federatedMultiFactor",
    "federatedSingleFactor",
    "password",
    "sms",
    "email",
    "qrCodePin",
)
_SECOND = ("microsoftAuthenticatorPush", "softwareOath", "hardwareOath", "sms", "voice")
_PAIRS = (
    *(f"password,{each}" for each in (*_SECOND, "x509CertificateSingleFactor", "x509CertificateMultiFactor")),
    *(f"{each},federatedSingleFactor" for each in _SECOND),
)
_COMBINATIONS = {each: each for each in map(Flags, (*_ALONE, *_PAIRS))}


def _combination(text: str) -> Flags:
    if (known := _COMBINATIONS.get(Flags(text))) is None:
        raise ValueError(
            f"'{text}' is not a combination. Use one of {', '.join(_ALONE)}. Or join password or "
            f"federatedSingleFactor by a comma to one of {', '.join(_SECOND)}"
        )
    return known


class AuthenticationStrengthPolicyInputs(Model):
    display_name: Annotated[Name, IN_KEY]
    """A name that no other strength has."""
    allowed_combinations: Annotated[
        list[Annotated[str, AfterValidator(_combination)]], Field(min_length=1), while_none_is_added()
    ]
    """The ways to sign in that meet it, such as `fido2` or `password,softwareOath`."""
    description: Description | None = None
    """What it is for. An empty text clears it."""
    existing_id: ExistingId = None
    """Take over the custom strength with this id, and make none."""

    def cautions(self) -> Iterator[str]:
        if len(self.display_name) > LONGEST_NAME:
            yield f"Azure may refuse a strength's display_name of over {LONGEST_NAME} characters."


class AuthenticationStrengthPolicyOutputs(Model):
    object_id: Annotated[str, Wire("id")]
    """The id by which policies refer to it."""


class _ByName(KeyedSuffix):
    async def having_the_key(self, entity: GraphEntity) -> list[Json]:
        return with_name(await STRENGTHS.list(entity.graph), self.name(entity))


class AuthenticationStrengthPolicy(ProbedByName, ProtectsSignIns):
    """The ways to sign in that a conditional access policy can demand.

    A change applies at once to every policy that uses the strength. The stack's marker goes at the end of its
    description. For a built-in strength, use `get_authentication_strength_policy`.
    """

    inputs: AuthenticationStrengthPolicyInputs
    Outputs = AuthenticationStrengthPolicyOutputs
    endpoint = STRENGTHS
    ownership = Owned(_ByName())
    permissions = Needs(WRITE, user_role=ADMINISTRATOR)

    _may_have_landed = False

    @classmethod
    async def list_all(cls, graph: Api, *also: str, **query: str) -> list[Observation]:
        listed = await super().list_all(graph, *also, **query)
        return [each for each in listed if each.raw.get("policyType") != "builtIn"]

    @property
    def key(self) -> str:
        return f"authentication strength:{self.inputs.display_name}".lower()

    async def namesakes(self) -> list[str]:
        return [match.id for match in await self._marker().matches(self)]

    async def create(self) -> str:
        """No source has Graph's words for a name that is taken, so any refusal after a lost reply may mean that."""
        try:
            return await super().create()
        except ApiError as error:
            error_class = classify(error).error_class
            if error_class is ErrorClass.PERMANENT and (
                self._may_have_landed or "already exists" in error.message
            ):
                raise already_there(self.label) from None
            self._may_have_landed |= error_class in MAY_HAVE_LANDED
            raise

    async def update(self, observed: Observation, changes: Values) -> None:
        if "allowed_combinations" in changes:
            body = {"allowedCombinations": self.inputs.allowed_combinations}
            await self.graph.send("POST", f"{STRENGTHS.url_of(self.id)}/updateAllowedCombinations", body)
        if others := {name: value for name, value in changes.items() if name != "allowed_combinations"}:
            await super().update(observed, others)
