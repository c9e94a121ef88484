"""Mistakes stop at preview, also while other values are still unknown."""

import pytest

from entra_provider.azure.errors import Problem
from entra_provider.resources import LOOKUPS, RESOURCES, kind_named
from entra_provider.values.model import UNKNOWN, Model
from entra_sim import seed
from entra_sim.arm import fixed
from tests.resources.test_arguments import FIRST, SHEETS
from tests.support.program import resolved
from tests.support.specimens import ROLE_A, ROLE_B, SPECIMENS
from tests.support.stack import Stack
from tools.generate.schema import blocks_in

RULE = {"enabled": True, "rule": "user.city -eq 'Leeds'"}
DYNAMIC = {"dynamic_membership": RULE, "types": ["DynamicMembership"]}
ROLE = {
    "id": ROLE_A,
    "value": "Read",
    "display_name": "Read",
    "description": "",
    "allowed_member_types": ["User"],
}
NOON, NOON_AND_FOUR = "2031-01-01T12:00:00Z", "2031-01-01T12:04:00Z"
FEATURES = {"tags": ["a"], "feature_tags": [{"hide": True}]}
TOO_LONG_TO_SEARCH = {"display_name": "x" * 121, "prevent_duplicate_names": True}
CONTEXT = "required_conditional_access_authentication_context"


def activation(**rules):
    return {"activation_rules": rules}


def expiring(**expiration):
    return {"schedule": {"expiration": expiration}}


# For each resource, changes to its specimen (None removes an argument) and what the error must say.
CONFLICTS = {
    "Group": [
        ({"dynamic_membership": RULE}, "needs both dynamic_membership and types"),
        ({"types": ["DynamicMembership"]}, "needs both dynamic_membership and types"),
        (DYNAMIC | {"members": [seed.BOB_ID]}, "remove members"),
        (DYNAMIC | {"members": None, "assignable_to_role": True}, "cannot be dynamic"),
        ({"assignable_to_role": True, "security_enabled": False}, "must be security-enabled and"),
        ({"assignable_to_role": True, "visibility": "Public"}, "always Private"),
        ({"mail_enabled": True}, "with a mailbox only with both"),
        ({"types": ["Unified"]}, "with a mailbox only with both"),
        ({"security_enabled": False}, "security-enabled or mail-enabled"),
        ({"visibility": "HiddenMembership"}, 'need types=["Unified"]'),
        ({"theme": "Red"}, 'need types=["Unified"]'),
        (TOO_LONG_TO_SEARCH, "cannot search"),
    ],
    "Invitation": [({"message": {"body": "Hello", "language": "fr-FR"}}, "body and language exclude")],
    "User": [
        ({"password": None}, "password is required"),
        (
            {"password": None, "existing_id": seed.BOB_ID, "force_password_change": True},
            "password is required",
        ),
    ],
    "Application": [
        ({"sign_in_audience": "PersonalMicrosoftAccount", "api": None}, "requested_access_token_version"),
        ({"app_roles": [ROLE, ROLE | {"id": ROLE_B}]}, "two roles or two scopes have Read"),
        (
            {"app_roles": None, "api": {"oauth2_permission_scopes": [{"id": ROLE_A}] * 2}},
            "two roles or two scopes",
        ),
        (FEATURES, "tags and feature_tags exclude"),
        (TOO_LONG_TO_SEARCH, "cannot search"),
    ],
    "ApplicationPassword": [
        ({"end_date": NOON, "end_date_relative": "P1D"}, "exclude each other"),
        ({"start_date": NOON_AND_FOUR, "end_date": NOON}, "must be after"),
    ],
    "ServicePrincipal": [
        ({"use_existing": True, "existing_id": seed.PORTAL_ID}, "exclude each other"),
        (FEATURES, "tags and feature_tags exclude"),
    ],
    "GroupRoleManagementPolicy": [
        (activation(require_approval=True), "needs an approval_stage"),
        (activation(require_multifactor_authentication=True, **{CONTEXT: "c1"}), "not both"),
        (activation(maximum_duration="PT29M"), "from PT30M to P1D"),
        (activation(maximum_duration="PT25H"), "from PT30M to P1D"),
    ],
    "DirectoryRoleEligibilitySchedule": [
        ({"duration": None}, "set exactly one of duration"),
        ({"duration": None, "permanent_assignment": False}, "set exactly one of duration"),
        ({"duration": "P1D", "expiration_date": NOON}, "set exactly one of duration"),
        ({"duration": "P1D", "permanent_assignment": True}, "set exactly one of duration"),
        ({"duration": "PT4M"}, "at least five minutes"),
        ({"duration": "PT0S"}, "at least five minutes"),
        ({"duration": None, "start_date": NOON, "expiration_date": NOON_AND_FOUR}, "at least five minutes"),
        ({"duration": "P1D", "renew_within": "PT24H"}, "must be shorter"),
        ({"duration": None, "expiration_date": NOON, "renew_within": "P1D"}, "needs a duration"),
    ],
    "PimEligibleRoleAssignment": [
        (expiring(duration_days=1, duration_hours=1), "exclude each other"),
        ({"schedule": None, "renew_within": "P1D"}, "needs a duration"),
        ({"condition_version": "2.0"}, "needs a condition"),
    ],
    "RoleAssignment": [
        ({"role_definition_name": None}, "set exactly one of role_definition_id"),
        ({"role_definition_id": "Reader"}, "set exactly one of role_definition_id"),
        ({"condition_version": "2.0"}, "needs a condition"),
    ],
    "UserAssignedIdentity": [({"tags": {"Pulumi-Entra": "mine"}}, "holds the stack's marker")],
    "FederatedIdentityCredential": [
        ({"user_assigned_identity_id": None}, "set exactly one of"),
        (
            {"user_assigned_identity_id": fixed.EXISTING_IDENTITY, "resource_group_name": "x"},
            "not the identity's",
        ),
    ],
    "ApiManagementNetwork": [
        ({"virtual_network_type": "External", "subnet_id": None}, "needs a subnet_id"),
        ({"virtual_network_type": "None"}, "takes no subnet_id"),
    ],
}
BAD_VALUES = {
    "Group": [
        ({"display_name": " "}, "display_name: is empty"),
        ({"display_name": "x" * 257}, "at most 256"),
        ({"display_name": None}, "display_name: is required"),
        ({"displayName": "x"}, "displayName: is not an argument"),
        ({"mail_nickname": "a b"}, "without spaces"),
        ({"members": [UNKNOWN, "bob@example.com"]}, "get_user"),
        ({"members": seed.BOB_ID}, "valid list"),
        ({"visibility": "private"}, "'Private'"),
    ],
    "Invitation": [
        ({"user_email_address": "Dana <dana@partner.example>"}, "not an address"),
        ({"user_email_address": f"{'d' * 120}@partner.example"}, "Graph can search for"),
        ({"redirect_url": "example.com"}, "not a URL"),
        ({"usage_location": "GBR"}, "two-letter"),
        ({"preferred_language": "English (UK)"}, "en-US"),
    ],
    "User": [
        ({"user_principal_name": "erin+a@example.com"}, "not a sign-in name"),
        ({"user_principal_name": "zoë@example.com"}, "not a sign-in name"),
        ({"employee_id": "1" * 17}, "at most 16"),
        ({"business_phones": ["1", "2"]}, "at most 1"),
        ({"employee_hire_date": "2020-01-06"}, "with an offset"),
    ],
    "Application": [
        ({"app_roles": [ROLE | {"id": UNKNOWN, "value": "Read all"}]}, "app_roles[0].value"),
        ({"web": {"redirect_uri": "x"}}, "web.redirect_uri: is not an argument"),
        ({"feature_tags": [{}, {}]}, "at most 1"),
    ],
    "ApplicationPassword": [
        ({"end_date_relative": "0h"}, "a second"),
        ({"end_date_relative": "P1Y"}, "P365D"),
    ],
    "ApplicationFederatedIdentityCredential": [
        ({"display_name": "größe"}, "ASCII letters"),
        ({"audiences": ["a", "b"]}, "at most 1"),
        ({"subject": ""}, "at least 1"),
    ],
    "DirectoryRoleAssignment": [
        ({"directory_scope_id": seed.PORTAL_ID}, "not a scope such as /"),
        ({"role_id": "/roleDefinitions/reader"}, "not a role"),
    ],
    "GroupRoleManagementPolicy": [
        ({"role_id": "Member"}, "'member'"),
        (activation(**{CONTEXT: "c100"}), "c1 to c99"),
        (activation(approval_stage={"primary_approvers": []}), "needs require_approval=False"),
        (
            activation(require_approval=True, approval_stage={"primary_approvers": []}),
            "at least one approver",
        ),
        ({"eligible_assignment_rules": {"expire_after": "P6M"}}, "P180D"),
    ],
    "DirectoryRoleEligibilitySchedule": [
        ({"duration": "30 days"}, "ISO 8601"),
        ({"duration": "P40000D"}, "a hundred years"),
        ({"start_date": "2031-01-01T12:00:00"}, "with an offset"),
    ],
    "PimEligibleRoleAssignment": [
        ({"scope": seed.SUBSCRIPTION_ID}, "not a scope"),
        (expiring(duration_days=0), "greater than 0"),
        (expiring(duration_days=1.5), "integer"),
    ],
    "UserAssignedIdentity": [
        ({"name": "a"}, "3 to 128"),
        ({"resource_group_name": fixed.RESOURCE_GROUP}, "name of a resource group"),
    ],
    "FederatedIdentityCredential": [({"name": "a/b"}, "3 to 120")],
    "IdentityAttachment": [({"resource_id": fixed.SUBNET}, "Microsoft.Compute/virtualMachines or")],
    "ApiManagementNetwork": [({"subnet_id": fixed.SUBNET.rpartition("/subnets")[0]}, "/subnets/{name}")],
    "ResourceCheck": [({"api_version": "latest"}, "API version"), ({"expect": {}}, "at least 1")],
}


def rows(table):
    return [pytest.param(kind, *row, id=f"{kind}: {row[1]}") for kind in table for row in table[kind]]


@pytest.mark.parametrize(("kind", "changes", "words"), [*rows(CONFLICTS), *rows(BAD_VALUES)])
def test_a_mistake_is_named_whether_or_not_the_other_arguments_are_known(kind, changes, words):
    known = resolved(SPECIMENS[kind].program["it"].inputs, lambda _ref: UNKNOWN)
    for others in (known, dict.fromkeys(known, UNKNOWN)):
        with pytest.raises(Problem) as raised:
            kind_named(kind).Inputs.parse({k: v for k, v in (others | changes).items() if v is not None})
        assert words in str(raised.value)


@pytest.mark.parametrize("name", [name for name in LOOKUPS if name != "get_client_config"])
def test_a_look_up_needs_one_key(name):
    with pytest.raises(Problem, match="set exactly one of"):
        kind_named(name).Inputs.parse({})


def with_one_unknown(value):
    yield UNKNOWN
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from (value | {key: variant} for variant in with_one_unknown(item))
    for place, item in enumerate(value) if isinstance(value, list) else ():
        yield from ([*value[:place], variant, *value[place + 1 :]] for variant in with_one_unknown(item))


@pytest.mark.parametrize("sheet", SHEETS, ids=str)
def test_a_valid_program_passes_preview_whichever_value_is_unknown(world, sheet):
    program = sheet.program(FIRST)
    _, *variants = with_one_unknown(program["it"].inputs)
    for inputs in variants:
        assert kind_named(sheet.kind).Inputs.parse(resolved(inputs, lambda _ref: UNKNOWN))
    nothing_known = program["it"].edited(**dict.fromkeys(program["it"].inputs, UNKNOWN))
    assert Stack(world).preview({"it": nothing_known}).steps == [("create", "it")]
    assert not world.sent


@pytest.mark.parametrize("kind", SPECIMENS)
def test_an_edit_passes_preview_whichever_argument_is_unknown(new_world, kind):
    stack, program = Stack(new_world("instant")), SPECIMENS[kind].program
    stack.up(program)
    for name in kind_named(kind).Inputs.model_fields.keys() & program["it"].inputs:
        steps = stack.preview(program | {"it": program["it"].edited(**{name: UNKNOWN})}).steps
        assert {"update", "replace"} & dict(steps).keys()


def rules_of(kinds):
    models = {
        model for kind in map(kind_named, kinds) for _, model in [("", kind.Inputs), *blocks_in(kind.Inputs)]
    }
    return {cls for model in models for cls in model.__mro__ if "conflicts" in vars(cls)} - {Model}


def test_every_model_with_rules_has_a_row():
    assert rules_of(RESOURCES) == rules_of(CONFLICTS)
