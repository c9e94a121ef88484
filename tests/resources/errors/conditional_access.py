"""Errors of conditional access policies, strengths and contexts."""

from entra_provider.azure.error_table import ErrorClass

MALFORMED = "The server could not process the request because it is malformed or incorrect."

ERRORS = {
    ErrorClass.BUSY: [
        (400, "BadRequest", f"{MALFORMED} 1040: NamedLocation with id x does not exist in the directory."),
        (409, "WouldLockOut", "it would apply to the emergency account x"),
        (409, "LockoutNotChecked", "503 ServiceUnavailable"),
        (400, "NamesSomethingNew", MALFORMED),
        (400, "CombinationNotAllowed", "the strength does not allow fido2"),
        (400, "ConfigurationRefused", MALFORMED),
        (400, "ContextInUse", "the policy 'Step up' targets it"),
        (409, "JustUnpublished", "Graph deletes a context only once it is unpublished"),
        (400, "LastTrustedLocation", "it is the last trusted location"),
    ],
    ErrorClass.PERMANENT: [
        (400, "BadRequest", "Security Defaults is enabled in the tenant. You must disable Security defaults"),
        (403, "AccessDenied", "Your tenant is not licensed for this feature."),
        (400, "BadRequest", "1032: ConditionalActionPolicy validation failed due to BlockEveryonePolicy."),
        (
            400,
            "BadRequest",
            "1032: ConditionalActionPolicy validation failed due to InvalidPasswordResetControl.",
        ),
        (400, "BadRequest", "1038: The policy you are trying to create or update contains preview features."),
        (
            400,
            "BadRequest",
            "1007: Incoming ConditionalAccessPolicy object is null or does not match the schema of "
            "ConditionalAccessPolicy type.",
        ),
    ],
}
