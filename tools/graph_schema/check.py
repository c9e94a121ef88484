"""Walks the provider's declarations, and yields each property or value that Graph's schema lacks."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from entra_provider.converge.resource import Definition
from entra_provider.endpoints.codec import Derived, mapped_fields
from entra_provider.endpoints.graph import Collection, References
from entra_provider.endpoints.pim.graph_planes import DirectoryPlane, GroupPlane
from entra_provider.endpoints.pim.rules import APPROVERS, PLACES
from entra_provider.resources import LOOKUPS, RESOURCES, kind_named
from entra_provider.resources.graph_entity import GraphEntity
from entra_provider.resources.pim.for_groups import HARMLESS_RULE, Access
from entra_provider.resources.pim.policy_inputs import PolicyInputs
from entra_provider.resources.pim.schedule_inputs import Term
from entra_provider.resources.references import LinksTo
from entra_provider.values.compare import Path
from entra_provider.values.model import Model
from tools.generate.schema import fields_of
from tools.graph_schema.sdk_models import Property, module_of, properties_of

ANY_TEXT = "P1D"
"""Stands for a value that is no enum's. It is a duration, since some places parse theirs."""

_MANIFEST = "https://learn.microsoft.com/entra/identity-platform/reference-app-manifest"
DOCUMENTED_ELSEWHERE = {
    ("application.groupMembershipClaims", "DirectoryRole"): _MANIFEST,
    ("application.groupMembershipClaims", "ApplicationGroup"): _MANIFEST,
    (
        "unified_role_management_policy_rule_target.operations",
        "All",
    ): "Graph's own replies; the SDK has `all`",
}


def everything() -> Iterator[str]:
    for name in (*RESOURCES, *LOOKUPS):
        yield from (f"{name}: {mistake}" for mistake in of_kind(kind_named(name)))
    yield from (f"PIM policy: {mistake}" for mistake in _of_policy_rules())
    yield from (f"PIM schedule: {mistake}" for mistake in _of_schedule_requests())


def of_kind(kind: type[Definition]) -> Iterator[str]:
    endpoint = getattr(kind, "endpoint", None)
    links = [note.endpoint for note in kind.Inputs.annotated(LinksTo).values()]
    for each in [endpoint] if isinstance(endpoint, References) else links:
        yield from _of_path(module_of(each.parent.graph_type), (f"{each.relation}s",))
    if isinstance(endpoint, Collection) and endpoint.version == "v1.0":  # the SDK has no beta models
        module = module_of(endpoint.graph_type)
        yield from _of_model(module, kind.Inputs)
        yield from _of_model(module, kind.Outputs)
        for name in kind.also_selects if issubclass(kind, GraphEntity) else ():
            yield from _of_path(module, (name,))


def _at(module: str | None, path: Path) -> Property | None:
    found = None
    for name in path:
        if module is None or (found := properties_of(module).get(name)) is None:
            return None
        module = found.module
    return found


def _of_path(module: str, path: Path) -> Iterator[str]:
    if _at(module, path) is None:
        yield f"{module} has no property {'.'.join(path)}"


def _of_model(module: str, model: type[Model]) -> Iterator[str]:
    shapes = {field.name: field.shape.innermost for field in fields_of(model)}
    for derived in model.annotated(Derived).values():
        for name in derived.properties:
            yield from _of_path(module, (name,))
    for field in mapped_fields(model):
        if field.subtype and field.block:
            yield from _of_model(module_of(field.subtype.graph_type), field.block)
            continue
        yield from _of_path(module, field.path)
        if (found := _at(module, field.path)) and field.block:
            yield from _of_model(found.module or "", field.block)
        elif found:
            shape = shapes[field.name]
            # A flag may be written as a text, as a unit's `visibility` is.
            values = map(field.wire.write, (True, False)) if shape.name == "bool" else shape.choices
            yield from _of_values(found, f"{module}.{'.'.join(field.path)}", [*values])


def _of_values(found: Property, where: str, values: list[Any]) -> Iterator[str]:
    for value in values:
        is_enum_value = isinstance(value, str) and value not in ("", ANY_TEXT)
        if is_enum_value and not found.allows(value) and (where, value) not in DOCUMENTED_ELSEWHERE:
            yield f"{where} cannot be '{value}'"


def of_body(module: str, body: dict[str, Any]) -> Iterator[str]:
    """Every text in it counts as an enum's value, unless it is `ANY_TEXT`."""
    module = module_of(body["@odata.type"]) if "@odata.type" in body else module
    for name in body.keys() - {"@odata.type"}:
        yield from _of_path(module, (name,))
        if found := _at(module, (name,)):
            items = body[name] if isinstance(body[name], list) else [body[name]]
            yield from _of_values(found, f"{module}.{name}", items)
            for item in items:
                yield from of_body(found.module or "", item) if isinstance(item, dict) else ()


def _choices_at(model: type[Model], path: Path) -> tuple[Any, ...]:
    [shape] = (field.shape.innermost for field in fields_of(model) if field.name == path[0])
    if path[1:] and shape.block:
        return _choices_at(shape.block, path[1:])
    return (True,) if shape.name == "bool" else shape.choices or (ANY_TEXT,)


def _of_policy_rules() -> Iterator[str]:
    plane = GroupPlane(_NO_CONNECTION, ANY_TEXT, "member")
    approvers = [plane.approver(ANY_TEXT, is_group=is_group) for is_group in (True, False)]
    for path, place in PLACES.items():
        for value in [approvers] if path == APPROVERS else _choices_at(PolicyInputs, path):
            body: dict[str, Any] = {"setting": {}} if place.rule.startswith("Approval") else {}
            place.write(body, value)
            yield from of_body(
                module_of(f"unifiedRoleManagementPolicy{place.rule.partition('_')[0]}Rule"), body
            )
    yield from of_body("", HARMLESS_RULE | {"id": ANY_TEXT})


def _of_schedule_requests() -> Iterator[str]:
    now = datetime.now(UTC)
    for term in (Term(None, None, None), Term(None, now, None), Term(None, None, timedelta(days=1))):
        info = term.as_schedule_info(now)
        ends = info["expiration"] | dict.fromkeys(info["expiration"].keys() - {"type"}, ANY_TEXT)
        yield from of_body("request_schedule", dict.fromkeys(info, ANY_TEXT) | {"expiration": ends})
    for access in get_args(get_args(Access)[0]):
        subject = GroupPlane(_NO_CONNECTION, ANY_TEXT, access).subject(ANY_TEXT)
        yield from of_body("privileged_access_group_eligibility_schedule_request", subject)
    subject = DirectoryPlane(_NO_CONNECTION, ANY_TEXT, ANY_TEXT).subject(ANY_TEXT)
    yield from of_body("unified_role_eligibility_schedule_request", subject)


_NO_CONNECTION: Any = None
"""A plane builds its bodies without making a request."""
