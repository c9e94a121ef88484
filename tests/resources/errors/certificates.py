"""Errors of certificates, as Azure words them."""

from entra_provider.azure.error_table import ErrorClass

BAD = "Request_BadRequest"

ERRORS = {
    ErrorClass.NOT_YET: [
        (400, BAD, "Update to existing credential with KeyId 'x' is not allowed."),
        (400, BAD, "New password credentials must be generated using service actions."),
        (400, "KeyCredentialsInvalidValue", "Key credential value is invalid."),
    ],
    ErrorClass.PERMANENT: [
        (400, "KeyCredentialsInvalidEndDate", "Key credential end date is invalid."),
        (400, BAD, "Key credential start date is invalid."),
    ],
}
