import contextlib
from collections.abc import Iterator
from typing import Annotated

from entra_provider.azure import ids
from entra_provider.azure.error_table import ErrorClass, classify, if_readable
from entra_provider.azure.error_table.conditional_access import NAMES_SOMETHING_NEW
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.spelling import parse_time
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import ChecksChange, ChecksRefresh, NamesIds, ProtectsSignIns
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.codec import Wire, mapped_fields
from entra_provider.endpoints.conditional_access import EVERY_POLICY, LOCATIONS, POLICIES, STRENGTHS
from entra_provider.endpoints.directory import ENTRA_ROLES
from entra_provider.resources.conditional_access import guard
from entra_provider.resources.conditional_access.conditions import PolicyConditions
from entra_provider.resources.conditional_access.listed import ADMINISTRATOR, READ, WRITE, ListedEntity
from entra_provider.resources.conditional_access.policy_inputs import ENABLED, ConditionalAccessPolicyInputs
from entra_provider.resources.conditional_access.policy_wire import body_of, in_full, without_nulls
from entra_provider.values.compare import at
from entra_provider.values.model import Model, Values

_TO_CHECK = "check that it locks nobody out"
_BLOCKS_BY_GROUP = "a user is signed in, and the policy blocks and names a group"
_KNOWN_CONDITIONS = {field.path[0] for field in mapped_fields(PolicyConditions)}


class ConditionalAccessPolicyOutputs(Model):
    object_id: Annotated[str, Wire("id")]
    """Its id."""


class ConditionalAccessPolicy(ListedEntity, ChecksChange, ChecksRefresh, NamesIds, ProtectsSignIns):
    """Demands something of the sign-ins that meet its conditions, or blocks them.

    It is declared whole: a condition, an exclusion or a control that the program leaves out is cleared. A policy
    that can lock out everybody, the deployer or an emergency account stops the preview. It has no place for a
    marker, so a create stops if the tenant has another policy of that name.
    """

    inputs: ConditionalAccessPolicyInputs
    Outputs = ConditionalAccessPolicyOutputs
    endpoint = POLICIES
    listing = EVERY_POLICY
    permissions = Needs(
        WRITE,
        READ,
        Need("Application.Read.All", where="the policy names an application by its id"),
        Need("User.Read.All", to=_TO_CHECK, given=("emergency_accounts",)),
        Need("GroupMember.Read.All", to=_TO_CHECK, given=("emergency_accounts",)),
        Need("GroupMember.Read.All", to=_TO_CHECK, where=_BLOCKS_BY_GROUP),
        Need("Directory.Read.All", to="check that somebody whom a block excludes can sign in", optional=True),
        user_role=ADMINISTRATOR,
    )

    @classmethod
    def decode(cls, raw: Json) -> Observation:
        observed = super().decode(raw)
        observed.values = in_full(observed.values)
        if modified := raw.get("modifiedDateTime"):
            observed.modified = parse_time(modified).timestamp()
        return observed

    def desired(self) -> Values:
        return in_full(self.inputs.declared())

    async def refuse_mistakes(self, before: Values) -> None:
        await guard.refuse_in_check(self, before)

    async def create(self) -> str:
        await guard.refuse_before_write(self)
        with self._awaiting_what_it_names():
            return str((await self.endpoint.create(self.graph, without_nulls(body_of(self.desired()))))["id"])

    async def update(self, observed: Observation, changes: Values) -> None:
        """All of it in one write, so that what comes into force is what the guard has judged."""
        await guard.refuse_before_write(self)
        with self._awaiting_what_it_names():
            await self.endpoint.patch(self.graph, self.id, body_of(self.desired()))

    @contextlib.contextmanager
    def _awaiting_what_it_names(self) -> Iterator[None]:
        """No source has Graph's words for a strength, a context or an application that is too new for it."""
        try:
            yield
        except ApiError as error:
            rule = classify(error)
            is_unexplained = (
                error.status == 400 and rule.error_class is ErrorClass.PERMANENT and not rule.cure
            )
            if is_unexplained and self._names_what_may_be_new():
                raise ApiError(400, NAMES_SOMETHING_NEW, error.message) from None
            raise

    def _names_what_may_be_new(self) -> bool:
        desired = self.desired()
        targets = desired["conditions"]["applications"]
        return bool(
            at(desired, ("grant_controls", "authentication_strength_policy_id"))
            or targets["included_authentication_contexts"]
            or any(map(ids.is_guid, targets["included_applications"] + targets["excluded_applications"]))
            or desired["conditions"]["client_applications"]
        )

    async def concern(self, observed: Observation) -> str | None:
        if not (others := undeclarable_conditions(observed.raw)):
            return None
        return f"In Azure, {self.label} has conditions that no argument declares, and that may narrow it: {others}."

    async def names_of_ids(self) -> dict[str, str]:
        cache, key = self.context.run.cache, "names in conditional access policies"
        async with self.context.run.locks[key]:
            if key not in cache:
                lists = [
                    await if_readable(each.list(self.graph)) for each in (LOCATIONS, STRENGTHS, ENTRA_ROLES)
                ]
                cache[key] = {raw["id"]: f"'{raw['displayName']}'" for rows in lists for raw in rows or ()}
        return dict(cache[key])

    def is_in_force(self, observed: Observation | None) -> bool:
        return observed is None or observed.values["state"] == ENABLED


def undeclarable_conditions(raw: Json) -> str:
    """Such as a preview feature that somebody has set in the portal."""
    conditions = raw.get("conditions") or {}
    return ", ".join(
        sorted(name for name in conditions.keys() - _KNOWN_CONDITIONS if conditions[name] and "@" not in name)
    )
