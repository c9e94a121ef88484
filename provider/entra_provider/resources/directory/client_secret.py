"""What the secrets of applications and of service principals have in common.

Azure shows a secret once, in a reply that can be lost. So each secret bears a marker, by which we find and remove
the one that a lost reply or a killed run has left.

A renewal is an update, and not a replacement, since Pulumi would delete a replaced secret in the same run. The
resource goes on answering for the superseded secret, and removes it once it has expired.
"""

from abc import abstractmethod
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import ClassVar, Self

from entra_provider.azure import directory
from entra_provider.azure.clock import CLOCKS_AGREE_WITHIN_S
from entra_provider.azure.error_table import not_there
from entra_provider.azure.needs import Needs
from entra_provider.azure.spelling import format_time, parse_time
from entra_provider.azure.transport import Json, Reply
from entra_provider.converge.interfaces import ChecksRefresh, Expires, Repairable
from entra_provider.converge.ownership.issued import Issued, Secret
from entra_provider.converge.program.stack import Snapshot
from entra_provider.converge.resource import Observation
from entra_provider.converge.state.memory import Memory
from entra_provider.converge.state.record import Record, digest
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.application_owners import ADMINISTRATOR, MANAGE_ALL
from entra_provider.resources.directory.client_secret_inputs import (
    ClientSecretInputs,
    ClientSecretOutputs,
    Lifetime,
)
from entra_provider.resources.server_time import learn_the_time
from entra_provider.values.compare import Difference
from entra_provider.values.model import Values

# Desired values that are no inputs. Their names are in state, as drift.
_LOST, _DUE, _EXPIRED = "lost_secrets", "due_for_renewal", "expired_secrets"


@dataclass
class PasswordMemory(Memory):
    key_id: str | None = None
    superseded: list[str] | None = None
    """The ids of the secrets that renewals have left in place, oldest first."""


def key_of_secret(holder_id: str, key_id: str) -> str:
    return f"{holder_id}/password/{key_id}"


def stored_key_ids(snapshot: Snapshot | None) -> set[str | None]:
    memories = snapshot.memories(PasswordMemory) if snapshot else []
    return {key_id for memory in memories for key_id in (memory.key_id, *(memory.superseded or ()))}


def _timestamp(text: str) -> float:
    return parse_time(text).timestamp()


class ClientSecret(Secret, Expires, ChecksRefresh, Repairable):
    inputs: ClientSecretInputs
    memory: PasswordMemory
    Outputs = ClientSecretOutputs
    permissions = Needs(MANAGE_ALL, user_role=ADMINISTRATOR)
    ownership = Issued(
        on_destroy="Removed, with the secret that it renewed. A secret that the stack did not make is never touched."
    )
    holders: ClassVar[Collection]
    holder_input: ClassVar[str]
    """The input with the id of the application or the service principal."""

    _end: str | None = None
    """Of the secret, as the last read showed it."""

    @abstractmethod
    def as_owner(self) -> AbstractAsyncContextManager[None]:
        """Around each write."""

    @classmethod
    def named_by(cls) -> tuple[str, ...]:
        return (cls.holder_input,)

    @property
    def holder_id(self) -> str:
        holder_id: str = getattr(self.inputs, self.holder_input)
        return holder_id

    @property
    def key(self) -> str:
        return key_of_secret(self.holder_id, self.memory.key_id or self.context.origin.urn)

    @property
    def has_id(self) -> bool:
        return self.memory.key_id is not None

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.holder_id,)

    @property
    def ends_at(self) -> float | None:
        return _timestamp(self.inputs.end_date) if self.inputs.end_date else None

    @property
    def label(self) -> str:
        return f"a secret of {self.holders.noun} {self.holder_id}"

    @property
    def write_lock_key(self) -> str:
        return self.holder_id

    @property
    def _path(self) -> str:
        return self.holders.url_of(self.holder_id)

    @property
    def _marker(self) -> str:
        return f"[pulumi-{digest(self.context.origin.marker('', 0), length=10)}]"

    @property
    def _value(self) -> str | None:
        """Of the secret that this operation has made."""
        return self.context.ledger.outputs.get("value")

    def desired(self) -> Values:
        declared = self.inputs.declared()
        dates = {name: declared[name] for name in ("start_date", "end_date") if name in declared}
        renewal: Values = {_DUE: False} if "renew_within" in declared else {}
        return dates | {_LOST: []} | renewal | ({_EXPIRED: []} if self.memory.superseded else {})

    def describe(self, change: Difference) -> str:
        if change.name == _LOST:
            return f"a secret whose value never arrived is on the {self.holders.noun}: {', '.join(change.observed)}"
        if change.name == _EXPIRED:
            return "the secret before this one has expired, so `up` removes it"
        if change.name != _DUE:
            return super().describe(change)
        end = self._end or self.context.outputs["end_date"]
        verb = "ended" if _timestamp(end) <= self.now else "ends"
        return (
            f"it {verb} at {end}, and renew_within is {self.inputs.renew_within}, so `up` makes a new secret"
        )

    def _due_at(self, end: str) -> float | None:
        within = self.inputs.renew_within
        return _timestamp(end) - Lifetime.meaning(within).total_seconds() if within else None

    async def observe(self) -> Observation | None:
        secrets = (await self.graph.get(self._path, select="passwordCredentials"))["passwordCredentials"]
        by_id = {secret["keyId"]: secret for secret in secrets}
        # A replica that shows our secret also shows every one that was added before it.
        lost = await self._lost(secrets)
        if (ours := by_id.get(self.memory.key_id)) is None:
            return Observation({_LOST: lost}) if lost and not self.has_id else None
        ends = {each: by_id[each]["endDateTime"] for each in self.memory.superseded or () if each in by_id}
        self._end, due_at = ours["endDateTime"], self._due_at(ours["endDateTime"])
        dates = {"start_date": ours["startDateTime"], "end_date": ours["endDateTime"]}
        values = {
            _LOST: lost,
            _DUE: due_at is not None and due_at <= self.now and not self._value,
            _EXPIRED: [key_id for key_id, end in ends.items() if _timestamp(end) <= self.now],
        }
        outputs = {"key_id": ours["keyId"], "previous_end_date": next(reversed(ends.values()), None)}
        return Observation(
            dates | values, dates | outputs | ({"value": self._value} if self._value else {}), by_id
        )

    async def _lost(self, secrets: list[Json]) -> list[str]:
        """A secret with our marker may also be the one that `--replace` is replacing, or one that was retained."""
        run, origin = self.context.run, self.context.origin
        if not (self._value or self.context.record.unfinished or self._unanswered_since is not None):
            return []
        others = [
            secret
            for secret in secrets
            if (secret.get("displayName") or "").endswith(self._marker)
            if secret["keyId"] not in (self.memory.key_id, *(self.memory.superseded or ()))
            if (key := key_of_secret(self.holder_id, secret["keyId"])) not in run.claims.outgoing
            if run.claims.on(key) is None
        ]
        snapshot = await run.stack.snapshot(origin.urn) if others else None
        was_killed = bool(others) and await self.context.had_killed_create()
        return sorted(
            secret["keyId"]
            for secret in others
            if secret["keyId"] not in stored_key_ids(snapshot)
            if was_killed or self._fits_a_lost_reply(secret, is_in_no_state=snapshot is not None)
        )

    @property
    def _unanswered_since(self) -> float | None:
        """State keeps nothing of a renewal that was killed, so one may have been sent at any time since it was due."""
        if self.memory.unanswered_at is None and _DUE in self.context.record.drift:
            return self._due_at(self.context.outputs["end_date"])
        return self.memory.unanswered_at

    def _fits_a_lost_reply(self, secret: Json, *, is_in_no_state: bool) -> bool:
        if (since := self._unanswered_since) is None:
            return False
        if self.inputs.start_date:
            return is_in_no_state  # its start does not tell when it was made
        if self.memory.unanswered_at is None and not is_in_no_state:
            return False  # it may be the one that has replaced ours
        return _timestamp(secret["startDateTime"]) >= since - CLOCKS_AGREE_WITHIN_S

    def remember(self, observed: Observation) -> None:
        self.memory.unanswered_at = None
        self.memory.superseded = [
            each for each in self.memory.superseded or () if each in observed.raw
        ] or None

    async def concern(self, observed: Observation) -> str | None:
        if _timestamp(end := observed.outputs["end_date"]) > self.now or self.inputs.renew_within:
            return None
        return (
            f"Expired at {end}: {self.label}. For a new one, change rotate_when_changed or its end. "
            "With renew_within, `pulumi up --refresh` makes one in time."
        )

    async def kept_for_repair(self) -> str | None:
        if await directory.name_if_deleted(self.graph, self.holder_id):
            return f"its value is still known if you restore the {self.holders.noun}"
        is_there = self.memory.superseded and not await directory.is_absent(self.graph, self.holder_id)
        return "the secret before it is still removed in time" if is_there else None

    async def create(self) -> None:
        await learn_the_time(self, lambda: self.graph.get(self._path, select="id"))
        earlier = self.context.run.claims.predecessors.get(self.context.origin.urn)
        since = self.memory.unanswered_at or (earlier.memory.unanswered_at if earlier else None)
        self.memory.unanswered_at = since or int(self.now)
        made = (await self._post("addPassword", {"passwordCredential": self._credential()})).body
        if since is None:
            self.memory.unanswered_at = None
        self.memory.key_id = made["keyId"]
        self.context.ledger.outputs |= {"key_id": made["keyId"], "value": made["secretText"]}

    def _credential(self) -> Json:
        inputs = self.inputs
        start = parse_time(inputs.start_date) if inputs.start_date else None
        end = parse_time(inputs.end_date) if inputs.end_date else None
        if inputs.end_date_relative:
            end = (start or datetime.fromtimestamp(self.now, UTC)) + Lifetime.meaning(
                inputs.end_date_relative
            )
        dates = {
            name: format_time(date) for name, date in (("startDateTime", start), ("endDateTime", end)) if date
        }
        return dates | {"displayName": f"{inputs.display_name or ''} {self._marker}".strip()}

    async def update(self, observed: Observation, changes: Values) -> None:
        if observed.values.get(_DUE):
            await self._renew(observed.outputs["key_id"], observed.outputs["end_date"])
            return
        for key_id in (*observed.values[_LOST], *observed.values.get(_EXPIRED, ())):
            await self._remove(key_id)

    async def _renew(self, key_id: str, end: str) -> None:
        self.memory.unanswered_at = self.memory.unanswered_at or self._due_at(end)
        await self.create()
        self.memory.superseded = [*(self.memory.superseded or ()), key_id]
        overlap = "works until" if _timestamp(end) > self.now else "stopped working at"
        self.context.report.notice(f"Made a new secret. The one before it {overlap} {end}.")

    def superseded(self) -> list[Self]:
        return [self._only(key_id) for key_id in self.memory.superseded or ()]

    async def lost_by_renewals(self) -> list[Self]:
        observed = await self.observe()
        return [self._only(key_id) for key_id in observed.values[_LOST]] if observed else []

    @property
    def may_have_renewed(self) -> bool:
        return (
            self.has_id and self._unanswered_since is not None and self.context.record.unfinished != "create"
        )

    def _only(self, key_id: str) -> Self:
        """A resource that stands for that one secret."""
        record = Record(written=self.context.record.written, memory=PasswordMemory(key_id=key_id))
        return type(self)(replace(self.context, record=record), self.inputs)

    async def remove(self) -> None:
        observed = await self.observe() if self.context.record.unfinished == "create" else None
        key_ids = [*(observed.values[_LOST] if observed else ()), *filter(None, [self.memory.key_id])]
        if not key_ids:
            raise not_there(self.label)
        for key_id in key_ids:
            await self._remove(key_id)

    async def _remove(self, key_id: str) -> None:
        await self._post("removePassword", {"keyId": key_id})

    async def _post(self, action: str, body: Json) -> Reply:
        async with self.as_owner():
            return await self.graph.send("POST", f"{self._path}/{action}", body)
