"""Two provider processes write one application's arrays, in an `up` and in a destroy."""

import pytest

from tests.engine.harness import Project

pytestmark = [pytest.mark.engine, pytest.mark.thorough]

PROGRAM = """
    other = entra.Provider("other")
    for number in range(6):
        entra.ApplicationIdentifierUri(
            f"uri-{{number}}",
            application_id={application_id!r},
            identifier_uri=f"api://{{number}}.example.com",
            opts=ResourceOptions(provider=other if number % 2 else None),
        )
"""
THEIRS = "api://theirs.example.com"


def test_they_take_turns(new_server):
    project = Project(new_server("laggy"))
    made = project.tenant.write(
        "POST", "/v1.0/applications", {"displayName": "API", "identifierUris": [THEIRS]}
    )
    project.declare(PROGRAM.format(application_id=made["id"]))
    sizes = []

    def watch(method, serve):
        reply = serve()
        if method == "PATCH":
            sizes.append(len(project.tenant.get(f"/v1.0/applications/{made['id']}")["identifierUris"]))
        return reply

    project.observe(watch)

    project.up()
    assert (sizes[-1], sizes) == (7, sorted(sizes))
    sizes.clear()
    project.destroy()

    assert sizes == sorted(sizes, reverse=True)
    assert project.tenant.get(f"/v1.0/applications/{made['id']}")["identifierUris"] == [THEIRS]
