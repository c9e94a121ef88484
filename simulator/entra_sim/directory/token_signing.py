"""`addTokenSigningCertificate`: each call makes a certificate, which is three entries of a service principal."""

import base64
import hashlib
from datetime import UTC, datetime

from entra_sim.core.call import Call
from entra_sim.core.http import Json, Response, reply
from entra_sim.core.times import iso, parse_iso
from entra_sim.directory import keys, model, objects, passwords
from entra_sim.directory.contention import exclusive
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import invalid_value, moment, text
from entra_sim.directory.service_principals import SERVICE_PRINCIPALS

_DEFAULT_NAME = "CN=Microsoft Azure Federated SSO Certificate"
_LONGEST_COMMON_NAME = 64  # RFC 5280
_LONGEST_LIFE_SECONDS = 1096 * 86_400
_REQUEST = {"displayName": text(), "endDateTime": moment()}

routes = directory_routes()


@routes.post(
    *SERVICE_PRINCIPALS.paths("/addTokenSigningCertificate"), needs=SERVICE_PRINCIPALS.permissions.any_write
)
def add_certificate(call: Call) -> Response:
    principal = objects.to_change(call, SERVICE_PRINCIPALS)
    passwords.refuse_if_locked(call, principal, keys.KEYS)
    wanted = SERVICE_PRINCIPALS.checker(call).creation(_REQUEST, call.json() if call.request.body else {})
    name, latest = wanted.get("displayName") or _DEFAULT_NAME, call.now + _LONGEST_LIFE_SECONDS
    end = parse_iso(wanted["endDateTime"]) if wanted.get("endDateTime") else latest
    if not (name.startswith("CN=") and 0 < len(_common_name(name).encode()) <= _LONGEST_COMMON_NAME):
        raise invalid_value("displayName", "SelfSignedCertificate")
    if not call.now < end <= latest:
        raise invalid_value("endDateTime", "SelfSignedCertificate")
    with exclusive(call, principal):
        der = _self_signed(call, name, end)
        sign, verify, password = _entries(call, der, name, end)
        added = {keys.KEYS: [sign, keys.concealed(call, principal, verify)], keys.PASSWORDS: [password]}
        model.save(
            call.tenant, principal | {array: [*principal.get(array, ()), *added[array]] for array in added}
        )
    context = f"{call.origin}/{call.version}/$metadata#microsoft.graph.selfSignedCertificate"
    only_here = {"keyId": sign["keyId"], "thumbprint": keys.thumbprint_of(der).hex().upper()}
    return reply({"@odata.context": context, **verify, **only_here})


def _entries(call: Call, der: bytes, name: str, end: float) -> tuple[Json, Json, Json]:
    common = {
        "customKeyIdentifier": base64.b64encode(keys.thumbprint_of(der)).decode(),
        "displayName": name[: keys.LONGEST_NAME],
        "endDateTime": iso(end),
        "keyId": call.tenant.new_id(),
        "startDateTime": f"{iso(call.now)[:-1]}.{int(call.now % 1 * 1e7):07}Z",  # as in the documented reply
    }
    public = {"keyId": call.tenant.new_id(), "key": base64.b64encode(der).decode()}
    return (
        common | {"type": keys.X509, "usage": "Sign", "key": None},
        common | {"type": keys.X509, "usage": "Verify"} | public,
        common | {"hint": None, "secretText": None},
    )


def _common_name(name: str) -> str:
    return name.removeprefix("CN=").partition(",")[0]


def _self_signed(call: Call, name: str, end: float) -> bytes:
    """Its key is Ed25519 where Azure's is RSA, so that the same seed gives the same certificate at once."""
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding

    key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(call.tenant.new_id().encode()).digest())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, _common_name(name))])
    first, last = (datetime.fromtimestamp(int(each), UTC) for each in (call.now, end))
    unsigned = x509.CertificateBuilder(subject, subject, key.public_key(), 1, first, last)
    return unsigned.sign(key, None).public_bytes(Encoding.DER)
