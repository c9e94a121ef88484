import json
from collections.abc import Hashable
from typing import Annotated

from pydantic import AfterValidator, Field

from entra_provider.azure.needs import Needs
from entra_provider.azure.spelling import Spelled
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.ownership.entity import UndeclaredLink
from entra_provider.converge.ownership.marker import Match
from entra_provider.converge.ownership.owned import Owned
from entra_provider.endpoints.codec import Wire
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.application_owners import ADMINISTRATOR
from entra_provider.resources.fields import ExistingId, Name, at_most
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.resources.markers import LONGEST_SUFFIX, SuffixOf
from entra_provider.values.model import Model

CLAIMS_POLICIES = Collection("policies/claimsMappingPolicies", "claims mapping policy", "claimsMappingPolicy")


def key_of_assignment(service_principal_id: str) -> str:
    """A service principal has at most one."""
    return f"{service_principal_id}/claimsMappingPolicy"


async def holders_of(graph: Api, policy_id: str) -> list[str]:
    """The service principals that it is assigned to."""
    return sorted(raw["id"] for raw in await graph.list(f"{CLAIMS_POLICIES.url_of(policy_id)}/appliesTo"))


class JsonText(Spelled):
    """White space and the order of keys carry no meaning."""

    @staticmethod
    def meaning(text: str) -> Hashable:
        try:
            return json.dumps(json.loads(text), sort_keys=True)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None


def _definition(text: str) -> JsonText:
    try:
        parsed = json.loads(str(JsonText.meaning(text)))
    except ValueError as error:
        raise ValueError(f"is not JSON ({error}). Make the text with json.dumps") from None
    if not (isinstance(parsed, dict) and "claimsmappingpolicy" in map(str.lower, parsed)):
        raise ValueError(
            'must be an object such as {"ClaimsMappingPolicy": {"Version": 1, "ClaimsSchema": []}}'
        )
    return JsonText(text)


class ClaimsMappingPolicyInputs(Model):
    display_name: Annotated[Name, at_most(256 - LONGEST_SUFFIX)]
    """The name that people see. The stack's marker is added in brackets."""
    definitions: Annotated[
        list[Annotated[str, AfterValidator(_definition)]], Field(min_length=1), Wire("definition")
    ]
    """The policy as JSON text, in a list. White space and the order of keys do not count as a change."""
    existing_id: ExistingId = None
    """Take over the policy with this id, and make none."""


class ClaimsMappingPolicyOutputs(Model):
    object_id: Annotated[str, Wire("id")]
    """The same as `id`."""


class _SuffixOfName(SuffixOf):
    """A policy has no other text and no creation time. A tenant has few, so all are listed."""

    async def named(self, entity: GraphEntity) -> list[Json]:
        rows, name = await entity.endpoint.list(entity.graph), self.name(entity).lower()
        return [raw for raw in rows if self.hide(raw)[self.property].lower() == name]

    async def matches(self, entity: GraphEntity) -> list[Match]:
        found = (Match(raw["id"], self._marker_in(raw)) for raw in await self.named(entity))
        return sorted(found, key=lambda match: match.id)


_MARKER = _SuffixOfName("displayName")


class ClaimsMappingPolicy(GraphEntity):
    """Changes the claims in the tokens of the service principals that it is assigned to."""

    inputs: ClaimsMappingPolicyInputs
    Outputs = ClaimsMappingPolicyOutputs
    endpoint = CLAIMS_POLICIES
    ownership = Owned(_MARKER)
    # Graph's reference does without the second, and users report that it does not: azuread#935.
    permissions = Needs(
        "Policy.ReadWrite.ApplicationConfiguration", "Policy.Read.All", user_role=ADMINISTRATOR
    )

    async def namesakes(self) -> list[str]:
        return sorted(raw["id"] for raw in await _MARKER.named(self))

    async def undeclared_links(self, object_id: str) -> list[UndeclaredLink]:
        return [
            UndeclaredLink(f"an assignment to {holder}", key_of_assignment(holder))
            for holder in await holders_of(self.graph, object_id)
        ]

    async def kept_for_repair(self) -> None:
        """A deleted policy cannot be restored."""
