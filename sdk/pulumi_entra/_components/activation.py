"""What it takes to activate just-in-time access, and how long somebody stays eligible for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import pulumi

from entra_provider.azure import ids
from pulumi_entra._components.arguments import Labelled, is_pending, parsed, principals, require_one_of
from pulumi_entra._components.base import Component, Mistake
from pulumi_entra._generated import blocks

EligibleDuration: TypeAlias = Literal["P15D", "P30D", "P90D", "P180D", "P365D", "permanent"]

_DAYS = {"P15D": 15, "P30D": 30, "P90D": 90, "P180D": 180, "P365D": 365, "permanent": None}


@dataclass(frozen=True)
class Eligibility:
    days: int | None
    """None is permanent."""
    renew_within: pulumi.Input[str] | None

    @classmethod
    def lasting(cls, duration: EligibleDuration, renew_within: pulumi.Input[str] | None) -> "Eligibility":
        require_one_of("eligible_duration", duration, _DAYS)
        if duration == "permanent" and renew_within is not None:
            raise Mistake("a permanent eligibility is never renewed. Remove renew_within.")
        return cls(_DAYS[duration], renew_within)

    @property
    def duration(self) -> str | None:
        return f"P{self.days}D" if self.days else None

    @property
    def rules(self) -> blocks.EligibleAssignmentRules:
        return {"expiration_required": self.days is not None, "expire_after": self.duration}


@dataclass(frozen=True)
class Approvers:
    users: Mapping[str, pulumi.Input[str]]
    groups: Mapping[str, pulumi.Input[str]]

    @classmethod
    def given(cls, users: Labelled, groups: Labelled) -> "Approvers":
        return cls(principals("approver_users", users), principals("approver_groups", groups))

    def __bool__(self) -> bool:
        return bool(self.users or self.groups)

    def check_can_approve(
        self, parent: Component, argument: str, askers: Mapping[str, pulumi.Input[str]]
    ) -> None:
        """Nobody approves their own request, so a sole approver could never activate."""
        if self.groups or len(self.users) != 1:
            return
        [(label, approver)] = self.users.items()
        mistake = Mistake(
            f"'{label}' is the only approver and is also among {argument}. Nobody can approve their own "
            "request: add a second approver."
        )

        def check(one: str, other: str) -> None:
            if parsed("approver_users", one, ids.object_id) == parsed(argument, other, ids.object_id):
                raise mistake

        for asker in askers.values():
            if is_pending(asker) and asker is approver:
                raise mistake
            parent._once_known(check, approver, asker)


def activation_rules(
    approvers: Approvers | None,
    maximum_duration: pulumi.Input[str],
    authentication_context: pulumi.Input[str] | None,
    require_ticket_info: pulumi.Input[bool],
) -> blocks.ActivationRules:
    """Every rule is stated, also when it is off: an unset one would keep its last value in Azure."""
    rules: blocks.ActivationRules = {
        "maximum_duration": maximum_duration,
        "require_justification": True,
        "require_ticket_info": require_ticket_info,
        # Azure takes one of the two, and an empty context must not leave neither.
        "require_multifactor_authentication": pulumi.Output.from_input(authentication_context).apply(
            lambda context: not context
        ),
        "required_conditional_access_authentication_context": authentication_context or "",
        "require_approval": bool(approvers),
    }
    if approvers:
        rules["approval_stage"] = {
            "primary_approvers": [
                blocks.PrimaryApprover(object_id=object_id, type=kind)
                for kind, object_ids in (("User", approvers.users), ("Group", approvers.groups))
                for object_id in object_ids.values()
            ]
        }
    return rules
