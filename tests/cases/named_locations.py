"""Named locations."""

from tests.cases.case import Case, arg
from tests.support.truth.conditional_access import is_named_by_a_policy
from tests.support.truth.graph import Entity


class Location(Entity):
    collection = "/v1.0/identity/conditionalAccess/namedLocations"

    def patch(self, changes):
        return super().patch({"@odata.type": self.get()["@odata.type"]} | changes)

    def delete(self):
        if is_named_by_a_policy(self.tenant, self.id):
            return False
        if (self.get() or {}).get("isTrusted"):
            self.patch({"isTrusted": False})
        return super().delete()


def addresses(ranges):
    return [each["cidrAddress"] for each in ranges]


NAME = arg("display_name", "displayName", "Office", "Head office")
LOCATION = Case(
    "NamedLocation",
    Location,
    [
        NAME,
        arg(
            "ip.ip_ranges",
            "ipRanges",
            ["192.0.2.0/24"],
            ["198.51.100.0/24", "2001:db8::/48"],
            decode=addresses,
        ),
        arg("ip.trusted", "isTrusted", True, False),
    ],
    variants={
        "countries": [
            NAME,
            arg("country.countries_and_regions", "countriesAndRegions", ["GB"], ["DE", "FR"]),
            arg(
                "country.include_unknown_countries_and_regions",
                "includeUnknownCountriesAndRegions",
                True,
                False,
            ),
            arg(
                "country.country_lookup_method",
                "countryLookupMethod",
                "authenticatorAppGps",
                "clientIpAddress",
            ),
        ]
    },
    edit_as_dependency={"display_name": "Edited"},
    always_set=["ip", "country"],
    never_empty=["ip.ip_ranges", "country.countries_and_regions", "country.country_lookup_method"],
    conflicts=[({"ip": None}, "set exactly one of")],
    bad_values=[
        ({"ip": {"ip_ranges": ["192.0.2.1"]}}, "ends in /32"),
        ({"ip": {"ip_ranges": ["10.0.0.0/8"]}}, "too wide"),
        ({"ip": None, "country": {"countries_and_regions": ["Germany"]}}, "two-letter country code"),
    ],
    unique=[("display_name",)],
)

CASES = [LOCATION]
