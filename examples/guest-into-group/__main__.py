import pulumi

import pulumi_entra as entra

config = pulumi.Config()

partners = entra.Group("partners", display_name="Partners", security_enabled=True)

for address in config.require_object("guests"):
    guest = entra.Invitation(
        address,
        user_email_address=address,
        redirect_url="https://myapps.microsoft.com",
        message={"body": "Welcome to the partner portal."},
    )
    entra.GroupMember(address, group_object_id=partners.object_id, member_object_id=guest.user_id)

entra.AppRoleAssignment(
    "partners-use-portal",
    app_role_id=config.require("portalRoleId"),
    principal_object_id=partners.object_id,
    resource_object_id=config.require("portalId"),
)

pulumi.export("partners_id", partners.object_id)
