"""What the simulator claims about the certificates of applications and service principals."""

from entra_sim.core.evidence import Behaviour, Fault

_GRAPH = "https://learn.microsoft.com/graph/api"
_AZUREAD_SOURCE = "https://github.com/hashicorp/terraform-provider-azuread/blob/main/internal/services"
_SIGNING_SOURCE = (
    f"{_AZUREAD_SOURCE}/serviceprincipals/service_principal_token_signing_certificate_resource.go"
)

KEY_RESENT_REFUSED = Fault(
    "key_resent_refused",
    "A certificate that an object has already cannot be sent again with its `key`, even unchanged.",
    "guess",
    "Azure/azure-powershell#6855",
    hostile=0.5,
)
REMOVED_CREDENTIAL_RETURNS = Fault(
    "removed_credential_returns",
    "A PATCH that still lists a removed certificate or secret, without its value, brings that back. "
    "Otherwise it gets 400.",
    "guess",
    f"{_GRAPH}/resources/keycredential",
    hostile=0.5,
)

OF_KEYS = (
    KEY_RESENT_REFUSED,
    REMOVED_CREDENTIAL_RETURNS,
    Behaviour(
        "A certificate's `key` reads null, unless one object is read with `$select=keyCredentials`. Its "
        "`displayName` is cut to 90 characters, and its `customKeyIdentifier` is its thumbprint unless one is given.",
        "documented",
        f"{_GRAPH}/resources/keycredential",
    ),
    Behaviour(
        "A PATCH of `keyCredentials` removes each certificate that it does not list.",
        "reported",
        "Azure/azure-powershell#17088",
    ),
    Behaviour(
        "A credential that stays must be sent back as it was read, down to the fractions of a second.",
        "reported",
        "Azure/azure-powershell#6855",
    ),
    Behaviour(
        "A new certificate cannot be given an end after its own. The same is assumed of a start before its own.",
        "reported",
        "Azure/azure-cli#11146",
    ),
    Behaviour(
        "One certificate can be on an object twice, under two ids.",
        "guess",
        f"{_GRAPH}/resources/keycredential",
    ),
)

OF_SIGNING = (
    Behaviour(
        "Each `addTokenSigningCertificate` adds a `Sign` key, a `Verify` key and a password, with one "
        "`customKeyIdentifier`. The name starts with `CN=`, and the life is three years by default and at most.",
        "documented",
        f"{_GRAPH}/serviceprincipal-addtokensigningcertificate",
    ),
    Behaviour(
        "The `keyId` in its reply is that of the `Sign` key. One PATCH of `keyCredentials` and "
        "`passwordCredentials` removes the three.",
        "peer source",
        _SIGNING_SOURCE,
    ),
    Behaviour(
        "A signing certificate's name can have square brackets, and its keys show that name unchanged.",
        "guess",
        f"{_GRAPH}/serviceprincipal-addtokensigningcertificate",
    ),
)
