from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Annotated

from entra_provider.azure.error_table import already_there, classify
from entra_provider.azure.error_table.applications import IS_THE_DEFAULT_REDIRECT, STILL_ENABLED
from entra_provider.azure.errors import ApiError, Problem
from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.interfaces import (
    ChecksChange,
    ChecksCreate,
    DefinesPermissions,
    HasArrays,
    NamesIds,
)
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.program.manifest import given_in
from entra_provider.converge.resource import Observation, Step
from entra_provider.endpoints.codec import Wire, to_wire
from entra_provider.endpoints.directory import APPLICATION_TRUSTS, APPLICATIONS
from entra_provider.resources.directory import application_entitlements as entitlements
from entra_provider.resources.directory import application_logo as logo
from entra_provider.resources.directory import application_owners as owners
from entra_provider.resources.directory import application_uris as uris
from entra_provider.resources.directory.application_arrays import BY_INPUT
from entra_provider.resources.directory.application_entitlements import ROLES, SCOPES
from entra_provider.resources.directory.application_inputs import (
    ApplicationInputs,
)
from entra_provider.resources.directory.application_password import undeclared_credentials
from entra_provider.resources.directory.application_steps import ApplicationMemory, Steps
from entra_provider.resources.directory.features import tags_seen_on, with_features
from entra_provider.resources.directory.permission_names import permissions_of
from entra_provider.resources.directory.templates import FROM_TEMPLATE
from entra_provider.resources.federation import undeclared_trust
from entra_provider.resources.fields import independently
from entra_provider.resources.graph_entity import GraphEntity, GraphMarker
from entra_provider.resources.markers import UniqueName
from entra_provider.values.compare import Difference, Path, at
from entra_provider.values.model import STABLE, Model, Values
from entra_provider.values.slots import Slot

_ON_BETA, _BETA_PROPERTY = "oauth2_post_response_required", "oauth2RequirePostResponse"
"""v1.0 has this in its schema, and answers a write of it with 404: microsoftgraph/msgraph-metadata#273."""

_LEFT_DISABLED = "left_disabled"
"""Among the desired values, as an empty list, while `memory.left_disabled` is set."""


def _ids_by_value(entries: list[Json] | None) -> Values:
    return {entry["value"]: entry["id"] for entry in entries or [] if entry.get("value")}


def permission_ids(path: Path) -> Wire:
    return Wire(".".join(path), read=_ids_by_value)


class RegistrationOutputs(Model):
    object_id: Annotated[str, Wire("id")]
    """The id of the registration."""
    client_id: Annotated[str, STABLE, Wire("appId")]
    """The id with which the application signs in."""
    unique_name: str | None
    """The marker by which the stack finds the application again."""
    publisher_domain: str | None
    """The domain that consent screens show."""
    logo_url: Annotated[str | None, Wire("info.logoUrl")]
    """Where its logo is served."""
    disabled_by_microsoft: Annotated[str | None, Wire("disabledByMicrosoftStatus")]
    """`DisabledDueToViolationOfServicesAgreement` if Microsoft has disabled it."""
    sign_in_audience: str


class ApplicationOutputs(RegistrationOutputs):
    app_role_ids: Annotated[dict[str, str], permission_ids(ROLES)]
    """The id of each app role, by its value."""
    oauth2_permission_scope_ids: Annotated[dict[str, str], permission_ids(SCOPES)]
    """The id of each scope, by its value."""


class _UniqueName(UniqueName):
    def for_entity(self, entity: GraphEntity) -> GraphMarker:
        return FROM_TEMPLATE if getattr(entity.inputs, "template_id", None) is not None else self

    async def create(self, entity: GraphEntity, body: Json) -> str:
        if self.for_entity(entity) is FROM_TEMPLATE:
            return await FROM_TEMPLATE.create(entity, body)
        if owners.manages_all(entity.context):
            return await self._upsert(entity, body)
        # Anybody else may depend on owning the application, and an upsert makes no owner: Azure/bicep#14868.
        # The URIs follow in a PATCH, or a POST that is repeated could be refused for those of its own first attempt.
        first = {name: body[name] for name in body if name != "identifierUris"} | owners.first_owner(entity)
        created = await entity.endpoint.create(entity.graph, first | {"uniqueName": entity.memory.marker})
        entity.context.ledger.outputs |= entity.decode(created).outputs
        return str(created["id"])

    async def _upsert(self, entity: GraphEntity, body: Json) -> str:
        try:
            return await super().create(entity, body)
        except ApiError as error:
            # Graph says these only of an application that exists, such as one that a killed run has just made.
            if classify(error) in (STILL_ENABLED, IS_THE_DEFAULT_REDIRECT):
                raise already_there(entity.label) from error
            raise


class ApplicationEntity(GraphEntity):
    """What `Application` and `ApplicationRegistration` have in common."""

    memory: ApplicationMemory
    permissions = Needs(owners.MANAGE_ALL, user_role=owners.ADMINISTRATOR)
    endpoint = APPLICATIONS
    ownership = Owned(_UniqueName())

    @cached_property
    def _steps(self) -> Steps:
        return Steps(self, self.memory)

    @property
    def write_lock_key(self) -> str | None:
        return self.memory.id

    def defaults(self) -> Json:
        return {"signInAudience": "AzureADMyOrg"}

    def encode(self, values: Values, live: Json) -> Json:
        body = super().encode(values, live)
        body.get("info", {}).pop("logoUrl", None)  # read-only
        return body

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        body = self.encode({name: self.desired()[name] for name in changes}, observed.raw)
        async with owners.as_owner(self):
            return await self._steps.send_next(observed.raw, body)

    async def remove(self) -> None:
        async with owners.as_owner(self):
            await super().remove()

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        trusted = await APPLICATION_TRUSTS.on_beta.under(self.endpoint, object_id).list(self.graph)
        federated = [undeclared_trust(object_id, credential["name"], credential) for credential in trusted]
        return (
            await super().undeclared_links(object_id)
            + await undeclared_credentials(self, object_id)
            + federated
        )


class Application(ApplicationEntity, ChecksChange, ChecksCreate, DefinesPermissions, HasArrays, NamesIds):
    """An application registration.

    A principal that may manage only its own applications becomes an owner of a new one, and stays one.
    """

    inputs: ApplicationInputs
    Outputs = ApplicationOutputs
    permissions = Needs(
        owners.MANAGE_ALL, owners.TO_ADD_OWNERS, *uris.TO_CHECK_IDENTIFIERS, user_role=owners.ADMINISTRATOR
    )
    also_selects = (uris.DEFAULT,)
    write_only = (logo.LOGO,)

    _is_beta_next = False

    @cached_property
    def _logo(self) -> logo.Logo:
        return logo.Logo(self)

    @classmethod
    def shared_inputs(cls) -> tuple[str, ...]:
        return tuple(BY_INPUT)

    @classmethod
    def selected(cls) -> list[str]:
        return [name for name in super().selected() if name != _BETA_PROPERTY]

    @classmethod
    async def list_all(cls, graph: Api, *also: str, **query: str) -> list[Observation]:
        listed = await super().list_all(graph, *also, **query)
        on_beta = await cls.endpoint.on_beta.list(graph, **query, select=f"id,{_BETA_PROPERTY}")
        requiring = {raw["id"] for raw in on_beta if raw.get(_BETA_PROPERTY)}
        for each in listed:
            each.values[_ON_BETA] = each.raw["id"] in requiring
        return listed

    def array_keys(self) -> list[str]:
        object_id = self.memory.id or self.inputs.existing_id
        given = given_in(self.inputs.declared(), BY_INPUT)
        return [Slot(BY_INPUT[name]).key_on(object_id) for name in given] if object_id else []

    def claims(self) -> Iterator[str]:
        yield self.key
        yield from self.array_keys()

    def desired(self) -> Values:
        return (
            super().desired()
            | self._logo.desired
            | ({_LEFT_DISABLED: []} if self.memory.left_disabled else {})
        )

    def describe(self, change: Difference) -> str:
        if change.name == _LEFT_DISABLED:
            return f"an unfinished run disabled the roles or scopes {', '.join(change.observed or [])}"
        return logo.describe(change) if change.name == logo.LOGO else super().describe(change)

    def permission_names(self) -> dict[str, str]:
        declared = entitlements.lists_in(to_wire(self.Inputs, self.inputs.declared()))
        return {each["id"]: each["value"] for each in chain(*declared.values()) if each.get("value")}

    async def names_of_ids(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for api in self.inputs.declared().get("required_resource_accesses") or ():
            names |= await permissions_of(self, api["resource_app_id"], key="appId")
        return names

    def remember(self, observed: Observation) -> None:
        self.memory.left_disabled = None

    async def refuse_mistakes(self, before: Values) -> None:
        if self.inputs.existing_id is not None:
            return  # it may have the texts and the URIs already
        for mistake in independently(self.inputs.new_scopes_without_texts(before)):
            raise Problem(mistake)
        if not before and (judged := self._uris_under_rules()):
            await uris.refuse_in_preview(self, judged)

    def _uris_under_rules(self) -> list[str]:
        api = self.inputs.api
        return [] if api and api.requested_access_token_version == 2 else self.inputs.identifier_uris or []

    async def obstacle(self) -> str | None:
        """An application may have a URI from before the rules, which its replacement would not get."""
        return await uris.refusal_of(self.graph, self._uris_under_rules(), assume_policy=True)

    def _left_disabled(self, raw: Json) -> list[str]:
        """What we disabled in a list that the program does not declare, or no longer does."""
        declared = to_wire(self.Inputs, self.inputs.declared())
        return [
            entry["id"]
            for path, entries in entitlements.lists_in(raw).items()
            for entry in (entries if at(declared, path) is None else ())
            if entry["id"] in (self.memory.left_disabled or ()) and not entry["isEnabled"]
        ]

    async def observe(self) -> Observation:
        observed = await super().observe()
        observed.values[_LEFT_DISABLED] = self._left_disabled(observed.raw)
        tags_seen_on(self.context.run, observed.raw["appId"]).update(observed.raw["tags"] or ())
        observed.values |= self._logo.shown_in(observed.raw)
        del observed.values[_ON_BETA]
        if _ON_BETA in self.desired():
            on_beta = await self.endpoint.on_beta.get(self.graph, self.id, _BETA_PROPERTY)
            observed.values[_ON_BETA] = bool(on_beta.get(_BETA_PROPERTY))
        return observed

    def encode(self, values: Values, live: Json) -> Json:
        body = with_features(super().encode(values, live), values, live)
        body.pop(_BETA_PROPERTY, None)
        return body

    async def create(self) -> str:
        """What is left out here shows as a difference in the first read, and so is written by `update`."""
        body = self.defaults() | self.encode(self.desired(), {})
        if at(body, ("api", "acceptMappedClaims")):
            # In a create it is a 403 for a caller who may manage only what it owns: azuread#914.
            del body["api"]["acceptMappedClaims"]
        return await self._marker().create(self, body)

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        """Sends one request, since Graph may refuse a second that follows at once."""
        if await self._logo.upload_if_due(changes):
            return Step.PREPARED if len(changes) > 1 else None
        if _ON_BETA in changes and (self._is_beta_next or len(changes) == 1):
            async with owners.as_owner(self):
                await self.endpoint.on_beta.patch(self.graph, self.id, {_BETA_PROPERTY: changes[_ON_BETA]})
            self._is_beta_next = False
            return None
        step = await super().update(observed, changes)
        self._is_beta_next = step is None and _ON_BETA in changes
        return Step.PREPARED if self._is_beta_next else step
