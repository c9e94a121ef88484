"""The addresses of Azure's clouds."""

from dataclasses import dataclass

import httpx

from entra_provider.azure.errors import Problem


@dataclass(frozen=True)
class Cloud:
    name: str
    login: str
    graph: str
    arm: str


PUBLIC = Cloud(
    "public",
    "https://login.microsoftonline.com",
    "https://graph.microsoft.com",
    "https://management.azure.com",
)
US_GOVERNMENT = Cloud(
    "usgovernment",
    "https://login.microsoftonline.us",
    "https://graph.microsoft.us",
    "https://management.usgovcloudapi.net",
)
CHINA = Cloud(
    "china",
    "https://login.chinacloudapi.cn",
    "https://microsoftgraph.chinacloudapi.cn",
    "https://management.chinacloudapi.cn",
)

_BY_NAME = {
    "public": PUBLIC,
    "azurecloud": PUBLIC,
    "azurepubliccloud": PUBLIC,
    "usgovernment": US_GOVERNMENT,
    "usgov": US_GOVERNMENT,
    "azureusgovernment": US_GOVERNMENT,
    "azureusgovernmentcloud": US_GOVERNMENT,
    "china": CHINA,
    "azurechinacloud": CHINA,
}


def named(name: str) -> Cloud:
    try:
        return _BY_NAME[name.lower()]
    except KeyError:
        raise Problem(
            f"'{name}' is not a known cloud. Set ARM_ENVIRONMENT to public, usgovernment or china."
        ) from None


def described_by(host: str) -> Cloud:
    """The cloud that a Resource Manager host describes in its metadata."""
    url = f"https://{host.removeprefix('https://').rstrip('/')}/metadata/endpoints"
    try:
        with httpx.Client(timeout=30) as client:
            found = client.get(url, params={"api-version": "2022-09-01"}).raise_for_status().json()
        addresses = (
            found["authentication"]["loginEndpoint"],
            found["microsoftGraphResourceId"],
            found["resourceManager"],
        )
        cloud = Cloud(found["name"], *(address.rstrip("/") for address in addresses))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError, AttributeError) as error:
        raise Problem(
            f"Could not read the cloud's description from {url}: {error!r}. "
            "Correct ARM_METADATA_HOSTNAME (or azure-native:metadataHost), or unset it to use the public cloud."
        ) from None
    if not all(address.startswith("https://") for address in addresses):
        raise Problem(f"{url} names an address without TLS. Tokens are only sent over https.")
    return cloud
