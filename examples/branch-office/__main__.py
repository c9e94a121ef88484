import pulumi

import pulumi_entra as entra

config = pulumi.Config()

unit = entra.AdministrativeUnit("leeds", display_name="Leeds office", description="All who work in Leeds")
entra.AdministrativeUnitMember(
    "staff", administrative_unit_object_id=unit.object_id, member_object_id=config.require("staffId")
)
entra.DirectoryRoleEligibilitySchedule(
    "helpdesk",
    role_definition_id="User Administrator",
    directory_scope_id=pulumi.Output.concat("/administrativeUnits/", unit.object_id),
    principal_id=config.require("helpdeskId"),
    duration="P90D",
)
network = entra.NamedLocation("leeds", display_name="Leeds office", ip={"ip_ranges": ["192.0.2.0/24"]})

pulumi.export("location_id", network.object_id)
