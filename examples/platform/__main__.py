import pulumi

import pulumi_entra as entra

config = pulumi.Config()
engineers = config.require_object("engineerIds")
security_lead = config.require("securityLeadId")

# People. The ids of these groups are unknown in the first preview, so the components get them with labels.
team = entra.Group("engineers", display_name="Platform Engineers", members=engineers)
auditors = entra.Group("auditors", display_name="External Auditors")
contractors = entra.Group("contractors", display_name="Contractors")

entra.GuestRoster(
    "partners",
    file="guests.csv",
    groups={"Auditors": auditors.object_id, "Contractors": contractors.object_id},
    allowed_domains=["partner.example", "vendor.example"],
)

# Landing zones
entra.LandingZoneAccess(
    "shared",
    display_name="Shared",
    scope=config.require("sharedScope"),
    activate="membership",  # other teams hold roles here, so the roles' own policies are left alone
    readers={"engineers": team.object_id},
    contributors={"engineers": team.object_id},
    owners=engineers,
    approver_users=[security_lead],
)
entra.LandingZoneAccess(
    "production",
    display_name="Production",
    scope=config.require("productionScope"),
    readers={"auditors": auditors.object_id},
    contributors={"engineers": team.object_id},
    owners=engineers,
    approver_users=[security_lead],
    contributor_approval=True,
    maximum_duration="PT2H",
)
entra.LandingZoneAccess(
    "sandbox",
    display_name="Sandbox",
    scope=config.require("sandboxScope"),
    contributors={"contractors": contractors.object_id},
    owners={"engineers": team.object_id},
    owner_approval=False,
    maximum_duration="PT8H",
)

# Deployments
deploy = entra.GitHubWorkloadIdentity(
    "deploy",
    repository=config.require("repository"),
    owner_id=config.require_int("ownerId"),
    repository_id=config.require_int("repositoryId"),
    environments=["production"],
    resource_group_name=config.require("resourceGroupName"),
    azure_roles=[{"role": "Contributor", "scope": config.require("productionScope")}],
)

# An Entra role with approval. Its policy binds everybody who holds the role in the tenant.
policy = entra.DirectoryRoleManagementPolicy(
    "user-administrator",
    role_id="User Administrator",
    activation_rules={
        "maximum_duration": "PT1H",
        "require_approval": True,
        "approval_stage": {
            "primary_approvers": [{"object_id": config.require("securityGroupId"), "type": "Group"}]
        },
    },
)
for engineer in engineers:
    entra.DirectoryRoleEligibilitySchedule(
        f"user-administrator/{engineer}",
        role_definition_id="User Administrator",
        principal_id=engineer,
        duration="P180D",
        renew_within="P60D",
        opts=pulumi.ResourceOptions(depends_on=[policy]),  # nobody is eligible before approval is required
    )

pulumi.export("deploy_client_id", deploy.client_id)
