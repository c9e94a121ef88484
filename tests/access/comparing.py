"""Puts what `audit` and `plan` print into the terms of the brute-force reading."""

import math
from datetime import datetime

import isodate

from tests.support.truth.effective import ACTIVATING, JOINING, STANDING, Terms, scopes_from, weakest


def key_of(row):
    return row["principal_id"], row["kind"], row["scope"].lower(), row["role_id"]


def is_of_somebody(row):
    return row["principal_type"] != "group" and "deleted" not in row["principal_flags"]


def _seconds(moment, otherwise):
    return datetime.fromisoformat(moment).timestamp() if moment else otherwise


def terms_in(path, role):
    shown, steps = path["protections"], path["path"][:-1] if role == "owner" else path["path"]
    effort = ACTIVATING if shown else JOINING if any(step["role"] == "owner" for step in steps) else STANDING
    checks = (
        [name for name in ("approval", "mfa") if shown[name]] + shown["authentication_contexts"]
        if shown
        else []
    )
    longest = isodate.parse_duration(shown["longest_activation"]).total_seconds() if shown else math.inf
    start, end = _seconds(path["starts_at"], -math.inf), _seconds(path["ends_at"], math.inf)
    return Terms(effort, frozenset(checks), longest, start, end, path["condition"])


def paths_in(row):
    return [row, *row["other_paths"]]


def effective_in(document):
    return {
        key_of(row): weakest({terms_in(path, row["role"]) for path in paths_in(row)})
        for row in filter(is_of_somebody, document["access"])
    }


def difference(tenant, before, after, slack=0):
    """By key: `gains`, `widens`, `loses` or `narrows`. A role at a scope above counts too."""

    def within(side, key):
        principal, kind, scope, role = key
        return [
            each
            for at in scopes_from(tenant, kind, scope)
            for each in side.get((principal, kind, at, role), ())
        ]

    def has_more(own, others):
        return any(not any(other.is_as_weak_as(each, slack) for other in others) for each in own)

    found = {}
    for key in (key for key in before.keys() | after.keys() if before.get(key) != after.get(key)):
        old, new = within(before, key), within(after, key)
        if not (old and new):
            found[key] = "gains" if new else "loses"
        elif has_more(after.get(key, ()), old):
            found[key] = "widens"
        elif has_more(before.get(key, ()), new):
            found[key] = "narrows"
    return found


def predicted(changes, stack, new_ids):
    """`new_ids` gives the resource's name for each made-up id."""

    def real(text):
        for stand_in in (each for each in new_ids if each in text):
            outputs = stack[new_ids[stand_in]]
            is_an_identity = outputs["__entra"]["kind"] == "UserAssignedIdentity"
            text = text.replace(stand_in, outputs["principal_id" if is_an_identity else "id"])
        return text

    return {
        tuple(map(real, key_of(row))): row["change"]
        for row in filter(is_of_somebody, changes)
        if row["change"] != "keeps"
    }


def made_up_ids(planned):
    principals = (each for plan in planned.access for each in plan.words.access.principals.values())
    return {each.id: each.name for each in principals if "new" in each.flags and "/" not in each.id}
