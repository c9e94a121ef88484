"""Readers of the resources that are one part of an application."""

from tests.support.truth import directory
from tests.support.truth.census import part_key
from tests.support.truth.compare import Snake, at, nested
from tests.support.truth.graph import Link
from tests.support.truth.reader import BY_HAND, Reader


class ApplicationRegistration(directory.Application):
    links = ()


class ApplicationOwner(Link):
    parent, links = directory.Application, (directory.OWNERS,)
    source, target = "application_id", "owner_object_id"


class _Part(Reader):
    place = ""
    """The dotted property of the application."""
    unchecked = ("application_id",)

    @property
    def path(self):
        return f"/v1.0/applications/{self.inputs['application_id']}"

    def whole(self):
        return at(self.tenant.get(self.path) or {}, self.place)

    def replace(self, value):
        self.tenant.write("PATCH", self.path, nested({self.place: value}))

    def raw(self):
        return {"application": self.inputs["application_id"]} | self.values()


class _Entry(_Part):
    id_input = ""
    id_property = "id"

    def is_it(self, entry):
        return (entry[self.id_property] if self.id_property else entry) == self.inputs[self.id_input]

    def entry(self):
        return next(filter(self.is_it, self.whole() or ()), None)

    def values(self):
        entry = self.entry()
        return entry and Snake(self.decode(entry) | {self.id_input: self.inputs[self.id_input]})

    def decode(self, entry):
        return entry

    def facts(self):
        yield part_key(self.inputs["application_id"], self.place, self.inputs[self.id_input])

    def edit(self, **changes):
        self.replace([each | changes if self.is_it(each) else each for each in self.whole()])

    def delete(self):
        self.replace([each for each in self.whole() if not self.is_it(each)])


class _Entitlement(_Entry):
    def decode(self, entry):
        """A disabled one is of no use, so it does not show its declared description."""
        return entry if entry["isEnabled"] else entry | {"description": "", "adminConsentDescription": ""}

    def tamper(self):
        self.edit(isEnabled=False)

    def delete(self):
        self.tamper()
        super().delete()


class ApplicationAppRole(_Entitlement):
    place, id_input = "appRoles", "role_id"


class ApplicationPermissionScope(_Entitlement):
    place, id_input = "api.oauth2PermissionScopes", "scope_id"

    def delete(self):
        clients = self.tenant.get(self.path)["api"]["preAuthorizedApplications"]
        for each in clients:
            each["delegatedPermissionIds"] = sorted(
                {*each["delegatedPermissionIds"]} - {self.inputs["scope_id"]}
            )
        self.tenant.write("PATCH", self.path, {"api": {"preAuthorizedApplications": clients}})
        super().delete()


class ApplicationApiAccess(_Entry):
    place, id_input, id_property = "requiredResourceAccess", "api_client_id", "resourceAppId"

    def decode(self, entry):
        return {
            name: [each["id"] for each in entry["resourceAccess"] if each["type"] == sort]
            for name, sort in (("role_ids", "Role"), ("scope_ids", "Scope"))
        }

    def tamper(self):
        self.edit(resourceAccess=[])


class ApplicationIdentifierUri(_Entry):
    place, id_input, id_property = "identifierUris", "identifier_uri", ""

    def decode(self, _entry):
        return {}


class ApplicationPreAuthorized(_Entry):
    place, id_input, id_property = "api.preAuthorizedApplications", "authorized_client_id", "appId"

    def decode(self, entry):
        return {"permission_ids": entry["delegatedPermissionIds"]}

    def tamper(self):
        self.edit(delegatedPermissionIds=[])


class _Whole(_Part):
    value_input = ""
    empty = ()
    by_hand = None

    def values(self):
        value = self.whole()
        is_there = value or (self.tenant.get(self.path) and not self.inputs.get(self.value_input))
        return {self.value_input: value or self.empty} if is_there else None

    def raw(self):
        emptied = {self.value_input: type(self.inputs.get(self.value_input, []))()}
        return self.inputs | {"application": self.inputs["application_id"]} | (self.values() or emptied)

    def is_left(self):
        return bool(self.whole())

    def facts(self):
        yield part_key(self.inputs["application_id"], self.place)

    def tamper(self):
        return self.by_hand is not None and self.replace(self.by_hand)

    def delete(self):
        return bool(self.whole()) and self.replace(self.empty)


class ApplicationRedirectUris(_Whole):
    value_input, by_hand = "redirect_uris", ("https://by-hand.example.com/",)

    @property
    def place(self):
        return {"Web": "web", "SPA": "spa", "PublicClient": "publicClient"}[
            self.inputs["type"]
        ] + ".redirectUris"

    def values(self):
        values = super().values()
        return values and values | {"type": self.inputs["type"]}


class ApplicationKnownClients(_Whole):
    place, value_input = "api.knownClientApplications", "known_client_ids"
    by_hand = ("99999999-9999-4999-8999-999999999999",)


class ApplicationFallbackPublicClient(_Whole):
    place, value_input, empty = "isFallbackPublicClient", "enabled", False


class ApplicationOptionalClaims(_Whole):
    place = "optionalClaims"
    names = (("access_tokens", "accessToken"), ("id_tokens", "idToken"), ("saml2_tokens", "saml2Token"))

    def whole(self):
        claims = super().whole() or {}
        return claims if any(claims.values()) else None

    def values(self):
        claims = self.whole()
        return claims and {ours: claims[theirs] for ours, theirs in self.names}

    def tamper(self):
        self.replace({theirs: [{"name": BY_HAND}] for _, theirs in self.names})

    def delete(self):
        self.replace({theirs: [] for _, theirs in self.names})
