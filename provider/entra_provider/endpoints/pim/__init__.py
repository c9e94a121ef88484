"""The three planes of PIM: groups, Entra roles and Azure roles."""
