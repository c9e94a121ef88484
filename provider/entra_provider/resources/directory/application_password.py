from contextlib import AbstractAsyncContextManager
from typing import Annotated

from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.endpoints.directory import APPLICATIONS
from entra_provider.resources.directory.application_owners import as_owner
from entra_provider.resources.directory.client_secret import ClientSecret, key_of_secret, stored_key_ids
from entra_provider.resources.directory.client_secret_inputs import ClientSecretInputs
from entra_provider.resources.directory.credential_arrays import stored_identifiers
from entra_provider.resources.fields import ObjectId
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.values.model import FIXED


async def undeclared_credentials(entity: GraphEntity, object_id: str) -> list[UndeclaredLink]:
    """The secrets and certificates of an application or a service principal that are in no state."""
    kinds = ("passwordCredentials", "keyCredentials")
    raw = await entity.endpoint.get(entity.graph, object_id, *kinds)
    entries = [found for kind in kinds for found in raw.get(kind) or []]
    snapshot = await entity.context.run.stack.snapshot(entity.context.origin.urn) if entries else None
    ours, signing = stored_key_ids(snapshot), stored_identifiers(snapshot)
    key_ids = dict.fromkeys(
        each["keyId"] for each in entries if each.get("customKeyIdentifier") not in signing
    )
    return [
        UndeclaredLink(f"credential {key_id}", key_of_secret(object_id, key_id))
        for key_id in key_ids
        if key_id not in ours
    ]


class ApplicationPasswordInputs(ClientSecretInputs):
    application_id: Annotated[ObjectId, FIXED]
    """The object id of the application, not its client id."""


class ApplicationPassword(ClientSecret):
    """A client secret of an application.

    With `renew_within`, `pulumi up --refresh` makes the next secret ahead of this one's end, and both work until then.
    """

    inputs: ApplicationPasswordInputs
    holders, holder_input = APPLICATIONS, "application_id"

    def as_owner(self) -> AbstractAsyncContextManager[None]:
        return as_owner(self, application_id=self.holder_id)
