"""The same work for both tools, and how to tell from the tenant that it was done."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from entra_sim import Simulator, seed
from entra_sim.arm import fixed
from entra_sim.inspector import Inspector
from entra_sim.tenant_file.api import Api
from entra_sim.tenant_file.arrange import arrange
from entra_sim.tenant_file.schema import parse
from tools.peers import truth
from tools.peers.install import AZUREAD, AZURERM, Peer
from tools.peers.tofu import CONFIGURATIONS

HERE = Path(__file__).parent
PROGRAMS = HERE / "programs"
READER = "/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7"


@dataclass(frozen=True)
class Workload:
    program: Path
    peer: Peer
    configuration: Path
    settings: Mapping[str, object]
    is_done: Callable[[Inspector], bool]
    arrange: Callable[[Simulator], None] | None = None
    """Gives the tenant what the work needs beforehand."""


def guests(count: int) -> Workload:
    return Workload(
        PROGRAMS / "guests",
        AZUREAD,
        CONFIGURATIONS / "guest-into-group",
        {"guests": count},
        lambda tenant: truth.member_count(tenant, "Partners") == count,
    )


POLICY = Workload(
    PROGRAMS / "policy",
    AZUREAD,
    HERE / "policy-in-terraform",
    {},
    lambda tenant: truth.activation_limit(tenant, "Operators") == "PT12H",
)

ELIGIBILITY = Workload(
    PROGRAMS / "eligibility",
    AZURERM,
    CONFIGURATIONS / "azure-eligibility",
    {
        "scope": fixed.SUBSCRIPTION,
        "role_definition_id": fixed.SUBSCRIPTION + READER,
        "principal_id": seed.BOB_ID,
    },
    lambda tenant: len(truth.eligibilities(tenant)) == 1,
)


STAFF_ID = "5a5a5a5a-0000-4000-a000-000000000000"


def user_ids(count: int) -> list[str]:
    """As the programs of `members` and `eligibilities` spell them."""
    return [f"00000000-0000-4000-a000-{number:012d}" for number in range(count)]


def add_users(sim: Simulator, count: int, *, in_staff: int | None = None) -> None:
    """With `in_staff`, the group `STAFF_ID` is there too, and has the first so many as members."""
    ids = user_ids(count)
    users = [{"user_principal_name": f"user{at}@example.com", "id": each} for at, each in enumerate(ids)]
    groups = (
        [] if in_staff is None else [{"display_name": "Staff", "id": STAFF_ID, "members": ids[:in_staff]}]
    )
    api = Api(sim)
    with sim.arranging() as tenant:
        arrange(tenant, api, parse({"users": users, "groups": groups}))


def members(count: int, *, takes_over: bool = False) -> Workload:
    """One group that lists its members."""
    return Workload(
        PROGRAMS / "members",
        AZUREAD,
        HERE / "members-in-terraform",
        {"users": count} | ({"group_id": STAFF_ID} if takes_over else {}),
        lambda tenant: truth.member_count(tenant, "Staff") == count,
        partial(add_users, count=count, in_staff=count if takes_over else None),
    )


def eligibilities(count: int) -> Workload:
    """All for one group."""
    path, query = (
        "/v1.0/identityGovernance/privilegedAccess/group/eligibilitySchedules",
        f"groupId eq '{STAFF_ID}'",
    )
    return Workload(
        PROGRAMS / "eligibilities",
        AZUREAD,
        HERE / "eligibilities-in-terraform",
        {"users": count, "group_id": STAFF_ID},
        lambda tenant: (
            sorted(row["principalId"] for row in tenant.list(path, filter=query)) == user_ids(count)
        ),
        partial(add_users, count=count, in_staff=0),
    )
