"""What each option selects, and what a mistake in one is told."""

import pytest

from entra_provider.azure.errors import Problem
from entra_sim.arm import fixed
from pulumi_entra._cli import main
from tests.support.constants import NOBODY, READER

UNIT = "e0000000-0000-4000-8000-000000000001"
OTHER = "/subscriptions/0b1f6471-1bf0-4dda-aec3-111122223333"
BOB = "bob@example.com"


@pytest.fixture
def tenant(describe):
    describe(
        groups=[{"display_name": "Sales EU", "members": [BOB]}, "[Old] Sales"],
        administrative_units=[{"display_name": "Europe", "id": UNIT}],
        management_groups=["corp"],
        subscriptions=[{"display_name": "Other", "id": OTHER[-36:], "management_group": "corp"}],
        policies=[{"entra_role": "Global Reader", "activation_rules": {"maximum_duration": "PT1H"}}],
        assignments=[
            {"principal": "Sales EU", "azure_role": "Reader", "scope": fixed.RESOURCE_GROUP},
            {"principal": BOB, "azure_role": "Reader", "scope": OTHER},
            {"principal": BOB, "azure_role": "AcrPull", "scope": "corp"},
            {"principal": BOB, "entra_role": "Global Reader"},
            {"principal": BOB, "entra_role": "User Administrator", "scope": "Europe"},
            {"principal": "Sales EU", "app_role": "Portal.User", "scope": "Portal"},
        ],
        eligibilities=[{"principal": BOB, "owner_of": "Sales EU", "duration": "P9D"}],
    )


IN_THE_GROUP = "simulated-subscription.example.reader.group-sales-eu"
OF_THE_PORTAL = "portal.portal-user.group-sales-eu"
SELECTED = [
    ({"kind": ["group, AdministrativeUnit"]}, {"approvers", "sales-eu", "old-sales", "europe"}),
    ({"kind": ["pim"], "without": ["PimRoleManagementPolicy"]}, {"global-reader", "sales-eu.owner.bob"}),
    ({"name": ["SALES*"]}, {"sales-eu", "sales-eu.owner.bob", IN_THE_GROUP, OF_THE_PORTAL}),
    ({"name": ["[Old] Sales", "portal"]}, {"old-sales", "portal", OF_THE_PORTAL}),
    ({"name": [BOB], "role": ["*reader"]}, {"other.reader.bob", "global-reader.bob"}),
    ({"role": [READER, "Portal.User"]}, {"other.reader.bob", IN_THE_GROUP, OF_THE_PORTAL}),
    ({"role": ["global reader"]}, {"global-reader", "global-reader.bob"}),
    ({"scope": [fixed.RESOURCE_GROUP.upper(), fixed.WEB_APP]}, {IN_THE_GROUP, "monitoring"}),
    (
        {"scope": [fixed.MANAGEMENT_GROUP.replace("platform", "corp")]},
        {"mg-corp.acrpull.bob", "other.reader.bob"},
    ),
    (
        {"scope": [OTHER[-36:], f"/administrativeUnits/{UNIT}"]},
        {"other.reader.bob", "user-administrator.europe.bob"},
    ),
    ({"scope": ["/"]}, {"global-reader", "global-reader.bob"}),
]


@pytest.mark.usefixtures("tenant")
@pytest.mark.parametrize(("options", "names"), SELECTED, ids=[str(options) for options, _ in SELECTED])
def test_a_selection_is_a_program_of_its_own(export, options, names):
    exported = export(**options)

    stack, _ = exported.apply()

    assert exported.is_complete
    assert {entry.name.partition(" ")[2] for entry in stack.entries} == names


@pytest.mark.usefixtures("tenant")
def test_what_a_scope_inherits_is_listed(export):
    assert "inherited" in export(scope=[OTHER]).reason_for("'AcrPull' at /providers")


def test_a_kind_needs_only_its_own_permission(world, export):
    world.tenant.write("POST", "/v1.0/directory/administrativeUnits", {"displayName": "Europe"})
    world.sim.permissions = ["AdministrativeUnit.Read.All", "Directory.Read.All"]

    assert export(kind=["AdministrativeUnit"]).is_complete


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"role": ["Owner", "Raeder"]}, "--role: no role .* 'Raeder'. Did you mean 'Reader'"),
        ({"name": ["Approvers", "Aprovers"]}, "--name: nothing .* Did you mean 'Approvers'"),
        ({"name": ["\x1b[2J"]}, r"matches '\\x1b\[2J'. A pattern covers the whole name"),
        ({"scope": [f"{fixed.RESOURCE_GROUP}2"]}, "--scope: Azure has no .*example2"),
        ({"scope": ["/", f"/administrativeUnits/{NOBODY}"]}, "--scope: the directory has no"),
        ({"role": ["Reader"]}, "Nothing matches all of these options"),
        ({"name": ["Microsoft Graph"]}, "(?s)All that matches is left out.*Microsoft's own"),
    ],
)
def test_a_value_that_matches_nothing_is_an_error(export, tmp_path, options, message):
    with pytest.raises(Problem, match=message):
        export(**options)

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--kind", "Groups"], "'Groups' is not a kind. Did you mean 'Group'?"),
        (["--without", "zzz"], "--without: 'zzz' is not a kind. Choose from Group, "),
        (["--kind", "applicationpassword"], "never exported. A secret cannot be read back."),
        (["--kind", "GroupMember"], "as a part of Group"),
        (["--kind", "Group", "--without", "Group"], "leaves no kind"),
        (["--scope", "production"], "--scope: 'production' is not a scope. A scope looks like"),
        (["--name", " "], "--name is empty"),
        (["--out", ""], "--out is empty"),
        (["--out", __file__], "is a file, or is inside one"),
    ],
)
def test_a_bad_option_stops_the_command_before_it_signs_in(monkeypatch, tmp_path, capsys, arguments, message):
    monkeypatch.setattr(
        "entra_provider.commands.progress.connect", lambda _settings: pytest.fail("it signed in")
    )

    assert main(["export", "--out", str(tmp_path), *arguments]) == 2
    assert message in capsys.readouterr().err
