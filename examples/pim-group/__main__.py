import pulumi

import pulumi_entra as entra

config = pulumi.Config()

responders = entra.PimGroup(
    "responders",
    display_name="Incident Responders",
    eligible_members=config.require_object("responderIds"),
    eligible_owners={"lead": config.require("leadId")},
    approver_groups=[config.require("approverGroupId")],
    maximum_duration="PT2H",
    require_ticket_info=True,
    entra_roles=["Security Reader"],
    azure_roles=[{"role": "Contributor", "scope": config.require("scope")}],
)

pulumi.export("group_id", responders.object_id)
