"""Reads one X.509 certificate from text. No message quotes the text, which may be a private key."""

import base64
import contextlib
import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from entra_provider.azure.spelling import Spelled

if TYPE_CHECKING:
    from cryptography import x509

Encoding = Literal["pem", "base64", "hex"]

LONGEST_TEXT = 100_000
_BYTE_ORDER_MARK = re.compile("^(\ufeff|\xef\xbb\xbf)")
"""The second is the first as Python on Windows reads it by default."""
_PEM_LABEL = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----")
_PKCS12_START = re.compile(rb"\x30(\x80|\x82..)\x02\x01\x03", re.DOTALL)
_FILE_NAME = re.compile(r"[^\n]{1,260}\.(pem|crt|cer|cert|der|pfx|p12|key)", re.IGNORECASE)

_PRIVATE_KEY = (
    "has a private key, which must stay with its owner. Give the certificate alone: "
    "`openssl x509 -in FILE` prints it"
)
_PKCS12 = (
    "is a PKCS #12 file (.pfx), which has the private key too. Give the certificate alone: "
    "`openssl pkcs12 -in FILE -clcerts -nokeys` prints it"
)
_NO_CERTIFICATE = (
    "is not an X.509 certificate. Give the text of a PEM file, from -----BEGIN CERTIFICATE----- to "
    '-----END CERTIFICATE-----, or the bytes of a DER file with encoding="base64" or "hex"'
)


@dataclass(frozen=True)
class Certificate:
    der: bytes
    encoding: Encoding
    """Of the text that it was read from."""
    start: datetime
    end: datetime
    is_rsa: bool

    @property
    def thumbprint(self) -> str:
        return hashlib.sha1(self.der, usedforsecurity=False).hexdigest().upper()

    @property
    def in_base64(self) -> str:
        return base64.b64encode(self.der).decode()


class CertificateText(Spelled):
    """Another encoding, or the line ends of a checkout on Windows, do not make it another certificate."""

    @staticmethod
    def meaning(text: str) -> bytes:
        return certificate_in(text).der


def checked(text: str) -> CertificateText:
    certificate_in(text)
    return CertificateText(text)


def certificate_in(text: str) -> Certificate:
    """Raises `ValueError`, with words that follow the name of the argument."""
    return _parsed(str(text))  # the cache would compare a `CertificateText` by its meaning


@lru_cache(maxsize=256)
def _parsed(text: str) -> Certificate:
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization

    encoding, data = _decoded(text)
    try:
        found = _from_pem(data) if b"-----BEGIN " in data else _from_der(data)
    except x509.InvalidVersion:
        raise ValueError(_NO_CERTIFICATE) from None
    kinds = x509.oid.PublicKeyAlgorithmOID
    return Certificate(
        found.public_bytes(serialization.Encoding.DER),
        encoding,
        found.not_valid_before_utc,
        found.not_valid_after_utc,
        is_rsa=found.public_key_algorithm_oid in (kinds.RSAES_PKCS1_v1_5, kinds.RSASSA_PSS),
    )


def _decoded(text: str) -> tuple[Encoding, bytes]:
    """DER starts with the byte 0x30, which is `30` in hex and `M` in base64, so no text fits two encodings."""
    text = _BYTE_ORDER_MARK.sub("", text).strip()
    if not text:
        raise ValueError("is empty")
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"has {len(text):,} characters, which is too long for one certificate")
    if "-----BEGIN " in text:
        return "pem", text.encode(errors="replace")
    if _FILE_NAME.fullmatch(text):
        raise ValueError("is the name of a file. Give what the file has, as with Path(...).read_text()")
    digits = "".join(text.split())
    with contextlib.suppress(ValueError):
        return "hex", bytes.fromhex(digits.replace(":", ""))
    with contextlib.suppress(ValueError):
        return "base64", base64.b64decode(digits, validate=True)
    raise ValueError(_NO_CERTIFICATE)


def _from_pem(data: bytes) -> "x509.Certificate":
    from cryptography import x509

    labels = _PEM_LABEL.findall(data.decode(errors="replace"))
    if any("PRIVATE KEY" in label for label in labels):
        raise ValueError(_PRIVATE_KEY)
    if (count := labels.count("CERTIFICATE")) > 1:
        raise ValueError(
            f"has {count} certificates, and a credential is one. Of a chain, give only the application's own, "
            "which is usually the first: `openssl x509 -in FILE` prints that"
        )
    if labels and not count:
        raise ValueError(f"is a PEM file of the type {labels[0][:40]}, and not a CERTIFICATE")
    try:
        return x509.load_pem_x509_certificate(data)
    except ValueError:
        cause = "has \\n in place of its line breaks" if b"\\n" in data else "is cut off or damaged"
        raise ValueError(f"begins as a PEM certificate, but {cause}. Copy the file again") from None


def _from_der(data: bytes) -> "x509.Certificate":
    from cryptography import x509

    try:
        return x509.load_der_x509_certificate(data)
    except ValueError:
        why = (
            _PKCS12
            if _PKCS12_START.match(data)
            else _PRIVATE_KEY
            if _is_private_key(data)
            else _NO_CERTIFICATE
        )
        raise ValueError(why) from None


def _is_private_key(der: bytes) -> bool:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_der_private_key

    try:
        load_der_private_key(der, None, unsafe_skip_rsa_key_validation=True)  # it is never used
    except (TypeError, UnsupportedAlgorithm):  # the first is for one that is encrypted
        return True
    except ValueError:
        return False
    return True
