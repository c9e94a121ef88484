"""Microsoft's management SDKs, unmodified, drive Resource Manager's routes over TLS with their own pollers."""

import uuid
from collections.abc import Iterator
from dataclasses import replace

import pytest
from azure.core.exceptions import HttpResponseError, ResourceExistsError, ResourceNotFoundError
from azure.identity import ClientSecretCredential
from azure.mgmt.apimanagement import ApiManagementClient
from azure.mgmt.apimanagement import models as apim
from azure.mgmt.authorization.v2020_10_01 import AuthorizationManagementClient as PimClient
from azure.mgmt.authorization.v2020_10_01 import models as pim
from azure.mgmt.authorization.v2022_04_01 import AuthorizationManagementClient
from azure.mgmt.authorization.v2022_04_01 import models as rbac
from azure.mgmt.compute import ComputeManagementClient
from azure.mgmt.compute import models as compute
from azure.mgmt.msi import ManagedServiceIdentityClient
from azure.mgmt.msi import models as msi

from entra_sim import PROFILES, seed
from entra_sim.arm import fixed
from entra_sim.server import Server, serve
from tests.simulator.cloud import role_id

GROUP, SCOPE = fixed.RESOURCE_GROUP_NAME, fixed.RESOURCE_GROUP
# Long enough that a poller must poll again, in most runs; no assertion depends on that.
BRISK = replace(PROFILES["instant"], durations={"compute_update": 0.2, "apim_update": 0.3})


@pytest.fixture
def server() -> Iterator[Server]:
    with serve(BRISK) as running:
        yield running


def connect(client_type, server: Server):
    trust = {"connection_verify": str(server.ca_file), "use_env_settings": False}
    credential = ClientSecretCredential(
        seed.TENANT_ID,
        seed.CLIENT_ID,
        seed.CLIENT_SECRET,
        authority=server.url,
        disable_instance_discovery=True,
        **trust,
    )
    subscription = () if client_type is PimClient else (seed.SUBSCRIPTION_ID,)
    return client_type(
        credential,
        *subscription,
        base_url=server.url,
        credential_scopes=[f"{server.url}/.default"],
        polling_interval=0.05,
        **trust,
    )


def new_name() -> str:
    return str(uuid.uuid4())


def test_identities_and_their_federated_credentials(server):
    client = connect(ManagedServiceIdentityClient, server)
    identities, credentials = client.user_assigned_identities, client.federated_identity_credentials
    made = identities.create_or_update(
        GROUP, "app", msi.Identity(location="westeurope", isolation_scope="Regional")
    )
    updated = identities.update(GROUP, "app", msi.IdentityUpdate(tags={"team": "a"}))
    assert (updated.principal_id, updated.isolation_scope) == (made.principal_id, "Regional")
    assert {each.name: each.tags for each in identities.list_by_subscription()}["app"] == {"team": "a"}

    trust = msi.FederatedIdentityCredential(
        issuer="https://issuer.example", subject="main", audiences=["api://a"]
    )
    credentials.create_or_update(GROUP, "app", "github", trust)
    assert [each.subject for each in credentials.list(GROUP, "app")] == ["main"]
    credentials.delete(GROUP, "app", "github")
    identities.delete(GROUP, "app")
    with pytest.raises(ResourceNotFoundError):
        identities.get(GROUP, "app")


def test_role_definitions_assignments_and_permissions(server):
    client = connect(AuthorizationManagementClient, server)
    (reader,) = client.role_definitions.list(SCOPE, filter="roleName eq 'Reader'")
    definition = rbac.RoleDefinition(
        role_name="Auditor", permissions=reader.permissions, assignable_scopes=[SCOPE]
    )
    custom = client.role_definitions.create_or_update(SCOPE, new_name(), definition)
    grant = rbac.RoleAssignmentCreateParameters(
        role_definition_id=custom.id, principal_id=seed.ALICE_ID, principal_type="User"
    )
    made = client.role_assignments.create(SCOPE, new_name(), grant)
    with pytest.raises(ResourceExistsError, match="RoleAssignmentExists"):
        client.role_assignments.create(SCOPE, new_name(), grant)

    server.sim.inject("empty_page")  # so that the SDK follows our nextLink
    listed = client.role_assignments.list_for_scope(SCOPE, filter=f"principalId eq '{seed.ALICE_ID}'")
    assert [each.id for each in listed] == [made.id]
    assert client.role_assignments.delete_by_id(made.id).principal_type == "User"
    assert client.role_definitions.delete(SCOPE, custom.name).role_name == "Auditor"
    assert next(iter(client.permissions.list_for_resource_group(GROUP))).actions == ["*"]


def test_a_pim_policy(server):
    client = connect(PimClient, server)
    assignments = client.role_management_policy_assignments.list_for_scope(SCOPE)
    (assignment,) = [each for each in assignments if each.role_definition_id.endswith(role_id("Reader"))]
    name = assignment.policy_id.rpartition("/")[2]
    policy = client.role_management_policies.get(SCOPE, name)
    rules = {rule.id: rule for rule in policy.rules}
    rules["Expiration_EndUser_Assignment"].maximum_duration = "PT2H"
    setting = rules["Approval_EndUser_Assignment"].setting
    setting.is_approval_required = True
    setting.approval_stages[0].primary_approvers = [pim.UserSet(user_type="Group", id=seed.APPROVERS_ID)]

    updated = client.role_management_policies.update(SCOPE, name, policy)
    rules = {rule.id: rule for rule in updated.effective_rules}
    assert rules["Expiration_EndUser_Assignment"].maximum_duration == "PT2H"
    (stage,) = rules["Approval_EndUser_Assignment"].setting.approval_stages
    assert [each.description for each in stage.primary_approvers] == ["Approvers"]
    assert not any(each.additional_properties for each in (assignment, updated, *updated.rules))


@pytest.mark.parametrize("level", ["Eligibility", "Assignment"])
def test_pim_schedules(server, level):
    client = connect(PimClient, server)
    requests, schedules, instances = (
        getattr(client, f"role_{level.lower()}_schedule{ending}")
        for ending in ("_requests", "s", "_instances")
    )

    def ask(request_type, **info):
        fields = {
            "principal_id": seed.BOB_ID,
            "role_definition_id": role_id("Reader"),
            "justification": "Audit",
        }
        schedule_info = {"expiration": {"type": "AfterDuration", "duration": "P30D"}, **info}
        model = getattr(pim, f"Role{level}ScheduleRequest")
        return requests.create(
            SCOPE, new_name(), model(request_type=request_type, schedule_info=schedule_info, **fields)
        )

    of_bob = {"filter": f"principalId eq '{seed.BOB_ID}'"}
    request = ask("AdminAssign")
    (schedule,), (instance,) = (
        schedules.list_for_scope(SCOPE, **of_bob),
        instances.list_for_scope(SCOPE, **of_bob),
    )
    assert (schedule.end_date_time - schedule.start_date_time).days == 30
    assert schedules.get(SCOPE, schedule.name).expanded_properties.principal.display_name == "Bob Brown"
    assert not any(each.additional_properties for each in (request, schedule, instance))
    assert ask("AdminRemove").status == "Revoked"

    later = ask("AdminAssign", start_date_time=schedule.end_date_time)
    requests.cancel(SCOPE, later.name)
    assert (later.status, requests.get(SCOPE, later.name).status) == ("Granted", "Canceled")
    assert list(schedules.list_for_scope(SCOPE, **of_bob)) == []


def test_the_compute_poller_follows_an_update_to_its_end(server):
    client = connect(ComputeManagementClient, server)
    block = {"type": "UserAssigned", "userAssignedIdentities": {fixed.EXISTING_IDENTITY: {}}}
    update = compute.VirtualMachineScaleSetUpdate({"identity": block})
    pool = client.virtual_machine_scale_sets.begin_update(GROUP, "pool", update).result()
    assert pool.provisioning_state == "Succeeded"
    assert pool.identity.user_assigned_identities[fixed.EXISTING_IDENTITY].principal_id

    update = compute.VirtualMachineUpdate(identity=compute.VirtualMachineIdentity(type="SystemAssigned"))
    worker = client.virtual_machines.begin_update(GROUP, "worker", update).result()
    assert (worker.provisioning_state, worker.identity.user_assigned_identities) == ("Succeeded", None)


def test_the_compute_poller_reports_a_failed_operation(server):
    server.sim.inject("operation_failed")
    poller = connect(ComputeManagementClient, server).virtual_machines.begin_update(
        GROUP, "worker", {"tags": {}}
    )
    with pytest.raises(HttpResponseError, match="InternalOperationError"):
        poller.result()


@pytest.mark.parametrize("rate", [0, 1], ids=["accepted with 200", "accepted with 202"])
def test_the_api_management_poller_follows_a_move_into_a_network(server, rate):
    server.sim.set_fault("apim_accepted_202", rate)
    move = apim.ApiManagementServiceUpdateParameters(
        virtual_network_type="Internal",
        virtual_network_configuration=apim.VirtualNetworkConfiguration(subnet_resource_id=fixed.SUBNET),
    )
    service = (
        connect(ApiManagementClient, server)
        .api_management_service.begin_update(GROUP, "gateway", move)
        .result()
    )
    assert (service.virtual_network_type, service.target_provisioning_state) == ("Internal", "")
    assert service.virtual_network_configuration.subnet_resource_id == fixed.SUBNET
    assert service.identity.type == "SystemAssigned"
