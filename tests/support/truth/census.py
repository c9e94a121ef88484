"""Everything that a simulated tenant holds. It reads the primary's tables, so no list or filter can hide a row."""

from entra_sim.arm import rbac, scopes
from entra_sim.core.store import Store
from entra_sim.directory import app_roles, federated_credentials, model, roles
from entra_sim.pim import policies, schedules
from entra_sim.pim.planes import GROUPS


def census(tenant):
    """Maps a key, such as `("members", group, principal)`, to the values of what it names.

    The recycle bin is left out, and so are links with a deleted end, which Graph does not show.
    """
    with tenant.sim.arranging() as state:
        view = state.primary
        facts = dict(_objects(view))
        alive = {key[1] for key in facts}
        facts |= _directory_grants(view, alive)
        facts |= _pim(view, state.now, alive)
        facts |= _resources(view)
    return facts


def changes(before, after):
    """The keys that appeared, vanished or have other values."""
    return {key for key in before.keys() | after.keys() if before.get(key, ...) != after.get(key, ...)}


def _without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def _tags(holder, tags):
    return ((("tag", holder, name), value) for name, value in tags.items() if not name.startswith("pulumi-"))


def _objects(view):
    for table in model.TABLES.values():
        for row in view.all(table):
            if "isExplicit=False" not in row.get(
                "alternativeNames", ()
            ):  # a host's own is counted with its host
                yield (table.name, row["id"]), _without(row, "passwordCredentials", "tags")
                yield from _tags(row["id"], dict.fromkeys(row.get("tags") or []))
            for secret in row.get("passwordCredentials") or []:
                yield ("password", row["id"], secret["keyId"]), secret


def _directory_grants(view, alive):
    for table in (model.MEMBERS, model.OWNERS, model.MANAGERS):
        yield from (((table.name, *link), True) for link in view.all(table) if alive.issuperset(link))
    for row in view.all(app_roles.ASSIGNMENTS):
        if {row["resourceId"], row["principalId"]} <= alive:
            yield ("app role", row["resourceId"], row["appRoleId"], row["principalId"]), row["id"]
    for row in view.all(roles.ROLE_ASSIGNMENTS):
        if row["principalId"] in alive:
            yield ("entra role", row["directoryScopeId"], row["roleDefinitionId"], row["principalId"]), True
    for row in view.all(federated_credentials.CREDENTIALS):
        if row["_parent"] in alive:
            yield ("federated credential", row["_parent"], row["name"]), row


def _pim(view, now, alive):
    for row in view.all(schedules.SCHEDULES):
        key = row.key
        is_shown = key.principal in alive and (key.plane is not GROUPS or key.scope in alive)
        if is_shown and schedules.current(view, now, row.level, key) is row:
            yield (
                (row.level, key.plane.name, key.scope.lower(), key.role, key.principal),
                (row.period, row.condition),
            )
    for row in view.all(policies.POLICIES):
        untouched = policies.find(Store().primary, row.plane, row.scope, row.role)
        if row.rules != untouched.rules and (row.plane is not GROUPS or row.scope in alive):
            yield ("policy", row.plane.name, row.scope.lower(), row.role), row.rules


def _resources(view):
    # Azure keeps the role assignments of a deleted principal, and so does the census.
    for row in view.all(rbac.ASSIGNMENTS):
        values = row["name"], row["description"], row["condition"]
        yield ("azure role", row["scope"].lower(), row["role"], row["principalId"]), values
    for row in view.all(scopes.RESOURCES):
        name, identity, properties = row["id"].lower(), row.get("identity") or {}, row.get("properties") or {}
        yield from (
            (("attached", name, key.lower()), True) for key in identity.get("userAssignedIdentities") or {}
        )
        if "SystemAssigned" in identity.get("type", ""):
            yield ("attached", name, "system"), identity.get("principalId")
        if "virtualNetworkType" in properties:
            yield (
                ("network", name),
                (properties["virtualNetworkType"], properties.get("virtualNetworkConfiguration")),
            )
        # The properties of a host move with every operation on it.
        yield ("resource", name), properties if "managedidentity" in name else None
        yield from _tags(name, row.get("tags") or {})
