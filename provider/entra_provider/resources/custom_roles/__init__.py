"""Roles that a tenant defines for itself, in Entra and in Azure."""
