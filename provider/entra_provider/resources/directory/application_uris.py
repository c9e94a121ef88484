"""What the tenant demands of an application's identifier URIs and redirect URIs."""

from urllib.parse import urlsplit

from entra_provider.azure.error_table import if_readable
from entra_provider.azure.error_table.applications import USE_A_TENANT_URI, USE_A_VERIFIED_DOMAIN
from entra_provider.azure.needs import Need
from entra_provider.azure.transport import Api, Json
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection import preflight
from entra_provider.converge.resource import Resource
from entra_provider.values.compare import at, merged

DEFAULT = "defaultRedirectUri"
PLATFORMS = ("web", "spa", "publicClient")
TO_CHECK_IDENTIFIERS = tuple(
    Need(name, to="check a new application's URIs beforehand", given=("identifier_uris",), optional=True)
    for name in ("Domain.Read.All", "Policy.Read.All")
)

_RESTRICTION = ("applicationRestrictions", "identifierUris", "uriAdditionWithoutUniqueTenantIdentifier")


async def refuse_in_preview(application: Resource, uris: list[str]) -> None:
    """Only if the tenant shows that it would refuse. Azure's own refusal at `up` is immediate, and costs nothing."""

    async def question(wait: Wait) -> None:
        async def refusal() -> str | None:
            return await wait.read(lambda: refusal_of(application.graph, uris, assume_policy=False))

        if why := await preflight.lasting_absence(wait, refusal):
            raise preflight.CannotSucceed(f"{why}.")

    await preflight.ask(application, question)


async def refusal_of(graph: Api, uris: list[str], *, assume_policy: bool) -> str | None:
    """Why the tenant would refuse a new application with v1 tokens and these identifier URIs.

    `assume_policy` decides where the tenant does not show whether it has Microsoft's default policy.
    """
    tenant_id = (await graph.caller()).tenant_id
    if not (uris := [uri for uri in uris if tenant_id not in uri.lower()]):
        return None
    domains = await if_readable(graph.list("/v1.0/domains", select="id,isVerified"))
    if not (foreign := [uri for uri in uris if not _may_have_a_domain(uri, domains)]):
        return None
    if on_the_web := next(filter(_is_on_the_web, foreign), None):
        return f"the identifier URI {on_the_web} is on no verified domain of the tenant. {USE_A_VERIFIED_DOMAIN[:-1]}"
    is_restricted = await _restricts_uris(graph)
    if is_restricted or (is_restricted is None and assume_policy):
        policy = (
            "the tenant's policy"
            if is_restricted
            else "Microsoft's default policy, which the tenant may have,"
        )
        return f"{policy} refuses the identifier URI {foreign[0]}. {USE_A_TENANT_URI[:-1]}"
    return None


def _is_on_the_web(uri: str) -> bool:
    return uri.lower().startswith(("https://", "http://"))


def _may_have_a_domain(uri: str, domains: list[Json] | None) -> bool:
    if domains is None:
        return "." in uri
    verified = [domain["id"].lower() for domain in domains if domain["isVerified"]]
    if not _is_on_the_web(uri):
        return any(domain in uri.lower() for domain in verified)
    try:
        host = urlsplit(uri).hostname
    except ValueError:
        return False
    return any(f".{host}".endswith(f".{domain}") for domain in verified)


async def _restricts_uris(graph: Api) -> bool | None:
    """None if the policy cannot be read, or may not apply to this caller."""
    if (policy := await if_readable(graph.get("/v1.0/policies/defaultAppManagementPolicy"))) is None:
        return None
    restriction = at(policy, _RESTRICTION) or {}
    if restriction.get("state") != "enabled":
        return False
    return True if policy.get("isEnabled") and not restriction.get("excludeActors") else None


def default_that_goes(live: Json, body: Json) -> str | None:
    """The default redirect URI, if this PATCH would remove it. The portal sets one for SAML; no argument does."""
    default: str | None = live.get(DEFAULT)
    return default if default in _redirects(live) - _redirects(merged(live, body)) else None


def default_was_cleared(application: str, default: str) -> str:
    return (
        f"Cleared the default redirect URI of {application}, because the program does not list {default}. "
        "If sign-ins that name no redirect URI depend on a default, choose another in the portal."
    )


def _redirects(raw: Json) -> set[str]:
    return {uri for platform in PLATFORMS for uri in at(raw, (platform, "redirectUris")) or ()}
