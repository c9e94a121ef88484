"""The products that the tenant has licences for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

from entra_provider.azure import ids
from entra_provider.azure.error_table import if_readable
from entra_provider.azure.transport import Json
from entra_provider.converge.inspection.preflight import CannotSucceed
from entra_provider.converge.resource import Resource
from entra_provider.endpoints.graph import Collection

SKUS = Collection("subscribedSkus", "product", "subscribedSku")


def _guid(text: str) -> str:
    if not ids.is_guid(text):
        raise ValueError(
            f"'{text}' is not a GUID. Graph's subscribedSkus has the ids of products and of their plans"
        )
    return text.lower()


Sku = Annotated[str, AfterValidator(_guid)]
Plans = Annotated[list[Sku], AfterValidator(lambda plans: list(dict.fromkeys(plans)))]


@dataclass(frozen=True)
class Product:
    id: str
    name: str
    plans: dict[str, str]
    """Their names, by id."""

    @classmethod
    def of(cls, raw: Json) -> "Product":
        plans = {plan["servicePlanId"].lower(): plan["servicePlanName"] for plan in raw["servicePlans"] or ()}
        return cls(raw["skuId"].lower(), raw["skuPartNumber"], plans)


async def products_of(resource: Resource) -> dict[str, Product] | None:
    """By id, read once in a run. None if the caller may not read them."""
    run = resource.context.run
    async with run.locks[SKUS.path]:
        if SKUS.path not in run.cache:
            rows = await if_readable(SKUS.list(resource.graph))
            run.cache[SKUS.path] = None if rows is None else {each.id: each for each in map(Product.of, rows)}
    products: dict[str, Product] | None = run.cache[SKUS.path]
    return products


def refuse_unknown(products: Mapping[str, Product], sku: str, plans: Iterable[str]) -> None:
    if (product := products.get(sku)) is None:
        names = {each.id: each.name for each in products.values()}
        raise CannotSucceed(f"sku_id: the tenant has no product {sku}. It has {_listed(names)}.")
    if unknown := [plan for plan in plans if plan not in product.plans]:
        raise CannotSucceed(
            f"disabled_plans: {product.name} has no plan {unknown[0]}. It has {_listed(product.plans)}."
        )


def _listed(names: Mapping[str, str]) -> str:
    return ", ".join(sorted(f"{name} ({guid})" for guid, name in names.items())) or "none"
