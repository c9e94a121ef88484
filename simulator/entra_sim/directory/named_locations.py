"""The named locations of conditional access: lists of IP ranges, or of countries."""

import ipaddress
import re

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.evidence import Behaviour, Duration, Fault
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json
from entra_sim.core.times import iso
from entra_sim.directory.collection import Collection
from entra_sim.directory.permissions import Permissions
from entra_sim.directory.policy_store import is_referenced, locations_in, malformed
from entra_sim.directory.schema import Shape, choice, flag, many, moment, nested, text

_API = "https://learn.microsoft.com/graph/api"
_NETWORKS = "https://learn.microsoft.com/entra/identity/conditional-access/concept-assignment-network"
_PEER = "https://github.com/terraprovider/terraform-provider-microsoft365wp/blob/main/workplace/generic"
_IP_VERSIONS = {"#microsoft.graph.iPv4CidrRange": 4, "#microsoft.graph.iPv6CidrRange": 6}
_MAX_LOCATIONS = 195
_MIN_PREFIX_LENGTH = 9

_SHAPE: Shape = {
    "id": text(access="read", filter="yes"),
    "createdDateTime": moment(access="read", filter="yes"),
    "displayName": text(256, required=True, filter="yes"),
    "modifiedDateTime": moment(access="read", filter="yes"),
}
_RANGE: Shape = {"@odata.type": choice(*_IP_VERSIONS, required=True), "cidrAddress": text(required=True)}
_SUBTYPES: dict[str, Shape] = {
    "#microsoft.graph.ipNamedLocation": {
        "ipRanges": many(nested(_RANGE, required=True), most=2000),
        "isTrusted": flag(default=False),
    },
    "#microsoft.graph.countryNamedLocation": {
        "countriesAndRegions": many(text(required=True)),
        "countryLookupMethod": choice("clientIpAddress", "authenticatorAppGps", default="clientIpAddress"),
        "includeUnknownCountriesAndRegions": flag(default=False),
    },
}

DELETE_DENIED = Fault(
    "new_location_delete_denied",
    "A DELETE of a named location that has not replicated gets 403 `AccessDenied` instead of 404.",
    "peer source",
    f"{_PEER}/crud_delete.go",
    hostile=0.5,
    realistic=0.5,
)
STILL_TRUSTED = Fault(
    "location_still_trusted",
    "A DELETE of a named location gets error 1177 for a while after `isTrusted` was set to false.",
    "peer source",
    "https://github.com/deploymenttheory/terraform-provider-microsoft365/blob/main/internal/services/"
    "resources/identity_and_access/graph_beta/named_location/crud.go",
    laggy=1.0,
)
PATCH_NEEDS_LIST = Fault(
    "location_patch_needs_list",
    "A PATCH of a named location gets 400 without its ranges or its countries, which Terraform always sends.",
    "guess",
    f"{_API}/ipnamedlocation-update",
    hostile=1.0,
)
TRUST_LAG = Duration(
    "location_trust_lag",
    "Error 1177 stops, after a location has begun to read as untrusted.",
    laggy=3,
    realistic=30,
    instant=3,
)
_EVIDENCE = (
    DELETE_DENIED,
    STILL_TRUSTED,
    PATCH_NEEDS_LIST,
    TRUST_LAG,
    Behaviour(
        "A repeated POST of a named location makes a second one.", "reported", "KelvinTegelaar/CIPP#5863"
    ),
    Behaviour(
        "A write to a named location must give its `@odata.type`, and needs both `Policy.Read.All` and "
        "`Policy.ReadWrite.ConditionalAccess`.",
        "documented",
        f"{_API}/ipnamedlocation-update",
    ),
    Behaviour(
        "A named location's type cannot change, its name has at most 256 characters, and `$select` and "
        "`$filter` know only the properties that both types share.",
        "guess",
        f"{_API}/resources/namedlocation",
    ),
    Behaviour(
        "A tenant has at most 195 named locations, each with at most 2,000 ranges, each with a mask over /8.",
        "documented",
        _NETWORKS,
    ),
    Behaviour(
        "A DELETE of a trusted location gets 400, with error 1177 in `innerError.message`. One that a policy "
        "names gets error 1178.",
        "peer source",
        f"{_PEER}/crud_delete_test.go",
    ),
    Behaviour(
        "Named locations lag as the directory does, and are subject to its faults.",
        "guess",
        f"{_PEER}/crud_delete.go",
    ),
)


class _Locations(Collection):
    def apply(self, call: Call, row: Json, changes: Json) -> Json:
        if changes.keys().isdisjoint(("ipRanges", "countriesAndRegions")) and call.fires(PATCH_NEEDS_LIST):
            raise malformed("The location has neither ranges nor countries.")
        return super().apply(call, row, changes)

    def check(self, call: Call, row: Json, before: Json) -> None:
        if not before and len(call.primary.all(self.table)) >= _MAX_LOCATIONS:
            raise malformed(f"A tenant can have at most {_MAX_LOCATIONS} named locations.")
        if row.get("ipRanges") == []:
            raise malformed("'ipRanges' must have at least one range.")
        for each in row.get("ipRanges", ()):
            _check_range(each["cidrAddress"], _IP_VERSIONS[each["@odata.type"]])
        for country in row.get("countriesAndRegions", ()):
            if not re.fullmatch("[A-Z]{2}", country):
                raise malformed(f"'{country}' is not a two-letter country code.")

    def save(self, call: Call, row: Json, before: Json) -> Json:
        return super().save(call, {**row, "modifiedDateTime": iso(call.now)}, before)

    def before_delete(self, call: Call) -> None:
        key = call.params["id"].lower()
        is_new = (
            call.primary.get(self.table, key) is not None and stale_copy(call).get(self.table, key) is None
        )
        if call.fires(DELETE_DENIED, due=is_new):
            action = "microsoft.directory/namedLocations/delete"
            raise ApiError(
                403,
                "AccessDenied",
                f"Access denied. CheckAccess returned 'NotAllowed' for action '{action}'.",
            )

    def check_delete(self, call: Call, row: Json) -> None:
        earlier = call.behind(call.lag + call.tenant.seconds(TRUST_LAG)).get(self.table, row["id"]) or {}
        if row.get("isTrusted") or call.fires(STILL_TRUSTED, due=bool(earlier.get("isTrusted"))):
            raise malformed(
                f"1177: Named location: '{row['id']}' cannot be deleted because it is marked as a Trusted location."
            )
        if is_referenced(call, row["id"], locations_in):
            raise malformed(
                f"1178: Named location: '{row['id']}' cannot be deleted because it is referenced by one or more "
                "Conditional Access policies."
            )

    def not_found(self, key: str) -> ApiError:
        return ApiError(
            404, "ResourceNotFound", f"NamedLocation with id {key} does not exist in the directory."
        )


LOCATIONS = _Locations(
    "NamedLocation",
    _SHAPE,
    path="/identity/conditionalAccess/namedLocations",
    permissions=Permissions(
        read=("Policy.Read.All",), write=("Policy.ReadWrite.ConditionalAccess",), write_needs_read=True
    ),
    indexes=("displayName",),
    subtypes=_SUBTYPES,
    is_directory_object=False,
    evidence=_EVIDENCE,
)


def _check_range(cidr: str, ip_version: int) -> None:
    try:
        network = ipaddress.ip_network(cidr, strict=False)  # Microsoft's own example is 12.34.221.11/22
    except ValueError:
        network = None
    if network is None or network.version != ip_version or not cidr.endswith(f"/{network.prefixlen}"):
        raise malformed(f"'{cidr}' is not an IPv{ip_version} range in CIDR notation.")
    if network.prefixlen < _MIN_PREFIX_LENGTH:
        raise malformed(f"The mask of '{cidr}' must be /{_MIN_PREFIX_LENGTH} or longer.")
