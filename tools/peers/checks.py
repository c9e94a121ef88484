"""What each Terraform provider must do on the simulator: work without faults, and fail as reported with them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from entra_sim import seed
from entra_sim.arm import fixed, ids
from entra_sim.arm.builtin_roles import GUIDS
from entra_sim.inspector import Inspector
from entra_sim.server import serve
from tools.peers import truth
from tools.peers.install import AZUREAD, AZUREAD_WITHOUT_WAITS, AZURERM, Peer
from tools.peers.tofu import CONFIGURATIONS, Run, Workspace, workspace

SEED = 1

# Each guest meets the bug with a chance of about one in three, so twenty all but certainly do.
_GUESTS = 20
_ALL_AT_ONCE = f"-parallelism={_GUESTS + 1}"
_LAG_HAS_PASSED = 60
_READER = f"{ids.AUTHORIZATION}/roleDefinitions/{GUIDS['Reader']}"


class Miss(Exception):
    """The tool did something other than what was expected of it."""


@dataclass(frozen=True)
class Check:
    example: str
    """Our example for the same report, which also names the configuration."""
    peer: Peer
    profile: str
    expect: Callable[[Inspector, Workspace], str]
    """Drives the tool, and says what it did or raises `Miss`."""
    variables: Mapping[str, object] = field(default_factory=dict)
    faults: tuple[str, ...] = ()

    def run(self) -> str:
        with (
            serve(self.profile, SEED, self.faults) as server,
            workspace(server, self.peer, CONFIGURATIONS / self.example, self.variables) as tofu,
        ):
            return self.expect(Inspector(server.sim), tofu)


def works(tenant: Inspector, tofu: Workspace) -> str:
    before = truth.inventory(tenant)
    applied = _exits(0, "apply", tofu.apply())
    _require(truth.inventory(tenant) > before, "apply made nothing")
    _exits(0, "plan", tofu.plan())
    _exits(0, "destroy", tofu.destroy())
    _require(truth.inventory(tenant) == before, "destroy left something behind")
    return f"applies {applied.changes}, plans nothing, destroys"


def loses_a_member(tenant: Inspector, tofu: Workspace) -> str:
    first = _fails_with(r"root object was present, but now absent", tofu.apply(_ALL_AT_ONCE))
    _require(truth.member_count(tenant, "Partners") > 0, "no member was added")
    tenant.sim.advance(_LAG_HAS_PASSED)
    second = _fails_with(r"already exists(?= To be managed via Terraform)", tofu.apply(_ALL_AT_ONCE))
    return f'"{first}"; second apply: "{second}"'


def leaves_the_defaults(tenant: Inspector, tofu: Workspace) -> str:
    _exits(0, "apply", tofu.apply())
    tenant.sim.advance(_LAG_HAS_PASSED)
    limit = truth.activation_limit(tenant, "Operators")
    _require(limit == "PT8H", f"the activation limit is {limit}, not the default")
    planned = _exits(2, "plan", tofu.plan())
    return f"apply succeeds, but activation is {limit}, not PT12H; the next plan has {planned.changes} change"


def never_finds_its_grant(tenant: Inspector, tofu: Workspace) -> str:
    first = _fails_with(r"to become found: (context deadline exceeded|timeout[^(]*'Exists')", tofu.apply())
    _require(len(truth.eligibilities(tenant)) == 1, "the eligibility was not made")
    second = _fails_with(r"RoleAssignmentExists: [^.]*", tofu.apply())
    return f'"{first}", with the grant made; second apply: "{second}"'


def _exits(status: int, command: str, run: Run) -> Run:
    _require(
        run.status == status, f"{command} exited with {run.status}, not {status}. {' '.join(run.errors)}"
    )
    return run


def _fails_with(pattern: str, run: Run) -> str:
    """The matching part of the tool's own error."""
    match = re.search(pattern, "\n".join(run.errors), re.IGNORECASE)
    if match is None:
        raise Miss(f"no error matches {pattern!r}. {' '.join(run.errors) or 'It succeeded.'}")
    return match[0]


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Miss(otherwise)


def _eligibility(role_definition_id: str) -> dict[str, object]:
    return {
        "scope": fixed.SUBSCRIPTION,
        "role_definition_id": role_definition_id,
        "principal_id": seed.BOB_ID,
    }


CHECKS = (
    Check("guest-into-group", AZUREAD, "instant", works),
    Check("group-pim-policy", AZUREAD, "instant", works),
    Check("group-pim-policy", AZUREAD_WITHOUT_WAITS, "instant", works),
    Check("conditional-access", AZUREAD, "instant", works),
    Check("azure-eligibility", AZURERM, "instant", works, _eligibility(fixed.SUBSCRIPTION + _READER)),
    Check("api-and-client", AZUREAD, "instant", works),
    Check("custom-role", AZUREAD, "instant", works, {"principal_id": seed.BOB_ID}),
    Check("guest-into-group", AZUREAD, "laggy", loses_a_member, {"guests": _GUESTS}),
    Check("group-pim-policy", AZUREAD, "laggy", leaves_the_defaults),
    # Under lag this version often fails sooner, on a stale policy id, which is another bug than the reported one.
    Check(
        "group-pim-policy",
        AZUREAD_WITHOUT_WAITS,
        "instant",
        leaves_the_defaults,
        faults=("first_policy_write_lost",),
    ),
    Check("azure-eligibility", AZURERM, "laggy", never_finds_its_grant, _eligibility(_READER)),
)
