"""Each probe says "agrees" on a tenant that has its behaviour, and "differs" on one that has not."""

from dataclasses import dataclass, field, replace

import httpx
import pytest

from entra_sim.catalog import FAULTS
from tests.live.probing import BY_NAME, NO_LAG, STEADY_LAG, WINDOW_S, answer, edited, error, finding_of
from tools.probes.catalog import LAG
from tools.probes.probe import Verdict

ACCEPTED = httpx.Response(200, json={})


@dataclass(frozen=True)
class Tenant:
    faults: dict = field(default_factory=dict)
    once: str = ""
    """A fault that fires one time, since nothing would get through otherwise."""
    tamper: object = None
    profile: object = STEADY_LAG


def tampered(*how, **options):
    return Tenant(tamper=answer(*how, **options))


def only_directory_lags(request, response):
    return ACCEPTED if request.method == "GET" and "namedLocations" in request.url.path else None


def another_guest(response):
    return httpx.Response(201, json={"invitedUser": {"id": response.json()["id"]}})


def forgetting_identities():
    puts = []

    def tamper(request, response):
        if "/sites/" in request.url.path and request.method == "PUT":
            puts.append(request.content)
        return ACCEPTED if request.method == "GET" and puts and b"identity" not in puts[-1] else None

    return tamper


PLAIN = Tenant()
TOO_SLOW = Tenant(profile=replace(STEADY_LAG, replica_lags=(WINDOW_S + 2.0,)))

# A probe of a fault is tried with the fault on and off, and a probe of a behaviour agrees with the plain simulator.
# These are the tenants that differ from that rule.
WITH = {
    "policies_of_new_group": Tenant({"policy_lookup_empty": 1}, profile=NO_LAG),
    "refused_but_carried_out": Tenant(tamper=answer(r"POST .*/\$ref", error(404)), profile=NO_LAG),
    "eligibility_in_new_unit": Tenant({"pim_unknown_scope_widened": 1, "pim_widened_reply_echoes_scope": 1}),
    "broken_reply": Tenant(once="broken_json"),
    "company_not_found": Tenant(once="company_not_found"),
} | {probe.name: PLAIN for probe in LAG}
WITHOUT = {
    "policies_of_new_group": Tenant(profile=NO_LAG),
    "request_for_new_group": Tenant(profile=NO_LAG),
    "expired_schedule": tampered("GET .*eligibilitySchedules", edited(r'"value":\[', '"value":[{}')),
    "request_for_dynamic_group": tampered("POST .*ScheduleRequests", error(400)),
    "entra_role_for_plain_group": tampered("POST .*ScheduleRequests", error(400)),
    "duration_in_months": tampered("P1M", ACCEPTED),
    "policy_id_before_onboarding": tampered("GET .*roleManagementPolicies/", ACCEPTED),
    "list_left_out_on_graph": tampered(
        "GET .*/rules/", edited(r'"Critical"(.*?)\["[^"]+"\]', r'"Critical"\1[]')
    ),
    "list_left_out_on_azure": tampered(
        "GET .*roleManagementPolicies/", edited('"Critical"', '"Critical","notificationRecipients":["a@b"]')
    ),
    "unpublished_scope": tampered("POST .*oauth2PermissionGrants", error(400)),
    "certificate_twice": tampered('PATCH .*"key": ?null', error(400)),
    "early_certificate": tampered("PATCH", ACCEPTED),
    "marked_signing_certificate": tampered("GET", edited(r" \[0\]", "")),
    "claims_definition": tampered("POST", ACCEPTED, instead_of=400),
    "second_claims_policy": tampered(r"POST .*/\$ref", httpx.Response(204), instead_of=400),
    "delete_of_assigned_policy": tampered(
        "GET .*servicePrincipals/.*/claimsMappingPolicies", httpx.Response(200, json={"value": [{}]})
    ),
    "flexible_credential_on_v1": tampered("GET .*Credentials", httpx.Response(200, json={"value": []})),
    "owner_after_template": tampered("GET .*/owners", httpx.Response(200, json={"value": []})),
    "role_for_nobody": tampered("PUT .*roleAssignments", ACCEPTED),
    "stale_etag_on_scale_set": tampered("PATCH", ACCEPTED, instead_of=412),
    "stale_etag_on_web_app": tampered("PUT .*/sites/(?!.*identity)", error(412)),
    "second_invitation": tampered("POST .*invitations", another_guest),
    "put_without_identity": Tenant(tamper=forgetting_identities()),
    "invitation_of_member": tampered("POST .*invitations", error(409)),
    "unique_name_in_post": tampered("POST .*uniqueName", error(400), instead_of=201),
    "duplicate_within_lag": tampered(r"POST .*/\$ref", httpx.Response(204), instead_of=400),
    "service_principal_as_one_member": tampered("GET .*/v1.0/.*/members/", ACCEPTED),
    "unknown_names": tampered("GET .*noSuchProperty", ACCEPTED),
    "wording_of_invalid_value": tampered("POST", error(400)),
    "second_assignment": tampered("POST .*assignLicense", ACCEPTED, instead_of=400),
    "license_after_usage_location": Tenant(profile=NO_LAG),
    "deletion_after_license": Tenant(profile=replace(NO_LAG, durations={})),
    "public_unit": tampered("GET", edited('"visibility":null', '"visibility":"Public"')),
    "hidden_members_of_unit": tampered("GET .*/members", httpx.Response(200, json={"value": []})),
    "hidden_members_of_group": tampered("GET .*/members", httpx.Response(200, json={"value": []})),
    "request_under_mfa_rule": tampered("POST .*ScheduleRequests", ACCEPTED),
    "scope_without_consent_texts": tampered("POST", ACCEPTED, instead_of=400),
    "role_and_scope_with_one_id": tampered("PATCH", ACCEPTED),
    "identifier_uri_for_saml": tampered("PATCH .*identifierUris", error(400)),
    "tags_of_service_principal": tampered("GET", edited('"probe"', "")),
    "owner_added_with_a_role": tampered("POST .*/owners", error(403)),
    "mapped_claims_in_create": tampered("POST", ACCEPTED, instead_of=403),
    "second_id_of_custom_role": tampered("POST .*ScheduleRequests", error(404, "RoleNotFound")),
    "page_of_roles": tampered("GET .*roleDefinitions", httpx.Response(200, json={"value": [{}] * 145})),
    "assignment_of_implicit_role": tampered("POST .*roleAssignments", error(404)),
    "assigned_roles_are_activated": tampered("GET .*directoryRoles", httpx.Response(200, json={"value": []})),
    "second_custom_role": tampered("POST .*templateId", error(409)),
    "action_of_another_service": tampered("POST .*roleDefinitions", error(409)),
    "assignment_of_disabled_role": tampered("POST .*roleAssignments", error(404)),
    "delete_of_held_role": tampered("GET .*roleAssignments", httpx.Response(200, json={"value": [{}]})),
    "unit_purge": tampered("DELETE .*deletedItems", httpx.Response(204)),
    "policy_with_preview_feature": tampered("GET .*/policies/", ACCEPTED),
    "second_strength": tampered("POST", ACCEPTED, instead_of=400),
    "second_configuration": tampered("POST", ACCEPTED, instead_of=400),
    "location_limits": tampered("GET .*select", ACCEPTED),
    "location_lag": Tenant(tamper=only_directory_lags),
} | {probe.name: TOO_SLOW for probe in LAG}


def tenants_with(probe):
    if probe.name in WITH:
        return [WITH[probe.name]]
    return [Tenant({name: 1}) for name in probe.claims if name in FAULTS] or [PLAIN]


def found(new_world, probe, tenant):
    """The caller has only the permissions that the probe declares, and the role that docs/live.md asks for."""
    world = new_world(tenant.profile, faults=tenant.faults)
    world.sim.permissions, world.sim.entra_roles = probe.needs, ["User Administrator"]
    world.on_response = tenant.tamper
    if tenant.once:
        world.sim.inject(tenant.once)
    finding = finding_of(world, probe.name)
    assert [
        fault for fault in tenant.faults if not any(fault in each.faults for each in world.sim.requests)
    ] == []
    return finding


@pytest.mark.parametrize("name", BY_NAME)
def test_a_probe_agrees_where_the_tenant_has_the_behaviour(new_world, name):
    for tenant in tenants_with(BY_NAME[name]):
        finding = found(new_world, BY_NAME[name], tenant)

        assert finding.verdict is Verdict.AGREES, (tenant, finding)


@pytest.mark.parametrize("name", BY_NAME)
def test_a_probe_differs_where_it_has_not_unless_the_fault_is_rare(new_world, name):
    probe = BY_NAME[name]

    finding = found(new_world, probe, WITHOUT.get(name, PLAIN))

    if probe.rare:
        assert (finding.verdict, finding.seen.partition(" in ")[0]) == (Verdict.UNKNOWN, "rare, and not seen")
    else:
        assert finding.verdict is Verdict.DIFFERS, finding


def test_the_tables_name_only_probes():
    assert {*WITH, *WITHOUT} <= BY_NAME.keys()
