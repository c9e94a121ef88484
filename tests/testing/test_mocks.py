"""`pulumi_entra.testing.Mocks`, and look-ups under anybody's mocks."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pulumi
import pytest
import yaml

import pulumi_entra as entra
from entra_provider.azure import ids
from entra_provider.resources import LOOKUPS, kind_named
from entra_sim import seed
from pulumi_entra.testing import Mocks
from tests.engine.programs import every_resource, source_of
from tests.signin.conftest import connections  # noqa: F401
from tools.trial import ROOT

ALICE, BOB = seed.ALICE_ID, seed.BOB_ID
ASKED = {
    "get_client_config": {},
    "get_group": {"display_name": "Team"},
    "get_user": {"user_principal_name": "maria@contoso.com"},
    "get_users": {"mails": ["a@contoso.com", "b@contoso.com"]},
    "get_service_principal": {"display_name": "Payroll"},
    "get_groups": {"display_names": ["Team", "Auditors"]},
    "get_service_principals": {"client_ids": [ALICE]},
    "get_application": {"display_name": "Payroll"},
    "get_application_published_app_ids": {},
    "get_application_template": {"display_name": "Marketo"},
    "get_administrative_unit": {"display_name": "Europe"},
    "get_directory_object": {"object_id": ALICE},
    "get_domains": {"only_initial": True},
    "get_group_role_management_policy": {"group_id": ALICE, "role_id": "owner"},
    "get_named_location": {"display_name": "Office"},
    "get_authentication_strength_policy": {"display_name": "Passwordless MFA"},
    "get_directory_role": {"display_name": "Global Reader"},
    "get_directory_roles": {},
    "get_directory_role_templates": {},
    "get_role_definition": {"name": "AcrPush"},
}


def test_every_kind_gets_outputs_of_its_model_that_the_next_resource_accepts():
    program, mocks = every_resource(), Mocks()

    mocks.run(lambda: exec(source_of(program), {}))

    assert {each.name for each in mocks.resources} == program.keys()
    for each in mocks.resources:
        model = kind_named(each.kind).Outputs
        model.model_validate({name: each.outputs[name] for name in model.model_fields})
        assert "None" not in each.id
    assert ids.resource_id(mocks.of_kind(entra.UserAssignedIdentity)[0].id, ids.IDENTITY_TYPE)
    assert len({each.id for each in mocks.of_kind("Group")}) == len(mocks.of_kind("Group")) > 1


@pytest.mark.parametrize("name", LOOKUPS)
def test_each_look_up_answers_alike_in_both_forms_without_a_request(name, connections):  # noqa: F811
    def program():
        pulumi.export("plain", getattr(entra, name)(**ASKED[name]))
        pulumi.export("output", getattr(entra, f"{name}_output")(**ASKED[name]))

    exported = Mocks().run(program)

    assert exported["plain"] == exported["output"]
    kind_named(name).Outputs.model_validate(exported["plain"], from_attributes=True)
    assert connections == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder",
    sorted(file.parent for file in ROOT.glob("examples/*/Pulumi.yaml")),
    ids=lambda folder: folder.name,
)
def test_each_example_runs_under_them(folder):
    declared = yaml.safe_load((folder / "Pulumi.yaml").read_text()).get("config", {})
    mocks = Mocks()

    mocks.run(folder, config={key: each.get("default", "given") for key, each in declared.items()})

    assert mocks.resources


def test_built_in_roles_and_graph_permissions_have_their_real_ids():
    def program():
        graph = entra.get_service_principal(client_id=seed.GRAPH_APP_ID)
        pulumi.export("permission", graph.app_role_ids["User.Read.All"])
        pulumi.export("role", entra.get_directory_role(display_name="global administrator").template_id)

    assert Mocks().run(program) == {
        "permission": "df021288-bdef-4463-88db-98f22de89214",
        "role": "62e90394-69f5-4237-9190-012177145e10",
    }


def test_a_test_can_choose_a_look_ups_results():
    mocks = Mocks(
        look_ups={"get_group": {"members": [BOB]}, "get_user": lambda asked: {"department": asked["mail"][0]}}
    )

    def program():
        pulumi.export("members", entra.get_group(display_name="Team").members)
        pulumi.export("department", entra.get_user_output(mail="x@contoso.com").department)

    assert mocks.run(program) == {"members": [BOB], "department": "x"}


def overlapping():
    group = entra.Group("team", display_name="Team", members=[BOB])
    entra.GroupMember("bob", group_object_id=group.id, member_object_id=BOB)


@pytest.mark.parametrize(
    ("program", "error"),
    [
        (
            lambda: entra.Group("g", display_name="G", members=["bob"]),
            "Group 'g': members.*not a directory id",
        ),
        (lambda: entra.Group("g", display_name=pulumi.Output.secret(" ")), "display_name: is empty"),
        (lambda: entra.Application("a", display_name="A", web={"logoutUrl": "x"}), "is not an argument"),
        (overlapping, "Group 'team' and GroupMember 'bob' both declare"),
        (lambda: entra.get_user(), "get_user: set exactly one of"),
        (lambda: pulumi.runtime.invoke("aws:index:getRegion", {}), "Pass its mocks as `others`"),
        (lambda: entra.Provider("lab", tenant_id="contoso.com"), "Provider 'lab': tenant_id must be a GUID"),
    ],
)
def test_a_mistake_fails_the_test_as_it_would_stop_a_preview(program, error):
    with pytest.raises(pulumi.RunError, match=error):
        Mocks().run(program)


def test_a_mistake_in_the_test_itself_is_named():
    with pytest.raises(ValueError, match="The look-ups are get_client_config"):
        Mocks(look_ups={"getGroup": {}})
    with pytest.raises(ValueError, match="get_group has no result 'objectId'"):
        Mocks(look_ups={"get_group": {"objectId": BOB}}).run(lambda: entra.get_group(display_name="Team"))
    with pytest.raises(ValueError, match="'Groups' is not a resource"):
        Mocks().of_kind("Groups")


def test_a_takeover_is_no_warning_since_mocks_have_no_tenant_to_compare_with():
    mocks = Mocks()
    mocks.run(lambda: entra.Group("taken", existing_id=seed.APPROVERS_ID, display_name="Approvers"))
    assert mocks.warnings == []


def test_a_previews_warnings_are_kept_and_a_second_run_starts_afresh():
    mocks = Mocks()
    for name in ("one", "two"):
        mocks.run(
            lambda name=name: entra.Invitation(
                name, user_email_address="a+b@partner.example", redirect_url="https://example.com"
            )
        )
    [warning], [guest] = mocks.warnings, mocks.resources
    assert ("because of the '+'" in warning, guest.name) == (True, "two")


class Own(pulumi.runtime.Mocks):
    def new_resource(self, args):
        return args.name, args.inputs

    def call(self, args):
        assert (args.token, args.args) == ("entra:index:getUsers", {"mails": ["bob@example.com"]})
        return {"users": [{"objectId": BOB}]}


def test_a_look_up_goes_to_any_mocks_which_may_answer_in_part():
    def program():
        pulumi.runtime.set_mocks(Own())
        [user] = entra.get_users(mails=["bob@example.com"]).users
        assert (user.object_id, user.mail) == (BOB, None)

    Mocks().run(program)


def test_they_work_in_pulumis_own_way_of_testing():
    mocks, seen = Mocks(), []

    @pulumi.runtime.test
    def test():
        lead = entra.get_user(user_principal_name="maria@contoso.com")
        return entra.Group("team", display_name="Team", members=[lead.id]).object_id.apply(seen.append)

    def in_a_thread_of_its_own():
        with asyncio.Runner():
            pulumi.runtime.set_mocks(mocks)
            test()

    with ThreadPoolExecutor() as pool:
        pool.submit(in_a_thread_of_its_own).result()

    assert seen == [mocks.resources[0].id]
