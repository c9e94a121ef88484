"""The steps of every request: token, route, replica, faults, handler, and an entry in the log."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from entra_sim import seed
from entra_sim.core import batch, global_faults
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.faults import STALE_READ, STALE_REFERENCE
from entra_sim.core.http import Api, ConnectionDropped, Request, Response
from entra_sim.core.log import Log, Record, RoundTrips
from entra_sim.core.request_ids import RequestIds
from entra_sim.core.router import Route, Router
from entra_sim.core.tenant import Tenant
from entra_sim.core.times import http_date
from entra_sim.core.tokens import Caller, Tokens

_GRAPH = re.compile(rf"/(v1\.0|beta)(?:/{seed.TENANT_ID}(?=/))?(/.*|$)", re.IGNORECASE | re.DOTALL)
_OPEN = re.compile(r"/(_sim|metadata|[^/]+/(oauth2|discovery|(v2\.0/)?\.well-known))/", re.IGNORECASE)


class Pipeline:
    def __init__(self, tenant: Tenant, router: Router) -> None:
        self.log = tenant.state(Log)
        self.round_trips = tenant.state(RoundTrips)
        self._tenant = tenant
        self._router = router
        self._served = 0

    def serve(self, request: Request) -> Response:
        call, path = self._begin(request)
        if call.api == "graph" and request.method == "POST" and path.lower() == batch.PATH:
            response, record = self._serve_batch(call)
        else:
            response, record = self._outcome(call, partial(self._answer, call, path))
        if not (self._tenant.arranging or request.path.startswith("/_sim/")):
            self.round_trips.append(record)
            self.log.extend(record.items or [record])
        if response is None:
            raise ConnectionDropped(f"{request.method} {request.path}")
        response.headers["Date"] = http_date(int(self._tenant.now))
        return response

    def _begin(self, request: Request) -> tuple[Call, str]:
        api, version, path = _classify(request)
        is_exempt = self._tenant.arranging or api == "open"
        return Call(self._tenant, request, api, version, fault_free=is_exempt), path

    def _outcome(self, call: Call, answer: Callable[[], Response]) -> tuple[Response | None, Record]:
        """The response is None if the connection is to be dropped."""
        call.store.changes.clear()
        self._served += 1
        ids, failure = RequestIds(self._served, call.api, call.request), None
        try:
            response = answer()
        except ApiError as error:
            response = error.response(call.api, call.now, ids.for_graph())
            failure = f"{error.code}: {error.message}"
        except ConnectionDropped:
            return None, _record(call, ids, 0, None)
        response.headers |= ids.headers()
        return response, _record(call, ids, response.status, failure)

    def _answer(self, call: Call, path: str, in_batch: Call | None = None) -> Response:
        if call.api != "open":
            call.caller = in_batch.caller if in_batch else self._caller(call)
        if call.api == "arm" and not call.version:
            message = "The api-version query parameter (?api-version=) is required for all requests."
            raise ApiError(400, "MissingApiVersionParameter", message)
        route = self._router.resolve(call, path)
        if call.fault_free:
            return route.run(call)
        global_faults.before_handler(call)
        global_faults.choose_replica(call, in_batch)
        return _read(call, route) if call.request.method == "GET" else _write(call, route)

    def _caller(self, call: Call) -> Caller:
        return self._tenant.state(Tokens).authenticate(self._tenant, call.request, call.api)

    def _serve_batch(self, call: Call) -> tuple[Response | None, Record]:
        items: list[batch.Item] = []
        records: list[Record] = []

        def answer() -> Response:
            items.extend(batch.items_in(call))
            call.caller = self._caller(call)
            global_faults.before_handler(call)
            global_faults.choose_replica_of_batch(call)
            return self._answer_items(call, items, records)

        response, record = self._outcome(call, answer)
        if not records:  # the whole batch was refused, which is then what became of each request in it
            records = [_as_of_item(record, item.request) for item in items]
        elif response is None:
            records = [replace(each, status=0) for each in records]
        return response, replace(record, items=tuple(records), changes=())

    def _answer_items(self, outer: Call, items: list[batch.Item], records: list[Record]) -> Response:
        """All are carried out, even if the reply to one is lost, and with it the reply to all."""
        answered: list[tuple[batch.Item, Response]] = []
        for item in items:
            call, path = self._begin(item.request)
            failed = {each.id.lower() for each, response in answered if response.status >= 400}
            answer = _skipped if item.depends_on in failed else partial(self._answer, call, path, outer)
            response, record = self._outcome(call, answer)
            records.append(record)
            answered += [(item, response)] if response else []
        if len(answered) < len(items):
            raise ConnectionDropped
        return batch.reply_to(answered)


def _skipped() -> Response:
    raise batch.failed_dependency()


def _as_of_item(record: Record, item: Request) -> Record:
    return replace(record, method=item.method, path=item.path, query=item.query, body=item.body)


def _record(call: Call, ids: RequestIds, status: int, error: str | None) -> Record:
    request = call.request
    return Record(
        time=call.now,
        method=request.method,
        path=request.path,
        status=status,
        faults=tuple(call.faults),
        api=call.api,
        query=request.query,
        body=request.body,
        error=error,
        changes=tuple(call.store.changes),
        skipped=call.tenant.skipped,
        request_id=ids.request_id,
        client_request_id=ids.client_request_id,
    )


def _classify(request: Request) -> tuple[Api, str, str]:
    """The API, its version, and the path that routes are matched against."""
    if match := _GRAPH.match(request.path):
        return "graph", match[1].lower(), match[2]
    if _OPEN.match(request.path):
        return "open", "", request.path
    return "arm", request.query.get("api-version", ""), request.path


def _attempt(call: Call, route: Route) -> Response | ApiError:
    try:
        return route.run(call)
    except ApiError as error:
        return error


def _summary(outcome: Response | ApiError) -> tuple[int, bytes | str]:
    return outcome.status, outcome.body if isinstance(outcome, Response) else outcome.message


def _read(call: Call, route: Route) -> Response:
    outcome = _attempt(call, route)
    if not call.faults and any(view.outdated for view in call.views):
        on_primary = Call(call.tenant, call.request, call.api, call.version, fault_free=True)
        on_primary.params, on_primary.caller = call.params, call.caller
        if _summary(_attempt(on_primary, route)) != _summary(outcome):
            call.note(STALE_READ)
    if isinstance(outcome, ApiError):
        raise outcome
    return outcome


def _write(call: Call, route: Route) -> Response:
    try:
        response = route.run(call)
    except ApiError:
        if not call.faults and any(view.lacked for view in call.views):
            call.note(STALE_REFERENCE)
        raise
    if response.status < 400:
        global_faults.after_write(call)
    return response
