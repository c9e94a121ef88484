"""A small tenant that is dense with nested groups, eligibilities, policies and conditions."""

import contextlib
from random import Random

from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.core.times import iso
from entra_sim.tenant_file import TenantFileError
from tests.access.harness import id_of
from tests.export.harness import describe
from tests.support.times import DAY

SECOND = "/subscriptions/0b1f6471-1bf0-4dda-aec3-111122223333"
ONLINE = "/providers/Microsoft.Management/managementGroups/online"
SCOPES = (
    fixed.MANAGEMENT_GROUP,
    ONLINE,
    SECOND,
    f"{SECOND}/resourceGroups/Web",
    fixed.RESOURCE_GROUP,
    fixed.WEB_APP,
)
AZURE_ROLES = ("Reader", "Owner", "Restarter")
ENTRA_ROLES = ("Global Administrator", "Reports Reader", "Ticket Reader")
CONDITIONS = tuple(
    f"@Resource[Microsoft.Storage/storageAccounts:name] StringEquals '{each}'" for each in "ab"
)
RULES = (
    {"maximum_duration": "PT2H"},
    {"maximum_duration": "PT12H", "require_multifactor_authentication": False},
    {"require_multifactor_authentication": True, "required_conditional_access_authentication_context": ""},
    {"require_multifactor_authentication": False, "required_conditional_access_authentication_context": "c1"},
    {"require_approval": False},
)


class RandomAccess:
    def __init__(self, world, number, grants=34):
        self.world, self.random = world, Random(number)
        people, plain, assignable = ["ann", "ben", "cy", "dee", "eve"], ["P1", "P2", "P3", "P4"], ["A1", "A2"]
        describe(
            world,
            users=[f"{name}@example.com" for name in people],
            guests=[{"mail": "gus@partner.example", "display_name": "gus"}],
            service_principals=[{"display_name": "Payroll", "app_roles": ["Read", "Write"]}],
            groups=[
                *plain,
                *({"display_name": name, "assignable_to_role": True} for name in assignable),
                {"display_name": "Dynamic", "membership_rule": 'user.city -eq "Ulm"', "members": ["ann"]},
                {"display_name": "Synced", "synchronised": True, "members": ["ben"]},
            ],
            administrative_units=[
                {"display_name": "Europe", "id": (unit := "a0a0a0a0-0000-4000-8000-000000000001")}
            ],
            custom_roles=["Ticket Reader"],
            management_groups=[{"name": "online", "parent": "platform"}],
            subscriptions=[
                {
                    "display_name": "Shop",
                    "id": SECOND[15:],
                    "management_group": "online",
                    "resource_groups": ["Web"],
                }
            ],
            custom_azure_roles=["Restarter"],
        )
        self.unit = f"/administrativeUnits/{unit}"
        self.users = [id_of(world, name) for name in (*people, "gus")]
        self.plain, self.assignable, self.managed_elsewhere = (
            [id_of(world, name) for name in names] for names in (plain, assignable, ("Dynamic", "Synced"))
        )
        self.payroll = id_of(world, "Payroll")
        self.entries = []
        """The section and the entry of each grant that Azure accepted."""
        for _ in range(grants):
            with contextlib.suppress(TenantFileError):  # such as a group in a role-assignable one
                self._grant(self.target())
        self._edit_policies()
        if self.random.random() < 0.5:
            describe(world, deleted=[self.users.pop(2)])
        world.wait(600)

    @property
    def groups(self):
        return self.plain + self.assignable

    def target(self):
        choice = self.random.choice
        return choice(
            [
                *[{"member_of": choice(self.groups)}] * 6,
                {"owner_of": choice(self.groups)},
                *[{"azure_role": choice(AZURE_ROLES), "scope": choice(SCOPES)}] * 2,
                *[{"entra_role": choice(ENTRA_ROLES), "scope": choice(["/", "/", self.unit])}] * 2,
                {"app_role": choice(["Read", "Write"]), "scope": self.payroll},
            ]
        )

    def _grant(self, target):
        random, now = self.random, int(self.world.now)
        groups = self.assignable if "entra_role" in target else self.groups + self.managed_elsewhere
        principal = random.choice(groups if random.random() < 0.55 else [*self.users, seed.PORTAL_ID])
        entry = target | {"principal": principal}
        if "azure_role" in target and random.random() < 0.3:
            entry["condition"] = random.choice(CONDITIONS)
        section = "assignments" if "app_role" in target else random.choice(["assignments", "eligibilities"])
        if "app_role" not in target and (section == "eligibilities" or random.random() < 0.3):
            start = random.choice([0, 0, 0, 10, 25])
            entry |= {"end": iso(now + (start + random.choice([9, 20, 60])) * DAY)}
            entry |= {"start": iso(now + start * DAY)} if start else {}
        describe(self.world, **{section: [entry]})
        self.entries.append((section, entry))
        if section == "eligibilities" and principal in self.users and random.random() < 0.4:
            describe(self.world, activations=[target | {"principal": principal, "duration": "PT8H"}])

    def _edit_policies(self):
        targets = {
            tuple(
                (key, value)
                for key, value in entry.items()
                if key.endswith(("_of", "_role")) or (key == "scope" and "azure_role" in entry)
            )
            for section, entry in self.entries
            if section == "eligibilities"
        }
        for target in sorted(targets):
            rules = self.random.choice([None, {"approvers": [seed.ALICE_ID]}, *RULES])
            describe(self.world, policies=[dict(target) | {"activation_rules": rules}] if rules else [])
