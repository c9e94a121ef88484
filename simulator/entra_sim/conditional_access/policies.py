"""Conditional access policies, and the security defaults that exclude them. No sign-in is evaluated against one."""

from collections.abc import Iterator
from dataclasses import dataclass

from entra_sim.conditional_access import contexts, policy_rules, strengths
from entra_sim.conditional_access.evidence import NEW_REFERENCE_REFUSED
from entra_sim.conditional_access.policy_shape import POLICY, PREVIEW_FEATURES
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError
from entra_sim.core.http import Json, Response, no_content
from entra_sim.core.store import Table
from entra_sim.core.times import iso
from entra_sim.directory import objects, policy_store, query
from entra_sim.directory.collection import Collection
from entra_sim.directory.named_locations import LOCATIONS
from entra_sim.directory.policy_store import REFERENCE_LAG, locations_in, malformed
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import Checker, Shape

routes = directory_routes()

_MAX_POLICIES = 195
_NOT_LISTED_LOCATIONS = ("All", "AllTrusted", "00000000-0000-0000-0000-000000000000")
_SECURITY_DEFAULTS = "/policies/identitySecurityDefaultsEnforcementPolicy"


@dataclass
class _SecurityDefaults:
    is_enabled: bool = False


class _Checker(Checker):
    """Whatever is wrong with a body's form, the reply is the same."""

    def creation(self, shape: Shape, body: Json) -> Json:
        try:
            return super().creation(shape, body)
        except ApiError:
            raise policy_rules.schema_mismatch() from None

    def update(self, shape: Shape, body: Json) -> Json:
        try:
            return super().update(shape, body)
        except ApiError:
            raise policy_rules.schema_mismatch() from None


class _Policies(Collection):
    table = policy_store.POLICIES

    def checker(self, call: Call) -> Checker:
        if not (call.tenant.licensed or call.tenant.arranging):
            message = (
                "Your tenant is not licensed for this feature. Please upgrade your subscription to access it."
            )
            raise ApiError(403, "AccessDenied", message)
        return _Checker(self.name, call.version)

    def build(self, call: Call, values: Json) -> Json:
        return policy_rules.as_stored(super().build(call, values))

    def apply(self, call: Call, row: Json, changes: Json) -> Json:
        if _is_hidden(call, row):
            raise malformed(
                "1038: The policy you are trying to create or update contains preview features. "
                "Use the Beta endpoint to create or update this policy."
            )
        return policy_rules.as_stored(super().apply(call, row, changes))

    def check(self, call: Call, row: Json, before: Json) -> None:
        if not before and len(call.primary.all(self.table)) >= _MAX_POLICIES:
            raise malformed(f"A tenant can have at most {_MAX_POLICIES} conditional access policies.")
        policy_rules.check(row)
        if row["state"] == "enabled" and call.tenant.state(_SecurityDefaults).is_enabled:
            raise malformed(
                "Security Defaults is enabled in the tenant. You must disable Security defaults before enabling a "
                "Conditional Access policy."
            )
        checker = call.behind(call.lag + call.tenant.seconds(REFERENCE_LAG))
        for table, key, refusal in _references(row):
            is_absent = call.primary.get(table, key) is None
            if is_absent or call.fires(NEW_REFERENCE_REFUSED, due=checker.get(table, key) is None):
                raise malformed(refusal)

    def save(self, call: Call, row: Json, before: Json) -> Json:
        stored = super().save(call, row | {"modifiedDateTime": iso(call.now) if before else None}, before)
        return _shown(call, stored)

    def not_found(self, key: str) -> ApiError:
        message = f"ConditionalAccessPolicy with id {key} does not exist in the directory."
        return ApiError(404, "ResourceNotFound", message)


POLICIES = _Policies(
    "ConditionalAccessPolicy",
    POLICY,
    path="/identity/conditionalAccess/policies",
    permissions=LOCATIONS.permissions,
    is_directory_object=False,
)


def _references(policy: Json) -> Iterator[tuple[Table[Json], str, str]]:
    """What must exist, and the refusal if it does not. A user, a group or a role need not."""
    for key in locations_in(policy):
        if key not in _NOT_LISTED_LOCATIONS:
            yield LOCATIONS.table, key, f"1040: NamedLocation with id {key} does not exist in the directory."
    for key in strengths.named_in(policy):
        yield strengths.STRENGTHS.table, key, f"The authentication strength {key} was not found."
    for key in contexts.named_in(policy):
        yield contexts.TABLE, key, f"The authentication context {key} was not found."


def _is_hidden(call: Call, policy: Json) -> bool:
    return call.version == "v1.0" and any((policy[block] or {}).get(name) for block, name in PREVIEW_FEATURES)


def _shown(call: Call, policy: Json) -> Json:
    shown = dict(policy)
    for block, preview in PREVIEW_FEATURES:
        shown[block] = shown[block] and {
            name: value for name, value in shown[block].items() if name != preview or value
        }
    for key in strengths.named_in(policy):
        strength = call.replica.get(strengths.STRENGTHS.table, key)
        whole = strengths.shown(call, strength) if strength else {"id": key}
        shown["grantControls"] = shown["grantControls"] | {"authenticationStrength": whole}
    return shown


@routes.get(POLICIES.path, needs=POLICIES.permissions.read)
def list_policies(call: Call) -> Response:
    rows = [_shown(call, row) for row in call.replica.all(POLICIES.table) if not _is_hidden(call, row)]
    return query.listing(call, POLICIES, POLICIES.path[1:], rows)


@routes.get(*POLICIES.paths(), needs=POLICIES.permissions.read)
def get_policy(call: Call) -> Response:
    if _is_hidden(call, row := objects.to_read(call, POLICIES)):
        raise malformed("The policy contains preview features. Use the Beta endpoint to retrieve it.")
    return query.one(call, POLICIES.path[1:], query.renderer(call, POLICIES)(_shown(call, row)))


@routes.get(_SECURITY_DEFAULTS, needs=POLICIES.permissions.read)
def get_security_defaults(call: Call) -> Response:
    return query.one(
        call, _SECURITY_DEFAULTS[1:], {"isEnabled": call.tenant.state(_SecurityDefaults).is_enabled}
    )


@routes.patch(_SECURITY_DEFAULTS, needs=POLICIES.permissions.write)
def set_security_defaults(call: Call) -> Response:
    if not isinstance(is_enabled := call.json().get("isEnabled"), bool):
        raise malformed("'isEnabled' must be true or false.")
    call.tenant.state(_SecurityDefaults).is_enabled = is_enabled
    return no_content()
