"""The one model of a PIM policy."""

import copy
from abc import abstractmethod
from typing import Any

from entra_provider.access.grants import Target
from entra_provider.azure import directory
from entra_provider.azure.needs import Need
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import ChecksChange, ChecksRefresh, Governs
from entra_provider.converge.ownership.merged import Merged
from entra_provider.converge.resource import Observation, Resource, Step
from entra_provider.endpoints.pim.plane import Plane, Policy
from entra_provider.endpoints.pim.rules import (
    APPROVERS,
    CONTEXT_RULE,
    DEFAULT_LIMITS,
    PLACES,
    has_limit,
    settings_in,
)
from entra_provider.resources.conditional_access import coverage
from entra_provider.resources.pim.policy_inputs import ApproverType, PolicyInputs
from entra_provider.values.compare import at, leaves
from entra_provider.values.model import Values

_CONTEXT = ("activation_rules", "required_conditional_access_authentication_context")

ABOUT_APPROVERS = (
    Need(
        "Directory.Read.All",
        to="tell a user from a group",
        given=("activation_rules.approval_stage",),
        where="an approver has no type",
    ),
    Need("Directory.Read.All", to="warn of a deleted approver", optional=True),
    Need(
        "Policy.Read.All",
        to="warn if no enabled policy covers the context",
        given=(".".join(_CONTEXT),),
        optional=True,
    ),
)


class RolePolicy(Resource, ChecksChange, ChecksRefresh, Governs):
    ownership = Merged(why_left="going back to the defaults could switch off approval or MFA")

    _policy: Policy

    @property
    @abstractmethod
    def plane(self) -> Plane: ...

    @property
    def key(self) -> str:
        return self.plane.policy_key

    @property
    def governed(self) -> Target:
        return self.plane.held

    @property
    def label(self) -> str:
        return f"the PIM policy for {self.plane.label}"

    @property
    def write_lock_key(self) -> str | None:
        return self.plane.write_lock_key

    @property
    def subjects(self) -> tuple[str, ...]:
        return tuple(approver["object_id"] for approver in at(self.desired(), APPROVERS) or [])

    async def concern(self, observed: Observation) -> str | None:
        zero_limits = [
            f"Nobody can be assigned under {self.label}: it requires expiry, with a limit of zero. "
            f"Declare {block}.expire_after."
            for block in DEFAULT_LIMITS
            if self._leaves_no_limit(observed, block) and at(observed.values, (block, "expiration_required"))
        ]
        context_id = at(observed.values, _CONTEXT)
        uncovered = context_id and await coverage.concern_about(self, context_id)
        return (
            " ".join(filter(None, [*zero_limits, await self._deleted_approvers(observed), uncovered])) or None
        )

    async def refuse_mistakes(self, before: Values) -> None:
        """It only warns: the conditional access policy may be another stack's, and come next."""
        if context_id := at(self.desired(), _CONTEXT):
            await coverage.warn_in_check(self, context_id, is_new=context_id != at(before, _CONTEXT))

    def _leaves_no_limit(self, observed: Observation, block: str) -> bool:
        """Whether the program requires expiry, and neither it nor the policy says within how long."""
        declared = self.desired().get(block, {})
        is_left_to_policy = declared.get("expiration_required") and "expire_after" not in declared
        return bool(is_left_to_policy) and not has_limit(observed.values, block)

    async def _deleted_approvers(self, observed: Observation) -> str | None:
        approvers = [approver["object_id"] for approver in at(observed.values, APPROVERS) or []]
        if not at(observed.values, ("activation_rules", "require_approval")):
            return None
        gone = [approver for approver in approvers if await directory.is_absent(self.graph, approver)]
        if not gone:
            return None
        outcome = (
            "No approver is left, so nobody can activate."
            if gone == approvers
            else "The others can still approve."
        )
        return f"An approver in {self.label} was deleted: {', '.join(gone)}. {outcome} Declare another."

    def desired(self) -> Values:
        return {
            name: value for name, value in self.inputs.declared().items() if name in PolicyInputs.model_fields
        }

    async def observe(self) -> Observation | None:
        if (policy := await self.plane.policy()) is None:
            return None
        self._policy = policy
        return Observation(settings_in(policy.rules), policy.outputs, modified=policy.modified)

    async def update(self, observed: Observation, changes: Values) -> Step | None:
        """Sends each rule that has a change, as it is live, with all that is declared for it."""
        touched = sorted({PLACES[path].rule for path, _ in leaves(changes)})
        rules = {name: copy.deepcopy(self._policy.rules[name]) for name in touched}
        for path, value in leaves(self.desired()):
            if (place := PLACES[path]).rule in rules:
                place.write(rules[place.rule], await self._approvers() if path == APPROVERS else value)
        defaulted = [
            block
            for block in DEFAULT_LIMITS
            if self._leaves_no_limit(observed, block)
            and not at(observed.values, (block, "expiration_required"))
        ]
        for block in defaulted:
            place = PLACES[block, "expire_after"]
            place.write(rules[place.rule], DEFAULT_LIMITS[block])
        await self.plane.write_rules(self._policy, sorted(rules.values(), key=_switching_off_first))
        for block in defaulted:
            self._warn_of_default(block)
        return None

    def _warn_of_default(self, block: str) -> None:
        text = (
            f"Gave {self.label} Azure's default limit, {DEFAULT_LIMITS[block]}, since it had none and expiry is "
            f"now required. To choose another, declare {block}.expire_after."
        )
        if text not in self.context.run.said:  # a write that Azure drops is sent again
            self.context.run.said.add(text)
            self.context.report.warning(text)

    async def _approvers(self) -> list[Json]:
        approvers = []
        for approver in at(self.desired(), APPROVERS):
            kind = approver.get("type") or await self._type_of(approver["object_id"])
            approvers.append(self.plane.approver(approver["object_id"], is_group=ApproverType.meaning(kind)))
        return approvers

    async def _type_of(self, object_id: str) -> Any:
        found = await self.graph.get(f"/v1.0/directoryObjects/{object_id}")
        return found["@odata.type"].rpartition(".")[2]


def _switching_off_first(rule: Json) -> int:
    """MFA and an authentication context may not both be on, even between two rules of one write."""
    if rule["id"] != CONTEXT_RULE:
        return 0
    return 1 if rule["isEnabled"] else -1
