"""Arguments that never reach the provider, because the SDK declares a child resource for them.

For each, `pulumi_entra._children` has a function of the same name.
"""

from entra_provider.values.model import Model


class InlinePassword(Model):
    display_name: str
    """Its name in the portal. A short marker is added in brackets."""
    start_date: str | None = None
    """When it becomes valid; by default at once."""
    end_date: str | None = None
    """When it expires; by default after two years."""


class _OfApplication(Model):
    password: InlinePassword | None = None
    """One client secret, which becomes a child `ApplicationPassword` named `{name}-password`.

    The output also has its `key_id` and its `value`.
    """


def children_of(kind: str) -> type[Model]:
    return _OfApplication if kind == "Application" else Model
