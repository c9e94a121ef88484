import pulumi

import pulumi_entra as entra

config = pulumi.Config()

entra.PimEligibleRoleAssignment(
    "reader",
    scope=config.require("scope"),
    role_definition_id=config.require("role_definition_id"),
    principal_id=config.require("principal_id"),
    justification="Reads the subscription when on call",
    schedule={"expiration": {"duration_days": 365}},
)
