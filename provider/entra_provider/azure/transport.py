"""One request to Graph or Resource Manager. It never waits, and repeats only what a 401 refused."""

import asyncio
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from entra_provider.azure.clock import ServerClock, http_time
from entra_provider.azure.errors import NO_REPLY, ApiError, Problem, code_and_message
from entra_provider.azure.exchange import HIDDEN, Exchange, without_signature
from entra_provider.azure.request_log import RequestLog
from entra_provider.azure.tokens import Caller, Tokens

Json = dict[str, Any]

MAX_REQUESTS_AT_ONCE = 16
MAX_PAGES = 10_000
LONGEST_RETRY_AFTER_S = 600.0
"""The most that Resource Manager's contract allows. To obey more would stall the whole run on one header."""
LONGEST_OWN_PAUSE_S = 60.0
"""Where Azure names no pause, or none that can be believed."""

WRITES_SENT: ContextVar[list[bool] | None] = ContextVar("writes sent", default=None)
"""Each write that leaves is added to this list, and turns true when Azure accepts it."""

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: Json
    request: Exchange

    @property
    def retry_after(self) -> float:
        return _retry_after(self.headers)


@dataclass(frozen=True)
class Upload:
    """A body that is not JSON."""

    content: bytes
    content_type: str


class Api:
    """A service at one address. Keyword arguments become the query: `filter=` is sent as `$filter`."""

    def __init__(
        self,
        url: str,
        client: httpx.AsyncClient,
        tokens: Tokens,
        clock: ServerClock,
        *,
        id_header: str,
        log: RequestLog | None = None,
    ) -> None:
        self.url = url
        self._id_header = id_header
        self._log = log
        self._client = client
        self._tokens = tokens
        self._clock = clock
        self._slots = asyncio.Semaphore(MAX_REQUESTS_AT_ONCE)
        self._throttled_until = 0.0
        self._own_pause = 0.0

    async def caller(self) -> Caller:
        return await self._tokens.caller()

    async def close(self) -> None:
        await self._client.aclose()

    async def get(self, path: str, **query: str) -> Json:
        return (await self._get(path, **query)).body

    async def _get(self, path: str, **query: str) -> Reply:
        reply = await self.send("GET", path, **query)
        if not reply.body:
            raise _broken("was empty").of(reply.request)
        return reply

    async def list(self, path: str, **query: str) -> list[Json]:
        """Every item of every page. An empty page is not the end: only a missing link is."""
        page = await self._get(path, **query)
        items: list[Json] = []
        for _ in range(MAX_PAGES):
            link = page.body.get("@odata.nextLink") or page.body.get("nextLink")
            rows = page.body.get("value", [] if link else None)
            if not isinstance(rows, list):
                # Taking it for an empty list would report every grant as gone.
                raise _broken("had no list").of(page.request)
            items += rows
            if not link:
                return items
            page = await self._get(str(link))
        raise Problem(f"Azure's list at {path} did not end within {MAX_PAGES} pages.")

    async def send(
        self, method: str, path: str, body: Json | Upload | None = None, prefer: str = "", /, **query: str
    ) -> Reply:
        url = self._address(path, query)
        shown, signatures = (url, []) if path.startswith("/") else without_signature(url)
        headers = {"Prefer": prefer} if prefer else {}
        request = Exchange.begin(method, shown)
        try:
            async with self._slots:
                token = await self._tokens.get()
                self._refuse_while_throttled()
                sent = None if method == "GET" else WRITES_SENT.get()
                if sent is not None:
                    sent.append(False)
                response = await self._exchange(request, url, body, headers, token)
                if response.status_code == 401:
                    self._refusal(response, [token, *signatures]).of(request)
                    request = Exchange.begin(method, shown)
                    token = await self._tokens.get(refused=token)
                    response = await self._exchange(request, url, body, headers, token)
            if sent:
                sent[-1] = response.is_success
            if not response.is_success:
                raise self._refusal(response, [token, *signatures])
            return self._read(response, request)
        except ApiError as error:
            error.of(request)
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

    async def _exchange(
        self, request: Exchange, url: str, body: Json | Upload | None, headers: dict[str, str], token: str
    ) -> httpx.Response:
        headers = {**headers, "Authorization": f"Bearer {token}", self._id_header: request.client_request_id}
        content = None
        if isinstance(body, Upload):
            headers["Content-Type"], content, body = body.content_type, body.content, None
        now = asyncio.get_running_loop().time
        asked_at, request.was_sent = now(), True
        try:
            response = await self._client.request(
                request.method, url, json=body, content=content, headers=headers, follow_redirects=False
            )
        except _NEVER_SENT as error:
            request.was_sent = False
            why = str(error) or type(error).__name__
            raise ApiError(NO_REPLY, "NotConnected", f"could not reach {self.url}: {why}") from None
        except httpx.RequestError as error:
            raise ApiError(NO_REPLY, "NoReply", f"the reply was lost ({type(error).__name__})") from None
        finally:
            if self._log:
                self._log.add(request, now() - asked_at)
        request.note_reply(response.status_code, response.headers)
        self._clock.note(response.headers.get("date", ""), asked_at)
        return response

    def _read(self, response: httpx.Response, request: Exchange) -> Reply:
        if not isinstance(body := _json_in(response), dict):
            raise _broken("was not a JSON object")
        self._own_pause = 0.0
        return Reply(response.status_code, response.headers, body, request)

    def _refusal(self, response: httpx.Response, hidden: Sequence[str]) -> ApiError:
        if response.has_redirect_location:
            target = _origin(response.headers["location"])
            return ApiError(response.status_code, "Redirected", f"a redirect to {target} was not followed")
        body = _json_in(response)
        # A message may quote the request: "No HTTP resource was found that matches the request URI …".
        # A page is cut short, which could leave half a signature, so that is cleaned first.
        code, message = code_and_message(body if body is not None else _without(hidden, response.text))
        retry_after = _retry_after(response.headers)
        if response.status_code == 429:
            retry_after = self._throttle(retry_after)
        return ApiError(response.status_code, code, _without(hidden, message), retry_after=retry_after)

    def _throttle(self, retry_after: float) -> float:
        """Pauses the requests of every resource, since they share one quota."""
        now = asyncio.get_running_loop().time()
        if now >= self._throttled_until:
            self._own_pause = min(2 * self._own_pause, LONGEST_OWN_PAUSE_S)
        self._own_pause = max(self._own_pause, 1.0)
        pause = retry_after or self._own_pause
        self._throttled_until = max(self._throttled_until, now + pause)
        return pause

    def _refuse_while_throttled(self) -> None:
        left = self._throttled_until - asyncio.get_running_loop().time()
        if left > 0:
            raise ApiError(429, "TooManyRequests", "Azure asked us to slow down", retry_after=left)


def _json_in(response: httpx.Response) -> Any:
    """None if it is not JSON."""
    try:
        return response.json() if response.content else {}
    except (ValueError, RecursionError):
        return None


def _without(hidden: Sequence[str], text: str) -> str:
    for each in hidden:
        text = text.replace(each, HIDDEN)
    return text


def _broken(how: str) -> ApiError:
    return ApiError(NO_REPLY, "BrokenReply", f"the reply {how}")


def _origin(link: str) -> str:
    """Where a link leads, by the parser that would follow it: another might read it differently."""
    try:
        url = httpx.URL(link)
        if url.is_absolute_url and not url.userinfo:
            return f"{url.scheme}://{url.netloc.decode().lower()}"
    except (httpx.InvalidURL, ValueError):
        pass
    return "an unclear address"


def _retry_after(headers: Mapping[str, str]) -> float:
    """In seconds, or 0 if there is none. A date is measured from the reply's own, not from our clock."""
    text = headers.get("retry-after", "0")
    try:
        seconds = float(text)
    except ValueError:
        until, now = http_time(text), http_time(headers.get("date", ""))
        seconds = until - now if until and now else 0
    if seconds > LONGEST_RETRY_AFTER_S:
        return LONGEST_OWN_PAUSE_S
    return seconds if seconds > 0 else 0
