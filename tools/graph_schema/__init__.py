"""Checks the properties and enum values that the provider declares against msgraph-sdk's models."""
