"""The older view of built-in Entra roles: templates, and the roles that a tenant has activated from them."""

import uuid

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import not_found
from entra_sim.core.evidence import Behaviour
from entra_sim.core.http import Json, Response
from entra_sim.directory import query, roles
from entra_sim.directory.entity import Entity
from entra_sim.directory.permissions import MANAGE_ROLES, READ_ALL
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import guid, moment, text

routes = directory_routes()

_DOCS = "https://learn.microsoft.com/graph/api/resources/directoryrole"
BEHAVIOURS = (
    Behaviour(
        "`directoryRoles` lists only activated roles, at first Global Administrator alone. Each has an object id "
        "that is not its template's.",
        "documented",
        _DOCS,
    ),
    Behaviour("The first assignment of a built-in role activates it.", "guess", _DOCS),
)

_READ = (MANAGE_ROLES, "RoleManagement.Read.Directory", *READ_ALL)
_SHARED = {
    "id": text(access="read", filter="yes"),
    "deletedDateTime": moment(access="read"),
    "description": text(),
    "displayName": text(filter="yes"),
}
_TEMPLATE = Entity("DirectoryRoleTemplate", _SHARED)
_ROLE = Entity("DirectoryRole", _SHARED | {"roleTemplateId": guid(filter="yes")})


def _template(template_id: str) -> Json:
    return {name: roles.ROLE_DEFINITIONS[template_id][name] for name in ("id", "description", "displayName")}


def _activated(call: Call) -> list[Json]:
    """A role stays activated after its last assignment has gone."""
    histories = call.store.versions(roles.ROLE_ASSIGNMENTS).values()
    ever_held = {row["roleDefinitionId"] for history in histories for _, row in history if row}
    ever_held.add(roles.TEMPLATE_IDS["Global Administrator"])
    return [
        _template(each) | {"id": str(uuid.uuid5(uuid.UUID(seed.TENANT_ID), each)), "roleTemplateId": each}
        for each in roles.ROLE_DEFINITIONS
        if each in ever_held
    ]


@routes.get("/directoryRoleTemplates", needs=_READ)
def list_templates(call: Call) -> Response:
    return query.listing(call, _TEMPLATE, "directoryRoleTemplates", [*map(_template, roles.ROLE_DEFINITIONS)])


@routes.get("/directoryRoles", needs=_READ)
def list_activated(call: Call) -> Response:
    return query.listing(call, _ROLE, "directoryRoles", _activated(call))


@routes.get("/directoryRoles/{id}", needs=_READ)
def get_activated(call: Call) -> Response:
    row = next((row for row in _activated(call) if row["id"] == call.params["id"].lower()), None)
    if row is None:
        raise not_found(call.params["id"])
    return query.one(call, "directoryRoles", query.renderer(call, _ROLE)(row))
