"""The base of the generated resource classes."""

import re
from typing import Any, ClassVar

import inflection
import pulumi
from pulumi import dynamic

from entra_provider.dynamic import Provider
from pulumi_entra import _private
from pulumi_entra._manifest import Entry
from pulumi_entra._origin import ONE_SIGN_IN, origin_of

_ID_SEPARATOR = "|"

_TAKE_OVER = (
    "Declare it as usual: a grant that exists is adopted, and an object is taken over with existing_id."
)
_UNSUPPORTED_OPTIONS = {
    "import_": _TAKE_OVER,
    "id": "To read what exists, use a look-up such as get_group.",
    "provider": ONE_SIGN_IN,
    "replace_on_changes": "Run `pulumi up --replace URN`, or put the value into the resource's name.",
}
"""The dynamic host would crash on the first two, and ignore the others without a word."""


class EntraResource(dynamic.Resource):
    _outputs: ClassVar[tuple[str, ...]] = ()
    _secrets: ClassVar[tuple[str, ...]] = ()
    _same_as_id: ClassVar[tuple[str, ...]] = ()
    _carried_by_id: ClassVar[tuple[str, ...]] = ()
    _named_by: ClassVar[tuple[str, ...]] = ()
    _unique: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, kind: str = "", **options: Any) -> None:
        # Pulumi would give a user's subclass a type token of its own.
        name = kind or _private.type_name_of(cls).rpartition(":")[2]
        super().__init_subclass__(module="entra", name=name, **options)

    def _register(self, name: str, inputs: dict[str, Any], opts: pulumi.ResourceOptions | None) -> None:
        opts = pulumi.ResourceOptions.merge(self._default_options(inputs), opts)
        self._refuse_unsupported(name, opts)
        if opts.ignore_changes:
            opts.ignore_changes = [_in_snake_case(path) for path in opts.ignore_changes]
        for secret in self._secrets:
            if inputs.get(secret) is not None:
                inputs[secret] = pulumi.Output.secret(inputs[secret])
        type_name = _private.type_name_of(type(self))
        naming = {key: inputs[key] for key in self._named_by}
        entry = Entry(type_name.rpartition(":")[2], name, naming, awaits_others=_awaits_others(opts))
        origin = origin_of(f"pulumi-python:{type_name}", name, inputs, opts, entry.note_urn)
        properties = dict.fromkeys(self._outputs) | inputs | {"__entra": origin}
        with _private.pickler_restored():
            super().__init__(Provider(), name, properties, opts)
        self._derive_from_id()
        entry.watch(
            self, dict.fromkeys(("id", *self._same_as_id), "id") | {key: key for key in self._carried_by_id}
        )

    def _refuse_unsupported(self, name: str, opts: pulumi.ResourceOptions) -> None:
        for option, cure in _UNSUPPORTED_OPTIONS.items():
            if getattr(opts, option):
                kind = type(self).__name__
                raise pulumi.RunError(
                    f"{kind} '{name}': pulumi-entra cannot honour the option {option}. {cure}"
                )

    def _default_options(self, inputs: dict[str, Any]) -> pulumi.ResourceOptions:
        given = [isinstance(inputs[key], pulumi.Output) or bool(inputs[key]) for key in self._unique]
        deletes_first = bool(given) and all(given) and inputs["existing_id"] is None
        return pulumi.ResourceOptions(
            additional_secret_outputs=list(self._secrets),
            # `--replace` asks the provider nothing, and Azure would refuse a second object with these values.
            delete_before_replace=deletes_first or None,
        )

    def _derive_from_id(self) -> None:
        """In the preview of an update, the engine knows only the id.

        Outputs that cannot change are read from it. Otherwise every grant that names this resource would be
        shown as about to be replaced.
        """
        stored_id = self.id
        if self._carried_by_id:
            _private.replace_id(self, stored_id.apply(lambda text: text and text.split(_ID_SEPARATOR)[0]))
        if not pulumi.runtime.is_dry_run():
            return
        for output in self._same_as_id:
            setattr(self, output, self.id)
        for position, output in enumerate(self._carried_by_id, start=1):
            setattr(self, output, _piece_of(stored_id, position, getattr(self, output)))


def _awaits_others(opts: pulumi.ResourceOptions) -> bool:
    """Whether it waits for a resource that may be another provider's."""
    awaited = opts.depends_on if isinstance(opts.depends_on, list | tuple) else [opts.depends_on]
    return not all(each is None or isinstance(each, EntraResource) for each in awaited)


def _piece_of(
    stored_id: pulumi.Output[str], position: int, otherwise: pulumi.Output[str]
) -> pulumi.Output[str]:
    def piece(text: str) -> pulumi.Input[str]:
        pieces = (text or "").split(_ID_SEPARATOR)
        return pieces[position] if position < len(pieces) else otherwise

    return stored_id.apply(piece)


def _in_snake_case(path: str) -> str:
    """Programs written for pulumi-azuread may name its camelCase properties. Keys of a map stay as they are."""
    if re.match(r"(tags|expect|rotate_when_changed)\b", path):
        return path
    return inflection.underscore(path)  # pydantic's `to_snake` would give oauth_2_permission_scopes
