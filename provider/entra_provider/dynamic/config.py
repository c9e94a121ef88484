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
    try:
        return keys_of_stack(f"{origin.organization}/{project}/{stack}" if origin.organization else stack)
    except Problem as problem:
        raise Problem(
            f"The stack's config sets {NAMESPACE}:{origin.config[0]}, but this engine does not pass it on. "
            f"Upgrade Pulumi to 3.139 or later, or sign in with ARM_* variables.\n  {problem}"
        ) from None


def keys_of_stack(name: str) -> dict[str, str]:
    """The sign-in keys of a stack of the project in the working directory, as `pulumi config` shows them."""
    command = ["pulumi", "config", "--json", "--show-secrets", "--non-interactive", "--stack", name]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=True, timeout=60
        )
        shown = json.loads(done.stdout)
    except subprocess.CalledProcessError as error:
        why = error.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        raise Problem(f"`pulumi config` could not read stack '{name}': {why}") from None
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        raise Problem(f"`pulumi config` could not read stack '{name}': {error}") from None
    return {key: shown[full].get("value", "") for key in VARIABLES if (full := f"{NAMESPACE}:{key}") in shown}
