"""Microsoft Entra ID and PIM for Pulumi: one `pulumi up` converges, and green means true.

All that is public is importable from here. Modules whose names start with an underscore are private.
"""

from pulumi_entra._generated import *  # noqa: F403
