"""Consent to delegated permissions."""

from entra_sim import seed
from tests.cases.case import Case, arg
from tests.cases.random_values import Of
from tests.cases.values import ALICE, AN_APPLICATION, BOB
from tests.support.program import Ref, declare
from tests.support.truth.graph import Listed


class Consent(Listed):
    path = "/v1.0/oauth2PermissionGrants"
    unchecked = ("service_principal_object_id", "resource_service_principal_object_id", "user_object_id")

    @property
    def ends(self):
        return tuple(self.inputs.get(name) for name in self.unchecked)

    def row(self):
        rows = self.tenant.list(self.path, filter=f"clientId eq '{self.ends[0]}'")
        return next(
            (r for r in rows if (r["clientId"], r["resourceId"], r["principalId"]) == self.ends), None
        )

    raw = row

    def values(self):
        """All its scopes, so that one which should have been revoked shows."""
        row = self.row()
        return row and {"claim_values": row["scope"].split()}

    def facts(self):
        yield "consent", *(end or "all users" for end in self.ends)

    def tamper(self):
        row = self.row()
        self.tenant.write("PATCH", f"{self.path}/{row['id']}", {"scope": " ".join(row["scope"].split()[1:])})


ENDS = [
    arg("service_principal_object_id", "clientId", Ref("client")),
    arg("resource_service_principal_object_id", "resourceId", seed.PORTAL_ID),
]
# A refresh does not revoke a scope that somebody else has added.
SCOPES = arg(
    "claim_values", "scope", ["Read", "openid"], ["openid", "Write"], decode=str.split, readable=False
)

CONSENT = Case(
    "ServicePrincipalDelegatedPermissionGrant",
    Consent,
    [*ENDS, SCOPES],
    variants={"for one user": [*ENDS, SCOPES, arg("user_object_id", "principalId", BOB)]},
    dependencies=AN_APPLICATION | {"client": declare("ServicePrincipal", client_id=Ref("app", "client_id"))},
    bad_values=[
        ({"claim_values": []}, "at least 1"),
        ({"claim_values": ["openid User.Read"]}, "an item of its own"),
        ({"claim_values": [f"Scope.{number:04}" for number in range(400)]}, "3,850 characters"),
    ],
    random={
        "service_principal_object_id": [seed.PORTAL_ID, Of("ServicePrincipal")],
        "resource_service_principal_object_id": [seed.GRAPH_ID],
        "claim_values": [["openid"], ["openid", "User.Read"], ["User.Read", "email"], ["email"]],
        "user_object_id": [None, None, ALICE, Of("User")],
    },
    key=["service_principal_object_id", "resource_service_principal_object_id", "user_object_id"],
)

CASES = [CONSENT]
