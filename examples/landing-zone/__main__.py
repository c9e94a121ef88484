import pulumi

import pulumi_entra as entra

config = pulumi.Config()
team = config.require_object("teamIds")

payments = entra.LandingZoneAccess(
    "payments",
    display_name="Payments",
    scope=config.require("scope"),
    readers=team,
    contributors=team,
    owners=config.require_object("ownerIds"),
    approver_users=config.require_object("approverIds"),
    renew_within="P60D",  # eligibility lasts a year; from two months before, `pulumi up --refresh` renews it
)

pulumi.export("reader_group_id", payments.reader_group_id)
