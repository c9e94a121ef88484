"""The rules for errors of certificates."""

from entra_provider.azure.error_table.rule import Rule, V

_OTHER_CLIENT = "Look for another client that is changing the object's certificates or secrets."
_DATES = "Leave the dates out, so that the certificate's own are used."

RULES = (
    # A PATCH repeats the entries that stay, and the read that it was built on may have been stale.
    Rule(
        V.NOT_YET,
        text="Update to existing credential with KeyId",  # Azure/azure-powershell#6855
        cure=_OTHER_CLIENT,
    ),
    Rule(V.NOT_YET, text="must be generated using service actions", briefly=True, cure=_OTHER_CLIENT),
    Rule(
        V.NOT_YET,
        code="KeyCredentialsInvalidValue",
        briefly=True,
        cure="Check that the portal takes this certificate. If it does, look for another client that removes some.",
    ),
    Rule(V.PERMANENT, text="Key credential end date is invalid", cure=_DATES),  # Azure/azure-cli#11146
    Rule(V.PERMANENT, text="Key credential start date is invalid", cure=_DATES),
)
