"""Made-up ids and outputs, in the shapes that Azure gives them. The same program always gets the same ones."""

import json
import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, get_origin

from pulumi.runtime import MockResourceArgs

from entra_provider.azure import ids
from entra_provider.azure.spelling import format_time
from entra_provider.converge.inputs import existing_id_of, role_of
from entra_provider.converge.ownership.entity import Entity
from entra_provider.converge.resource import Resource
from entra_provider.resources import kind_named
from entra_provider.resources.directory.application_lookups import published_app_ids
from entra_provider.resources.directory.certificates.parsing import certificate_in
from entra_provider.resources.directory.lookups import ManyLookup
from entra_provider.values.model import Model, Values
from entra_sim import seed, well_known

_TEXTS = {
    "tenant_id": seed.TENANT_ID,
    "application_tenant_id": seed.TENANT_ID,
    "subscription_id": seed.SUBSCRIPTION_ID,
    "location": "westeurope",
    "principal_type": "User",
    "sign_in_audience": "AzureADMyOrg",
    "authentication_type": "Managed",
    "status": "Provisioned",
    "user_type": "Member",
    "value": "not-a-real-secret",
    "redeem_url": "https://example.com/redeem",
}
_ARM_TYPES = {
    "ApiManagementService": "Microsoft.ApiManagement/service",
    "Subnet": "Microsoft.Network/virtualNetworks/example/subnets",
    "UserAssignedIdentity": ids.IDENTITY_TYPE,
    "WebApp": "Microsoft.Web/sites",
}
"""The classes of azure-native that our resources refer to, and whose type is not just their plural."""
_TRUE = ("account_enabled", "security_enabled", "built_in", "enabled", "verified", "root")


def _guid(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(parts, sort_keys=True, default=str).lower()))


def _filled(model: type[Model], known: Mapping[str, Any], name: str, key: object) -> Values:
    """Each field of the model: what is known, or else something of its type."""

    def made_up(field: str, annotation: Any) -> Any:
        if field in _TEXTS:
            return _TEXTS[field]
        if annotation is bool:
            return field in _TRUE
        if container := {list: list, dict: dict}.get(get_origin(annotation)):
            return container()
        if annotation is int:
            return 1
        if annotation is not str:
            return None
        return _guid(key, field) if field.endswith("_id") else name

    fields = model.model_fields.items()
    values = {field: known.get(field, made_up(field, info.annotation)) for field, info in fields}
    for field, block in model.lists_of_blocks().items():
        if isinstance(values[field], list):
            values[field] = [_filled(block, item, name, (key, field)) for item in values[field]]
    return values


def _graph_permissions(client_id: object) -> Values:
    return {"app_role_ids": well_known.GRAPH_PERMISSIONS.ids} if client_id == seed.GRAPH_APP_ID else {}


def _role_guid(role: str, *, on_arm: bool) -> str:
    built_in = (well_known.AZURE_ROLES if on_arm else well_known.ENTRA_ROLES).ids
    by_name = {name.lower(): guid for name, guid in built_in.items()}
    return ids.Role(role).guid or by_name.get(role.lower()) or _guid(role)


def created(resource: Resource, earlier: Iterable[Values]) -> tuple[str, Values]:
    """Its id and outputs. `earlier` has the outputs of the program's other resources."""
    origin, declared = resource.context.origin, resource.inputs.declared()
    guid, name = _guid(origin.urn), origin.urn.rpartition("::")[2]
    if role := role_of(resource):
        resource.memory.role = _role_guid(role, on_arm=resource.backend.on_arm)
    known = _of_its_kind(resource, guid, name, earlier)
    if isinstance(resource, Entity):
        resource.memory.id = existing_id_of(resource) or known.get("id", guid)
        known |= dict.fromkeys(("object_id", "user_id"), resource.id)
    return resource.id, _filled(resource.Outputs, known | declared, name, origin.urn)


def _of_its_kind(resource: Resource, guid: str, name: str, earlier: Iterable[Values]) -> Values:
    declared, now = resource.inputs.declared(), datetime.now(UTC)
    match resource.context.origin.kind:
        case "Application":
            scopes = declared.get("api", {}).get("oauth2_permission_scopes")
            return {
                "app_role_ids": _ids_by_value(declared.get("app_roles")),
                "oauth2_permission_scope_ids": _ids_by_value(scopes),
            }
        case "ServicePrincipal":
            client_id = declared["client_id"]
            application = next((each for each in earlier if each.get("client_id") == client_id), {})
            inherited = ("display_name", "app_role_ids", "oauth2_permission_scope_ids")
            known = {key: application[key] for key in inherited if key in application}
            return known | _graph_permissions(client_id) | {"type": "Application"}
        case "ApplicationPassword" | "ServicePrincipalPassword":
            vars(resource.memory)["key_id"] = guid
            return {
                "key_id": guid,
                "start_date": format_time(now),
                "end_date": format_time(now + timedelta(730)),
            }
        case "ApplicationCertificate" | "ServicePrincipalCertificate":
            own = certificate_in(declared["value"])
            return {
                "key_id": resource.id.rpartition("/")[2],
                "thumbprint": own.thumbprint,
                "type": "AsymmetricX509Cert",
                "start_date": format_time(own.start),
                "end_date": format_time(own.end),
            }
        case "ServicePrincipalTokenSigningCertificate":
            thumbprint = vars(resource.memory)["key_identifier"] = uuid.UUID(guid).hex.upper().zfill(40)
            dates = {"start_date": format_time(now), "end_date": format_time(now + timedelta(1096))}
            return dates | {"thumbprint": thumbprint}
        case "AuthenticationContext":
            return {"id": declared["context_id"]}
        case "RoleAssignment":
            vars(resource.memory)["name"] = declared.get("name", guid)
            return {"name": guid}
        case "CustomDirectoryRole":
            return dict.fromkeys(
                ("id", "template_id"), existing_id_of(resource) or declared.get("template_id", guid)
            )
        case "DirectoryRole":
            return dict.fromkeys(("object_id", "template_id"), role_of(resource))
        case "RoleDefinition":
            guid = existing_id_of(resource) or declared.get("role_definition_id", guid)
            return dict.fromkeys(("id", "role_definition_id"), guid) | {
                "role_definition_resource_id": ids.role_definition_id(declared["scope"], guid),
                "assignable_scopes": [declared["scope"]],
            }
        case "UserAssignedIdentity":
            group = _group_id(declared["resource_group_name"], declared.get("subscription_id"))
            return {"id": f"{group}/providers/{ids.IDENTITY_TYPE}/{declared.get('name', ids.segment(name))}"}
    return {}


def _ids_by_value(permissions: list[Values] | None) -> Values:
    return {each["value"]: each["id"] for each in permissions or () if each.get("value")}


def _group_id(name: str, subscription_id: str | None = None) -> str:
    return f"/subscriptions/{subscription_id or seed.SUBSCRIPTION_ID}/resourceGroups/{name}"


def found(name: str, inputs: Values, given: Mapping[str, Any]) -> Values:
    """The result of a look-up. `given` has what the test has chosen of it."""
    kind = kind_named(name)
    model = kind.Outputs
    if unknown := sorted(given.keys() - model.model_fields.keys()):
        raise ValueError(f"{name} has no result '{unknown[0]}'. It has {', '.join(model.model_fields)}.")
    known = inputs | dict(given)
    if issubclass(kind, ManyLookup):
        known = _many(kind, name.removesuffix("s"), inputs, given)
    if name == "get_client_config":
        known = {"client_id": seed.CLIENT_ID, "object_id": seed.DEPLOYER_ID} | known
    object_id = known.get("object_id") or known.get("id") or _guid(name, inputs)
    defaults = {"id": object_id, "object_id": object_id} | _of_its_look_up(name, known, object_id)
    return _filled(model, defaults | known, defaults.get("display_name", "Example"), (name, inputs))


def _of_its_look_up(name: str, known: Values, object_id: str) -> Values:
    match name:
        case "get_user":
            address = known.get("user_principal_name") or known.get("mail") or f"{object_id}@{seed.DOMAIN}"
            nickname = address.partition("@")[0]
            return dict.fromkeys(("user_principal_name", "mail"), address) | {
                "mail_nickname": nickname,
                "display_name": nickname,
            }
        case "get_service_principal":
            is_graph = known.get("display_name") == "Microsoft Graph"
            client_id = known.get("client_id") or (seed.GRAPH_APP_ID if is_graph else _guid(object_id))
            return {"client_id": client_id, "type": "Application"} | _graph_permissions(client_id)
        case "get_application":
            return {block: [{}] for block in ("apis", "webs", "single_page_applications", "public_clients")}
        case "get_application_published_app_ids":
            return published_app_ids()
        case "get_administrative_unit":
            return {"visibility": "Public"}
        case "get_directory_object":
            return {"type": "User"}
        case "get_domains":
            name = seed.INITIAL_DOMAIN if known.get("only_initial") else seed.DOMAIN
            flags = {"default": name == seed.DOMAIN, "initial": name == seed.INITIAL_DOMAIN}
            return {"domains": [{"domain_name": name} | flags]}
        case "get_directory_role":
            guid = _role_guid(known.get("template_id") or known["display_name"], on_arm=False)
            return {"id": guid, "template_id": guid}
        case "get_directory_role_templates":
            roles = well_known.ENTRA_ROLES.ids
            templates = [{"display_name": name, "object_id": guid} for name, guid in roles.items()]
            return {"role_templates": templates, "object_ids": list(roles.values())}
        case "get_role_definition":
            guid = _role_guid(known.get("role_definition_id") or known["name"], on_arm=True)
            scope = known.get("scope") or f"/subscriptions/{seed.SUBSCRIPTION_ID}"
            return {
                "id": ids.role_definition_id(scope, guid),
                "role_definition_id": guid,
                "type": "BuiltInRole",
            }
    return {}


def _many(kind: type[ManyLookup], of_one: str, inputs: Values, given: Mapping[str, Any]) -> Values:
    """One for each that was asked for, unless the test lists them."""
    asked = [{key: value} for key in kind.keys for value in inputs.get(f"{key}s", ())]
    items = [found(of_one, each, {}) for each in given.get(kind.listed_in, asked)]
    lists = {f"{key}s": [item[key] for item in items if item[key]] for key in kind.keys}
    return inputs | lists | dict(given) | {kind.listed_in: items}


def foreign(args: MockResourceArgs) -> tuple[str | None, Values]:
    """Another provider's resource has its inputs as outputs. Of azure-native's, ours need the id and the name."""
    package, module, kind = (*args.typ.split(":"), "", "")[:3]
    if package != "azure-native":
        return _guid(args.typ, args.name) if args.custom else None, args.inputs
    if kind == "ResourceGroup":
        name = args.inputs.get("resourceGroupName", args.name)
        return _group_id(name), {"name": name} | args.inputs
    provider = _ARM_TYPES.get(
        kind, f"Microsoft.{module.partition('/')[0].title()}/{kind[0].lower()}{kind[1:]}s"
    )
    group = _group_id(args.inputs.get("resourceGroupName", "example"))
    return f"{group}/providers/{provider}/{ids.segment(args.name)}", {"name": args.name} | args.inputs
