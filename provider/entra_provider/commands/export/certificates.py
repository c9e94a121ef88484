"""Declares certificates, each adopted by its `key_id`. The program has only their public part, as Azure does."""

from entra_provider.azure.spelling import format_time, parse_time
from entra_provider.commands.export import arguments, kinds
from entra_provider.commands.export.draft import Draft
from entra_provider.commands.export.leaving_out import SHORTEST_REST_S
from entra_provider.commands.export.program import Declaration, Ref, literal
from entra_provider.inventory.certificates import KeyCredential
from entra_provider.resources import kind_named
from entra_provider.resources.directory.certificates.parsing import certificate_in
from entra_provider.resources.directory.credential_arrays import dates_of


def declare_certificates(draft: Draft) -> None:
    for kind, found in draft.tenant.certificates.items():
        for each in found:
            what = f"the certificate {each.raw['keyId']} of {each.holder.label}"
            if why := _why_not(each, draft.tenant.now):
                draft.program.skip(what, why)
            else:
                _declare(draft, kind, each, what)


def _why_not(credential: KeyCredential, now: float) -> str | None:
    raw = credential.raw
    if credential.is_for_signing:
        return kinds.NOT_EXPORTED["ServicePrincipalTokenSigningCertificate"]
    if (raw["type"], raw["usage"]) != ("AsymmetricX509Cert", "Verify") or not raw["key"]:
        return "It is a key that no kind manages, such as one for encrypting tokens."
    if parse_time(raw["endDateTime"]).timestamp() < now + SHORTEST_REST_S:
        return "It has expired, or ends within the hour."
    return None


def _declare(draft: Draft, kind: str, credential: KeyCredential, what: str) -> None:
    holder, raw = credential.holder, credential.raw
    _, holder_input = kinds.CERTIFICATES[kind]
    try:
        certificate = certificate_in(raw["key"])
    except ValueError as error:
        draft.program.refuse(what, ("value",), str(error))
        return
    own = {"start_date": format_time(certificate.start), "end_date": format_time(certificate.end)}
    dates = {name: format_time(parse_time(text)) for name, text in dates_of(raw).items()}
    given = {
        holder_input: Ref(holder.id),
        "key_id": raw["keyId"].lower(),
        **{name: text for name, text in dates.items() if text != own[name]},
        "encoding": "base64",
        "value": certificate.in_base64,
    }
    if refusal := arguments.refusal_of(kind_named(kind).Inputs, literal(given)):
        draft.program.refuse(what, refusal.path, refusal.why)
        return
    name = f"{draft.names.of(holder.id)}.certificate-{certificate.thumbprint[:8].lower()}"
    protected = draft.protection.of_credential(holder.raw["appId"])
    draft.program.declarations.append(
        Declaration(kind, name, "applications", f"{holder.id}/{raw['keyId']}", given, {}, protected)
    )
