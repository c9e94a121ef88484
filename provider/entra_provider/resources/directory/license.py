"""A licence for one product, assigned to a user or to a group."""

from abc import abstractmethod
from typing import Annotated, ClassVar

from entra_provider.azure.error_table import ErrorClass, already_there, classify, not_there
from entra_provider.azure.errors import ApiError
from entra_provider.azure.needs import Need, Needs
from entra_provider.azure.transport import Json
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection import preflight
from entra_provider.converge.interfaces import ChecksChange, NamesIds
from entra_provider.converge.ownership.adopted import Adopted, Grant
from entra_provider.converge.resource import Observation
from entra_provider.endpoints.directory import GROUPS, USERS
from entra_provider.endpoints.graph import Collection
from entra_provider.resources.directory.products import Plans, Sku, products_of, refuse_unknown
from entra_provider.resources.fields import ObjectId
from entra_provider.values.model import FIXED, Model, Values

_ASSIGN = "LicenseAssignment.ReadWrite.All"
_TO_CHECK = Need("Organization.Read.All", to="check the product and its plans in the preview", optional=True)
_ADMINISTRATOR = "License Administrator"


class LicenseInputs(Model):
    sku_id: Annotated[Sku, FIXED]
    """The product: a `skuId` from Graph's `subscribedSkus`."""
    disabled_plans: Plans | None = None
    """The ids of the product's service plans that are switched off. An empty list switches all on."""


class License(Grant, ChecksChange, NamesIds):
    inputs: LicenseInputs
    holders: ClassVar[Collection]
    ownership = Adopted(on_destroy="Removed, with a warning if it existed before the stack adopted it.")

    @property
    @abstractmethod
    def holder(self) -> str: ...

    @abstractmethod
    async def direct_licenses(self) -> list[Json]: ...

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.holder,)

    @property
    def key(self) -> str:
        return f"{self.holder}/license/{self.inputs.sku_id}"

    @property
    def label(self) -> str:
        return f"licence {self.inputs.sku_id} of {self.holders.noun} {self.holder}"

    @property
    def write_lock_key(self) -> str:
        return f"licences of {self.holder}"

    def desired(self) -> Values:
        plans = self.inputs.disabled_plans
        return {} if plans is None else {"disabled_plans": plans}

    async def observe(self) -> Observation | None:
        for raw in await self.direct_licenses():
            if raw["skuId"].lower() == self.inputs.sku_id:
                return Observation({"disabled_plans": [plan.lower() for plan in raw["disabledPlans"] or ()]})
        return None

    async def create(self) -> None:
        """Graph takes a second assignment, so only a read tells that there is one.

        That read may show a licence that was just removed, so the write is sent either way. It repeats the plans
        that were read: other plans are for `update`, whose write is in state even after Ctrl-C.
        """
        existing = await self.observe()
        await self._assign(existing.values if existing else self.desired())
        if existing:
            raise already_there(self.label)

    async def update(self, observed: Observation, changes: Values) -> None:
        await self._assign(self.desired())

    async def remove(self) -> None:
        try:
            await self._send([], [self.inputs.sku_id])
        except ApiError as error:
            # Graph has several ways to say that there is nothing to remove, such as for a product that has lapsed.
            if classify(error).error_class is ErrorClass.PERMANENT and not await self.observe():
                raise not_there(self.label) from error
            raise

    async def _assign(self, values: Values) -> None:
        await self._send(
            [{"skuId": self.inputs.sku_id, "disabledPlans": values.get("disabled_plans", [])}], []
        )

    async def _send(self, added: list[Json], removed: list[str]) -> None:
        body = {"addLicenses": added, "removeLicenses": removed}
        await self.graph.send("POST", f"{self.holders.url_of(self.holder)}/assignLicense", body)

    async def names_of_ids(self) -> dict[str, str]:
        product = (await products_of(self) or {}).get(self.inputs.sku_id)
        return {product.id: product.name, **product.plans} if product else {}

    async def refuse_mistakes(self, before: Values) -> None:
        """Only what is new is checked, so that a product which has lapsed does not stop every preview."""
        declared, before = self.inputs.declared(), self.Inputs.stored(before).declared()
        sku, plans = declared["sku_id"], declared.get("disabled_plans")
        known_plans = plans if isinstance(plans, list) else []
        new_plans = [plan for plan in known_plans if plan not in (before.get("disabled_plans") or ())]

        async def question(wait: Wait) -> None:
            if (products := await wait.read(lambda: products_of(self))) is not None:
                refuse_unknown(products, sku, new_plans)

        if isinstance(sku, str) and (new_plans or sku != before.get("sku_id")):
            await preflight.ask(self, question)


class UserLicenseInputs(LicenseInputs):
    user_object_id: Annotated[ObjectId, FIXED]
    """The user, who must have a `usage_location`."""


class UserLicense(License):
    """A licence that is assigned directly to a user. One that the user inherits from a group does not count."""

    inputs: UserLicenseInputs
    permissions = Needs(_ASSIGN, "User.Read.All", _TO_CHECK, user_role=_ADMINISTRATOR)
    holders = USERS

    @property
    def holder(self) -> str:
        return self.inputs.user_object_id

    async def direct_licenses(self) -> list[Json]:
        states = (await USERS.get(self.graph, self.holder, "licenseAssignmentStates"))[
            "licenseAssignmentStates"
        ]
        return [state for state in states or () if not state.get("assignedByGroup")]


class GroupLicenseInputs(LicenseInputs):
    group_object_id: Annotated[ObjectId, FIXED]
    """The group, which must be security-enabled."""


class GroupLicense(License):
    """A licence for the direct members of a group.

    The run confirms that the group has it. Entra ID passes it on to the members later, and can fail for some, as
    when no seat is free. Only the Microsoft 365 admin center and each user's `licenseAssignmentStates` show that.
    """

    inputs: GroupLicenseInputs
    permissions = Needs(_ASSIGN, "Group.Read.All", _TO_CHECK, user_role=_ADMINISTRATOR)
    holders = GROUPS

    @property
    def holder(self) -> str:
        return self.inputs.group_object_id

    async def direct_licenses(self) -> list[Json]:
        return (await GROUPS.get(self.graph, self.holder, "assignedLicenses"))["assignedLicenses"] or []
