"""How to reach Azure: clouds, sign-in, transport, and the ways in which it spells things."""
