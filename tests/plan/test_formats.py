import json

from markdown_it import MarkdownIt

from entra_provider.access.wording import NOT_FOLLOWED
from entra_provider.commands.plan.access import Options
from entra_provider.commands.plan.formats import as_json, as_markdown, as_text
from entra_provider.commands.reasons import wrapped
from tests.support.exclusive import ALICE, BOB, HandMadeGroup
from tests.support.planning import plan
from tests.support.program import declare

HOSTILE = "<img src=x> [a](https://b.example) **c** `d` | @team &amp; \\ #1 www.e.example \x1b[2J\n# f\u202e"


def test_the_text_has_each_resource_and_ends_with_what_matters_most(world, stack):
    stays, goes = declare("Group", display_name="Stays"), declare("Group", display_name="Goes", members=[BOB])
    stack.up({"stays": stays, "goes": goes})
    taken = HandMadeGroup(world.tenant, members=[ALICE]).taken_over(members=[ALICE], description="Ours")

    assert as_text(plan(stack, {"taken": taken, "stays": stays}, access=Options())).splitlines() == [
        "What `pulumi up` would do, in stack 'dev':",
        "",
        "ACCESS",
        "loses      Bob Brown (bob@example.com): membership of 'Goes'",
        "             was      member of 'Goes'; standing",
        "remains    Bob Brown (bob@example.com) still holds: nothing",
        "",
        *wrapped(NOT_FOLLOWED).splitlines(),
        "",
        "RESOURCES",
        "leave      Group 'stays': the group 'Stays'",
        "take over  Group 'taken': the group 'Operators'",
        '             change   description from unset to "Ours"',
        "             adopt    member Alice Adams (alice@example.com) of group 'Operators'",
        "delete     Group 'goes': the group 'Goes'",
        "             revoke   member Bob Brown (bob@example.com) of group 'Goes'",
        "",
        "1 to leave, 1 to adopt, 1 to take over, 1 to revoke, 1 to delete.",
    ]


def test_the_json_has_each_change_with_its_values(world, stack):
    taken = HandMadeGroup(world.tenant).taken_over(members=[BOB]).edited(display_name="Renamed")

    document = json.loads(as_json(plan(stack, {"it": taken})))

    (resource,) = document["resources"]
    assert (document["is_complete"], document["counts"]["take over"], document["counts"]["delete"]) == (
        True,
        1,
        0,
    )
    assert (resource["kind"], resource["name"], resource["action"]) == ("Group", "it", "take over")
    assert resource["changes"] == [
        {
            "name": "display_name",
            "from": "Operators",
            "to": "Renamed",
            "text": 'display_name from "Operators" to "Renamed"',
            "weakens": False,
            "renames": True,
        }
    ]
    assert [link["action"] for link in resource["links"]] == ["create"]


def test_a_name_stays_text(world, stack):
    planned = plan(
        stack,
        {"<b>": HandMadeGroup(world.tenant, HOSTILE).taken_over(members=[BOB]).edited(display_name="A")},
    )

    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(as_markdown(planned))

    assert not any(each in page for each in ("<img", "<a ", "<b>", "<strong>c<", "<code>d", "<h1", " @team"))
    assert "&lt;img src=x&gt; [a](https://b.example) **c** `d` | " in page
    assert not any(each in as_text(planned) for each in ("\x1b", "\n# f", "\u202e"))
    assert json.loads(as_json(planned))["resources"][0]["changes"][0]["from"] == HOSTILE


def test_long_lists_show_the_entries_that_differ(stack):
    ranges = [f"192.0.2.{n}/32" for n in range(30)]
    location = declare("NamedLocation", display_name="Office", ip={"ip_ranges": ranges, "trusted": True})
    stack.up({"it": location})

    text = as_text(
        plan(
            stack,
            {"it": location.edited(ip={"ip_ranges": [*ranges[:-1], "198.51.100.0/24"], "trusted": True})},
        )
    )

    assert 'ip.ip_ranges from ["192.0.2.29/32"] to ["198.51.100.0/24"], and its other entries stay' in text
    assert "This weakens the named location 'Office'" in text
