"""Ties each Graph type to its table, its properties, its addresses and its permissions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from entra_sim.core.call import Call
from entra_sim.core.http import Json
from entra_sim.core.store import Table
from entra_sim.directory import app_shapes, model, shapes
from entra_sim.directory.schema import Checker, Shape

READ_ALL = ("Directory.Read.All", "Directory.ReadWrite.All")
OWNED_APPS = "Application.ReadWrite.OwnedBy"
MANAGE_ROLES = "RoleManagement.ReadWrite.Directory"


@dataclass(frozen=True)
class Entity:
    """Any Graph type that can be selected from and filtered."""

    name: str
    shape: Shape

    def checker(self, call: Call) -> Checker:
        return Checker(self.name, call.version)

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        """Property names by their lower case, which is how queries are matched."""
        return {name.lower(): name for name in self.shape}

    @cached_property
    def shown(self) -> Mapping[str, Json]:
        """By version, the properties served without `$select`, with their defaults."""
        properties = self.shape.items()
        return {
            "v1.0": {name: each.default for name, each in properties if each.shown and not each.beta},
            "beta": {name: each.default for name, each in properties if name not in shapes.MAILBOX},
        }


@dataclass(frozen=True)
class Kind(Entity):
    """A type of directory object."""

    odata_type: str
    table: Table[Json]
    read: tuple[str, ...]
    write: tuple[str, ...]
    write_owned: tuple[str, ...] = ()  # enough to create one, and to change those that the caller owns
    keys: tuple[str, ...] = ()
    links: Mapping[str, Table[model.Link]] = field(default_factory=dict)

    @property
    def collection(self) -> str:
        return self.table.name

    @property
    def any_write(self) -> tuple[str, ...]:
        return (*self.write, *self.write_owned)

    def paths(self, suffix: str = "") -> list[str]:
        """Route templates for one object, by id and by each alternate key."""
        by_key = [f"/{self.collection}({key}='{{{key}}}'){suffix}" for key in self.keys]
        return [f"/{self.collection}/{{id}}{suffix}", *by_key]


_READ_APPS = ("Application.ReadWrite.All", "Application.Read.All", OWNED_APPS, *READ_ALL)

USER = Kind(
    "User",
    shapes.USER,
    model.USER,
    model.USERS,
    read=("User.ReadWrite.All", "User.Read.All", *READ_ALL),
    write=("User.ReadWrite.All", "Directory.ReadWrite.All"),
    links={"manager": model.MANAGERS},
)
GROUP = Kind(
    "Group",
    shapes.GROUP,
    model.GROUP,
    model.GROUPS,
    read=(
        "Group.ReadWrite.All",
        "Group.Read.All",
        "GroupMember.Read.All",
        "GroupMember.ReadWrite.All",
        *READ_ALL,
    ),
    write=("Group.ReadWrite.All", "Directory.ReadWrite.All"),
    write_owned=("Group.Create",),
    keys=("uniqueName",),
    links={"members": model.MEMBERS, "owners": model.OWNERS},
)
APPLICATION = Kind(
    "Application",
    app_shapes.APPLICATION,
    model.APPLICATION,
    model.APPLICATIONS,
    read=_READ_APPS,
    write=("Application.ReadWrite.All",),
    write_owned=(OWNED_APPS,),
    keys=("uniqueName", "appId"),
    links={"owners": model.OWNERS},
)
SERVICE_PRINCIPAL = Kind(
    "ServicePrincipal",
    app_shapes.SERVICE_PRINCIPAL,
    model.SERVICE_PRINCIPAL,
    model.SERVICE_PRINCIPALS,
    read=_READ_APPS,
    write=("Application.ReadWrite.All", "Directory.ReadWrite.All"),
    write_owned=(OWNED_APPS,),
    keys=("appId",),
    links={"owners": model.OWNERS},
)

KINDS = {kind.odata_type: kind for kind in (USER, GROUP, APPLICATION, SERVICE_PRINCIPAL)}


def kind_of(row: Json) -> Kind:
    return KINDS[row["@odata.type"]]
