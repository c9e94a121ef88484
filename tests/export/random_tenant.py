"""A random tenant with a history, and an account of the access that its export must declare."""

import contextlib
from random import Random
from typing import NamedTuple

from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.arm.builtin_roles import GUIDS
from entra_sim.core.times import iso
from entra_sim.directory import role_definitions
from entra_sim.directory.roles import TEMPLATE_IDS
from entra_sim.tenant_file import TenantFileError
from tests.export.harness import UNIT_SCOPE, describe
from tests.export.random_objects import Objects
from tests.support import by_hand
from tests.support.times import DAY

GLOBAL_ADMINISTRATOR = TEMPLATE_IDS["Global Administrator"]
SECOND = "/subscriptions/0b1f6471-1bf0-4dda-aec3-111122223333"
RESOURCE_GROUPS = (fixed.RESOURCE_GROUP, f"{SECOND}/resourceGroups/Daten(ü)")
SCOPES = (
    fixed.MANAGEMENT_GROUP,
    fixed.SUBSCRIPTION,
    SECOND,
    *RESOURCE_GROUPS,
    fixed.WEB_APP,
    fixed.EXISTING_IDENTITY,
)
CONDITION = (
    "@Resource[Microsoft.Storage/storageAccounts/blobServices/containers:name] StringEquals 'a \"b\"\n'"
)
HISTORIES = ("standing",) * 4 + (
    "eligible",
    "permanently eligible",
    "activated",
    "for a time",
    "later",
    "ending",
)
POLICY_EDITS = (
    {"activation_rules": {"maximum_duration": "PT90M", "require_ticket_info": True}},
    {
        "activation_rules": {
            "require_multifactor_authentication": False,
            "required_conditional_access_authentication_context": "c7",
        }
    },
    {"eligible_assignment_rules": {"expiration_required": True, "expire_after": "P15D"}},
    {"active_assignment_rules": {"require_justification": False, "require_ticket_info": True}},
    {
        "notification_rules": {
            "active_assignments": {
                "admin_notifications": {"additional_recipients": ["b@example.com", "A@example.com"]}
            }
        }
    },
)


class Grant(NamedTuple):
    scope: str
    role: str
    principal: str
    is_eligibility: bool = False
    start: str | None = None
    end: str | None = None
    condition: str | None = None

    @property
    def is_standing(self):
        return not (self.is_eligibility or self.start or self.end)


class RandomTenant:
    def __init__(self, world, number):
        self.world, self.random = world, Random(number)
        self.objects = Objects(world, self.random)
        self.grants = {Grant(seed.APPROVERS_ID, "member", seed.ALICE_ID)}
        self.grants |= {
            Grant(scope.lower(), GUIDS["Owner"], seed.DEPLOYER_ID) for scope in fixed.DEPLOYER_ASSIGNMENTS
        }
        self.policies = set()
        """The scope and role of each that was edited."""
        self.activations = set()
        self._add_scopes_and_roles()
        self.objects.populate(RESOURCE_GROUPS)
        targets = [self.random.choice([self._group, self._entra_role, self._azure_role])() for _ in range(22)]
        for target in targets:
            with contextlib.suppress(TenantFileError):  # such as a role for a group that cannot have one
                self._grant(*target)
        for _ in range(3):
            with contextlib.suppress(TenantFileError):
                self._app_role()
        for target in self.random.sample(targets, 3):
            self._edit_policy(*target)
        self._delete(self.random.choice(self.objects.users))
        self.grants = {each for each in self.grants if self._is_exported(each.scope)}
        self.policies = {each for each in self.policies if self._is_exported(each[0])}
        world.wait(600)

    @property
    def protected(self):
        callers = {seed.DEPLOYER_ID}
        for _ in self.objects.groups:
            callers |= {
                each
                for each in self.objects.groups
                if callers & self.world.tenant.ids(f"/beta/groups/{each}/members")
            }
        standing = {each for each in self.grants if each.is_standing}
        administrators = {each for each in standing if each.role == GLOBAL_ADMINISTRATOR}
        holders = {each.principal for each in administrators}
        members = {each for each in standing if each.role == "member" and each.scope in holders}
        return administrators | members | {each for each in self.grants if each.principal in callers}

    def _add_scopes_and_roles(self):
        names = [
            self.random.choice(["Auditor", "auditor", "Global Reader", " padded ", "/x", "二\n"])
            for _ in range(2)
        ]
        with self.world.sim.arranging() as state:
            custom = [role_definitions.add_custom(state, {"displayName": name})["id"] for name in names]
        self._entra_roles = [
            GLOBAL_ADMINISTRATOR,
            GLOBAL_ADMINISTRATOR,
            TEMPLATE_IDS["Global Reader"],
            *custom,
        ]
        untidy = next(guid for name, guid in GUIDS.items() if name != name.strip())
        self._azure_roles = [GUIDS["Reader"], GUIDS["Owner"], untidy, self.objects.guid()]
        subscription = {"id": SECOND.rpartition("/")[2], "resource_groups": ["Daten(ü)"]}
        subscription["display_name"] = self.random.choice(["Simulated subscription", '1 "prod"', "本番"])
        role = {"display_name": 'Ops\' "own" role', "id": self._azure_roles[-1]}
        describe(self.world, subscriptions=[subscription], custom_azure_roles=[role])
        self.objects.entities.add(role["id"])  # the custom Entra roles have no actions, and so are left out

    def _group(self):
        governable = [
            each
            for each, sort in self.objects.groups.items()
            if sort not in ("dynamic", "synchronised", "distribution")
        ]
        group, role = self.random.choice(governable), self.random.choice(["member", "member", "owner"])
        return {f"{role}_of": group}, group, role

    def _entra_role(self):
        role, scope = self.random.choice(self._entra_roles), "/"
        if role != GLOBAL_ADMINISTRATOR and self.random.random() < 0.4:
            scope = self.random.choice([UNIT_SCOPE + self.objects.units[0], f"/{seed.PORTAL_ID}"])
        return {"entra_role": role, "scope": scope}, scope, role

    def _azure_role(self):
        role, scope = self.random.choice(self._azure_roles), self.random.choice(SCOPES)
        return {"azure_role": role, "scope": scope}, scope, role

    def _principal(self):
        objects = self.objects
        return self.random.choice(
            [*objects.users, *objects.groups, *objects.service_principals, *objects.identities]
        )

    def _grant(self, target, scope, role):
        history, now = self.random.choice(HISTORIES), int(self.world.now)
        principal = self.random.choice(self.objects.users) if history == "activated" else self._principal()
        condition = CONDITION if "azure_role" in target and self.random.random() < 0.3 else None
        start = iso(now + 3 * DAY) if history == "later" else None
        end = {"standing": None, "permanently eligible": None, "ending": iso(now + 1200)}.get(
            history, iso(now + 9 * DAY)
        )
        is_eligibility = (
            "eligible" in history or history == "activated" or (bool(start) and self.random.random() < 0.5)
        )
        if history == "permanently eligible" and "entra_role" not in target:
            self._set_policy(
                target, scope, role, {"eligible_assignment_rules": {"expiration_required": False}}
            )
        entry = target | {"principal": principal, "start": start, "end": end, "condition": condition}
        if not is_eligibility and any(
            each[:4] == (scope.lower(), role, principal, False) for each in self.grants
        ):
            return  # a standing grant can be made beside a future one, and then only one of them is exported
        describe(self.world, **{"eligibilities" if is_eligibility else "assignments": [entry]})
        if history != "ending":
            self.grants.add(Grant(scope.lower(), role, principal, is_eligibility, start, end, condition))
        if history == "activated":
            describe(self.world, activations=[target | {"principal": principal, "duration": "PT8H"}])
            self.activations.add((scope.lower(), role, principal))

    def _app_role(self):
        (api, role), principal = self.random.choice(self.objects.app_roles), self._principal()
        describe(self.world, assignments=[{"principal": principal, "app_role": role, "scope": api}])
        self.grants.add(Grant(api, role, principal))

    def _edit_policy(self, target, scope, role):
        approvers = {
            "activation_rules": {"approvers": [self.random.choice(self.objects.users), seed.APPROVERS_ID]}
        }
        is_read = scope not in (fixed.WEB_APP, fixed.EXISTING_IDENTITY)
        if is_read and not any(each[0] == scope.lower() and each[1] == role for each in self.policies):
            self._set_policy(target, scope, role, self.random.choice([*POLICY_EDITS, approvers]))

    def _set_policy(self, target, scope, role, settings):
        if "entra_role" in target:
            target, scope = {"entra_role": role}, "/"
        describe(self.world, policies=[target | settings])
        self.policies.add((scope.lower(), role))

    def _delete(self, user):
        by_hand.delete_user(self.world.tenant, user)
        self.grants = {each for each in self.grants if each.principal != user}
        resources = {fixed.WEB_APP.lower(), fixed.EXISTING_IDENTITY.lower()}
        self.unsure_policies = {each for each in self.policies if each[0] in resources}
        """Those of single resources, which are read only where PIM has a schedule."""

    def _is_exported(self, scope):
        return scope not in self.objects.groups or scope in self.objects.entities
