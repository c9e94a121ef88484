"""Read-only properties of users and groups, which their resources and their look-ups both give."""

from typing import Annotated

from entra_provider.endpoints.codec import Wire
from entra_provider.values.model import MadeFrom, Model


class Synchronised(Model):
    onpremises_sync_enabled: Annotated[bool | None, Wire("onPremisesSyncEnabled")]
    """True if it comes from Active Directory."""
    onpremises_domain_name: Annotated[str | None, Wire("onPremisesDomainName")]
    """Its domain there."""
    onpremises_sam_account_name: Annotated[str | None, Wire("onPremisesSamAccountName")]
    """Its account name there."""
    onpremises_security_identifier: Annotated[str | None, Wire("onPremisesSecurityIdentifier")]
    """Its security identifier there."""


class GroupFacts(Synchronised):
    """What both `Group` and `get_group` give, and no program sets."""

    onpremises_netbios_name: Annotated[str | None, Wire("onPremisesNetBiosName")]
    """The NetBIOS name of its domain in Active Directory."""
    preferred_language: str | None
    """The language of a Microsoft 365 group."""
    proxy_addresses: list[str]
    """All the addresses of a mail-enabled group, each after `SMTP:` or `smtp:`."""


class UserFacts(Synchronised):
    """What both `User` and `get_user` give, and no program sets."""

    onpremises_distinguished_name: Annotated[str | None, Wire("onPremisesDistinguishedName")]
    """The user's distinguished name in Active Directory."""
    onpremises_user_principal_name: Annotated[str | None, Wire("onPremisesUserPrincipalName")]
    """The user's sign-in name in Active Directory."""
    creation_type: str | None
    """`Invitation` for somebody who was invited. An ordinary member has none."""
    external_user_state: str | None
    """`PendingAcceptance` or `Accepted`, for somebody who was invited."""
    im_addresses: list[str]
    """The addresses for instant messages."""
    proxy_addresses: Annotated[list[str], MadeFrom("mail")]
    """All the addresses of the mailbox, each after `SMTP:` or `smtp:`."""
