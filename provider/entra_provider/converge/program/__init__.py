"""What the rest of the program declares, so that no removal takes it away."""
