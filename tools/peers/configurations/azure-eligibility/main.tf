# Report 3: make a user eligible for a role on a subscription.

variable "scope" {}
variable "role_definition_id" {}
variable "principal_id" {}

resource "azurerm_pim_eligible_role_assignment" "reader" {
  scope              = var.scope
  role_definition_id = var.role_definition_id
  principal_id       = var.principal_id
  justification      = "Reads the subscription when on call"

  schedule {
    expiration {
      duration_days = 365
    }
  }

  timeouts {
    create = "30s" # the default is ten minutes of the same polling
  }
}
