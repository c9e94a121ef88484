import pulumi
import pytest

import pulumi_entra as entra
from tests.components.mocks import preview_error, program_of, record
from tests.support.stack import Stack
from tests.support.truth.summary import Summary

REPOSITORY = {"repository": "Octo-Org/octo.repo", "owner_id": 123456, "repository_id": "456789"}
WORKLOAD = REPOSITORY | {"resource_group_name": "example", "branches": ["main"]}
NAME, IMMUTABLE = "repo:Octo-Org/octo.repo", "repo:Octo-Org@123456/octo.repo@456789"


def subjects_in(program):
    return sorted(declared.inputs["subject"] for declared in program.values() if "subject" in declared.inputs)


def test_type_token_child_names_and_credential_names_never_change():
    recording = record(lambda: entra.GitHubWorkloadIdentity("it", pull_requests=True, **WORKLOAD))

    assert {key: recording[key].inputs.get("name") for key in recording.keys} == {
        "entra:index:GitHubWorkloadIdentity it": None,
        "UserAssignedIdentity it": None,
        "FederatedIdentityCredential it/branch/main/immutable": "branch-main-immutable-f65f0476",
        "FederatedIdentityCredential it/branch/main/name": "branch-main-name-f65f0476",
        "FederatedIdentityCredential it/pull-request/immutable": "pull-request-immutable-ffcfd72f",
        "FederatedIdentityCredential it/pull-request/name": "pull-request-name-ffcfd72f",
    }


@pytest.mark.parametrize("place", [{"resource_group_name": "example"}, {"kind": "application"}], ids=str)
@pytest.mark.slow
def test_twenty_awkward_subjects_reach_the_tenant_and_follow_a_rename(new_world, place):
    world = new_world("hostile")
    stack, summary = Stack(world), Summary(world.tenant)
    branches = ["a/b", "a-b", "A-b", "日本語", "x" * 200]
    triggers = {
        "branches": branches,
        "tags": ["a/b", "v1.0"],
        "environments": ["Prod:V1", "QA 2"],
        "pull_requests": True,
    }
    claims = [
        *(f"ref:refs/heads/{branch}" for branch in branches),
        *(
            "ref:refs/tags/a/b",
            "ref:refs/tags/v1.0",
            "environment:Prod%3AV1",
            "environment:QA 2",
            "pull_request",
        ),
    ]
    expected = sorted(f"{prefix}:{claim}" for prefix in (NAME, IMMUTABLE) for claim in claims)

    stack.up(program_of(entra.GitHubWorkloadIdentity, **REPOSITORY, **place, **triggers))
    assert summary.look().subjects == expected

    stack.up(
        program_of(
            entra.GitHubWorkloadIdentity, **REPOSITORY | {"repository": "Octo-Org/new"}, **place, **triggers
        )
    )
    assert summary.look().subjects == [subject.replace("octo.repo", "new") for subject in expected]

    stack.destroy()
    assert not summary.look().leftovers


@pytest.mark.parametrize(
    ("arguments", "prefix"),
    [
        ({"subject_format": "immutable"}, IMMUTABLE),
        ({"subject_format": "name", "owner_id": None, "repository_id": None}, NAME),
    ],
)
def test_one_format_trusts_only_that_format(arguments, prefix):
    program = program_of(entra.GitHubWorkloadIdentity, **WORKLOAD | arguments)

    assert subjects_in(program) == [f"{prefix}:ref:refs/heads/main"]


def test_the_repository_can_come_from_another_provider():
    def main():
        outputs = {name: pulumi.Output.from_input(value) for name, value in REPOSITORY.items()}
        entra.GitHubWorkloadIdentity(
            "it", **WORKLOAD | outputs | {"owner_id": pulumi.Output.from_input(123456.0)}
        )

    assert record(main).program == program_of(entra.GitHubWorkloadIdentity, **WORKLOAD)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"branches": []}, "no workflow could sign in"),
        ({"branches": "main"}, "must be a list"),
        ({"branches": [""]}, "not empty"),
        ({"branches": ["main, dev"]}, "each name on its own"),
        ({"branches": ["refs/heads/main"]}, "short name, 'main'"),
        ({"tags": ["v*"]}, "matches a subject exactly"),
        ({"pull_requests": "false"}, "plain True or False"),
        ({"tags": [f"v{n}" for n in range(10)]}, "22 federated credentials, and Azure allows 20. Choose one"),
        ({"tags": [f"v{n}" for n in range(20)], "subject_format": "name"}, "Split the"),
        ({"repository": "https://github.com/a/b"}, "OWNER/NAME"),
        ({"repository": "a/b.git"}, "OWNER/NAME"),
        ({"repository": "a/b:environment:x"}, "OWNER/NAME"),
        ({"owner_id": None}, "gh api repos/Octo-Org/octo.repo"),
        ({"repository_id": "R_kgDOabc"}, "numeric id"),
        ({"resource_group_name": None}, "needs resource_group_name"),
        ({"kind": "application"}, "Remove resource_group_name"),
        ({"kind": "app"}, "'managed_identity', 'application'"),
    ],
)
def test_mistakes_stop_the_preview(arguments, said):
    assert said in preview_error(entra.GitHubWorkloadIdentity, **WORKLOAD | arguments)
