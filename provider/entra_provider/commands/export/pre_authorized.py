"""Declares an application's pre-authorized clients, for which `Application` has no argument."""

from entra_provider.azure import ids
from entra_provider.commands.export import kinds
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.naming import slug
from entra_provider.commands.export.program import Declaration, Ref
from entra_provider.inventory.entities import Listed
from entra_provider.resources.directory.application_arrays import PRE_AUTHORIZED
from entra_provider.resources.directory.application_entitlements import SCOPES
from entra_provider.values.compare import at


def declare_pre_authorized(draft: Draft, application: Listed) -> None:
    offered = {scope["id"].lower() for scope in at(application.raw, SCOPES) or ()}
    for client in at(application.raw, PRE_AUTHORIZED) or ():
        client_id = client["appId"].lower()
        scope_ids = sorted({each.lower() for each in client["delegatedPermissionIds"]})
        if not (ids.is_guid(client_id) and scope_ids and offered.issuperset(scope_ids)):
            what = f"the pre-authorized client {client_id} of {application.label}"
            draft.program.skip(what, "It has no scope, or an id that names nothing.")
            continue
        principal = draft.service_principals.get(client_id)
        given = {
            "application_id": Ref(application.id),
            "authorized_client_id": Ref(client_id, is_api=True),
            "permission_ids": scope_ids,
        }
        name = f"{draft.names.of(application.id)}.{slug(principal.name if principal else client_id)}"
        key = f"{application.id}/{client_id}"
        draft.program.declarations.append(Declaration(kinds.PRE_AUTHORIZED, name, "applications", key, given))
