"""No credential or secret input is ever in plain state, in the engine's output or in an error."""

import json
import re

import pytest

from entra_sim import seed
from tests.engine.harness import PAST_THE_SETTLE_WINDOW_S, refused
from tests.support import truth

pytestmark = pytest.mark.engine

PROGRAM = f"""
secret = pulumi.Output.secret
entra.User(
    "user", user_principal_name=secret("hush-erin@{seed.DOMAIN}"), display_name="Erin", password="Hush-password-1"
)
entra.Group("group", display_name=secret("hush-name"), description=secret("hush-description"))
app = entra.Application(
    "app",
    display_name="App",
    web={{"logout_url": secret("https://example.com/hush-out"), "redirect_uris": [later("https://example.com/late")]}},
    tags=["open", secret("hush-tag")],
    app_roles=[{{
        "id": "{seed.PORTAL_ROLE_ID}", "value": secret("hush-role"), "display_name": "Role", "description": "May",
        "allowed_member_types": ["User"],
    }}],
)
entra.ServicePrincipal(
    "principal", client_id=app.client_id, opts=ResourceOptions(additional_secret_outputs=["app_role_ids"])
)
password = entra.ApplicationPassword("password", application_id=app.id)
entra.UserAssignedIdentity("identity", resource_group_name=RG_NAME, tags={{"a": secret("hush-value")}})
guest = entra.Invitation(
    "guest", user_email_address=secret("hush-guest@partner.example"), redirect_url="https://example.com",
    message={{"body": secret("hush-welcome")}},
)
entra.PimEligibleRoleAssignment(
    "eligible", scope=RG, role_definition_id="Reader", principal_id=BOB, justification=secret("hush-reason"),
    schedule={{"expiration": {{"duration_days": 30}}}},
)
pulumi.export("password", password.value)
pulumi.export("roles", app.app_role_ids)
pulumi.export("link", guest.redeem_url)
pulumi.export("found", entra.get_user_output(user_principal_name=secret("alice@{seed.DOMAIN}")).display_name)
"""

TOKEN = r"eyJ[\w-]{10,}\.[\w-]{10,}"


def test_secrets_stay_secret_through_creation_drift_and_failure(project):
    tenant = project.tenant
    project.declare("later = str", PROGRAM)
    project.env["TMPDIR"] = str(project.folder)
    created = project.up("--diff")
    outputs = project.outputs()
    assert outputs["found"] == "Alice Adams"
    assert outputs["roles"] == {"hush-role": seed.PORTAL_ROLE_ID}
    secrets = [seed.CLIENT_SECRET, outputs["password"], outputs["link"], outputs["found"]]
    pattern = re.compile("|".join(["hush[-_]", TOKEN, *map(re.escape, secrets)]), re.IGNORECASE)

    def assert_nothing_shows(outcome):
        state = json.dumps(project.state(), indent=1)
        manifests = [file.read_text() for file in project.folder.glob("pulumi-entra-*/*")]
        assert manifests
        lines = [
            *manifests,
            *outcome.text.splitlines(),
            *map(json.dumps, outcome.events),
            *state.splitlines(),
        ]
        assert [line for line in lines if pattern.search(line)] == []
        assert '"_error"' not in state
        return state

    assert "example.com/late" in assert_nothing_shows(created)

    project.sim.advance(PAST_THE_SETTLE_WINDOW_S)
    [group], [app] = truth.groups(tenant, "hush-name"), truth.applications(tenant, "App")
    tenant.write("PATCH", f"/v1.0/groups/{group}", {"description": "hush-by-hand"})
    web = {"logoutUrl": "https://example.com/hush-by-hand"}
    tenant.write("PATCH", f"/v1.0/applications/{app['id']}", {"web": web, "tags": ["hush-tag"]})
    drifted = project.refresh("--diff")
    assert drifted.refreshed["group"] == drifted.refreshed["app"] == "update"
    assert_nothing_shows(drifted)

    # One value turns secret without changing, and Azure quotes another in an error.
    frank = """
    entra.User(
        "refused", user_principal_name="frank@example.com", display_name="Frank", password="Hush-password-2",
    )
    """
    project.declare("later = pulumi.Output.secret", PROGRAM, frank)
    echo = refused(f"Hush-password-2 is too weak for {seed.CLIENT_SECRET}")
    project.intercept(lambda method, path: echo if (method, path) == ("POST", "/v1.0/users") else None)
    failed = project.up("--diff", "--continue-on-error", fails=True)
    assert "[secret] is too weak for [secret]" in failed.said("refused", "error")
    assert "example.com/late" not in assert_nothing_shows(failed)
    assert tenant.get(f"/v1.0/groups/{group}")["description"] == "hush-description"
