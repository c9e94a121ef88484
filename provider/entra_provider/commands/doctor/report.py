"""The findings as plain text."""

from collections import Counter

from entra_provider.commands.doctor.examination import LICENCE, Findings, Standing, Unread

READY, LACKING, UNSURE = "ready", "lacking", "could not tell"

_FOR_A_USER = (
    "A user needs both the scope in the token and an active Entra role, and only the scope can be seen here.\n"
    "The Azure CLI's tokens have no PIM scopes: for PIM on groups and Entra roles, sign in as an application."
)
_FOR_AN_APPLICATION = (
    "A Graph permission counts once an administrator has consented to it. An Entra role can stand in for\n"
    "some of them, and cannot be seen here."
)


def render(findings: Findings) -> str:
    standings = findings.standings
    counts = Counter(map(_verdict, standings))
    total = ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in (READY, LACKING, UNSURE) if counts[verdict]
    )
    paragraphs = [
        "\n".join(_row(label, [value]) for label, value in _facts(findings).items() if value),
        "\n".join(_row(_verdict(standing), _lines(standing)) for standing in standings),
        f"{total}. Some arguments need more than these least permissions: see the reference.",
    ]
    if findings.caller.is_user:
        paragraphs.append(_FOR_A_USER)
    elif any(standing.lacks_consent for standing in standings):
        paragraphs.append(_FOR_AN_APPLICATION)
    return "\n\n".join(paragraphs)


def _facts(findings: Findings) -> dict[str, str]:
    azure, caller, roles, licensed = findings.azure, findings.caller, findings.roles, findings.licensed
    who = f"{caller.name or caller.object_id} ({'a user' if caller.is_user else 'an application'})"
    facts = {
        "Signed in as": who if caller.tenant_id else f"{UNSURE}: the token cannot be read",
        "Object id": caller.object_id,
        "Client id": caller.client_id,
        "With": azure.method,
        "Tenant": caller.tenant_id,
        "Cloud": f"{azure.cloud.name} ({azure.cloud.graph})",
        "Subscription": azure.subscription_id or "none",
    }
    if roles is not None:
        facts["Azure roles"] = (
            f"{UNSURE}: {roles.why}" if isinstance(roles, Unread) else f"read at {findings.scope}"
        )
    if isinstance(licensed, Unread):
        facts["Licence"] = f"{UNSURE}: {licensed.why}"
    elif licensed is not None:
        facts["Licence"] = LICENCE if licensed else f"no {LICENCE}"
    return facts


def _verdict(standing: Standing) -> str:
    return LACKING if standing.lacks else UNSURE if standing.doubts else READY


def _lines(standing: Standing) -> list[str]:
    needs = [f"  needs {need}" for need in standing.lacks]
    return [standing.name, *needs, *(f"  depends on {doubt}" for doubt in dict.fromkeys(standing.doubts))]


def _row(label: str, lines: list[str]) -> str:
    width = len(UNSURE) + 2
    return label.ljust(width) + ("\n" + " " * width).join(lines)
