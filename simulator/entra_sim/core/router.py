"""Declares routes and finds the one that a request asks for."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partialmethod

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Api, Response

Handler = Callable[[Call], Response]
Wrapper = Callable[[Call, Handler], Response]

_PLACEHOLDER = re.compile(r"\{(\w+)(\*?)\}")
_FIRST_WORD = re.compile(r"/?(\w*)")


@dataclass(frozen=True)
class Route:
    api: Api
    method: str
    template: str
    handler: Handler
    needs: Sequence[str]
    versions: Sequence[str]
    around: Wrapper | None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use, which keeps start-up short."""
        pieces = _PLACEHOLDER.split(self.template)  # text, name, star, text, name, star, ..., text
        regex = re.escape(pieces[0])
        for name, star, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            regex += f"(?P<{name}>{'.*' if star else '[^/]+'}){re.escape(text)}"
        return re.compile(regex, re.IGNORECASE)

    def run(self, call: Call) -> Response:
        if self.needs:
            call.require(*self.needs)
        return self.around(call, self.handler) if self.around else self.handler(call)


class Routes:
    """One module's routes. The first that matches wins, and letter case is ignored.

    In a template, `{name}` is one segment and `{name*}` any number, as in `{scope*}/providers/...`; both
    arrive in `call.params`. Graph templates leave out the version. `around` wraps every handler.
    """

    def __init__(self, api: Api, around: Wrapper | None = None) -> None:
        self.api: Api = api
        self.around = around
        self.declared: list[Route] = []

    def add(
        self, method: str, *templates: str, needs: Sequence[str] = (), versions: Sequence[str] = ()
    ) -> Callable[[Handler], Handler]:
        """The caller must hold one permission of `needs`. `versions` limits a route to `v1.0` or `beta`."""

        def declare(handler: Handler) -> Handler:
            for template in templates:
                self.declared.append(Route(self.api, method, template, handler, needs, versions, self.around))
            return handler

        return declare

    get = partialmethod(add, "GET")
    post = partialmethod(add, "POST")
    put = partialmethod(add, "PUT")
    patch = partialmethod(add, "PATCH")
    delete = partialmethod(add, "DELETE")


class Router:
    def __init__(self, modules: Iterable[Routes]) -> None:
        self._routes: dict[tuple[Api, str, str], list[Route]] = {}
        for module in modules:
            for route in module.declared:
                key = (route.api, route.method, _first_word(route.api, route.template))
                self._routes.setdefault(key, []).append(route)

    def resolve(self, call: Call, path: str) -> Route:
        """Finds the route and fills in `call.params`."""
        if route := self._match(call, call.request.method, path):
            return route
        if any(self._match(call, method, path) for method in ("GET", "POST", "PUT", "PATCH", "DELETE")):
            code = "Request_BadRequest" if call.api == "graph" else "MethodNotAllowed"
            raise ApiError(405, code, "Specified HTTP method is not allowed for the request target.")
        hint = f"The simulator has no route for {path}."
        if call.api == "graph":
            segment = path.rpartition("/")[2]
            raise ApiError(400, "BadRequest", f"Resource not found for the segment '{segment}'. {hint}")
        raise ApiError(404, "InvalidResourceType", f"The resource type could not be found. {hint}")

    def _match(self, call: Call, method: str, path: str) -> Route | None:
        for route in self._routes.get((call.api, method, _first_word(call.api, path)), ()):
            match = route.pattern.fullmatch(path)
            if match and (not route.versions or call.version in route.versions):
                call.params = match.groupdict()
                return route
        return None


def _first_word(api: Api, path: str) -> str:
    """Graph has many routes, so they are indexed by their first word, such as `groups`."""
    match = _FIRST_WORD.match(path)
    return match[1].lower() if match and api == "graph" else ""
