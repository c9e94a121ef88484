"""Authentication strengths, and the configurations that restrict their keys and certificates."""

from entra_sim.conditional_access.evidence import STRENGTH_NAME_LIMITED
from entra_sim.conditional_access.policy_rules import flags
from entra_sim.core.call import Call
from entra_sim.core.errors import ApiError, not_found
from entra_sim.core.http import Json, Response, no_content, reply
from entra_sim.core.paging import page
from entra_sim.core.tenant import Tenant
from entra_sim.core.times import iso
from entra_sim.directory import model, objects, query, writes
from entra_sim.directory.collection import Collection
from entra_sim.directory.permissions import Permissions
from entra_sim.directory.policy_store import POLICIES, is_referenced, malformed
from entra_sim.directory.routing import directory_routes
from entra_sim.directory.schema import Checker, Shape, choice, defaults, guid, many, moment, opaque, text

routes = directory_routes()

_MAX_CUSTOM = 15
_LONGEST_NAME = 30
_CERTIFICATES = ("x509CertificateSingleFactor", "x509CertificateMultiFactor")
_PHISHING_RESISTANT = ["windowsHelloForBusiness", "fido2", "x509CertificateMultiFactor"]
_PASSWORDLESS = [*_PHISHING_RESISTANT, "deviceBasedPush"]
_SECOND_FACTORS = ("microsoftAuthenticatorPush", "softwareOath", "hardwareOath", "sms", "voice")
_MULTIFACTOR = [
    *_PASSWORDLESS,
    "temporaryAccessPassOneTime",
    "temporaryAccessPassMultiUse",
    *(f"password,{each}" for each in _SECOND_FACTORS),
    "federatedMultiFactor",
    *(f"{each},federatedSingleFactor" for each in _SECOND_FACTORS),
]
_COMBINATIONS = [
    *_MULTIFACTOR,
    *(f"password,{each}" for each in _CERTIFICATES),
    *("x509CertificateSingleFactor", "sms", "password", "federatedSingleFactor", "email", "qrCodePin"),
]
_METHODS = {method for each in _COMBINATIONS for method in each.split(",")}
_SPELLINGS = {frozenset(each.split(",")): each for each in _COMBINATIONS}
_BUILT_IN = {
    "00000000-0000-0000-0000-000000000002": ("Multifactor authentication", _MULTIFACTOR),
    "00000000-0000-0000-0000-000000000003": ("Passwordless MFA", _PASSWORDLESS),
    "00000000-0000-0000-0000-000000000004": ("Phishing-resistant MFA", _PHISHING_RESISTANT),
}

_SHAPE: Shape = {
    "id": text(access="read"),
    "createdDateTime": moment(access="read"),
    "modifiedDateTime": moment(access="read"),
    "displayName": text(256, required=True),
    "description": text(),
    "policyType": text(access="read", default="custom", filter="yes"),
    "requirementsSatisfied": text(access="read"),
    "allowedCombinations": many(text(required=True, access="create")),
    "combinationConfigurations": many(opaque(access="read")),
}
_CONFIGURATION_SHAPES: dict[str, Shape] = {
    "#microsoft.graph.fido2CombinationConfiguration": {
        "appliesToCombinations": many(choice("fido2", required=True)),
        "allowedAAGUIDs": many(guid()),
    },
    "#microsoft.graph.x509CertificateCombinationConfiguration": {
        "appliesToCombinations": many(choice(*_CERTIFICATES, required=True)),
        "allowedIssuerSkis": many(text(), most=5),
        "allowedPolicyOIDs": many(text(), most=5),
    },
}
_CONFIGURATIONS = model.indexed("combinationConfigurations", "_strength")


class _Strengths(Collection):
    def build(self, call: Call, values: Json) -> Json:
        return super().build(call, values) | _allowing(values["allowedCombinations"])

    def check(self, call: Call, row: Json, before: Json) -> None:
        _require_custom(row)
        if not before and len(call.primary.all(self.table)) >= len(_BUILT_IN) + _MAX_CUSTOM:
            raise malformed(f"A tenant can have at most {_MAX_CUSTOM} custom authentication strengths.")
        if call.fires(STRENGTH_NAME_LIMITED, due=len(row["displayName"]) > _LONGEST_NAME):
            raise malformed(f"The name can have at most {_LONGEST_NAME} characters.")
        if any(
            each["id"] != row["id"]
            for each in call.primary.find(self.table, "displayName", row["displayName"])
        ):
            raise malformed("An authentication strength with this name already exists.")

    def save(self, call: Call, row: Json, before: Json) -> Json:
        return super().save(call, row | {"modifiedDateTime": iso(call.now)}, before)

    def check_delete(self, call: Call, row: Json) -> None:
        _require_custom(row)
        if is_referenced(call, row["id"], named_in):
            raise malformed(
                "The authentication strength cannot be deleted because it is referenced by one or more "
                "Conditional Access policies."
            )


_MANAGE = ("Policy.ReadWrite.ConditionalAccess", "Policy.ReadWrite.AuthenticationMethod")
_READ = (*_MANAGE, "Policy.Read.AuthenticationMethod", "Policy.Read.All")
STRENGTHS = _Strengths(
    "AuthenticationStrengthPolicy",
    _SHAPE,
    path="/policies/authenticationStrengthPolicies",
    permissions=Permissions(read=_READ, write=_MANAGE),
    indexes=("displayName",),
    is_directory_object=False,
)
_UNDER_A_STRENGTH = (
    "/identity/conditionalAccess/authenticationStrength/policies/{id}/combinationConfigurations"
)
_ONE_CONFIGURATION = f"{_UNDER_A_STRENGTH}/{{configuration}}"


def add_built_in(tenant: Tenant) -> None:
    dates = dict.fromkeys(("createdDateTime", "modifiedDateTime"), "2021-12-01T00:00:00Z")
    for key, (name, combinations) in _BUILT_IN.items():
        row = {"id": key, "displayName": name, "policyType": "builtIn", "requirementsSatisfied": "mfa"}
        tenant.store.put(STRENGTHS.table, key, row | dates | {"allowedCombinations": combinations})


def named_in(policy: Json) -> list[str]:
    strength = (policy["grantControls"] or {}).get("authenticationStrength")
    return [strength["id"]] if strength else []


def shown(call: Call, strength: Json) -> Json:
    configurations = call.replica.find(_CONFIGURATIONS, "_strength", strength["id"])
    row = strength | {"combinationConfigurations": list(map(_public, configurations))}
    return {name: row.get(name, each.default) for name, each in _SHAPE.items()}


def _public(configuration: Json) -> Json:
    return {name: value for name, value in configuration.items() if name != "_strength"}


def _allowing(given: list[str]) -> Json:
    combinations = [_SPELLINGS.get(frozenset(flags(each, _METHODS) or ())) for each in given]
    if not combinations or None in combinations:
        raise malformed("'allowedCombinations' must have one or more valid combinations.")
    is_multifactor = all(each in _MULTIFACTOR or "," in str(each) for each in combinations)
    return {
        "allowedCombinations": list(dict.fromkeys(combinations)),
        "requirementsSatisfied": "mfa" if is_multifactor else "none",
    }


def _require_custom(strength: Json) -> Json:
    if strength["id"] in _BUILT_IN:
        raise ApiError(405, "MethodNotAllowed", "A built-in authentication strength cannot be changed.")
    return strength


@routes.get(STRENGTHS.path, needs=_READ)
def list_strengths(call: Call) -> Response:
    rows = [shown(call, row) for row in call.replica.all(STRENGTHS.table)]
    return query.listing(call, STRENGTHS, STRENGTHS.path[1:], rows)


@routes.get(*STRENGTHS.paths(), needs=_READ)
def get_strength(call: Call) -> Response:
    row = shown(call, objects.to_read(call, STRENGTHS))
    return query.one(call, STRENGTHS.path[1:], query.renderer(call, STRENGTHS)(row))


@routes.delete(*STRENGTHS.paths(), needs=_MANAGE)
def delete_strength(call: Call) -> Response:
    response = writes.delete(STRENGTHS, call)
    for configuration in call.primary.find(_CONFIGURATIONS, "_strength", call.params["id"]):
        call.store.delete(_CONFIGURATIONS, configuration["id"])
    return response


@routes.post(*STRENGTHS.paths("/updateAllowedCombinations"), needs=_MANAGE)
def update_allowed_combinations(call: Call) -> Response:
    before = _require_custom(objects.to_write(call, STRENGTHS))
    given = STRENGTHS.checker(call).creation(
        {"allowedCombinations": _SHAPE["allowedCombinations"]}, call.json()
    )
    after = STRENGTHS.save(call, before | _allowing(given["allowedCombinations"]), before)
    users = [each["id"] for each in call.primary.all(POLICIES) if before["id"] in named_in(each)]
    return reply(
        {
            "previousCombinations": before["allowedCombinations"],
            "currentCombinations": after["allowedCombinations"],
            "conditionalAccessReferences": users,
        }
    )


@routes.get(_UNDER_A_STRENGTH, needs=_READ)
def list_configurations(call: Call) -> Response:
    rows = shown(call, objects.to_read(call, STRENGTHS))["combinationConfigurations"]
    return page(call, rows, context="combinationConfigurations")


@routes.get(_ONE_CONFIGURATION, needs=_READ)
def get_configuration(call: Call) -> Response:
    return query.one(call, "combinationConfigurations", _public(_addressed(call)))


@routes.post(_UNDER_A_STRENGTH, needs=_MANAGE)
def add_configuration(call: Call) -> Response:
    strength, body = _require_custom(objects.to_write(call, STRENGTHS)), call.json()
    shape = _shape_of(body)
    row = {"@odata.type": body["@odata.type"], "id": call.tenant.new_id(), "_strength": strength["id"]}
    row |= defaults(shape) | Checker("CombinationConfiguration", call.version).creation(shape, body)
    _save(call, strength, row)
    return query.one(call, "combinationConfigurations", _public(row), 201)


@routes.patch(_ONE_CONFIGURATION, needs=_MANAGE)
def change_configuration(call: Call) -> Response:
    row, body = _to_write(call), call.json()
    if (shape := _shape_of(body)) is not _shape_of(row):
        raise malformed("'@odata.type' cannot be changed.")
    changes = Checker("CombinationConfiguration", call.version).creation(shape, body)
    _save(call, objects.to_write(call, STRENGTHS), row | changes)
    return no_content()


@routes.delete(_ONE_CONFIGURATION, needs=_MANAGE)
def delete_configuration(call: Call) -> Response:
    call.store.delete(_CONFIGURATIONS, _to_write(call)["id"])
    return no_content()


def _shape_of(configuration: Json) -> Shape:
    if (shape := _CONFIGURATION_SHAPES.get(str(configuration.get("@odata.type")))) is None:
        raise malformed("'@odata.type' must name a type of combination configuration.")
    return shape


def _addressed(call: Call) -> Json:
    key = call.params["configuration"].lower()
    row = call.replica.get(_CONFIGURATIONS, key)
    if row is None or row["_strength"] != call.params["id"].lower():
        raise not_found(key)
    return row


def _to_write(call: Call) -> Json:
    if (row := call.primary.get(_CONFIGURATIONS, _addressed(call)["id"])) is None:
        raise not_found(call.params["configuration"])
    return row


def _save(call: Call, strength: Json, row: Json) -> None:
    combinations = set(row["appliesToCombinations"])
    if not combinations or not combinations <= set(strength["allowedCombinations"]):
        raise malformed("'appliesToCombinations' must be among the strength's allowed combinations.")
    others = [
        each
        for each in call.primary.find(_CONFIGURATIONS, "_strength", strength["id"])
        if each["id"] != row["id"]
    ]
    if any(combinations.intersection(each["appliesToCombinations"]) for each in others):
        raise malformed("The combination already has a configuration.")
    call.store.put(_CONFIGURATIONS, row["id"], row)
