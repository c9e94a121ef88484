import re
from collections.abc import Iterator
from typing import Annotated, Literal

from entra_provider.azure import ids
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection import preflight
from entra_provider.converge.interfaces import ChecksChange, HasCollateral
from entra_provider.converge.ownership.invited import Invited, Invitee, InviteeMemory
from entra_provider.converge.ownership.marker import Match
from entra_provider.converge.resource import Observation, Resource
from entra_provider.endpoints.codec import LOCAL, Wire
from entra_provider.endpoints.directory import USERS
from entra_provider.resources.directory.collateral import TO_NAME_LOST_ACCESS, access_lost_by
from entra_provider.resources.directory.profile import MARKER, Profile, marked, marker_of
from entra_provider.resources.directory.protection import IF_PROTECTED, delete_user
from entra_provider.resources.fields import Address, Name, Url, at_most_one
from entra_provider.resources.graph_entity import GraphEntity, GraphMarker
from entra_provider.resources.markers import created_at
from entra_provider.values.model import AT_CREATE, FIXED, SECRET, Model, Values
from entra_provider.values.protections import strongest_first

UNINVITABLE = re.compile(r'[~!#$%^&*()+=\[\]{}\\/|:"?]|^[.-]|[.-]$')
"""What Graph refuses before the @: https://learn.microsoft.com/graph/api/resources/invitation."""
_DOMAINS = "the tenant's domains"


class InvitationMessage(Model):
    body: str | None = None
    """Your own words for the mail."""
    language: str | None = None
    """The language of Microsoft's standard words, such as `fr-FR`."""
    additional_recipients: Address | None = None
    """One address that gets a copy."""

    def conflicts(self) -> Iterator[str]:
        return at_most_one(self, "body", "language")


class InvitationInputs(Profile):
    user_email_address: Annotated[Address, FIXED, LOCAL]
    """The guest's own address. Graph does not invite one with `+` or most other symbols before the @."""
    redirect_url: Annotated[Url, AT_CREATE, LOCAL]
    """Where the guest lands after accepting."""
    message: Annotated[InvitationMessage | None, AT_CREATE, LOCAL] = None
    """Send the invitation by mail. Without this, none is sent: pass `redeem_url` on yourself."""
    user_display_name: Annotated[Name | None, Wire("displayName")] = None
    """The name that people see."""
    user_type: Annotated[Literal["Guest", "Member"] | None, strongest_first("Guest", "Member")] = None
    """A new invitee is a `Guest`. A `Member` from outside gets a member's default permissions."""

    def cautions(self) -> Iterator[str]:
        address = self.user_email_address
        if found := UNINVITABLE.search(address.partition("@")[0]):
            yield (
                f"Graph refuses to invite {address}, because of the '{found[0]}'. "
                "This works only if that guest is already in the tenant."
            )


class InvitationOutputs(Model):
    user_id: Annotated[str, Wire("id")]
    """The guest's object id."""
    redeem_url: Annotated[str | None, SECRET, LOCAL]
    """The link that accepts the invitation. A guest who was already in the tenant has none."""


def _as_match(user: Json) -> Match:
    return Match(user["id"], marker_of(user), created_at(user))


class GuestAddress(GraphMarker):
    """A guest is found by their address. They get a marker only in a rename that state cannot explain."""

    def name(self, entity: "Invitation") -> str:
        return entity.inputs.user_email_address

    async def matches(self, entity: "Invitation") -> list[Match]:
        users = await USERS.list(
            entity.graph,
            filter=ids.equals(mail=self.name(entity)),
            select="id,userType,externalUserState,createdDateTime",
        )
        external = [
            user for user in users if user.get("userType") == "Guest" or user.get("externalUserState")
        ]
        if users and not external:
            raise preflight.CannotSucceed(
                f"{entity.context.origin.name}: {self.name(entity)} belongs to a member of the tenant, "
                "who cannot be invited. Look the member up with get_user."
            )
        return sorted(map(_as_match, external), key=lambda guest: (guest.created, guest.id))


class Invitation(GraphEntity, Invitee, HasCollateral, ChecksChange):
    """A guest from outside the tenant. One who is there already is reused, and gets no second mail.

    Inviting alone needs only `User.Invite.All` and `User.Read.All`; profile fields and destroy need more.
    """

    inputs: InvitationInputs
    memory: InviteeMemory
    Outputs = InvitationOutputs
    permissions = Needs(
        "User.ReadWrite.All",
        Need("Domain.Read.All", to="tell in the preview that an address is a member's", optional=True),
        IF_PROTECTED,
        *TO_NAME_LOST_ACCESS,
        user_role="User Administrator",
    )
    endpoint = USERS
    ownership = Invited(GuestAddress())
    also_selects = ("createdDateTime", MARKER[0])

    @property
    def key(self) -> str:
        return f"guest:{self.inputs.user_email_address}".lower()

    @property
    def label(self) -> str:
        return f"the guest {self.inputs.user_email_address}"

    @property
    def listed_among(self) -> str | None:
        return None if self.inputs.user_type == "Member" else ids.equals(userType="Guest")

    async def refuse_mistakes(self, before: Values) -> None:
        """A list from HR often has a colleague in it. Only addresses in the tenant's own domains cost a request."""
        domain = self.inputs.user_email_address.rpartition("@")[2].lower()

        async def question(wait: Wait) -> None:
            if domain in await _own_domains(wait):
                await wait.read(lambda: if_readable(self.ownership.marker.matches(self)))

        if not before:
            await preflight.ask(self, question)

    async def observe(self) -> Observation:
        observed = await super().observe()
        if link := self.context.ledger.outputs.get("redeem_url"):  # only the reply to the invitation has it
            observed.outputs["redeem_url"] = link
        return observed

    async def collateral(self) -> str | None:
        return await access_lost_by(self)

    async def remove(self) -> None:
        await delete_user(self)

    def as_match(self, observed: Observation) -> Match:
        return _as_match(observed.raw)

    async def create(self) -> str:
        inputs = self.inputs
        body = {
            "invitedUserEmailAddress": inputs.user_email_address,
            "inviteRedirectUrl": inputs.redirect_url,
            "invitedUserDisplayName": inputs.user_display_name,
            "invitedUserType": inputs.user_type,
            "sendInvitationMessage": inputs.message is not None,
            "invitedUserMessageInfo": _message_info(inputs.message) if inputs.message else None,
        }
        reply = await self.graph.send(
            "POST", "/v1.0/invitations", {k: v for k, v in body.items() if v is not None}
        )
        self.context.ledger.outputs["redeem_url"] = reply.body.get("inviteRedeemUrl")
        return str(reply.body["invitedUser"]["id"])

    def marking(self) -> Resource:
        return _Marking(self.context, self.inputs)


async def _own_domains(wait: Wait) -> set[str]:
    cache, graph = wait.run.cache, wait.resource.graph
    async with wait.run.locks[_DOMAINS]:
        if _DOMAINS not in cache:
            domains = await wait.read(lambda: if_readable(graph.list("/v1.0/domains", select="id")))
            cache[_DOMAINS] = {each["id"].lower() for each in domains or ()}
    return set(cache[_DOMAINS])


def _message_info(message: InvitationMessage) -> Json:
    copies = (
        [{"emailAddress": {"address": message.additional_recipients}}]
        if message.additional_recipients
        else None
    )
    info = {
        "customizedMessageBody": message.body,
        "messageLanguage": message.language,
        "ccRecipients": copies,
    }
    return {name: value for name, value in info.items() if value}


class _Marking(Invitation):
    def desired(self) -> Values:
        return {"marker": self.context.origin.stack_mark}

    async def observe(self) -> Observation:
        return Observation({"marker": marker_of((await super().observe()).raw)})

    async def update(self, observed: Observation, changes: Values) -> None:
        await self.endpoint.patch(self.graph, self.id, marked(changes["marker"]))
