resource "azuread_group" "operators" {
  display_name     = "Operators"
  security_enabled = true
}

resource "azuread_group_role_management_policy" "members" {
  group_id = azuread_group.operators.object_id
  role_id  = "member"

  eligible_assignment_rules {
    expiration_required = false
  }

  activation_rules {
    maximum_duration      = "PT12H"
    require_justification = true
  }
}
