"""The collections of conditional access."""

from entra_provider.endpoints.graph import Collection

_ROOT = "identity/conditionalAccess"

LOCATIONS = Collection(f"{_ROOT}/namedLocations", "named location", "namedLocation", has_select=False)
POLICIES = Collection(
    f"{_ROOT}/policies", "conditional access policy", "conditionalAccessPolicy", has_select=False
)
"""For writes. One write on beta can make a policy unreadable on v1.0 for good."""
EVERY_POLICY = POLICIES.on_beta
"""For reads. v1.0 silently leaves out each policy that has a preview feature: microsoft/EntraExporter#35."""
STRENGTHS = Collection(
    "policies/authenticationStrengthPolicies",
    "authentication strength",
    "authenticationStrengthPolicy",
    has_select=False,
)
CONTEXTS = Collection(
    f"{_ROOT}/authenticationContextClassReferences",
    "authentication context",
    "authenticationContextClassReference",
    has_select=False,
)


def configurations_of(strength_id: str) -> Collection:
    return Collection(
        f"{_ROOT}/authenticationStrength/policies/{strength_id}/combinationConfigurations",
        "combination configuration",
        "authenticationCombinationConfiguration",
        has_select=False,
    )
