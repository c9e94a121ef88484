"""The published `api-version`s of the types that have behaviour of their own."""

import re

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError

_FORM = re.compile(r"20\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(-(preview|beta|privatepreview))?")

# By type, or else by namespace. Versions from before identities were a map are left out.
_PUBLISHED = {
    "microsoft.apimanagement": """
        2019-12-01 2019-12-01-preview 2020-06-01-preview 2020-12-01 2021-01-01-preview 2021-04-01-preview
        2021-08-01 2021-12-01-preview 2022-04-01-preview 2022-08-01 2022-09-01-preview 2023-03-01-preview
        2023-05-01-preview 2023-09-01-preview 2024-05-01 2024-06-01-preview 2024-10-01-preview
        2025-03-01-preview 2025-09-01-preview""",
    "microsoft.authorization": """
        2020-10-01 2020-10-01-preview 2022-04-01-preview 2024-02-01-preview 2024-09-01-preview""",
    "microsoft.authorization/denyassignments": "2018-07-01-preview 2022-04-01",
    "microsoft.authorization/permissions": """
        2015-07-01 2018-01-01-preview 2022-04-01 2022-05-01-preview""",
    "microsoft.authorization/roleassignments": """
        2015-07-01 2017-10-01-preview 2018-01-01-preview 2018-09-01-preview 2020-03-01-preview
        2020-04-01-preview 2020-08-01-preview 2020-10-01-preview 2022-04-01""",
    "microsoft.authorization/roledefinitions": """
        2015-07-01 2018-01-01-preview 2022-04-01 2022-05-01-preview""",
    "microsoft.compute/virtualmachines": """
        2018-06-01 2018-10-01 2019-03-01 2019-07-01 2019-12-01 2020-06-01 2020-12-01 2021-03-01 2021-04-01
        2021-07-01 2021-11-01 2022-03-01 2022-08-01 2022-11-01 2023-03-01 2023-07-01 2023-09-01 2024-03-01
        2024-07-01 2024-11-01 2025-04-01 2025-11-01 2026-03-01 2026-04-01""",
    "microsoft.managedidentity": """
        2018-11-30 2021-09-30-preview 2022-01-31-preview 2023-01-31 2023-07-31-preview 2024-11-30
        2025-01-31-preview 2025-05-31-preview""",
    "microsoft.managedidentity/userassignedidentities/federatedidentitycredentials": """
        2022-01-31-preview 2023-01-31 2023-07-31-preview 2024-11-30 2025-01-31-preview 2025-05-31-preview""",
    "microsoft.web/sites": """
        2018-02-01 2018-11-01 2019-08-01 2020-06-01 2020-09-01 2020-10-01 2020-12-01 2021-01-01 2021-01-15
        2021-02-01 2021-03-01 2022-03-01 2022-09-01 2023-01-01 2023-12-01 2024-04-01 2024-11-01 2025-03-01
        2025-05-01 2026-03-01-preview 2026-03-15 2026-07-15""",
}
_PUBLISHED["microsoft.compute/virtualmachinescalesets"] = _PUBLISHED["microsoft.compute/virtualmachines"]
_VERSIONS = {name: versions.split() for name, versions in _PUBLISHED.items()}


def check(call: Call, resource_type: str) -> None:
    """Other types, and `Sim-Primary` requests, may use any version that is well formed."""
    if not _FORM.fullmatch(call.version):
        raise ApiError(400, "InvalidApiVersionParameter", f"The api-version '{call.version}' is invalid.")
    name = resource_type.lower()
    published = _VERSIONS.get(name) or _VERSIONS.get(name.partition("/")[0])
    if published and call.version not in published and not call.tenant.arranging:
        raise ApiError(
            400,
            "NoRegisteredProviderFound",
            f"No registered resource provider found for API version '{call.version}' and type "
            f"'{resource_type}'. The supported api-versions are '{', '.join(published)}'.",
        )
