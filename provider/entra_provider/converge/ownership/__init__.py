"""The ownership strategies. Each says how a kind is acquired, replaced and released."""
