"""Random directory objects and identities, made by hand, with names that are hard to put into a program."""

import itertools
import uuid

from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.directory import fresh, model
from tests.support import by_hand

NAMES = (
    *(
        "Operators",
        "operators!",
        "Operators",
        "class",
        "None",
        "list",
        "user",
        "groups",
        "entra",
        "l",
        "2024 interns",
    ),
    *(
        "O'Neil's",
        '"quoted"',
        "\"both\" 'kinds'",
        '"""',
        "back\\slash\\",
        "{braces} %s",
        "a::b",
        "$(reboot)",
        "[Old] x",
    ),
    *(
        "two\nlines",
        "cr\rtab\t",
        "\x1b[2Jclear",
        "nul\x00",
        "\u202egnp.exe",
        "zero\u200bwidth",
        "line\u2028break",
    ),
    *(
        "运维团队",
        "Équipe d'été",
        "مدراء",
        "Ωμέγα",
        "🔥",
        "---",
        " padded ",
        "# noqa",
        "type: ignore",
        "<{%fg 1%}>",
    ),
    *("x" * 256, "長" * 70, "a very long name " * 12, seed.BOB_ID),
)
SIGN_IN_NAMES = ("ann", "ann.lee", "Ann-Lee", "o'hara", "group-operators", "if", "7up", "z" * 64)
MARKER = "pulumi-0123456789-0123456789abcdef-0"
ISSUER = "https://token.actions.githubusercontent.com"

GROUPS = {
    "plain": {},
    "assignable": {"isAssignableToRole": True},
    "unified": {"groupTypes": ["Unified"], "mailEnabled": True, "securityEnabled": False},
    "hidden": {
        "groupTypes": ["Unified"],
        "mailEnabled": True,
        "visibility": "HiddenMembership",
        "theme": "Red",
    },
    "dynamic": {"groupTypes": ["DynamicMembership"], "membershipRule": 'user.city -eq "Köln"'},
    "marked": {"uniqueName": MARKER},
    "synchronised": {"onPremisesSyncEnabled": True},
    "distribution": {"mailEnabled": True},
}
NOT_MADE_BY_GRAPH = ("synchronised", "distribution")

APPLICATION_SETTINGS = (
    {"description": 'Pays "people"\nmonthly', "notes": "n" * 200},
    {"signInAudience": "AzureADMultipleOrgs", "groupMembershipClaims": "SecurityGroup, DirectoryRole"},
    {
        "web": {
            "redirectUris": ["https://b.example/", "https://a.example/"],
            "implicitGrantSettings": {"enableIdTokenIssuance": True},
        }
    },
    {"spa": {"redirectUris": ["https://spa.example/"]}, "isFallbackPublicClient": True},
    {"tags": ["HideApp", "team: payroll"], "info": {"supportUrl": "https://help.example/"}},
    {"optionalClaims": {"idToken": [{"name": "email"}, {"name": "upn", "essential": True}]}},
    {"groupMembershipClaims": "7"},  # an old manifest's bit mask, which the model refuses
)
LOCATIONS = (
    {"@odata.type": "#microsoft.graph.countryNamedLocation", "countriesAndRegions": ["SE", "NO"]},
    {
        "@odata.type": "#microsoft.graph.ipNamedLocation",
        "isTrusted": True,
        "ipRanges": [{"@odata.type": "#microsoft.graph.iPv4CidrRange", "cidrAddress": "192.0.2.0/24"}],
    },
)


class Objects:
    def __init__(self, world, random):
        self.world, self.tenant, self.random = world, world.tenant, random
        self.users = list(seed.USERS)
        self.groups = {seed.APPROVERS_ID: "plain"}
        """The sort of each."""
        self.service_principals = [seed.DEPLOYER_ID, seed.PORTAL_ID]
        self.app_roles = [
            (seed.PORTAL_ID, seed.PORTAL_ROLE_ID),
            (seed.GRAPH_ID, seed.GRAPH_ROLES["Mail.Send"]),
        ]
        self.identities = [self.tenant.get(fixed.VIRTUAL_MACHINE)["identity"]["principalId"]]
        """Their principal ids."""
        self.units = []
        self.entities = {*self.groups, *self.service_principals, fixed.EXISTING_IDENTITY.lower()}
        """The ids of those that an export must take over."""
        self.pre_authorized = set()
        self.credentials = set()
        self._numbers = itertools.count(1)

    def populate(self, resource_groups):
        for name in self.random.sample(SIGN_IN_NAMES, 2):
            with self.world.sim.arranging() as state:
                user = fresh.add_user(
                    state, {"userPrincipalName": f"{name}@example.com", "displayName": self.name()}
                )
            self.users.append(user["id"])
        self.users.append(by_hand.new_guest(self.tenant, "ann@partner.example"))
        for sort in ("plain", "assignable", *self.random.choices(list(GROUPS), k=3)):
            self._group(sort)
        for _ in range(self.random.randint(1, 2)):
            self._application()
        self._identity(self.random.choice(resource_groups))
        self._unit()
        location = self.random.choice(LOCATIONS) | {"displayName": self.name()}
        self.entities.add(
            self.tenant.write("POST", "/v1.0/identity/conditionalAccess/namedLocations", location)["id"]
        )

    def name(self):
        return self.random.choice(NAMES)

    def guid(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def _group(self, sort):
        properties = GROUPS[sort] | {
            "mailNickname": f"n{next(self._numbers)}",
            "description": self.random.choice([None, self.name()]),
        }
        if sort == "marked":
            properties["uniqueName"] += str(next(self._numbers))
        if sort in NOT_MADE_BY_GRAPH:
            with self.world.sim.arranging() as state:
                group = fresh.add_group(state, {"displayName": self.name()} | properties)["id"]
        else:
            group = by_hand.new_group(self.tenant, self.name(), **properties)
        self.groups[group] = sort
        self.entities |= set() if sort in (*NOT_MADE_BY_GRAPH, "marked") else {group}
        if sort in ("dynamic", *NOT_MADE_BY_GRAPH):
            with self.world.sim.arranging() as state:
                model.link(state, model.MEMBERS, group, self.random.choice(self.users))

    def _application(self):
        role, scope = self.guid(), self.guid()
        api, permission = self.random.choice(self.app_roles)
        client_id = self.tenant.get(f"/v1.0/servicePrincipals/{api}")["appId"]
        texts = {"adminConsentDisplayName": self.name(), "adminConsentDescription": "Reads"}
        body = {
            "appRoles": [
                {"id": role, "value": "Read.All", "displayName": "Reader", "description": self.name()}
                | {"allowedMemberTypes": ["User", "Application"]}
            ],
            "api": {"oauth2PermissionScopes": [{"id": scope, "value": "read", "type": "Admin"} | texts]},
            "requiredResourceAccess": [
                {"resourceAppId": client_id, "resourceAccess": [{"id": permission, "type": "Role"}]}
            ],
        }
        for settings in self.random.sample(APPLICATION_SETTINGS, 2):
            body |= settings
        app = by_hand.new_application(self.tenant, self.name(), **body)
        if "oauth2PermissionScopes" in body["api"]:
            clients = [{"appId": client_id, "delegatedPermissionIds": [scope]}]
            self.tenant.write(
                "PATCH", f"/v1.0/applications/{app['id']}", {"api": {"preAuthorizedApplications": clients}}
            )
            self.pre_authorized.add((app["id"], client_id, scope))
        settings = self.random.choice(
            [{}, {"accountEnabled": False}, {"tags": ["own"], "appRoleAssignmentRequired": True}]
        )
        principal = self.tenant.write("POST", "/v1.0/servicePrincipals", {"appId": app["appId"]} | settings)[
            "id"
        ]
        self.service_principals.append(principal)
        self.app_roles.append((principal, role))
        self.entities |= {app["id"], principal}
        for path in (f"applications/{app['id']}", f"servicePrincipals/{principal}"):
            owner = by_hand.reference_to(
                self.tenant, self.random.choice([*self.users, *self.service_principals])
            )
            self.tenant.send("POST", f"/v1.0/{path}/owners/$ref", owner)
        trust = {
            "name": "github",
            "issuer": ISSUER,
            "subject": self.name(),
            "audiences": ["api://AzureADTokenExchange"],
        }
        self.tenant.write("POST", f"/v1.0/applications/{app['id']}/federatedIdentityCredentials", trust)
        self.credentials.add((app["id"], trust["subject"]))

    def _identity(self, resource_group):
        name = self.random.choice(["def", "monitoring2", "9-lives"])
        path = f"{resource_group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}"
        made = self.tenant.write("PUT", path, {"location": fixed.LOCATION, "tags": {"owner's": self.name()}})
        trust = {"issuer": ISSUER, "subject": self.name(), "audiences": ["api://other"]}
        self.tenant.write("PUT", f"{path}/federatedIdentityCredentials/deploy", {"properties": trust})
        self.identities.append(made["properties"]["principalId"])
        self.entities.add(path.lower())
        self.credentials.add((path.lower(), trust["subject"]))

    def _unit(self):
        body = {"displayName": self.name(), "description": self.random.choice([self.name(), "d" * 1000])}
        unit = self.tenant.write("POST", "/v1.0/directory/administrativeUnits", body)["id"]
        for member in (self.random.choice(self.users), self.random.choice(list(self.groups))):
            path = f"/v1.0/directory/administrativeUnits/{unit}/members/$ref"
            self.tenant.write("POST", path, by_hand.reference_to(self.tenant, member))
        self.units.append(unit)
        self.entities.add(unit)
