"""The routes that a client calls before it has a token: cloud metadata, OpenID configuration, tokens."""

import jwt

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, parse_form, reply
from entra_sim.core.router import Routes
from entra_sim.core.tokens import AUDIENCES, Tokens

routes = Routes("open")

_TENANT_NAMES = (seed.TENANT_ID, seed.DOMAIN, seed.INITIAL_DOMAIN)
_JWT_BEARER = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
_EXCHANGE_AUDIENCES = tuple(f"api://AzureADTokenExchange{cloud}" for cloud in ("", "USGov", "China"))
_FIRST_SINGLE_CLOUD_VERSION = "2022-09-01"


@routes.get("/metadata/endpoints")
def metadata(call: Call) -> Response:
    url = call.tenant.url
    cloud = {
        "name": "EntraSim",
        "portal": url,
        "resourceManager": url,
        "microsoftGraphResourceId": url,
        "authentication": {
            "loginEndpoint": url,
            "audiences": [url],
            "tenant": "common",
            "identityProvider": "AAD",
        },
        "suffixes": {"keyVaultDns": "vault.invalid", "storage": "storage.invalid"},
    }
    if "api-version" not in call.query:
        raise ApiError(400, "MissingApiVersionParameter", "The api-version query parameter is required.")
    return reply(cloud if call.query["api-version"] >= _FIRST_SINGLE_CLOUD_VERSION else [cloud])


@routes.get("/{tenant}/v2.0/.well-known/openid-configuration", "/{tenant}/.well-known/openid-configuration")
def openid_configuration(call: Call) -> Response:
    _check_tenant(call)
    authority = f"{call.origin}/{seed.TENANT_ID}"
    return reply(
        {
            "issuer": f"{authority}/v2.0",
            "authorization_endpoint": f"{authority}/oauth2/v2.0/authorize",
            "token_endpoint": f"{authority}/oauth2/v2.0/token",
            "token_endpoint_auth_methods_supported": ["client_secret_post", "private_key_jwt"],
        }
    )


@routes.post("/{tenant}/oauth2/v2.0/token")
def token(call: Call) -> Response:
    _check_tenant(call)
    form = parse_form(call.request.body.decode(errors="replace"))
    if form.get("grant_type") != "client_credentials":
        raise _sign_in_error(400, "unsupported_grant_type", 70003, "Only client_credentials is supported.")
    if form.get("client_id", "").lower() != seed.CLIENT_ID:
        message = f"Application with identifier '{form.get('client_id')}' was not found in the directory."
        raise _sign_in_error(400, "unauthorized_client", 700016, message)
    _check_credential(call, form)
    tokens = call.tenant.state(Tokens)
    access_token = tokens.issue(call.tenant, _resource(call, form.get("scope", "")))
    lifetime = int(tokens.lifetime)
    return reply(
        {
            "token_type": "Bearer",
            "expires_in": lifetime,
            "ext_expires_in": lifetime,
            "access_token": access_token,
        }
    )


def _check_tenant(call: Call) -> None:
    if call.params["tenant"].lower() not in _TENANT_NAMES:
        raise _sign_in_error(400, "invalid_tenant", 90002, f"Tenant '{call.params['tenant']}' not found.")


def _resource(call: Call, scope: str) -> str:
    if " " in scope or not scope.endswith("/.default"):
        raise _sign_in_error(
            400, "invalid_scope", 1002012, f"The scope {scope} must be one resource and /.default."
        )
    resource = scope.removesuffix("/.default")
    if resource.rstrip("/") not in (call.tenant.url, *AUDIENCES["graph"], *AUDIENCES["arm"]):
        message = f"The resource principal named {resource} was not found in the tenant."
        raise _sign_in_error(400, "invalid_resource", 500011, message)
    return resource


def _check_credential(call: Call, form: dict[str, str]) -> None:
    if "client_assertion" in form:
        if form.get("client_assertion_type") != _JWT_BEARER:
            raise _sign_in_error(
                400, "invalid_request", 900144, f"client_assertion_type must be {_JWT_BEARER}."
            )
        _check_assertion(call, form["client_assertion"])
    elif "client_secret" not in form:
        message = "The request body must contain 'client_assertion' or 'client_secret'."
        raise _sign_in_error(401, "invalid_client", 7000216, message)
    elif form["client_secret"] != seed.CLIENT_SECRET:
        raise _sign_in_error(401, "invalid_client", 7000215, "Invalid client secret provided.")


def _check_assertion(call: Call, assertion: str) -> None:
    """Form only: no certificate or issuer is registered, so signatures and lifetimes go unchecked."""
    header, claims = _decode(assertion)
    audience = claims.get("aud")
    audiences = [str(each) for each in (audience if isinstance(audience, list) else [audience])]
    if claims.get("iss") == seed.CLIENT_ID:  # signed by the client's own certificate
        named = any(name in header for name in ("x5t", "x5t#S256", "x5c", "kid"))
        for_us = any(each.startswith(f"{call.origin}/") for each in audiences)
        if not (named and for_us and claims.get("sub") == seed.CLIENT_ID):
            message = "The client assertion needs a thumbprint, the client as subject and this audience."
            raise _sign_in_error(401, "invalid_client", 700027, message)
    elif not (claims.get("iss") and claims.get("sub") and set(audiences) & set(_EXCHANGE_AUDIENCES)):
        message = (
            "No matching federated identity record found for the assertion's issuer, subject and audience."
        )
        raise _sign_in_error(401, "invalid_client", 70021, message)


def _decode(assertion: str) -> tuple[Json, Json]:
    try:
        decoded = jwt.decode_complete(assertion.strip(), options={"verify_signature": False})
    except jwt.InvalidTokenError:
        raise _sign_in_error(401, "invalid_client", 50027, "JWT token is invalid or malformed.") from None
    return decoded["header"], decoded["payload"]


def _sign_in_error(status: int, error: str, number: int, message: str) -> ApiError:
    description = f"AADSTS{number}: {message}"
    body = {"error": error, "error_description": description, "error_codes": [number]}
    return ApiError(status, error, description, body=body)
