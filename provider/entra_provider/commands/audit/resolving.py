"""Finds in the tenant what the options name. A value that names nothing is an error, and never an empty answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from entra_provider.access.access_map import Role
from entra_provider.access.grants import EVERYWHERE, Over
from entra_provider.azure import ids
from entra_provider.azure.errors import Problem
from entra_provider.commands.matching import did_you_mean, is_directory_scope, is_role, matches
from entra_provider.commands.reasons import in_brief
from entra_provider.inventory import scopes
from entra_provider.inventory.directory import GROUP, SERVICE_PRINCIPAL
from entra_provider.inventory.mapping import Mapper
from entra_provider.inventory.scopes import Scope
from entra_provider.resources.directory.administrative_unit import UNITS, AdministrativeUnit
from entra_provider.resources.directory.group import Group
from entra_provider.resources.directory.service_principal import ServicePrincipal
from entra_provider.values.compare import first_few
from entra_provider.values.text import printable


def nothing_named(
    mapper: Mapper, option: str, what: str, given: str, known: Iterable[str], hint: str = ""
) -> Problem:
    """After a gap it may exist all the same."""
    text = printable(f"{option}: no {what} matches '{given}'.{did_you_mean(given, known) or hint}")
    gaps = mapper.reader.gaps
    return Problem(f"{text} These could not be read:\n\n{in_brief(gaps)}" if gaps else text)


async def principals_named(mapper: Mapper, option: str, given: Sequence[str]) -> set[str]:
    """An id counts as it is, since a deleted principal can still have Azure roles."""
    if not given:
        return set()
    await mapper.directory.list_principals()
    names = {
        each.id: {each.name, each.sign_in_name, each.mail} - {""}
        for each in mapper.directory.objects.values()
    }
    for each in await mapper.directory.all_of(ServicePrincipal):
        names[each.id].add(each.values["client_id"])
    found = set()
    for text in map(str.strip, given):
        matching = {each for each in names if any(matches(text, name) for name in names[each])}
        if not (matching or ids.is_guid(text)):
            known = (name for each in names.values() for name in each)
            raise nothing_named(mapper, option, "user, group or service principal", text, known)
        found |= {text.lower()} if text.lower() in names or not matching else matching
    return found


@dataclass(frozen=True)
class RolePattern:
    text: str
    sorts: frozenset[Over]

    def matches(self, over: Over, guid: str, role: Role) -> bool:
        return over in self.sorts and is_role(self.text, guid, role.name)


async def role_patterns(mapper: Mapper, given: Sequence[str], sorts: set[Over]) -> list[RolePattern]:
    """The exact name of a built-in role means that role, and not some application's `Owner` or `Reader` too."""
    built_in = [
        (over, {key[2], role.name.strip().casefold()})
        for over in (Over.ENTRA, Over.AZURE)
        if given and over in sorts
        for key, role in (await mapper.define(over)).items()
        if role.is_built_in
    ]
    found = []
    for text in map(str.strip, given):
        named = {over for over, spellings in built_in if ids.Role.meaning(text).casefold() in spellings}
        found.append(RolePattern(text, frozenset(named or sorts)))
    return found


@dataclass
class Places:
    azure: list[Scope] = field(default_factory=list)
    others: set[tuple[Over, str]] = field(default_factory=set)

    @property
    def all(self) -> set[tuple[Over, str]]:
        return self.others | {(Over.AZURE, each.id.lower()) for each in self.azure}

    def add_object(self, object_id: str, graph_type: str) -> None:
        if graph_type == GROUP:
            self.others.add((Over.GROUP, object_id))
        elif graph_type == UNITS.graph_type:
            self.others.add((Over.ENTRA, f"/administrativeunits/{object_id}"))
        else:
            self.others.add((Over.ENTRA, f"/{object_id}"))
            self.others |= {(Over.APPLICATION, object_id)} if graph_type == SERVICE_PRINCIPAL else set()


async def places_named(mapper: Mapper, tenant_id: str, given: Sequence[str]) -> Places:
    places = Places()
    for text in map(str.strip, given):
        if text == EVERYWHERE:
            places.others.add((Over.ENTRA, EVERYWHERE))
        elif is_directory_scope(text):
            await _add_by_id(mapper, places, text.rpartition("/")[2].lower())
        elif text.lower().lstrip("/").startswith(("subscriptions/", "providers/")):
            places.azure.append(await _existing(mapper, text))
        else:
            await _add_by_name(mapper, tenant_id, places, text)
    return places


async def _add_by_id(mapper: Mapper, places: Places, object_id: str) -> None:
    if (found := await mapper.directory.find(object_id)) is None:
        raise nothing_named(mapper, "--scope", "directory object", object_id, ())
    places.add_object(found.id, found.type)


async def _existing(mapper: Mapper, text: str) -> Scope:
    try:
        scope = ids.assignment_scope(text)
    except ValueError as error:
        raise Problem(printable(f"--scope: {error}.")) from None
    if await scopes.is_missing(mapper.reader, scope):
        raise Problem(
            printable(f"--scope: Azure has no {scope}. Check the id, and the tenant that you signed in to.")
        )
    return Scope.at(str(scope))


async def _add_by_name(mapper: Mapper, tenant_id: str, places: Places, text: str) -> None:
    reader = mapper.reader
    await mapper.upwards.everything()
    gaps = set(reader.gaps)
    visible = await scopes.of_tenant(reader, tenant_id)
    objects = [
        (each, kind.endpoint.graph_type)
        for kind in (Group, AdministrativeUnit, ServicePrincipal)
        for each in await mapper.directory.all_of(kind)
    ]
    in_azure = _azure_scopes_named(text, visible)
    in_directory = [
        (each, sort) for each, sort in objects if text.casefold() in (each.id, each.name.casefold())
    ]
    if not (in_azure or in_directory):
        known = [*(each.name for each in visible), *(each.name for each, _ in objects)]
        raise nothing_named(
            mapper, "--scope", "subscription, management group, group, unit or application", text, known
        )
    if len(in_azure) + len(in_directory) > 1:
        each_one = [*in_azure, *(f"{each.id} ({each.noun})" for each, _ in in_directory)]
        raise Problem(
            printable(f"--scope: several things are named '{text}'. Give one id: {first_few(each_one)}.")
        )
    reader.gaps &= gaps  # the name was found, so it does not matter where else we could not search
    places.azure += [await _existing(mapper, each) for each in in_azure]
    for each, sort in in_directory:
        places.add_object(each.id, sort)


def _azure_scopes_named(text: str, visible: list[Scope]) -> list[str]:
    """`Production` is a subscription or a management group, and `Production/web` a resource group in the first."""
    parent, _, group = text.rpartition("/")

    def is_named(scope: Scope, name: str) -> bool:
        return name.casefold() in map(
            str.casefold, filter(None, (scope.name, scope.title, scope.id.rpartition("/")[2]))
        )

    return [each.id for each in visible if is_named(each, text)] or [
        f"{each.id}/resourceGroups/{group}"
        for each in visible
        if each.is_subscription and is_named(each, parent)
    ]
