"""What is in users' state files. A failure here means that a release would break their stacks."""

import base64
import pickletools

import pytest
from pulumi.dynamic.dynamic import serialize_provider

import pulumi_entra as entra
from entra_provider.azure.errors import Problem
from entra_provider.converge.state.record import VERSION, Origin, Record
from entra_provider.dynamic import Provider
from entra_provider.resources import RESOURCES
from entra_sim import Simulator
from entra_sim.arm import fixed
from entra_sim.inspector import Inspector
from tests.engine import adopted, recording
from tests.engine.harness import PAST_THE_SETTLE_WINDOW_S
from tests.support import truth

RELEASED_KINDS = """
    ApiManagementNetwork AppRoleAssignment Application ApplicationFederatedIdentityCredential ApplicationPassword
    DirectoryRoleAssignment DirectoryRoleAssignmentSchedule DirectoryRoleEligibilitySchedule
    DirectoryRoleManagementPolicy FederatedIdentityCredential Group GroupMember GroupRoleManagementPolicy
    IdentityAttachment Invitation PimActiveRoleAssignment PimEligibleRoleAssignment PimRoleManagementPolicy
    PrivilegedAccessGroupAssignmentSchedule PrivilegedAccessGroupEligibilitySchedule ResourceCheck RoleAssignment
    ServicePrincipal User UserAssignedIdentity
""".split()  # noqa: SIM905
WITH_EVERY_KIND = (recording.EVERY_RESOURCE, recording.LATER_RESOURCES)


@pytest.mark.engine
@pytest.mark.parametrize(
    "fixture",
    [
        file if file.stem in WITH_EVERY_KIND else pytest.param(file, marks=pytest.mark.thorough)
        for file in sorted(recording.FIXTURES.glob("v*/*.json"))
        if file.stem != recording.ADOPTED_GRANTS
    ],
    ids=lambda file: f"{file.parent.name}/{file.stem}",
)
def test_released_state_previews_unchanged_refreshes_and_destroys(fixture, new_server):
    project = recording.restore(fixture, new_server)
    fresh = truth.inventory(Inspector(Simulator("instant")))
    assert truth.inventory(project.tenant) != fresh
    project.sim.advance(PAST_THE_SETTLE_WINDOW_S)

    project.preview("--expect-no-changes")
    if '"protect": true' in fixture.read_text(encoding="utf-8"):
        project.pulumi("state", "unprotect", "--all", "--yes")
    destroyed = project.destroy("--refresh")

    assert destroyed.refreshed
    assert set(destroyed.refreshed.values()) == {"same"}, destroyed.text
    assert destroyed.names("delete") == destroyed.refreshed.keys()
    assert truth.inventory(project.tenant) == fresh


@pytest.mark.engine
def test_grants_that_a_release_adopted_are_still_known_as_adopted(new_server):
    project = recording.restore(recording.FIXTURES / "v1" / f"{recording.ADOPTED_GRANTS}.json", new_server)
    assert adopted.holders(project.tenant) == {grant: set(adopted.HOLDERS) for grant in adopted.GRANTS}
    project.sim.advance(PAST_THE_SETTLE_WINDOW_S)

    project.preview("--expect-no-changes")
    destroyed = project.destroy("--refresh")

    assert adopted.holders(project.tenant) == {grant: {"deployer"} for grant in adopted.GRANTS}
    for name in adopted.PROGRAM:
        warning = "could lock out" if name.endswith("deployer") else "before the stack adopted it"
        assert warning in destroyed.said(name, "warning"), name
    assert truth.attached(project.tenant, fixed.VIRTUAL_MACHINE) == set()


def test_every_example_has_a_fixture():
    missing = [name for name in recording.names() if not recording.path_of(name).exists()]
    assert missing == [], "run `make fixtures`"


def test_every_kind_is_in_a_fixture():
    assert recording.kinds_without_a_fixture() == []


def test_type_tokens_never_change():
    assert RESOURCES.keys() >= set(RELEASED_KINDS)
    for kind in RESOURCES:
        assert getattr(entra, kind)._resource_type_name == f"dynamic/entra:{kind}"


def test_the_pickle_is_only_the_path_of_a_class():
    operations = list(pickletools.genops(base64.b64decode(serialize_provider(Provider()))))
    assert [argument for _, argument, _ in operations if isinstance(argument, str)] == [
        "entra_provider.dynamic",
        "Provider",
    ]
    assert "BUILD" not in {operation.name for operation, _, _ in operations}


def test_markers_never_change():
    urn = "urn:pulumi:trial::trial::pulumi-python:dynamic/entra:Group::g"
    assert Origin("Group", urn, "organization").marker("G", 0) == "pulumi-88bd9141cb-81d317976fc66973-0"
    assert (
        Origin("Group", urn, "acme", salt="blue").marker("Équipe #1", 2)
        == "pulumi-19157e3a5b-f68b4966d493a0e3-2"
    )


def test_a_newer_format_is_refused():
    with pytest.raises(Problem, match=f"format {VERSION + 1}.*Upgrade pulumi-entra"):
        Record.of({"__entra": {"version": VERSION + 1.0}})
