"""The rules for errors of conditional access policies, strengths and contexts. Each 400 starts with a number."""

from entra_provider.azure.error_table.rule import Rule, V

WOULD_LOCK_OUT = "WouldLockOut"
NOT_CHECKED = "LockoutNotChecked"
NAMES_SOMETHING_NEW = "NamesSomethingNew"
COMBINATION_NOT_ALLOWED = "CombinationNotAllowed"
UNEXPLAINED_CONFIGURATION = "ConfigurationRefused"
CONTEXT_IN_USE = "ContextInUse"
JUST_UNPUBLISHED = "JustUnpublished"
LAST_TRUSTED_LOCATION = "LastTrustedLocation"

# These are refusals and not `NOT_YET`, after which a create without a key would wait out the settle window.
RULES = (
    Rule(
        V.BUSY,
        400,
        text="1040: NamedLocation",  # KelvinTegelaar/CIPP#3932
        briefly=True,
        cure="Graph says this of a new named location for a while, and of a wrong id for good. Check the id.",
    ),
    # Ours.
    Rule(
        V.BUSY,
        code=WOULD_LOCK_OUT,
        briefly=True,
        cure="The policy was not written. Correct it, or the group.",
    ),
    Rule(V.BUSY, code=NOT_CHECKED, cure="A policy is not written before its exclusions could be read."),
    Rule(
        V.BUSY,
        code=NAMES_SOMETHING_NEW,
        briefly=True,
        cure="Check the strength, the contexts and the applications that it names. An application is named by its "
        "client id, and needs a service principal in this tenant.",
    ),
    Rule(
        V.BUSY,
        code=COMBINATION_NOT_ALLOWED,
        briefly=True,
        cure="Add it to the strength's allowed_combinations.",
    ),
    # The reads that explain a refusal may be too stale to show the configuration that is in the way.
    Rule(V.BUSY, code=UNEXPLAINED_CONFIGURATION, briefly=True, cure="Correct what Azure names."),
    Rule(V.BUSY, code=CONTEXT_IN_USE, briefly=True, cure="Take it out of the policies that target it first."),
    Rule(V.BUSY, code=JUST_UNPUBLISHED, briefly=True, cure="Check that nothing publishes it again."),
    Rule(
        V.BUSY,
        code=LAST_TRUSTED_LOCATION,
        briefly=True,
        cure="Change that policy first. If the lock-out is meant, set trusted to False in a run of its own.",
    ),
    # Waiting cannot help, but we know what does.
    Rule(
        V.PERMANENT,
        text="Security Defaults is enabled",
        cure="Switch security defaults off in the tenant's properties, and run this again a minute later. "
        "Until then a policy can be report-only.",
    ),
    Rule(
        V.PERMANENT,
        text="not licensed for this feature",
        cure="Conditional access needs Entra ID P1, risk conditions need P2, and a policy on service principals "
        "needs Workload Identities Premium.",
    ),
    Rule(
        V.PERMANENT,
        text="BlockEveryonePolicy",
        cure="Graph takes no policy that blocks all users unless it excludes a user, a group or a role. "
        "Exclude your emergency accounts.",
    ),
    Rule(
        V.PERMANENT,
        text="contains preview features",  # Azure/azure-docs-powershell-azuread#659
        cure="The policy has a preview setting, which no argument declares. Remove that in the portal, or make "
        "this change there.",
    ),
    Rule(
        V.PERMANENT,
        text="ConditionalActionPolicy validation failed",  # azuread#790
        cure="Graph does not take these conditions and controls together. The last word of its reply says which.",
    ),
    Rule(
        V.PERMANENT,
        text="does not match the schema of ConditionalAccessPolicy",  # azuread#730
        cure="Graph does not say which value it refuses. This cloud may lack one of the declared conditions.",
    ),
)
