"""The certificates of applications and service principals: one array, which a PATCH replaces whole."""

import base64
import hashlib
from dataclasses import dataclass

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request
from entra_sim.core.http import Json
from entra_sim.core.times import iso, parse_iso
from entra_sim.directory import key_evidence, passwords
from entra_sim.directory.collection import Collection, collection_of

KEYS, PASSWORDS = "keyCredentials", "passwordCredentials"
LONGEST_NAME = 90
X509 = "AsymmetricX509Cert"


class _Values(dict[tuple[str, ...], str]):
    """Each certificate's `key`, which no row has. It outlives its entry, since a replica may still show that."""


@dataclass(frozen=True)
class _Certificate:
    der: bytes
    subject: str
    start: float
    end: float


class HoldsKeys(Collection):
    def check(self, call: Call, row: Json, before: Json) -> None:
        if row.get(KEYS) is not before.get(KEYS):
            if before and row[KEYS] != before.get(KEYS, []):
                passwords.refuse_if_locked(call, before, KEYS)
            key_ids = [key["keyId"] for key in row[KEYS] if key["keyId"]]
            if len(set(key_ids)) < len(key_ids):
                raise bad_request("Request contains a property with duplicate values.")
            for key in row[KEYS]:
                _check_key(call, key, before)
        if before and row.get(PASSWORDS) is not before.get(PASSWORDS):
            for password in row[PASSWORDS]:
                if not _stays(call, password, before, PASSWORDS):
                    raise bad_request("New password credentials must be generated using service actions.")

    def save(self, call: Call, row: Json, before: Json) -> Json:
        if row.get(KEYS) is not before.get(KEYS):
            row = row | {KEYS: [concealed(call, row, _completed(call, key)) for key in row[KEYS]]}
        return super().save(call, row, before)

    def with_selected(self, call: Call, row: Json, shown: Json) -> Json:
        if KEYS not in shown:
            return shown
        return shown | {KEYS: [_revealed(call, row, key) for key in shown[KEYS]]}


def concealed(call: Call, holder: Json, key: Json) -> Json:
    """The entry as a row has it."""
    if key["key"]:
        call.tenant.state(_Values)[holder["id"], key["keyId"], key["customKeyIdentifier"]] = key["key"]
    return key | {"key": None}


def _revealed(call: Call, holder: Json, key: Json) -> Json:
    return key | {
        "key": call.tenant.state(_Values).get((holder["id"], key["keyId"], key["customKeyIdentifier"]))
    }


def thumbprint_of(der: bytes) -> bytes:
    return hashlib.sha1(der, usedforsecurity=False).digest()


def _stays(call: Call, entry: Json, before: Json, array: str) -> bool:
    """For an entry without its value. Raises if it is not as a read shows it."""
    if stored := _with_id(before, array, entry):
        if stored != entry:
            raise _not_updatable(entry)
        return True
    history = call.store.versions(collection_of(before).table)[before["id"]] if before else []
    was_removed = any(entry in row.get(array, ()) for _, row in history if row)
    return was_removed and call.fires(key_evidence.REMOVED_CREDENTIAL_RETURNS)


def _check_key(call: Call, key: Json, before: Json) -> None:
    if not key["key"]:
        if not _stays(call, key, before, KEYS):
            raise _invalid("Value", "value")
        return
    if key["type"] != X509:
        raise ApiError(501, "NotImplemented", f"The simulator takes only keys of the type {X509}.")
    certificate = _parsed(key["key"])
    start, end = _time(key, "startDateTime", certificate.start), _time(key, "endDateTime", certificate.end)
    if start < certificate.start:
        raise _invalid("StartDate", "start date")
    if not start < end <= certificate.end:
        raise _invalid("EndDate", "end date")
    if stored := _with_id(before, KEYS, key):
        is_same = _completed(call, key) == _revealed(call, before, stored)
        if not is_same or call.fires(key_evidence.KEY_RESENT_REFUSED):
            raise _not_updatable(key)


def _completed(call: Call, key: Json) -> Json:
    if not key["key"]:
        return key
    certificate = _parsed(key["key"])
    return key | {
        "customKeyIdentifier": key["customKeyIdentifier"] or thumbprint_of(certificate.der).hex().upper(),
        "displayName": (key["displayName"] or certificate.subject)[:LONGEST_NAME],
        "startDateTime": iso(_time(key, "startDateTime", certificate.start)),
        "endDateTime": iso(_time(key, "endDateTime", certificate.end)),
        "key": base64.b64encode(certificate.der).decode(),
        "keyId": key["keyId"] or call.tenant.new_id(),
    }


def _parsed(value: str) -> _Certificate:
    """terraform-provider-azuread sends a whole PEM file in base64, and other clients the DER."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        data = base64.b64decode(value, validate=True)
        found = (x509.load_pem_x509_certificate if b"-----" in data else x509.load_der_x509_certificate)(data)
    except ValueError:
        raise _invalid("Value", "value") from None
    start, end = found.not_valid_before_utc.timestamp(), found.not_valid_after_utc.timestamp()
    return _Certificate(found.public_bytes(Encoding.DER), found.subject.rfc4514_string(), start, end)


def _time(key: Json, name: str, default: float) -> float:
    try:
        return parse_iso(key[name]) if key[name] else default
    except ValueError:
        raise bad_request(
            f"Invalid value specified for property '{name}' of resource 'KeyCredential'."
        ) from None


def _with_id(row: Json, array: str, entry: Json) -> Json | None:
    return next((each for each in row.get(array, ()) if each["keyId"] == entry["keyId"]), None)


def _invalid(code: str, words: str) -> ApiError:
    return ApiError(400, f"KeyCredentialsInvalid{code}", f"Key credential {words} is invalid.")


def _not_updatable(entry: Json) -> ApiError:
    return bad_request(f"Update to existing credential with KeyId '{entry['keyId']}' is not allowed.")
