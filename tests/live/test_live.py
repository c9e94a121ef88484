"""The shared lifecycle, on whichever tenant the ARM_* variables name. See docs/live.md."""

import contextlib
import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.cases import CASES
from tests.live.cases import live_case
from tests.live.world import LiveTenant, LiveWorld
from tests.support.lifecycle import LifecycleTest
from tests.support.stack import Stack
from tests.support.truth.graph import Entity
from tests.support.truth.pim import Policy

pytestmark = pytest.mark.skipif(
    os.environ.get("ENTRA_LIVE_TESTS") != "yes",
    reason="creates and deletes objects in a tenant; set ENTRA_LIVE_TESTS=yes to agree",
)

# Each half waits for one settle window, so they run side by side, unless both would change one existing thing.
TESTS = [
    (kind, part)
    for kind, case in CASES.items()
    for part in (["run"] if case.live_variables else ["edit_and_rename", "delete_and_recreate"])
]


def unset_variables(kind):
    return [name for name in CASES[kind].live_variables.values() if not os.environ.get(name)]


@contextlib.contextmanager
def restored(world, policy):
    """A destroy leaves a policy as it is. This one would need approval from a user who has been deleted."""
    rules, values = policy.plane.rules(), policy.values()
    try:
        yield
    finally:
        world.tenant.write("PATCH", policy.plane.policy_path(), {"rules": [*rules.values()]})
        world.until_steady(lambda: [] if policy.values() == values else [f"not restored to {values}"])


def run_on_tenant(tenant, domain, name, kind, part):
    subscription = tenant.sign_in.subscription_id
    case = live_case(CASES[kind], name, domain, subscription)
    with contextlib.ExitStack() as clean_up:
        world = clean_up.enter_context(contextlib.closing(LiveWorld(tenant)))
        if any(
            {"scope", "resource_group_name"} & declared.inputs.keys() for declared in case.program.values()
        ):
            group = f"/subscriptions/{subscription}/resourceGroups/{name}"
            clean_up.callback(tenant.send, "DELETE", group)
            tenant.write("PUT", group, {"location": os.environ.get("ENTRA_LIVE_LOCATION", "westeurope")})
        if kind == "DirectoryRoleManagementPolicy":
            clean_up.enter_context(restored(world, Policy(tenant, case.program["it"].inputs, {})))
        stack = Stack(world, name)
        clean_up.callback(stack.destroy, check=False)
        getattr(LifecycleTest(world, stack, case), part)()


def leftovers(tenant, prefix):
    """The name and path of each object that has this run's random prefix, and a function that deletes it."""
    readers = {
        case.reader.collection: case.reader for case in CASES.values() if issubclass(case.reader, Entity)
    }
    for collection, reader in readers.items():
        named = {"filter": f"startswith({reader.name_property},'{prefix}')"} if reader.can_filter else {}
        for row in tenant.list(collection, **named):
            if not (row[reader.name_property] or "").startswith(prefix):
                continue
            entity = reader(tenant, {}, {"id": row["id"]})
            yield row[reader.name_property], entity.path, entity.delete
    for row in tenant.list(f"/subscriptions/{tenant.sign_in.subscription_id}/resourceGroups"):
        if row["name"].startswith(prefix) and row["properties"]["provisioningState"] != "Deleting":
            yield row["name"], row["id"], partial(tenant.write, "DELETE", row["id"])


def delete_leftovers(tenant, prefix):
    """A create that failed may be in no state, and a destroy may have failed."""
    left = []
    for name, path, delete in leftovers(tenant, prefix):
        try:
            delete()
        except RuntimeError as error:
            if f"{path}: 404" not in str(error):  # a stale list still has what was deleted
                left.append(f"{name}: {error}")
    if left:
        pytest.fail("\n".join(["Please delete these by hand:", *left]), pytrace=False)


@pytest.fixture(scope="module")
def results(request):
    """Starts all the selected tests at once, since nearly all of their time is waiting."""
    if not (os.environ.get("ARM_TENANT_ID") and os.environ.get("ARM_SUBSCRIPTION_ID")):
        pytest.fail("Name the tenant to change: set ARM_TENANT_ID and ARM_SUBSCRIPTION_ID.", pytrace=False)
    selected = [item.callspec.params for item in request.session.items if item.module is request.module]
    tests = [(each["kind"], each["part"]) for each in selected if not unset_variables(each["kind"])]
    prefix = f"entra-test-{secrets.token_hex(4)}"
    with contextlib.closing(LiveTenant()) as tenant:
        domain = next(domain["id"] for domain in tenant.list("/v1.0/domains") if domain["isInitial"])
        try:
            with ThreadPoolExecutor(len(TESTS)) as pool:
                yield {
                    test: pool.submit(run_on_tenant, tenant, domain, f"{prefix}-{n}", *test)
                    for n, test in enumerate(tests)
                }
        finally:
            delete_leftovers(tenant, prefix)


@pytest.mark.parametrize(("kind", "part"), TESTS)
def test_lifecycle(results, kind, part):
    if unset := unset_variables(kind):
        pytest.skip(f"changes something that exists: name it in {' and '.join(unset)}")
    results[kind, part].result()
