# A trusted location, and a policy that asks for MFA everywhere else.

resource "azuread_group" "emergency" {
  display_name     = "Emergency access"
  security_enabled = true
}

resource "azuread_named_location" "office" {
  display_name = "Office"

  ip {
    ip_ranges = ["192.0.2.0/24"]
    trusted   = true
  }
}

resource "azuread_conditional_access_policy" "mfa" {
  display_name = "Require MFA outside the office"
  state        = "enabled"

  conditions {
    client_app_types = ["all"]

    applications {
      included_applications = ["All"]
    }

    users {
      included_users  = ["All"]
      excluded_groups = [azuread_group.emergency.object_id]

      excluded_guests_or_external_users {
        guest_or_external_user_types = ["serviceProvider"]

        external_tenants {
          membership_kind = "all"
        }
      }
    }

    locations {
      included_locations = ["All"]
      excluded_locations = [azuread_named_location.office.object_id]
    }
  }

  grant_controls {
    operator                          = "OR"
    authentication_strength_policy_id = "/policies/authenticationStrengthPolicies/00000000-0000-0000-0000-000000000002"
  }

  session_controls {
    sign_in_frequency        = 10
    sign_in_frequency_period = "hours"
  }
}
