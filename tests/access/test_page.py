"""The HTML page, in a real browser. `.ci/run` installs one, and elsewhere these skip without it."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.access.harness import FORMATS, audit
from tests.access.test_paths import ADMINS, HOLDS, eligible
from tests.export.harness import describe
from tests.support import by_hand
from tests.support.stack import Stack
from tests.support.world import World

pytestmark = pytest.mark.slow

BROWSER = os.environ.get("ENTRA_BROWSER") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
# It reaches nothing: no name resolves, and its own services are off.
OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
)
ATTACK = "</script><!--<script><img src=x onerror=\"document.title='broken'\"> $data \u202e"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    staff = [f"staff{number}@example.com" for number in range(401)]
    with World("instant") as world:
        describe(
            world,
            users=[*staff, {"user_principal_name": "zoe@example.com", "display_name": "Zoë Müller"}],
            guests=["guest@partner.example"],
            groups=[
                ADMINS | {"owners": ["Alice Adams"]},
                {"display_name": "On call", "members": ["zoe@example.com", "Staff"]},
                {"display_name": "Staff", "members": [*staff, "On call"]},
            ],
            assignments=[HOLDS, {"principal": "guest@partner.example", "azure_role": "Reader"}],
            eligibilities=[eligible("On call", member_of="Admins")],
        )
        hostile = by_hand.new_group(world.tenant, ATTACK)
        by_hand.add_link(world.tenant, hostile, by_hand.new_guest(world.tenant, "other@partner.example"))
        describe(world, assignments=[{"principal": hostile, "azure_role": "AcrPull"}])
        path = tmp_path_factory.mktemp("page") / "audit.html"
        path.write_text(FORMATS["html"](audit(world, stacks=[Stack(world)])), encoding="ascii")
    return path


@pytest.fixture
def page(file):
    """It fails a test whose page has an error, breaks its own policy, or asks for anything else."""
    if BROWSER is None:
        pytest.skip("needs Chromium or Chrome on PATH, or in ENTRA_BROWSER")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE) as browser,
    ):
        page, complaints, requests = browser.new_page(), [], []
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        yield page
        assert (complaints, requests, page.title()) == ([], [file.as_uri()], "Access audit")


def boxes(page, sort):
    return page.locator(f"#picture .{sort} > text").all_text_contents()


def test_a_reviewer_sees_the_paths_to_a_role_searches_and_filters(page):
    rows, search = page.locator("#rows tr:not(.also)"), page.get_by_role("searchbox")

    expect(page.locator("#title")).to_have_text("Global Administrator (privileged)")
    assert boxes(page, "group") == [
        "▾ group 'Admins': 403 principals",
        "▾ group 'On call': 402 principals",
        "▾ group 'Staff': 401 principals",
    ]
    assert [each.partition(":")[0] for each in boxes(page, "people")] == [
        "Alice Adams (alice@example.com)",
        "Zoë Müller (zoe@example.com)",
        "401 principals",
    ]
    expect(page.locator("#picture .edge.eligible")).to_have_text("eligible member")
    expect(rows).to_have_count(200)
    page.locator("#picture").get_by_role("button", name="On call").click()
    assert boxes(page, "group")[1:] == ["▸ group 'On call': 402 principals"]
    page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_count(400)

    search.fill("ZOE muller global")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(
        "which is an eligible member of 'Admins' [by hand], which holds Global Administrator"
    )
    page.get_by_role("button", name="Global Administrator").click()
    assert boxes(page, "group") == ["▾ group 'Admins': 1 principal", "▾ group 'On call': 1 principal"]

    search.fill("nobody at all")
    expect(page.get_by_role("status")).to_have_text("0 rows.")
    search.fill("")
    page.get_by_label("Deleted, disabled or guest").check()
    expect(rows).to_have_count(3)

    page.get_by_role("button", name="AcrPull").click()
    shown = ATTACK.replace("\u202e", "\\u202e")
    assert boxes(page, "group") == [f"▾ group '{shown}': 1 principal"]
    expect(rows).to_contain_text(shown)
    expect(page.locator("img")).to_have_count(0)
