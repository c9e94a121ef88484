import pulumi

import pulumi_entra as entra

config = pulumi.Config()

for number in range(config.require_int("users")):
    entra.PrivilegedAccessGroupEligibilitySchedule(
        f"user{number}",
        group_id=config.require("group_id"),
        principal_id=f"00000000-0000-4000-a000-{number:012d}",
        assignment_type="member",
        duration="P30D",
        justification="On call",
    )
