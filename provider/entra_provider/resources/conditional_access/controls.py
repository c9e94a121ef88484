"""What a conditional access policy demands of a sign-in that it applies to."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from entra_provider.azure.transport import Json
from entra_provider.endpoints.codec import AzureDefault, Derived, Wire
from entra_provider.resources.conditional_access.fields import Judged
from entra_provider.resources.fields import ObjectId, independently

BOTH_FACTORS, TIME_BASED = "primaryAndSecondaryAuthentication", "timeBased"

_Control = Literal[
    "block",
    "mfa",
    "approvedApplication",
    "compliantApplication",
    "compliantDevice",
    "domainJoinedDevice",
    "passwordChange",
    "riskRemediation",
]


class PolicyGrantControls(Judged):
    operator: Literal["AND", "OR"]
    """Whether a sign-in must meet all of the controls, or one."""
    built_in_controls: list[_Control] | None = None
    """`block` stands alone."""
    authentication_strength_policy_id: Annotated[ObjectId | None, Wire("authenticationStrength.id")] = None
    """A built-in or a custom strength, in place of `mfa`."""
    custom_authentication_factors: list[str] | None = None
    """Ids of custom controls."""
    terms_of_uses: Annotated[list[ObjectId] | None, Wire("termsOfUse")] = None
    """Ids of terms of use."""

    @property
    def demands(self) -> list[str]:
        lists = (self.built_in_controls, self.custom_authentication_factors, self.terms_of_uses)
        return [
            *(each for listed in lists for each in listed or ()),
            *filter(None, [self.authentication_strength_policy_id]),
        ]

    def conflicts(self) -> Iterator[str]:
        controls, has_strength = (
            self.built_in_controls or [],
            self.authentication_strength_policy_id is not None,
        )
        if "mfa" in controls and has_strength:
            yield "Azure allows mfa or an authentication strength, not both"
        if "passwordChange" in controls and not (
            ("mfa" in controls or has_strength) and self.operator == "AND"
        ):
            yield "passwordChange needs mfa beside it, and the operator AND"
        if "block" in controls and (has_strength or set(self.demands) != {"block"}):
            yield "block excludes every other control: remove them, or it"


def _while_enabled(control: str, name: str) -> Derived:
    """Graph keeps the values of a control that is switched off."""

    def read(session: Json) -> object:
        found = session.get(control) or {}
        return found.get(name) if found.get("isEnabled") else None

    return Derived((control,), read)


class PolicySessionControls(Judged):
    application_enforced_restrictions_enabled: Annotated[
        bool | None, _while_enabled("applicationEnforcedRestrictions", "isEnabled")
    ] = None
    """Let Exchange and SharePoint limit what an unmanaged device may do."""
    cloud_app_security_policy: Annotated[
        Literal["blockDownloads", "mcasConfigured", "monitorOnly"] | None,
        _while_enabled("cloudAppSecurity", "cloudAppSecurityType"),
    ] = None
    """Send the session through Defender for Cloud Apps."""
    disable_resilience_defaults: bool | None = None
    """End sessions during an outage of Entra, when the policy cannot be checked."""
    persistent_browser_mode: Annotated[
        Literal["always", "never"] | None, _while_enabled("persistentBrowser", "mode")
    ] = None
    """Whether a session outlives its browser."""
    sign_in_frequency: Annotated[
        Annotated[int, Field(ge=1)] | None, _while_enabled("signInFrequency", "value")
    ] = None
    """How many hours or days a sign-in lasts."""
    sign_in_frequency_period: Annotated[
        Literal["hours", "days"] | None, _while_enabled("signInFrequency", "type")
    ] = None
    """The unit of `sign_in_frequency`."""
    sign_in_frequency_interval: Annotated[
        Literal["timeBased", "everyTime"] | None,
        _while_enabled("signInFrequency", "frequencyInterval"),
        AzureDefault(TIME_BASED),
    ] = None
    """`everyTime` demands a new sign-in each time, in place of a frequency."""
    sign_in_frequency_authentication_type: Annotated[
        Literal["primaryAndSecondaryAuthentication", "secondaryAuthentication"] | None,
        _while_enabled("signInFrequency", "authenticationType"),
        AzureDefault(BOTH_FACTORS),
    ] = None
    """Whether the new sign-in repeats both factors, as by default, or only the second."""

    @property
    def has_effect(self) -> bool:
        return any(value not in (None, False, TIME_BASED, BOTH_FACTORS) for _, value in self)

    def conflicts(self) -> Iterator[str]:
        return independently(self._half_a_frequency(), self._beside_every_time())

    def _half_a_frequency(self) -> Iterator[str]:
        if (self.sign_in_frequency is None) != (self.sign_in_frequency_period is None):
            yield "sign_in_frequency and sign_in_frequency_period go together: set both"
        has_frequency = self.sign_in_frequency is not None or self.sign_in_frequency_interval == "everyTime"
        if not has_frequency and self.sign_in_frequency_authentication_type not in (None, BOTH_FACTORS):
            yield "sign_in_frequency_authentication_type needs a sign-in frequency"

    def _beside_every_time(self) -> Iterator[str]:
        others = (
            "sign_in_frequency",
            "application_enforced_restrictions_enabled",
            "disable_resilience_defaults",
        )
        for name in others if self.sign_in_frequency_interval == "everyTime" else ():
            if getattr(self, name):
                yield f"sign_in_frequency_interval='everyTime' excludes {name}"
