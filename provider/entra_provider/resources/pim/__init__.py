"""Privileged Identity Management: one policy model and one schedule model, on three planes."""
