from collections.abc import Iterator
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from entra_provider.azure.error_table.conditional_access import LAST_TRUSTED_LOCATION
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Needs
from entra_provider.azure.spelling import Spelled
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import ProtectsSignIns
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import AzureDefault, Subtype, Wire
from entra_provider.endpoints.conditional_access import EVERY_POLICY, LOCATIONS
from entra_provider.resources.conditional_access.fields import ALL_TRUSTED
from entra_provider.resources.conditional_access.listed import ADMINISTRATOR, READ, WRITE, ListedEntity
from entra_provider.resources.fields import ExistingId, Name, exactly_one, matching
from entra_provider.values.compare import at
from entra_provider.values.model import Model, Values
from entra_provider.values.protections import WHILE_FALSE, while_none_is_added


class Cidr(Spelled):
    """`2001:DB8:0::/48` is `2001:db8::/48`."""

    @staticmethod
    def meaning(text: str) -> IPv4Network | IPv6Network:
        return ip_network(text, strict=False)


def _cidr(text: str) -> Cidr:
    try:
        length = Cidr.meaning(text).prefixlen
    except ValueError:
        length = None
    if length is None or not text.endswith(f"/{length}"):
        raise ValueError(f"'{text}' is not a range such as 192.0.2.0/24. One IPv4 address ends in /32")
    if length <= 8:
        raise ValueError(f"'{text}' is too wide: Azure takes masks from /9")
    return Cidr(text)


_RANGES = Wire(
    read=lambda ranges: [each["cidrAddress"] for each in ranges or []],
    write=lambda texts: [
        {"@odata.type": f"#microsoft.graph.iPv{Cidr.meaning(text).version}CidrRange", "cidrAddress": text}
        for text in texts
    ],
)


class IpLocation(Model):
    ip_ranges: Annotated[
        list[Annotated[str, AfterValidator(_cidr)]],
        Field(min_length=1, max_length=2000),
        _RANGES,
        while_none_is_added("trusted"),
    ]
    """All its IPv4 and IPv6 ranges, in CIDR notation."""
    trusted: Annotated[bool | None, Wire("isTrusted", read=bool), WHILE_FALSE] = None
    """Count it among the trusted locations, which policies can exempt. A new location is not trusted."""


class CountryLocation(Model):
    countries_and_regions: list[
        Annotated[str, matching("[A-Za-z]{2}", "a two-letter country code", str.upper)]
    ]
    """All its countries and regions, by their ISO 3166 codes."""
    include_unknown_countries_and_regions: bool | None = None
    """Include addresses that belong to no known country."""
    country_lookup_method: Annotated[
        Literal["clientIpAddress", "authenticatorAppGps"] | None, AzureDefault("clientIpAddress")
    ] = None
    """How a user's country is found. A new location uses the IP address."""


class NamedLocationInputs(Model):
    display_name: Name
    """The name that people see. A location that this stack did not make may not have it already."""
    ip: Annotated[IpLocation | None, Subtype("ipNamedLocation")] = None
    """Makes it a list of IP ranges. Changing between `ip` and `country` replaces the location."""
    country: Annotated[CountryLocation | None, Subtype("countryNamedLocation")] = None
    """Makes it a list of countries."""
    existing_id: ExistingId = None
    """Take over the location with this id, and make none."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "ip", "country")


class NamedLocationOutputs(Model):
    object_id: Annotated[str, Wire("id")]
    """The id by which policies refer to it."""


class NamedLocation(ListedEntity, ProtectsSignIns):
    """IP ranges or countries that conditional access policies can refer to.

    A change applies at once to every policy that uses the location. It has no place for a marker, so a create
    stops if the tenant has another location of that name.
    """

    inputs: NamedLocationInputs
    Outputs = NamedLocationOutputs
    endpoint = listing = LOCATIONS
    changed_by_remove = (("ip", "trusted"),)
    permissions = Needs(WRITE, READ, user_role=ADMINISTRATOR)

    _took_trust = False

    def needs_replacing(self, name: str, stored: Any) -> bool:
        if name in ("ip", "country"):
            return getattr(self.inputs, name) is not None and stored is None
        return super().needs_replacing(name, stored)

    def encode(self, values: Values, live: Json) -> Json:
        """Every write has the ranges or the countries, as Terraform's and Microsoft's examples do."""
        listed = {name: live[name] for name in ("ipRanges", "countriesAndRegions") if name in live}
        return listed | super().encode(values, live)

    async def update(self, observed: Observation, changes: Values) -> None:
        await super().update(observed, self.desired())  # the list that we read may be stale

    async def remove(self) -> None:
        """Graph deletes no trusted location. Taking the trust away can lock people out, even if the delete fails."""
        live = (await self.observe()).raw
        if live.get("isTrusted"):
            policies = await EVERY_POLICY.list(self.graph)
            self._refuse_if_named(policies)
            await self._refuse_if_last_trusted(policies)
            self._took_trust = True
            await self._set_trust(live, is_trusted=False)
        try:
            await super().remove()
        except ApiError as error:
            if self._took_trust and "referenced by" in error.message:
                await self._restore_trust_if_named(live)
            raise

    async def _set_trust(self, live: Json, *, is_trusted: bool) -> None:
        await self.endpoint.patch(self.graph, self.id, self.encode({"ip": {"trusted": is_trusted}}, live))

    def _naming_it(self, policies: list[Json]) -> list[Json]:
        return [
            each for each in policies if self.id in _locations(each, "include") + _locations(each, "exclude")
        ]

    def _refuse_if_named(self, policies: list[Json]) -> None:
        for policy in self._naming_it(policies):
            raise ApiError(400, "LocationInUse", f"the policy '{policy.get('displayName')}' refers to it")

    async def _restore_trust_if_named(self, live: Json) -> None:
        """The list that we had read was too stale to show a new policy."""
        if self._naming_it(await EVERY_POLICY.list(self.graph)):
            await self._set_trust(live, is_trusted=True)
            self._took_trust = False

    async def _refuse_if_last_trusted(self, policies: list[Json]) -> None:
        """Graph does not count `AllTrusted` as a reference."""
        blocking = [
            each
            for each in policies
            if each.get("state") == "enabled" and ALL_TRUSTED in _locations(each, "exclude")
            if "block" in (at(each, ("grantControls", "builtInControls")) or ())
        ]
        others = await self.listing.list(self.graph) if blocking else []
        if blocking and not any(each.get("isTrusted") for each in others if each["id"] != self.id):
            why = f"it is the last trusted location, and the policy '{blocking[0]['displayName']}' blocks all others"
            raise ApiError(400, LAST_TRUSTED_LOCATION, why)


def _locations(policy: Json, side: str) -> list[str]:
    return at(policy, ("conditions", "locations", f"{side}Locations")) or []
