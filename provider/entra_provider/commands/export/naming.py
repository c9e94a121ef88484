"""Names for resources and variables: readable, plain ASCII, and the same in the next export."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from anyascii import anyascii

from entra_provider.azure import ids
from entra_provider.commands.export.program import Declaration
from entra_provider.commands.export.survey import Tenant
from entra_provider.converge.state.record import digest
from entra_provider.inventory.directory import GROUP, SERVICE_PRINCIPAL

LONGEST_SLUG = 40
SLUG = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_AS_A_HOLDER = {GROUP: "group-", SERVICE_PRINCIPAL: "app-"}


def slug(text: str, otherwise: str = "unnamed") -> str:
    """`Équipe d'été (EU)` becomes `equipe-dete-eu`, and `运维` becomes `yunwei`."""
    words = re.findall(r"[a-z0-9]+", anyascii(text).lower().replace("'", ""))
    return "-".join(words)[:LONGEST_SLUG].strip("-") or otherwise


def suffixed(name: str, key: str) -> str:
    return f"{name}-{digest(key.lower(), length=6)}"


def snake(name: str) -> str:
    return re.sub(r"[.-]", "_", name)


class _Candidate(NamedTuple):
    created: str
    id: str
    name: str


class Names:
    """An object keeps the name that it had in the last export. Of two new namesakes, the older gets the plain one."""

    def __init__(self, tenant: Tenant, remembered: Mapping[str, str]) -> None:
        self.used: dict[str, str] = {}
        """By id, the names that the program has, for the next export to remember."""
        self._tenant = tenant
        self._remembered = remembered
        self._names: dict[str, str] = {}
        by_type = defaultdict(list)
        for each in tenant.directory.objects.values():
            text = each.sign_in_name.partition("@")[0].removesuffix("#EXT#") or each.name
            by_type[each.type].append(_Candidate(each.created, each.id, slug(text)))
        for candidates in by_type.values():
            self._assign(candidates)
        for others in (tenant.identities, tenant.subscriptions, tenant.custom_azure_roles):
            self._assign([_Candidate("", each.id.lower(), slug(each.name)) for each in others])

    def of(self, object_id: str) -> str:
        key = object_id.lower()
        if key not in self._names:
            return slug(key.rpartition("/")[2])
        return self.used.setdefault(key, self._names[key])

    def of_holder(self, principal: str) -> str:
        """A group and an application may have one name, and both have the same role."""
        found = self._tenant.directory.objects.get(principal)
        return _AS_A_HOLDER.get(found.type if found else "", "") + self.of(principal)

    def of_scope(self, scope: str) -> str:
        """Such as `mg-platform`, `production`, or `production.web.storefront`."""
        segments = scope.lower().split("/")
        if segments[1] != "subscriptions":
            return "mg-root" if segments[-1] == self._tenant.caller.tenant_id else f"mg-{slug(segments[-1])}"
        below = segments[6::2] if "providers" in segments[3:4] else [*segments[4:5], *segments[8::2]]
        return ".".join([self.of(ids.with_parents(scope)[-1]), *map(slug, below)])

    def _assign(self, candidates: list[_Candidate]) -> None:
        taken, namesakes = set(), defaultdict(list)
        for each in sorted(candidates):
            if (known := self._remembered.get(each.id)) and known not in taken:
                taken.add(self._names.setdefault(each.id, known))
            else:
                namesakes[each.name].append(each)
        for name, (oldest, *others) in namesakes.items():
            self._names |= {each.id: suffixed(name, each.id) for each in (oldest, *others)}
            if name not in taken and (not others or "" < oldest.created < others[0].created):
                self._names[oldest.id] = name


def tell_apart(declarations: Iterable[Declaration]) -> None:
    """For the rare grants whose names are still the same, as on a machine and a disk that are both called `web`."""
    namesakes = defaultdict(list)
    for each in declarations:
        namesakes[each.kind, each.name].append(each)
    for alike in namesakes.values():
        for each in alike if len(alike) > 1 else ():
            each.name = suffixed(each.name, each.key)
