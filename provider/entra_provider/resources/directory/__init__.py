"""Directory objects, and the links between them."""
