import pulumi

import pulumi_entra as entra

config = pulumi.Config()
scope = config.require("scope")

deploy = entra.GitHubWorkloadIdentity(
    "deploy",
    repository=config.require("repository"),
    owner_id=config.require_int("ownerId"),
    repository_id=config.require_int("repositoryId"),
    environments=["production"],
    branches=["main"],
    resource_group_name=config.require("resourceGroupName"),
    azure_roles=[{"role": "Contributor", "scope": scope}],
)

# A pull request runs code that nobody has reviewed, so it gets an identity of its own that only reads.
review = entra.GitHubWorkloadIdentity(
    "review",
    kind="application",
    repository=config.require("repository"),
    owner_id=config.require_int("ownerId"),
    repository_id=config.require_int("repositoryId"),
    pull_requests=True,
    azure_roles=[{"role": "Reader", "scope": scope}],
)

pulumi.export("tenant_id", deploy.tenant_id)
pulumi.export("deploy_client_id", deploy.client_id)
pulumi.export("review_client_id", review.client_id)
