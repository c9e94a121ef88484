"""Errors of secrets, federated credentials, consent and claims mapping, as Azure words them."""

from entra_provider.azure.error_table import ErrorClass

LOCKED = "CannotUpdateLockedServicePrincipalProperty"

ERRORS = {
    ErrorClass.EXISTS: [(409, "Request_MultipleObjectsWithSameKeyValue", "Permission entry already exists.")],
    ErrorClass.PERMANENT: [
        (400, LOCKED, "Property passwordCredentials is invalid."),
        (400, f"{LOCKED}WithEnforcementScope", "Property passwordCredentials is invalid."),
    ],
}
