import pulumi

import pulumi_entra as entra

groups = {
    name: entra.Group(name.lower(), display_name=f"External {name}").object_id
    for name in ("Partners", "Auditors", "Developers")
}

roster = entra.GuestRoster(
    "partners",
    file="guests.csv",
    groups=groups,
    everyone_joins=["Partners"],
    allowed_domains=["partner.example", "vendor.example"],
    message={"body": "Welcome to the partner portal."},
)

pulumi.export("guest_ids", roster.user_ids)
