"""The access that has been added to a tenant since a starting point, with names in place of ids."""

import math

from entra_sim.arm import fixed
from tests.support.constants import AUTHORIZATION, ENTRA_ROLES
from tests.support.times import DAY
from tests.support.truth.census import census, changes, is_object


class Summary:
    """Make one before the change, and call `look` after it."""

    def __init__(self, tenant):
        self.tenant = tenant
        self._start = census(tenant)
        self.look()

    def look(self):
        self._facts = census(self.tenant)
        azure = self.tenant.list(f"{fixed.SUBSCRIPTION}{AUTHORIZATION}/roleDefinitions")
        entra = self.tenant.list(f"{ENTRA_ROLES}/roleDefinitions")
        self._names = (
            {key[1]: row["displayName"] for key, row in self._facts.items() if _is_named(key, row)}
            | {role["name"]: role["properties"]["roleName"] for role in azure}
            | {role["id"]: role["displayName"] for role in entra}
            | {
                fixed.MANAGEMENT_GROUP.lower(): "management group",
                fixed.SUBSCRIPTION.lower(): "subscription",
                fixed.RESOURCE_GROUP.lower(): "resource group",
            }
        )
        self._new = {key: self._facts.get(key) for key in changes(self._start, self._facts)}
        return self

    def _named(self, parts):
        return tuple(self._names.get(part, part) for part in parts)

    def _of(self, kind):
        return {key[1:]: value for key, value in self._new.items() if key[0].lower() == kind}

    def objects(self, table):
        rows = self._of(table).values()
        named = {row["displayName"]: row for row in rows}
        assert len(named) == len(rows), f"two {table} have one name"
        return named

    def members(self, group):
        return {member for name, member in map(self._named, self._of("members")) if name == group}

    @property
    def standing_roles(self):
        """(scope, role, holder)"""
        return set(map(self._named, self._of("azure role") | self._of("entra role")))

    @property
    def eligibilities(self):
        """(scope or group, role, holder), with the days that it lasts, or None for ever."""
        return {
            self._named(key[1:]): _days(period.end - period.start)
            for key, (period, _) in self._of("eligibility").items()
        }

    @property
    def policies(self):
        """(scope or group, role), with the longest activation, what it demands, and who must approve."""
        return {self._named(key[1:]): self._activation(rules) for key, rules in self._of("policy").items()}

    def _activation(self, rules):
        approval = rules["Approval_EndUser_Assignment"]["setting"]
        approvers = (
            approval["approvalStages"][0]["primaryApprovers"] if approval["isApprovalRequired"] else []
        )
        context = rules["AuthenticationContext_EndUser_Assignment"]
        return (
            rules["Expiration_EndUser_Assignment"]["maximumDuration"],
            {*rules["Enablement_EndUser_Assignment"]["enabledRules"]}
            | ({context["claimValue"]} if context["isEnabled"] else set()),
            set(self._named(who.get("id") or who.get("groupId") or who["userId"] for who in approvers)),
        )

    @property
    def subjects(self):
        """Those of every federated credential, on applications and on managed identities."""
        rows = [*self._of("federated credential").values()]
        rows += [value for (name,), value in self._of("resource").items() if "/federatedidentity" in name]
        return sorted(row["subject"] for row in rows)

    @property
    def leftovers(self):
        """All that differs from the start, apart from the policies, which destroy leaves on purpose."""
        return {self._named(key) for key in self._new if key[0] != "policy"}


def _days(seconds):
    return None if math.isinf(seconds) else round(seconds / DAY)


def _is_named(key, row):
    return is_object(key) and isinstance(row, dict) and "displayName" in row
