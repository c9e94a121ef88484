"""The logos of applications."""

from entra_sim.core.call import Call
from entra_sim.core.errors import bad_request, not_found
from entra_sim.core.evidence import Behaviour
from entra_sim.core.http import Response, no_content
from entra_sim.directory import model, objects
from entra_sim.directory.collection import DIRECTORY_OBJECTS
from entra_sim.directory.contention import exclusive
from entra_sim.directory.permissions import OWNED_APPS, READ_APPS
from entra_sim.directory.routing import directory_routes

routes = directory_routes()

_IMAGE = "_logo"
"""In an application's row. No shape has it, so no reply shows it."""

EVIDENCE = (
    Behaviour(
        "A PUT of an image to an application's `logo` sets `info.logoUrl`. That another image gets another URL "
        "is assumed.",
        "peer source",
        "https://github.com/hashicorp/terraform-provider-azuread/blob/main/internal/services/applications/application_resource.go",
    ),
)


@routes.put("/applications/{id}/logo", needs=("Application.ReadWrite.All", OWNED_APPS))
def set_logo(call: Call) -> Response:
    app = objects.to_change(call, DIRECTORY_OBJECTS[model.APPLICATION])
    content_type = call.request.headers.get("content-type", "")
    if not (content_type.startswith("image/") and call.request.body):
        raise bad_request("The logo must be an image.")
    url = f"https://images.invalid/appbranding/{app['appId']}/bannerlogo?ts={int(call.now * 1e7)}"
    with exclusive(call, app):
        info = (app.get("info") or {}) | {"logoUrl": url}
        model.save(call.tenant, app | {"info": info, _IMAGE: (content_type, call.request.body)})
    return no_content()


@routes.get("/applications/{id}/logo", needs=READ_APPS)
def get_logo(call: Call) -> Response:
    app = objects.to_read(call, DIRECTORY_OBJECTS[model.APPLICATION])
    if _IMAGE not in app:
        raise not_found("logo")
    content_type, image = app[_IMAGE]
    return Response(200, {"Content-Type": content_type}, image)
