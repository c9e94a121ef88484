"""The shared lifecycle, on whichever tenant the ARM_* variables name. See docs/testing.md."""

import contextlib
import os
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.live.site import LiveTenant, LiveWorld
from tests.live.specimens import NEEDS, live_specimen
from tests.support.lifecycle import Journey
from tests.support.specimens import SPECIMENS
from tests.support.stack import Stack

pytestmark = pytest.mark.skipif(
    os.environ.get("ENTRA_LIVE_TESTS") != "yes",
    reason="creates and deletes objects in a tenant; set ENTRA_LIVE_TESTS=yes to agree",
)

# Each half sits out one settle window, so they run side by side, unless they would share what they change.
CASES = [
    (kind, leg)
    for kind in SPECIMENS
    for leg in (["go"] if kind in NEEDS else ["through_changes", "through_loss"])
]


def unset_variables(kind):
    return [name for name in NEEDS.get(kind, {}).values() if not os.environ.get(name)]


def travel(tenant, domain, name, kind, leg):
    subscription = tenant.sign_in.subscription_id
    specimen = live_specimen(kind, name, domain, subscription)
    with contextlib.ExitStack() as clean_up:
        world = clean_up.enter_context(contextlib.closing(LiveWorld(tenant)))
        if any(
            {"scope", "resource_group_name"} & declared.inputs.keys()
            for declared in specimen.program.values()
        ):
            group = f"/subscriptions/{subscription}/resourceGroups/{name}"
            clean_up.callback(tenant.send, "DELETE", group)
            tenant.write("PUT", group, {"location": os.environ.get("ENTRA_LIVE_LOCATION", "westeurope")})
        stack = Stack(world, name)
        clean_up.callback(stack.destroy, check=False)
        getattr(Journey(world, stack, specimen), leg)()


def sweep(tenant, prefix):
    """A create that failed is in no state. Only this run's objects have its random prefix."""
    for collection, field in (
        ("groups", "displayName"),
        ("applications", "displayName"),
        ("users", "userPrincipalName"),
    ):
        for object_id in tenant.ids(f"/v1.0/{collection}", filter=f"startswith({field},'{prefix}')"):
            tenant.send("DELETE", f"/v1.0/{collection}/{object_id}")


@pytest.fixture(scope="module")
def journeys(request):
    """Starts all the selected cases at once, since nearly all of their time is waiting."""
    if not (os.environ.get("ARM_TENANT_ID") and os.environ.get("ARM_SUBSCRIPTION_ID")):
        pytest.fail("Name the tenant to change: set ARM_TENANT_ID and ARM_SUBSCRIPTION_ID.", pytrace=False)
    selected = [item.callspec.params for item in request.session.items if item.module is request.module]
    cases = [(case["kind"], case["leg"]) for case in selected if not unset_variables(case["kind"])]
    prefix = f"entra-test-{secrets.token_hex(4)}"
    with contextlib.closing(LiveTenant()) as tenant:
        domain = next(domain["id"] for domain in tenant.list("/v1.0/domains") if domain["isInitial"])
        try:
            with ThreadPoolExecutor(len(CASES)) as pool:
                yield {
                    case: pool.submit(travel, tenant, domain, f"{prefix}-{n}", *case)
                    for n, case in enumerate(cases)
                }
        finally:
            sweep(tenant, prefix)


@pytest.mark.parametrize(("kind", "leg"), CASES)
def test_lifecycle(journeys, kind, leg):
    if unset := unset_variables(kind):
        pytest.skip(f"changes something that exists: name it in {' and '.join(unset)}")
    journeys[kind, leg].result()
