"""The application gallery: looking a template up, and making an application from one."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from entra_provider.azure import ids
from entra_provider.azure.error_table import ErrorClass, classify
from entra_provider.azure.error_table.credentials import NO_SUCH_TEMPLATE
from entra_provider.azure.errors import ApiError
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.ownership.marker import Match
from entra_provider.converge.resource import Lookup
from entra_provider.endpoints.codec import LOCAL, Wire, from_wire
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.lookups import only
from entra_provider.resources.fields import SearchedName, exactly_one, matching
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.resources.markers import NameAndTime, created_at
from entra_provider.values.model import Model, Values

TEMPLATES = Collection("applicationTemplates", "application template", "applicationTemplate")

TemplateId = Annotated[
    str,
    matching(
        f"(?i){ids.GUID}", "the id of a template. get_application_template finds one by name", str.lower
    ),
]
_PROPERTY = "applicationTemplateId"
AS_TEMPLATE_ID = Wire(_PROPERTY)


async def missing_template(graph: Api, template_id: str) -> str | None:
    try:
        await TEMPLATES.get(graph, template_id)
    except ApiError as error:
        if classify(error).error_class is not ErrorClass.MISSING:
            raise
        return f"the gallery has no template {template_id}"
    return None


class FromTemplate(NameAndTime):
    """Instantiating takes only a name, which also goes into consent texts. So it bears no marker."""

    create_sends_values: ClassVar[bool] = False

    async def _named(self, entity: GraphEntity) -> list[Json]:
        return await entity.endpoint.named(
            entity.graph, self.name(entity), "id", "createdDateTime", _PROPERTY
        )

    async def matches(self, entity: GraphEntity) -> list[Match]:
        template_id = entity.desired()["template_id"]
        found = (raw for raw in await self._named(entity) if raw[_PROPERTY] == template_id)
        return sorted((Match(raw["id"], None, created_at(raw)) for raw in found), key=lambda match: match.id)

    async def duplicate_names(self, entity: GraphEntity) -> list[str]:
        """The search decides about one from our template, which an interrupted create may have made."""
        if not getattr(entity.inputs, "prevent_duplicate_names", False):
            return []
        searched = None if entity.has_id else entity.desired()["template_id"]
        others = (raw for raw in await self._named(entity) if not searched or raw[_PROPERTY] != searched)
        return sorted(raw["id"] for raw in others if raw["id"] != entity.memory.id)

    async def create(self, entity: GraphEntity, body: Json) -> str:
        """The other values show as differences in the first read, and so are written by `update`.

        Azure has answered 404 and made both objects (azuread#1406). That is waited out like a lost reply, so a
        wrong id has to be ruled out first.
        """
        template_id = entity.desired()["template_id"]
        if missing := await missing_template(entity.graph, template_id):
            raise ApiError(404, NO_SUCH_TEMPLATE, missing)
        path = f"{TEMPLATES.url_of(template_id)}/instantiate"
        made = (await entity.graph.send("POST", path, {"displayName": body["displayName"]})).body
        entity.context.ledger.outputs |= entity.decode(made["application"]).outputs
        return str(made["application"]["id"])


FROM_TEMPLATE = FromTemplate()


class GetApplicationTemplateInputs(Model):
    display_name: SearchedName | None = None
    """Its name in the gallery, such as `Marketo`."""
    template_id: Annotated[TemplateId | None, LOCAL] = None
    """Its id."""

    def conflicts(self) -> Iterator[str]:
        return exactly_one(self, "display_name", "template_id")


def _as_list(items: list[str] | None) -> list[str]:
    return items or []


class GetApplicationTemplateResult(Model):
    id: str
    """The same as `template_id`."""
    template_id: Annotated[str, Wire("id")]
    """For `ApplicationFromTemplate` or `Application`."""
    display_name: str
    """Its name in the gallery."""
    categories: Annotated[list[str], Wire(read=_as_list)]
    """Such as `marketing`."""
    homepage_url: Annotated[str | None, Wire("homePageUrl")]
    """The product's home page."""
    logo_url: str | None
    """The product's logo."""
    publisher: str | None
    """Who makes the product."""
    supported_provisioning_types: Annotated[list[str], Wire(read=_as_list)]
    """Has `sync` if users can be provisioned to it."""
    supported_single_sign_on_modes: Annotated[list[str], Wire(read=_as_list)]
    """Such as `saml` or `oidc`."""


class GetApplicationTemplate(Lookup):
    """Finds a template in the application gallery."""

    inputs: GetApplicationTemplateInputs
    Outputs = GetApplicationTemplateResult
    endpoint = TEMPLATES

    @property
    def label(self) -> str:
        return f"application template '{self.inputs.display_name or self.inputs.template_id}'"

    async def find(self) -> Values | None:
        if self.inputs.template_id:
            return from_wire(self.Outputs, await self.endpoint.get(self.graph, self.inputs.template_id))
        named = await self.endpoint.list(
            self.graph, filter=ids.equals(displayName=str(self.inputs.display_name))
        )
        raw = only(self.label, named)
        return raw and from_wire(self.Outputs, raw)
