"""Install OpenTofu and unmodified Terraform providers from conda-forge into `.peers/`."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

import rattler

HOME = Path(__file__).resolve().parents[2] / ".peers"
OPENTOFU_VERSION = "1.11.5"


@dataclass(frozen=True)
class Peer:
    """One released version of one of HashiCorp's providers."""

    provider: str
    version: str

    def __str__(self) -> str:
        return f"{self.provider} {self.version}"


AZUREAD = Peer("azuread", "3.8.0")
AZUREAD_WITHOUT_WAITS = Peer("azuread", "3.0.2")  # from before the policy look-up was polled
AZURERM = Peer("azurerm", "4.74.0")


def install_opentofu() -> Path:
    """Return the `tofu` binary, installing it on first use."""
    return _install("opentofu", OPENTOFU_VERSION) / "bin" / "tofu"


def install_provider(peer: Peer) -> Path:
    """Return the folder that holds the provider's binary, installing it on first use."""
    package = f"terraform-provider-{peer.provider}"
    prefix = _install(package, peer.version)
    return next(path for path in prefix.rglob(f"{package}*") if _is_program(path)).parent


def _is_program(path: Path) -> bool:
    return path.is_file() and bool(path.stat().st_mode & 0o100)


def _install(package: str, version: str) -> Path:
    """One prefix per version, since a prefix can hold only one version of a package."""
    prefix = HOME / f"{package}-{version}"
    finished = prefix / ".installed"
    if not finished.exists():
        asyncio.run(_solve_and_link(package, version, prefix))
        finished.touch()
    return prefix


async def _solve_and_link(package: str, version: str, prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"], [f"{package} =={version}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, show_progress=False)
