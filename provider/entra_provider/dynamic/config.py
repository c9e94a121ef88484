"""Reads the `azure-native:*` sign-in keys of the stack's config."""

import json
import os
import subprocess

from pulumi import dynamic

from entra_provider.azure.errors import Problem
from entra_provider.azure.settings import NAMESPACE, VARIABLES, reads_config
from entra_provider.converge.record import Origin


def sign_in_keys(config: dynamic.Config, origin: Origin) -> dict[str, str]:
    if not reads_config(os.environ):
        return {}
    passed = {key: config.get(f"{NAMESPACE}:{key}") for key in VARIABLES}
    keys = {key: str(value) for key, value in passed.items() if value is not None}
    return keys if keys or not origin.config else _ask_the_cli(origin)


def _ask_the_cli(origin: Origin) -> dict[str, str]:
    """Engines before 3.139 keep the keys from us. To go on without them could mean the wrong tenant."""
    stack, project = origin.urn.removeprefix("urn:pulumi:").split("::")[:2]
    name = f"{origin.organization}/{project}/{stack}" if origin.organization else stack
    command = ["pulumi", "config", "--json", "--show-secrets", "--non-interactive", "--stack", name]
    try:
        shown = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)
    except (OSError, subprocess.SubprocessError, ValueError):
        raise Problem(
            f"The stack's config sets {NAMESPACE}:{origin.config[0]}, but this engine does not pass it on and "
            "`pulumi config` could not read it. Upgrade Pulumi to 3.139 or later, or sign in with ARM_* variables."
        ) from None
    return {key: shown[full].get("value", "") for key in VARIABLES if (full := f"{NAMESPACE}:{key}") in shown}
