"""What people pass as a certificate: each sound form is the same certificate, and each mistake has its message."""

import base64
import subprocess
import sys
import textwrap

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, pkcs12

from entra_provider.resources.directory.credential_arrays import thumbprint_in
from entra_sim import seed
from tests.support.certificates import FIRST, SECOND, certificate
from tests.support.constants import NOBODY
from tests.support.program import declare
from tests.support.truth.certificates import thumbprints_of

KEY = ec.generate_private_key(ec.SECP256R1())
PLAIN, LOCKED = formats.NoEncryption(), formats.BestAvailableEncryption(b"password")


@pytest.fixture
def profile():
    return "instant"


def in_base64(data):
    return base64.b64encode(data).decode()


def key_as(encoding, form=PrivateFormat.PKCS8, lock=PLAIN):
    data = KEY.private_bytes(encoding, form, lock)
    return data.decode() if encoding is Encoding.PEM else in_base64(data)


def program(value, **more):
    return {
        "it": declare("ServicePrincipalCertificate", service_principal_id=seed.PORTAL_ID, value=value, **more)
    }


SOUND = {
    "CRLF": (FIRST.pem.replace("\n", "\r\n"), "pem"),
    "a BOM": ("\ufeff" + FIRST.pem, "pem"),
    "a BOM read as cp1252": (FIRST.pem.encode("utf-8-sig").decode("cp1252"), "pem"),
    "indented": (textwrap.indent(FIRST.pem, "    "), "pem"),
    "on one line": (FIRST.pem.replace("\n", " "), "pem"),
    "after OpenSSL's attributes": (f"Bag Attributes\n    friendlyName: Zoë\n{FIRST.pem}", "pem"),
    "base64 in lines": ("\ufeff" + "\r\n".join(textwrap.wrap(FIRST.base64, 76)), "base64"),
    "base64 of the PEM file": (in_base64(FIRST.pem.encode()), "base64"),
    "Key Vault's hex": (FIRST.der.hex().upper(), "hex"),
    "hex with colons": (FIRST.der.hex(":"), "hex"),
}


@pytest.mark.parametrize(("value", "encoding"), SOUND.values(), ids=SOUND)
def test_another_form_of_a_certificate_is_uploaded_as_it_and_replaces_nothing(world, stack, value, encoding):
    stack.up(program(value, encoding=encoding))
    assert thumbprints_of(world.tenant, f"/v1.0/servicePrincipals/{seed.PORTAL_ID}") == [FIRST.thumbprint]
    logged = len(world.sim.requests)

    steps = stack.up(program(FIRST.pem)).steps

    assert steps == [("update", "it")] * (encoding != "pem")
    assert world.writes(logged) == []


PFX = pkcs12.serialize_key_and_certificates(
    None, KEY, None, [x509.load_der_x509_certificate(FIRST.der)], LOCKED
)
PUBLIC_KEY = KEY.public_key().public_bytes(Encoding.PEM, formats.PublicFormat.SubjectPublicKeyInfo).decode()
MISTAKES = {
    "a key": (key_as(Encoding.PEM), "has a private key"),
    "an older key": (key_as(Encoding.PEM, PrivateFormat.TraditionalOpenSSL), "has a private key"),
    "a locked key": (key_as(Encoding.PEM, lock=LOCKED), "has a private key"),
    "a key after the certificate": (FIRST.pem + key_as(Encoding.PEM), "has a private key"),
    "both in base64": (in_base64((key_as(Encoding.PEM) + FIRST.pem).encode()), "has a private key"),
    "a key in DER": (key_as(Encoding.DER), "has a private key"),
    "a locked key in DER": (key_as(Encoding.DER, lock=LOCKED), "has a private key"),
    "Key Vault's secret": (in_base64(PFX), "is a PKCS #12 file"),
    "a public key": (PUBLIC_KEY, "of the type PUBLIC KEY"),
    "a chain": (FIRST.pem + SECOND.pem, "has 2 certificates"),
    "cut off": (FIRST.pem[:500], "cut off"),
    "escaped": (FIRST.pem.replace("\n", "\\n"), "in place of its line breaks"),
    "base64 without its encoding": (FIRST.base64, 'set encoding="base64"'),
    "hex without its encoding": (FIRST.der.hex(), 'set encoding="hex"'),
    "DER as text": (FIRST.der.decode("latin-1"), "is not an X.509 certificate"),
    "UTF-16 as text": (FIRST.pem.encode("utf-16").decode("latin-1"), "is not an X.509 certificate"),
    "a thumbprint": (FIRST.thumbprint, "is not an X.509 certificate"),
    "a path": ("certs/billing.pem", "is the name of a file"),
    "nothing": (" \n", "is empty"),
    "a huge text": (FIRST.pem * 100, "too long"),
    "an expired one": (certificate("old", end="2025-06-01T00:00:00Z").pem, "expired at 2025-06-01T00:00:00Z"),
}


@pytest.mark.parametrize(("value", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_stops_the_preview_and_is_not_quoted(world, stack, value, words):
    result = stack.preview(program(value), check=False)

    assert words in result.error
    assert "[secret]" not in result.error
    assert not any(value[at : at + 12] in result.error for at in range(40, len(value) - 40, 12))
    assert world.writes() == []


def test_a_key_that_is_not_rsa_gets_a_warning(stack):
    (warning,) = stack.preview(program(certificate("curve", is_rsa=False).pem)).warnings
    assert "not RSA" in warning
    assert stack.preview(program(FIRST.pem)).warnings == []


def test_each_spelling_of_a_thumbprint_is_understood():
    thumbprint = FIRST.thumbprint
    spellings = (thumbprint.lower(), in_base64(bytes.fromhex(thumbprint)), in_base64(thumbprint.encode()))
    assert {thumbprint_in(each) for each in spellings} == {thumbprint}
    assert {thumbprint_in(each) for each in (None, in_base64(b"my key"), NOBODY, "é")} == {None}


@pytest.mark.slow
def test_loading_the_kinds_does_not_load_the_parser():
    load = "import sys, entra_provider.resources as all; all.kind_named('ApplicationCertificate')"
    subprocess.run(
        [sys.executable, "-c", f"{load}; assert 'cryptography.x509' not in sys.modules"], check=True
    )
