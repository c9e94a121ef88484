import re
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

import pulumi

from pulumi_entra import _emergency
from pulumi_entra._components.arguments import by_label, require_flags, require_object_ids
from pulumi_entra._components.base import Component, Mistake
from pulumi_entra._components.groups import exclusive_lists
from pulumi_entra._generated import DirectoryRoleAssignment, Group, User

_INITIAL_DOMAIN = re.compile(r".*\.(onmicrosoft\.(com|us)|partner\.onmschina\.cn)", re.IGNORECASE)
_EXAMPLE = '{"one": {"user_principal_name": "emergency1@contoso.onmicrosoft.com", "password": ...}}'


class EmergencyAccount(TypedDict):
    user_principal_name: pulumi.Input[str]
    """In the tenant's initial domain, which cannot be federated: `name@contoso.onmicrosoft.com`."""
    password: NotRequired[pulumi.Input[str]]
    """A new account needs one. It never expires."""
    display_name: NotRequired[pulumi.Input[str]]
    """By default "Emergency access" and the account's label. An existing account needs it."""
    existing_id: NotRequired[pulumi.Input[str]]
    """Take over the user with this id, and make none."""


class EmergencyAccess(Component):
    """The accounts with which you get back in: cloud-only, with standing Global Administrator, in a group of their own.

    Every `ConditionalAccessPolicy` of the program is checked against them, and stops the preview if it can keep one
    out. So declare this before any policy, and exclude its `group_id`. All of it has `protect=True`, unless `opts`
    says `protect=False`.
    """

    group: Group
    """The group that policies exclude. It is role-assignable, so only a privileged administrator can add to it."""
    group_id: pulumi.Output[str]
    """The group's id."""
    users: dict[str, User]
    """The accounts, by label."""
    account_ids: list[pulumi.Output[str]]
    """Their ids, for the `emergency_accounts` of another stack's policies."""

    def __init__(
        self,
        resource_name: str,
        *,
        accounts: Mapping[str, EmergencyAccount],
        display_name: pulumi.Input[str] | None = None,
        exclusive: bool = True,
        existing_id: pulumi.Input[str] | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        """Declares the accounts, their roles and their group.

        :param accounts: By a label of your choice. Microsoft advises two or more.
        :param display_name: The group's name; by default "Emergency access", or the name that an existing group has.
        :param exclusive: Remove every other member, owner and eligibility of the group, since each is a way
            around the policies.
        :param existing_id: Take over the group with this id, and make none.
        """
        protected = pulumi.ResourceOptions.merge(pulumi.ResourceOptions(protect=True), opts)
        super().__init__("EmergencyAccess", resource_name, protected)
        with self._checking():
            require_flags(exclusive=exclusive)
            require_object_ids(existing_id=existing_id)
            given = _checked(accounts)
            names = {
                label: self._once_known(_cloud_only, account["user_principal_name"])
                for label, account in given.items()
            }
        if len(given) == 1:
            pulumi.log.warn(
                "With one emergency account, losing its credential is a lock-out. Add a second.", self
            )

        self.users = {label: self._user(label, account, names[label]) for label, account in given.items()}
        provider = next(iter(self.users.values()))._provider_name
        with self._checking():
            if policy := _emergency.policy_declared_with(provider):
                raise Mistake(
                    f"{policy} was declared first, and would not be checked against it. Move this up."
                )
        is_new = existing_id is None
        members = [user.object_id for user in self.users.values()]
        lists: dict[str, Any] = exclusive_lists(exclusive) | {"members": members}
        self.group = Group(
            resource_name,
            display_name="Emergency access" if display_name is None and is_new else display_name,
            security_enabled=True,
            assignable_to_role=is_new or None,
            existing_id=existing_id,
            **lists,
            opts=self._inside(),
        )
        self.group_id = self.group.object_id
        self.account_ids = [self._with_role(label, user) for label, user in self.users.items()]
        _emergency.declare(provider, self.account_ids)
        self.register_outputs({"group_id": self.group_id, "account_ids": self.account_ids})

    def _user(self, label: str, account: EmergencyAccount, sign_in_name: pulumi.Input[str]) -> User:
        return User(
            self._child(label),
            user_principal_name=sign_in_name,
            display_name=account.get("display_name", f"Emergency access {label}"),
            password=account.get("password"),
            account_enabled=True,
            disable_password_expiration=True,
            existing_id=account.get("existing_id"),
            opts=self._inside(),
        )

    def _with_role(self, label: str, user: User) -> pulumi.Output[str]:
        """The account's id, once it has the role and is in the group."""
        # Given to each account, so that it does not depend on the group or on PIM.
        role = DirectoryRoleAssignment(
            self._child(label, "global-administrator"),
            role_id="Global Administrator",
            principal_object_id=user.object_id,
            opts=self._inside(),
        )
        return pulumi.Output.all(user.object_id, role.urn, self.group.urn).apply(lambda ids: str(ids[0]))


def _checked(accounts: Any) -> dict[str, EmergencyAccount]:
    if not (isinstance(accounts, Mapping) and accounts):
        raise Mistake(f"accounts must be a plain dict with one or more accounts, such as {_EXAMPLE}.")
    for label, account in accounts.items():
        if not (isinstance(account, Mapping) and account.get("user_principal_name") is not None):
            raise Mistake(f"the account '{label}' must be a plain dict with a user_principal_name.")
        if others := sorted(account.keys() - EmergencyAccount.__annotations__.keys()):
            known = ", ".join(EmergencyAccount.__annotations__)
            raise Mistake(f"the account '{label}' has the key '{others[0]}'. Its keys can be {known}.")
        if account.get("password") is None and account.get("existing_id") is None:
            raise Mistake(f"the account '{label}' needs a password, or the existing_id of a user.")
        if account.get("existing_id") is not None and account.get("display_name") is None:
            raise Mistake(
                f"the account '{label}' is taken over, and would be renamed. Give its display_name."
            )
        require_object_ids(existing_id=account.get("existing_id"))
    return by_label("accounts", accounts, str)


def _cloud_only(sign_in_name: object) -> str:
    if not (isinstance(sign_in_name, str) and _INITIAL_DOMAIN.fullmatch(sign_in_name.strip())):
        # It may be a secret, so it is not shown.
        raise Mistake(
            "each user_principal_name must be in the tenant's initial domain, such as contoso.onmicrosoft.com. "
            "Any other domain can be federated, or lapse."
        )
    return sign_in_name
