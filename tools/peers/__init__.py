"""Runs unmodified Terraform providers on the simulator, to check it with clients that we did not write."""
