"""From the bytes of a file to its text, to a table, to guests, to resources."""
