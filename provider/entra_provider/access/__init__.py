"""Who holds what, and by which path. Plain data and pure functions, which `audit` and `plan` share."""
