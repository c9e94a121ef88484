from typing import Annotated

from entra_provider.azure import directory
from entra_provider.azure.deadline import monotonic
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.errors import Problem
from entra_provider.converge.interfaces import ChecksRefresh
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import LOCAL, Wire
from entra_provider.endpoints.directory import APPLICATION_OWNERS, SERVICE_PRINCIPALS
from entra_provider.resources.directory.application import ApplicationEntity
from entra_provider.resources.directory.templates import AS_TEMPLATE_ID, FROM_TEMPLATE, TemplateId
from entra_provider.resources.fields import ExistingId, Name
from entra_provider.resources.references import key_of_link
from entra_provider.values.model import FIXED, STABLE, Model


class ApplicationFromTemplateInputs(Model):
    display_name: Name
    """The name that people see. No other application from that template may have it."""
    template_id: Annotated[TemplateId, FIXED, AS_TEMPLATE_ID]
    """From `get_application_template`. `8adf8e6e-67b2-4cf2-a259-e3dc5476c621` is for what the gallery lacks."""
    existing_id: ExistingId = None
    """Take over the application with this object id, and make none."""


class ApplicationFromTemplateOutputs(Model):
    application_id: Annotated[str, STABLE, Wire("id")]
    """The same as `application_object_id`, and not the client id."""
    application_object_id: Annotated[str, STABLE, Wire("id")]
    """The id of the registration."""
    service_principal_id: Annotated[str, STABLE, LOCAL]
    """The same as `service_principal_object_id`."""
    service_principal_object_id: Annotated[str, STABLE, LOCAL]
    """The id to which access is granted."""


class ApplicationFromTemplate(ApplicationEntity, ChecksRefresh):
    """An application and its service principal, as a template of the gallery makes them.

    Only the name is managed. Resources such as `ApplicationIdentifierUri` declare the rest. Deleting the
    application deletes its service principal.
    """

    inputs: ApplicationFromTemplateInputs
    Outputs = ApplicationFromTemplateOutputs
    ownership = Owned(FROM_TEMPLATE)
    also_selects = ("appId",)

    @property
    def ids_in_roles(self) -> list[str]:
        principal_id = self.context.outputs.get("service_principal_id")
        return [self.id, principal_id] if principal_id else [self.id]

    async def observe(self) -> Observation:
        observed = await super().observe()
        known = self.context.outputs | self.context.ledger.outputs
        # A search reads other applications through a copy of this resource.
        principal_id = known.get("service_principal_id") if known.get("application_id") == self.id else None
        if principal_id := principal_id or await self._principal_of(observed.raw["appId"]):
            observed.outputs |= dict.fromkeys(
                ("service_principal_id", "service_principal_object_id"), principal_id
            )
        else:
            observed.outputs, observed.busy = {}, "Azure does not show its service principal"
        return observed

    async def _principal_of(self, client_id: str) -> str | None:
        raw = await if_readable(SERVICE_PRINCIPALS.get_by(self.graph, "appId", client_id, "id"))
        has_waited = monotonic() - self.context.began > self.context.run.certainty.settle_s
        if raw is None and has_waited and self.inputs.existing_id:
            raise Problem(
                f"{self.context.origin.name}: {self.label} has no service principal. Restore that from the recycle "
                "bin, or take the application over with Application."
            )
        return str(raw["id"]) if raw else None

    async def concern(self, observed: Observation) -> str | None:
        principal_id = observed.outputs.get("service_principal_id")
        if not (principal_id and await directory.is_absent(self.graph, principal_id)):
            return None
        return (
            f"Azure no longer has the service principal of {self.label}. Restore {principal_id} from the recycle bin. "
            "Or make both anew from the template, with `pulumi up --replace`."
        )

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        owners = [
            UndeclaredLink(f"owner {owner}", key_of_link(APPLICATION_OWNERS, object_id, owner))
            for owner in sorted(await APPLICATION_OWNERS.ids(self.graph, object_id))
            if not self.context.is_caller(owner)
        ]
        return owners + await super().undeclared_links(object_id)
