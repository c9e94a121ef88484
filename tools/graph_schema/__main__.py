"""`python -m tools.graph_schema` prints what Graph's schema lacks, and fails if there is anything."""

import sys

from tools.graph_schema.check import everything

sys.exit("\n".join(dict.fromkeys(everything())) or None)
