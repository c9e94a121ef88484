"""Claims mapping policies, and their assignment to service principals."""

import json
import re

from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, not_found
from entra_sim.core.evidence import Behaviour
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.store import View
from entra_sim.directory import model, objects, query, reads
from entra_sim.directory.collection import Collection
from entra_sim.directory.permissions import OWNED_APPS, Permissions
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import Shape, flag, invalid_value, many, moment, text
from entra_sim.directory.service_principals import SERVICE_PRINCIPALS

routes = directory_routes()

ASSIGNED = model.link_table("claimsMappingPolicyAssignments")

_API = "https://learn.microsoft.com/graph/api"
_SHAPE: Shape = {
    "id": text(access="read", filter="yes"),
    "deletedDateTime": moment(access="read"),
    "definition": many(text()),
    "displayName": text(256, required=True, filter="yes"),
    "isOrganizationDefault": flag(default=False),
}
_EVIDENCE = (
    Behaviour(
        "A claims mapping policy has no unique key and no creation time. Its `definition` is JSON as text.",
        "documented",
        f"{_API}/resources/claimsmappingpolicy",
    ),
    Behaviour(
        "A claims mapping policy keeps the text of its `definition`, and refuses one that is no JSON.",
        "guess",
        f"{_API}/resources/claimsmappingpolicy",
    ),
    Behaviour(
        "A service principal has at most one claims mapping policy, as users' scripts assume. A second gets 400.",
        "guess",
        f"{_API}/serviceprincipal-post-claimsmappingpolicies",
    ),
    Behaviour(
        "A claims mapping policy can be deleted while it is assigned, which ends the assignment.",
        "guess",
        f"{_API}/claimsmappingpolicy-delete",
    ),
)
_MANAGE = "Policy.ReadWrite.ApplicationConfiguration"
_MANAGE_PRINCIPALS = ("Application.ReadWrite.All", OWNED_APPS)
_REFERENCE = re.compile(
    r"https://[^/]+/(?:v1\.0|beta)/(?:policies/claimsMappingPolicies|directoryObjects)/([^/]+)", re.IGNORECASE
)


class _Policies(Collection):
    def check(self, call: Call, row: Json, before: Json) -> None:
        try:
            parsed = [json.loads(each) for each in row.get("definition", ())]
        except (ValueError, TypeError, RecursionError):
            parsed = []
        if not (parsed and all(isinstance(each, dict) for each in parsed)):
            raise invalid_value("definition", self.name)


POLICIES = _Policies(
    "ClaimsMappingPolicy",
    _SHAPE,
    path="/policies/claimsMappingPolicies",
    permissions=Permissions(read=("Policy.Read.All", _MANAGE), write=(_MANAGE,)),
    indexes=("displayName",),
    is_directory_object=False,
    evidence=_EVIDENCE,
)


@routes.get(*POLICIES.paths("/appliesTo"), needs=POLICIES.permissions.read)
def list_holders(call: Call) -> Response:
    return reads.mixed_page(
        call, model.sources(call.replica, ASSIGNED, objects.to_read(call, POLICIES)["id"])
    )


@routes.get(*SERVICE_PRINCIPALS.paths("/claimsMappingPolicies"), needs=_MANAGE_PRINCIPALS)
def list_assigned(call: Call) -> Response:
    call.require(*POLICIES.permissions.read)
    principal = objects.to_read(call, SERVICE_PRINCIPALS)
    return query.listing(call, POLICIES, POLICIES.path[1:], _policies_of(call.replica, principal))


@routes.post(*SERVICE_PRINCIPALS.paths("/claimsMappingPolicies/$ref"), needs=_MANAGE_PRINCIPALS)
def assign(call: Call) -> Response:
    call.require(*POLICIES.permissions.read)
    principal, url = objects.to_change(call, SERVICE_PRINCIPALS), call.json().get("@odata.id")
    if not (match := _REFERENCE.fullmatch(str(url))):
        raise ApiError(400, "BadRequest", f"The value of 'odata.id' is not a valid object URL: {url!r}.")
    policy_id = _existing(call, match[1])
    assigned = [each["id"] for each in _policies_of(call.primary, principal)]
    if policy_id in assigned:
        raise bad_request(
            "One or more added object references already exist for the following modified properties: 'policies'."
        )
    if assigned:
        raise bad_request("A service principal can have only one claims mapping policy.")
    model.link(call.tenant, ASSIGNED, principal["id"], policy_id)
    return no_content()


@routes.delete(*SERVICE_PRINCIPALS.paths("/claimsMappingPolicies/{policy}/$ref"), needs=_MANAGE_PRINCIPALS)
def unassign(call: Call) -> Response:
    call.require(*POLICIES.permissions.read)
    principal = objects.to_change(call, SERVICE_PRINCIPALS)
    policy_id = _existing(call, call.params["policy"])
    if not model.is_linked(call.primary, ASSIGNED, principal["id"], policy_id):
        raise bad_request(
            "One or more removed object references do not exist for the following modified properties: 'policies'."
        )
    model.unlink(call.tenant, ASSIGNED, principal["id"], policy_id)
    return no_content()


def _existing(call: Call, policy_id: str) -> str:
    if not all(view.get(POLICIES.table, policy_id.lower()) for view in (call.replica, call.primary)):
        raise not_found(policy_id)
    return policy_id.lower()


def _policies_of(view: View, principal: Json) -> list[Json]:
    linked = (
        view.get(POLICIES.table, each.target) for each in view.find(ASSIGNED, "source", principal["id"])
    )
    return [policy for policy in linked if policy]
