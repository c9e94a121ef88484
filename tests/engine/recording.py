"""State fixtures: a program, its exported state, and the writes that bring a fresh tenant to match.

    python -m tests.engine.recording [NAME...]

records the named fixtures, or those that the current format lacks. A released fixture is never recorded again.
"""

import json
import sys
import time

from entra_provider.converge.state.record import VERSION
from entra_sim import seed
from entra_sim.inspector import Inspector
from entra_sim.server import serve
from tests.cases import CASES
from tests.engine import adopted
from tests.engine.harness import Project
from tests.engine.programs import every_resource, source_of
from tools.demo import conditional_access
from tools.trial import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "state"
EVERY_RESOURCE = "every-resource"
LATER_RESOURCES = "later-resources"
"""The kinds that no fixture had when it was recorded. It is never recorded again, so further kinds need another."""
ADOPTED_GRANTS = "adopted-grants"
EXPLICIT_PROVIDER = "explicit-provider"
NEED_ANOTHER_PLUGIN = {"beside-azure-native"}
CONFIGS = {"conditional-access": conditional_access.CONFIG}
TENANT_URL = "https://tenant.invalid"
"""Stands for the simulator's address, whose port differs from run to run."""

WITH_A_PROVIDER = f"""\
import pulumi
import pulumi_entra as entra

provider = entra.Provider(
    "platform",
    tenant_id="{seed.TENANT_ID}",
    subscription_id="{seed.SUBSCRIPTION_ID}",
    client_id="{seed.CLIENT_ID}",
    client_secret="{seed.CLIENT_SECRET}",
    use_oidc=False,
)
opts = pulumi.ResourceOptions(provider=provider, replace_on_changes=["*"])
identity = entra.UserAssignedIdentity("identity", resource_group_name="example", name="deploy", opts=opts)
entra.Group("group", display_name="Robots", members=[identity.principal_id], opts=opts)
"""


def names():
    examples = {file.parent.name for file in ROOT.glob("examples/*/Pulumi.yaml")}
    examples -= {
        file.parent.name for file in ROOT.glob("examples/*/tenant.yaml")
    }  # a fixture's tenant is fresh
    return [
        EVERY_RESOURCE,
        LATER_RESOURCES,
        ADOPTED_GRANTS,
        EXPLICIT_PROVIDER,
        *sorted(examples - NEED_ANOTHER_PLUGIN),
    ]


def path_of(name):
    return FIXTURES / f"v{VERSION}" / f"{name}.json"


def kinds_without_a_fixture():
    texts = "".join(file.read_text(encoding="utf-8") for file in FIXTURES.glob("v*/*.json"))
    return [kind for kind in CASES if f'dynamic/entra:{kind}"' not in texts]


def record(name):
    with serve("instant") as server:
        sources = {
            EVERY_RESOURCE: source_of(every_resource()),
            LATER_RESOURCES: source_of(every_resource(kinds_without_a_fixture())),
            ADOPTED_GRANTS: source_of(adopted.PROGRAM),
            EXPLICIT_PROVIDER: WITH_A_PROVIDER,
        }
        project = Project(server, sources.get(name, ROOT / "examples" / name), config=CONFIGS.get(name))
        writes = _listen(server.sim)
        if name == ADOPTED_GRANTS:
            adopted.grant_by_hand(Inspector(server.sim))  # a new Inspector, so that its writes are recorded
        project.up()
        state = project.state()
        for resource in state["deployment"]["resources"]:
            for machines_own in ("sourcePosition", "stackTrace"):
                resource.pop(machines_own, None)
        files = (file for file in sorted(project.folder.iterdir()) if file.suffix in (".py", ".yaml", ".csv"))
        fixture = {
            "files": {file.name: file.read_text(encoding="utf-8").splitlines() for file in files},
            "writes": writes,
            "state": state,
        }
        path_of(name).parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(fixture, indent=1).replace(server.url, TENANT_URL)
        path_of(name).write_text(text + "\n", encoding="utf-8")


def _listen(sim):
    """The list to which each write is added, with the ids that the tenant made up for it."""
    writes, ids = [], []
    handle, new_id = sim.handle, sim.tenant.new_id

    def noting_ids():
        ids.append(new_id())
        return ids[-1]

    def noting_writes(method, url, headers, body=b""):
        ids.clear()
        response = handle(method, url, headers, body)
        if method != "GET" and response.status < 400 and "/oauth2/" not in url:
            write = {"time": round(sim.tenant.now, 3), "method": method, "url": url, "ids": list(ids)}
            prefer = {name: value for name, value in headers.items() if name.lower() == "prefer"}
            writes.append(write | {"headers": prefer, "body": body.decode()})
        return response

    sim.handle, sim.tenant.new_id = noting_writes, noting_ids
    return writes


class Clock:
    """A tenant's clock that is set to the past, and runs on from there."""

    def __init__(self, moment):
        self.set(moment)

    def set(self, moment):
        self._offset = moment - time.time()

    def __call__(self):
        return time.time() + self._offset


def restore(file, new_server):
    """A project with the fixture's program and state, on a tenant as it was when they were recorded.

    No code of the provider takes part, so what it would write today makes no difference.
    """
    text = file.read_text(encoding="utf-8")
    clock = Clock(json.loads(text)["writes"][0]["time"] - 60)
    server = new_server("instant", clock=clock)
    fixture = json.loads(text.replace(TENANT_URL, server.url))
    _replay(fixture["writes"], server.sim, clock)

    source = server.folder / "fixture"
    source.mkdir()
    for name, lines in fixture["files"].items():
        (source / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    project = Project(server, source)
    # The stack's own file holds the salt with which its secrets were encrypted.
    settings = f"Pulumi.{project.name}.yaml"
    (source / settings).replace(project.folder / settings)
    project.import_state(fixture["state"])
    return project


def _as_azure_takes_it(body):
    """Release 43c076f made scopes without consent texts. The tenant gets them; the program and the state do not."""
    scopes = '"oauth2PermissionScopes":[{'
    texts = "" if "adminConsent" in body else '"adminConsentDisplayName":"a","adminConsentDescription":"b",'
    return body.replace(scopes, scopes + texts).encode()


def _replay(writes, sim, clock):
    fresh_id = sim.tenant.new_id
    for write in writes:
        clock.set(write["time"])
        recorded = iter(write["ids"])
        sim.tenant.new_id = lambda recorded=recorded: next(recorded, None) or fresh_id()
        headers = {"Authorization": f"Bearer {sim.issue_token()}", "Content-Type": "application/json"}
        response = sim.handle(
            write["method"], write["url"], headers | write["headers"], _as_azure_takes_it(write["body"])
        )
        assert response.status < 400, f"the tenant now refuses {write}: {response.body}"
    sim.tenant.new_id = fresh_id


if __name__ == "__main__":
    for wanted in sys.argv[1:] or [name for name in names() if not path_of(name).exists()]:
        if wanted not in names():
            sys.exit(f"There is no example named {wanted}. Choose from {', '.join(names())}.")
        record(wanted)
        print(path_of(wanted).relative_to(ROOT))
