"""Whom a policy can lock out. Graph checks only that a block of all users excludes something, and the portal's
warning is the portal's own.

We cannot know where a person will be, or on which device. So a policy counts even if it is limited to some
locations, platforms or devices.
"""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from entra_provider.azure import ids
from entra_provider.azure.entra_roles import GLOBAL_ADMINISTRATOR
from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.tokens import Caller
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.endpoints.directory import GROUPS, USERS
from entra_provider.endpoints.graph import LARGEST_PAGE
from entra_provider.resources.conditional_access.conditions import PolicyConditions
from entra_provider.resources.conditional_access.fields import ADMIN_PORTALS, ALL, OWN_SERVICE_PRINCIPALS
from entra_provider.resources.conditional_access.policy_inputs import (
    ENABLED,
    ConditionalAccessPolicyInputs,
    Party,
)
from entra_provider.values.model import NotKnownYet

_AZURE_MANAGEMENT = "797f4846-ba00-4fd7-ba43-dac1f8f63013"
_GRAPH = "00000003-0000-0000-c000-000000000000"
_NEEDED_TO_UNDO_IT = (ALL, ADMIN_PORTALS, _AZURE_MANAGEMENT, _GRAPH)
_MODERN_CLIENTS = ("all", "browser", "mobileAppsAndDesktopClients")
_ONLY_UNUSUAL_SIGN_INS = (
    "sign_in_risk_levels",
    "user_risk_levels",
    "service_principal_risk_levels",
    "insider_risk_levels",
    "authentication_flow_transfer_methods",
)
_EXCLUDE_EMERGENCY_ACCOUNTS = (
    "Put the group of your emergency accounts into conditions.users.excluded_groups."
)


@dataclass(frozen=True)
class Lockout:
    party: Party
    what: str
    """The words after "it would"."""
    cure: str
    groups: tuple[str, ...] = ()
    """Excluded groups. One more member could lift the lock-out, and a read may not show that member yet."""
    members: tuple[str, ...] = ()
    """Which members would: the account, and the groups that it is in. Empty if any would."""

    def __str__(self) -> str:
        return f'it would {self.what}. {self.cure} If that is meant, set allow_lockout_of=["{self.party}"].'


@dataclass
class Directory:
    """What only the tenant can tell. Without a connection, each question raises `NotKnownYet`."""

    graph: Api | None = None
    _groups: dict[str, set[str]] = field(default_factory=dict)

    @property
    def _graph(self) -> Api:
        if self.graph is None:
            raise NotKnownYet
        return self.graph

    async def caller(self) -> Caller:
        return await self._graph.caller()

    async def groups_of(self, user_id: str) -> set[str]:
        """At any depth. A user whom the replica lacks is in none."""
        if user_id == NOT_KNOWN_ID:
            raise NotKnownYet
        if user_id not in self._groups:
            self._groups[user_id] = set()
            path = f"{USERS.url_of(user_id)}/transitiveMemberOf"
            with _unless_missing():
                self._groups[user_id] = {
                    row["id"] for row in await self._graph.list(path, select="id", top=LARGEST_PAGE)
                }
        return self._groups[user_id]

    async def has_somebody(self, user_ids: Iterable[str], group_ids: Iterable[str]) -> bool:
        """Whether one of these users, or of these groups' members, exists and is enabled. True if we may not ask."""
        try:
            for user_id in user_ids:
                with _unless_missing():
                    if (await USERS.get(self._graph, user_id, "accountEnabled")).get(
                        "accountEnabled"
                    ) is not False:
                        return True
            for group_id in group_ids:
                with _unless_missing():
                    path = f"{GROUPS.url_of(group_id)}/transitiveMembers"
                    members = await self._graph.list(path, select="id,accountEnabled", top=LARGEST_PAGE)
                    if any(_is_user(each) and each.get("accountEnabled") is not False for each in members):
                        return True
        except ApiError as error:
            if error.status != 403:
                raise
            return True
        return False


def _is_user(raw: Json) -> bool:
    return raw.get("@odata.type") == "#microsoft.graph.user"


@contextlib.contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if classify(error).error_class is not ErrorClass.MISSING:
            raise


def can_stop_administrators(policy: ConditionalAccessPolicyInputs) -> bool:
    """Whether it is enforced, makes a demand, and covers the portals or the APIs through which it could be undone."""
    conditions = policy.conditions
    return (
        policy.state == ENABLED
        and policy.grant_controls is not None
        and any(each in _NEEDED_TO_UNDO_IT for each in conditions.applications.included_applications or ())
        and any(each in _MODERN_CLIENTS for each in conditions.client_app_types)
    )


async def lockout_by(
    policy: ConditionalAccessPolicyInputs, directory: Directory, *, ignoring: Collection[Party] = ()
) -> Lockout | None:
    """The first that is certain and not allowed. A question that needs a value which is not known yet is skipped."""
    questions: list[tuple[Party, Callable[[], Awaitable[Lockout | None]]]] = []
    with contextlib.suppress(NotKnownYet):
        if not can_stop_administrators(policy):
            return None
        ignoring = [*ignoring, *(policy.allow_lockout_of or ())]
        conditions = policy.conditions
        with contextlib.suppress(NotKnownYet):
            if "block" in policy.built_in_controls and not any(
                getattr(conditions, name) for name in _ONLY_UNUSUAL_SIGN_INS
            ):
                questions += [
                    ("everybody", partial(_of_everybody, conditions, directory)),
                    ("deployer", partial(_of_deployer, conditions, directory)),
                ]
        for account in policy.emergency_accounts or ():
            questions.append(
                ("emergency_accounts", partial(_of_emergency_account, policy, directory, account))
            )
    for party, question in questions:
        with contextlib.suppress(NotKnownYet):
            if party not in ignoring and (found := await question()):
                return found
    return None


def _ids(listed: list[str] | None) -> list[str]:
    """Without keywords."""
    return [str(each) for each in listed or () if ids.is_guid(each)]


def _known(*lists: list[str] | None) -> list[str]:
    found = [each for listed in lists for each in _ids(listed)]
    if NOT_KNOWN_ID in found:
        raise NotKnownYet
    return found


async def _of_everybody(conditions: PolicyConditions, directory: Directory) -> Lockout | None:
    users = conditions.users
    if ALL not in (users.included_users or ()) or users.excluded_roles:
        return None
    people, groups = _known(users.excluded_users), _known(users.excluded_groups)
    if not (people or groups):
        return Lockout("everybody", "block every member of the tenant", _EXCLUDE_EMERGENCY_ACCOUNTS)
    if await directory.has_somebody(people, groups):
        return None
    what = "block every member of the tenant, since what it excludes is deleted, disabled or an empty group"
    return Lockout("everybody", what, "Exclude an account that can sign in.", (*groups, *people))


async def _of_deployer(conditions: PolicyConditions, directory: Directory) -> Lockout | None:
    caller = await directory.caller()
    if caller.is_user:
        groups = await _groups_if_covered(conditions, directory, caller.object_id, caller.role_ids)
        if groups is None:
            return None
        what = f"be able to block {caller.name or caller.object_id}, who is signed in to deploy it"
        excluded = tuple(_ids(conditions.users.excluded_groups))
        return Lockout("deployer", what, "Exclude that user.", excluded, (caller.object_id, *groups))
    workloads = conditions.client_applications
    if not workloads or caller.object_id in _known(workloads.excluded_service_principals):
        return None
    if any(
        each in (caller.object_id, OWN_SERVICE_PRINCIPALS)
        for each in workloads.included_service_principals or ()
    ):
        what = f"be able to block the service principal that deploys it, {caller.name or caller.object_id}"
        return Lockout("deployer", what, f"Put {caller.object_id} into excluded_service_principals.")
    return None


async def _of_emergency_account(
    policy: ConditionalAccessPolicyInputs, directory: Directory, account: str
) -> Lockout | None:
    assert policy.grant_controls
    if not policy.grant_controls.demands:
        return None
    groups = await _groups_if_covered(policy.conditions, directory, account, [GLOBAL_ADMINISTRATOR])
    if groups is None:
        return None
    who = "a new emergency account" if account == NOT_KNOWN_ID else f"the emergency account {account}"
    excluded = tuple(_ids(policy.conditions.users.excluded_groups))
    what = f"apply to {who}" + ", which is in none of the excluded groups" * bool(excluded)
    return Lockout("emergency_accounts", what, _EXCLUDE_EMERGENCY_ACCOUNTS, excluded, (account, *groups))


async def _groups_if_covered(
    conditions: PolicyConditions, directory: Directory, user_id: str, roles: Collection[str]
) -> set[str] | None:
    """None if the policy does not apply to the user. Otherwise their groups, where those had to be read."""
    users = conditions.users
    people, excluded_groups = _known(users.excluded_users), _known(users.excluded_groups)
    if user_id in people or any(role in roles for role in _known(users.excluded_roles)):
        return None
    if people and user_id == NOT_KNOWN_ID:
        raise NotKnownYet
    named = [each for each in users.included_users or () if each != NOT_KNOWN_ID]
    is_included = (
        ALL in named or user_id in named or any(role in roles for role in _ids(users.included_roles))
    )
    needs_groups = excluded_groups if is_included else users.included_groups
    groups = await directory.groups_of(user_id) if needs_groups else set()
    is_included = is_included or not groups.isdisjoint(_ids(users.included_groups))
    return groups if is_included and groups.isdisjoint(excluded_groups) else None
