"""A small application gallery. One request makes an application and its service principal from a template."""

from entra_sim.core.call import Call
from entra_sim.core.errors import not_found
from entra_sim.core.evidence import Behaviour
from entra_sim.core.http import Json, Response, reply
from entra_sim.directory import app_owners, query, service_principals
from entra_sim.directory.applications import APPLICATIONS
from entra_sim.directory.collection import Collection
from entra_sim.directory.entity import Entity
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import Shape, many, text
from entra_sim.directory.service_principals import SERVICE_PRINCIPALS

routes = directory_routes()

NON_GALLERY = "8adf8e6e-67b2-4cf2-a259-e3dc5476c621"
SAML_TOOLKIT = "229946b9-a9fb-45b8-9531-efa47453ac9e"
MARKETO = "4601ed45-8ff3-4599-8377-b6649007e876"

_INSTANTIATE = "https://learn.microsoft.com/graph/api/applicationtemplate-instantiate"
BEHAVIOURS = (
    Behaviour(
        "Instantiating a template makes an application with a role, a scope and a redirect URI, and a service "
        "principal that requires assignment. It takes no key, so a repeat makes two more.",
        "documented",
        _INSTANTIATE,
    ),
    Behaviour(
        "A caller with only `Application.ReadWrite.OwnedBy` owns both objects that a template makes.",
        "guess",
        _INSTANTIATE,
    ),
    Behaviour(
        "Listing templates takes no permission.",
        "documented",
        "https://learn.microsoft.com/graph/api/applicationtemplate-list",
    ),
)

_SHAPE: Shape = {
    "id": text(filter="yes"),
    "displayName": text(filter="yes"),
    **dict.fromkeys(("description", "homePageUrl", "logoUrl", "publisher"), text()),
    **dict.fromkeys(("categories", "supportedProvisioningTypes", "supportedSingleSignOnModes"), many(text())),
}
_ENTITY = Entity("ApplicationTemplate", _SHAPE)
_BODY: Shape = {"displayName": text(256, required=True)}


def _template(template_id: str, name: str, publisher: str, *categories: str) -> Json:
    """The ids are those of every real tenant. The other values are made up."""
    site = f"https://{name.lower().replace(' ', '-')}.example"
    return {
        "id": template_id,
        "displayName": name,
        "publisher": publisher,
        "categories": list(categories),
        "homePageUrl": site,
        "logoUrl": f"{site}/logo.png",
        "supportedSingleSignOnModes": ["saml", "external"],
    }


_GALLERY = {
    each["id"]: each
    for each in (
        _template(NON_GALLERY, "Custom", "Microsoft"),
        _template(SAML_TOOLKIT, "Azure AD SAML Toolkit", "Microsoft", "developerServices"),
        _template(MARKETO, "Marketo", "Marketo", "marketing"),
    )
}


@routes.get("/applicationTemplates")
def list_templates(call: Call) -> Response:
    return query.listing(call, _ENTITY, "applicationTemplates", list(_GALLERY.values()))


@routes.get("/applicationTemplates/{id}")
def get_template(call: Call) -> Response:
    return query.one(call, "applicationTemplates", query.renderer(call, _ENTITY)(_addressed(call)))


@routes.post(
    "/applicationTemplates/{id}/instantiate",
    needs=(*APPLICATIONS.permissions.any_write, "Directory.ReadWrite.All"),
)
def instantiate(call: Call) -> Response:
    template, name = _addressed(call), _ENTITY.checker(call).creation(_BODY, call.json())["displayName"]
    values = APPLICATIONS.checker(call).creation(APPLICATIONS.shape, _application(call, template, name))
    origin = {"applicationTemplateId": template["id"]}
    app = APPLICATIONS.save(call, APPLICATIONS.build(call, values) | origin, before={})
    own = {"appRoleAssignmentRequired": True, "tags": ["WindowsAzureActiveDirectoryIntegratedApp"]}
    principal = SERVICE_PRINCIPALS.save(
        call, service_principals.new_for(call.tenant, app) | origin | own, before={}
    )
    if not call.may(*SERVICE_PRINCIPALS.permissions.write):
        for row in (app, principal):
            app_owners.bind_with_creator(call, row, [])
    context = f"{call.origin}/{call.version}/$metadata#microsoft.graph.applicationServicePrincipal"
    made = {
        "application": _shown(call, APPLICATIONS, app),
        "servicePrincipal": _shown(call, SERVICE_PRINCIPALS, principal),
    }
    return reply({"@odata.context": context, **made}, 201)


def _application(call: Call, template: Json, name: str) -> Json:
    role = dict.fromkeys(("displayName", "description"), "msiam_access") | {"allowedMemberTypes": ["User"]}
    scope = {
        "value": "user_impersonation",
        "adminConsentDisplayName": f"Access {name}",
        "adminConsentDescription": f"Access {name} as the signed-in user.",
    }
    return {
        "displayName": name,
        "appRoles": [role | {"id": call.tenant.new_id()}],
        "api": {"oauth2PermissionScopes": [scope | {"id": call.tenant.new_id()}]},
        "web": {"homePageUrl": template["homePageUrl"], "redirectUris": [f"{template['homePageUrl']}/saml"]},
    }


def _shown(call: Call, collection: Collection, row: Json) -> Json:
    return {name: row.get(name, default) for name, default in collection.shown[call.version].items()}


def _addressed(call: Call) -> Json:
    if (template := _GALLERY.get(call.params["id"].lower())) is None:
        raise not_found(call.params["id"])
    return template
