import pulumi

import pulumi_entra as entra

config = pulumi.Config()

entra.Group(
    "staff",
    display_name="Staff",
    security_enabled=True,
    members=[f"00000000-0000-4000-a000-{number:012d}" for number in range(config.require_int("users"))],
    existing_id=config.get("group_id"),
)
