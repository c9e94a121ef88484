import pulumi

import pulumi_entra as entra

group = entra.Group("partners", display_name="Partners", security_enabled=True)

for number in range(pulumi.Config().require_int("guests")):
    address = f"guest{number}@example.org"
    guest = entra.Invitation(address, user_email_address=address, redirect_url="https://example.com")
    entra.GroupMember(address, group_object_id=group.object_id, member_object_id=guest.user_id)
