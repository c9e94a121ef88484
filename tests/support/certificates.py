"""Certificates for tests.

`FIRST` and `SECOND` are self-signed with RSA keys that were never saved, so a live test lets nobody in with them.
"""

import base64
import hashlib
import ssl
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding

START, END = "2025-01-01T00:00:00Z", "2045-01-01T00:00:00Z"


class Certificate(NamedTuple):
    pem: str

    @property
    def der(self):
        return ssl.PEM_cert_to_DER_cert(self.pem)

    @property
    def base64(self):
        return base64.b64encode(self.der).decode()

    @property
    def thumbprint(self):
        return hashlib.sha1(self.der).hexdigest().upper()

    def entry(self, **more):
        """For a PATCH by hand."""
        return {"type": "AsymmetricX509Cert", "usage": "Verify", "key": self.base64} | more


FIRST, SECOND = (
    Certificate((Path(__file__).parents[1] / "fixtures" / "certificates" / name).read_text(encoding="ascii"))
    for name in ("first.pem", "second.pem")
)


@cache
def certificate(name, *, start=START, end=END, is_rsa=True):
    """The same in every run, and quick to make, since it has the public key of `FIRST`."""
    issuer_key = Ed25519PrivateKey.from_private_bytes(bytes(32))
    holder = x509.load_der_x509_certificate(FIRST.der) if is_rsa else issuer_key
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    unsigned = x509.CertificateBuilder(
        subject, subject, holder.public_key(), 1, datetime.fromisoformat(start), datetime.fromisoformat(end)
    )
    return Certificate(unsigned.sign(issuer_key, None).public_bytes(Encoding.PEM).decode())
