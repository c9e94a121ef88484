"""The only part that knows Pulumi.

Every stack's state contains `Provider` as a pickle, and `destroy` runs that copy. So it has no attributes, its
path never changes, and all that it does is hand over to the code that is installed.
"""

from typing import TYPE_CHECKING, Any

from pulumi import dynamic

from entra_provider.dynamic import garbage

if TYPE_CHECKING:
    from entra_provider.dynamic.host import Host

_host: "Host"


class Provider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def configure(self, req: dynamic.ConfigureRequest) -> None:
        garbage.collect_less_often()
        # Users' programs import this module only to pickle the class, and should not pay for the rest.
        from entra_provider.dynamic.host import Host

        global _host
        if "_host" not in globals():
            _host = Host(req.config)

    def check(self, _olds: dict[str, Any], news: dict[str, Any]) -> dynamic.CheckResult:
        return _host.check(_olds, news)

    def diff(self, _id: str, _olds: dict[str, Any], _news: dict[str, Any]) -> dynamic.DiffResult:
        return _host.diff(_olds, _news)

    def create(self, props: dict[str, Any]) -> dynamic.CreateResult:
        return _host.create(props)

    def read(self, id_: str, props: dict[str, Any]) -> dynamic.ReadResult:
        return _host.read(id_, props)

    def update(self, _id: str, _olds: dict[str, Any], _news: dict[str, Any]) -> dynamic.UpdateResult:
        return _host.update(_olds, _news)

    def delete(self, _id: str, _props: dict[str, Any]) -> None:
        _host.delete(_props)
