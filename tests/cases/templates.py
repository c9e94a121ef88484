"""Applications from the gallery."""

from entra_provider.converge.operations.unfinished import PLACEHOLDER_ID
from entra_sim.directory.templates import MARKETO, NON_GALLERY
from tests.cases.case import Case, arg
from tests.support.truth.census import part_key
from tests.support.truth.compare import at
from tests.support.truth.graph import Entity


class FromTemplate(Entity):
    collection = "/v1.0/applications"

    def values(self):
        """The outputs must name the service principal of this very application."""
        if (values := super().values()) is None:
            return None
        principal = self.tenant.get(f"/v1.0/servicePrincipals/{self.outputs['service_principal_object_id']}")
        return values if principal and principal["appId"] == self.get()["appId"] else None

    def facts(self):
        """With all that the template has made."""
        yield from super().facts()
        if app := self.id != PLACEHOLDER_ID and self.get():
            principals = self.tenant.list("/v1.0/servicePrincipals", filter=f"appId eq '{app['appId']}'")
            for principal in principals:
                yield "servicePrincipals", principal["id"]
                yield "tag", principal["id"], "WindowsAzureActiveDirectoryIntegratedApp"
            yield part_key(self.id, "web.redirectUris")
            for place in ("appRoles", "api.oauth2PermissionScopes"):
                yield from (part_key(self.id, place, each["id"]) for each in at(app, place))


FROM_TEMPLATE = Case(
    "ApplicationFromTemplate",
    FromTemplate,
    [
        arg("display_name", "displayName", "Campaigns", "Mailings"),
        arg("template_id", "applicationTemplateId", NON_GALLERY),
    ],
    bad_values=[({"template_id": "Marketo"}, "get_application_template")],
    random={"display_name": ["Campaigns", "Mailings", "Letters"], "template_id": [NON_GALLERY, MARKETO]},
    unique=[("display_name",)],
)

CASES = [FROM_TEMPLATE]
