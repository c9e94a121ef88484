"""Claims mapping policies, flexible federated credentials and templates."""

import json

from tools.probes import make
from tools.probes.areas.applications import ONLY_AS_OWNER
from tools.probes.inventory import CLAIMS_POLICIES, INSTANTIATE
from tools.probes.make import FOR_APPLICATIONS, Made
from tools.probes.probe import CouldNotTell, Finding, agrees_if, probe
from tools.probes.tenant import Tenant

FOR_POLICIES = ("Policy.ReadWrite.ApplicationConfiguration", "Policy.Read.All")
_DEFINITION = json.dumps({"ClaimsMappingPolicy": {"Version": 1, "IncludeBasicClaimSet": "true"}}, indent=1)


async def _policy(tenant: Tenant) -> Made:
    body = {"displayName": tenant.new_name(), "definition": [_DEFINITION]}
    made = await tenant.must("POST", CLAIMS_POLICIES, body, to="make a claims mapping policy")
    return Made(f"{CLAIMS_POLICIES}/{made['id']}", made)


def _reference(tenant: Tenant, policy: Made) -> dict[str, str]:
    return {"@odata.id": tenant.client.cloud.graph + policy.path}


async def _assigned(tenant: Tenant, policy: Made) -> str:
    """Assigns it to a new service principal, and returns the path of that one's policies."""
    principal = await make.service_principal(tenant, await make.application(tenant))
    path = f"{principal.path}/claimsMappingPolicies"
    await tenant.must("POST", f"{path}/$ref", _reference(tenant, policy), to="assign a policy")
    await tenant.settle()
    return path


@probe("keeps the text of its `definition`", needs=FOR_POLICIES)
async def claims_definition(tenant: Tenant) -> Finding:
    """A claims mapping policy keeps the text of its `definition`, and refuses one that is no JSON."""
    is_kept = (await tenant.read((await _policy(tenant)).path))["definition"] == [_DEFINITION]
    reply = await tenant.send(
        "POST", CLAIMS_POLICIES, {"displayName": tenant.new_name(), "definition": ["{"]}
    )
    seen = f"the text was {'kept' if is_kept else 'changed'}, and one that is no JSON got {reply}"
    return agrees_if(is_kept and reply.status == 400, seen)


@probe("at most one claims mapping policy", needs=(*FOR_POLICIES, *FOR_APPLICATIONS))
async def second_claims_policy(tenant: Tenant) -> Finding:
    """To assign a second claims mapping policy to a service principal gets 400."""
    first, second = await _policy(tenant), await _policy(tenant)
    reply = await tenant.send("POST", f"{await _assigned(tenant, first)}/$ref", _reference(tenant, second))
    return agrees_if(reply.status == 400, f"it got {reply}")


@probe("can be deleted while it is assigned", needs=(*FOR_POLICIES, *FOR_APPLICATIONS))
async def delete_of_assigned_policy(tenant: Tenant) -> Finding:
    """A claims mapping policy can be deleted while it is assigned, which ends the assignment."""
    policy = await _policy(tenant)
    path = await _assigned(tenant, policy)
    reply = await tenant.send("DELETE", policy.path)
    await tenant.settle()
    left = len(await tenant.rows(path))
    return agrees_if(reply.ok and not left, f"it got {reply}, and {left} stayed assigned")


@probe("v1.0 lists a flexible federated credential", needs=FOR_APPLICATIONS)
async def flexible_credential_on_v1(tenant: Tenant) -> Finding:
    """v1.0 lists a flexible federated credential with a null `subject`.

    No token of that issuer has such a subject, so the credential lets nobody in.
    """
    path = f"{(await make.application(tenant)).path}/federatedIdentityCredentials"
    expression = {"value": "claims['sub'] eq 'nobody'", "languageVersion": 1}
    body = {"name": "probe", "issuer": "https://app.terraform.io", "audiences": ["api://probe.invalid"]}
    on_beta = path.replace("v1.0", "beta")
    await tenant.must("POST", on_beta, body | {"claimsMatchingExpression": expression}, to="add a credential")
    await tenant.settle()
    subjects = [row.get("subject") for row in await tenant.rows(path)]
    return agrees_if(
        subjects == [None], f"it listed {len(subjects)}, and {subjects.count(None)} without a subject"
    )


@probe("owns both objects that a template makes", needs=ONLY_AS_OWNER, without=FOR_APPLICATIONS)
async def owner_after_template(tenant: Tenant) -> Finding:
    """With only `Application.ReadWrite.OwnedBy`, the caller owns both objects that a template makes."""
    reply = await tenant.send("POST", INSTANTIATE, {"displayName": tenant.new_name()})
    if not reply.ok:
        raise CouldNotTell(f"could not instantiate the template: {reply}", reply.message)
    await tenant.settle()
    paths = (
        f"/beta/applications/{reply.body['application']['id']}",
        f"/beta/servicePrincipals/{reply.body['servicePrincipal']['id']}",
    )
    owners = [[row["id"] for row in await tenant.rows(f"{path}/owners?$select=id")] for path in paths]
    owned = sum(tenant.caller.object_id in each for each in owners)
    return agrees_if(owned == len(paths), f"it owns {owned} of them")
