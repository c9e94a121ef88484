"""The built-in Entra roles that a kind may need, and the broader roles that include them."""

from collections.abc import Collection

# https://learn.microsoft.com/entra/identity/role-based-access-control/permissions-reference
_TEMPLATE_IDS = {
    "Application Administrator": "9b895d92-2cd3-44c7-9d02-a6ac2d5ea5c3",
    "Application Developer": "cf1c38e5-3621-4004-a7cb-879624dced7c",
    "Authentication Administrator": "c4e39bd9-1100-46d3-8c65-fb160da0071f",
    "Cloud Application Administrator": "158c047a-c907-4556-b7ef-446551a6b5f7",
    "Conditional Access Administrator": "b1be1c3e-b65d-4f19-8427-f6fa0d97feb9",
    "Directory Readers": "88d8e3e3-8f55-4a1e-953a-9b9898b8876b",
    "Global Administrator": "62e90394-69f5-4237-9190-012177145e10",
    "Global Reader": "f2ef992c-3afb-46b9-b7cf-a126ee74c451",
    "Groups Administrator": "fdd7a751-b60b-444a-984c-02652fe8fa1c",
    "Guest Inviter": "95e79109-95c0-4d8e-aee3-d01accf2d47b",
    "Helpdesk Administrator": "729827e3-9c14-49f7-bb1b-9608f156bbb8",
    "License Administrator": "4d6ac14f-3453-41d0-bef9-a3e0c569773a",
    "Password Administrator": "966707d0-3269-4727-9be2-8c3a10f19b9d",
    "Privileged Authentication Administrator": "7be44c8a-adaf-4e2a-84d6-ab2649e08a13",
    "Privileged Role Administrator": "e8611ab8-c189-46e8-94e1-60213ab1f814",
    "Security Administrator": "194ae4cb-b126-40b2-bd5b-6091b380977d",
    "User Administrator": "fe930be7-5e62-47db-91af-98c3a49a38b1",
}
_EVERYBODYS = ("0997a1d0-0d1d-4acb-b408-d5ca73121e90", "b79fbf4d-3ef9-4689-8143-76b194e85509")
"""Every application's token lists the first, and every member user's the second."""

_ALSO_DONE_BY = {
    "Application Developer": ("Cloud Application Administrator", "Application Administrator"),
    "Cloud Application Administrator": ("Application Administrator",),
    "Conditional Access Administrator": ("Security Administrator",),
    "Groups Administrator": ("User Administrator",),
    "Guest Inviter": ("User Administrator",),
    "License Administrator": ("User Administrator",),
}
_ABOUT_PASSWORDS = (
    "Authentication Administrator",
    "Helpdesk Administrator",
    "Password Administrator",
    "Privileged Authentication Administrator",
)

NAMES = frozenset(_TEMPLATE_IDS)
GLOBAL_ADMINISTRATOR = _TEMPLATE_IDS["Global Administrator"]
IMPLICIT = (
    "a0b1b346-4d3e-4e8b-98f8-753987be4970",
    "10dae51f-b6af-4016-8d66-8c2a99b929b3",
    "2af84b1e-32c8-42b7-82bc-daa82404023b",
)
"""User, Guest User and Restricted Guest User. Entra gives them by the type of an account."""


def includes(held: Collection[str], name: str, *, beside_a_permission: bool = False) -> bool:
    """Whether one of these role ids does what the named role is needed for.

    An application needs a role beside its permission only to reset a password or to disable or delete a user.
    Privileged Authentication Administrator may do that to anybody, although it cannot create a user.
    """
    names = [name, *_ALSO_DONE_BY.get(name, ()), "Global Administrator"]
    if beside_a_permission and name == "User Administrator":
        names.append("Privileged Authentication Administrator")
    return any(_TEMPLATE_IDS[each] in held for each in names)


def may_replace_a_permission(held: Collection[str]) -> bool:
    """Graph lets an application do what its roles allow, as Groups Administrator lets it make a group."""
    return bool(set(held) - {*_EVERYBODYS, *(_TEMPLATE_IDS[name] for name in _ABOUT_PASSWORDS)})
