"""Delegated permission grants."""

from tools.probes import make
from tools.probes.make import FOR_APPLICATIONS
from tools.probes.probe import Finding, agrees_if, probe
from tools.probes.tenant import Tenant

FOR_CONSENT = (*FOR_APPLICATIONS, "DelegatedPermissionGrant.ReadWrite.All")


@probe("takes a scope that its API does not publish", needs=FOR_CONSENT)
async def unpublished_scope(tenant: Tenant) -> Finding:
    """A delegated permission grant takes a scope that its API does not publish.

    The client is its own API and has no credential, so the grant gives nothing. It goes with the application.
    """
    principal = await make.service_principal(tenant, await make.application(tenant))
    await tenant.settle()
    ends = {"clientId": principal.id, "resourceId": principal.id, "consentType": "AllPrincipals"}
    reply = await tenant.send("POST", "/v1.0/oauth2PermissionGrants", ends | {"scope": "Probe.Unpublished"})
    if reply.ok:
        await tenant.must("DELETE", f"/v1.0/oauth2PermissionGrants/{reply.body['id']}", to="delete a grant")
    return agrees_if(reply.ok, f"it got {reply}")
