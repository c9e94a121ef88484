"""Lists which service principal has which claims mapping policy."""

from dataclasses import dataclass
from itertools import chain

from entra_provider.azure.session import Connection
from entra_provider.inventory.directory import Directory
from entra_provider.inventory.entities import Listed
from entra_provider.inventory.reader import Reader, Wanted
from entra_provider.resources.directory.claims_mapping_policy import ClaimsMappingPolicy, holders_of


@dataclass(frozen=True)
class Assignment:
    policy: Listed
    holder: str


async def assignments(reader: Reader, directory: Directory) -> list[Assignment]:
    """By policy, since a tenant has few of those and thousands of service principals."""

    async def of_policy(policy: Listed) -> list[Assignment]:
        async def look(azure: Connection) -> list[Assignment]:
            return [Assignment(policy, holder) for holder in await holders_of(azure.graph, policy.id)]

        return await reader.read(Wanted(f"the assignments of {policy.label}", "Policy.Read.All"), look) or []

    policies = await directory.all_of(ClaimsMappingPolicy)
    return list(chain(*await reader.each("assignments of claims mapping policies", policies, of_policy)))
