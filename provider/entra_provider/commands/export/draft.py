"""What the declaring of entities, grants and policies shares."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import inflection

from entra_provider.access.grants import Access, Over
from entra_provider.azure import ids
from entra_provider.commands.export import arguments
from entra_provider.commands.export.kinds import SIGN_IN_POLICY
from entra_provider.commands.export.naming import Names, slug, suffixed
from entra_provider.commands.export.program import Noted, Permission, Program, Ref
from entra_provider.commands.export.protection import Protection
from entra_provider.commands.export.selection import Selection
from entra_provider.commands.export.survey import Tenant
from entra_provider.inventory.entities import Listed
from entra_provider.resources import kind_named
from entra_provider.resources.directory.service_principal import ServicePrincipal
from entra_provider.values.model import Values

FAMILIES = {
    Over.GROUP: "group_pim",
    Over.ENTRA: "entra_roles",
    Over.AZURE: "azure_roles",
    Over.APPLICATION: "app_roles",
}


class Roles:
    """The roles of one plane."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = names
        self.declared: set[str] = set()
        """The custom ones that the program defines."""
        self._namesakes = Counter(name.strip().casefold() for name in names.values())
        self._alike = Counter(map(slug, names.values()))

    def argument(self, guid: str) -> str | Noted | Ref:
        """The name, if the provider would find this role by it and no other."""
        if guid in self.declared:
            return Ref(guid)
        if (name := self.names.get(guid)) is None:
            return guid
        if self._namesakes[name.strip().casefold()] > 1:
            return Noted(guid, f"'{name}', by id since another role has that name")
        return name if _can_name_a_role(name) else Noted(guid, f"'{name}'")

    def slug(self, guid: str) -> str:
        short = slug(self.names.get(guid, guid))
        return suffixed(short, guid) if self._alike[short] > 1 else short


def _can_name_a_role(name: str) -> bool:
    try:
        return str(ids.role(name)) == name and ids.Role(name).guid is None and name.isprintable()
    except ValueError:
        return False


class Draft:
    def __init__(self, tenant: Tenant, selection: Selection, remembered: Mapping[str, str]) -> None:
        self.tenant = tenant
        self.directory = tenant.directory
        self.selection = selection
        self.names = Names(tenant, remembered)
        self.protection = Protection(tenant)
        self.program = Program()
        self.roles = {Over.ENTRA: Roles(tenant.entra_roles or {}), Over.AZURE: Roles(tenant.azure_roles)}

    @cached_property
    def service_principals(self) -> dict[str, Listed]:
        """By object id, and by client id."""
        listed = self.directory.entities.get(ServicePrincipal) or []
        return {key: each for each in listed for key in (each.values["client_id"], each.id)}

    def permission(self, api: str, output: str, guid: str) -> Permission | None:
        """`api` is either id of a service principal."""
        found = self.service_principals.get(api)
        names = [name for name, each in found.outputs[output].items() if each == guid] if found else []
        return Permission(guid, found.id, output, names[0]) if found and names else None

    def declarable(self, kind: str, values: Values, label: str) -> Values | None:
        """The arguments for these values. What the kind would refuse is left out and reported."""
        model = kind_named(kind).Inputs
        kept, refusals = arguments.trimmed(model, values)
        if refusals and kind == SIGN_IN_POLICY:
            kept = None  # it is declared whole, so what was left out would be cleared
        for each in refusals[:1] if kept is None else refusals:
            self.program.refuse(label, each.path, each.why, is_declared=kept is not None)
        return None if kept is None else arguments.as_written(model, kept)

    def label(self, object_id: str) -> str:
        if (found := self.directory.objects.get(object_id)) is None:
            return object_id
        return found.sign_in_name or f"the {noun_of(found.type)} '{found.name}'"

    def role_name(self, over: Over, scope: str, role: str) -> str:
        if over is Over.APPLICATION:
            found = self.permission(scope, "app_role_ids", role)
            return found.name if found else role
        return self.roles[over].names.get(role, role) if over in self.roles else role

    def target(self, over: Over, scope: str, role: str) -> str:
        """Such as "the Azure role 'Reader' at /subscriptions/…"."""
        name = self.role_name(over, scope, role)
        if over is Over.GROUP:
            return f"{role}ship of {self.label(scope)}"
        if over is Over.APPLICATION:
            return f"the app role '{name}' of {self.label(scope)}"
        if over is Over.AZURE:
            return f"the Azure role '{name}' at {scope}"
        within = "" if scope == "/" else f" in {self.label(scope.rpartition('/')[2])}"
        return f"the Entra role '{name}'{within}"

    def describe(self, access: Access) -> str:
        return f"{self.target(access.over, access.scope, access.role)} for {self.label(access.principal)}"

    def name_of_target(self, over: Over, scope: str, role: str) -> str:
        """How the names of its policy and its grants begin, so that they are next to each other."""
        if over is Over.AZURE:
            return f"{self.names.of_scope(scope)}.{self.roles[over].slug(role)}"
        if over is Over.ENTRA:
            within = [] if scope == "/" else [self.names.of(scope.rpartition("/")[2])]
            return ".".join([self.roles[over].slug(role), *within])
        return f"{self.names.of(scope)}.{slug(self.role_name(over, scope, role))}"


def noun_of(graph_type: str) -> str:
    return inflection.underscore(graph_type).replace("_", " ")
