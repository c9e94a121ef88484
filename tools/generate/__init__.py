"""Writes the SDK's classes and the reference from the provider's models."""
