"""Readers for the plain shapes of Graph: an entity, a `$ref` link, and a row in a list. A subclass says where."""

from abc import abstractmethod
from typing import NamedTuple

from tests.support.by_hand import reference_to
from tests.support.truth.compare import Snake, nested
from tests.support.truth.reader import BY_HAND, Reader


class Links(NamedTuple):
    """A list of references, such as a group's `members`. Graph and the argument have the same name for it."""

    name: str
    table: str
    """The simulator's table, which begins the keys in the census."""
    version: str = "v1.0"

    def ids(self, tenant, entity_path):
        return tenant.ids(f"{entity_path.replace('v1.0', self.version, 1)}/{self.name}", select="id")

    def remove(self, tenant, entity_path, target):
        tenant.write("DELETE", f"{entity_path}/{self.name}/{target}/$ref")


class Entity(Reader):
    """An object at `{collection}/{id}`. The case's arguments say which property shows each input."""

    collection = ""
    select = ""
    name_property = "displayName"
    """Where the live tests look for their prefix when they clean up."""
    can_filter = True
    """Whether the list can be filtered by that."""
    tampered = ("display_name",)
    """The text arguments that a change by hand overwrites, if they are declared."""

    @property
    def id(self):
        return self.outputs["id"]

    @property
    def path(self):
        return f"{self.collection}/{self.id}"

    def get(self):
        return self.tenant.get(self.path, **({"select": self.select} if self.select else {}))

    def patch(self, changes):
        return self.tenant.write("PATCH", self.path, changes)

    def raw(self):
        """Graph's JSON, with the ids in each list of links."""
        return self.get() | {links.name: [*links.ids(self.tenant, self.path)] for links in self.links}

    def values(self):
        if (raw := self.get()) is None:
            return None
        shown = {each.name: each.true_value(raw) for each in self.arguments if each.path.split(".")[0] in raw}
        whole_blocks = {name.rpartition(".")[0] for name in shown}
        linked = {
            links.name: self.among(links.name, links.ids(self.tenant, self.path))
            for links in self.links
            if links.name in self.inputs
        }
        leaves = nested({name: value for name, value in shown.items() if name not in whole_blocks})
        return Snake(leaves | linked | {"existing_id": raw["id"]} | self.computed(raw))

    def computed(self, raw):
        """The inputs that no single property shows."""
        return {}

    @classmethod
    def declared_links(cls, inputs, own_id):
        return [(links.table, own_id, target) for links in cls.links for target in inputs.get(links.name, [])]

    def facts(self):
        yield self.collection.rpartition("/")[2], self.id
        yield from (("tag", self.id, tag) for tag in self.inputs.get("tags", []))
        yield from self.declared_links(self.inputs, self.id)

    def tamper(self):
        for links in self._member_lists():
            for member in self.values().get(links.name, [])[:1]:
                links.remove(self.tenant, self.path, member)
        declared = self.inputs.keys() & self.tampered
        changes = {each.path: BY_HAND for each in self.arguments if each.name in declared}
        return bool(changes) and self.patch(changes)

    def delete(self):
        self.tenant.write("DELETE", self.path)

    def add_undeclared(self, user_id):
        for links in self._member_lists():  # 400 if an earlier step has added the user
            self.tenant.send("POST", f"{self.path}/{links.name}/$ref", reference_to(self.tenant, user_id))

    def _member_lists(self):
        """Not the owners: Graph refuses to remove the last one."""
        return [links for links in self.links if links.name != "owners"]


class Link(Reader):
    """One entry of an entity's list of references, declared as a resource of its own. `links` has that list."""

    parent = Entity
    source = target = ""
    """The arguments with the ids of the entity and of what it refers to."""

    @property
    def unchecked(self):
        return self.source, self.target

    @property
    def parent_path(self):
        return f"{self.parent.collection}/{self.inputs[self.source]}"

    def raw(self):
        """The entity's JSON, with the ids in each list of links."""
        return self.parent(self.tenant, {}, {"id": self.inputs[self.source]}).raw()

    def values(self):
        return {} if self.inputs[self.target] in self.links[0].ids(self.tenant, self.parent_path) else None

    @classmethod
    def declared_links(cls, inputs, _own_id):
        return [(cls.links[0].table, inputs[cls.source], inputs[cls.target])]

    def facts(self):
        return self.declared_links(self.inputs, None)

    def delete(self):
        self.links[0].remove(self.tenant, self.parent_path, self.inputs[self.target])


class Listed(Reader):
    """One row of the list at `path`, which is deleted by its id."""

    path = ""

    @abstractmethod
    def row(self):
        """None if the list does not have it."""

    def values(self):
        row = self.row()
        return row and Snake(row)

    def delete(self):
        self.tenant.write("DELETE", f"{self.path}/{self.row()['id']}")
