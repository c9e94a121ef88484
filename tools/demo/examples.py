"""What each example of the demo must leave in the tenant, read from the primary and not from Pulumi."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.directory.roles import TEMPLATE_IDS
from entra_sim.inspector import Inspector, Json
from tools.demo import api_and_client, conditional_access, custom_role

Findings = Iterator[tuple[str, Any, Any]]
"""What is being judged, what the tenant has, and what it should."""

GUESTS = ["ana@partner.example", "ben@partner.example", "chi@vendor.example"]
READER = "acdd72a7-3385-48ef-bd42-f606fba81ae7"
SCOPES = (fixed.MANAGEMENT_GROUP, fixed.SUBSCRIPTION, fixed.RESOURCE_GROUP)
IDENTITIES = f"{fixed.RESOURCE_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities"
ENTRA_ROLES = "/v1.0/roleManagement/directory/roleAssignments"
TYPO = "deadbeef-0000-4000-8000-000000000000"
PORTAL_USERS = f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo"


@dataclass(frozen=True)
class FailedRun:
    """An edit of the config that fails half-way, and is then reverted."""

    edit: str
    revert: str
    after_failure: Callable[[Inspector], Findings]


@dataclass(frozen=True)
class Example:
    after_up: Callable[[Inspector], Findings]
    after_destroy: Callable[[Inspector], Findings]
    failed_run: FailedRun | None = None
    config: Mapping[str, str] = field(default_factory=dict)
    is_protected: bool = False


def misses(findings: Findings) -> list[str]:
    return [f"{what}: found {found!r}, not {wanted!r}" for what, found, wanted in findings if found != wanted]


def _groups(tenant: Inspector, name: str) -> list[str]:
    return sorted(tenant.ids("/v1.0/groups", filter=f"displayName eq '{name}'"))


def _guests(tenant: Inspector) -> list[str]:
    return sorted(user["mail"] for user in tenant.list("/v1.0/users") if user["mail"] in GUESTS)


def _guests_are_in(tenant: Inspector) -> Findings:
    groups = _groups(tenant, "Partners")
    yield "groups", len(groups), 1
    yield "guests", _guests(tenant), GUESTS
    yield "invitation mails", len(tenant.sim.mails), len(GUESTS)
    for group in groups:
        yield "members", sorted(user["mail"] for user in tenant.list(f"/beta/groups/{group}/members")), GUESTS
        roles = [(row["principalId"], row["appRoleId"]) for row in tenant.list(PORTAL_USERS)]
        yield "app roles", roles, [(group, seed.PORTAL_ROLE_ID)]


def _guests_are_out(tenant: Inspector) -> Findings:
    yield "groups", _groups(tenant, "Partners"), []
    yield "guests", _guests(tenant), []
    yield "app roles", tenant.list(PORTAL_USERS), []


POLICY: dict[str, Json] = {
    "Expiration_Admin_Eligibility": {"isExpirationRequired": False},
    "Expiration_EndUser_Assignment": {"maximumDuration": "PT12H"},
    "Enablement_EndUser_Assignment": {"enabledRules": ["Justification"]},
    "Expiration_Admin_Assignment": {"isExpirationRequired": True, "maximumDuration": "P15D"},
    "Enablement_Admin_Assignment": {"enabledRules": ["Justification"]},
    "Notification_Admin_Admin_Eligibility": {"isDefaultRecipientsEnabled": False},
    "Notification_Approver_Admin_Eligibility": {"isDefaultRecipientsEnabled": False},
    "Notification_Requestor_Admin_Eligibility": {"isDefaultRecipientsEnabled": False},
    "Notification_Admin_EndUser_Assignment": {"notificationLevel": "Critical"},
    "Notification_Admin_Admin_Assignment": {"notificationLevel": "Critical"},
}


def _policy_landed(tenant: Inspector) -> Findings:
    groups = _groups(tenant, "Production admins")
    yield "groups", len(groups), 1
    for group in groups:
        [assignment] = tenant.list(
            "/v1.0/policies/roleManagementPolicyAssignments",
            filter=f"scopeId eq '{group}' and scopeType eq 'Group' and roleDefinitionId eq 'member'",
            expand="policy($expand=rules)",
        )
        rules = {rule["id"]: rule for rule in assignment["policy"]["rules"]}
        for rule, wanted in POLICY.items():
            yield rule, {name: rules[rule][name] for name in wanted}, wanted
        approval = rules["Approval_EndUser_Assignment"]["setting"]
        approvers = [
            approver.get("groupId") for approver in approval["approvalStages"][0]["primaryApprovers"]
        ]
        yield "approval", (approval["isApprovalRequired"], approvers), (True, [seed.APPROVERS_ID])


def _policy_went_with_its_group(tenant: Inspector) -> Findings:
    yield "groups", _groups(tenant, "Production admins"), []


def _eligibilities(tenant: Inspector, scope: str) -> list[tuple[str, str, timedelta]]:
    rows = tenant.list(
        f"{scope}/providers/Microsoft.Authorization/roleEligibilitySchedules", filter="atScope()"
    )
    return [
        (
            row["principalId"],
            row["roleDefinitionId"].rpartition("/")[2],
            datetime.fromisoformat(row["endDateTime"]) - datetime.fromisoformat(row["startDateTime"]),
        )
        for row in (row["properties"] for row in rows)
        if row["scope"].lower() == scope.lower()
    ]


def _auditors_are_eligible(tenant: Inspector) -> Findings:
    groups = _groups(tenant, "Auditors")
    yield "groups", len(groups), 1
    for scope in SCOPES:
        yield scope, _eligibilities(tenant, scope), [(group, READER, timedelta(days=365)) for group in groups]


def _auditors_are_gone(tenant: Inspector) -> Findings:
    yield "groups", _groups(tenant, "Auditors"), []
    for scope in SCOPES:
        yield scope, _eligibilities(tenant, scope), []


def _made(tenant: Inspector, prefix: str) -> list[str]:
    return [
        identity["id"].lower() for identity in tenant.list(IDENTITIES) if identity["name"].startswith(prefix)
    ]


def _identities_of(tenant: Inspector, host: str) -> tuple[str, list[str]]:
    identity = (tenant.get(host) or {}).get("identity") or {}
    return identity.get("type", "None"), sorted(
        key.lower() for key in identity.get("userAssignedIdentities") or {}
    )


def _vm_has(count: int) -> Callable[[Inspector], Findings]:
    def judge(tenant: Inspector) -> Findings:
        ours = _made(tenant, "worker-")
        yield "identities", len(ours), count
        attached = sorted([*ours, fixed.EXISTING_IDENTITY.lower()])
        yield (
            "the VM's",
            _identities_of(tenant, fixed.VIRTUAL_MACHINE),
            ("SystemAssigned, UserAssigned", attached),
        )

    return judge


def _gateway_is_internal_with(count: int) -> Callable[[Inspector], Findings]:
    def judge(tenant: Inspector) -> Findings:
        ours = _made(tenant, "gateway-")
        yield "identities", len(ours), count
        kind = "UserAssigned" if count else "None"
        yield "the gateway's", _identities_of(tenant, fixed.API_MANAGEMENT), (kind, ours)
        properties = (tenant.get(fixed.API_MANAGEMENT) or {})["properties"]
        subnet = (properties["virtualNetworkConfiguration"] or {}).get("subnetResourceId")
        yield "network", (properties["virtualNetworkType"], subnet), ("Internal", fixed.SUBNET)
        yield (
            "state",
            (properties["provisioningState"], properties["targetProvisioningState"]),
            ("Succeeded", ""),
        )

    return judge


def _admins_are(*members: str) -> Callable[[Inspector], Findings]:
    def judge(tenant: Inspector) -> Findings:
        groups = _groups(tenant, "Tenant admins")
        yield "groups", len(groups), 1
        for group in groups:
            yield "members", tenant.ids(f"/beta/groups/{group}/members"), set(members)
            roles = tenant.list(ENTRA_ROLES, filter=f"principalId eq '{group}'")
            yield "roles", [row["roleDefinitionId"] for row in roles], [TEMPLATE_IDS["Global Administrator"]]

    return judge


def _admins_are_gone(tenant: Inspector) -> Findings:
    yield "groups", _groups(tenant, "Tenant admins"), []


REPORTS = {
    "guest-into-group": Example(_guests_are_in, _guests_are_out),
    "group-pim-policy": Example(_policy_landed, _policy_went_with_its_group),
    "azure-eligibility": Example(_auditors_are_eligible, _auditors_are_gone),
    "vm-identity": Example(_vm_has(1), _vm_has(0)),
    "api-management-network": Example(_gateway_is_internal_with(1), _gateway_is_internal_with(0)),
}
EXAMPLES = REPORTS | {
    "failed-run": Example(
        _admins_are(seed.ALICE_ID),
        _admins_are_gone,
        FailedRun(
            edit=f"admins={seed.ALICE_ID},{seed.BOB_ID},{TYPO}",
            revert=f"admins={seed.ALICE_ID}",
            after_failure=_admins_are(seed.ALICE_ID, seed.BOB_ID),
        ),
    ),
}
BEYOND_THE_DEMO = {
    "api-and-client": Example(api_and_client.client_has_consent, api_and_client.both_are_gone),
    "custom-role": Example(custom_role.roles_are_given, custom_role.roles_are_gone),
    "conditional-access": Example(
        conditional_access.baseline_is_in_force,
        conditional_access.baseline_is_gone,
        config=conditional_access.CONFIG,
        is_protected=True,
    ),
}
"""For `make peers`."""
