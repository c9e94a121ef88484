"""Access tokens, and who they say is signed in."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from entra_provider.azure.errors import NO_REPLY, ApiError, Problem

Fetch = Callable[[str], Awaitable[tuple[str, float]]]
"""Gives a new token for an audience, and the seconds that it has left. Raises `Problem` if it cannot."""

ASK_AGAIN_AFTER_S = 5.0
"""A failure to sign in is the answer for this long, so that a hundred resources do not each try in turn."""
SHORTEST_LIFETIME_S = 30.0
"""A fast local clock makes a good token look expired. If it really is, Azure's 401 says so."""


@dataclass(frozen=True)
class Caller:
    tenant_id: str
    object_id: str
    client_id: str
    name: str
    """A user's sign-in name or an application's display name, where the token has one."""
    permissions: frozenset[str]
    is_user: bool
    role_ids: frozenset[str] = frozenset()
    """Its active, tenant-wide Entra roles. Empty if the token does not say."""

    @classmethod
    def of(cls, token: str) -> "Caller":
        """Reads a token's claims. Azure checks the signature; we only need to know who we are."""
        import jwt  # it loads `cryptography`, which a preview does not need

        try:
            claims = jwt.decode(token, options={"verify_signature": False})
        except jwt.InvalidTokenError:  # Microsoft does not promise that an access token can be read
            claims = {}

        def first(*names: str) -> str:
            return next((str(claims[name]) for name in names if claims.get(name)), "")

        return cls(
            tenant_id=first("tid").lower(),
            object_id=first("oid").lower(),
            client_id=first("appid", "azp"),
            name=first("upn", "unique_name", "app_displayname"),
            permissions=frozenset([*(claims.get("roles") or []), *first("scp").split()]),
            is_user="scp" in claims,
            role_ids=frozenset(claims.get("wids") or []),
        )


class Tokens:
    """Keeps one audience's token fresh, and fetches it once however many requests are waiting."""

    def __init__(self, fetch: Fetch, audience: str) -> None:
        self._fetch = fetch
        self._audience = audience
        self._token = ""
        self._read: tuple[str, Caller] | None = None
        """A token and its claims. Every resource asks for them."""
        self._renew_at = self._expires_at = 0.0
        self._failure = ""
        self._ask_again_at = 0.0
        self._lock = asyncio.Lock()

    async def caller(self) -> Caller:
        token = self._token or await self.get()
        if self._read is None or self._read[0] != token:
            self._read = token, Caller.of(token)
        return self._read[1]

    async def get(self, *, refused: str | None = None) -> str:
        now = asyncio.get_running_loop().time
        async with self._lock:
            if self._token == refused:
                self._renew_at = self._expires_at = 0.0
            if now() >= max(self._renew_at, self._ask_again_at):
                await self._renew()
            if now() < self._expires_at:
                return self._token
        if self._token:
            # These credentials have worked, so the failure may pass.
            raise ApiError(NO_REPLY, "NoToken", self._failure.partition("\n")[0])
        raise Problem(self._failure)

    async def _renew(self) -> None:
        now = asyncio.get_running_loop().time
        try:
            token, lifetime = await self._fetch(self._audience)
        except Problem as problem:
            self._failure, self._ask_again_at = str(problem), now() + ASK_AGAIN_AFTER_S
            return
        if self._token:
            _refuse_another_caller(Caller.of(self._token), Caller.of(token))
        lifetime = max(lifetime, SHORTEST_LIFETIME_S)
        self._token, self._renew_at, self._expires_at = token, now() + lifetime * 0.9, now() + lifetime


def _refuse_another_caller(before: Caller, after: Caller) -> None:
    """An `az login` in another terminal would otherwise move a running `up` to another tenant."""
    if (before.tenant_id, before.object_id) != (after.tenant_id, after.object_id):
        raise Problem(
            f"The sign-in changed during the run, from {before.object_id} in tenant {before.tenant_id} to "
            f"{after.object_id} in tenant {after.tenant_id}. Sign in as the first, and run the command again."
        )
