"""`--fail-on broadening`: whether a run would give anybody more than they have."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from entra_provider.access.grants import Over, Target
from entra_provider.commands.plan.access import AccessPlan, roles_behind
from entra_provider.commands.plan.intents import Remark
from entra_provider.converge.inspection.names import NOT_KNOWN_ID


class Verdict(StrEnum):
    """These words are in the JSON that `pulumi-entra plan` prints."""

    PASSES = "passes"
    BROADENS = "broadens"
    UNKNOWN = "could not tell"


@dataclass(frozen=True)
class Gate:
    only_privileged: bool = False

    def verdict(self, plans: list[AccessPlan]) -> Verdict:
        findings = {finding for plan in plans for finding in self._findings(plan)}
        if True in findings:
            return Verdict.BROADENS
        return Verdict.UNKNOWN if None in findings else Verdict.PASSES

    def sentence(self, verdict: Verdict) -> str:
        access = "privileged access" if self.only_privileged else "access"
        return {
            Verdict.PASSES: f"The gate passes: this run broadens no {access}.",
            Verdict.BROADENS: f"The gate fails: this run broadens {access}.",
            Verdict.UNKNOWN: f"The gate could not tell whether this run broadens {access}.",
        }[verdict]

    def _findings(self, plan: AccessPlan) -> Iterator[bool | None]:
        """None is "perhaps"."""
        yield from (self._counts(plan, each.target) for each in plan.changes if each.verb.is_broadening)
        yield from (self._matters(plan, each) for each in plan.weakenings)
        yield from (None for each in plan.doubts if self._matters(plan, each) is not False)
        # Taking away can broaden nothing, so a gap matters only if something is given to a group or in one.
        for grant in plan.given if plan.gaps else ():
            is_to_a_group = plan.after.access.principal(grant.principal).noun in ("group", "")
            if grant.over is Over.GROUP or (is_to_a_group and self._counts(plan, grant.target) is not False):
                yield None

    def _counts(self, plan: AccessPlan, target: Target) -> bool | None:
        if not self.only_privileged:
            return True
        is_an_unknown_group = target.over is Over.GROUP and target.scope == NOT_KNOWN_ID
        return None if is_an_unknown_group else plan.after.access.role(target).is_privileged

    def _matters(self, plan: AccessPlan, remark: Remark) -> bool | None:
        if not self.only_privileged:
            return True
        marks = {
            self._counts(plan, each)
            for each in (*roles_behind(plan.after, remark), *filter(None, [remark.target]))
        }
        has_unseen_roles = plan.gaps and (
            remark.principal or (remark.target and remark.target.over is Over.GROUP)
        )
        return True if True in marks else None if None in marks or has_unseen_roles else False
