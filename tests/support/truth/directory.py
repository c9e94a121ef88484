"""Readers of the directory's objects and grants."""

from tests.support.constants import ENTRA_ROLES
from tests.support.times import duration_s, epoch
from tests.support.truth.census import PARTS, part_key
from tests.support.truth.compare import at, guid_in
from tests.support.truth.graph import Entity, Link, Links, Listed
from tests.support.truth.reader import BY_HAND, Reader

# v1.0 leaves service principals out of these lists.
OWNERS = Links("owners", table="owners", version="beta")
MEMBERS = Links("members", table="members", version="beta")
_BLOCKS = {"optional_claims": "optionalClaims"}


def entra_role(tenant, role):
    """The public id of a role that is given by name or by either id."""
    if guid := guid_in(role):
        return (tenant.get(f"{ENTRA_ROLES}/roleDefinitions/{guid}") or {"id": guid})[
            "id"
        ]  # it may be deleted
    return tenant.list(f"{ENTRA_ROLES}/roleDefinitions", filter=f"displayName eq '{role}'")[0]["id"]


class Group(Entity):
    collection = "/v1.0/groups"
    links = (OWNERS, MEMBERS)
    unchecked = (
        "prevent_duplicate_names",
        "exclusive_members",
        "exclusive_owners",
        "exclusive_eligibilities",
    )
    tampered = ("display_name", "description")


class GroupMember(Link):
    parent, links = Group, (MEMBERS,)
    source, target = "group_object_id", "member_object_id"


class Guest(Entity):
    collection = "/v1.0/users"
    name_property = "userPrincipalName"
    select = (
        "id,userPrincipalName,displayName,mail,userType,accountEnabled,passwordPolicies,"
        "givenName,surname,companyName,department,jobTitle,city,country,usageLocation"
    )
    unchecked = ("redirect_url", "message")
    tampered = ("display_name", "department", "company_name")

    def raw(self):
        """Without `$select`, only beta shows all of a user's properties."""
        return self.tenant.get(f"/beta/users/{self.id}") | {"manager": self.manager()}

    def manager(self):
        return self.tenant.get(f"{self.path}/manager")


class User(Guest):
    unchecked = ("password", "force_password_change")

    def computed(self, raw):
        manager = self.manager() if "manager_id" in self.inputs else None
        return {
            "manager_id": manager and manager["id"],
            "disable_password_expiration": "DisablePasswordExpiration" in (raw["passwordPolicies"] or ""),
        }

    def facts(self):
        yield from super().facts()
        if "manager_id" in self.inputs:
            yield "manager", self.id, self.inputs["manager_id"]


class Application(Entity):
    collection = "/v1.0/applications"
    links = (OWNERS,)
    unchecked = ("prevent_duplicate_names",)
    tampered = ("display_name", "description")

    def get(self):
        """Only beta shows `oauth2RequirePostResponse`."""
        raw = super().get()
        on_beta = raw and self.tenant.get(f"/beta/applications/{self.id}")  # on a live tenant, either may lag
        return on_beta and on_beta | raw

    def whole_lists(self):
        """By place in Azure, those of the inputs that parts could declare."""
        places = {each.name: each.path for each in self.arguments if each.path in PARTS}
        given = {place: at(self.inputs, name) for name, place in (places | _BLOCKS).items()}
        return {place: value for place, value in given.items() if value is not None}

    def in_whole_lists(self, keys):
        """Those keys of the census that are parts in a list which it declares whole, whether or not it lists them."""
        places = self.whole_lists()
        return {key for key in keys if key[:2] == ("part", self.id) and key[2] in places}

    def facts(self):
        yield from super().facts()
        for place, value in self.whole_lists().items():
            if (named_by := PARTS[place]) is None:
                yield part_key(self.id, place)
            else:
                name = "resource_app_id" if named_by == "resourceAppId" else named_by
                yield from (part_key(self.id, place, each[name] if name else each) for each in value)

    def add_undeclared(self, _user_id):
        self.tenant.write("POST", f"{self.path}/addPassword", {"passwordCredential": {}})


class ServicePrincipal(Entity):
    collection = "/v1.0/servicePrincipals"
    links = (OWNERS,)
    unchecked = ("use_existing",)
    tampered = ("description",)

    def computed(self, raw):
        return {"tags": self.among("tags", raw["tags"])}

    def tamper(self):
        if not self.inputs.get("tags"):
            return super().tamper()
        return self.patch({"tags": [tag for tag in self.get()["tags"] if tag not in self.inputs["tags"]]})

    def add_undeclared(self, _user_id):
        self.patch({"tags": sorted({*self.get()["tags"], "theirs"})})


class AppRoleAssignment(Listed):
    unchecked = ("principal_object_id", "resource_object_id")

    @property
    def path(self):
        return f"/v1.0/servicePrincipals/{self.inputs['resource_object_id']}/appRoleAssignedTo"

    @property
    def grant(self):
        return self.inputs["app_role_id"], self.inputs["principal_object_id"]

    def row(self):
        return next(
            (r for r in self.tenant.list(self.path) if (r["appRoleId"], r["principalId"]) == self.grant), None
        )

    def facts(self):
        yield "app role", self.inputs["resource_object_id"], *self.grant


class DirectoryRoleAssignment(Listed):
    path = f"{ENTRA_ROLES}/roleAssignments"
    unchecked = ("role_id", "principal_object_id")

    @property
    def grant(self):
        role = entra_role(self.tenant, self.inputs["role_id"])
        return self.inputs.get("directory_scope_id", "/"), role, self.inputs["principal_object_id"]

    def row(self):
        scope, role, principal = self.grant
        rows = self.tenant.list(self.path, filter=f"principalId eq '{principal}'")
        return next(
            (r for r in rows if (r["directoryScopeId"], r["roleDefinitionId"]) == (scope, role)), None
        )

    def facts(self):
        yield "entra role", *self.grant


class ApplicationFederatedIdentityCredential(Listed):
    unchecked = ("application_id", "display_name")

    @property
    def path(self):
        return f"/v1.0/applications/{self.inputs['application_id']}/federatedIdentityCredentials"

    def row(self):
        rows = self.tenant.list(self.path)
        return next(
            ({"description": None} | r for r in rows if r["name"] == self.inputs["display_name"]), None
        )

    def facts(self):
        yield "federated credential", self.inputs["application_id"], self.inputs["display_name"]

    def tamper(self):
        row = self.row()
        self.tenant.write("PATCH", f"{self.path}/{row['id']}", {"subject": f"{BY_HAND}: {row['name']}"})


class ApplicationPassword(Reader):
    unchecked = ("application_id", "service_principal_id", "rotate_when_changed", "renew_within")
    holders, holder_input = "applications", "application_id"

    @property
    def path(self):
        return f"/v1.0/{self.holders}/{self.inputs[self.holder_input]}"

    def values(self):
        for row in (self.tenant.get(self.path) or {}).get("passwordCredentials", []):
            # The hint shows that the value in state is this secret's.
            if row["keyId"] == self.outputs["key_id"] and self.outputs["value"].startswith(row["hint"]):
                relative = self.inputs.get("end_date_relative")
                length = epoch(row["endDateTime"]) - epoch(row["startDateTime"])
                return {
                    "display_name": row["displayName"].rpartition(" [")[0],
                    "start_date": row["startDateTime"],
                    "end_date": row["endDateTime"],
                    "end_date_relative": relative
                    if relative and abs(length - duration_s(relative)) < 60
                    else length,
                }
        return None

    def facts(self):
        yield "password", self.inputs[self.holder_input], self.outputs["key_id"]

    def delete(self):
        self.tenant.write("POST", f"{self.path}/removePassword", {"keyId": self.outputs["key_id"]})
