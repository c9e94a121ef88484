"""The base of the generated resource classes."""

import asyncio
import contextlib
from typing import Any, ClassVar

import pulumi
from pulumi import dynamic

from entra_provider.azure import ids
from entra_provider.converge.program.manifest import given_in
from entra_provider.dynamic import Provider, garbage
from pulumi_entra import _emergency, _options, _private
from pulumi_entra._inline import is_inline
from pulumi_entra._manifest import Entry
from pulumi_entra._origin import origin_of

_ID_SEPARATOR = "|"


class EntraResource(_private.SeesFinalOptions, dynamic.Resource):
    _outputs: ClassVar[tuple[str, ...]] = ()
    _secrets: ClassVar[tuple[str, ...]] = ()
    _same_as_id: ClassVar[tuple[str, ...]] = ()
    _carried_by_id: ClassVar[tuple[str, ...]] = ()
    _named_by: ClassVar[tuple[str, ...]] = ()
    _shared_inputs: ClassVar[tuple[str, ...]] = ()
    _unique: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, kind: str = "", **options: Any) -> None:
        # Pulumi would give a user's subclass a type token of its own.
        name = kind or _private.type_name_of(cls).rpartition(":")[2]
        super().__init_subclass__(module="entra", name=name, **options)

    def _register(self, name: str, inputs: dict[str, Any], opts: pulumi.ResourceOptions | None) -> None:
        _private.type_name_of(type(self))  # stops the program if Pulumi would make up another
        if not (is_inline() or _private.is_mocked()):
            garbage.collect_less_often()
        self.__input_names = tuple(inputs)
        ours = pulumi.ResourceOptions(transformations=[self._after_transformations])
        with _private.pickler_restored():
            super().__init__(Provider(), name, inputs, pulumi.ResourceOptions.merge(opts, ours))
        _private.await_requests_first()
        self._derive_from_id()
        stable = dict.fromkeys(("id", *self._same_as_id), "id") | {key: key for key in self._carried_by_id}
        self.__entry.watch(self, stable)

    def _after_transformations(
        self, args: pulumi.ResourceTransformationArgs
    ) -> pulumi.ResourceTransformationResult | None:
        """A stack's transformation may give a resource its `import_`, its provider or other inputs."""
        if args.resource is not self:
            return None
        kind = args.type_.rpartition(":")[2]
        title, inputs = f"{kind} '{args.name}'", dict.fromkeys(self.__input_names) | dict(args.props)
        opts = pulumi.ResourceOptions.merge(args.opts, None)  # a copy
        import_id = _options.take_import(title, inputs, opts)
        provider = _options.with_provider(title, inputs, opts)
        self._provider_name = provider.pulumi_resource_name if provider else None
        _emergency.add_to(inputs, kind, title, self._provider_name)
        opts = pulumi.ResourceOptions.merge(self._default_options(inputs), opts)
        opts.ignore_changes = _options.in_snake_case(opts.ignore_changes)
        opts.hide_diffs = _options.in_snake_case(opts.hide_diffs)
        inputs |= {
            key: pulumi.Output.secret(inputs[key]) for key in self._secrets if inputs.get(key) is not None
        }
        naming = {key: inputs[key] for key in self._named_by}
        self.__existing_id = inputs.get("existing_id")
        shared = given_in(inputs, self._shared_inputs)
        self.__entry = Entry(kind, args.name, naming, shared, awaits_others=_awaits_others(opts))
        origin = origin_of(
            args.type_,
            args.name,
            inputs,
            opts,
            self.__entry.note_urn,
            provider=self._provider_name,
            import_id=import_id,
            replace_on_changes=_options.in_snake_case(opts.replace_on_changes),
        )
        opts.replace_on_changes = None  # with "*", the engine would also replace after any failed update
        properties = dict.fromkeys(self._outputs) | inputs | {"__entra": origin}
        return pulumi.ResourceTransformationResult(properties, opts)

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
        shown as about to be replaced. In the preview of a takeover it knows no id, but the program does. So a
        policy on that group can be compared with Azure's.
        """
        stored_id = self.id
        if self._carried_by_id:
            _private.replace_id(self, stored_id.apply(lambda text: text and text.split(_ID_SEPARATOR)[0]))
        if not pulumi.runtime.is_dry_run():
            return
        self._id_once_applied = self.id
        if self.__existing_id is not None:
            _private.replace_id(self, _or_else(self.id, pulumi.Output.from_input(self.__existing_id)))
        for output in self._same_as_id:
            setattr(self, output, self.id)
        for position, output in enumerate(self._carried_by_id, start=1):
            setattr(self, output, _piece_of(stored_id, position, getattr(self, output)))


def _awaits_others(opts: pulumi.ResourceOptions) -> bool:
    """Whether it waits for a resource that may be another provider's."""
    awaited = opts.depends_on if isinstance(opts.depends_on, list | tuple) else [opts.depends_on]
    return not all(each is None or isinstance(each, EntraResource) for each in awaited)


def _or_else(stored_id: pulumi.Output[str], existing_id: pulumi.Output[str]) -> pulumi.Output[str]:
    async def known_id() -> str | None:
        if await stored_id.is_known():
            return await stored_id.future()
        is_plain = await existing_id.is_known() and not await existing_id.is_secret()
        given = await existing_id.future() if is_plain else None
        with contextlib.suppress(ValueError):
            return ids.object_id(given) if isinstance(given, str) else None
        with contextlib.suppress(ValueError):  # the resource's own check reports a malformed one
            return str(ids.resource_id(str(given)))
        return None

    async def is_known() -> bool:
        return await value is not None

    value: Any = asyncio.ensure_future(known_id())
    return pulumi.Output(stored_id.resources(), value, is_known(), stored_id.is_secret())


def _piece_of(
    stored_id: pulumi.Output[str], position: int, otherwise: pulumi.Output[str]
) -> pulumi.Output[str]:
    def piece(text: str) -> pulumi.Input[str]:
        pieces = (text or "").split(_ID_SEPARATOR)
        return pieces[position] if position < len(pieces) else otherwise

    return stored_id.apply(piece)
