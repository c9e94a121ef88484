"""The commands of `pulumi-entra`."""
