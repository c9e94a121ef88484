"""Readers of the directory's objects and grants."""

from tests.support.truth.reader import BY_HAND, Reader, Snake, guid_in, moment, seconds

ENTRA_ROLES = "/v1.0/roleManagement/directory"


def entra_role(tenant, role):
    return (
        guid_in(role)
        or tenant.list(f"{ENTRA_ROLES}/roleDefinitions", filter=f"displayName eq '{role}'")[0]["id"]
    )


class DirectoryObject(Reader):
    collection = ""
    select = ""
    links = ()
    tampered = (("display_name", "displayName"), ("description", "description"))

    @property
    def id(self):
        return self.outputs["id"]

    @property
    def path(self):
        return f"/v1.0/{self.collection}/{self.id}"

    def values(self):
        raw = self.tenant.get(self.path, **({"select": self.select} if self.select else {}))
        if raw is None:
            return None
        links = {
            name: self.among(name, self.tenant.ids(f"/beta/{self.collection}/{self.id}/{name}", select="id"))
            for name in self.links
            if name in self.inputs
        }
        return Snake(raw | links | {"existing_id": raw["id"]} | self.renamed(raw))

    def renamed(self, raw):
        return {}

    def facts(self):
        yield self.collection, self.id
        yield from (("tag", self.id, tag) for tag in self.inputs.get("tags", []))
        for name in self.links:
            yield from ((name, self.id, principal) for principal in self.inputs.get(name, []))

    def tamper(self):
        changes = {wire: BY_HAND for name, wire in self.tampered if name in self.inputs}
        return bool(changes) and self.tenant.write("PATCH", self.path, changes)

    def delete(self):
        self.tenant.write("DELETE", self.path)


class Group(DirectoryObject):
    collection = "groups"
    links = ("owners", "members")
    unchecked = ("prevent_duplicate_names",)

    def renamed(self, raw):
        return {"assignable_to_role": bool(raw["isAssignableToRole"]), "types": raw["groupTypes"]}

    def tamper(self):
        for member in self.values().get("members", [])[:1]:
            self.tenant.write("DELETE", f"{self.path}/members/{member}/$ref")
        return super().tamper()


class User(DirectoryObject):
    collection = "users"
    select = (
        "id,userPrincipalName,displayName,mail,userType,accountEnabled,passwordPolicies,"
        "givenName,surname,companyName,department,jobTitle,city,country"
    )
    unchecked = ("password", "force_password_change")
    tampered = (
        ("display_name", "displayName"),
        ("department", "department"),
        ("company_name", "companyName"),
    )

    def renamed(self, raw):
        manager = self.tenant.get(f"{self.path}/manager") if "manager_id" in self.inputs else None
        return {
            "manager_id": manager and manager["id"],
            "disable_password_expiration": "DisablePasswordExpiration" in (raw["passwordPolicies"] or ""),
        }

    def facts(self):
        yield from super().facts()
        if "manager_id" in self.inputs:
            yield "manager", self.id, self.inputs["manager_id"]


class Invitation(User):
    unchecked = ("redirect_url", "message")

    def renamed(self, raw):
        return {"user_email_address": raw["mail"], "user_display_name": raw["displayName"]}


class Application(DirectoryObject):
    collection = "applications"
    links = ("owners",)
    unchecked = ("prevent_duplicate_names",)


class ServicePrincipal(DirectoryObject):
    collection = "servicePrincipals"
    links = ("owners",)
    unchecked = ("use_existing",)

    def renamed(self, raw):
        return {"client_id": raw["appId"], "tags": self.among("tags", raw["tags"])}

    def tamper(self):
        if not self.inputs.get("tags"):
            return super().tamper()
        others = [tag for tag in self.tenant.get(self.path)["tags"] if tag not in self.inputs["tags"]]
        return self.tenant.write("PATCH", self.path, {"tags": others})


class GroupMember(Reader):
    unchecked = ("group_object_id", "member_object_id")

    @property
    def ends(self):
        return self.inputs["group_object_id"], self.inputs["member_object_id"]

    def values(self):
        group, member = self.ends
        return {} if member in self.tenant.ids(f"/beta/groups/{group}/members", select="id") else None

    def facts(self):
        yield "members", *self.ends

    def delete(self):
        self.tenant.write("DELETE", "/v1.0/groups/{}/members/{}/$ref".format(*self.ends))


class Listed(Reader):
    """One row of a list, which is deleted by its id."""

    path = ""

    def row(self):
        raise NotImplementedError

    def values(self):
        row = self.row()
        return row and Snake(row)

    def delete(self):
        self.tenant.write("DELETE", f"{self.path}/{self.row()['id']}")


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
    unchecked = ("application_id", "rotate_when_changed")

    @property
    def path(self):
        return f"/v1.0/applications/{self.inputs['application_id']}"

    def values(self):
        for row in (self.tenant.get(self.path) or {}).get("passwordCredentials", []):
            # The hint shows that the value in state is this secret's.
            if row["keyId"] == self.outputs["key_id"] and self.outputs["value"].startswith(row["hint"]):
                relative = self.inputs.get("end_date_relative")
                length = moment(row["endDateTime"]) - moment(row["startDateTime"])
                return {
                    "display_name": row["displayName"].rpartition(" [")[0],
                    "start_date": row["startDateTime"],
                    "end_date": row["endDateTime"],
                    "end_date_relative": relative
                    if relative and abs(length - seconds(relative)) < 60
                    else length,
                }
        return None

    def facts(self):
        yield "password", self.inputs["application_id"], self.outputs["key_id"]

    def delete(self):
        self.tenant.write("POST", f"{self.path}/removePassword", {"keyId": self.outputs["key_id"]})


READERS = {
    reader.__name__: reader
    for reader in (
        Group,
        GroupMember,
        Invitation,
        User,
        Application,
        ApplicationPassword,
        ApplicationFederatedIdentityCredential,
        ServicePrincipal,
        AppRoleAssignment,
        DirectoryRoleAssignment,
    )
}
