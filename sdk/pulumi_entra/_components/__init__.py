"""Components. Their type tokens and the names of their children are in users' state, so they never change."""
