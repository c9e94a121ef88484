"""What examples/custom-role must leave in the tenant."""

from collections.abc import Iterator
from typing import Any

from entra_sim import seed
from entra_sim.arm import fixed, ids
from entra_sim.inspector import Inspector

_ENTRA = "/v1.0/roleManagement/directory"
_AZURE = f"{fixed.SUBSCRIPTION}{ids.AUTHORIZATION}"


def _custom_roles(tenant: Inspector) -> tuple[list[str], list[str]]:
    in_azure = tenant.list(f"{_AZURE}/roleDefinitions", filter="type eq 'CustomRole'")
    in_entra = tenant.ids(f"{_ENTRA}/roleDefinitions", filter="isBuiltIn eq false")
    return sorted(in_entra), [row["name"] for row in in_azure]


def roles_are_given(tenant: Inspector) -> Iterator[tuple[str, Any, Any]]:
    in_entra, in_azure = _custom_roles(tenant)
    bobs = f"principalId eq '{seed.BOB_ID}'"
    held = tenant.list(f"{_ENTRA}/roleAssignments", filter=bobs)
    eligible = tenant.list(f"{_AZURE}/roleEligibilitySchedules", filter=bobs)
    yield "custom roles", (len(in_entra), len(in_azure)), (1, 1)
    yield "Entra roles", [row["roleDefinitionId"] for row in held], in_entra
    yield (
        "eligibilities",
        [ids.role_guid(row["properties"]["roleDefinitionId"]) for row in eligible],
        in_azure,
    )


def roles_are_gone(tenant: Inspector) -> Iterator[tuple[str, Any, Any]]:
    yield "custom roles", _custom_roles(tenant), ([], [])
