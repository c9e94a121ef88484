"""Certificates. Their private keys are never kept, so they let nobody in."""

import base64
import uuid
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tools.probes import make
from tools.probes.client import Json
from tools.probes.make import FOR_APPLICATIONS, Made
from tools.probes.probe import CouldNotTell, Finding, agrees_if, probe
from tools.probes.tenant import Tenant

KEYS = "keyCredentials"
_START = datetime(2025, 1, 1, tzinfo=UTC)
_LIFE = timedelta(days=7300)


def _entry() -> Json:
    key = rsa.generate_private_key(65537, 2048)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "probe.invalid")])
    unsigned = x509.CertificateBuilder(subject, subject, key.public_key(), 1, _START, _START + _LIFE)
    der = unsigned.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.DER)
    return {
        "keyId": str(uuid.uuid4()),
        "type": "AsymmetricX509Cert",
        "usage": "Verify",
        "key": base64.b64encode(der).decode(),
    }


async def _set(tenant: Tenant, application: Made, *entries: Json) -> list[Json]:
    """The entries as a read shows them once every replica has them."""
    for _ in range(3):  # Azure may drop a PATCH
        await tenant.must("PATCH", application.path, {KEYS: entries}, to="set certificates")
        await tenant.settle()
        shown: list[Json] = (await tenant.read(application.path))[KEYS]
        if len(shown) == len(entries):
            return shown
    raise CouldNotTell("a change of certificates did not show")


@probe("key_resent_refused", needs=FOR_APPLICATIONS)
async def resent_certificate(tenant: Tenant) -> Finding:
    """A certificate that an application has already cannot be sent again with its `key`."""
    application, entry = await make.application(tenant), _entry()
    await _set(tenant, application, entry)
    reply = await tenant.send("PATCH", application.path, {KEYS: [entry]})
    return agrees_if(reply.says("Update to existing credential"), f"it got {reply}")


@probe("removed_credential_returns", needs=FOR_APPLICATIONS)
async def removed_certificate(tenant: Tenant) -> Finding:
    """A PATCH that lists a removed certificate without its `key` is accepted."""
    application = await make.application(tenant)
    shown = await _set(tenant, application, _entry())
    await _set(tenant, application)
    reply = await tenant.send("PATCH", application.path, {KEYS: shown})
    return agrees_if(reply.ok, f"it got {reply}")


@probe("can be on an object twice", needs=FOR_APPLICATIONS)
async def certificate_twice(tenant: Tenant) -> Finding:
    """One certificate can be on an application twice, under two ids."""
    application, entry = await make.application(tenant), _entry()
    shown = await _set(tenant, application, entry)
    reply = await tenant.send(
        "PATCH", application.path, {KEYS: [*shown, entry | {"keyId": str(uuid.uuid4())}]}
    )
    return agrees_if(reply.ok, f"it got {reply}")


@probe("The same is assumed of a start before its own", needs=FOR_APPLICATIONS)
async def early_certificate(tenant: Tenant) -> Finding:
    """A certificate cannot be given a start before its own."""
    application = await make.application(tenant)
    await tenant.settle()
    early = _entry() | {"startDateTime": (_START - timedelta(days=1)).isoformat()}
    reply = await tenant.send("PATCH", application.path, {KEYS: [early]})
    return agrees_if(reply.says("start date is invalid"), f"it got {reply}")


@probe("name can have square brackets", needs=FOR_APPLICATIONS)
async def marked_signing_certificate(tenant: Tenant) -> Finding:
    """A signing certificate's name can have square brackets, and its keys show that name unchanged."""
    principal, name = await make.service_principal(tenant, await make.application(tenant)), "CN=probe [0]"
    await tenant.settle()
    reply = await tenant.send("POST", f"{principal.path}/addTokenSigningCertificate", {"displayName": name})
    await tenant.settle()
    is_shown = {each["displayName"] for each in (await tenant.read(principal.path))[KEYS]} == {name}
    return agrees_if(is_shown, f"it got {reply}, and the name was {'' if is_shown else 'not '}shown")
