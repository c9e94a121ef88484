"""Readers of certificates."""

import base64
import hashlib
import re
import ssl

from tests.support.times import duration_s, epoch
from tests.support.truth.census import part_key
from tests.support.truth.reader import Reader

KEYS, PASSWORDS = "keyCredentials", "passwordCredentials"


def keys_of(tenant, path):
    """With their values."""
    return (tenant.get(path, select=KEYS) or {}).get(KEYS, [])


def thumbprints_of(tenant, path):
    """Of the public keys, from the certificates themselves."""
    return sorted(_thumbprint(each["key"]) for each in keys_of(tenant, path) if each["key"])


def _thumbprint(key):
    return hashlib.sha1(base64.b64decode(key)).hexdigest().upper()


class ApplicationCertificate(Reader):
    unchecked = ("application_id", "service_principal_id")
    holders, holder_input = "applications", "application_id"

    @property
    def path(self):
        return f"/v1.0/{self.holders}/{self.inputs[self.holder_input]}"

    def entry(self):
        entries = keys_of(self.tenant, self.path)
        return next((each for each in entries if each["keyId"] == self.outputs["key_id"]), None)

    def raw(self):
        pem = ssl.DER_cert_to_PEM_cert(base64.b64decode(self.entry()["key"]))
        return self.values() | {self.holder_input: self.inputs[self.holder_input], "value": pem}

    def values(self):
        if (entry := self.entry()) is None or entry["usage"] != "Verify":
            return None
        der, encoding = base64.b64decode(entry["key"]), self.inputs.get("encoding", "pem")
        spellings = {"pem": ssl.DER_cert_to_PEM_cert(der), "base64": entry["key"], "hex": der.hex()}
        relative = self.inputs.get("end_date_relative")
        length = epoch(entry["endDateTime"]) - epoch(entry["startDateTime"])
        return {
            "value": spellings[encoding],
            "encoding": self.inputs.get("encoding", "pem"),
            "type": entry["type"],
            "key_id": entry["keyId"],
            "start_date": entry["startDateTime"],
            "end_date": entry["endDateTime"],
            "end_date_relative": relative if relative and length == duration_s(relative) else length,
        }

    def facts(self):
        yield part_key(self.inputs[self.holder_input], KEYS, self.outputs["key_id"])

    def delete(self):
        staying = [
            each for each in self.tenant.get(self.path)[KEYS] if each["keyId"] != self.outputs["key_id"]
        ]
        self.tenant.write("PATCH", self.path, {KEYS: staying})


class ServicePrincipalCertificate(ApplicationCertificate):
    holders, holder_input = "servicePrincipals", "service_principal_id"


class ServicePrincipalTokenSigningCertificate(Reader):
    unchecked = ("service_principal_id",)

    @property
    def path(self):
        return f"/v1.0/servicePrincipals/{self.inputs['service_principal_id']}"

    @property
    def identifier(self):
        return base64.b64encode(bytes.fromhex(self.outputs["thumbprint"])).decode()

    def _entries(self):
        raw = self.tenant.get(self.path, select=f"{KEYS},{PASSWORDS}") or {KEYS: [], PASSWORDS: []}
        entries = (
            each for each in (*raw[KEYS], *raw[PASSWORDS]) if each["customKeyIdentifier"] == self.identifier
        )
        return {each.get("usage", "password"): each for each in entries}

    def raw(self):
        return self.values() | {"service_principal_id": self.inputs["service_principal_id"]}

    def values(self):
        entries = self._entries()
        if entries.keys() != {"Sign", "Verify", "password"}:
            return None
        public = entries["Verify"]
        shown = public["keyId"], public["key"], _thumbprint(public["key"])
        if shown != tuple(self.outputs[name] for name in ("key_id", "value", "thumbprint")):
            return None
        return {
            "display_name": re.sub(r" \[pulumi-[0-9a-f]+\]", "", public["displayName"]),
            "end_date": public["endDateTime"],
        }

    def is_left(self):
        return bool(self._entries())

    def facts(self):
        principal = self.inputs["service_principal_id"]
        yield from (part_key(principal, KEYS, self.identifier, usage) for usage in ("Sign", "Verify"))
        yield "password", principal, self.identifier

    def delete(self):
        raw = self.tenant.get(self.path)
        staying = {
            array: [each for each in raw[array] if each["customKeyIdentifier"] != self.identifier]
            for array in (KEYS, PASSWORDS)
        }
        self.tenant.write("PATCH", self.path, staying)
