"""Asks the `pulumi` command about a stack of the project in the working directory."""

import json
import os
import subprocess
from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.converge.program.stack import Snapshot, Stored
from entra_provider.converge.state.record import Origin

_SECRET_MARK = "4dabf18193072939515e22adb298388d"


def stack_of(origin: Origin) -> str:
    stack, project = origin.urn.removeprefix("urn:pulumi:").split("::")[:2]
    return f"{origin.organization}/{project}/{stack}" if origin.organization else stack


def ask(verb: str, stack: str, *options: str) -> Any:
    """The JSON that it prints."""
    command = ["pulumi", *verb.split(), *options, "--non-interactive", "--stack", stack]
    environment = os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=True,
            timeout=60,
            env=environment,
        )
        return json.loads(done.stdout)
    except subprocess.CalledProcessError as error:
        why = error.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        raise Problem(f"`pulumi {verb}` could not read stack '{stack}': {why}") from None
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        raise Problem(f"`pulumi {verb}` could not read stack '{stack}': {error}") from None


def deployment_of(stack: str, *, with_secrets: bool = False) -> dict[str, Any]:
    deployment: dict[str, Any] = ask("stack export", stack, *["--show-secrets"] * with_secrets)["deployment"]
    return in_plain(deployment) if with_secrets else deployment


def in_plain(value: Any) -> Any:
    if isinstance(value, dict) and _SECRET_MARK in value and "plaintext" in value:
        return in_plain(json.loads(value["plaintext"]))
    if isinstance(value, dict):
        return {key: in_plain(item) for key, item in value.items()}
    return [in_plain(item) for item in value] if isinstance(value, list) else value


def _has_secret(value: Any) -> bool:
    return _SECRET_MARK in json.dumps(value)


def is_ours(resource: dict[str, Any]) -> bool:
    return str(resource["type"]).startswith("pulumi-python:dynamic/entra:")


def snapshot_of(deployment: dict[str, Any]) -> Snapshot:
    resources = [
        Stored(
            each["urn"],
            each["id"].partition("|")[0],
            {name: value for name, value in each.get("outputs", {}).items() if not _has_secret(value)},
            is_replaced=each.get("delete", False),
        )
        for each in deployment.get("resources") or []
        # One whose replacement is pending has been deleted already.
        if is_ours(each) and not each.get("pendingReplacement")
    ]
    pending = deployment.get("pending_operations") or []
    return Snapshot(resources, [each["resource"]["urn"] for each in pending if each["type"] == "creating"])
