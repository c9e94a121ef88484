"""Chooses one way to sign in. The first that is configured is final: there is no chain to fall through."""

import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from azure import identity
from azure.core.credentials import AccessToken
from azure.core.exceptions import AzureError

from entra_provider.azure import clouds
from entra_provider.azure.clouds import Cloud
from entra_provider.azure.errors import Problem
from entra_provider.azure.settings import VARIABLES, Settings

HOW_TO_SIGN_IN = (
    "Sign in with `az login`, or set ARM_TENANT_ID and ARM_CLIENT_ID with one of ARM_CLIENT_SECRET, "
    "ARM_CLIENT_CERTIFICATE_PATH or ARM_USE_OIDC=true, or set ARM_USE_MSI=true on an Azure host."
)


@dataclass(frozen=True)
class SignIn:
    method: str
    cloud: Cloud
    subscription_id: str
    new_credential: Callable[[], Any]

    def token(self, audience: str) -> AccessToken:
        """A new token. A credential caches its tokens, even one that Azure has refused, so none is kept."""
        try:
            with self.new_credential() as credential:
                token: AccessToken = credential.get_token(f"{audience}/.default")
        except (AzureError, ValueError, TypeError, OSError) as error:
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            raise Problem(f"Could not sign in with {self.method}: {reason}.\n{HOW_TO_SIGN_IN}") from None
        return token


def choose(settings: Settings) -> SignIn:
    for key, method, make in _METHODS:
        if settings.is_on(key) if key.startswith("use") else settings[key]:
            cloud = _cloud(settings, "public")
            return SignIn(method, cloud, settings["subscriptionId"], partial(make, settings, cloud))
    account = _cli_account()
    return SignIn(
        "the Azure CLI",
        _cloud(settings, account.get("environmentName", "public")),
        settings["subscriptionId"] or account.get("id", ""),
        partial(identity.AzureCliCredential, tenant_id=settings["tenantId"], process_timeout=60),
    )


def _cloud(settings: Settings, default: str) -> Cloud:
    if settings["metadataHost"]:
        return clouds.described_by(settings["metadataHost"])
    return clouds.named(settings["environment"] or default)


def _application(settings: Settings, cloud: Cloud) -> dict[str, Any]:
    for key in ("tenantId", "clientId"):
        if not settings[key]:
            raise ValueError(f"{VARIABLES[key][0]} (or azure-native:{key}) is not set")
    return {
        "tenant_id": settings["tenantId"],
        "client_id": settings["clientId"],
        "authority": cloud.login,
        # Discovery asks the public cloud about the authority, which a private cloud cannot allow.
        "disable_instance_discovery": bool(settings["metadataHost"])
        or settings.is_on("disableInstanceDiscovery"),
    }


def _certificate(settings: Settings, cloud: Cloud) -> Any:
    return identity.CertificateCredential(
        certificate_path=settings["clientCertificatePath"],
        password=settings["clientCertificatePassword"] or None,
        **_application(settings, cloud),
    )


def _secret(settings: Settings, cloud: Cloud) -> Any:
    return identity.ClientSecretCredential(
        client_secret=settings["clientSecret"], **_application(settings, cloud)
    )


def _oidc(settings: Settings, cloud: Cloud) -> Any:
    application = _application(settings, cloud)
    assertion = _oidc_token(settings)
    return identity.ClientAssertionCredential(func=lambda: assertion, **application)


def _oidc_token(settings: Settings) -> str:
    if settings["oidcToken"]:
        return settings["oidcToken"]
    if settings["oidcTokenFilePath"]:
        return Path(settings["oidcTokenFilePath"]).read_text(encoding="utf-8-sig").strip()
    if not (settings["oidcRequestUrl"] and settings["oidcRequestToken"]):
        raise ValueError(
            "there is no token. Set ARM_OIDC_TOKEN or ARM_OIDC_TOKEN_FILE_PATH, "
            "or give the GitHub Actions job the permission `id-token: write`"
        )
    audience = settings["oidcAudience"] or "api://AzureADTokenExchange"
    try:
        reply = httpx.get(
            httpx.URL(settings["oidcRequestUrl"]).copy_set_param("audience", audience),
            headers={"Authorization": f"Bearer {settings['oidcRequestToken']}"},
            timeout=30,
        )
        return str(reply.raise_for_status().json()["value"])
    except (httpx.HTTPError, httpx.InvalidURL, KeyError) as error:
        raise ValueError(f"the CI system gave no token: {error}") from None


def _managed_identity(settings: Settings, _cloud: Cloud) -> Any:
    return identity.ManagedIdentityCredential(client_id=settings["clientId"] or None)


def _default_chain(_settings: Settings, cloud: Cloud) -> Any:
    return identity.DefaultAzureCredential(authority=cloud.login)


_METHODS = (
    ("clientCertificatePath", "a client certificate", _certificate),
    ("clientSecret", "a client secret", _secret),
    ("useOidc", "OIDC", _oidc),
    ("useMsi", "a managed identity", _managed_identity),
    ("useDefaultAzureCredential", "DefaultAzureCredential", _default_chain),
)


def _cli_account() -> dict[str, str]:
    if az := shutil.which("az"):
        try:
            shown = subprocess.run(
                [az, "account", "show", "--output", "json"], capture_output=True, check=True, timeout=60
            )
            return dict(json.loads(shown.stdout))
        except (subprocess.SubprocessError, ValueError, OSError):
            pass  # whatever the CLI's reason, the cure is the same
    raise Problem(f"No Azure credentials were found. {HOW_TO_SIGN_IN}")
