"""Access tokens, and who they say is signed in."""

import asyncio
import base64
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

Fetch = Callable[[str], Awaitable[tuple[str, float]]]
"""Gives a new token for an audience, and the seconds that it has left."""


@dataclass(frozen=True)
class Caller:
    tenant_id: str
    object_id: str
    client_id: str
    name: str
    """A user's sign-in name or an application's display name, where the token has one."""
    permissions: frozenset[str]
    is_user: bool

    @classmethod
    def of(cls, token: str) -> "Caller":
        """Reads a token's claims. Azure checks the signature; we only need to know who we are."""
        try:
            claims = dict(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "==")))
        except (IndexError, ValueError, TypeError):
            claims = {}
        return cls(
            tenant_id=claims.get("tid", "").lower(),
            object_id=claims.get("oid", "").lower(),
            client_id=claims.get("appid") or claims.get("azp", ""),
            name=claims.get("upn") or claims.get("unique_name") or claims.get("app_displayname", ""),
            permissions=frozenset([*claims.get("roles", []), *claims.get("scp", "").split()]),
            is_user="scp" in claims,
        )


class Tokens:
    """Keeps one audience's token fresh, and fetches it once however many requests are waiting."""

    def __init__(self, fetch: Fetch, audience: str) -> None:
        self._fetch = fetch
        self._audience = audience
        self._token = ""
        self._renew_at = 0.0
        self._lock = asyncio.Lock()

    async def get(self, *, refused: str | None = None) -> str:
        now = asyncio.get_running_loop().time
        async with self._lock:
            if self._token in ("", refused) or now() >= self._renew_at:
                self._token, lifetime = await self._fetch(self._audience)
                self._renew_at = now() + lifetime * 0.9
            return self._token
