"""One `Case` for each kind of resource. A new case joins the `CASES` of an area, or a new area joins `AREAS`."""

from tests.cases import (
    administrative_units,
    applications,
    azure_resources,
    credentials,
    directory_grants,
    groups,
    named_locations,
    pim_policies,
    pim_schedules,
    service_principals,
    users,
)

# A seed draws kinds by their place in this order, so a new kind changes what every seed replays.
AREAS = (
    groups,
    users,
    applications,
    credentials,
    service_principals,
    directory_grants,
    pim_policies,
    pim_schedules,
    azure_resources,
    administrative_units,
    named_locations,
)
CASES = {case.kind: case for area in AREAS for case in area.CASES}
VARIANTS = [variant for case in CASES.values() for variant in case.all_variants]
