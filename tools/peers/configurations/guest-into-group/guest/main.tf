variable "address" {}
variable "group_id" {}

resource "azuread_invitation" "guest" {
  user_email_address = var.address
  redirect_url       = "https://example.com"
}

resource "azuread_group_member" "guest" {
  group_object_id  = var.group_id
  member_object_id = azuread_invitation.guest.user_id
}
