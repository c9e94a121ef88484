# An API and its client, each declared in parts.

resource "azuread_application_registration" "api" {
  display_name = "Orders API"
}

resource "azuread_application_identifier_uri" "api" {
  application_id = azuread_application_registration.api.id
  identifier_uri = "api://${azuread_application_registration.api.client_id}"
}

resource "azuread_application_permission_scope" "read" {
  application_id             = azuread_application_registration.api.id
  scope_id                   = "7b1f3c52-9d0e-4a67-8c21-5e4f6a7b8c90"
  value                      = "Orders.Read"
  admin_consent_display_name = "Read orders"
  admin_consent_description  = "Read the orders of the signed-in user."
}

resource "azuread_application_app_role" "export" {
  application_id       = azuread_application_registration.api.id
  role_id              = "c4e8a1d6-2b73-4f59-9a08-1d2c3b4a5f6e"
  value                = "Orders.Export"
  display_name         = "Export orders"
  description          = "Export all orders, without a user."
  allowed_member_types = ["Application"]
}

resource "azuread_application_registration" "shop" {
  display_name = "Shop"
}

resource "azuread_application_redirect_uris" "shop" {
  application_id = azuread_application_registration.shop.id
  type           = "Web"
  redirect_uris  = ["https://shop.example.com/signin"]
}

resource "azuread_application_api_access" "orders" {
  application_id = azuread_application_registration.shop.id
  api_client_id  = azuread_application_registration.api.client_id
  scope_ids      = [azuread_application_permission_scope.read.scope_id]
  role_ids       = [azuread_application_app_role.export.role_id]
}

resource "azuread_application_pre_authorized" "shop" {
  application_id       = azuread_application_registration.api.id
  authorized_client_id = azuread_application_registration.shop.client_id
  permission_ids       = [azuread_application_permission_scope.read.scope_id]
}
