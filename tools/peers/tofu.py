"""A throwaway OpenTofu working directory whose one provider can reach nothing but a simulator."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from entra_sim.server import Server
from tools.peers.install import Peer, install_opentofu, install_provider

CONFIGURATIONS = Path(__file__).parent / "configurations"

_TIMEOUT_SECONDS = 3600
_SETTINGS: dict[str, dict[str, object]] = {
    "azuread": {},
    "azurerm": {"features": {}, "resource_provider_registrations": "none"},
}


@dataclass(frozen=True)
class Run:
    status: int
    errors: tuple[str, ...]
    """In the tool's own words, each on one line."""
    changes: int
    """How many resources it changed, or plans to."""
    seconds: float


@dataclass(frozen=True)
class Workspace:
    folder: Path
    env: Mapping[str, str]

    def apply(self, *options: str) -> Run:
        return self._run("apply", "-auto-approve", *options)

    def plan(self, *options: str) -> Run:
        """Its status is 0 for an empty plan and 2 for any other."""
        return self._run("plan", "-detailed-exitcode", *options)

    def destroy(self, *options: str) -> Run:
        return self._run("destroy", "-auto-approve", *options)

    def _run(self, *arguments: str) -> Run:
        started = time.monotonic()
        done = subprocess.run(
            [install_opentofu(), *arguments, "-json", "-input=false"],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
        events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        problems = [each["diagnostic"] for each in events if each["type"] == "diagnostic"]
        errors = [f"{each['summary']} {each['detail']}" for each in problems if each["severity"] == "error"]
        return Run(
            status=done.returncode,
            errors=tuple(" ".join(error.split()) for error in [*errors, done.stderr] if error.strip()),
            changes=sum(each["type"] == "planned_change" for each in events),
            seconds=time.monotonic() - started,
        )


@contextmanager
def workspace(
    server: Server, peer: Peer, configuration: Path, variables: Mapping[str, object] | None = None
) -> Iterator[Workspace]:
    """`configuration` is a folder of `.tf` files without a provider block."""
    # A short prefix: the plugin's Unix socket lives here, and its path is limited to about 100 bytes.
    with tempfile.TemporaryDirectory(prefix="tf") as name:
        folder = Path(name)
        shutil.copytree(configuration, folder, dirs_exist_ok=True)
        # Without these two, a failed sign-in would fall back on the Azure CLI or a metadata address.
        settings = {"use_cli": False, "use_msi": False, **_SETTINGS[peer.provider]}
        (folder / "provider.tf.json").write_text(json.dumps({"provider": {peer.provider: settings}}))
        (folder / "terraform.tfvars.json").write_text(json.dumps(dict(variables or {})))
        # An override needs no `init`, so no registry is asked for anything.
        override = f'"hashicorp/{peer.provider}" = {json.dumps(str(install_provider(peer)))}'
        (folder / "tofurc").write_text(
            f"provider_installation {{\n  dev_overrides {{\n    {override}\n  }}\n}}\n"
        )
        env = _environment(server, folder)
        # Links the configuration's local modules.
        subprocess.run([install_opentofu(), "get"], cwd=folder, env=env, capture_output=True, check=True)
        yield Workspace(folder, env)


def _environment(server: Server, folder: Path) -> dict[str, str]:
    """Nothing is inherited, so no real credential can be."""
    sim = server.sim
    return {
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "TF_CLI_CONFIG_FILE": str(folder / "tofurc"),
        "CHECKPOINT_DISABLE": "1",
        "SSL_CERT_FILE": str(server.ca_file),
        # Go sends all but loopback through the proxy. The simulator is none, so such a request fails there.
        "HTTP_PROXY": server.url,
        "HTTPS_PROXY": server.url,
        "ARM_METADATA_HOSTNAME": server.url.removeprefix("https://"),
        "ARM_TENANT_ID": sim.tenant_id,
        "ARM_SUBSCRIPTION_ID": sim.subscription_id,
        "ARM_CLIENT_ID": sim.client_id,
        "ARM_CLIENT_SECRET": sim.client_secret,
        "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
    }
