from typing import Annotated

from entra_provider.azure.errors import Problem
from entra_provider.azure.needs import Needs
from entra_provider.converge.interfaces import ChecksChange, Undermined
from entra_provider.converge.ownership.parts import Part
from entra_provider.converge.program.claims import object_key
from entra_provider.converge.program.manifest import GIVEN
from entra_provider.converge.state.record import MISSING
from entra_provider.endpoints.codec import LOCAL
from entra_provider.resources.directory.application_arrays import BY_INPUT, SHARED_APPLICATIONS
from entra_provider.resources.directory.application_owners import ADMINISTRATOR, MANAGE_ALL, as_owner
from entra_provider.resources.directory.application_steps import ApplicationMemory
from entra_provider.resources.fields import ObjectId
from entra_provider.values.model import FIXED, Model, Values, has_unknown
from entra_provider.values.slots import Edits


class PartInputs(Model):
    application_id: Annotated[ObjectId, FIXED, LOCAL]
    """The object id of the application, not its client id."""


class ApplicationPart(Part, ChecksChange, Undermined):
    inputs: PartInputs
    parent = SHARED_APPLICATIONS
    permissions = Needs(MANAGE_ALL, user_role=ADMINISTRATOR)

    @property
    def parent_id(self) -> str:
        return self.inputs.application_id

    async def refuse_mistakes(self, before: Values) -> None:
        """A new application has no id yet, and so no key by which the two would be found to overlap."""
        if not has_unknown(self.inputs.application_id):
            return
        source = self.context.run.stack.manifest().source_of(self.context.origin.urn, "application_id")
        for name in source.inputs.get(GIVEN, ()) if source else ():
            if source and BY_INPUT[name] == self.slot.path:
                raise Problem(
                    f"{source.title} declares {name}, so each would undo the other. "
                    "Take that argument out, or move this into it."
                )

    def undermined(self) -> list[str]:
        """The application declares this list, that run fails before its deletes, and the revert shows no difference."""
        claims = self.context.run.claims
        claim = claims.on(object_key(self.parent_id))
        memory = claims.resources[claim.origin.urn].memory if claim else None
        written = memory.lists_written_at or {} if isinstance(memory, ApplicationMemory) else {}
        is_due = written.get(".".join(self.slot.path), 0) > self.context.record.written
        return [*self.desired(), MISSING] * is_due

    async def write(self, edits: Edits) -> None:
        async with as_owner(self, application_id=self.parent_id):
            await super().write(edits)
