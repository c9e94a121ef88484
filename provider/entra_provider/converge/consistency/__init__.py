"""Waiting, retrying and reading back, against replicas that lag and writes that get lost."""
