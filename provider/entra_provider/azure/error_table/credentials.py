"""The rules for errors of secrets, federated credentials, consent and claims mapping."""

from entra_provider.azure.error_table.rule import Rule, V

_LOCKED = (
    "The application's instance lock forbids credentials on its service principal. Put them on the application, "
    "or have its owner lift the lock under Authentication in the portal."
)

RULES = (
    Rule(V.PERMANENT, code="CannotUpdateLockedServicePrincipalProperty", cure=_LOCKED),
    Rule(V.PERMANENT, code="CannotUpdateLockedServicePrincipalPropertyWithEnforcementScope", cure=_LOCKED),
)
