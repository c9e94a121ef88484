"""The classes that pulumi-azuread has for Entra roles, and that are other forms of ours."""

from entra_sim import seed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.cases.case import Case, arg, only_row
from tests.cases.pim_schedules import ENTRA_ROLE, REQUEST
from tests.cases.random_values import DIRECTORY_SCOPES, PEOPLE, WORKLOADS, Of
from tests.cases.values import ALICE, BOB
from tests.support.constants import ENTRA_ROLES
from tests.support.program import Ref, declare
from tests.support.truth import directory, pim
from tests.support.truth.reader import Reader

HELPDESK, GROUPS_ADMINISTRATOR = "Helpdesk Administrator", "Groups Administrator"
A_UNIT = {"unit": declare("AdministrativeUnit", display_name="Sales")}
OF_BOB = only_row(f"{ENTRA_ROLES}/roleAssignments", filter=f"principalId eq '{BOB}'")


class BuiltInRole(Reader):
    def raw(self):
        return self.tenant.get(f"{ENTRA_ROLES}/roleDefinitions/{self.outputs['template_id']}")

    def values(self):
        raw = self.raw()
        return {"display_name": raw["displayName"], "template_id": raw["templateId"]}

    def facts(self):
        return ()

    def is_left(self):
        return False


class RoleMember(directory.DirectoryRoleAssignment):
    unchecked = ("role_object_id", "member_object_id", "administrative_unit_object_id")

    @property
    def grant(self):
        unit = self.inputs.get("administrative_unit_object_id")
        role = directory.entra_role(self.tenant, self.inputs["role_object_id"])
        return f"/administrativeUnits/{unit}" if unit else "/", role, self.inputs["member_object_id"]


class PermanentEligibility(pim.Eligibility):
    def values(self):
        """One with an end is not what this kind declares."""
        values = super().values()
        return values if values and values["permanent_assignment"] else None

    def is_left(self):
        return super().values() is not None


def member(role):
    return [
        arg("role_object_id", "roleDefinitionId", role, shown=[TEMPLATE_IDS[role]]),
        arg("member_object_id", "principalId", BOB),
    ]


# Each form draws roles of its own, so that no random program declares one grant in two forms.
ROLE = Case(
    "DirectoryRole",
    BuiltInRole,
    [arg("display_name", "displayName", "Printer Administrator")],
    variants={"by id": [arg("template_id", "templateId", TEMPLATE_IDS["Printer Technician"])]},
    edit={"display_name": "Printer Technician"},
    conflicts=[({"display_name": None}, "set exactly one of display_name")],
    bad_values=[({"display_name": None, "template_id": "Printer Technician"}, "is not a role's id")],
    random={"display_name": ["Printer Administrator", "Printer Technician"]},
    key=["display_name"],
    # A live run puts its prefix before each display name.
    live={
        "inputs": {"template_id": TEMPLATE_IDS["Printer Administrator"]},
        "edit": {"template_id": TEMPLATE_IDS["Printer Technician"]},
    },
)

MEMBER = Case(
    "DirectoryRoleMember",
    RoleMember,
    member("Message Center Reader"),
    edit={"member_object_id": ALICE},
    read=OF_BOB,
    random={
        "role_object_id": ["Message Center Reader", Of("DirectoryRole", "object_id")],
        "member_object_id": PEOPLE + WORKLOADS,
    },
    key=["role_object_id", "member_object_id"],
)

UNIT_MEMBER = Case(
    "AdministrativeUnitRoleMember",
    RoleMember,
    [
        *member(HELPDESK),
        arg(
            "administrative_unit_object_id", "directoryScopeId", Ref("unit"), decode=lambda scope: scope[-36:]
        ),
    ],
    dependencies=A_UNIT,
    edit={"member_object_id": ALICE},
    read=OF_BOB,
    random={
        "role_object_id": [HELPDESK, GROUPS_ADMINISTRATOR],
        "member_object_id": PEOPLE,
        "administrative_unit_object_id": [Of("AdministrativeUnit", "object_id")],
    },
    key=["role_object_id", "member_object_id", "administrative_unit_object_id"],
)

REQUESTED = Case(
    "DirectoryRoleEligibilityScheduleRequest",
    PermanentEligibility,
    [*ENTRA_ROLE, *REQUEST],
    inputs={"role_definition_id": "Message Center Reader", "principal_id": BOB, "justification": "On call"},
    edit={"principal_id": seed.ALICE_ID},
    never_empty=["justification"],
    random={
        "role_definition_id": [HELPDESK, GROUPS_ADMINISTRATOR],
        "principal_id": PEOPLE,
        "directory_scope_id": DIRECTORY_SCOPES,
        "justification": ["On call", "Audit"],
    },
    key=["role_definition_id", "principal_id", "directory_scope_id"],
)

CASES = [ROLE, MEMBER, UNIT_MEMBER, REQUESTED]
