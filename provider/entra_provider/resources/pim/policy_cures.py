"""What to do about each rule by which a policy can refuse a schedule."""

from entra_provider.endpoints.pim.plane import Level, Policy
from entra_provider.values.compare import at


def cure_for(message: str, level: Level, policy: Policy | None) -> str:
    """Empty if the message names no rule that we know."""
    block = "eligible_assignment_rules" if level == "eligibility" else "active_assignment_rules"
    limit = policy and at(policy.rules, (f"Expiration_Admin_{level.title()}", "maximumDuration"))
    cures = {
        "ExpirationRule": f"The policy demands an end within {limit or 'its limit'}. Shorten the schedule, or "
        f"declare the policy with {block}: a longer expire_after, or expiration_required=False.",
        "JustificationRule": "The policy demands a reason. Set justification.",
        "TicketingRule": "The policy demands a ticket. Set its number and its system.",
        "MfaRule": f"The policy demands MFA, which an application cannot do. See {block} in the policy.",
    }
    return " ".join(cure for rule, cure in cures.items() if rule in message)
