"""The steps of check, diff, create, update, refresh and look-up that are the same for every kind."""
