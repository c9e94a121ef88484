"""The check in `make lint` notices each way in which a declaration can differ from Graph's schema."""

from typing import Annotated, Literal

from entra_provider.endpoints.codec import LOCAL, Derived, Subtype, Wire
from entra_provider.endpoints.directory import GROUPS
from entra_provider.endpoints.graph import References
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.resources.references import LinksTo
from entra_provider.values.model import Model
from tools.graph_schema.check import of_body, of_kind


class Label(Model):
    label_id: str
    colour: str


class Country(Model):
    country_lookup_method: Literal["clientIpAddress", "clientIPAddress"]


class MistakenInputs(Model):
    display_name: str
    descripton: str
    visibility: Literal["Private", "Secret"]
    hidden: Annotated[bool, Wire("visibility", write=lambda hidden: "Concealed" if hidden else "Public")]
    assigned_labels: list[Label]
    rule: Annotated[str, Derived(("membershipRules",), str)]
    country: Annotated[Country, Subtype("countryNamedLocation")]
    guests: Annotated[list[str], LOCAL, LinksTo(References(GROUPS, "guest"))]


class Mistaken(GraphEntity):
    inputs: MistakenInputs
    endpoint = GROUPS
    also_selects = ("createdAt",)


def test_each_mistake_in_a_kind_is_named():
    assert sorted(of_kind(Mistaken)) == [
        "assigned_label has no property colour",
        "country_named_location.countryLookupMethod cannot be 'clientIPAddress'",
        "group has no property createdAt",
        "group has no property descripton",
        "group has no property guests",
        "group has no property membershipRules",
        "group.visibility cannot be 'Concealed'",
        "group.visibility cannot be 'Secret'",
    ]


def test_each_mistake_in_a_body_is_named():
    assert sorted(of_body("request_schedule", {"expiration": {"type": "never", "days": 1}})) == [
        "expiration_pattern has no property days",
        "expiration_pattern.type cannot be 'never'",
    ]
