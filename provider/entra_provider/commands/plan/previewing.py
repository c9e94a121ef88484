"""Gets the engine's steps, from a preview or from state."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from entra_provider.azure.errors import Problem
from entra_provider.azure.settings import Settings
from entra_provider.commands.plan.steps import Coming, Going, Steps
from entra_provider.commands.sign_ins import parts_of
from entra_provider.converge.program.stack import title_of
from entra_provider.dynamic import cli, relay

Json = dict[str, Any]
SignIn = Callable[[], Settings]
"""Stands for a provider. Asking for its settings may take a command, and may fail."""

_DECLARING = ("same", "create", "update", "replace")
_DELETING = ("delete", "delete-replaced")
_MAY_GRANT = re.compile(
    r"azure(-native)?:(authorization|pim)\b.*:(\w*Role|Assignment)|azuread:.*:\w*(Group|Role)"
)
"""Such as `azure-native:authorization:RoleAssignment`, and not that module's `PolicyAssignment`."""


def steps_of_destroy(stack: str, deployment: Json) -> Steps:
    resources = deployment.get("resources") or []
    sign_ins = _sign_ins_in_state(stack, resources)
    there = [each for each in resources if not each.get("pendingReplacement")]
    return Steps(
        going=[_going(each, sign_ins) for each in there if cli.is_ours(each)],
        others=sum(map(_is_another_providers, there)),
    )


def steps_of_up(stack: str, deployment: Json, *, refresh: bool) -> Steps:
    heard: dict[str, relay.Heard] = {}
    skipped: set[str] = set()
    with relay.listening(heard, skipped) as variables:
        preview = cli.preview_of(stack, "--show-replacement-steps", *["--refresh"] * refresh, env=variables)
    if preview.error:
        raise Problem(f"The preview failed, so there is no plan.\n{preview.error.strip()}")
    reader = _Reader(stack, deployment.get("resources") or [], heard)
    for step in preview.steps:
        reader.read(step)
    reader.steps.unforeseen += (
        f"the callback of `apply` at {place} may declare resources, and the preview does not know its value"
        for place in sorted(skipped)
    )
    return reader.steps


class _Reader:
    def __init__(self, stack: str, stored: list[Json], heard: dict[str, relay.Heard]) -> None:
        self.steps = Steps()
        self._heard = heard
        self._in_state = _sign_ins_in_state(stack, stored)
        self._in_program: dict[str, SignIn] = {}
        self._stored: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
        for each in filter(cli.is_ours, stored):
            self._stored[each["type"], each["id"]].append(each)
        self._replacing: dict[str, Coming] = {}
        self._gone_first: dict[str, Going] = {}

    def read(self, step: Json) -> None:
        resource = step.get("newState") or step.get("oldState")
        if not resource:
            return
        if not cli.is_ours(resource):
            is_change = step["op"] in ("create", "update", "replace", "delete")
            self.steps.others += is_change and _is_another_providers(resource)
            if step["op"] in ("create", "update", "replace") and _MAY_GRANT.match(resource["type"]):
                self.steps.unforeseen.append(
                    f"{title_of(step['urn'])} is another provider's, and may grant access"
                )
        elif step["op"] in _DECLARING:
            self._note_coming(step)
        elif step["op"] in _DELETING:
            self._note_going(step)

    def _note_coming(self, step: Json) -> None:
        if (heard := self._heard.get(urn := step["urn"])) is None:
            raise Problem(
                f"The preview did not tell `plan` about {title_of(urn)}. Run the `pulumi-entra` of the "
                "project's own environment, so that both are one version."
            )
        sign_in = self._in_program.setdefault(step["newState"]["provider"], lambda: heard.settings)
        self.steps.coming.append(coming := Coming(step["op"], urn, sign_in, heard.props, heard.state))
        if step["op"] == "replace":
            old = step["oldState"]
            self._replacing[f"{old['urn']} {old['id']}"] = coming
            if going := self._gone_first.get(f"{old['urn']} {old['id']}"):
                going.successor, going.goes_first = coming, True

    def _note_going(self, step: Json) -> None:
        old = step["oldState"]
        stored = self._stored[old["type"], old["id"]]
        # With an alias, the step has the new URN and state the old one.
        resource = next((each for each in stored if each["urn"] == old["urn"]), stored[0])
        stored.remove(resource)
        if not resource.get("pendingReplacement"):
            going = _going(resource, self._in_state)
            going.successor = self._replacing.get(f"{old['urn']} {old['id']}")
            going.is_protected = False  # the preview would have failed
            self.steps.going.append(going)
            self._gone_first[f"{old['urn']} {old['id']}"] = going


def _going(resource: Json, sign_ins: dict[str, SignIn]) -> Going:
    return Going(
        resource["urn"],
        sign_ins[resource["urn"]],
        resource["outputs"],
        is_retained=resource.get("retainOnDelete", False),
        is_protected=resource.get("protect", False),
    )


def _sign_ins_in_state(stack: str, resources: list[Json]) -> dict[str, SignIn]:
    """By the URN of each resource."""
    parts = [(part, cache(part.settings)) for part in parts_of(stack, resources, [], [])]
    return {each["urn"]: sign_in for part, sign_in in parts for each in part.stored}


def _is_another_providers(resource: Json) -> bool:
    is_provider = resource["type"].startswith("pulumi:providers:")
    return bool(resource.get("custom")) and not (is_provider or cli.is_ours(resource))
