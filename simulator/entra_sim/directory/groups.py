"""Creating and changing groups."""

import re
import struct
import uuid

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import bad_request, denied
from entra_sim.core.http import Json, Response, no_content
from entra_sim.directory import links, model, objects
from entra_sim.directory.kinds import GROUP, MANAGE_ROLES
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import invalid_value
from entra_sim.directory.shapes import MAILBOX

routes = directory_routes()

NICKNAME = re.compile(r'(?:(?![@()\\\[\]";:<>,])[!-~])+')


@routes.post("/groups", needs=GROUP.any_write)
def post_group(call: Call) -> Response:
    return _create(call, call.json())


@routes.patch(*GROUP.paths(), needs=GROUP.any_write)
def patch_group(call: Call) -> Response:
    return objects.upsert(call, GROUP, _create, _update)


def _create(call: Call, body: Json) -> Response:
    bindings = links.take_bindings(call, GROUP, body)
    group = model.new_object(call.tenant, model.GROUP, GROUP.checker(call).creation(GROUP.shape, body))
    group |= {"renewedDateTime": group["createdDateTime"], "securityIdentifier": _security_identifier(group)}
    if group.get("isAssignableToRole"):
        call.require(MANAGE_ROLES)
        if not call.tenant.licensed:
            raise denied("Only companies who have purchased AAD Premium may perform this operation.")
        group["visibility"] = group.get("visibility") or "Private"
    if _is_unified(group):
        mail = f"{group['mailNickname']}@{seed.DOMAIN}"
        group |= {"mail": mail, "proxyAddresses": [f"SMTP:{mail}"]}
        group["visibility"] = group.get("visibility") or "Public"
    _check(call, group, before={})
    links.check_bindings(call, group, bindings)
    model.save(call.tenant, _with_rule_state(group))
    links.bind(call, group, bindings)
    return objects.created(call, GROUP, _with_rule_state(group))


def _update(call: Call, group: Json, body: Json) -> Response:
    bindings = links.take_bindings(call, GROUP, body)
    changes = GROUP.checker(call).update(GROUP.shape, body)
    objects.check_fixed(GROUP.shape, group, changes)
    if group.get("isAssignableToRole"):
        call.require(MANAGE_ROLES)
    wanted = objects.merged(GROUP.shape, group, changes)
    _check_transition(group, wanted, changes)
    _check(call, wanted, before=group)
    links.check_bindings(call, wanted, bindings)
    if changes := objects.surviving(call, GROUP, group, changes):
        model.save(call.tenant, _with_rule_state(objects.merged(GROUP.shape, group, changes)))
    links.bind(call, group, bindings)
    return no_content()


def _check(call: Call, group: Json, before: Json) -> None:
    unified, dynamic = _is_unified(group), _is_dynamic(group)
    if not NICKNAME.fullmatch(group["mailNickname"]):
        raise invalid_value("mailNickname", GROUP.name)
    if group["mailEnabled"] != unified or not (unified or group["securityEnabled"]):
        raise bad_request(
            "Only Microsoft 365 groups and security groups that are not mail-enabled are supported."
        )
    if dynamic and not group.get("membershipRule"):
        raise bad_request("A value is required for property 'membershipRule' of a dynamic group.")
    if not dynamic and group.get("membershipRule") not in (None, before.get("membershipRule")):
        raise bad_request("Property 'membershipRule' needs 'DynamicMembership' in 'groupTypes'.")
    if group.get("visibility") == "HiddenMembership" and not unified:
        raise invalid_value("visibility", GROUP.name)
    if group.get("isAssignableToRole"):
        _check_role_assignable(group)
    namesakes = call.primary.find(model.GROUPS, "mailNickname", group["mailNickname"]) if unified else []
    if any(_is_unified(other) and other["id"] != group["id"] for other in namesakes):
        raise objects.conflict("mailNickname")
    objects.check_unique_name(call, GROUP, group, before)


def _check_role_assignable(group: Json) -> None:
    if not group["securityEnabled"]:
        raise bad_request("SecurityEnabled should be set to true for groups assignable to role.")
    if _is_dynamic(group):
        raise bad_request("Groups assignable to role cannot have dynamic membership.")
    if group.get("visibility") != "Private":
        raise bad_request("Visibility can only be set to Private for groups assignable to role.")


def _check_transition(group: Json, wanted: Json, changes: Json) -> None:
    if _is_unified(group) != _is_unified(wanted):
        raise invalid_value("groupTypes", GROUP.name)
    if (group.get("visibility") == "HiddenMembership") != (wanted.get("visibility") == "HiddenMembership"):
        raise invalid_value("visibility", GROUP.name)
    mailbox = changes.keys() & MAILBOX.keys()
    if mailbox and (not _is_unified(group) or mailbox != changes.keys()):
        raise bad_request("Mailbox settings need a Microsoft 365 group, and a request of their own.")


def _with_rule_state(group: Json) -> Json:
    if _is_dynamic(group) and not group.get("membershipRuleProcessingState"):
        return {**group, "membershipRuleProcessingState": "On"}
    return group


def _is_unified(group: Json) -> bool:
    return "Unified" in group.get("groupTypes", ())


def _is_dynamic(group: Json) -> bool:
    return "DynamicMembership" in group.get("groupTypes", ())


def _security_identifier(group: Json) -> str:
    return "S-1-12-1-" + "-".join(map(str, struct.unpack("<4I", uuid.UUID(group["id"]).bytes_le)))
