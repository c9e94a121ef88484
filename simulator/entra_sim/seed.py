"""The fixed ids of a fresh tenant's objects. They are the same for every random seed."""

TENANT_ID = "7e4a4700-0000-4000-8000-000000000001"
SUBSCRIPTION_ID = "5b5c4100-0000-4000-8000-000000000001"
DOMAIN = "example.com"
INITIAL_DOMAIN = "example.onmicrosoft.com"

# The service principal that every token is issued to.
DEPLOYER_NAME = "Deployer"
DEPLOYER_ID = "de910e40-0000-4000-8000-000000000001"
CLIENT_ID = "de910e40-0000-4000-8000-000000000002"
CLIENT_SECRET = "simulated-secret"

ALICE_ID = "a11ce000-0000-4000-8000-000000000001"
BOB_ID = "b0b00000-0000-4000-8000-000000000001"
CAROL_ID = "ca401000-0000-4000-8000-000000000001"
USERS = {
    ALICE_ID: ("Alice Adams", f"alice@{DOMAIN}"),
    BOB_ID: ("Bob Brown", f"bob@{DOMAIN}"),
    CAROL_ID: ("Carol Chen", f"carol@{DOMAIN}"),
}

APPROVERS_ID = "a9940e45-0000-4000-8000-000000000001"
"""The security group "Approvers", with Alice as its member."""

# The service principal "Portal", with the app role "Portal.User" for users, groups and applications.
PORTAL_ID = "9047a100-0000-4000-8000-000000000001"
PORTAL_APP_ID = "9047a100-0000-4000-8000-000000000002"
PORTAL_ROLE_ID = "9047a100-0000-4000-8000-000000000003"

# Microsoft Graph's service principal. Its app id and role ids are those of every real tenant.
GRAPH_ID = "64a94000-0000-4000-8000-000000000001"
GRAPH_APP_ID = "00000003-0000-0000-c000-000000000000"
GRAPH_ROLES = {
    "Application.Read.All": "9a5d68dd-52b0-4cc2-bd40-abcf44ac3a30",
    "Application.ReadWrite.All": "1bfefb4e-e0b5-418b-a88f-73c46d2cc8e9",
    "Application.ReadWrite.OwnedBy": "18a4783c-866b-4cc7-a460-3d5e5662c884",
    "AppRoleAssignment.ReadWrite.All": "06b708a9-e830-4db3-a914-8e69da51d44f",
    "Directory.Read.All": "7ab1d382-f21e-4acd-a863-ba3e13f7da61",
    "Group.Read.All": "5b567255-7703-4780-807c-7be8301ae99b",
    "Group.ReadWrite.All": "62a82d76-70ea-41e2-9197-370581804d09",
    "GroupMember.Read.All": "98830695-27a2-44f7-8c18-0c3ebc9698f6",
    "Mail.Send": "b633e1c5-b582-4048-a93e-9f11b44c7e96",
    "RoleManagement.ReadWrite.Directory": "9e3f62cf-ca93-4989-b6ce-bf83c28f9fe8",
    "User.Invite.All": "09850681-111b-4a89-9bed-3f2cae46d706",
    "User.Read.All": "df021288-bdef-4463-88db-98f22de89214",
    "User.ReadWrite.All": "741f803b-c850-494e-b5df-cde7c675a1ca",
}
