"""The objects of any kind of Graph entity, and what each says about who manages it."""

import json
import re
from dataclasses import dataclass

import inflection

from entra_provider.azure.session import Connection
from entra_provider.azure.transport import Json
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.directory import APPLICATIONS, GROUPS, SERVICE_PRINCIPALS
from entra_provider.endpoints.graph import LARGEST_PAGE
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.directory.administrative_unit import UNITS
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.values.model import Values

MARKER = re.compile(r"pulumi-[0-9a-f]{10}-[0-9a-f]{16}-\d+")
_MARKER_AS_NICKNAME = re.compile(r"[0-9a-f]{12}")

_ALSO_SELECTED = {
    GROUPS: ("createdDateTime", "onPremisesSyncEnabled", "assignedLicenses"),
    APPLICATIONS: ("createdDateTime",),
    UNITS: ("membershipType",),
}
_WITH_LARGE_PAGES = (GROUPS, APPLICATIONS, SERVICE_PRINCIPALS)


@dataclass(frozen=True)
class Listed:
    """One object, in the shape of its kind's inputs and outputs."""

    id: str
    noun: str
    name: str
    values: Values
    outputs: Values
    raw: Json

    @classmethod
    def of(cls, noun: str, observed: Observation) -> "Listed":
        raw = observed.raw
        name = raw.get("displayName") or raw.get("name") or raw["id"]
        return cls(raw["id"], noun, name, observed.values, observed.outputs, raw)

    @property
    def label(self) -> str:
        return f"the {self.noun} '{self.name}'"

    @property
    def created(self) -> str:
        """Empty if Azure does not say."""
        return self.raw.get("createdDateTime") or ""

    @property
    def has_marker(self) -> bool:
        """Whether a stack made it."""
        nickname = self.raw.get("mailNickname") if self.raw.get("isAssignableToRole") else None
        return bool(MARKER.search(json.dumps(self.raw)) or _MARKER_AS_NICKNAME.fullmatch(nickname or ""))

    @property
    def is_dynamic(self) -> bool:
        """Whether a rule picks its members."""
        is_dynamic_unit = (self.raw.get("membershipType") or "").lower() == "dynamic"
        return is_dynamic_unit or "DynamicMembership" in (self.raw.get("groupTypes") or ())

    @property
    def is_synchronised(self) -> bool:
        return bool(self.raw.get("onPremisesSyncEnabled"))

    @property
    def hides_members(self) -> bool:
        return self.raw.get("visibility") == "HiddenMembership"


def read_permission(kind: type[GraphEntity]) -> str:
    """The one that the kind declares for reading, or else the read-only form of the one for writing."""
    declared = list(kind.permissions)
    reading = [name for name in declared if ".Read." in name]
    return next(iter(reading or declared), "the right to read it").replace(".ReadWrite.", ".Read.")


async def list_entities(reader: Reader, kind: type[GraphEntity]) -> list[Listed] | None:
    endpoint = kind.endpoint
    query = {"top": LARGEST_PAGE} if endpoint in _WITH_LARGE_PAGES else {}

    async def look(azure: Connection) -> list[Listed]:
        found = await kind.list_all(azure.graph, *_ALSO_SELECTED.get(endpoint, ()), **query)
        by_id = {each.raw["id"]: each for each in found}  # one that changes between two pages can be on both
        return [Listed.of(endpoint.noun, by_id[key]) for key in sorted(by_id)]

    reader.progress.step(nouns := inflection.pluralize(endpoint.noun), 0, 0)
    return await reader.read(Wanted(f"the {nouns}", read_permission(kind)), look)
