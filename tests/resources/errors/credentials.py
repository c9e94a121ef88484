"""Errors of secrets, federated credentials, consent, claims mapping and templates, as Azure words them."""

from entra_provider.azure.error_table import ErrorClass

LOCKED = "CannotUpdateLockedServicePrincipalProperty"

ERRORS = {
    ErrorClass.EXISTS: [(409, "Request_MultipleObjectsWithSameKeyValue", "Permission entry already exists.")],
    ErrorClass.NOT_YET: [
        (409, "AnotherClaimsMappingPolicy", "The service principal has the policy 'Other'."),
        (404, "NoSuchClaimsMappingPolicy", "Azure shows no claims mapping policy x."),
    ],
    ErrorClass.PERMANENT: [
        (404, "NoSuchApplicationTemplate", "The gallery has no template x."),
        (400, "BadRequest", "The expression lacks all required claims or contains unallowed claims."),
        (400, LOCKED, "Property passwordCredentials is invalid."),
        (400, f"{LOCKED}WithEnforcementScope", "Property passwordCredentials is invalid."),
    ],
}
