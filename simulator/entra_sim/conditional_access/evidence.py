"""What the simulator claims about conditional access, and the source of each claim."""

from entra_sim.core.evidence import Behaviour, Fault
from entra_sim.directory.policy_store import STILL_REFERENCED
from entra_sim.directory.quota import CONDITIONAL_ACCESS_QUOTA

_API = "https://learn.microsoft.com/graph/api"
_ENTRA = "https://learn.microsoft.com/entra/identity/conditional-access"
_TERRAFORM = (
    "https://github.com/hashicorp/terraform-provider-azuread/tree/main/internal/services/conditionalaccess"
)
_M365 = "https://github.com/deploymenttheory/terraform-provider-microsoft365"
_CIPP = "https://github.com/KelvinTegelaar/CIPP-API"

NEW_REFERENCE_REFUSED = Fault(
    "policy_reference_unknown",
    "A policy that names a new location gets error 1040, even after the location has been read back. A refusal "
    "of a new strength or context, and its words, are assumed.",
    "reported",
    "KelvinTegelaar/CIPP#3932",
    laggy=1.0,
)
STRENGTH_NAME_LIMITED = Fault(
    "strength_name_limited",
    "The name of an authentication strength gets 400 beyond 30 characters, although Terraform's example has 38.",
    "peer source",
    _M365,
    hostile=1.0,
)
FAULTS = (CONDITIONAL_ACCESS_QUOTA, NEW_REFERENCE_REFUSED, STILL_REFERENCED, STRENGTH_NAME_LIMITED)

BEHAVIOURS = (
    Behaviour("A repeated POST of a conditional access policy makes a second one.", "peer source", _CIPP),
    Behaviour(
        "A PATCH of a policy keeps each key that it leaves out, at any depth. Only `[]` empties a list, and only "
        "`null` removes a block.",
        "reported",
        "Microsoft365DSC/Microsoft365DSC#2079",
    ),
    Behaviour(
        "Session controls that are all off, and grant controls with only an operator, read back as `null`. A policy "
        "needs one or the other.",
        "reported",
        "hashicorp/terraform-provider-azuread#1150",
    ),
    Behaviour(
        "A sign-in frequency of `everyTime` takes no value, period, `applicationEnforcedRestrictions` or "
        "`disableResilienceDefaults`, and one that is `timeBased` needs a value and a period.",
        "peer source",
        _TERRAFORM,
    ),
    Behaviour(
        "A policy's strength is written as an id and read as the whole object. Guest types, transfer methods and "
        "the methods of a combination are each one comma-joined text.",
        "peer source",
        _TERRAFORM,
    ),
    Behaviour(
        "v1.0 leaves a policy with a preview feature out of its list, without an error.",
        "reported",
        "microsoft/EntraExporter#35",
    ),
    Behaviour(
        "A write of a policy with a preview feature gets error 1038 on v1.0. That a read of it by id is refused too "
        "is a guess.",
        "reported",
        "Azure/azure-docs-powershell-azuread#659",
    ),
    Behaviour(
        "A policy that does not fit the schema gets error 1007, which names no property.",
        "reported",
        "hashicorp/terraform-provider-azuread#730",
    ),
    Behaviour(
        "A policy targets applications, user actions or contexts, and only one of these. `mfa` excludes a strength.",
        "peer source",
        _M365,
    ),
    Behaviour(
        "`passwordChange` needs `mfa` with `AND`, user risk, all applications and no other condition.",
        "documented",
        f"{_API}/resources/conditionalaccessgrantcontrols",
    ),
    Behaviour("A policy on service principals can only block.", "documented", f"{_ENTRA}/workload-identity"),
    Behaviour(
        "A policy that blocks all users from all applications gets `BlockEveryonePolicy` unless it excludes a user, "
        "a group or a role. Several public scripts work around it. Nothing checks that the excluded can sign in.",
        "guess",
        f"{_ENTRA}/concept-conditional-access-users-groups",
    ),
    Behaviour("No policy can be enabled while security defaults are on.", "peer source", _CIPP),
    Behaviour(
        "A tenant has at most 195 policies, and needs an Entra ID P1 licence to write one.",
        "documented",
        f"{_ENTRA}/plan-conditional-access",
    ),
    Behaviour(
        "The list of strengths has three built-in ones, which cannot be changed, and shows each strength's "
        "combination configurations.",
        "documented",
        f"{_API}/authenticationstrengthroot-list-policies",
    ),
    Behaviour(
        "A strength's combinations change only through `updateAllowedCombinations`. A tenant has at most 15 custom "
        "strengths, and cannot delete one that a policy names.",
        "documented",
        f"{_API}/authenticationstrengthpolicy-updateallowedcombinations",
    ),
    Behaviour("A second strength of the same name is refused. The reply is a guess.", "peer source", _M365),
    Behaviour(
        "A combination configuration applies to combinations that its strength allows, and each combination has at "
        "most one. The replies are guesses.",
        "documented",
        f"{_API}/resources/authenticationcombinationconfiguration",
    ),
    Behaviour(
        "A PATCH of an authentication context, `c1` to `c99`, makes it or changes it, and gets 204 either way.",
        "documented",
        f"{_API}/authenticationcontextclassreference-update",
    ),
    Behaviour(
        "A DELETE of a context gets 403 while it is published, and 400 while a policy targets it.",
        "documented",
        f"{_API}/authenticationcontextclassreference-delete",
    ),
)
