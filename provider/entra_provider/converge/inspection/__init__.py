"""Questions to the tenant that write nothing: before a replacement, and after a killed run."""
