# Report 1: invite guests and add each to a new group.

variable "guests" {
  default = 1
}

resource "azuread_group" "partners" {
  display_name     = "Partners"
  security_enabled = true
}

# A module, so that each membership waits for its own invitation only. With `count` on the two
# resources, one failed invitation would keep every membership from being tried.
module "guest" {
  source   = "./guest"
  count    = var.guests
  address  = "guest${count.index}@example.org"
  group_id = azuread_group.partners.object_id
}
