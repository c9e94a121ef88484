"""Long operations: a write is accepted now and ends later, and the caller polls to learn how."""

from collections.abc import Callable
from dataclasses import dataclass

from entra_sim.arm import evidence, scopes
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.evidence import Duration
from entra_sim.core.http import Json
from entra_sim.core.tenant import Tenant

_FAILURE = {"code": "InternalOperationError", "message": "An internal error occurred. Please retry later."}


@dataclass
class Operation:
    name: str
    resource_id: str
    started: float
    ended: float | None = None
    status: str = "InProgress"
    error: Json | None = None

    def end(self, now: float, status: str, error: Json | None = None) -> None:
        self.ended, self.status, self.error = now, status, error


class _Operations:
    def __init__(self) -> None:
        self.by_name: dict[str, Operation] = {}
        self.latest: dict[str, Operation] = {}  # by resource


def start(call: Call, resource_id: str, takes: Duration, finish: Callable[[Json, bool], None]) -> Operation:
    """When the time is up, `finish` gets the resource as it is then, and whether the operation succeeded."""
    tenant, operations = call.tenant, call.tenant.state(_Operations)
    operation = Operation(tenant.new_id(), resource_id, call.now)
    operations.by_name[operation.name] = operations.latest[resource_id.lower()] = operation
    succeeds = not call.fires(evidence.OPERATION_FAILED)

    def end() -> None:
        if operation.ended is None:
            operation.end(tenant.now, *(("Succeeded", None) if succeeds else ("Failed", _FAILURE)))
            finish(scopes.require(tenant, resource_id), succeeds)

    tenant.at(call.now + tenant.seconds(takes), end)
    return operation


def running(tenant: Tenant, resource_id: str) -> Operation | None:
    operation = tenant.state(_Operations).latest.get(resource_id.lower())
    return operation if operation and operation.ended is None else None


def preempt(tenant: Tenant, row: Json) -> None:
    if operation := running(tenant, row["id"]):
        message = "Operation execution has been preempted by a more recent operation."
        operation.end(tenant.now, "Canceled", {"code": "OperationPreempted", "message": message})


def require(tenant: Tenant, name: str) -> Operation:
    if operation := tenant.state(_Operations).by_name.get(name.lower()):
        return operation
    raise ApiError(404, "NotFound", f"The operation '{name}' was not found.")
