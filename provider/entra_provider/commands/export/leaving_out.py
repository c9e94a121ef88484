"""Why something that the tenant has is not put into the program. Each reason is a sentence for the report."""

from entra_provider.access.grants import Access, Over, Tenure
from entra_provider.azure import entra_roles
from entra_provider.azure.transport import Json
from entra_provider.commands.export.selection import Selection
from entra_provider.inventory.directory import PRINCIPALS, SERVICE_PRINCIPAL, Directory
from entra_provider.inventory.entities import Listed
from entra_provider.resources.directory.permission_names import DEFAULT_ACCESS

SHORTEST_REST_S = 3600
"""`up` refuses a new schedule whose end has passed, so one that ends sooner than this would only break the program."""

MADE_BY_A_STACK = (
    "A Pulumi stack made it, and two stacks would undo each other. --include-managed exports it."
)
DISABLED_SUBSCRIPTION = "The subscription is disabled, so Azure would refuse to adopt anything in it."
HELD_TWICE = "The principal has this access twice, and a resource can stand for only one of the two."
UNKNOWN_TENURE = (
    "PIM did not confirm that it is standing access, and a copy of an activation would make that permanent. "
    "Close the other gaps, if there are any, and run the command again."
)
_BY_TENURE = {
    Tenure.ACTIVATED: "It is an activation, which ends by itself.",
    Tenure.INHERITED: "It is inherited, from a scope that was not exported or from a group.",
}


def why_not_entity(entity: Listed, directory: Directory, selection: Selection) -> str | None:
    principal_type = entity.raw.get("servicePrincipalType") or "Application"
    if entity.id in directory.microsofts:
        return "It is Microsoft's own."
    if principal_type == "ManagedIdentity":
        return (
            "It is the service principal of a managed identity, which Azure keeps. Its grants are exported."
        )
    if principal_type != "Application":
        return (
            "It is a legacy or social service principal, which has no application. Its grants are exported."
        )
    if entity.is_synchronised:
        return "It is synchronised from on-premises, and changed only there. Its grants are exported."
    if entity.raw.get("mailEnabled") and "Unified" not in (entity.raw.get("groupTypes") or ()):
        return "Exchange manages it, and Graph cannot change it. Its grants are exported."
    return MADE_BY_A_STACK if entity.has_marker and not selection.with_marked else None


def why_not_principal(principal: str, directory: Directory) -> str | None:
    if principal in directory.absent:
        return "Its principal was deleted, or is in another tenant."
    if principal in directory.microsofts:
        return "Its principal is one of Microsoft's own services, which may need it."
    if (found := directory.objects.get(principal)) and found.type not in PRINCIPALS:
        return "Its principal is not a user, a group or a service principal."
    return None


def why_not_access(access: Access, directory: Directory, now: float) -> str | None:
    if why := _BY_TENURE.get(access.tenure) or why_not_principal(access.principal, directory):
        return why
    if access.end and access.end.timestamp() < now + SHORTEST_REST_S:
        return "It ends within the hour."
    if access.over is Over.ENTRA and access.role in entra_roles.IMPLICIT:
        return "Entra gives this role by itself, and nobody can assign it."
    if access.over is Over.ENTRA and access.scope.rpartition("/")[2] in directory.absent:
        return "The unit or application that it is limited to was deleted."
    return None


def why_not_app_role(access: Access, offered: list[Json], directory: Directory) -> str | None:
    """Graph keeps such an assignment, and would refuse the request by which the stack adopts it."""
    holder = directory.objects.get(access.principal)
    member_type = holder and ("Application" if holder.type == SERVICE_PRINCIPAL else "User")
    is_offered = any(
        role["id"] == access.role and role["isEnabled"] and member_type in (None, *role["allowedMemberTypes"])
        for role in offered
    )
    if is_offered or access.role == DEFAULT_ACCESS:
        return None
    return "The application has removed or disabled the role, or no longer offers it to such a principal."
