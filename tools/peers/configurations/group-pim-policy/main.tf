# Report 2: a new group, and the PIM policy for its members.

resource "azuread_group" "approvers" {
  display_name     = "Approvers"
  security_enabled = true
}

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

  active_assignment_rules {
    expiration_required   = true
    expire_after          = "P15D"
    require_justification = true
  }

  activation_rules {
    maximum_duration      = "PT12H"
    require_justification = true
    require_approval      = true
    approval_stage {
      primary_approver {
        object_id = azuread_group.approvers.object_id
        type      = "groupMembers"
      }
    }
  }

  notification_rules {
    eligible_activations {
      admin_notifications {
        notification_level = "Critical"
        default_recipients = true
      }
    }
  }
}
