import pulumi

import pulumi_entra as entra

config = pulumi.Config()

worker = entra.UserAssignedIdentity("worker", resource_group_name=config.require("resourceGroup"))

# Try identity_ids=["worker.id"] or [f"{worker.id}"]: the preview refuses both.
entra.IdentityAttachment("worker-on-vm", resource_id=config.require("vmId"), identity_ids=[worker.id])

pulumi.export("worker_identity_id", worker.id)
