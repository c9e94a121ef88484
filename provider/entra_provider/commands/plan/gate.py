"""`--fail-on broadening`: whether a run would give anybody more than they have."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from entra_provider.access.grants import Over, Target
from entra_provider.commands.plan.access import AccessPlan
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
        yield from (
            None for each in plan.doubts if each.may_broaden and self._matters(plan, each) is not False
        )
        # Taking away broadens nothing, so a gap matters only beside something that is given.
        for grant in plan.given if plan.gaps else ():
            if grant.over is Over.GROUP or self._counts(plan, grant.target) is not False:
                yield None

    def _counts(self, plan: AccessPlan, target: Target) -> bool | None:
        if not self.only_privileged:
            return True
        is_an_unknown_group = target.over is Over.GROUP and target.scope == NOT_KNOWN_ID
        return None if is_an_unknown_group else plan.after.access.role(target).is_privileged

    def _matters(self, plan: AccessPlan, remark: Remark) -> bool | None:
        # Nothing tells whom a policy, a strength or a location protects: administrators sign in like anybody else.
        if not self.only_privileged or remark.is_about_sign_ins:
            return True
        targets = [*remark.roles_in(plan.after), *filter(None, [remark.target])]
        marks = {self._counts(plan, each) for each in targets}
        may_have_others = bool(plan.gaps and remark.subject)
        return True if True in marks else None if None in marks or may_have_others else False
