"""Declares admin consent to delegated permissions. The stack adopts each scope."""

from entra_provider.commands.export import arguments, kinds
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.leaving_out import why_not_principal
from entra_provider.commands.export.program import Declaration, Ref, literal
from entra_provider.inventory.consents import AdminConsent
from entra_provider.resources import kind_named


def declare_consents(draft: Draft) -> None:
    for consent in draft.tenant.consents:
        ends = (draft.directory.objects.get(each) for each in (consent.client, consent.api))
        if consent.scopes and draft.selection.has_name(*(each.name for each in ends if each)):
            _declare(draft, consent)


def _declare(draft: Draft, consent: AdminConsent) -> None:
    what = f"the consent for {draft.label(consent.client)} to call {draft.label(consent.api)}"
    given = {
        "service_principal_object_id": Ref(consent.client),
        "resource_service_principal_object_id": Ref(consent.api, is_api=True),
        "claim_values": list(consent.scopes),
    }
    if why := why_not_principal(consent.client, draft.directory):
        draft.program.skip(what, why)
    elif consent.api in draft.directory.absent:
        draft.program.skip(what, "Its API was deleted.")
    elif refusal := arguments.refusal_of(kind_named(kinds.CONSENT).Inputs, literal(given)):
        draft.program.refuse(what, refusal.path, refusal.why)
    else:
        client = draft.service_principals.get(consent.client)
        protected = draft.protection.of_credential(client.values["client_id"]) if client else None
        name = f"{draft.names.of(consent.api)}.{draft.names.of_holder(consent.client)}"
        key = f"{consent.client}/{consent.api}"
        draft.program.declarations.append(
            Declaration(kinds.CONSENT, name, "consents", key, given, {}, protected)
        )
