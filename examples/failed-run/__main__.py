import pulumi

import pulumi_entra as entra

admins = entra.Group(
    "admins",
    display_name="Tenant admins",
    assignable_to_role=True,
    members=pulumi.Config().require("admins").split(","),
)
entra.DirectoryRoleAssignment("admins", role_id="Global Administrator", principal_object_id=admins.id)
