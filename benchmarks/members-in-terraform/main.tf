variable "users" {}

variable "group_id" {
  default = null
}

locals {
  # `range` gives at most 1,024 numbers.
  numbers = flatten([for first in range(0, var.users, 100) : range(first, min(first + 100, var.users))])
}

import {
  for_each = toset(compact([var.group_id]))
  to       = azuread_group.staff
  id       = "/groups/${each.value}"
}

resource "azuread_group" "staff" {
  display_name     = "Staff"
  security_enabled = true
  members          = formatlist("00000000-0000-4000-a000-%012d", local.numbers)
}
