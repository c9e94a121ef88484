"""Inviting guests. An invitation cannot be read back: only its user remains."""

import itertools
import re

from entra_sim import seed
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response
from entra_sim.core.tenant import Mail, Tenant
from entra_sim.core.times import iso
from entra_sim.directory import model, query, shapes
from entra_sim.directory.entity import Entity
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import defaults, merged
from entra_sim.directory.users import USERS

routes = directory_routes()

_INVITATION = Entity("Invitation", shapes.INVITATION)
_ADDRESS = re.compile(r"(?![.-])[\w.'`-]{1,64}(?<![.-])@[\w-]+(\.[\w-]+)+")
_URL = re.compile(r"https?://[^\s/]+\S*", re.IGNORECASE)


@routes.post("/invitations", needs=("User.Invite.All", *USERS.permissions.write))
def invite(call: Call) -> Response:
    values = _INVITATION.checker(call).creation(shapes.INVITATION, call.json())
    given = {name: value for name, value in values.items() if value is not None}
    invitation = merged(shapes.INVITATION, defaults(shapes.INVITATION), given)
    _check(call, invitation)
    address = invitation["invitedUserEmailAddress"]
    user = _existing_guest(call, address)
    if user is None:
        user = new_guest(
            call.tenant, address, invitation["invitedUserDisplayName"], invitation["invitedUserType"]
        )
        model.save(call.tenant, user)
    if invitation["sendInvitationMessage"]:
        _send_mail(call, invitation, user)
    invitation_id = call.tenant.new_id()
    answer = {
        "id": invitation_id,
        **invitation,
        "inviteRedeemUrl": f"{call.origin}/redeem?tenant={seed.TENANT_ID}&user={invitation_id}",
        "status": "Completed" if user["externalUserState"] == "Accepted" else "PendingAcceptance",
        "invitedUser": {"id": user["id"], "userPrincipalName": user["userPrincipalName"]},
    }
    return query.one(call, "invitations", answer, 201)


def new_guest(tenant: Tenant, address: str, name: str | None, user_type: str) -> Json:
    stem = address.replace("@", "_")
    aliases = (f"{stem}{number or ''}#EXT#" for number in itertools.count())
    alias = next(
        alias
        for alias in aliases
        if not tenant.primary.first(USERS.table, "userPrincipalName", f"{alias}@{seed.INITIAL_DOMAIN}")
    )
    properties = {
        "accountEnabled": True,
        "creationType": "Invitation",
        "displayName": name or address.partition("@")[0],
        "externalUserState": "PendingAcceptance",
        "externalUserStateChangeDateTime": iso(tenant.now),
        "mail": address,
        "mailNickname": alias[:64],
        "otherMails": [address],
        "proxyAddresses": [f"SMTP:{address}"],
        "userPrincipalName": f"{alias}@{seed.INITIAL_DOMAIN}",
        "userType": user_type,
    }
    return model.new_object(tenant, model.USER, properties)


def _check(call: Call, invitation: Json) -> None:
    if not _ADDRESS.fullmatch(invitation["invitedUserEmailAddress"]):
        raise ApiError(400, "BadRequest", "The Primary SMTP Address is an invalid value.")
    if not _URL.fullmatch(invitation["inviteRedirectUrl"]):
        raise ApiError(400, "BadRequest", "The invite redirect URL field is invalid.")
    if invitation["resetRedemption"]:
        raise ApiError(400, "BadRequest", "The simulator does not support resetRedemption.")
    if invitation["invitedUserType"] == "Member":
        call.require(*USERS.permissions.write)


def _existing_guest(call: Call, address: str) -> Json | None:
    by_mail = call.primary.first(USERS.table, "proxyAddresses", f"smtp:{address}")
    user = by_mail or call.primary.first(USERS.table, "userPrincipalName", address)
    if user and user.get("creationType") != "Invitation":
        raise ApiError(400, "BadRequest", "Non-external user already exists with the given mail address.")
    return user


def _send_mail(call: Call, invitation: Json, user: Json) -> None:
    info = invitation["invitedUserMessageInfo"]
    copies = (recipient["emailAddress"].get("address") for recipient in info["ccRecipients"])
    call.tenant.mails.append(
        Mail(
            time=call.now,
            to=invitation["invitedUserEmailAddress"],
            cc=tuple(filter(None, copies)),
            message=info["customizedMessageBody"],
            language=info["messageLanguage"],
            user_id=user["id"],
        )
    )
