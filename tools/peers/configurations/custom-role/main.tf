# A custom Entra role, given to a user by the run that makes it.

variable "principal_id" {}

resource "azuread_custom_directory_role" "app_support" {
  display_name = "Application support"
  description  = "Edits the names and addresses of app registrations"
  enabled      = true
  version      = "1"

  permissions {
    allowed_resource_actions = [
      "microsoft.directory/applications/standard/read",
      "microsoft.directory/applications/basic/update",
    ]
  }

  permissions {
    allowed_resource_actions = ["microsoft.directory/groups/standard/read"]
  }
}

resource "azuread_directory_role_assignment" "app_support" {
  role_id             = azuread_custom_directory_role.app_support.object_id
  principal_object_id = var.principal_id
}
