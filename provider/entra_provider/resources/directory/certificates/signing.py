"""A certificate that Entra makes, and with which it signs a service principal's tokens.

An action adds it as three entries with one `customKeyIdentifier`: a private key, a public key and a password. Each
call makes another, so its name bears a marker, by which we find and remove the one that a lost reply or a killed
run has left. No action removes it. That is a PATCH of both arrays, which `consistency/sharing.py` writes.
"""

import re
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import AfterValidator

from entra_provider.azure import directory
from entra_provider.azure.clock import CLOCKS_AGREE_WITHIN_S
from entra_provider.azure.error_table import not_there
from entra_provider.azure.errors import Problem
from entra_provider.azure.needs import Needs
from entra_provider.azure.spelling import format_time, parse_time
from entra_provider.azure.transport import Json
from entra_provider.converge.consistency.settling import Options
from entra_provider.converge.consistency.sharing import SharedObject
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection import preflight
from entra_provider.converge.interfaces import ChecksChange, ChecksRefresh, Expires, Repairable
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.ownership.issued import Issued
from entra_provider.converge.resource import Backend, Observation
from entra_provider.converge.state.record import digest
from entra_provider.endpoints.directory import SERVICE_PRINCIPALS
from entra_provider.resources.directory.application_owners import ADMINISTRATOR, MANAGE_ALL
from entra_provider.resources.directory.credential_arrays import (
    KEYS,
    PASSWORDS,
    SHARED_SERVICE_PRINCIPALS,
    SigningMemory,
    dates_of,
    stored_identifiers,
    thumbprint_in,
    with_identifier,
)
from entra_provider.resources.directory.principal_owner import as_owner_of_principal
from entra_provider.resources.fields import Instant, ObjectId
from entra_provider.resources.server_time import learn_the_time
from entra_provider.values.compare import Difference
from entra_provider.values.model import FIXED, Model, Values
from entra_provider.values.slots import Edits, Slot

_SIGNER = "preferredTokenSigningKeyThumbprint"
_LOST = "lost_certificates"
_DEFAULT_NAME = "CN=Microsoft Azure Federated SSO Certificate"
_COMMON_NAME = re.compile(r"CN=((?:\\.|[^,\\])+)")
_MARKER = re.compile(r" \[pulumi-[0-9a-f]{10}\]")
_MARKER_LENGTH = len(" [pulumi-0123456789]")
_LONGEST_COMMON_NAME = 64 - _MARKER_LENGTH  # RFC 5280
_LONGEST_NAME = 90 - _MARKER_LENGTH  # Graph cuts a longer one
_LONGEST_LIFE_S = 1096 * 86_400


def _subject(text: str) -> str:
    if not (common_name := _COMMON_NAME.match(text)):
        raise ValueError(f"'{text}' is not a subject such as CN=example.com")
    if len(common_name[1].encode(errors="replace")) > _LONGEST_COMMON_NAME or len(text) > _LONGEST_NAME:
        raise ValueError(
            f"is too long: the name after CN= can have {_LONGEST_COMMON_NAME} bytes, and all of it {_LONGEST_NAME}"
        )
    return text


class ServicePrincipalTokenSigningCertificateInputs(Model):
    service_principal_id: Annotated[ObjectId, FIXED]
    """The object id of the service principal, not its client id."""
    display_name: Annotated[Annotated[str, AfterValidator(_subject)] | None, FIXED] = None
    """Its subject, such as `CN=example.com`. A short marker is added to that name in brackets."""
    end_date: Annotated[Instant | None, FIXED] = None
    """When it expires; by default and at most after three years."""


class ServicePrincipalTokenSigningCertificateOutputs(Model):
    key_id: str
    """The id of its public key among the credentials."""
    thumbprint: str
    """Its SHA-1 in upper-case hex, as the portal shows it."""
    value: str
    """The certificate in base64, as in a PEM file without its first and last lines. It has no private key."""
    display_name: str
    start_date: str
    """When Entra made it."""
    end_date: str


@dataclass(frozen=True)
class _Found:
    """As much of one signing certificate as a read shows."""

    identifier: str
    entries: list[Json]

    def key(self, usage: str) -> Json | None:
        return next((each for each in self.entries if each.get("usage") == usage), None)

    @property
    def is_whole(self) -> bool:
        return bool(self.key("Sign") and self.key("Verify"))

    @property
    def name(self) -> str:
        return self.entries[0]["displayName"] or ""

    @property
    def made_at(self) -> float:
        return parse_time(self.entries[0]["startDateTime"]).timestamp()


def _certificates_in(raw: Json) -> dict[str, _Found]:
    grouped = defaultdict(list)
    for entry in (*raw[KEYS], *raw[PASSWORDS]):
        grouped[entry.get("customKeyIdentifier")].append(
            entry
        )  # an upload that no read has shown yet has none
    return {identifier: _Found(identifier, entries) for identifier, entries in grouped.items() if identifier}


def _is_signer(raw: Json, identifier: str | None) -> bool:
    return bool(raw[_SIGNER]) and raw[_SIGNER].upper() == thumbprint_in(identifier)


class _Generated(Issued):
    def settling_options(self, resource: Grant) -> Options:
        return replace(super().settling_options(resource), each_create_makes_another=True)

    async def why_not_importable(self, wait: Wait, resource: Grant) -> str | None:
        return "no argument says which signing certificate it is"


class ServicePrincipalTokenSigningCertificate(Grant, Expires, ChecksChange, ChecksRefresh, Repairable):
    """A certificate that Entra makes for signing a service principal's tokens, as SAML needs. Entra keeps its key."""

    inputs: ServicePrincipalTokenSigningCertificateInputs
    memory: SigningMemory
    Outputs = ServicePrincipalTokenSigningCertificateOutputs
    permissions = Needs(MANAGE_ALL, user_role=ADMINISTRATOR)
    backend = Backend(is_patched=True)
    ownership = _Generated(
        on_destroy="Removed. If it is the active one, its replacement or else none is made active, with a warning."
    )

    _is_going = _was_signer = False

    @classmethod
    def named_by(cls) -> tuple[str, ...]:
        return ("service_principal_id",)

    @property
    def _principal_id(self) -> str:
        return self.inputs.service_principal_id

    def _key_of(self, identifier: str) -> str:
        return f"{self._principal_id}/tokenSigningCertificate/{thumbprint_in(identifier) or identifier}"

    @property
    def key(self) -> str:
        return self._key_of(self.memory.key_identifier or self.context.origin.urn)

    @property
    def has_id(self) -> bool:
        return self.memory.key_identifier is not None

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self._principal_id,)

    @property
    def write_lock_key(self) -> str:
        return self._principal_id

    @property
    def label(self) -> str:
        return f"a signing certificate of service principal {self._principal_id}"

    @property
    def ends_at(self) -> float | None:
        return parse_time(self.inputs.end_date).timestamp() if self.inputs.end_date else None

    @property
    def _marker(self) -> str:
        return f" [pulumi-{digest(self.context.origin.marker('', 0), length=10)}]"

    @property
    def _shared(self) -> SharedObject:
        return SHARED_SERVICE_PRINCIPALS.of(self.context, self._principal_id)

    async def refuse_mistakes(self, before: Values) -> None:
        if (end := self.ends_at) is None or self.inputs.end_date == before.get("end_date"):
            return
        now = await preflight.time_in_azure(self) or time.time() + preflight.WORST_CLOCK_S
        if end > now + _LONGEST_LIFE_S:
            raise Problem("end_date is more than three years away, which is the most that Entra allows.")

    def desired(self) -> Values:
        return {_LOST: []} | ({"end_date": self.inputs.end_date} if self.inputs.end_date else {})

    def describe(self, change: Difference) -> str:
        if change.name == _LOST:
            thumbprints = ", ".join(thumbprint_in(each) or each for each in change.observed)
            return f"an interrupted request has left a signing certificate on the service principal: {thumbprints}"
        return super().describe(change)

    async def observe(self) -> Observation | None:
        raw = await SHARED_SERVICE_PRINCIPALS.read(self.graph, self._principal_id, (KEYS, PASSWORDS, _SIGNER))
        ours, lost = _certificates_in(raw).get(self.memory.key_identifier or ""), await self._lost(raw)
        if self._is_going:  # a PATCH can take effect for only some of its properties
            is_left = ours or lost or _is_signer(raw, self.memory.key_identifier)
            return Observation({_LOST: lost}) if is_left else None
        if not (ours and ours.is_whole and (public := ours.key("Verify"))):
            return Observation({_LOST: lost}) if lost and not self.has_id else None
        outputs = {"key_id": public["keyId"], "display_name": _MARKER.sub("", public["displayName"] or "")}
        return Observation(dates_of(public) | {_LOST: lost}, dates_of(public) | outputs | self._made)

    @property
    def _made(self) -> Values:
        """What only the reply to this operation's create has told."""
        outputs = self.context.ledger.outputs
        return {name: outputs[name] for name in ("value", "thumbprint") if name in outputs}

    async def _lost(self, raw: Json) -> list[str]:
        """One with our marker may also be the one that is being replaced, or one that was retained."""
        run, since = self.context.run, self.memory.unanswered_at
        if not (self._made or self.context.record.unfinished or since is not None):
            return []
        others = [
            each
            for each in self._others_with_our_marker(raw)
            if (key := self._key_of(each.identifier)) not in run.claims.outgoing
            and run.claims.on(key) is None
            if not _is_signer(raw, each.identifier)
        ]
        stored = stored_identifiers(await run.stack.snapshot(self.context.origin.urn) if others else None)
        was_killed = bool(others) and await self.context.had_killed_create()
        return sorted(
            each.identifier
            for each in others
            if not each.is_whole
            or (
                each.identifier not in stored
                and (was_killed or (since is not None and each.made_at >= since - CLOCKS_AGREE_WITHIN_S))
            )
        )

    def _others_with_our_marker(self, raw: Json) -> list[_Found]:
        found = _certificates_in(raw).values()
        return [
            each
            for each in found
            if self._marker in each.name and each.identifier != self.memory.key_identifier
        ]

    def remember(self, observed: Observation) -> None:
        self.memory.unanswered_at = None

    async def concern(self, observed: Observation) -> str | None:
        if parse_time(end := observed.outputs["end_date"]).timestamp() > self.now:
            return None
        return f"Expired at {end}: {self.label}. For a new one, change its end_date or its display_name."

    async def kept_for_repair(self) -> str | None:
        is_restorable = await directory.name_if_deleted(self.graph, self._principal_id)
        return "no second one is made if you restore the service principal" if is_restorable else None

    async def create(self) -> None:
        url = SERVICE_PRINCIPALS.url_of(self._principal_id)
        await learn_the_time(self, lambda: self.graph.get(url, select="id"))
        earlier = self.context.run.claims.predecessors.get(self.context.origin.urn)
        since = self.memory.unanswered_at or (earlier.memory.unanswered_at if earlier else None)
        self.memory.unanswered_at = since or int(self.now)
        async with as_owner_of_principal(self), self._shared.acting(self.context):
            made = (await self.graph.send("POST", f"{url}/addTokenSigningCertificate", self._request())).body
        self._shared.expect(with_identifier(KEYS, made["customKeyIdentifier"]))
        self.memory.unanswered_at, self.memory.key_identifier = since, made["customKeyIdentifier"]
        self.context.ledger.outputs |= {"value": made["key"], "thumbprint": made["thumbprint"]}

    def _request(self) -> Json:
        name = _COMMON_NAME.sub(
            lambda found: found[0] + self._marker, self.inputs.display_name or _DEFAULT_NAME, 1
        )
        end = {"endDateTime": format_time(parse_time(self.inputs.end_date))} if self.inputs.end_date else {}
        return {"displayName": name} | end

    async def update(self, observed: Observation, changes: Values) -> None:
        await self._remove(observed.values[_LOST], {})

    async def remove(self) -> None:
        self._is_going, ours = True, self.memory.key_identifier
        view = await self._shared.view(self.context, (KEYS, PASSWORDS, _SIGNER))
        observed = await self.observe()
        if not (observed or ours in _certificates_in(view)):
            raise not_there(self.label)
        lost = observed.values[_LOST] if observed else []
        await self._remove([*filter(None, [ours]), *lost], self._move_of_signer(view, lost))

    def _move_of_signer(self, view: Json, lost: Collection[str]) -> Edits:
        """The service principal must not be left naming a certificate that it lacks."""
        if not _is_signer(view, self.memory.key_identifier):
            return {Slot((_SIGNER,)): view[_SIGNER]} if self._was_signer else {}  # Azure may have dropped it
        successors = [
            each
            for each in self._others_with_our_marker(view)
            if each.is_whole and each.identifier not in lost
        ]
        newest = max(successors, key=lambda each: each.made_at, default=None)
        thumbprint = thumbprint_in(newest.identifier) if newest else None
        if not self._was_signer:
            now = f"{thumbprint} takes its place" if thumbprint else "None is active without it"
            self.context.report.warning(
                f"Removing the active signing certificate of service principal {self._principal_id}. {now}, and "
                "sign-in fails at a site that trusts only the old one."
            )
        self._was_signer = True
        return {Slot((_SIGNER,)): thumbprint}

    async def _remove(self, identifiers: Collection[str], also: Edits) -> None:
        entries = (with_identifier(array, each) for each in identifiers for array in (KEYS, PASSWORDS))
        async with as_owner_of_principal(self):
            await self._shared.write(self.context, {**dict.fromkeys(entries), **also})
