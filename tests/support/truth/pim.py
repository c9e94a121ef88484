"""Readers of PIM's policies and schedules, on its three planes."""

import itertools
from functools import cached_property, partial

from tests.support.truth.azure import AUTHORIZATION, azure_role, rows_at
from tests.support.truth.directory import ENTRA_ROLES, entra_role
from tests.support.truth.reader import Reader, guid_in, moment, seconds

NAMING = ("group_id", "role_id", "assignment_type", "role_definition_id", "scope", "directory_scope_id")
GROUPS = "/v1.0/identityGovernance/privilegedAccess/group"
ODD_HOURS, ODD_DAYS = "PT7H", "P11D"
"""What a hand sets. No test declares these."""

_request_numbers = itertools.count()


class OnPlane(Reader):
    def __init__(self, plane, *args):
        super().__init__(*args)
        self.plane = plane

    @cached_property
    def target(self):
        """The scope and the role."""
        inputs = self.inputs
        role = inputs.get("role_id") or inputs.get("role_definition_id") or inputs["assignment_type"]
        if self.plane == "groups":
            return inputs["group_id"], role
        if self.plane == "entra":
            return inputs.get("directory_scope_id", "/"), entra_role(self.tenant, role)
        return inputs["scope"].lower(), azure_role(self.tenant, inputs["scope"], role)


class Policy(OnPlane):
    unchecked = NAMING

    def path(self):
        scope, role = self.target
        if self.plane == "azure":
            collection = f"{scope}{AUTHORIZATION}/roleManagementPolic"
            narrow = f"roleDefinitionId eq '{scope}{AUTHORIZATION}/roleDefinitions/{role}'"
            rows = self.tenant.list(f"{collection}yAssignments", filter=narrow)
            return rows and f"{collection}ies/{guid_in(rows[0]['properties']['policyId'])}"
        scope_type = "Group" if self.plane == "groups" else "DirectoryRole"
        if self.plane == "groups" and self.tenant.get(f"/v1.0/groups/{scope}") is None:
            return None
        narrow = f"scopeId eq '{scope}' and scopeType eq '{scope_type}' and roleDefinitionId eq '{role}'"
        rows = self.tenant.list("/v1.0/policies/roleManagementPolicyAssignments", filter=narrow)
        return rows and f"/v1.0/policies/roleManagementPolicies/{rows[0]['policyId']}"

    def rules(self, path):
        azure = self.plane == "azure"
        rules = self.tenant.get(path)["properties"]["rules"] if azure else self.tenant.list(f"{path}/rules")
        return {rule["id"]: rule for rule in rules}

    def values(self):
        if not (path := self.path()):
            return None
        rules = self.rules(path)
        return {
            "eligible_assignment_rules": _expiration(rules["Expiration_Admin_Eligibility"]),
            "active_assignment_rules": _expiration(rules["Expiration_Admin_Assignment"])
            | _checks(rules["Enablement_Admin_Assignment"]),
            "activation_rules": _activation(rules),
            "notification_rules": {
                "eligible_assignments": _notifications(rules, "Admin_Eligibility"),
                "active_assignments": _notifications(rules, "Admin_Assignment"),
                "eligible_activations": _notifications(rules, "EndUser_Assignment"),
            },
        }

    def facts(self):
        yield "policy", self.plane, *self.target

    def tamper(self):
        if "maximum_duration" not in self.inputs.get("activation_rules", {}):
            return False
        path = self.path()
        body = {"rules": [self.rules(path)["Expiration_EndUser_Assignment"] | {"maximumDuration": ODD_HOURS}]}
        return self.tenant.write("PATCH", path, {"properties": body} if self.plane == "azure" else body)


def _expiration(rule):
    return {"expiration_required": rule["isExpirationRequired"], "expire_after": rule["maximumDuration"]}


def _checks(rule):
    return {
        "require_justification": "Justification" in rule["enabledRules"],
        "require_multifactor_authentication": "MultiFactorAuthentication" in rule["enabledRules"],
        "require_ticket_info": "Ticketing" in rule["enabledRules"],
    }


def _activation(rules):
    approval, context = (
        rules["Approval_EndUser_Assignment"]["setting"],
        rules["AuthenticationContext_EndUser_Assignment"],
    )
    approvers = [
        who for stage in approval.get("approvalStages") or [] for who in stage.get("primaryApprovers") or []
    ]
    return _checks(rules["Enablement_EndUser_Assignment"]) | {
        "maximum_duration": rules["Expiration_EndUser_Assignment"]["maximumDuration"],
        "require_approval": approval["isApprovalRequired"],
        "approval_stage": {"primary_approvers": [_approver(who) for who in approvers]},
        "required_conditional_access_authentication_context": context.get("claimValue")
        if context["isEnabled"]
        else "",
    }


def _approver(who):
    is_group = "groupId" in who or who.get("userType") == "Group"
    object_id = who.get("groupId") or who.get("userId") or who["id"]
    return {"object_id": object_id, "type": "groupMembers" if is_group else "singleUser"}


def _notifications(rules, event):
    return {
        f"{audience}_notifications": {
            "notification_level": rule["notificationLevel"],
            "default_recipients": rule["isDefaultRecipientsEnabled"],
            "additional_recipients": rule.get("notificationRecipients"),
        }
        for audience, recipient in (("admin", "Admin"), ("approver", "Approver"), ("assignee", "Requestor"))
        for rule in [rules[f"Notification_{recipient}_{event}"]]
    }


class Schedule(OnPlane):
    unchecked = (
        *NAMING,
        "principal_id",
        "justification",
        "ticket",
        "ticket_number",
        "ticket_system",
        "renew_within",
    )

    def __init__(self, level, *args):
        super().__init__(*args)
        self.level = level

    @property
    def collection(self):
        if self.plane == "azure":
            return f"{self.target[0]}{AUTHORIZATION}/role{self.level}"
        return (
            f"{GROUPS}/{self.level.lower()}" if self.plane == "groups" else f"{ENTRA_ROLES}/role{self.level}"
        )

    @property
    def subject(self):
        scope, role = self.target
        where = {
            "groups": {"groupId": scope, "accessId": role},
            "entra": {"directoryScopeId": scope, "roleDefinitionId": role},
            "azure": {"roleDefinitionId": f"{scope}{AUTHORIZATION}/roleDefinitions/{role}"},
        }
        return where[self.plane] | {"principalId": self.inputs["principal_id"]}

    def terms(self):
        """Of each schedule for this access: start, end and condition."""
        principal = self.inputs["principal_id"]
        if self.plane == "azure":
            for row in rows_at(self.tenant, f"role{self.level}Schedules", *self.target, principal):
                raw = row["properties"]
                yield raw["startDateTime"], raw.get("endDateTime"), raw.get("condition")
        elif self.plane == "entra" or self.tenant.get(f"/v1.0/groups/{self.target[0]}"):
            for row in self.tenant.list(
                f"{self.collection}Schedules", filter=f"principalId eq '{principal}'"
            ):
                if self.subject.items() <= row.items():
                    info = row["scheduleInfo"]
                    yield (
                        info["startDateTime"],
                        info["expiration"]["endDateTime"] or info["expiration"]["duration"],
                        None,
                    )

    def values(self):
        for start, end, condition in self.terms():
            length = end and (seconds(end) or moment(end) - moment(start))
            # An edit moves the start and keeps the end, so a term can fall short by the age of the test.
            hours = length and round(length / 3600)
            days = length and round(length / 86_400)
            declared = seconds(self.inputs.get("duration", "P0D"))
            expiration = {"duration_days": days, "duration_hours": hours, "end_date_time": end}
            return {
                "duration": self.inputs["duration"]
                if length and abs(length - declared) <= declared / 50
                else length,
                "start_date": start,
                "expiration_date": end,
                "permanent_assignment": end is None,
                "schedule": {"start_date_time": start, "expiration": expiration},
                "condition": condition,
            }
        return None

    def facts(self):
        scope, role = self.target
        principal = self.inputs["principal_id"]
        yield self.level, self.plane, scope, role, principal
        if self.level == "Assignment" and self.plane == "groups":
            yield f"{role}s", scope, principal
        elif self.level == "Assignment":
            yield f"{self.plane} role", scope, role, principal

    def request(self, action, duration=None):
        body = self.subject | {"justification": "By hand"}
        if duration:
            body["scheduleInfo"] = {"expiration": {"type": "afterDuration", "duration": duration}}
        if self.plane != "azure":
            return self.tenant.write("POST", f"{self.collection}ScheduleRequests", body | {"action": action})
        name = f"00000000-0000-4000-8000-{next(_request_numbers):012x}"
        return self.tenant.write(
            "PUT", f"{self.collection}ScheduleRequests/{name}", {"properties": body | {"requestType": action}}
        )

    def tamper(self):
        self.request("adminUpdate", ODD_DAYS)

    def delete(self):
        self.request("adminRemove")


READERS = {
    "GroupRoleManagementPolicy": partial(Policy, "groups"),
    "DirectoryRoleManagementPolicy": partial(Policy, "entra"),
    "PimRoleManagementPolicy": partial(Policy, "azure"),
    "PrivilegedAccessGroupEligibilitySchedule": partial(Schedule, "Eligibility", "groups"),
    "PrivilegedAccessGroupAssignmentSchedule": partial(Schedule, "Assignment", "groups"),
    "DirectoryRoleEligibilitySchedule": partial(Schedule, "Eligibility", "entra"),
    "DirectoryRoleAssignmentSchedule": partial(Schedule, "Assignment", "entra"),
    "PimEligibleRoleAssignment": partial(Schedule, "Eligibility", "azure"),
    "PimActiveRoleAssignment": partial(Schedule, "Assignment", "azure"),
}
