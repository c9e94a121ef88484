"""Declares entities, each taken over by `existing_id`, with their owners, members and federated credentials."""

from collections.abc import Callable

import inflection

from entra_provider.commands.export import arguments, kinds
from entra_provider.commands.export.conditional_access import notes_on
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.leaving_out import why_not_entity, why_not_principal
from entra_provider.commands.export.naming import slug
from entra_provider.commands.export.pre_authorized import declare_pre_authorized
from entra_provider.commands.export.program import Declaration, Ref
from entra_provider.inventory.entities import MARKER, Listed
from entra_provider.inventory.workloads import Credential
from entra_provider.resources import kind_named
from entra_provider.resources.arm.identity import MARKER_TAG
from entra_provider.resources.custom_roles.entra import CustomDirectoryRole
from entra_provider.resources.directory.application import Application
from entra_provider.resources.references import LinksTo
from entra_provider.values.model import Values

_FAMILIES = {
    "ServicePrincipal": "applications",
    kinds.APPLICATION_CREDENTIAL: "applications",
    kinds.FLEXIBLE_CREDENTIAL: "applications",
    kinds.IDENTITY: "managed_identities",
    kinds.IDENTITY_CREDENTIAL: "managed_identities",
}
"""Any other kind has a module of its own."""
_PARENT_INPUTS = {
    kinds.APPLICATION_CREDENTIAL: "application_id",
    kinds.FLEXIBLE_CREDENTIAL: "application_id",
    kinds.IDENTITY_CREDENTIAL: "user_assigned_identity_id",
}


def declare_entities(draft: Draft) -> None:
    selection, tenant = draft.selection, draft.tenant
    found = {name: draft.directory.entities.get(kind) or [] for name, kind in kinds.entity_kinds().items()}
    found = {} if selection.roles or selection.has_scopes else found
    found.pop(kinds.ENTRA_ROLE, None)
    declarer = _Entities(draft)
    for kind, listed in (found | {kinds.IDENTITY: tenant.identities}).items():
        for entity in listed if selection.wants(kind) else ():
            if selection.has_name(entity.name):
                declarer.declare(kind, entity)
    for kind, credentials in tenant.credentials.items():
        for credential in credentials:
            _declare_credential(draft, kind, credential)


def declare_entra_roles(draft: Draft) -> None:
    """Apart from the other entities, since the grants must know of them."""
    for role in draft.directory.entities.get(CustomDirectoryRole) or []:
        if draft.selection.has_name(role.name):
            _Entities(draft).declare(kinds.ENTRA_ROLE, role)


class _Entities:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._with_gaps = {gap.subject for gap in draft.tenant.gaps}
        applications = draft.directory.entities.get(Application) or []
        self._tags_of = {each.outputs["client_id"]: each.values["tags"] or [] for each in applications}
        self._tidiers: dict[str, Callable[[Values], Values]] = {
            "Group": _tidy_group,
            kinds.ENTRA_ROLE: lambda values: values | {"template_id": None},
            "Application": lambda values: values | {"feature_tags": None},
            "ServicePrincipal": self._tidy_service_principal,
            kinds.IDENTITY: self._tidy_identity,
        }
        """For kinds whose defaults depend on other values, or that show one value in two ways."""

    def declare(self, kind: str, entity: Listed) -> None:
        draft, label = self.draft, f"{entity.label} ({entity.id})"
        if why := why_not_entity(entity, draft.directory, draft.selection):
            draft.program.skip(label, why)
            return
        model = kind_named(kind).Inputs
        values = arguments.without_defaults(model, self._tidiers.get(kind, dict)(entity.values))
        if (written := draft.declarable(kind, values | {"existing_id": entity.id}, label)) is None:
            return
        if kind == "Application":
            _name_permissions(draft, written)
        links = {name: self._linked(entity, name) for name in model.annotated(LinksTo)}
        if entity.is_dynamic:
            draft.program.skip(f"the members of {label}", "A rule picks them.")
        declaration = Declaration(
            kind,
            draft.names.of(entity.id),
            _FAMILIES.get(kind) or inflection.tableize(kind),
            entity.id,
            written | {name: list(map(Ref, linked)) for name, linked in links.items() if linked},
            _outputs_by_id(entity),
            draft.protection.of_entity(entity.id, [each for linked in links.values() for each in linked]),
            ["Not all of its owners and members could be read."] * (entity.id in self._with_gaps)
            + notes_on(kind, entity),
        )
        draft.program.declarations.append(declaration)
        if kind == "Application":
            declare_pre_authorized(draft, entity)

    def _linked(self, entity: Listed, input_name: str) -> list[str]:
        draft, kept = self.draft, []
        for principal in draft.tenant.links.get((entity.id, input_name), ()):
            if why := why_not_principal(principal, draft.directory):
                draft.program.skip(f"{draft.label(principal)} among the {input_name} of {entity.label}", why)
            else:
                kept.append(principal)
        return sorted(kept, key=lambda each: (draft.label(each).casefold(), each))

    def _tidy_service_principal(self, values: Values) -> Values:
        """It shows its application's tags too."""
        inherited = self._tags_of.get(values["client_id"], ())
        own = [tag for tag in values["tags"] or () if tag not in inherited and not MARKER.fullmatch(tag)]
        return values | {"tags": own, "feature_tags": None, "features": None}

    def _tidy_identity(self, values: Values) -> Values:
        tags = {name: text for name, text in values["tags"].items() if name.lower() != MARKER_TAG}
        is_ours = values["subscription_id"] == self.draft.tenant.subscription_id.lower()
        return values | {"tags": tags} | ({"subscription_id": None} if is_ours else {})


def _tidy_group(values: Values) -> Values:
    """A group without a mailbox is always security-enabled, and has a nickname only because Graph demands one."""
    types = values["types"] or ()
    usual_visibility = "Public" if "Unified" in types and not values["assignable_to_role"] else "Private"
    unset = [] if values["mail_enabled"] else ["security_enabled", "mail_nickname"]
    unset += ["visibility"] * (values["visibility"] == usual_visibility)
    unset += ["dynamic_membership"] * ("DynamicMembership" not in types)  # a converted group keeps its rule
    return values | dict.fromkeys(unset)


def _name_permissions(draft: Draft, written: Values) -> None:
    for api in written.get("required_resource_accesses", ()):
        client_id = api["resource_app_id"].value
        api["resource_app_id"] = Ref(client_id, is_api=True)
        for each in api["resource_accesses"]:
            output = "app_role_ids" if each["type"] == "Role" else "oauth2_permission_scope_ids"
            each["id"] = draft.permission(client_id, output, each["id"].value) or each["id"].value


def _outputs_by_id(entity: Listed) -> dict[str, str]:
    names = ("object_id", "principal_id", "client_id")
    outputs = {entity.outputs[name].lower(): name for name in names if entity.outputs.get(name)}
    return {entity.id.lower(): "id"} | outputs


def _declare_credential(draft: Draft, kind: str, credential: Credential) -> None:
    parent, parent_input, model = credential.parent, _PARENT_INPUTS[kind], kind_named(kind).Inputs
    values = arguments.without_defaults(model, credential.values | {parent_input: parent.id})
    if refusal := arguments.refusal_of(model, values):
        what = f"the federated credential '{credential.name}' of {parent.label}"
        draft.program.refuse(what, refusal.path, refusal.why)
        return
    written = arguments.as_written(model, values)
    declaration = Declaration(
        kind,
        f"{draft.names.of(parent.id)}.{slug(credential.name)}",
        _FAMILIES[kind],
        f"{parent.id}/{credential.name}",
        {parent_input: Ref(parent.id)} | {name: written[name] for name in written if name != parent_input},
        protected_because=draft.protection.of_credential(parent.outputs["client_id"]),
    )
    draft.program.declarations.append(declaration)
