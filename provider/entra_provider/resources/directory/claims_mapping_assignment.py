import contextlib
from collections.abc import Iterator
from typing import Annotated

from entra_provider.azure.error_table import ErrorClass, already_there, classify, if_readable
from entra_provider.azure.error_table.credentials import ANOTHER_POLICY, NO_SUCH_POLICY
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.interfaces import ChecksRefresh, NamesIds
from entra_provider.converge.ownership.adopted import Grant
from entra_provider.converge.ownership.cautioned import Cautioned
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.directory import APPLICATIONS, SERVICE_PRINCIPALS
from entra_provider.resources.directory.app_role_assignment import refuse_an_application
from entra_provider.resources.directory.application_owners import ADMINISTRATOR, MANAGE_ALL
from entra_provider.resources.directory.claims_mapping_policy import (
    CLAIMS_POLICIES,
    ClaimsMappingPolicy,
    key_of_assignment,
)
from entra_provider.resources.directory.principal_owner import as_owner_of_principal
from entra_provider.resources.fields import ObjectId
from entra_provider.values.model import FIXED, Model, Values

_POLICY = "claims_mapping_policy_id"


class ServicePrincipalClaimsMappingPolicyAssignmentInputs(Model):
    service_principal_id: Annotated[ObjectId, FIXED]
    """The object id of the service principal whose tokens change."""
    claims_mapping_policy_id: ObjectId
    """The policy. A change takes the old one away first, so tokens have the default claims for a moment."""


@contextlib.contextmanager
def _unless(*harmless: ErrorClass) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if classify(error).error_class not in harmless:
            raise


def _name_of(policy: Json) -> str:
    return f"'{ClaimsMappingPolicy.decode(policy).values['display_name']}'"


class ServicePrincipalClaimsMappingPolicyAssignment(Grant, ChecksRefresh, NamesIds):
    """Applies a claims mapping policy to a service principal, which can have only one.

    Sign-in then fails with AADSTS50146, unless the service principal has a signing key of its own or its
    application accepts mapped claims. `up`, `refresh` and `plan` warn of that.
    """

    inputs: ServicePrincipalClaimsMappingPolicyAssignmentInputs
    permissions = Needs(MANAGE_ALL, "Policy.Read.All", user_role=ADMINISTRATOR)
    ownership = Cautioned(on_destroy="Removed, with a warning if it existed before the stack adopted it.")

    @property
    def _policy_id(self) -> str:
        return self.inputs.claims_mapping_policy_id

    @property
    def _path(self) -> str:
        return f"{SERVICE_PRINCIPALS.url_of(self.inputs.service_principal_id)}/claimsMappingPolicies"

    @property
    def key(self) -> str:
        return key_of_assignment(self.inputs.service_principal_id)

    @property
    def label(self) -> str:
        return f"the claims mapping policy assignment of {self.inputs.service_principal_id}"

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.inputs.service_principal_id,)

    async def names_of_ids(self) -> dict[str, str]:
        return {raw["id"]: _name_of(raw) for raw in await CLAIMS_POLICIES.list(self.graph)}

    def desired(self) -> Values:
        return {_POLICY: self._policy_id}

    async def observe(self) -> Observation | None:
        assigned = await self.graph.list(self._path)
        raw = min(assigned, key=lambda each: each["id"] != self._policy_id, default=None)
        return Observation({_POLICY: raw["id"]}, raw=raw) if raw else None

    async def _is_ours(self, policy_id: str) -> bool:
        """Whether the stack has assigned it, under this name or before a rename."""
        run, record = self.context.run, self.context.record
        was_just_swapped = record.had_until((_POLICY,), policy_id) + run.certainty.settle_s > self.now
        declared = (self._policy_id, getattr(self.previous, _POLICY, None))
        if policy_id in declared or was_just_swapped or _POLICY in record.unsure_values:
            return True
        snapshot = await run.stack.snapshot(self.context.origin.urn)
        stored = [each for each in (snapshot.resources if snapshot else ()) if each.id == self.id]
        return any(
            each.values.get(_POLICY) == policy_id or _POLICY in each.record.get("unsure_values", ())
            for each in stored
        )

    async def _theirs(self, observed: Observation | None) -> str | None:
        if observed is None or await self._is_ours(observed.raw["id"]):
            return None
        return (
            f"the service principal can have only one policy, and has {_name_of(observed.raw)} "
            f"({observed.raw['id']}), which the stack did not assign"
        )

    async def why_not_ours(self) -> str | None:
        return await self._theirs(await self.observe())

    async def create(self) -> None:
        try:
            observed = await self.observe()
            if await self._theirs(observed):
                raise already_there(self.label)
            await self._swap(observed)
        except ApiError as error:
            if classify(error).error_class is ErrorClass.MISSING:
                await refuse_an_application(self, "service_principal_id")
                await self._refuse_missing_policy()
            raise

    async def update(self, observed: Observation, changes: Values) -> None:
        if theirs := await self._theirs(observed):
            raise ApiError(409, ANOTHER_POLICY, theirs)
        with _unless(ErrorClass.EXISTS):
            await self._swap(observed)

    async def _swap(self, observed: Observation | None) -> None:
        if observed and observed.raw["id"] != self._policy_id:
            await self._refuse_missing_policy()
            with _unless(ErrorClass.GONE, ErrorClass.MISSING):
                await self._unassign(observed.raw["id"])
        reference = {"@odata.id": f"{self.graph.url}{CLAIMS_POLICIES.url_of(self._policy_id)}"}
        try:
            async with as_owner_of_principal(self):
                await self.graph.send("POST", f"{self._path}/$ref", reference)
        except ApiError as error:
            # No source shows Azure's answer to a second policy, and our read may have missed the first.
            if error.status in (400, 409) and classify(error).error_class is ErrorClass.PERMANENT:
                raise ApiError(error.status, ANOTHER_POLICY, error.message) from error
            raise

    async def _refuse_missing_policy(self) -> None:
        if await if_readable(CLAIMS_POLICIES.get(self.graph, self._policy_id, "id")) is None:
            raise ApiError(404, NO_SUCH_POLICY, f"Azure shows no claims mapping policy {self._policy_id}.")

    async def remove(self) -> None:
        observed = await self.observe()
        is_ours = observed and await self._is_ours(observed.raw["id"])
        await self._unassign(observed.raw["id"] if observed and is_ours else self._policy_id)

    async def _unassign(self, policy_id: str) -> None:
        async with as_owner_of_principal(self):
            await self.graph.send("DELETE", f"{self._path}/{policy_id}/$ref")

    async def concern(self, observed: Observation) -> str | None:
        selected = ("appId", "displayName", "keyCredentials")
        holder = await SERVICE_PRINCIPALS.get(self.graph, self.inputs.service_principal_id, *selected)
        if any(key.get("usage") == "Sign" for key in holder["keyCredentials"]):
            return None
        app = await if_readable(APPLICATIONS.get_by(self.graph, "appId", holder["appId"], "api"))
        if app and app["api"].get("acceptMappedClaims"):
            return None
        doubt = "" if app else ", unless its application in another tenant accepts mapped claims"
        return (
            f"With a claims mapping policy and no signing key of its own, sign-in to '{holder['displayName']}' fails "
            f"with AADSTS50146{doubt}. If this run does not add one, give it a "
            "ServicePrincipalTokenSigningCertificate. A single-tenant application can set "
            'api={"mapped_claims_enabled": True} instead.'
        )
