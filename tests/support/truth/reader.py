"""What the reader of every kind can do."""

from abc import ABC, abstractmethod

BY_HAND = "changed by hand"


class Reader(ABC):
    """Reads one resource's true state, and changes it as a person would."""

    unchecked = ()
    """Inputs that the tenant cannot show, or that `values` has already used to find the resource."""
    links = ()
    """The `$ref` lists that the resource adds to."""
    is_setting = False
    """Whether it exists before a create and after a destroy, as a PIM policy does."""

    def __init__(self, tenant, inputs, outputs, arguments=()):
        self.tenant = tenant
        self.inputs = inputs
        self.outputs = outputs
        self.arguments = arguments
        """The case's arguments, which say where Azure shows each input."""

    @abstractmethod
    def values(self):
        """The true values under the names of the inputs, or None if the resource is absent."""

    @abstractmethod
    def facts(self):
        """The keys in the census that the resource declares."""

    @classmethod
    def declared_links(cls, inputs, own_id):
        """(table, source, target) of each link in the inputs, whose values may still be references."""
        return ()

    def is_left(self):
        """Whether something that a destroy must remove is still there."""
        return not self.is_setting and self.values() is not None

    def tamper(self):
        """Changes a declared value. False if none can change."""
        return False

    def delete(self):
        """False if it cannot be deleted."""
        return False

    def add_undeclared(self, user_id):
        """Adds something that the program does not declare and must leave alone, such as that user as a member."""
        return False

    def among(self, name, present):
        """The declared items of a list that are there. Undeclared items may be there too."""
        present = {item.lower() for item in present}
        return [item for item in self.inputs.get(name, []) if item.lower() in present]
