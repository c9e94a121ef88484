"""Deterministic simulation: random programs and histories on the real lifecycle. See docs/testing.md."""
