"""Times whole commands, ours and Terraform's, on the same simulator."""
