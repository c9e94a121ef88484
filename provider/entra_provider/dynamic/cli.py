"""Asks the `pulumi` command about a stack of the project in the working directory."""

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.converge.program.stack import PendingCreate, Snapshot, Stored
from entra_provider.converge.state.record import Origin

_SECRET_MARK = "4dabf18193072939515e22adb298388d"
_UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
_ATTEMPTS = 10
_TIMEOUT_S = 60
_PREVIEW_TIMEOUT_S = 1800


class NoSuchStack(Problem):
    pass


def stack_of(origin: Origin) -> str:
    stack, project = origin.urn.removeprefix("urn:pulumi:").split("::")[:2]
    return f"{origin.organization}/{project}/{stack}" if origin.organization else stack


def _run(
    verb: str, stack: str, *options: str, timeout: float, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["pulumi", *verb.split(), *options, "--non-interactive", *["--stack", stack] * bool(stack)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
            timeout=timeout,
            env=os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"} | dict(env or {}),
        )
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        raise Problem(f"`pulumi {verb}` could not read stack '{stack}': {error}") from None


def _last_error(done: subprocess.CompletedProcess[str]) -> str:
    return done.stderr.strip().rpartition("\n")[2].removeprefix("error: ")


def ask(verb: str, stack: str, *options: str) -> Any:
    """The JSON that it prints."""
    for _ in range(_ATTEMPTS):
        done = _run(verb, stack, *options, timeout=_TIMEOUT_S)
        # The file backend rewrites a stack's files in place after each step, and a reader can find one empty.
        if not (done.returncode and "failed to load checkpoint" in done.stderr):
            break
    try:
        if not done.returncode:
            return json.loads(done.stdout)
        why = _last_error(done)
    except ValueError as error:
        why = str(error)
    if "no stack named" in done.stderr:
        raise NoSuchStack(f"--stack: this project has no stack '{stack}'. `pulumi stack ls` lists them.")
    raise Problem(f"`pulumi {verb}` could not read stack '{stack}': {why}")


def selected_stack() -> str:
    done = _run("stack", "", "--show-name", timeout=_TIMEOUT_S)
    if done.returncode:
        raise Problem(
            f"Give a stack with --stack NAME. `pulumi stack` could not name one: {_last_error(done)}"
        )
    return done.stdout.strip()


@dataclass(frozen=True)
class Preview:
    resources: list[dict[str, Any]] = field(default_factory=list)
    """What the program declares, in the shape of state."""
    error: str = ""
    """If there is one, the program may declare more."""
    steps: list[dict[str, Any]] = field(default_factory=list)


def preview_of(stack: str, *options: str, env: Mapping[str, str] | None = None) -> Preview:
    try:
        done = _run("preview", stack, "--json", "--show-sames", *options, timeout=_PREVIEW_TIMEOUT_S, env=env)
        shown = json.loads(done.stdout)
    except Problem as problem:
        return Preview(error=str(problem))
    except ValueError:
        return Preview(error=_last_error(done) or "it printed no JSON")
    steps = shown.get("steps") or []
    errors = (each["message"] for each in shown.get("diagnostics") or [] if each.get("severity") == "error")
    error = next(errors, _last_error(done) or "it failed") if done.returncode else ""
    return Preview([step["newState"] for step in steps if step.get("newState")], error, steps)


def is_unknown(value: Any) -> bool:
    """In a preview, whether only the apply will know it."""
    return bool(value == _UNKNOWN)


def is_hidden(value: Any) -> bool:
    """Whether it is unknown, or a secret in a preview or in state that was not decrypted."""
    return is_unknown(value) or value == "[secret]" or _has_secret(value)


def deployment_of(stack: str, *, with_secrets: bool = False) -> dict[str, Any]:
    exported = ask("stack export", stack, *["--show-secrets"] * with_secrets)
    deployment: dict[str, Any] = exported.get("deployment") or {}  # null before the stack's first `up`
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
    dependents: dict[str, list[str]] = {}
    for each in deployment.get("resources") or []:
        for needed in filter(None, {*(each.get("dependencies") or []), each.get("parent")}):
            dependents.setdefault(needed, []).append(each["urn"])
    return Snapshot(resources, _pending_creates(deployment), dependents)


def _pending_creates(deployment: dict[str, Any]) -> list[PendingCreate]:
    operations = deployment.get("pending_operations") or []
    creating = (each["resource"] for each in operations if each["type"] == "creating")
    return [PendingCreate(each["urn"], _plain_inputs(each)) for each in creating if is_ours(each)]


def _plain_inputs(resource: dict[str, Any]) -> dict[str, Any] | None:
    """Some versions of Pulumi encrypt the pickled provider of every dynamic resource."""
    inputs = {name: value for name, value in resource.get("inputs", {}).items() if name != "__provider"}
    return None if _has_secret(inputs) else inputs
