"""One request to Graph or Resource Manager. It repeats only what a 401, or the refusal of a batch, left undone."""

import contextlib
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

import httpx

from entra_provider.azure.batching import Batches
from entra_provider.azure.deadline import monotonic
from entra_provider.azure.errors import ApiError, Problem, broken_reply, code_and_message
from entra_provider.azure.exchange import HIDDEN, Exchange, without_signature
from entra_provider.azure.gathering import Gatherer
from entra_provider.azure.request_log import RequestLog
from entra_provider.azure.throttling import Throttles, retry_after_in
from entra_provider.azure.tokens import Caller
from entra_provider.azure.wire import WRITES_SENT, Call, Response, Wire
from entra_provider.azure.wire import Json as Json
from entra_provider.azure.wire import Upload as Upload

MAX_PAGES = 10_000

_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: Json
    request: Exchange

    @property
    def retry_after(self) -> float:
        return retry_after_in(self.headers)


@dataclass(frozen=True)
class Page:
    rows: list[Json]
    next_link: str
    """Empty on the last page. An empty page is not the end: only a missing link is."""


class Api:
    """A service at one address. Keyword arguments become the query: `filter=` is sent as `$filter`."""

    def __init__(self, wire: Wire, log: RequestLog | None = None) -> None:
        self.url = wire.url
        self.gatherer = Gatherer(wire.slots)
        self._wire = wire
        self._log = log
        self._batches = Batches(wire, self.gatherer)
        self._throttles = Throttles()

    async def caller(self) -> Caller:
        return await self._wire.tokens.caller()

    async def close(self) -> None:
        await self._wire.close()

    async def get(self, path: str, **query: str) -> Json:
        return (await self._get(path, **query)).body

    async def _get(self, path: str, **query: str) -> Reply:
        reply = await self.send("GET", path, **query)
        if not reply.body:
            raise broken_reply("was empty").of(reply.request)
        return reply

    async def page(self, path: str, **query: str) -> Page:
        reply = await self._get(path, **query)
        link = reply.body.get("@odata.nextLink") or reply.body.get("nextLink")
        rows = reply.body.get("value", [] if link else None)
        if not isinstance(rows, list):
            # Taking it for an empty list would report every grant as gone.
            raise broken_reply("had no list").of(reply.request)
        return Page(rows, str(link or ""))

    async def pages(self, path: str, **query: str) -> AsyncGenerator[Page, None]:
        page = await self.page(path, **query)
        for _ in range(MAX_PAGES):
            yield page
            if not page.next_link:
                return
            page = await self.page(page.next_link)
        raise Problem(f"Azure's list at {path} did not end within {MAX_PAGES} pages.")

    async def list(self, path: str, **query: str) -> list[Json]:
        return [row async for page in self.pages(path, **query) for row in page.rows]

    async def send(
        self, method: str, path: str, body: Json | Upload | None = None, prefer: str = "", /, **query: str
    ) -> Reply:
        url = self._address(path, query)
        shown, signatures = (url, []) if path.startswith("/") else without_signature(url)
        sent = None if method == "GET" else WRITES_SENT.get()
        headers = {"Prefer": prefer} if prefer else {}
        call = Call(
            url, Exchange.begin(method, shown), self._throttles.on(url), body, headers, sent, signatures
        )
        try:
            with self._logged(call):
                response = await self._batches.send(call, path)
            response = response or await self._send_alone(call)
            if sent:
                sent[-1] = response.is_success
            return _read(call, response)
        except ApiError as error:
            error.of(call.exchange)
            raise

    def _address(self, path: str, query: dict[str, str]) -> str:
        if not path.startswith("/"):
            # A paging or polling link. It is opaque and used unchanged, but only if it leads back here.
            if _origin(path) != _origin(self.url):
                raise Problem(
                    f"Azure answered with a link to {_origin(path)}, which is not {self.url}. "
                    "It was not followed, because tokens go only to the configured cloud."
                )
            return path
        options = {"api-version" if name == "version" else f"${name}": query[name] for name in query}
        return self.url + path + ("?" + urlencode(options, safe="$", quote_via=quote) if options else "")

    async def _send_alone(self, call: Call) -> Response:
        if status := call.exchange.status:
            _begin_again(call, ApiError(status, "NotInABatch", "it is sent again by itself"))
        async with self._wire.slots:
            token = await self._wire.tokens.get()
            if refusal := call.throttle.refusal():
                raise refusal
            response = await self._attempt(call, token)
            if response.status == 401:
                _begin_again(call, _refusal(call, response))
                response = await self._attempt(call, await self._wire.tokens.get(refused=token))
        return response

    async def _attempt(self, call: Call, token: str) -> Response:
        with self._logged(call):
            response = await self._wire.round_trip(call, token)
        call.exchange.note_reply(response.status, response.headers)
        return response

    @contextlib.contextmanager
    def _logged(self, call: Call) -> Iterator[None]:
        try:
            yield
        finally:
            if self._log and call.sent_at is not None:
                self._log.add(call.exchange, monotonic() - call.sent_at)


class Wrapper(Api):
    """Changes how another sends. `get`, `list` and `pages` go through `send`, so that applies to each page."""

    def __init__(self, api: Api) -> None:
        self.url = api.url
        self.gatherer = api.gatherer
        self._api = api

    async def caller(self) -> Caller:
        return await self._api.caller()


def _begin_again(call: Call, why: ApiError) -> None:
    """For an attempt that had no effect."""
    why.of(call.exchange)
    call.exchange, call.sent_at = Exchange.begin(call.method, call.exchange.url), None


def _read(call: Call, response: Response) -> Reply:
    if not response.is_success:
        raise _refusal(call, response)
    if not isinstance(response.body, dict):
        raise broken_reply("was not a JSON object")
    call.throttle.note_success()
    return Reply(response.status, response.headers, response.body, call.exchange)


def _refusal(call: Call, response: Response) -> ApiError:
    if response.status in _REDIRECTS and "location" in response.headers:
        target = _origin(response.headers["location"])
        return ApiError(response.status, "Redirected", f"a redirect to {target} was not followed")
    # A message may quote the request: "No HTTP resource was found that matches the request URI …".
    # A page is cut short, which could leave half a signature, so that is cleaned first.
    body = response.body if response.body is not None else _without(call.hidden, response.text)
    code, message = code_and_message(body)
    retry_after = retry_after_in(response.headers)
    if response.status == 429:
        retry_after = call.throttle.pause(retry_after)
    return ApiError(response.status, code, _without(call.hidden, message), retry_after=retry_after)


def _without(hidden: Sequence[str], text: str) -> str:
    for each in hidden:
        text = text.replace(each, HIDDEN)
    return text


def _origin(link: str) -> str:
    """Where a link leads, by the parser that would follow it: another might read it differently."""
    try:
        url = httpx.URL(link)
        if url.is_absolute_url and not url.userinfo:
            return f"{url.scheme}://{url.netloc.decode().lower()}"
    except (httpx.InvalidURL, ValueError):
        pass
    return "an unclear address"
