"""The arguments of a conditional access policy, and the rules between its conditions and its controls."""

from collections.abc import Iterator
from typing import Annotated, Literal

from entra_provider.endpoints.codec import LOCAL
from entra_provider.resources.conditional_access.conditions import PolicyConditions
from entra_provider.resources.conditional_access.controls import PolicyGrantControls, PolicySessionControls
from entra_provider.resources.conditional_access.fields import ALL, Ids, Judged
from entra_provider.resources.conditional_access.weakening import (
    WHILE_GRANT_IS_AS_HARD,
    WHILE_SESSION_IS_AS_TIGHT,
)
from entra_provider.resources.fields import ExistingId, Name, independently
from entra_provider.values.protections import OnlyWhile, Protection

ENABLED = "enabled"
Party = Literal["everybody", "deployer", "emergency_accounts"]

_IF_ENABLED = OnlyWhile("state", ENABLED)
_WITH_PASSWORD_CHANGE = ("users", "applications", "client_app_types", "user_risk_levels")


class ConditionalAccessPolicyInputs(Judged):
    display_name: Name
    """The name that people see. A policy that this stack did not make may not have it already."""
    state: Annotated[
        Literal["enabled", "disabled", "enabledForReportingButNotEnforced"],
        _IF_ENABLED,
        Protection(lambda _before, after: after != ENABLED),
    ]
    """The last is report-only: the sign-in log shows what the policy would do."""
    conditions: Annotated[PolicyConditions, _IF_ENABLED]
    """The sign-ins that it applies to. What is left out of this block is cleared in Azure."""
    grant_controls: Annotated[PolicyGrantControls | None, _IF_ENABLED, WHILE_GRANT_IS_AS_HARD] = None
    """What such a sign-in must meet. What is left out is cleared in Azure."""
    session_controls: Annotated[PolicySessionControls | None, _IF_ENABLED, WHILE_SESSION_IS_AS_TIGHT] = None
    """Limits on the session that follows. What is left out is cleared in Azure."""
    emergency_accounts: Annotated[Ids, LOCAL] = None
    """Users whom this policy must not apply to, if it can stop a sign-in. The accounts of the program's
    `EmergencyAccess` are added by themselves."""
    allow_lockout_of: Annotated[list[Party] | None, LOCAL] = None
    """Write the policy although it can lock these out."""
    existing_id: ExistingId = None
    """Take over the policy with this id, and make none."""

    @property
    def built_in_controls(self) -> list[str]:
        return [*(self.grant_controls.built_in_controls or ())] if self.grant_controls else []

    def conflicts(self) -> Iterator[str]:
        return independently(self._no_control(), self._service_principals(), self._password_change())

    def _no_control(self) -> Iterator[str]:
        grant, session = self.grant_controls, self.session_controls
        if not ((grant and grant.demands) or (session and session.has_effect)):
            yield "it has no effect. Switch something on in grant_controls or in session_controls"

    def _service_principals(self) -> Iterator[str]:
        workloads = self.conditions.client_applications
        if workloads and workloads.included_service_principals and self.built_in_controls != ["block"]:
            yield "a policy on client_applications can only block"

    def _password_change(self) -> Iterator[str]:
        if "passwordChange" not in self.built_in_controls:
            return
        conditions = self.conditions
        if others := [name for name, value in conditions if value and name not in _WITH_PASSWORD_CHANGE]:
            yield f"passwordChange excludes conditions.{others[0]}"
        applications = conditions.applications
        is_for_all = applications.included_applications == [ALL] and not applications.excluded_applications
        if not (is_for_all and conditions.user_risk_levels):
            yield "passwordChange needs user_risk_levels, and all applications without an exclusion"

    def cautions(self) -> Iterator[str]:
        return self.conditions.cautions()
