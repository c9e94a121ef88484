"""An application's roles and scopes, which Graph calls entitlements. Each list is replaced as a whole."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

from entra_provider.azure.transport import Json
from entra_provider.values.compare import Path, at
from entra_provider.values.model import Values

ROLES: Path = ("appRoles",)
SCOPES: Path = ("api", "oauth2PermissionScopes")
LISTS = (ROLES, SCOPES)

Lists = dict[Path, list[Json]]

_CONSENT_TEXTS = ("admin_consent_display_name", "admin_consent_description")
_SHARED = (
    ("value", "value"),
    ("display_name", "admin_consent_display_name"),
    ("description", "admin_consent_description"),
    ("enabled", "enabled"),
)
"""The arguments of a role, and those of a scope with the same id."""


def lacking_consent_texts(scope: Values) -> Iterator[str]:
    if lacking := [name for name in _CONSENT_TEXTS if scope.get(name) in (None, "")]:
        yield (
            f"the scope {scope.get('value') or scope['id']} needs {' and '.join(lacking)}: "
            "Azure refuses a scope without the texts that it shows an administrator who is asked to consent"
        )


def clashes(roles: Sequence[Values], scopes: Sequence[Values]) -> Iterator[str]:
    """A key that either entry lacks is not compared."""
    for role, scope in product(roles, scopes):
        if role["id"] == scope["id"]:
            yield from (
                f"the role and the scope with the id {role['id']} are one permission to Azure, so the role's "
                f"{of_role} must equal the scope's {of_scope}: declare both alike, or give one another id"
                for of_role, of_scope in _SHARED
                if of_role in role and of_scope in scope and role[of_role] != scope[of_scope]
            )
        elif role.get("value") and role["value"] == scope.get("value"):
            yield f"a role and a scope both have the value {role['value']}: change one, or give them the same id"


def lists_in(raw: Json) -> Lists:
    """Less what Graph refuses to be sent."""
    return {
        path: [{name: entry[name] for name in entry if name != "origin"} for entry in at(raw, path) or []]
        for path in LISTS
    }


class Change:
    """The way from the lists of one read to those that the program declares.

    `disabled_by_us` has the ids that were disabled for this change or an unfinished one. A role and a scope
    with one id are disabled together, even if only one of them goes, and so are enabled again afterwards.
    """

    def __init__(self, live: Json, declared: Json, disabled_by_us: Collection[str]) -> None:
        self._live, self._declared, self._disabled_by_us = live, declared, disabled_by_us
        self.before = lists_in(live)
        self.after = {path: self._final(path) for path in LISTS}
        self.leaving: set[str] = set()
        """The ids that are removed, or get another value."""
        self.edited: set[str] = set()
        """The enabled ones that change in another way, such as their description."""
        self.enabled: set[str] = set()
        for path in LISTS:
            self._compare(path)

    def _final(self, path: Path) -> list[Json]:
        if (declared := at(self._declared, path)) is None:
            return [_switched(entry, self._disabled_by_us, is_enabled=True) for entry in self.before[path]]
        # An entry keeps what the program does not say about it.
        known = _by_id(self.before[path])
        return [known.get(entry["id"], {}) | entry for entry in declared]

    def _compare(self, path: Path) -> None:
        after = _by_id(self.after[path])
        for entry_id, entry in _by_id(self.before[path]).items():
            if entry["isEnabled"]:
                self.enabled.add(entry_id)
            if entry_id not in after or after[entry_id].get("value") != entry.get("value"):
                self.leaving.add(entry_id)
            elif entry["isEnabled"] and content_of(after[entry_id]) != content_of(entry):
                self.edited.add(entry_id)

    @property
    def removed_scopes(self) -> set[str]:
        return _by_id(self.before[SCOPES]).keys() - _by_id(self.after[SCOPES]).keys()

    @property
    def added_scopes(self) -> set[str]:
        return _by_id(self.after[SCOPES]).keys() - _by_id(self.before[SCOPES]).keys()

    def first_step(self, body: Json, disabling: Collection[str]) -> Json:
        """The body with nothing added to or removed from the lists. Entries that stay enabled get their edits."""
        lists = {}
        for path in LISTS:
            edits = {e["id"]: e for e in self.after[path] if e["id"] in self.enabled.difference(disabling)}
            lists[path] = [
                edits.get(entry["id"]) or _switched(entry, disabling, is_enabled=False)
                for entry in self.before[path]
            ]
        return self._with(body, lists, disabling)

    def last_step(self, body: Json) -> Json:
        return self._with(body, self.after, self._disabled_by_us)

    def _with(self, body: Json, lists: Lists, switched: Collection[str]) -> Json:
        def is_due(path: Path) -> bool:
            return at(body, path) is not None or any(entry["id"] in switched for entry in lists[path])

        roles = {ROLES[0]: lists[ROLES]} if is_due(ROLES) else {}
        api = (body.get("api") or self._live.get("api") or {}) | {SCOPES[1]: lists[SCOPES]}
        return body | roles | ({"api": api} if is_due(SCOPES) else {})


def _by_id(entries: list[Json]) -> dict[str, Json]:
    return {entry["id"]: entry for entry in entries}


def content_of(entry: Json) -> Json:
    return {
        name: sorted(value) if isinstance(value, list) else value
        for name, value in entry.items()
        if value and name != "isEnabled"
    }


def _switched(entry: Json, entry_ids: Collection[str], *, is_enabled: bool) -> Json:
    return entry | {"isEnabled": is_enabled} if entry["id"] in entry_ids else entry
