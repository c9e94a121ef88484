"""Everything that a simulated tenant contains. It reads the store's tables, so no list or filter can hide a row.

A table that is not named in this file is counted all the same: a row as `(table, key)`, and a link between two
objects as `(table, source, target)`.
"""

from entra_sim.core.store import Store
from entra_sim.directory.model import Link
from entra_sim.pim import policies, schedules
from entra_sim.pim.planes import GROUPS

NOT_CONTENT = {
    "deletedItems": "The recycle bin: an object in it counts as deleted.",
    "pimRequests": "The log of requests to PIM. What they made is in `pimSchedules`.",
}
_SETTINGS = ("policy", "network")
_PROPERTIES = (
    "tag",
    "password",
    "federated credential",
    "claims mapping",
    "manager",
    "part",
    "licence",
    "restriction",
)
PARTS = {
    "appRoles": "id",
    "api.oauth2PermissionScopes": "id",
    "api.preAuthorizedApplications": "appId",
    "requiredResourceAccess": "resourceAppId",
    "identifierUris": "",
    "api.knownClientApplications": None,
    "web.redirectUris": None,
    "spa.redirectUris": None,
    "publicClient.redirectUris": None,
    "optionalClaims": None,
    "isFallbackPublicClient": None,
}
"""What a resource of its own can declare of an application, with the property that names an entry. None: the whole."""


def census(tenant):
    """Maps a key, such as `("members", group, principal)`, to the values of what it names.

    A link to a deleted object is left out, since Graph does not show it.
    """
    with tenant.sim.arranging() as state:
        tables = [table for table in tables_of(state.store) if table.name not in NOT_CONTENT]
        facts = _plain_facts(state.store, [table for table in tables if table.name not in _OWN_KEYS])
        alive = {key[1] for key in facts if is_object(key)}
        for table in tables:
            if facts_of := _OWN_KEYS.get(table.name):
                facts.update(fact for row in state.primary.all(table) for fact in facts_of(row, alive, state))
    return facts


def tables_of(store):
    """Every table that has had a row."""
    return list(store._versions)


def changes(before, after):
    """The keys that appeared, vanished or have other values."""
    return {key for key in before.keys() | after.keys() if before.get(key, ...) != after.get(key, ...)}


def left_over(tenant, before):
    """What is there now and was not before, apart from settings."""
    return [key for key in census(tenant).keys() - before.keys() if not is_setting(key)]


def inventory(tenant):
    """The objects and grants that a destroy must not leave behind, without the properties of the objects.

    A destroy does not bring back an adopted member, or a system identity that the program switched off.
    """
    return {
        key: None if is_object(key) else value
        for key, value in census(tenant).items()
        if not (
            is_setting(key) or is_system_identity(key) or key[0] in ("members", "owners", "manager", "tag")
        )
    }


def is_object(key):
    return len(key) == 2 and not is_setting(key)


def is_setting(key):
    """A setting always exists, so a destroy leaves it as it was declared."""
    return key[0] in _SETTINGS


def is_access(key):
    """A role, a schedule, an attached identity, or a link such as a membership."""
    return not (is_object(key) or is_setting(key) or key[0] in _PROPERTIES)


def is_entry(key):
    """Of one of an application's arrays. A part that is a whole list can be declared and empty."""
    return key[0] == "part" and len(key) == 4


def is_system_identity(key):
    return key[0] == "attached" and key[-1] == "system"


def _plain_facts(store, tables):
    facts, links, deleted = {}, [], set()
    for table in tables:
        for key, versions in store.versions(table).items():
            row = versions[-1][1]
            if row is None:
                deleted.add(key)
            elif isinstance(row, Link):
                links.append((table.name, *row))
            elif isinstance(row, dict):
                facts.update(_entity(table.name, key, row))
            else:
                facts[table.name, key] = row
    return facts | {link: True for link in links if deleted.isdisjoint(link[1:])}


def _entity(table, key, row):
    if "isExplicit=False" in row.get("alternativeNames", ()):  # a system identity is counted with its host
        return
    values = dict(row)
    secrets, tags = values.pop("passwordCredentials", None) or (), values.pop("tags", None) or ()
    for entry in values.pop("keyCredentials", None) or ():
        # The three entries of a signing certificate have its thumbprint in base64, which a program knows.
        is_signing = entry["customKeyIdentifier"].endswith("=")
        name = (entry["customKeyIdentifier"], entry["usage"]) if is_signing else (entry["keyId"],)
        yield part_key(key, "keyCredentials", *name), entry
    if table == "applications":
        yield from _take_parts(key, values)
    yield (table, key), values
    yield from _tags(key, tags if isinstance(tags, dict) else dict.fromkeys(tags))
    for secret in secrets:
        yield ("password", key, secret["customKeyIdentifier"] or secret["keyId"]), secret


def part_key(application_id, place, *entry):
    return "part", application_id, place, *entry


def _take_parts(application_id, values):
    for place, named_by in PARTS.items():
        block, _, name = place.rpartition(".")
        if block:
            values[block] = dict(values.get(block) or {})
        value = (values[block] if block else values).pop(name, None)
        if named_by is not None:
            yield from (
                (part_key(application_id, place, each[named_by] if named_by else each), each)
                for each in value or ()
            )
        elif any(value.values()) if isinstance(value, dict) else value:
            yield part_key(application_id, place), value


def _tags(holder, tags):
    return [(("tag", holder, name), value) for name, value in tags.items() if not name.startswith("pulumi-")]


def _app_role(row, alive, _state):
    if {row["resourceId"], row["principalId"]} <= alive:
        yield ("app role", row["resourceId"], row["appRoleId"], row["principalId"]), row["id"]


def _claims_mapping(link, alive, _state):
    if set(link) <= alive:
        yield ("claims mapping", link.source, "policy"), link.target


def _consent(row, alive, _state):
    ends = row["clientId"], row["resourceId"], row["principalId"]
    if set(filter(None, ends)) <= alive:
        yield ("consent", *(end or "all users" for end in ends)), sorted(row["scope"].split())


def _entra_role(row, alive, _state):
    if row["principalId"] in alive:
        yield ("entra role", row["directoryScopeId"], row["roleDefinitionId"], row["principalId"]), True


def _federated_credential(row, alive, _state):
    if row["_parent"] in alive:
        yield ("federated credential", row["_parent"], row["name"]), row


def _licence(row, alive, _state):
    if row["holder"] in alive:
        yield ("licence", row["holder"], row["skuId"]), sorted(row["disabledPlans"])


def _restriction(row, _alive, _state):
    yield ("restriction", row["_strength"], *sorted(row["appliesToCombinations"])), row


def _schedule(row, alive, state):
    key = row.key
    is_shown = key.principal in alive and (key.plane is not GROUPS or key.scope in alive)
    if is_shown and schedules.current(state.primary, state.now, row.level, key) is row:
        yield (
            (row.level, key.plane.name, key.scope.lower(), key.role, key.principal),
            (row.period, row.condition),
        )


def _policy(row, alive, _state):
    default = policies.find(Store().primary, row.plane, row.scope, row.role)
    if row.rules != default.rules and (row.plane is not GROUPS or row.scope in alive):
        yield ("policy", row.plane.name, row.scope.lower(), row.role), row.rules


def _azure_role(row, _alive, _state):
    """Azure keeps the role assignments of a deleted principal, and so does the census."""
    values = row["name"], row["description"], row["condition"]
    yield ("azure role", row["scope"].lower(), row["role"], row["principalId"]), values


def _azure_resource(row, _alive, _state):
    name, identity, properties = row["id"].lower(), row.get("identity") or {}, row.get("properties") or {}
    for key in identity.get("userAssignedIdentities") or {}:
        yield ("attached", name, key.lower()), True
    if "SystemAssigned" in identity.get("type", ""):
        yield ("attached", name, "system"), identity.get("principalId")
    if "virtualNetworkType" in properties:
        yield (
            ("network", name),
            (properties["virtualNetworkType"], properties.get("virtualNetworkConfiguration")),
        )
    # A host's properties, such as `provisioningState`, change with every operation on it.
    yield ("resource", name), properties if "managedidentity" in name else None
    yield from _tags(name, row.get("tags") or {})


_OWN_KEYS = {
    "appRoleAssignments": _app_role,
    "claimsMappingPolicyAssignments": _claims_mapping,
    "oauth2PermissionGrants": _consent,
    "roleAssignments": _entra_role,
    "federatedIdentityCredentials": _federated_credential,
    "licenses": _licence,
    "combinationConfigurations": _restriction,
    "pimSchedules": _schedule,
    "pimPolicies": _policy,
    "azureRoleAssignments": _azure_role,
    "resources": _azure_resource,
}
"""The tables whose rows get a key that a program can predict, such as scope, role and principal."""
