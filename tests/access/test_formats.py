"""A name stays text in a terminal, in Markdown and in a spreadsheet. `test_page.py` has the page."""

import csv
import io

import pytest
from markdown_it import MarkdownIt
from wcwidth import wcswidth

from entra_provider.commands.audit import output
from entra_provider.commands.plan import formats
from entra_provider.commands.plan.access import Options
from entra_sim.arm import fixed
from tests.access.harness import FORMATS, document
from tests.plan.test_formats import HOSTILE
from tests.support import by_hand
from tests.support.planning import plan
from tests.support.program import declare


def named(world, describe, name):
    """A user and their group, which holds Reader, both get this name. Returns the group's id."""
    group = by_hand.new_group(world.tenant, name)
    user = by_hand.new_guest(world.tenant, "guest@partner.example")
    world.tenant.write("PATCH", f"/v1.0/users/{user}", {"displayName": name})
    by_hand.add_link(world.tenant, group, user)
    describe(assignments=[{"principal": group, "azure_role": "Reader"}])
    return group


def assert_is_inert(markdown, text, cells):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    assert not any(each in page for each in ("<img", "<a ", "<strong>c<", "<code>d", "<h1", " @team"))
    assert "&lt;img src=x&gt; [a](https://b.example) **c** `d` | " in page
    assert page.count("<td>") == cells
    assert not any(each in text for each in ("\x1b", "\n# f", "\u202e"))


def test_a_name_stays_text_in_an_audit(world, describe, audit):
    named(world, describe, HOSTILE)

    found = audit(roles="Reader")

    assert_is_inert(FORMATS["markdown"](found), FORMATS["text"](found), cells=5)
    assert document(found)["access"][0]["principal_name"] == HOSTILE


def test_a_name_stays_text_in_the_access_changes(world, stack, describe):
    role = declare(
        "RoleAssignment",
        scope=fixed.SUBSCRIPTION,
        role_definition_name="Owner",
        principal_id=named(world, describe, HOSTILE),
    )

    planned = plan(stack, {"it": role}, access=Options())

    assert_is_inert(formats.as_markdown(planned), formats.as_text(planned), cells=5)


@pytest.mark.parametrize(
    "name", ['=HYPERLINK("x")', "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", 'a;"=1', "a,\n=1", "\uff1d1"]
)
@pytest.mark.parametrize("separator", ",;")
def test_no_cell_is_a_formula(world, describe, audit, name, separator):
    named(world, describe, name)

    sheet = list(csv.reader(io.StringIO(FORMATS["csv"](audit(roles="Reader"))), delimiter=separator))

    assert len(sheet) == 2
    assert not any(cell.strip().startswith(tuple("=+-@\uff1d")) for cell in sheet[1])


def test_a_csv_file_has_a_row_for_each_path_and_opens_in_excel(world, describe, audit, tmp_path):
    group = named(world, describe, 'Équipe, "运维"')
    describe(assignments=[{"principal": "guest@partner.example", "azure_role": "Reader"}])
    found, file = audit(roles="Reader"), tmp_path / "audit.CSV"

    output.delivered(FORMATS[output.format_of(file)](found), output.format_of(file), file, found.summary)

    assert file.read_bytes().startswith(b"\xef\xbb\xbfprincipal_id,")
    sheet = list(csv.DictReader(io.StringIO(file.read_text(encoding="utf-8-sig"))))
    assert [(row["principal_name"], row["is_weakest_path"]) for row in sheet] == [
        ('Équipe, "运维"', each) for each in ("True", "False")
    ]
    assert group not in sheet[1]["path"]


def test_the_columns_line_up_under_wide_letters(world, describe, audit):
    named(world, describe, "运维团队")
    describe(assignments=[{"principal": "Bob Brown", "azure_role": "Reader"}])

    lines = [line for line in FORMATS["text"](audit(roles="Reader")).splitlines() if "  standing" in line]

    assert len(lines) == 2
    assert len({wcswidth(line.partition("  standing")[0]) for line in lines}) == 1


def test_groups_of_one_name_are_told_apart(world, describe, audit):
    first, second = named(world, describe, "Readers"), by_hand.new_group(world.tenant, "Readers")
    describe(assignments=[{"principal": second, "azure_role": "Reader"}])

    text = FORMATS["text"](audit(roles="Reader"))

    assert f"member of 'Readers' ({first})" in text
    assert f"group 'Readers' ({second})" in text
