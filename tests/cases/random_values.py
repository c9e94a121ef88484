"""What the random programs draw from. The values are few, so that an edit often brings back an earlier one."""

from dataclasses import dataclass

from entra_sim import seed
from entra_sim.arm import builtin_roles, fixed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.support.constants import AUDITOR

OLD_GUEST = "old@partner.example"
"""A guest whom the tenant has before a history begins."""


@dataclass(frozen=True)
class Of:
    """An output of some resource of that kind. One is added to the program if need be."""

    kind: str
    output: str = "id"
    prefix: str = ""


@dataclass(frozen=True)
class Some:
    """A list of up to two of these."""

    values: list


@dataclass(frozen=True)
class Block:
    """A block, with the values to draw for each of its keys."""

    values: dict


# Carol is left out. She gets only PIM's active group assignments, so that no program asks to turn a time-bound
# assignment into a standing one, which the provider refuses. Active roles use roles of their own for that reason.
PEOPLE = [seed.ALICE_ID, seed.BOB_ID, Of("User"), Of("Invitation")]
WORKLOADS = [seed.PORTAL_ID, Of("ServicePrincipal"), Of("UserAssignedIdentity", "principal_id")]
GROUPS = [Of("Group"), Of("Group"), Of("Group"), seed.APPROVERS_ID]
SCOPES = [fixed.RESOURCE_GROUP, fixed.RESOURCE_GROUP.lower(), fixed.SUBSCRIPTION]
AZURE_ROLES = ["Reader", builtin_roles.GUIDS["Reader"], "Contributor", Of("RoleDefinition")]
ENTRA_ROLES = ["Global Reader", TEMPLATE_IDS["Global Reader"], "User Administrator", *AUDITOR]
ENTRA_ROLES += [Of("CustomDirectoryRole", "object_id")]
DIRECTORY_SCOPES = ["/", Of("AdministrativeUnit", "object_id", "/administrativeUnits/")]
TEXTS = ["one", "two", "", None]
SUBJECTS = ["repo:a/b:pull_request", "repo:a/b:environment:prod", "repo:a/b:environment:test"]
OWNERS = [[seed.ALICE_ID], [seed.BOB_ID], [seed.ALICE_ID, seed.BOB_ID]]
