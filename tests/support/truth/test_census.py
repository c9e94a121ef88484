"""The census needs no edit when the simulator gains a table, and the readers need no provider."""

import subprocess
import sys
from pathlib import Path

import pytest

from entra_sim import seed
from entra_sim.core.store import Table
from entra_sim.directory.model import Link
from tests.support import by_hand
from tests.support.planes import Groups
from tests.support.truth.census import (
    NOT_CONTENT,
    census,
    changes,
    inventory,
    is_access,
    is_object,
    tables_of,
)

WIDGETS, WIDGET_USERS = Table("widgets"), Table("widgetUsers")


@pytest.fixture
def profile():
    return "instant"


def changed_by_put(world, table, key, row):
    """A row of None is a delete."""
    before = census(world.tenant)
    with world.sim.arranging() as state:
        state.store.delete(table, key) if row is None else state.store.put(table, key, row)
    return changes(before, census(world.tenant))


@pytest.mark.parametrize(("first", "second"), [({"size": 1}, {"size": 2}), ("text", "other text")])
def test_a_row_of_a_new_table_is_counted_when_it_appears_changes_and_goes(world, first, second):
    for row in (first, second, None):
        assert changed_by_put(world, WIDGETS, "w", row) == {("widgets", "w")}
    assert is_object(("widgets", "w"))


def test_a_link_of_a_new_table_is_access_until_one_of_its_ends_is_deleted(world):
    link = ("widgetUsers", "w", seed.BOB_ID)
    changed_by_put(world, WIDGETS, "w", {})

    assert changed_by_put(world, WIDGET_USERS, "w/bob", Link(*link[1:])) == {link}
    assert is_access(link)
    assert {link, ("widgets", "w")} <= inventory(world.tenant).keys()
    assert changed_by_put(world, WIDGETS, "w", None) == {link, ("widgets", "w")}


def test_the_tables_that_are_left_out_exist_and_are_left_out(world):
    before = census(world.tenant)
    plane = Groups(world, by_hand.new_group(world.tenant))
    plane.ask("Eligibility", "adminAssign")
    world.tenant.write("DELETE", f"/v1.0/groups/{plane.group}")

    assert NOT_CONTENT.keys() <= {table.name for table in tables_of(world.sim.tenant.store)}
    assert census(world.tenant) == before


def test_no_module_here_imports_the_provider():
    files = (file for file in Path(__file__).parent.glob("[a-z]*.py") if not file.stem.startswith("test_"))
    imports = [f"import tests.support.truth.{file.stem}" for file in files]
    script = "; ".join(["import sys", "sys.modules['entra_provider'] = None", *imports])

    assert imports
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[3], check=True)
