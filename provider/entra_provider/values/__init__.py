"""Models of inputs and outputs, and how declared values are compared with Azure's."""
