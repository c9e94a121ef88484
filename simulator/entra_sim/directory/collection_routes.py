"""Derives the routes of a collection from its declaration."""

from collections.abc import Sequence
from functools import partial

from entra_sim.core.router import Routes
from entra_sim.directory import links, reads, recycle_bin, writes
from entra_sim.directory.collection import Collection, link_tables
from entra_sim.directory.routing import directory_routes

_BACKLINKS = {"memberOf": "members", "ownedObjects": "owners"}


def routes_of(collection: Collection) -> Routes:
    routes = directory_routes()
    _Address(routes, collection, collection.path, versions=()).declare()
    if collection.beta_path:
        _Address(routes, collection, collection.beta_path, versions=("beta",)).declare()
    if collection.is_directory_object:
        deleted = f"/directory/deletedItems/{collection.odata_type[1:]}"
        routes.get(deleted, needs=collection.permissions.read)(partial(recycle_bin.list_deleted, collection))
    return routes


class _Address:
    """Declares the routes below one of a collection's paths."""

    def __init__(self, routes: Routes, collection: Collection, root: str, versions: Sequence[str]) -> None:
        self._collection, self._root = collection, root
        self._paths = partial(collection.paths, root=root)
        self._read = partial(routes.get, needs=collection.permissions.read, versions=versions)
        self._write = partial(routes.add, needs=collection.permissions.any_write, versions=versions)

    def declare(self) -> None:
        collection = self._collection
        self._read(self._root)(partial(reads.list_objects, collection))
        self._read(*self._paths())(partial(reads.get_object, collection))
        self._write("POST", self._root)(partial(writes.post, collection))
        self._write("PATCH", *self._paths())(partial(writes.patch, collection))
        self._write("DELETE", *self._paths())(partial(writes.delete, collection))
        for name in collection.links:
            self._declare_links(name)
        for backlink, name in _BACKLINKS.items():
            if link_tables(name, collection.odata_type):
                self._read(*self._list_paths(backlink))(partial(reads.list_sources, collection, name))

    def _declare_links(self, name: str) -> None:
        collection = self._collection
        target, reference = self._paths(f"/{name}/{{target}}"), self._paths(f"/{name}/{{target}}/$ref")
        self._read(*self._list_paths(name))(partial(reads.list_targets, collection, name))
        self._read(*target, *reference)(partial(reads.get_target, collection, name))
        write = partial(self._write, needs=(*collection.permissions.any_write, *collection.links[name].write))
        write("POST", *self._paths(f"/{name}/$ref"))(partial(links.add_link, collection, name))
        write("DELETE", *reference)(partial(links.remove_link, collection, name))
        if name == "members":
            self._write("DELETE", *target)(partial(recycle_bin.delete_member_itself, collection))

    def _list_paths(self, name: str) -> list[str]:
        return [
            path for end in ("", "/$ref", "/microsoft.graph.{cast}") for path in self._paths(f"/{name}{end}")
        ]
