"""What every simulated service stands on: storage, HTTP, routing, tokens, OData and faults."""
