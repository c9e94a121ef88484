"""Runs the generated look-ups. The dynamic host serves none, so they ask Azure from the program's side."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

import inflection
import pulumi

from pulumi_entra import _manifest, _private
from pulumi_entra._origin import secret_names, sign_in_config
from pulumi_entra._per_program import once_per_program
from pulumi_entra._provider import Provider, provider_of, refuse_default_provider

if TYPE_CHECKING:
    from entra_provider.dynamic.look_ups import Answer, Question

R = TypeVar("R")
Values = dict[str, Any]
Options = pulumi.InvokeOptions | pulumi.InvokeOutputOptions | None


def token_of(name: str) -> str:
    """Under which `Mocks.call` gets it: `entra:index:getGroup`."""
    return f"entra:index:{inflection.camelize(name, uppercase_first_letter=False)}"


def look_up(name: str, inputs: Values, result: Callable[[Values], R], opts: Options) -> R:
    if any(isinstance(item, pulumi.Output) for value in inputs.values() for item in _listed(value)):
        raise pulumi.RunError(f"{name} takes plain values. Pass an Output to {name}_output.")
    provider = _provider(name, opts)
    inputs = {key: list(value) if isinstance(value, set) else value for key, value in inputs.items()}
    if _private.is_mocked():
        mocked = pulumi.runtime.invoke(token_of(name), inputs, pulumi.InvokeOptions(provider=provider))
        return result(_from_mocks(name, mocked.value))
    sign_in = _private.value_of(provider._arguments) if provider else sign_in_config()
    if sign_in is None:
        raise pulumi.RunError(f"{name} cannot wait for its provider's arguments. Use {name}_output.")
    asker = _asker()
    return result(asker.values_in(asker.ask(name, inputs, [], provider, sign_in).result(), provider))


def look_up_output(
    name: str, inputs: Values, result: Callable[[Values], R], opts: Options
) -> pulumi.Output[R]:
    provider = _provider(f"{name}_output", opts)

    async def ask(known: Values) -> R:
        if _private.is_mocked():
            options = pulumi.InvokeOptions(provider=provider)
            mocked = await pulumi.runtime.invoke_async(token_of(name), known["inputs"], options)
            return result(_from_mocks(name, mocked))
        asker, secrets = _asker(), await secret_names(inputs)
        answer = asker.ask(name, known["inputs"], secrets, provider, known["sign_in"])
        return result(asker.values_in(await asyncio.wrap_future(answer), provider))

    # An id is unknown until its resource exists, which delays the look-up in a preview too.
    depends_on: Any = getattr(opts, "depends_on", None) or []
    resources: pulumi.Output[Any] = pulumi.Output.from_input(depends_on)
    after: pulumi.Output[list[str]] = resources.apply(lambda found: pulumi.Output.all(*_ids_of(found)))
    sign_in = provider._arguments if provider else sign_in_config()
    return pulumi.Output.all(inputs=inputs, after=after, sign_in=sign_in).apply(ask)


def _provider(title: str, opts: Options) -> Provider | None:
    provider = provider_of(title, opts) if opts else None
    if provider is None:
        refuse_default_provider(title, is_look_up=True)
    return provider


def _from_mocks(name: str, values: Values | None) -> Values:
    """As with Pulumi's own SDKs, a mock may use camelCase, and what it leaves out is None."""
    from entra_provider.resources import kind_named

    return _completed(kind_named(name).Outputs, values or {})


def _completed(model: Any, values: Values) -> Values:
    given = {inflection.underscore(key): value for key, value in values.items()}
    found = {key: given.get(key) for key in model.model_fields}
    for key, block in model.lists_of_blocks().items():
        found[key] = [_completed(block, item) for item in found[key] or ()]
    return found


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _ids_of(resources: Any) -> Iterator[pulumi.Output[str]]:
    """A component is registered before its children exist, so it stands for them."""
    for resource in _listed(resources):
        if isinstance(resource, pulumi.CustomResource):
            yield _once_applied(resource)
        else:
            yield resource.urn
            children = _private.descendants(resource)
            if children is None:
                raise pulumi.RunError(
                    "This version of Pulumi hides a component's children. List them in depends_on."
                )
            yield from (
                _once_applied(child) for child in children if isinstance(child, pulumi.CustomResource)
            )


def _once_applied(resource: pulumi.CustomResource) -> pulumi.Output[str]:
    """A preview knows the id of a group that is to be taken over, but that group is not renamed yet."""
    return getattr(resource, "_id_once_applied", resource.id)


class _Asker:
    """Asks for one program. Loading the provider takes a while, and most programs look nothing up."""

    def __init__(self) -> None:
        from entra_provider.dynamic import look_up_process, look_ups

        self._manifest = _manifest.current()
        self._warned: set[str] = set()
        self._send: Callable[[Question], Future[Answer]] = look_ups.ask
        if environ := self._manifest.engine_environment:
            self._send = look_up_process.LookUpProcess(environ, self._manifest.engine_address).ask

    def ask(
        self,
        name: str,
        inputs: Values,
        secrets: list[str],
        provider: Provider | None,
        sign_in: dict[str, str],
    ) -> "Future[Answer]":
        from entra_provider.dynamic.look_ups import Question

        return self._send(Question(name, inputs, secrets, _name_of(provider), sign_in))

    def values_in(self, answer: "Answer", provider: Provider | None) -> Values:
        for warning in answer.warnings:
            pulumi.log.warn(warning)
        if answer.error:
            raise pulumi.RunError(answer.error)  # the engine prints it without a traceback
        self._manifest.write({"looked_up_in": {_name_of(provider): [answer.tenant, answer.subscription]}})
        if warnings := [text for text in answer.sign_in_warnings if text not in self._warned]:
            self._warned.update(warnings)
            _manifest.in_background(self._warn_unless_the_provider_does(warnings))
        return answer.values

    async def _warn_unless_the_provider_does(self, warnings: list[str]) -> None:
        """A program that only looks things up never starts the provider."""
        await _private.main_returned()
        for warning in [] if self._manifest.has_entries else warnings:
            pulumi.log.warn(warning)


def _name_of(provider: Provider | None) -> str:
    return provider.pulumi_resource_name if provider else ""


@once_per_program
def _asker() -> _Asker:
    return _Asker()
