import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from entra_provider.azure import ids
from entra_provider.azure.error_table import ErrorClass, classify, if_readable
from entra_provider.azure.error_table.directory import KEPT_ELSEWHERE
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.spelling import Caseless, parse_time
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import HasCollateral
from entra_provider.converge.ownership.marker import Match
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import LOCAL, Derived, Wire
from entra_provider.endpoints.directory import USERS
from entra_provider.resources.directory.collateral import TO_NAME_LOST_ACCESS, access_lost_by
from entra_provider.resources.directory.facts import UserFacts
from entra_provider.resources.directory.probing import ProbedByName
from entra_provider.resources.directory.profile import MARKER, Profile, marked, marker_of
from entra_provider.resources.directory.protection import IF_PROTECTED, delete_user
from entra_provider.resources.fields import (
    Address,
    ExistingId,
    InstantOrEmpty,
    Name,
    Nickname,
    ObjectIdOrEmpty,
    at_most,
    matching,
)
from entra_provider.resources.graph_entity import GraphMarker
from entra_provider.resources.markers import created_at
from entra_provider.values.model import IN_KEY, SECRET, UNIQUE, MadeFrom, Values
from entra_provider.values.protections import WHILE_FALSE

POLICIES = {
    "disable_password_expiration": "DisablePasswordExpiration",
    "disable_strong_password": "DisableStrongPassword",
}
PASSWORD_PROFILE = {"password": "password", "force_password_change": "forceChangePasswordNextSignIn"}
_PASSWORD_IS_RESET = "it changes, or the user is taken over or resumed"

SignInName = Annotated[
    Address,
    matching(
        r"[A-Za-z0-9'._!#^~-]{1,64}(?<!\.)@.+",
        "a sign-in name: up to 64 of A-Z, a-z, 0-9 and '._!#^~- before the @, the last not a dot",
        Caseless,
    ),
]


def _policy(name: str) -> Derived:
    return Derived(("passwordPolicies",), lambda user: POLICIES[name] in _policies(user))


class UserInputs(Profile):
    user_principal_name: Annotated[SignInName, IN_KEY, UNIQUE]
    """The sign-in name, in one of the tenant's domains."""
    display_name: Name
    """The name that people see."""
    password: Annotated[Annotated[str, at_most(256)] | None, SECRET, LOCAL] = None
    """A new user needs one. It is set again whenever it changes here."""
    force_password_change: Annotated[bool | None, LOCAL] = None
    """Whether the user must choose another password at the next sign-in."""
    disable_password_expiration: Annotated[
        bool | None, _policy("disable_password_expiration"), WHILE_FALSE
    ] = None
    """Exempt the password from expiry."""
    disable_strong_password: Annotated[bool | None, _policy("disable_strong_password"), WHILE_FALSE] = None
    """Exempt the password from the complexity rules."""
    account_enabled: Annotated[bool | None, WHILE_FALSE] = None
    """Whether the user can sign in. A new user can."""
    mail: Address | None = None
    """The user's address. Graph cannot clear it."""
    mail_nickname: Nickname | None = None
    """The mail alias. A new user gets the first part of the sign-in name."""
    other_mails: list[Address] | None = None
    """Further addresses."""
    business_phones: Annotated[list[str], Field(max_length=1)] | None = None
    """One number at work."""
    fax_number: str | None = None
    """A fax number."""
    cost_center: Annotated[str | None, Wire("employeeOrgData.costCenter")] = None
    """The cost centre."""
    division: Annotated[str | None, Wire("employeeOrgData.division")] = None
    """The division."""
    employee_hire_date: InstantOrEmpty | None = None
    """The first day of work, as a date and time with an offset. An empty text clears it."""
    age_group: Literal["Adult", "NotAdult", "Minor", ""] | None = None
    """The user's legal age group. An empty text clears it."""
    consent_provided_for_minor: Literal["Granted", "Denied", "NotRequired", ""] | None = None
    """Whether a parent has consented. An empty text clears it."""
    onpremises_immutable_id: Annotated[str | None, Wire("onPremisesImmutableId")] = None
    """Ties the user to an account elsewhere, which a federated domain needs."""
    manager_id: Annotated[ObjectIdOrEmpty | None, LOCAL] = None
    """The user's manager. An empty text removes the manager."""
    existing_id: ExistingId = None
    """Take over the user with this id, and make none."""

    def conflicts(self) -> Iterator[str]:
        if self.password is None and (self.existing_id is None or self.force_password_change is not None):
            yield "password is required for a new user, and with force_password_change"


class UserOutputs(UserFacts):
    object_id: Annotated[str, Wire("id")]
    """The user's id."""
    user_type: str | None
    """`Member` or `Guest`."""
    mail: str | None
    mail_nickname: Annotated[str, MadeFrom("user_principal_name")]
    account_enabled: bool


class InExtensionAttribute(GraphMarker):
    async def matches(self, entity: "User") -> list[Match]:
        named = ids.equals(userPrincipalName=entity.inputs.user_principal_name)
        users = await USERS.list(entity.graph, filter=named, select=f"id,createdDateTime,{MARKER[0]}")
        return [Match(user["id"], marker_of(user), created_at(user)) for user in users]

    async def create(self, entity: "User", body: Json) -> str:
        if entity.memory.marker:
            try:
                return await super().create(entity, body | marked(entity.memory.marker))
            except ApiError as error:
                if classify(error) is not KEPT_ELSEWHERE:
                    raise
            entity.memory.marker = None
            entity.context.report.warning(
                f"Graph refuses extensionAttribute15, so {entity.label} gets no marker. "
                "If this run is killed, the next one will ask for existing_id."
            )
        return await super().create(entity, body)


class User(ProbedByName, HasCollateral):
    """A member of the tenant. The stack's marker goes into `extensionAttribute15`."""

    inputs: UserInputs
    Outputs = UserOutputs
    permissions = Needs(
        "User.ReadWrite.All",
        Need("User-PasswordProfile.ReadWrite.All", given=("password",), where=_PASSWORD_IS_RESET),
        Need("User Administrator", given=("password",), where=_PASSWORD_IS_RESET),
        IF_PROTECTED,
        *TO_NAME_LOST_ACCESS,
        user_role="User Administrator",
    )
    endpoint = USERS
    ownership = Owned(InExtensionAttribute())
    also_selects = ("lastPasswordChangeDateTime",)
    write_only = tuple(PASSWORD_PROFILE)

    _password_due_after = 0.0

    @property
    def key(self) -> str:
        return f"user:{self.inputs.user_principal_name}".lower()

    @property
    def label(self) -> str:
        return f"the user {self.inputs.user_principal_name}"

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.inputs.manager_id,) if self.inputs.manager_id else ()

    async def collateral(self) -> str | None:
        return await access_lost_by(self)

    async def remove(self) -> None:
        await delete_user(self)

    def desired(self) -> Values:
        return {name: value for name, value in self.inputs.declared().items() if name != "existing_id"}

    def defaults(self) -> Json:
        nickname = re.sub(r"[^A-Za-z0-9._-]", "_", self.inputs.user_principal_name.partition("@")[0])[:64]
        return {"accountEnabled": True, "mailNickname": nickname}

    def encode(self, values: Values, live: Json) -> Json:
        body, desired = super().encode(values, live), self.desired()
        if values.keys() & PASSWORD_PROFILE:
            body["passwordProfile"] = {
                to: desired[name] for name, to in PASSWORD_PROFILE.items() if name in desired
            }
        if values.keys() & POLICIES:
            flags = [flag for name, flag in POLICIES.items() if desired.get(name, flag in _policies(live))]
            body["passwordPolicies"] = ", ".join(flags) or "None"
        return body

    @property
    def listed_among(self) -> str:
        return ""

    async def observe(self) -> Observation:
        observed = await super().observe()
        # A password cannot be read, but the time of its last change can.
        if _password_changed(observed.raw) >= self._password_due_after:
            observed.values |= {name: getattr(self.inputs, name) for name in PASSWORD_PROFILE}
        if self.inputs.manager_id is not None:
            manager = await if_readable(self.graph.get(f"{USERS.url_of(self.id)}/manager", select="id"))
            observed.values["manager_id"] = manager and manager["id"]
        return observed

    async def update(self, observed: Observation, changes: Values) -> None:
        if changes.keys() & PASSWORD_PROFILE and not self._password_due_after:
            self._password_due_after = max(int(self.now), _password_changed(observed.raw) + 0.001)
        if properties := {name: value for name, value in changes.items() if name != "manager_id"}:
            await super().update(observed, properties)
        if changes.get("manager_id") == "":
            await self._remove_manager()
        elif "manager_id" in changes:
            manager = {"@odata.id": f"{self.graph.url}/v1.0/users/{self.inputs.manager_id}"}
            await self.graph.send("PUT", f"{USERS.url_of(self.id)}/manager/$ref", manager)

    async def _remove_manager(self) -> None:
        try:
            await self.graph.send("DELETE", f"{USERS.url_of(self.id)}/manager/$ref")
        except ApiError as error:
            # The reads that follow tell whether there is a manager.
            if classify(error).error_class is not ErrorClass.MISSING:
                raise


def _policies(user: Json) -> list[str]:
    return [flag.strip() for flag in (user.get("passwordPolicies") or "").split(",")]


def _password_changed(user: Json) -> float:
    changed = user.get("lastPasswordChangeDateTime")
    return parse_time(changed).timestamp() if changed else 0
