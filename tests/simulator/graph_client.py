"""A small Graph client over an in-process simulator whose clock stands still until it is advanced."""

import json
from dataclasses import replace
from typing import Any

from entra_sim import PROFILES, Response, Simulator

START = 1_800_000_000.0
UPSERT = {"Prefer": "create-if-missing"}
PRIMARY = {"Sim-Primary": "true"}
GROUP = {"displayName": "Admins", "mailEnabled": False, "mailNickname": "admins", "securityEnabled": True}
USER = {
    "accountEnabled": True,
    "displayName": "Dana",
    "mailNickname": "dana",
    "passwordProfile": {"password": "Correct-horse-1"},
    "userPrincipalName": "dana@example.com",
}
LOCATIONS = "/identity/conditionalAccess/namedLocations"
OFFICE = {
    "@odata.type": "#microsoft.graph.ipNamedLocation",
    "displayName": "Office",
    "ipRanges": [
        {"@odata.type": "#microsoft.graph.iPv4CidrRange", "cidrAddress": "203.0.113.7/24"},
        {"@odata.type": "#microsoft.graph.iPv6CidrRange", "cidrAddress": "2001:db8::/48"},
    ],
}
NORDICS = {
    "@odata.type": "#microsoft.graph.countryNamedLocation",
    "displayName": "Nordics",
    "countriesAndRegions": ["NO", "SE"],
}
UNITS = "/directory/administrativeUnits"
NOBODY = "99999999-9999-4999-8999-999999999999"


class Graph:
    """With `lag`, the tenant has a single replica that far behind, so that every request meets it."""

    def __init__(self, *faults: str, lag: float = 0.0, profile: str = "instant", seed: int = 0) -> None:
        settings = replace(PROFILES[profile], replica_lags=(lag,)) if lag else profile
        self.sim = Simulator(settings, seed, clock=lambda: START, faults=dict.fromkeys(faults, 1.0))
        self.sim.token_lifetime = 1e9
        self.token = self.sim.issue_token()

    def send(
        self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None
    ) -> Response:
        url = path if path.startswith(("https:", "/beta")) else f"{self.sim.url}/v1.0{path}"
        usual = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return self.sim.handle(
            method, url, usual | (headers or {}), b"" if body is None else json.dumps(body).encode()
        )

    def ok(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        response = self.send(method, path, body, headers)
        assert response.status < 300, response.body
        return response.json() if response.body else None

    def refusal(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> str:
        """As `400 Request_BadRequest: message`."""
        response = self.send(method, path, body, headers)
        assert response.status >= 400, response.body
        error = response.json()["error"]
        return f"{response.status} {error['code']}: {error['message']}"

    def truth(self, path: str) -> Any:
        return self.ok("GET", path, headers=PRIMARY)

    def ids(self, path: str, headers: dict[str, str] | None = None) -> list[str]:
        """Of every page."""
        page = self.ok("GET", path, headers=headers)
        rest = self.ids(page["@odata.nextLink"], headers) if "@odata.nextLink" in page else []
        return [row["id"] for row in page["value"]] + rest

    def group(self, **properties: Any) -> str:
        return f"/groups/{self.ok('POST', '/groups', GROUP | properties)['id']}"

    def create(self, collection: str, body: dict[str, Any]) -> str:
        """The new object's path."""
        return f"{collection}/{self.ok('POST', collection, body)['id']}"

    def app(self, **properties: Any) -> tuple[str, str]:
        """Its path and its app id."""
        app = self.ok("POST", "/applications", {"displayName": "Shop"} | properties)
        return f"/applications/{app['id']}", app["appId"]

    def invite(self, address: str, **properties: Any) -> Any:
        body = {"invitedUserEmailAddress": address, "inviteRedirectUrl": "https://example.org"} | properties
        return self.ok("POST", "/invitations", body)["invitedUser"]["id"]

    def url_of(self, object_id: str) -> str:
        return f"{self.sim.url}/v1.0/directoryObjects/{object_id.rpartition('/')[2]}"

    def ref(self, object_id: str) -> dict[str, str]:
        return {"@odata.id": self.url_of(object_id)}

    def grant_only(self, *permissions: str) -> None:
        self.sim.permissions = set(permissions)
        self.token = self.sim.issue_token()

    @property
    def fault(self) -> str | None:
        """Of the last request."""
        return self.sim.requests[-1].fault
