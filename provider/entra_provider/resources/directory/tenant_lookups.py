"""Look-ups of the caller, the tenant's domains, an administrative unit, and the type of any object."""

from collections.abc import Iterator
from typing import Annotated

from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Lookup
from entra_provider.endpoints.codec import LOCAL, Wire, from_wire
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.administrative_unit import UNIT_MEMBERS, UNITS, AdministrativeUnit
from entra_provider.resources.directory.lookups import ById, DirectoryLookup, Found, FoundAll, id_of_all
from entra_provider.resources.fields import ObjectId, SearchedName, Texts, exactly_one
from entra_provider.values.model import Model, Values

DOMAINS = Collection("domains", "domain", "domain")
DIRECTORY_OBJECTS = Collection("directoryObjects", "directory object", "directoryObject")


class GetClientConfigResult(Model):
    tenant_id: str
    """The tenant."""
    client_id: str
    """The application through which you are signed in."""
    object_id: str
    """The signed-in user or service principal."""
    subscription_id: str | None
    """The subscription, if one is configured."""
    id: str
    """The same as `object_id`."""


class GetClientConfig(Lookup):
    """Tells who is signed in, and where."""

    Outputs = GetClientConfigResult

    @property
    def label(self) -> str:
        return "signed-in principal"

    async def find(self) -> Values:
        caller = await self.graph.caller()
        return {
            "tenant_id": caller.tenant_id,
            "client_id": caller.client_id,
            "object_id": caller.object_id,
            "subscription_id": self.context.run.azure.subscription_id or None,
            "id": caller.object_id,
        }


class GetDomainsInputs(Model):
    only_default: bool | None = None
    """Only the domain that new users get."""
    only_initial: bool | None = None
    """Only the `onmicrosoft.com` domain that the tenant began with."""
    only_root: bool | None = None
    """No subdomains."""
    admin_managed: bool | None = None
    """Only domains that Graph marks with `isAdminManaged`."""
    include_unverified: bool | None = None
    """Also the domains that the tenant has not proven to be its own."""
    supports_services: Texts | None = None
    """Only domains that are set up for all of these, such as `Email` or `Intune`."""


class GetDomainsDomainResult(Model):
    domain_name: Annotated[str, Wire("id")]
    """Such as `example.com`."""
    authentication_type: str
    """`Managed` or `Federated`."""
    default: Annotated[bool, Wire("isDefault", read=bool)]
    """Whether new users get it."""
    initial: Annotated[bool, Wire("isInitial", read=bool)]
    """Whether the tenant began with it."""
    root: Annotated[bool, Wire("isRoot", read=bool)]
    """False for a subdomain, and for one that is not verified."""
    verified: Annotated[bool, Wire("isVerified", read=bool)]
    """Whether the tenant has proven that it is its own."""
    admin_managed: Annotated[bool, Wire("isAdminManaged", read=bool)]
    """False if Microsoft 365 manages its DNS records."""
    supported_services: list[str]
    """What it is set up for."""


class GetDomainsResult(GetDomainsInputs, FoundAll):
    domains: list[GetDomainsDomainResult]
    """At least one: the default domain first, and the others by name."""


class GetDomains(Lookup):
    """Lists the tenant's domains. It is an error if none matches."""

    inputs: GetDomainsInputs
    Outputs = GetDomainsResult
    permissions = Needs("Domain.Read.All")

    @property
    def label(self) -> str:
        asked = " and ".join(f"{name}={value}" for name, value in self.inputs.declared().items())
        return f"domain with {asked}" if asked else "domain"

    async def find(self) -> Values | None:
        # Graph cannot filter this list.
        listed = (from_wire(GetDomainsDomainResult, raw) for raw in await DOMAINS.list(self.graph))
        domains = sorted(filter(self._matches, listed), key=lambda it: (not it["default"], it["domain_name"]))
        names = [domain["domain_name"] for domain in domains]
        return dict(self.inputs) | {"domains": domains, "id": id_of_all(names)} if domains else None

    def _matches(self, domain: Values) -> bool:
        asked = self.inputs
        demands = {
            "default": asked.only_default,
            "initial": asked.only_initial,
            "root": asked.only_root,
            "admin_managed": asked.admin_managed,
            "verified": not asked.include_unverified,
        }
        services = {service.lower() for service in domain["supported_services"]}
        has_services = all(service.lower() in services for service in asked.supports_services or ())
        return has_services and all(domain[flag] for flag, is_demanded in demands.items() if is_demanded)


class GetAdministrativeUnitInputs(Model):
    display_name: SearchedName | None = None
    """Its name."""
    object_id: ById = None
    """Its id."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "display_name", "object_id")


class GetAdministrativeUnitResult(Found):
    description: str | None
    """What it is for, without a stack's marker."""
    visibility: Annotated[str, Wire(read=lambda visibility: visibility or "Public")]
    """`Public` or `HiddenMembership`."""
    members: Annotated[list[str], LOCAL]
    """The ids of its members."""


class GetAdministrativeUnit(DirectoryLookup):
    """Finds an administrative unit."""

    inputs: GetAdministrativeUnitInputs
    Outputs = GetAdministrativeUnitResult
    permissions = Needs(
        "AdministrativeUnit.Read.All", Need("Member.Read.Hidden", where="the unit hides its members")
    )
    endpoint = UNITS

    async def result_of(self, raw: Json) -> Values:
        return await super().result_of(raw) | {
            "description": AdministrativeUnit.decode(raw).values["description"],
            "members": await self.linked(UNIT_MEMBERS, raw),
        }


class GetDirectoryObjectInputs(Model):
    object_id: Annotated[ObjectId, LOCAL]
    """Its id."""


class GetDirectoryObjectResult(Model):
    id: str
    """The same as `object_id`."""
    object_id: Annotated[str, Wire("id")]
    """Its id in the directory."""
    type: Annotated[str, LOCAL]
    """Such as `User`, `Group`, `ServicePrincipal` or `Application`."""


class GetDirectoryObject(DirectoryLookup):
    """Tells what kind of object an id belongs to."""

    inputs: GetDirectoryObjectInputs
    Outputs = GetDirectoryObjectResult
    permissions = Needs(Need("Directory.Read.All", where="no narrower permission reads that type of object"))
    endpoint = DIRECTORY_OBJECTS

    async def result_of(self, raw: Json) -> Values:
        name = raw["@odata.type"].rpartition(".")[2]
        return await super().result_of(raw) | {"type": name[0].upper() + name[1:]}
