"""The arguments of PIM's policies and schedules, on the three planes."""

from entra_sim import seed
from entra_sim.arm import fixed
from tests.resources.arguments import Sheet, arg
from tests.support.portal import ACTIVE, ELIGIBLE, GLOBAL_READER, READER, AzureRoles, EntraRoles, Groups, iso
from tests.support.specimens import CONDITION
from tests.support.world import EPOCH

APPROVERS, BOB = seed.APPROVERS_ID, seed.BOB_ID
MFA, TICKET, REASON = "MultiFactorAuthentication", "Ticketing", "Justification"
READER_ID = f"{fixed.SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/{READER}"
EVENTS = {
    "eligible_assignments": "Admin_Eligibility",
    "active_assignments": "Admin_Assignment",
    "eligible_activations": "EndUser_Assignment",
}
AUDIENCES = {"admin": "Admin", "assignee": "Requestor", "approver": "Approver"}
SOON, LATER, END, LATER_END = (iso(EPOCH + days * 86_400) for days in (2, 3, 40, 50))


def checks(block, rule, *steps):
    names = {
        "require_justification": REASON,
        "require_multifactor_authentication": MFA,
        "require_ticket_info": TICKET,
    }
    return [
        arg(f"{block}.{name}", f"{rule}.enabledRules", *(check in step for step in steps), shown=steps)
        for name, check in names.items()
    ]


def notifications():
    for event, target in EVENTS.items():
        for audience, recipient in AUDIENCES.items():
            block, rule = (
                f"notification_rules.{event}.{audience}_notifications",
                f"Notification_{recipient}_{target}",
            )
            yield arg(f"{block}.notification_level", f"{rule}.notificationLevel", "Critical", "All")
            yield arg(f"{block}.default_recipients", f"{rule}.isDefaultRecipientsEnabled", False, True)
            addresses = ([f"{event}+{audience}{n}@example.com"] for n in (1, 2))
            yield arg(f"{block}.additional_recipients", f"{rule}.notificationRecipients", *addresses)


def policy(group_approver, user_approver):
    approval = "Approval_EndUser_Assignment.setting"
    return [
        arg(
            "eligible_assignment_rules.expiration_required",
            "Expiration_Admin_Eligibility.isExpirationRequired",
            False,
            True,
        ),
        arg(
            "eligible_assignment_rules.expire_after",
            "Expiration_Admin_Eligibility.maximumDuration",
            "P90D",
            "P30D",
        ),
        arg(
            "active_assignment_rules.expiration_required",
            "Expiration_Admin_Assignment.isExpirationRequired",
            True,
            False,
        ),
        arg(
            "active_assignment_rules.expire_after",
            "Expiration_Admin_Assignment.maximumDuration",
            "P15D",
            "P90D",
        ),
        *checks("active_assignment_rules", "Enablement_Admin_Assignment", [MFA], [REASON, TICKET]),
        *checks("activation_rules", "Enablement_EndUser_Assignment", [TICKET], [REASON, MFA]),
        arg(
            "activation_rules.maximum_duration",
            "Expiration_EndUser_Assignment.maximumDuration",
            "PT90M",
            "PT24H",
            shown=("PT1H30M", "P1D"),
        ),
        arg("activation_rules.require_approval", f"{approval}.isApprovalRequired", True, False),
        arg(
            "activation_rules.approval_stage.primary_approvers",
            f"{approval}.approvalStages.0.primaryApprovers",
            [{"object_id": APPROVERS, "type": "groupMembers"}],
            [{"object_id": BOB, "type": "User"}, {"object_id": APPROVERS}],
            shown=([group_approver], [user_approver, group_approver]),
        ),
        arg(
            "activation_rules.required_conditional_access_authentication_context",
            "AuthenticationContext_EndUser_Assignment",
            "c7",
            "",
            shown=({"isEnabled": True, "claimValue": "c7"}, {"isEnabled": False}),
        ),
        *notifications(),
    ]


def rules_on(plane):
    """A policy is found by what it governs, so reading the right rules there proves those arguments."""
    return lambda world, _outputs: plane(world).rules() | {"found": True}


def finds(name, value):
    return arg(name, "found", value, shown=[True])


def schedule_on(plane, level):
    def read(world, _outputs):
        held = plane(world).only(level)
        request = max(
            plane(world).requests(level), key=lambda row: row.get("createdOn") or row["createdDateTime"]
        )
        return held.raw | {
            "start": iso(held.start),
            "end": held.end and iso(held.end),
            "days": held.days,
            "asked": request,
        }

    return read


def owners(world):
    return Groups(world, APPROVERS, "owner")


def group_members(world):
    return Groups(world, APPROVERS)


ON_GRAPH = policy({"groupId": APPROVERS}, {"userId": BOB})
REQUEST = [
    arg("principal_id", "principalId", BOB),
    arg("justification", "asked.justification", "On call", "Still on call", readable=False),
]


def ticket(number, system):
    return [
        arg(number, "asked.ticketInfo.ticketNumber", "CHG#1", "CHG#2", readable=False),
        arg(system, "asked.ticketInfo.ticketSystem", "Jira", "ServiceNow", readable=False),
    ]


GRAPH_TERMS = {
    "for a duration": [
        arg("duration", "days", "P30D", "PT1440H", shown=(30, 60)),
        *ticket("ticket_number", "ticket_system"),
    ],
    "between dates": [arg("start_date", "start", SOON, LATER), arg("expiration_date", "end", END, LATER_END)],
}
AZURE_TERMS = {
    "for days": [
        arg("schedule.expiration.duration_days", "days", 30, 60),
        *ticket("ticket.number", "ticket.system"),
        arg("condition", "condition", CONDITION, CONDITION.replace("logs", "bills")),
        arg("condition_version", "conditionVersion", "2.0"),
    ],
    "for hours": [arg("schedule.expiration.duration_hours", "days", 12, 36, shown=(0.5, 1.5))],
    "between dates": [
        arg("schedule.start_date_time", "start", SOON, LATER),
        arg("schedule.expiration.end_date_time", "end", END, LATER_END),
    ],
}
GROUP = [arg("group_id", "groupId", APPROVERS), arg("assignment_type", "accessId", "member")]
ENTRA_ROLE = [
    arg("role_definition_id", "roleDefinitionId", "Global Reader", shown=[GLOBAL_READER]),
    arg("directory_scope_id", "directoryScopeId", f"/{seed.PORTAL_ID}"),
]
AZURE_ROLE = [
    arg("scope", "scope", fixed.RESOURCE_GROUP),
    arg("role_definition_id", "roleDefinitionId", "Reader", shown=[READER_ID]),
]

SHEETS = [
    Sheet(
        "GroupRoleManagementPolicy",
        rules_on(owners),
        [finds("group_id", APPROVERS), finds("role_id", "owner"), *ON_GRAPH],
    ),
    Sheet(
        "DirectoryRoleManagementPolicy", rules_on(EntraRoles), [finds("role_id", "Global Reader"), *ON_GRAPH]
    ),
    Sheet(
        "PimRoleManagementPolicy",
        rules_on(AzureRoles),
        [
            finds("scope", fixed.RESOURCE_GROUP),
            finds("role_definition_id", "Reader"),
            *policy({"id": APPROVERS, "userType": "Group"}, {"id": BOB, "userType": "User"}),
        ],
    ),
    *(
        Sheet(kind, schedule_on(plane, level), [*target, *REQUEST, *term], variant=variant)
        for plane, target, terms, kinds in (
            (
                group_members,
                GROUP,
                GRAPH_TERMS,
                ("PrivilegedAccessGroupEligibilitySchedule", "PrivilegedAccessGroupAssignmentSchedule"),
            ),
            (
                EntraRoles,
                ENTRA_ROLE,
                GRAPH_TERMS,
                ("DirectoryRoleEligibilitySchedule", "DirectoryRoleAssignmentSchedule"),
            ),
            (AzureRoles, AZURE_ROLE, AZURE_TERMS, ("PimEligibleRoleAssignment", "PimActiveRoleAssignment")),
        )
        for level, kind in zip((ELIGIBLE, ACTIVE), kinds, strict=True)
        for variant, term in terms.items()
    ),
]
