"""Random programs and sequences of commands on the real provider, replayable from a seed. See docs/testing.md."""
