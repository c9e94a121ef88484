"""docs/evidence.md says what the simulator declares, and every claim has a public source."""

import re

from entra_sim.catalog import FAULTS, SERVICES
from tools.evidence import PAGE, refreshed


def test_the_page_is_up_to_date():
    page = PAGE.read_text(encoding="utf-8")
    assert page == refreshed(page), "Run `python -m tools.evidence`."
    assert [name for name in FAULTS if f"| `{name}` |" not in page] == []


def test_every_source_is_a_url_or_an_issue():
    sources = {claim.source for service in SERVICES for claim in (*service.faults, *service.behaviours)}
    assert [each for each in sources if not re.fullmatch(r"https://\S+|[\w.-]+/[\w.-]+#\d+", each)] == []


def test_no_two_faults_share_a_name():
    assert len(FAULTS) == sum(len(service.faults) for service in SERVICES)
