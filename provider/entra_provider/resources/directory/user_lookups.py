"""Look-ups of one user and of many."""

from collections.abc import Iterator
from typing import Annotated

from pydantic.alias_generators import to_camel

from entra_provider.azure.needs import Needs
from entra_provider.endpoints.codec import Derived, Wire
from entra_provider.endpoints.directory import USERS
from entra_provider.resources.directory.facts import UserFacts
from entra_provider.resources.directory.lookups import (
    ById,
    DirectoryLookup,
    Found,
    FoundMany,
    ManyInputs,
    ManyLookup,
)
from entra_provider.resources.directory.profile import Profile
from entra_provider.resources.fields import Address, ObjectIds, SearchedName, exactly_one
from entra_provider.values.compare import at
from entra_provider.values.model import Model

KEYS = ("user_principal_name", "mail", "mail_nickname", "employee_id", "object_id")
_WITH_MANAGER = {"expand": "manager($select=id)"}


class GetUserInputs(Model):
    user_principal_name: Address | None = None
    """The sign-in name."""
    mail: Address | None = None
    """The address."""
    mail_nickname: SearchedName | None = None
    """The mail alias."""
    employee_id: SearchedName | None = None
    """The employer's number for the person."""
    object_id: ById = None
    """The id."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, *KEYS)


class GetUserResult(Profile, Found, UserFacts):
    user_principal_name: str
    """The sign-in name."""
    mail: str | None
    """The address."""
    mail_nickname: str | None
    """The mail alias."""
    user_type: str | None
    """`Member` or `Guest`."""
    other_mails: list[str]
    """Further addresses."""
    account_enabled: bool
    """Whether the user can sign in."""
    onpremises_immutable_id: Annotated[str | None, Wire("onPremisesImmutableId")]
    """What ties the user to an account elsewhere."""
    business_phones: list[str]
    """The number at work, if there is one."""
    fax_number: str | None
    """A fax number."""
    cost_center: Annotated[str | None, Wire("employeeOrgData.costCenter")]
    """The cost centre."""
    division: Annotated[str | None, Wire("employeeOrgData.division")]
    """The division."""
    employee_hire_date: str | None
    """The first day of work."""
    age_group: str | None
    """`Adult`, `NotAdult` or `Minor`."""
    consent_provided_for_minor: str | None
    """`Granted`, `Denied` or `NotRequired`."""
    manager_id: Annotated[str | None, Derived((), lambda user: at(user, ("manager", "id")))]
    """The id of the user's manager. `get_users(return_all=True)` does not read it, and gives None."""


class GetUser(DirectoryLookup):
    """Finds a member or a guest."""

    inputs: GetUserInputs
    Outputs = GetUserResult
    permissions = Needs("User.Read.All")
    endpoint = USERS

    @property
    def query(self) -> dict[str, str]:
        return super().query | _WITH_MANAGER


class GetUsersInputs(ManyInputs):
    user_principal_names: list[Address] | None = None
    """Sign-in names."""
    mails: list[Address] | None = None
    """Addresses."""
    mail_nicknames: list[SearchedName] | None = None
    """Mail aliases."""
    employee_ids: list[SearchedName] | None = None
    """The employer's numbers."""
    object_ids: ObjectIds | None = None
    """Ids."""

    def conflicts(self) -> Iterator[str]:
        return self.needs_one_of(*(f"{key}s" for key in KEYS))


class GetUsersResult(FoundMany):
    users: list[GetUserResult]
    """The users, in the order in which they were asked for."""
    object_ids: list[str]
    """Their ids."""
    user_principal_names: list[str]
    """Their sign-in names."""
    mails: list[str]
    """The addresses of those who have one."""
    mail_nicknames: list[str]
    """Their mail aliases."""
    employee_ids: list[str]
    """The employer's numbers of those who have one."""


class GetUsers(ManyLookup):
    """Finds many users, fifteen to a request."""

    inputs: GetUsersInputs
    Outputs = GetUsersResult
    permissions = Needs("User.Read.All")
    collection = USERS
    listed_in = "users"
    by_key_also = _WITH_MANAGER
    keys = {key: to_camel(key) for key in KEYS} | {"object_id": "id"}
