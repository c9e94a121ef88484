"""The environment in which a command reaches the simulator, and no real tenant or Pulumi backend."""

import os
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from entra_sim import engine
from entra_sim.directory.quota import CONDITIONAL_ACCESS_QUOTA
from entra_sim.simulator import Simulator

_CREDENTIAL_PREFIXES = (
    "ARM_",
    "AZURE_",
    "ACTIONS_ID_TOKEN_",
    "MSAL_",
    "MSI_",
    "IDENTITY_",
    "IMDS_",
    "SYSTEM_OIDCREQUESTURI",
)
_PULUMI_CREDENTIALS = (
    "PULUMI_ACCESS_TOKEN",
    "PULUMI_API",
    "PULUMI_CONFIG_PASSPHRASE_FILE",
    "PULUMI_CREDENTIALS_PATH",
    "PULUMI_STACK",
)
_LOOPBACK = ("127.0.0.1", "localhost")


def for_child(sim: Simulator, ca_file: Path, folder: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in inherited.items() if not is_credential(name)}
    return kept | variables(sim, ca_file, folder, inherited)


def is_credential(name: str) -> bool:
    return name.upper().startswith(_CREDENTIAL_PREFIXES) or name in _PULUMI_CREDENTIALS


def variables(sim: Simulator, ca_file: Path, folder: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    """What the simulator sets."""
    state, home = folder / "state", folder / "pulumi"
    state.mkdir(exist_ok=True)
    home.mkdir(exist_ok=True)
    no_proxy = _no_proxy(inherited)
    is_limited = sim.tenant.faults.rates.get(CONDITIONAL_ACCESS_QUOTA.name)
    return {
        "ENTRA_SIM_URL": sim.url,
        # Without the limit, a run need not spend a second on each request.
        "ENTRA_CONDITIONAL_ACCESS_RATE": "1" if is_limited else "100",
        "ARM_METADATA_HOSTNAME": sim.url.removeprefix("https://"),
        "ARM_TENANT_ID": sim.tenant_id,
        "ARM_SUBSCRIPTION_ID": sim.subscription_id,
        "ARM_CLIENT_ID": sim.client_id,
        "ARM_CLIENT_SECRET": sim.client_secret,
        # An empty folder signs the Azure CLI out, for every provider that would fall back on it.
        "AZURE_CONFIG_DIR": str(folder / "azure"),
        "AZURE_CORE_COLLECT_TELEMETRY": "false",
        "SSL_CERT_FILE": str(ca_file),
        "REQUESTS_CA_BUNDLE": str(ca_file),
        "CURL_CA_BUNDLE": str(ca_file),
        "NO_PROXY": no_proxy,
        "no_proxy": no_proxy,
        "PULUMI_BACKEND_URL": f"file://{state.as_posix()}",
        "PULUMI_CONFIG_PASSPHRASE": "entra-sim",
        "PULUMI_HOME": str(home),
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "PULUMI_PYTHON_CMD": sys.executable,
        "PATH": _path(inherited.get("PATH", os.defpath), folder),
    }


def _no_proxy(inherited: Mapping[str, str]) -> str:
    listed = [
        host.strip() for name in ("NO_PROXY", "no_proxy") for host in inherited.get(name, "").split(",")
    ]
    return "*" if "*" in listed else ",".join(dict.fromkeys(filter(None, [*listed, *_LOOPBACK])))


def _path(inherited: str, folder: Path) -> str:
    """Our own environment comes first: the engine starts dynamic providers with the first Python it finds."""
    scripts = sysconfig.get_path("scripts")
    path = os.pathsep.join([scripts, inherited])
    if chosen := engine.hidden_by(scripts, inherited):
        engine.link_into(folder / "bin", chosen)
        return os.pathsep.join([str(folder / "bin"), path])
    try:
        installed = engine.ensure(path)
    except engine.NotInstalled as error:  # the command may well not need it
        print(f"entra-sim: warning: {error}", file=sys.stderr)
        return path
    return os.pathsep.join([path, str(installed)]) if installed else path
