"""An application's federated identity credentials."""

import re

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, not_found
from entra_sim.core.evidence import Behaviour
from entra_sim.core.global_faults import stale_copy
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.store import View
from entra_sim.directory import faults, model, objects, query
from entra_sim.directory.app_shapes import FEDERATED_CREDENTIAL as _ORDINARY
from entra_sim.directory.applications import APPLICATIONS
from entra_sim.directory.contention import exclusive
from entra_sim.directory.entity import Entity
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import Shape, check_fixed, invalid_value, nested, number, text

routes = directory_routes()

CREDENTIALS = model.indexed("federatedIdentityCredentials", "_parent")

BEHAVIOURS = (
    Behaviour(
        "On beta, a federated credential can have a `claimsMatchingExpression` in place of its `subject`, for "
        "GitHub, GitLab and Terraform Cloud.",
        "documented",
        "https://learn.microsoft.com/entra/workload-id/workload-identities-flexible-federated-identity-credentials",
    ),
    Behaviour(
        "An expression for GitHub needs `sub`, and `repository_id` or `repository_owner_id` with `eq`.",
        "peer source",
        "hashicorp/terraform-provider-azuread#1924",
    ),
    Behaviour(
        "v1.0 lists a flexible federated credential with a null `subject`.",
        "guess",
        "https://learn.microsoft.com/entra/workload-id/workload-identities-flexible-federated-identity-credentials",
    ),
)

FEDERATED_CREDENTIAL: Shape = {
    **_ORDINARY,
    "subject": text(600, filter="yes"),
    "claimsMatchingExpression": nested(
        {"value": text(), "languageVersion": number()}, default=None, beta=True
    ),
}
_GITHUB = "https://token.actions.githubusercontent.com"
_OTHER_FLEXIBLE_ISSUERS = re.compile(
    r"https://(gitlab\.com|gitlab\.[^/]+\.(com|ca)|app(\.eu)?\.terraform\.io)"
)
_CLAUSE = re.compile(r"claims\['(\w+)'\] (eq|matches) '(?:[^']|'')*'")
_ENTITY = Entity("FederatedIdentityCredential", FEDERATED_CREDENTIAL)
_ALL = APPLICATIONS.paths("/federatedIdentityCredentials")
_ONE = [f"{path}{end}" for path in _ALL for end in ("/{credential}", "(name='{name}')")]
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{2,119}")
_MAX_PER_APPLICATION = 20
_READ = ("Application.Read.All", *APPLICATIONS.permissions.any_write)


@routes.get(*_ALL, needs=_READ)
def list_credentials(call: Call) -> Response:
    app = objects.to_read(call, APPLICATIONS)
    return query.listing(call, _ENTITY, _context(app), call.replica.find(CREDENTIALS, "_parent", app["id"]))


@routes.get(*_ONE, needs=_READ)
def get_credential(call: Call) -> Response:
    app = objects.to_read(call, APPLICATIONS)
    return query.one(call, _context(app), query.renderer(call, _ENTITY)(_addressed(call, call.replica, app)))


@routes.post(*_ALL, needs=APPLICATIONS.permissions.any_write)
def post_credential(call: Call) -> Response:
    return _create(call, objects.to_change(call, APPLICATIONS), call.json())


@routes.patch(*_ONE, needs=APPLICATIONS.permissions.any_write)
def patch_credential(call: Call) -> Response:
    app = objects.to_change(call, APPLICATIONS)
    if "name" in call.params and objects.wants_creation(call):
        credential = _find(call.primary, app, call.params["name"])
        if credential is None:
            return _create(call, app, {**call.json(), "name": call.params["name"]})
    else:
        credential = _to_write(call, app)
    changes = _ENTITY.checker(call).update(FEDERATED_CREDENTIAL, call.json())
    check_fixed(FEDERATED_CREDENTIAL, credential, changes)
    _check(call, app, credential | changes)
    with exclusive(call, app):
        if not call.fires(faults.PATCH_DROPPED):
            call.store.put(CREDENTIALS, credential["id"], credential | changes)
    return no_content()


@routes.delete(*_ONE, needs=APPLICATIONS.permissions.any_write)
def delete_credential(call: Call) -> Response:
    app = objects.to_change(call, APPLICATIONS)
    credential = _to_write(call, app)
    with exclusive(call, app):
        call.store.delete(CREDENTIALS, credential["id"])
    return no_content()


def _create(call: Call, app: Json, body: Json) -> Response:
    values = _ENTITY.checker(call).creation(FEDERATED_CREDENTIAL, body)
    credential = {"id": call.tenant.new_id(), "_parent": app["id"], "subject": None, **values}
    if not _NAME.fullmatch(credential["name"]):
        raise invalid_value("name", _ENTITY.name)
    if _find(call.primary, app, credential["name"]):
        message = f"FederatedIdentityCredential with name {credential['name']} already exists."
        raise ApiError(409, "Request_MultipleObjectsWithSameKeyValue", message)
    if len(call.primary.find(CREDENTIALS, "_parent", app["id"])) >= _MAX_PER_APPLICATION:
        raise bad_request(
            f"An application cannot have more than {_MAX_PER_APPLICATION} federated credentials."
        )
    _check(call, app, credential)
    with exclusive(call, app):
        call.store.put(CREDENTIALS, credential["id"], credential)
    return query.one(call, _context(app), query.renderer(call, _ENTITY)(credential), 201)


def _check(call: Call, app: Json, credential: Json) -> None:
    if not credential["audiences"]:
        raise invalid_value("audiences", _ENTITY.name)
    if not credential["issuer"].startswith("https://"):
        raise invalid_value("issuer", _ENTITY.name)
    expression = credential.get("claimsMatchingExpression")
    if (expression is None) == (credential["subject"] is None):
        raise invalid_value("subject", _ENTITY.name)
    if expression is not None:
        _check_expression(credential["issuer"], expression)
    elif _has_duplicate(call.primary, app, credential) or call.fires(
        faults.LINGERING_CREDENTIAL, due=_has_duplicate(stale_copy(call), app, credential)
    ):
        message = "The combination of issuer and subject must be unique for the application."
        raise ApiError(400, "InvalidFederatedIdentityCredentialValue", message)


def _check_expression(issuer: str, expression: Json) -> None:
    value = expression.get("value") or ""
    clauses = [*_CLAUSE.finditer(value)]
    if (
        expression.get("languageVersion") != 1
        or not clauses
        or " and ".join(each[0] for each in clauses) != value
    ):
        raise invalid_value("claimsMatchingExpression", _ENTITY.name)
    if issuer != _GITHUB and not _OTHER_FLEXIBLE_ISSUERS.fullmatch(issuer):
        raise invalid_value("issuer", _ENTITY.name)
    claims = {each[1] for each in clauses}
    ids = {each[1] for each in clauses if each[2] == "eq"} & {"repository_id", "repository_owner_id"}
    is_allowed = (
        ids and claims - ids - {"job_workflow_ref"} == {"sub"} if issuer == _GITHUB else claims == {"sub"}
    )
    if not is_allowed:
        message = "The expression lacks all required claims or contains unallowed claims."
        raise ApiError(400, "InvalidFederatedIdentityCredentialValue", message)


def _has_duplicate(view: View, app: Json, credential: Json) -> bool:
    return any(
        other["id"] != credential["id"]
        and all(other[name] == credential[name] for name in ("issuer", "subject"))
        for other in view.find(CREDENTIALS, "_parent", app["id"])
    )


def _find(view: View, app: Json, id_or_name: str) -> Json | None:
    credentials = view.find(CREDENTIALS, "_parent", app["id"])
    return next((row for row in credentials if id_or_name.lower() in (row["id"], row["name"].lower())), None)


def _addressed(call: Call, view: View, app: Json) -> Json:
    key = call.params.get("credential") or call.params["name"]
    credential = _find(view, app, key)
    if credential is None:
        raise not_found(key)
    return credential


def _to_write(call: Call, app: Json) -> Json:
    _addressed(call, call.replica, app)
    return _addressed(call, call.primary, app)


def _context(app: Json) -> str:
    return f"applications('{app['id']}')/federatedIdentityCredentials"
