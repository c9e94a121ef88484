"""Compares the names of `pulumi_entra` with those of `pulumi_azuread`."""
