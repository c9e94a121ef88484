"""Groups, with the rules for their properties, members and owners."""

import re
import struct
import uuid
from collections.abc import Callable, Container

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, bad_request, denied
from entra_sim.core.evidence import Behaviour, Fault
from entra_sim.core.http import Json, Response
from entra_sim.directory import faults, licenses, links, model, objects, query, reads, shapes
from entra_sim.directory.collection import Collection, Relationship, collection_of
from entra_sim.directory.permissions import MANAGE_ROLES, READ_ALL, READ_HIDDEN, Permissions
from entra_sim.directory.schema import invalid_value
from entra_sim.directory.shapes import MAILBOX

NICKNAME = re.compile(r'(?:(?![@()\\\[\]";:<>,])[!-~])+')

_COPY_TYPES = ("universalsecuritygroup", "universaldistributiongroup", "universalmailenabledsecuritygroup")

_API = "https://learn.microsoft.com/graph/api"

UNIQUE_NAME_REFUSED = Fault(
    "role_assignable_refuses_unique_name",
    "A role-assignable group takes no `uniqueName`: an upsert gets 403, and any other write of it gets 400.",
    "reported",
    "microsoftgraph/msgraph-bicep-types#54",
    hostile=1.0,
)
_EVIDENCE = (
    UNIQUE_NAME_REFUSED,
    Behaviour(
        "Only beta has `writebackConfiguration`. A security group is written back only as a security group.",
        "documented",
        f"{_API}/resources/groupwritebackconfiguration?view=graph-rest-beta",
    ),
    Behaviour(
        "`Group.Create` allows a POST of a group, and neither an upsert nor a read.",
        "documented",
        "https://github.com/microsoftgraph/microsoft-graph-devx-content/blob/dev/permissions/new/permissions.json",
    ),
    Behaviour(
        "With `Group.Create`, an application can change and delete the groups that it owns, and no others.",
        "peer source",
        "https://github.com/hashicorp/terraform-provider-azuread/blob/main/docs/resources/group.md",
    ),
    Behaviour(
        "Reading a group's hidden membership needs `Member.Read.Hidden`. The status, 403, is a guess.",
        "documented",
        f"{_API}/group-list-members",
    ),
)


class _Members(Relationship):
    def accepts(self, source: Json, target: Json) -> bool:
        if _is_unified(source):
            return bool(target["@odata.type"] == model.USER)
        if target["@odata.type"] == model.GROUP:
            return not _is_unified(target)
        return super().accepts(source, target)

    def source_error(self, call: Call, error: ApiError) -> ApiError:
        if error.status == 404 and call.replica.lacked:
            return bad_request(
                "The source resource object or one of the objects being referenced don't exist."
            )
        return error

    def check_read(self, call: Call, source: Json) -> None:
        if source.get("visibility") == "HiddenMembership":
            call.require(READ_HIDDEN)

    def check_write(self, call: Call, source: Json) -> None:
        _require_role_management(call, source)
        if _is_dynamic(source):
            raise denied()

    def check_add(self, call: Call, source: Json, target: Json) -> None:
        if source.get("isAssignableToRole") and target["@odata.type"] == model.GROUP:
            raise bad_request("Nesting is currently not supported for groups that can be assigned to a role.")
        if links.is_another_service_principal(call, target):
            call.require(*collection_of(target).permissions.write)


class _Owners(links.Owners):
    def check_write(self, call: Call, source: Json) -> None:
        _require_role_management(call, source)

    def check_remove(self, call: Call, source: Json, target: Json) -> None:
        """Service principals count as owners only of a role-assignable group."""
        owners = model.targets(call.primary, self.table, source["id"])
        counted = [
            row for row in owners if source.get("isAssignableToRole") or row["@odata.type"] == model.USER
        ]
        if [row["id"] for row in counted] == [target["id"]]:
            raise bad_request("The group must have at least one owner, hence this owner cannot be removed.")


class _Groups(Collection):
    def build(self, call: Call, values: Json) -> Json:
        if _is_upsert(call):
            call.require(*self.permissions.write)
        group = model.new_object(call.tenant, self.odata_type, values)
        group |= {
            "renewedDateTime": group["createdDateTime"],
            "securityIdentifier": _security_identifier(group),
        }
        if group.get("isAssignableToRole"):
            call.require(MANAGE_ROLES)
            if not call.tenant.licensed:
                raise denied("Only companies who have purchased AAD Premium may perform this operation.")
            group["visibility"] = group.get("visibility") or "Private"
        if _is_unified(group):
            mail = f"{group['mailNickname']}@{seed.DOMAIN}"
            group |= {"mail": mail, "proxyAddresses": [f"SMTP:{mail}"]}
            group["visibility"] = group.get("visibility") or "Public"
        return group

    def apply(self, call: Call, row: Json, changes: Json) -> Json:
        _require_role_management(call, row)
        wanted = super().apply(call, row, changes)
        _check_transition(row, wanted, changes)
        return wanted

    def check(self, call: Call, row: Json, before: Json) -> None:
        _check_properties(row, before)
        _check_takes_unique_name(call, row, before)
        same_nickname = (
            call.primary.find(self.table, "mailNickname", row["mailNickname"]) if _is_unified(row) else []
        )
        if any(_is_unified(other) and other["id"] != row["id"] for other in same_nickname):
            raise objects.conflict("mailNickname")
        objects.check_unique_name(call, self, row, before)

    def save(self, call: Call, row: Json, before: Json) -> Json:
        if _is_dynamic(row) and not row.get("membershipRuleProcessingState"):
            row = {**row, "membershipRuleProcessingState": "On"}
        return super().save(call, row, before)

    def check_delete(self, call: Call, row: Json) -> None:
        if not model.is_linked(call.replica, model.OWNERS, row["id"], call.caller.object_id):
            call.require("Group.ReadWrite.All")
        _require_role_management(call, row)
        licenses.check_delete_of_group(call, row)

    def computed(self, wanted: Container[str]) -> Callable[[Call, Json], Json] | None:
        return licenses.of_group if "assignedLicenses" in wanted else None

    def check_purge(self, call: Call) -> None:
        if call.fires(faults.GROUP_PURGE_DENIED):
            raise denied()


GROUPS = _Groups(
    "Group",
    shapes.GROUP,
    path="/groups",
    permissions=Permissions(
        read=(
            "Group.ReadWrite.All",
            "Group.Read.All",
            "GroupMember.Read.All",
            "GroupMember.ReadWrite.All",
            *READ_ALL,
        ),
        write=("Group.ReadWrite.All", "Directory.ReadWrite.All"),
        write_owned=("Group.Create",),
        others=(READ_HIDDEN,),
    ),
    indexes=("uniqueName", "displayName", "mailNickname"),
    keys=("uniqueName",),
    links={
        "members": _Members(
            model.MEMBERS,
            targets=(model.USER, model.GROUP, model.SERVICE_PRINCIPAL),
            write=("GroupMember.ReadWrite.All",),
            omitted_on_v1=(model.SERVICE_PRINCIPAL,),
        ),
        "owners": _Owners(omitted_on_v1=(model.SERVICE_PRINCIPAL,)),
    },
    evidence=_EVIDENCE,
)
routes = licenses.routes_of(GROUPS)


@routes.get(*GROUPS.paths("/transitiveMembers"), needs=GROUPS.permissions.read)
def list_transitive_members(call: Call) -> Response:
    view, found = query.list_view(call), dict[str, Json]()
    pending = [objects.to_read(call, GROUPS)]
    GROUPS.links["members"].check_read(call, pending[0])
    while pending:
        members = model.targets(view, model.MEMBERS, pending.pop()["id"])
        pending += [row for row in members if row["id"] not in found and row["@odata.type"] == model.GROUP]
        found.update((row["id"], row) for row in members)
    return reads.mixed_page(call, query.keep(reads.link_filter(call), list(found.values())))


def _require_role_management(call: Call, group: Json) -> None:
    if group.get("isAssignableToRole"):
        call.require(MANAGE_ROLES)


def _is_upsert(call: Call) -> bool:
    return call.request.method == "PATCH" and objects.wants_creation(call)


def _check_takes_unique_name(call: Call, group: Json, before: Json) -> None:
    is_set = group.get("isAssignableToRole") and group.get("uniqueName") != before.get("uniqueName")
    if is_set and call.fires(UNIQUE_NAME_REFUSED):
        message = "Value for ArmUniqueName cannot be updated for groups assignable to role."
        raise denied() if _is_upsert(call) else bad_request(message)


def _check_properties(group: Json, before: Json) -> None:
    unified, dynamic = _is_unified(group), _is_dynamic(group)
    if not NICKNAME.fullmatch(group["mailNickname"]):
        raise invalid_value("mailNickname", GROUPS.name)
    if group["mailEnabled"] != unified or not (unified or group["securityEnabled"]):
        raise bad_request(
            "Only Microsoft 365 groups and security groups that are not mail-enabled are supported."
        )
    if dynamic and not group.get("membershipRule"):
        raise bad_request("A value is required for property 'membershipRule' of a dynamic group.")
    if not dynamic and group.get("membershipRule") not in (None, before.get("membershipRule")):
        raise bad_request("Property 'membershipRule' needs 'DynamicMembership' in 'groupTypes'.")
    if group.get("visibility") == "HiddenMembership" and not unified:
        raise invalid_value("visibility", GROUPS.name)
    copy_type = (group.get("writebackConfiguration") or {}).get("onPremisesGroupType")
    if copy_type and copy_type.lower() not in _COPY_TYPES[: None if unified else 1]:
        raise invalid_value("onPremisesGroupType", GROUPS.name)
    if group.get("isAssignableToRole"):
        _check_role_assignable(group)


def _check_role_assignable(group: Json) -> None:
    if not group["securityEnabled"]:
        raise bad_request("SecurityEnabled should be set to true for groups assignable to role.")
    if _is_dynamic(group):
        raise bad_request("Groups assignable to role cannot have dynamic membership.")
    if group.get("visibility") != "Private":
        raise bad_request("Visibility can only be set to Private for groups assignable to role.")


def _check_transition(group: Json, wanted: Json, changes: Json) -> None:
    if _is_unified(group) != _is_unified(wanted):
        raise invalid_value("groupTypes", GROUPS.name)
    if (group.get("visibility") == "HiddenMembership") != (wanted.get("visibility") == "HiddenMembership"):
        raise invalid_value("visibility", GROUPS.name)
    mailbox = changes.keys() & MAILBOX.keys()
    if mailbox and (not _is_unified(group) or mailbox != changes.keys()):
        raise bad_request("Mailbox settings need a Microsoft 365 group, and a request of their own.")


def _is_unified(group: Json) -> bool:
    return "Unified" in group.get("groupTypes", ())


def _is_dynamic(group: Json) -> bool:
    return "DynamicMembership" in group.get("groupTypes", ())


def _security_identifier(group: Json) -> str:
    return "S-1-12-1-" + "-".join(map(str, struct.unpack("<4I", uuid.UUID(group["id"]).bytes_le)))
