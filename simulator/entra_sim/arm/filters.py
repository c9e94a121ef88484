"""The `$filter` of lists under `Microsoft.Authorization`, which all filter by scope, role and principal."""

from collections.abc import Collection
from functools import cache, partial

from entra_sim.arm import rbac, scopes
from entra_sim.core import odata
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError


class GrantFilter:
    """Without `atScope()`, a list includes what is at its scope, above it and below it."""

    def __init__(self, call: Call, scope: str, terms: Collection[str]) -> None:
        """`terms` are the fields and functions that this list supports, in lower case."""
        self._call = call
        self._scope = scope
        self._terms = terms_of(call, terms)
        self.is_related = cache(partial(scopes.related, call.tenant, scope))
        self.principal = self._terms.get("principalid")
        self.is_callers_own = "astarget" in self._terms

    def matches(self, scope: str, role: str, principal_id: str) -> bool:
        if not self.is_related(scope):
            return False
        return all(
            self._matches_term(term, value, scope, role, principal_id) for term, value in self._terms.items()
        )

    def through_group(self, principal_id: str) -> bool:
        """Whether a matching row is there only because the principal asked about is in that group."""
        return self._terms.get("assignedto", principal_id) != principal_id

    def _matches_term(self, term: str, value: str, scope: str, role: str, principal_id: str) -> bool:
        call = self._call
        match term:
            case "atscope":
                return scope.lower() in scopes.lineage(call.tenant, self._scope)
            case "principalid":
                return principal_id == value
            case "roledefinitionid":
                return role == value.rpartition("/")[2]
            case _:  # assignedTo('id') and asTarget()
                return principal_id in rbac.with_groups(call.replica, value or call.caller.object_id)


def terms_of(call: Call, supported: Collection[str]) -> dict[str, str]:
    """Reads equalities and functions joined by `and`, as {field or function: its value}, in lower case."""
    text = call.query.get("$filter")
    terms = _conjuncts(odata.parse(text)) if text else {}
    if not terms.keys() <= set(supported):
        message = f"The filter '{text}' is not supported. Supported terms: {', '.join(supported)}."
        raise ApiError(400, "UnsupportedQuery", message)
    return terms


def _conjuncts(node: odata.Filter) -> dict[str, str]:
    if isinstance(node, odata.Clause):
        term = node.field.lower() if node.op == "eq" else node.op
        return {term: str(node.values[0]).lower() if node.values else ""}
    if node.op != "and":
        return {node.op: ""}
    return {term: value for part in node.parts for term, value in _conjuncts(part).items()}
