"""The program of the root project: the five reported scenarios, in one stack."""

import runpy
from pathlib import Path

for example in (
    "guest-into-group",
    "group-pim-policy",
    "azure-eligibility",
    "vm-identity",
    "api-management-network",
):
    runpy.run_path(str(Path(__file__).parent / example / "__main__.py"))
