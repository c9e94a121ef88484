"""Which grants get `protect=True`: those whose removal could lock everybody out, or the one who runs the stack."""

from entra_provider.access.grants import Access, Over, Tenure
from entra_provider.azure.entra_roles import GLOBAL_ADMINISTRATOR
from entra_provider.commands.export.survey import Tenant

_OWN = "the principal that exported it has this access"
_THROUGH_A_GROUP = "the principal that exported it has this access through the group"


class Protection:
    """Each method gives the reason, or None."""

    def __init__(self, tenant: Tenant) -> None:
        self._caller = tenant.caller
        self._callers_groups = tenant.callers_groups
        self._administrators = {each.principal for each in tenant.accesses if _is_global_administrator(each)}

    def of_access(self, access: Access) -> str | None:
        is_standing_member = (access.role, access.tenure) == ("member", Tenure.STANDING)
        if _is_global_administrator(access) or (is_standing_member and access.scope in self._administrators):
            return "it makes a standing Global Administrator"
        return self.of_principal(access.principal)

    def of_principal(self, principal: str) -> str | None:
        """For anything that is given to the principal."""
        if principal == self._caller.object_id:
            return _OWN
        return _THROUGH_A_GROUP if principal in self._callers_groups else None

    def of_entity(self, object_id: str, listed: list[str]) -> str | None:
        """`listed` are its owners and members, whom a delete of its resource would remove."""
        if object_id in self._administrators:
            return "it is a standing Global Administrator"
        if self._caller.object_id in listed or object_id in self._callers_groups:
            return "the principal that exported it is an owner or a member"
        return None

    def of_credential(self, client_id: str) -> str | None:
        return (
            "the principal that exported it may sign in with this"
            if client_id == self._caller.client_id
            else None
        )


def _is_global_administrator(access: Access) -> bool:
    is_the_role = (access.over, access.role) == (Over.ENTRA, GLOBAL_ADMINISTRATOR)
    return is_the_role and access.tenure in (Tenure.STANDING, Tenure.UNKNOWN)
