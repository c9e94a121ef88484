"""Look-ups of a named location and an authentication strength."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Lookup
from entra_provider.endpoints.codec import LOCAL, Derived, Wire, from_wire
from entra_provider.endpoints.conditional_access import LOCATIONS, STRENGTHS
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.conditional_access.described import without_marker
from entra_provider.resources.conditional_access.listed import ADMINISTRATOR, READ, with_name
from entra_provider.resources.conditional_access.named_location import NamedLocation
from entra_provider.resources.directory.lookups import only
from entra_provider.resources.fields import Name, ObjectId, exactly_one
from entra_provider.values.model import Model, Values


class ByNameOrId(Model):
    display_name: Name | None = None
    """Its name, in any letter case."""
    object_id: Annotated[ObjectId | None, LOCAL] = None
    """Its id."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "display_name", "object_id")


class Found(Model):
    id: str
    """The same as `object_id`."""
    object_id: Annotated[str, Wire("id")]
    """The id by which policies refer to it."""
    display_name: str
    """The name that people see."""


class ListedLookup(Lookup):
    """It reads the whole list, which is short, and which look-ups that run side by side share."""

    inputs: ByNameOrId
    endpoint: ClassVar[Collection]
    permissions = Needs(READ, user_role=ADMINISTRATOR)

    @property
    def label(self) -> str:
        return f"{self.endpoint.noun} with " + " and ".join(
            f"{name} '{value}'" for name, value in self.inputs.declared().items()
        )

    async def find(self) -> Values | None:
        rows, name = await self.endpoint.list(self.graph), self.inputs.display_name
        matches = (
            with_name(rows, name) if name else [raw for raw in rows if raw["id"] == self.inputs.object_id]
        )
        raw = only(self.label, matches)
        return raw and from_wire(self.Outputs, raw)


class GetNamedLocationIpResult(Model):
    ip_ranges: list[str]
    """In CIDR notation."""
    trusted: bool
    """Whether it is among the trusted locations."""


class GetNamedLocationCountryResult(Model):
    countries_and_regions: list[str]
    """Two-letter codes."""
    include_unknown_countries_and_regions: bool
    """Whether it includes addresses of no known country."""
    country_lookup_method: str
    """`clientIpAddress` or `authenticatorAppGps`."""


def _block_of(name: str) -> Derived:
    return Derived((), lambda raw: [*filter(None, [NamedLocation.decode(raw).values[name]])])


class GetNamedLocationResult(Found):
    ips: Annotated[list[GetNamedLocationIpResult], _block_of("ip")]
    """One block for a location of IP ranges, and otherwise none."""
    countries: Annotated[list[GetNamedLocationCountryResult], _block_of("country")]
    """One block for a location of countries, and otherwise none."""


class GetNamedLocation(ListedLookup):
    """Finds a named location."""

    Outputs = GetNamedLocationResult
    endpoint = LOCATIONS


class GetAuthenticationStrengthPolicyCombinationConfigurationResult(Model):
    object_id: str
    """Its id within the strength."""
    type: str
    """`fido2CombinationConfiguration` or `x509CertificateCombinationConfiguration`."""
    applies_to_combinations: list[str]
    """The combinations that it restricts."""
    allowed_aaguids: list[str]
    """The models of security key that count."""
    allowed_issuer_skis: list[str]
    """The issuers whose certificates count."""
    allowed_policy_oids: list[str]
    """The certificate policies that count."""


def _configuration(raw: Json) -> Values:
    return {
        "object_id": raw["id"],
        "type": raw["@odata.type"].rpartition(".")[2],
        "applies_to_combinations": raw.get("appliesToCombinations") or [],
        "allowed_aaguids": raw.get("allowedAAGUIDs") or [],
        "allowed_issuer_skis": raw.get("allowedIssuerSkis") or [],
        "allowed_policy_oids": raw.get("allowedPolicyOIDs") or [],
    }


class GetAuthenticationStrengthPolicyResult(Found):
    description: Annotated[str | None, Derived(("description",), without_marker)]
    """What it is for."""
    allowed_combinations: list[str]
    """The ways to sign in that meet it."""
    combination_configurations: Annotated[
        list[GetAuthenticationStrengthPolicyCombinationConfigurationResult],
        Derived(
            ("combinationConfigurations",),
            lambda raw: list(map(_configuration, raw.get("combinationConfigurations") or ())),
        ),
    ]
    """Its restrictions on keys and certificates."""


class GetAuthenticationStrengthPolicy(ListedLookup):
    """Finds a strength. The built-in ones are `Multifactor authentication`, `Passwordless MFA` and
    `Phishing-resistant MFA`."""

    Outputs = GetAuthenticationStrengthPolicyResult
    endpoint = STRENGTHS
