variable "users" {}
variable "group_id" {}

resource "azuread_privileged_access_group_eligibility_schedule" "user" {
  count           = var.users
  group_id        = var.group_id
  principal_id    = format("00000000-0000-4000-a000-%012d", count.index)
  assignment_type = "member"
  duration        = "P30D"
  justification   = "On call"
}
