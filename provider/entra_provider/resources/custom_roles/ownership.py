"""A custom role cannot be deleted while anybody has it. A plan says so, and a replacement asks before it begins."""

from dataclasses import replace

from entra_provider.converge.consistency import subjects
from entra_provider.converge.consistency.waiting import Wait
from entra_provider.converge.inspection.forecast import Action, Forecast
from entra_provider.converge.ownership.entity import Entity
from entra_provider.converge.ownership.named import OwnedByName
from entra_provider.converge.ownership.owned import Owned
from entra_provider.converge.program.stack import Stored
from entra_provider.converge.state.record import Record
from entra_provider.values.compare import first_few


class OwnedRole(Owned):
    on_destroy = (
        "Deleted if the stack made it, once nobody has it; left if it was taken over with `existing_id`."
    )

    async def forecast_release(self, wait: Wait, resource: Entity) -> Forecast:
        found = await super().forecast_release(wait, resource)
        if found.action is Action.DELETE and (why := await _held(wait, resource.id, wait.run.removed)):
            return replace(found, action=Action.FAIL, reason=why, warnings=[])
        return found

    async def obstacle(self, wait: Wait, successor: Entity, predecessor: Entity | None) -> str | None:
        """The engine revokes the stack's own grants first, and they would stay revoked if the role could not go."""
        urn = successor.context.origin.urn
        snapshot = await wait.run.stack.snapshot(urn)
        stored, dependents = (snapshot.resources, snapshot.dependents.get(urn, [])) if snapshot else ([], [])
        for old in (each for each in stored if each.urn == urn and each.record.get("owned")):
            # The engine does not know that a grant which has the role's name as text must go too.
            grants = [each for each in stored if each.urn in dependents and each.memory.get("role")]
            # The key of a grant with a secret input cannot be worked out from the snapshot.
            can_tell = old.memory.get("id") and not any(each.record.get("secrets") for each in grants)
            if can_tell and (
                why := await _held(wait, old.memory["id"], {_key(wait, each) for each in grants})
            ):
                return f"the old role must go first, and {why}"
        return await super().obstacle(wait, successor, predecessor)


class OwnedEntraRole(OwnedRole, OwnedByName):
    pass


async def _held(wait: Wait, role_id: str, going: set[str]) -> str | None:
    """By others than those whose grants are going."""
    role = wait.resource
    assert isinstance(role, Entity)

    async def staying() -> list[str]:
        return [each.text for each in await role.undeclared_links(role_id) if each.key not in going]

    found = await subjects.ask_on_the_side(wait, staying)
    return f"it is not deleted while it has {first_few(found)}" if found else None


def _key(wait: Wait, stored: Stored) -> str:
    kind = wait.run.kind(stored.kind)
    context = replace(wait.resource.context, record=Record.of(stored.values, kind.memory_type))
    return kind(context, kind.Inputs.stored(stored.values)).key
