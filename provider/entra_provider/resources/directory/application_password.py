import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator

from entra_provider.azure.spelling import Duration, format_time, parse_duration, parse_time
from entra_provider.azure.transport import Json
from entra_provider.converge.model import FIXED, SECRET, Model, Values
from entra_provider.converge.part import Grant, Seen
from entra_provider.converge.record import digest
from entra_provider.resources.fields import Instant, ObjectId, at_most, at_most_one
from entra_provider.resources.server_time import learn_the_time


def _lifetime(text: str) -> timedelta:
    """pulumi-azuread writes `240h`; ISO 8601 is understood too."""
    return parse_duration(
        f"PT{text.upper()}" if re.fullmatch(r"(\d+h)?(\d+m)?(\d+s)?", text) and text else text
    )


class Lifetime(Duration):
    @staticmethod
    def meaning(text: str) -> timedelta:
        return _lifetime(text)


def _checked(text: str) -> Lifetime:
    if not timedelta(0) < _lifetime(text) <= timedelta(days=36_500):
        raise ValueError(f"'{text}' is not between a second and a hundred years")
    return Lifetime(text)


class ApplicationPasswordInputs(Model):
    application_id: Annotated[ObjectId, FIXED]
    """The object id of the application, not its client id."""
    display_name: Annotated[Annotated[str, at_most(100)] | None, FIXED] = None
    """Its name in the portal. A short marker is added in brackets."""
    start_date: Annotated[Instant | None, FIXED] = None
    """When it becomes valid; by default at once."""
    end_date: Annotated[Instant | None, FIXED] = None
    """When it expires; by default after two years."""
    end_date_relative: Annotated[Annotated[str, AfterValidator(_checked)] | None, FIXED] = None
    """How long it is valid, such as `P90D` or `2160h`."""
    rotate_when_changed: Annotated[dict[str, str] | None, FIXED] = None
    """Any values. When they change, a new secret is made and then the old one removed."""

    def conflicts(self) -> Iterator[str]:
        yield from at_most_one(self, "end_date", "end_date_relative")
        if (
            self.start_date
            and self.end_date
            and parse_time(f"{self.end_date}") <= parse_time(f"{self.start_date}")
        ):
            yield "end_date must be after start_date"


class ApplicationPasswordOutputs(Model):
    value: Annotated[str, SECRET]
    """The client secret."""
    key_id: str
    """Its id within the application."""
    start_date: str
    end_date: str


class ApplicationPassword(Grant[ApplicationPasswordInputs]):
    """A client secret of an application.

    Azure shows a secret once, in a reply that can be lost. So each secret bears a marker, and any with our
    marker whose value we do not have is removed.
    """

    Inputs = ApplicationPasswordInputs
    Outputs = ApplicationPasswordOutputs
    permissions = ("Application.ReadWrite.All",)
    on_destroy = "Removed. A secret that the stack did not make is never touched."
    sweeps = True

    _secret: str | None = None

    def _key_of(self, key_id: str) -> str:
        return f"{self.want.application_id}/password/{key_id}"

    @property
    def key(self) -> str:
        return self._key_of(self.memory.get("key_id") or self.context.origin.urn)

    @property
    def label(self) -> str:
        return f"a secret of application {self.want.application_id}"

    @property
    def parent(self) -> str:
        return self.want.application_id

    @property
    def _path(self) -> str:
        return f"/v1.0/applications/{self.want.application_id}"

    @property
    def _marker(self) -> str:
        return f"[pulumi-{digest(self.context.origin.marker('', 0), length=10)}]"

    def wanted(self) -> Values:
        dates = {
            name: value for name, value in self.want.declared().items() if name in ("start_date", "end_date")
        }
        return dates | {"lost_secrets": []}

    async def observe(self) -> Seen | None:
        secrets = (await self.graph.get(self._path, select="passwordCredentials"))["passwordCredentials"]
        ours = next((secret for secret in secrets if secret["keyId"] == self.memory["key_id"]), None)
        if ours is None:
            return None
        # A replica that shows our secret also shows every one that was added before it.
        marked = [
            secret["keyId"] for secret in secrets if (secret.get("displayName") or "").endswith(self._marker)
        ]
        lost = sorted(filter(self._is_lost, marked)) if self._secret else []
        dates = {"start_date": ours["startDateTime"], "end_date": ours["endDateTime"]}
        outputs = dates | {"key_id": ours["keyId"]} | ({"value": self._secret} if self._secret else {})
        return Seen(dates | {"lost_secrets": lost}, outputs)

    def _is_lost(self, key_id: str) -> bool:
        claims, key = self.context.run.claims, self._key_of(key_id)
        return key != self.key and key not in claims.outgoing and claims.on(key) is None

    async def create(self) -> None:
        if self.want.end_date_relative:
            await learn_the_time(self, lambda: self.graph.get(self._path, select="id"))
        reply = await self.graph.send(
            "POST", f"{self._path}/addPassword", {"passwordCredential": self._credential()}
        )
        self.memory["key_id"], self._secret = reply.body["keyId"], reply.body["secretText"]

    def _credential(self) -> Json:
        want = self.want
        start = parse_time(want.start_date) if want.start_date else None
        end = parse_time(want.end_date) if want.end_date else None
        if want.end_date_relative:
            end = (start or datetime.fromtimestamp(self.now, UTC)) + _lifetime(want.end_date_relative)
        dates = {
            name: format_time(date) for name, date in (("startDateTime", start), ("endDateTime", end)) if date
        }
        return dates | {"displayName": f"{want.display_name or ''} {self._marker}".strip()}

    async def update(self, seen: Seen, changes: Values) -> None:
        for key_id in filter(self._is_lost, seen.values["lost_secrets"]):
            await self._remove(key_id)
            self.context.run.removed.add(self._key_of(key_id))

    async def remove(self) -> None:
        await self._remove(self.memory["key_id"])

    async def _remove(self, key_id: str) -> None:
        await self.graph.send("POST", f"{self._path}/removePassword", {"keyId": key_id})
