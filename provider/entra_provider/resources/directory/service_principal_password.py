from contextlib import AbstractAsyncContextManager
from typing import Annotated

from entra_provider.azure.transport import Json, Reply
from entra_provider.endpoints.directory import SERVICE_PRINCIPALS
from entra_provider.resources.directory.client_secret import ClientSecret
from entra_provider.resources.directory.client_secret_inputs import ClientSecretInputs
from entra_provider.resources.directory.credential_arrays import PASSWORDS, SHARED_SERVICE_PRINCIPALS, with_id
from entra_provider.resources.directory.principal_owner import as_owner_of_principal
from entra_provider.resources.fields import ObjectId
from entra_provider.values.model import FIXED


class ServicePrincipalPasswordInputs(ClientSecretInputs):
    service_principal_id: Annotated[ObjectId, FIXED]
    """The object id of the service principal, not its client id."""


class ServicePrincipalPassword(ClientSecret):
    """A client secret of a service principal, which works in this tenant only. It is renewed as an application's is.

    Prefer `ApplicationPassword` for an application of your own. An application's instance lock forbids this kind.
    """

    inputs: ServicePrincipalPasswordInputs
    holders, holder_input = SERVICE_PRINCIPALS, "service_principal_id"

    def as_owner(self) -> AbstractAsyncContextManager[None]:
        return as_owner_of_principal(self)

    async def _post(self, action: str, body: Json) -> Reply:
        """The removal of a signing certificate writes all the secrets back, so it must know of this one."""
        shared = SHARED_SERVICE_PRINCIPALS.of(self.context, self.holder_id)
        is_removal = action == "removePassword"
        async with shared.acting(
            self.context, {with_id(PASSWORDS, body["keyId"]): None} if is_removal else {}
        ):
            reply = await super()._post(action, body)
        if not is_removal:
            shared.expect(with_id(PASSWORDS, reply.body["keyId"]))
        return reply
