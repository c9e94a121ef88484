"""A certificate that the program supplies: one entry of `keyCredentials`.

Its id is derived from the resource, the certificate and the dates. So a repeated create finds its own entry, and a
new certificate gets another id and exists beside the old one until that is removed.
"""

import contextlib
import time
import uuid
from dataclasses import dataclass
from typing import Annotated, ClassVar

from entra_provider.azure import directory
from entra_provider.azure.errors import Problem
from entra_provider.azure.needs import Needs
from entra_provider.azure.spelling import format_time, parse_time
from entra_provider.azure.transport import Json
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection.preflight import WORST_CLOCK_S, time_in_azure
from entra_provider.converge.interfaces import ChecksChange, ChecksRefresh, Expires, Repairable
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.ownership.parts import Part, Patched
from entra_provider.converge.ownership.strategy import Replacement
from entra_provider.converge.resource import Observation
from entra_provider.converge.state.memory import Memory
from entra_provider.converge.state.record import digest
from entra_provider.resources.directory.application_arrays import SHARED_APPLICATIONS
from entra_provider.resources.directory.application_owners import ADMINISTRATOR, MANAGE_ALL, as_owner
from entra_provider.resources.directory.certificates.inputs import CertificateInputs, CertificateOutputs
from entra_provider.resources.directory.certificates.parsing import CertificateText
from entra_provider.resources.directory.credential_arrays import (
    KEYS,
    SHARED_SERVICE_PRINCIPALS,
    dates_of,
    thumbprint_in,
    with_id,
)
from entra_provider.resources.directory.principal_owner import as_owner_of_principal
from entra_provider.resources.fields import ObjectId
from entra_provider.values.compare import Difference
from entra_provider.values.model import FIXED, NotKnownYet, Values
from entra_provider.values.slots import Edits, Slot

_X509 = "AsymmetricX509Cert"


@dataclass
class CertificateMemory(Memory):
    key_id: str | None = None
    """An alias, or a date that is no longer declared, would derive another."""


class _Uploaded(Patched):
    def takes_over(self, resource: Grant) -> bool:
        assert isinstance(resource, _Certificate)
        return super().takes_over(resource) and resource.inputs.key_id is not None

    async def why_not_importable(self, wait: Wait, resource: Grant) -> str | None:
        assert isinstance(resource, _Certificate)
        if resource.inputs.key_id is None:
            return "key_id does not say which certificate it is"
        return await super().why_not_importable(wait, resource)

    async def plan_replacement(self, old: Grant, new: Grant, replacement: Replacement) -> bool:
        """Under one id the old certificate would have to go first, and its holder could not sign in meanwhile."""
        assert isinstance(new, _Certificate)
        with contextlib.suppress(NotKnownYet):
            is_repair = old.context.record.fixed_drift
            if new.inputs.key_id and new.key == old.key and not (replacement.unknown or is_repair):
                raise Problem(
                    f"{new.context.origin.name}: a new {' and '.join(replacement.inputs)} needs a new key_id, so that "
                    "the old certificate works until the new one does. Leave key_id out, or give another."
                )
        return await super().plan_replacement(old, new, replacement)


class _Certificate(Part, Expires, ChecksChange, ChecksRefresh, Repairable):
    inputs: CertificateInputs
    memory: CertificateMemory
    Outputs = CertificateOutputs
    permissions = Needs(MANAGE_ALL, user_role=ADMINISTRATOR)
    ownership = _Uploaded(
        on_destroy="Removed, with a warning if the stack adopted it. Other certificates stay."
    )
    parent_input: ClassVar[str]

    @classmethod
    def named_by(cls) -> tuple[str, ...]:
        return (cls.parent_input, "key_id")

    @property
    def parent_id(self) -> str:
        parent_id: str = getattr(self.inputs, self.parent_input)
        return parent_id

    @property
    def _thumbprint(self) -> str | None:
        """None in the manifest, which has no `value`, and in a preview that does not know it yet."""
        return self.inputs.certificate.thumbprint if isinstance(self.inputs.value, CertificateText) else None

    @property
    def _key_id(self) -> str:
        return self.inputs.key_id or self.memory.key_id or self._derived_id()

    def _derived_id(self) -> str:
        inputs, origin = self.inputs, self.context.origin
        if self._thumbprint is None:
            return (
                origin.urn
            )  # no other resource can derive this one's id, whatever the value turns out to be
        term = format_time(inputs.start), format_time(inputs.end_if_uploaded_at(0))
        made_of = digest(origin.marker("", 0), self._thumbprint, *term, length=32)
        return str(uuid.UUID(made_of, version=4))

    @property
    def slot(self) -> Slot:
        return with_id(KEYS, self._key_id)

    @property
    def label(self) -> str:
        which = f"the certificate {self._thumbprint}" if self._thumbprint else "a certificate"
        return f"{which} of {self.parent.collection.noun} {self.parent_id}"

    @property
    def ends_at(self) -> float | None:
        is_declared = self.inputs.end_date or (self.inputs.start_date and self.inputs.end_date_relative)
        return self.inputs.latest_end.timestamp() if is_declared else None

    async def refuse_mistakes(self, before: Values) -> None:
        """A program may go on declaring what has expired. Azure is asked for the time only if that could matter."""
        end, by_our_clock = self.inputs.certificate.end, time.time()
        if end.timestamp() > by_our_clock + WORST_CLOCK_S or self.inputs.value == before.get("value"):
            return
        if end.timestamp() <= (await time_in_azure(self) or by_our_clock - WORST_CLOCK_S):
            raise Problem(f"value: the certificate expired at {format_time(end)}. Give a new one.")

    def desired(self) -> Values:
        declared = self.inputs.declared()
        return {name: declared[name] for name in ("value", "start_date", "end_date") if name in declared}

    def describe(self, change: Difference) -> str:
        is_another = change.name == "value" and change.observed is not None
        return (
            f"another certificate has the key_id {self._key_id}" if is_another else super().describe(change)
        )

    def encode(self, current: Json | None) -> Json:
        own, asked = self.inputs.certificate, self.inputs.end_if_uploaded_at(self.now)
        if current is None and asked > own.end:
            self.context.report.warning(
                f"end_date_relative reaches beyond the certificate's own end, so it ends then: {format_time(own.end)}."
            )
        return current or {
            "keyId": self._key_id,
            "type": _X509,
            "usage": "Verify",
            "key": own.in_base64,
            "startDateTime": format_time(self.inputs.start),
            "endDateTime": format_time(min(asked, own.end)),
        }

    def decode(self, value: Json) -> Values:
        return dates_of(value) | {"type": value["type"], "value": value["key"] or self.inputs.value}

    async def read(self, *names: str) -> Json:
        """Our entry has its `key` only if its thumbprint does not show that it is the declared certificate."""
        raw = await super().read(*names)
        entry = self.slot.value_in(raw)
        if entry is None or (thumbprint_in(entry["customKeyIdentifier"]) or "") == self._thumbprint:
            return raw
        raw = await self.parent.collection.get(self.graph, self.parent_id, *names)  # with `$select`
        if entry := self.slot.value_in(raw):
            entry["key"] = entry["key"] or f"a key of the type {entry['type']}"
        return raw

    async def observe(self) -> Observation | None:
        if observed := await super().observe():
            shown = {name: observed.values[name] for name in ("type", "start_date", "end_date")}
            observed.outputs = shown | {"key_id": self._key_id, "thumbprint": self._thumbprint}
        return observed

    def remember(self, observed: Observation) -> None:
        self.memory.key_id = self._key_id

    async def create(self) -> None:
        self.memory.key_id = self._key_id
        await super().create()

    async def why_not_adoptable(self) -> str | None:
        observed = await self.observe() if self.inputs.key_id and self._thumbprint else None
        if observed and self.inputs.value != observed.values["value"]:
            return f"another certificate has the key_id {self._key_id}"
        return None

    async def concern(self, observed: Observation) -> str | None:
        if parse_time(end := observed.outputs["end_date"]).timestamp() > self.now:
            return None
        return f"Expired at {end}: {self.label}. Give a new certificate as its value."

    async def kept_for_repair(self) -> str | None:
        is_restorable = await directory.name_if_deleted(self.graph, self.parent_id)
        return (
            f"it is known as ours if you restore the {self.parent.collection.noun}" if is_restorable else None
        )


class ApplicationCertificateInputs(CertificateInputs):
    application_id: Annotated[ObjectId, FIXED]
    """The object id of the application, not its client id."""


class ApplicationCertificate(_Certificate):
    """A certificate with which an application signs in. Whoever has its private key can act as the application."""

    inputs: ApplicationCertificateInputs
    parent, parent_input = SHARED_APPLICATIONS, "application_id"

    async def write(self, edits: Edits) -> None:
        async with as_owner(self, application_id=self.parent_id):
            await super().write(edits)


class ServicePrincipalCertificateInputs(CertificateInputs):
    service_principal_id: Annotated[ObjectId, FIXED]
    """The object id of the service principal, not its client id."""


class ServicePrincipalCertificate(_Certificate):
    """A certificate with which a service principal signs in, to this tenant only.

    Prefer `ApplicationCertificate` for an application of your own. An application's instance lock forbids this kind.
    """

    inputs: ServicePrincipalCertificateInputs
    parent, parent_input = SHARED_SERVICE_PRINCIPALS, "service_principal_id"

    async def write(self, edits: Edits) -> None:
        async with as_owner_of_principal(self):
            await super().write(edits)
