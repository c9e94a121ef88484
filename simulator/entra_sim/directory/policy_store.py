"""What named locations share with the rest of conditional access: the table of policies, and the form of a refusal."""

from collections.abc import Callable, Iterable

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.evidence import Duration, Fault
from entra_sim.core.http import Json
from entra_sim.directory import model

POLICIES = model.indexed("conditionalAccessPolicies", "displayName")

STILL_REFERENCED = Fault(
    "still_referenced_by_policy",
    "A DELETE of a named location gets error 1178 for a while after the last policy stopped naming it. "
    "The same is assumed of a strength and a context.",
    "peer source",
    "https://github.com/deploymenttheory/terraform-provider-microsoft365/blob/main/internal/services/"
    "resources/identity_and_access/graph_beta/named_location/crud.go",
    laggy=1.0,
)
REFERENCE_LAG = Duration(
    "policy_reference_lag",
    "What checks the references of conditional access trails the replica.",
    laggy=3,
    realistic=30,
    instant=3,
)


def is_referenced(call: Call, key: str, named_in: Callable[[Json], Iterable[str]]) -> bool:
    """Whether a delete is refused because a policy names `key`, or did a moment ago."""
    if any(key in named_in(policy) for policy in call.primary.all(POLICIES)):
        return True
    earlier = call.behind(call.lag + call.tenant.seconds(REFERENCE_LAG)).all(POLICIES)
    return call.fires(STILL_REFERENCED, due=any(key in named_in(policy) for policy in earlier))


def locations_in(policy: Json) -> list[str]:
    locations = policy["conditions"]["locations"] or {}
    return [*locations.get("includeLocations", ()), *locations.get("excludeLocations", ())]


def malformed(reason: str) -> ApiError:
    """Conditional access gives one message for every 400, and the reason inside `innerError`."""
    message = "The server could not process the request because it is malformed or incorrect."
    return ApiError(400, "BadRequest", message, inner_message=reason)
