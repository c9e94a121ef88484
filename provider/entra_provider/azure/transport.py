"""One request to Graph or Resource Manager. It never waits, and repeats only what a 401 refused."""

import asyncio
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import httpx

from entra_provider.azure.clock import ServerClock
from entra_provider.azure.errors import NO_REPLY, Problem, Refusal, code_and_message
from entra_provider.azure.tokens import Caller, Tokens

Json = dict[str, Any]

MAX_REQUESTS_AT_ONCE = 16
MAX_PAGES = 10_000


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: Json

    @property
    def retry_after(self) -> float:
        return _retry_after(self.headers)


class Api:
    """A service at one address. Keyword arguments become the query: `filter=` is sent as `$filter`."""

    def __init__(self, url: str, client: httpx.AsyncClient, tokens: Tokens, clock: ServerClock) -> None:
        self.url = url
        self._client = client
        self._tokens = tokens
        self._clock = clock
        self._slots = asyncio.Semaphore(MAX_REQUESTS_AT_ONCE)
        self._throttled_until = 0.0
        self._throttles_in_a_row = 0

    async def caller(self) -> Caller:
        return Caller.of(await self._tokens.get())

    async def get(self, path: str, **query: str) -> Json:
        return (await self.send("GET", path, **query)).body

    async def list(self, path: str, **query: str) -> list[Json]:
        """Every item of every page. An empty page is not the end: only a missing link is."""
        page = await self.get(path, **query)
        items = [*page.get("value", [])]
        for _ in range(MAX_PAGES):
            if not (link := page.get("@odata.nextLink") or page.get("nextLink")):
                return items
            page = await self.get(link)
            items += page.get("value", [])
        raise Problem(f"Azure's list at {path} did not end within {MAX_PAGES} pages.")

    async def send(
        self, method: str, path: str, body: Json | None = None, prefer: str = "", /, **query: str
    ) -> Reply:
        url = self._address(path, query)
        headers = {"Prefer": prefer} if prefer else {}
        async with self._slots:
            self._refuse_while_throttled()
            token = await self._tokens.get()
            response = await self._exchange(method, url, body, headers, token)
            if response.status_code == 401:
                token = await self._tokens.get(refused=token)
                response = await self._exchange(method, url, body, headers, token)
        return self._read(response)

    def _address(self, path: str, query: dict[str, str]) -> str:
        if not path.startswith("/"):
            # A paging or polling link. It is opaque and used unchanged, but only if it leads back here.
            if _origin(path) != _origin(self.url):
                raise Problem(
                    f"Azure answered with a link to {urlsplit(path).hostname}, which is not {self.url}. "
                    "It was not followed, because tokens go only to the configured cloud."
                )
            return path
        options = {"api-version" if name == "version" else f"${name}": query[name] for name in query}
        return self.url + path + ("?" + urlencode(options, safe="$", quote_via=quote) if options else "")

    async def _exchange(
        self, method: str, url: str, body: Json | None, headers: dict[str, str], token: str
    ) -> httpx.Response:
        try:
            response = await self._client.request(
                method, url, json=body, headers={**headers, "Authorization": f"Bearer {token}"}
            )
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Refusal(NO_REPLY, "NotConnected", f"could not reach {self.url}: {error}") from None
        except httpx.RequestError as error:
            raise Refusal(NO_REPLY, "NoReply", f"the reply was lost ({type(error).__name__})") from None
        self._clock.note(response.headers.get("date", ""))
        return response

    def _read(self, response: httpx.Response) -> Reply:
        try:
            body = response.json() if response.content else {}
        except ValueError:
            body = None
        if response.is_success:
            if not isinstance(body, dict):
                raise Refusal(NO_REPLY, "BrokenReply", "the reply was not a JSON object")
            self._throttles_in_a_row = 0
            return Reply(response.status_code, response.headers, body)
        code, message = code_and_message(body if body is not None else response.text)
        retry_after = _retry_after(response.headers)
        if response.status_code == 429:
            retry_after = self._throttle(retry_after)
        raise Refusal(response.status_code, code, message, retry_after=retry_after)

    def _throttle(self, retry_after: float) -> float:
        """Closes the service to every resource, since they all draw on one quota."""
        now = asyncio.get_running_loop().time()
        if now >= self._throttled_until:
            self._throttles_in_a_row += 1
        pause = retry_after or min(2.0 ** (self._throttles_in_a_row - 1), 60)
        self._throttled_until = max(self._throttled_until, now + pause)
        return pause

    def _refuse_while_throttled(self) -> None:
        left = self._throttled_until - asyncio.get_running_loop().time()
        if left > 0:
            raise Refusal(429, "TooManyRequests", "Azure asked us to slow down", retry_after=left)


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower().removesuffix(":443")


def _retry_after(headers: Mapping[str, str]) -> float:
    try:
        seconds = float(headers.get("retry-after", 0))
    except ValueError:
        return 0
    return max(seconds, 0) if math.isfinite(seconds) else 0
