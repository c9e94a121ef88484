"""Restrictions on the keys and the certificates that meet an authentication strength."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from entra_provider.azure import ids
from entra_provider.azure.error_table import already_there, not_there
from entra_provider.azure.error_table.conditional_access import (
    COMBINATION_NOT_ALLOWED,
    UNEXPLAINED_CONFIGURATION,
)
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Needs
from entra_provider.azure.spelling import Caseless
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import NamesIds, ProtectsSignIns
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import LOCAL, Wire, from_wire, to_wire
from entra_provider.endpoints.conditional_access import STRENGTHS, configurations_of
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.conditional_access.listed import ADMINISTRATOR, WRITE
from entra_provider.resources.fields import ObjectId, matching
from entra_provider.values.model import FIXED, Model, Values
from entra_provider.values.protections import Protection, while_none_is_added

_WHILE_AS_FEW = Protection(
    lambda before, after: (
        bool(before) and not (after and set(map(Caseless, after)) <= set(map(Caseless, before)))
    )
)
"""An empty list restricts nothing."""


class ConfigurationInputs(Model):
    authentication_strength_policy_id: Annotated[ObjectId, FIXED, LOCAL]
    """The custom strength. Its `allowed_combinations` must have each combination that this restricts."""


class Fido2Inputs(ConfigurationInputs):
    allowed_aaguids: Annotated[
        list[Annotated[str, matching(f"(?i){ids.GUID}", "an AAGUID, which is a GUID", Caseless)]],
        Field(min_length=1),
        Wire("allowedAAGUIDs"),
        while_none_is_added(),
    ]
    """The models of security key that count, by their AAGUIDs."""


class X509Inputs(ConfigurationInputs):
    applies_to_combinations: Annotated[
        list[Literal["x509CertificateSingleFactor", "x509CertificateMultiFactor"]], Field(min_length=1), FIXED
    ]
    """The combinations that it restricts. Each can have one configuration."""
    allowed_issuer_skis: Annotated[
        list[
            Annotated[str, matching("([0-9A-Fa-f]{2})+", "a subject key identifier in hexadecimal", Caseless)]
        ]
        | None,
        Field(max_length=5),
        _WHILE_AS_FEW,
    ] = None
    """The issuers whose certificates count, by their subject key identifiers."""
    allowed_policy_oids: Annotated[
        list[Annotated[str, matching(r"\d+(\.\d+)+", "an OID such as 1.2.3.4")]] | None,
        Field(max_length=5),
        Wire("allowedPolicyOIDs"),
        _WHILE_AS_FEW,
    ] = None
    """The certificate policies that count."""

    def conflicts(self) -> Iterator[str]:
        if not (self.allowed_issuer_skis or self.allowed_policy_oids):
            yield "it restricts nothing. Set allowed_issuer_skis, allowed_policy_oids or both"


class ConfigurationOutputs(Model):
    configuration_id: Annotated[str, Wire("id")]
    """Its id within the strength."""


class Configuration(Grant, NamesIds, ProtectsSignIns):
    """A combination has at most one, so the strength and the combination are its key."""

    inputs: ConfigurationInputs
    Outputs = ConfigurationOutputs
    graph_type: ClassVar[str]
    ownership = Adopted(on_destroy="Removed, so that any key or certificate meets the strength again.")
    permissions = Needs(WRITE, user_role=ADMINISTRATOR)

    @property
    @abstractmethod
    def combinations(self) -> list[str]: ...

    @property
    def _strength_id(self) -> str:
        return self.inputs.authentication_strength_policy_id

    @property
    def _collection(self) -> Collection:
        return configurations_of(self._strength_id)

    def _key_of(self, *combinations: str) -> str:
        return f"{self._strength_id}/combinationConfigurations/{','.join(combinations)}"

    @property
    def key(self) -> str:
        return self._key_of(*self.combinations)

    def claims(self) -> Iterator[str]:
        return iter(dict.fromkeys([self.key, *map(self._key_of, self.combinations)]))

    @property
    def label(self) -> str:
        restricted = " and ".join(self.combinations)
        return f"the restriction on {restricted} of the authentication strength {self._strength_id}"

    def desired(self) -> Values:
        return {
            name: value
            for name, value in self.inputs.declared().items()
            if name not in ConfigurationInputs.model_fields
        }

    async def observe(self) -> Observation | None:
        for raw in await self._collection.list(self.graph):
            if not set(raw.get("appliesToCombinations") or ()).isdisjoint(self.combinations):
                return Observation(from_wire(self.Inputs, raw), from_wire(self.Outputs, raw), raw)
        return None

    async def why_not_ours(self) -> str | None:
        observed = await self.observe()
        theirs = sorted(observed.raw["appliesToCombinations"]) if observed else self.combinations
        return (
            None
            if theirs == self.combinations
            else f"the strength has one restriction on {' and '.join(theirs)}"
        )

    def _body(self) -> Json:
        always = {
            "@odata.type": f"#microsoft.graph.{self.graph_type}",
            "appliesToCombinations": self.combinations,
        }
        return to_wire(self.Inputs, self.desired()) | always

    async def create(self) -> None:
        """No source has Graph's words for a second configuration or a wrong combination, so reads explain a 400."""
        try:
            await self._collection.create(self.graph, self._body())
        except ApiError as error:
            if error.status not in (400, 409):
                raise
            if await self.observe():
                raise already_there(self.label) from None
            allowed = (await STRENGTHS.get(self.graph, self._strength_id))["allowedCombinations"]
            if lacking := [each for each in self.combinations if each not in allowed]:
                raise ApiError(
                    400, COMBINATION_NOT_ALLOWED, f"the strength does not allow {lacking[0]}"
                ) from None
            raise ApiError(400, UNEXPLAINED_CONFIGURATION, error.message) from None

    async def update(self, observed: Observation, changes: Values) -> None:
        await self._collection.patch(self.graph, observed.raw["id"], self._body())

    async def remove(self) -> None:
        if (observed := await self.observe()) is None:
            raise not_there(self.label)
        await self._collection.delete(self.graph, observed.raw["id"])

    async def names_of_ids(self) -> dict[str, str]:
        return {raw["id"]: f"'{raw['displayName']}'" for raw in await STRENGTHS.list(self.graph)}

    def is_in_force(self, observed: Observation | None) -> bool:
        return True


class AuthenticationStrengthPolicyFido2CombinationConfiguration(Configuration):
    """Limits the `fido2` combination of an authentication strength to some models of security key."""

    inputs: Fido2Inputs
    graph_type = "fido2CombinationConfiguration"

    @property
    def combinations(self) -> list[str]:
        return ["fido2"]


class AuthenticationStrengthPolicyX509CombinationConfiguration(Configuration):
    """Limits the certificate combinations of an authentication strength to some issuers or certificate policies."""

    inputs: X509Inputs
    graph_type = "x509CertificateCombinationConfiguration"

    @property
    def combinations(self) -> list[str]:
        given: Any = self.inputs.applies_to_combinations
        # In the manifest and in a plan, a text stands for a list that is not known yet.
        return [given] if isinstance(given, str) else sorted(set(given))
