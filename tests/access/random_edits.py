"""Random programs that give access in a `RandomAccess` tenant, and random edits of them."""

from entra_sim import seed
from entra_sim.core.times import iso
from tests.access.random_access import CONDITIONS, RULES
from tests.support.program import Ref, declare, renamed
from tests.support.times import DAY

APPROVAL = {"require_approval": True, "approval_stage": {"primary_approvers": [{"object_id": seed.ALICE_ID}]}}


class Editor:
    """It does not know what Azure refuses, so the test drops each resource that the plan or the run objects to."""

    def __init__(self, tenant):
        self.tenant, self.random, self.program = tenant, tenant.random, {}
        self._made = 0

    def edit(self, times):
        for _ in range(times):
            steps = [self._add_grant] * 4 + [self._add_entity, self._add_policy, self._take_over]
            self.random.choice(
                steps + [self._remove, self._change, self._change, self._rename] * bool(self.program)
            )()

    def drop(self, name):
        self.program.pop(name, None)
        for other in [each for each, declared in self.program.items() if name in declared.dependencies]:
            self.drop(other)

    def _add(self, kind, **inputs):
        self._made += 1
        self.program[f"r{self._made}"] = declare(kind, **inputs).edited()

    def _ours(self, *kinds, output="id", **having):
        chosen = ((name, each) for name, each in self.program.items() if each.kind in kinds)
        return [Ref(name, output) for name, each in chosen if having.items() <= each.inputs.items()]

    def _people(self):
        return (
            self.tenant.users
            + self._ours("Invitation") * 2
            + self._ours("UserAssignedIdentity", output="principal_id")
        )

    def _add_entity(self):
        members, number = self.random.sample(self.tenant.users, 2), self._made
        self.random.choice(
            [
                lambda: self._add("Group", display_name=f"N{number}", members=members),
                lambda: self._add(
                    "Group", display_name=f"N{number}", assignable_to_role=True, owners=members[:1]
                ),
                lambda: self._add(
                    "Invitation",
                    user_email_address=f"g{number}@partner.example",
                    redirect_url="https://example.com",
                ),
            ]
        )()

    def _take_over(self):
        group = self.random.choice(self.tenant.groups)
        if not self._ours("Group", existing_id=group):
            exclusive = self.random.choice(["exclusive_members", "exclusive_eligibilities"])
            self._add(
                "Group",
                existing_id=group,
                members=self.random.sample(self.tenant.users, 1),
                **{exclusive: True},
            )

    def _add_grant(self):
        random, tenant = self.random, self.tenant
        target, is_eligibility = tenant.target(), random.random() < 0.4
        groups = tenant.assignable + self._ours("Group", assignable_to_role=True)
        if "entra_role" not in target and not (
            target.get("member_of") in tenant.assignable and not is_eligibility
        ):
            groups = tenant.groups + self._ours("Group")
        principal = random.choice(
            groups if random.random() < 0.4 and "owner_of" not in target else self._people()
        )
        is_standing = not is_eligibility and random.random() < 0.6
        if tenant.entries and random.random() < 0.2:  # what somebody has made by hand
            section, target = random.choice(tenant.entries)
            principal, is_eligibility, is_standing = (
                target["principal"],
                section == "eligibilities",
                "end" not in target,
            )
        elif "member_of" in target and self._ours("Group") and random.random() < 0.4:
            target = {"member_of": random.choice(self._ours("Group"))}
        if "app_role" in target:
            roles = tenant.world.tenant.get(f"/v1.0/servicePrincipals/{tenant.payroll}")["appRoles"]
            role = next(each["id"] for each in roles if each["value"] == target["app_role"])
            self._add(
                "AppRoleAssignment",
                app_role_id=role,
                principal_object_id=principal,
                resource_object_id=tenant.payroll,
            )
        elif is_standing and "owner_of" not in target:
            self._add_standing(target, principal)
        else:
            self._add_schedule(target, principal, is_eligibility)

    def _add_standing(self, target, principal):
        if "member_of" in target:
            self._add("GroupMember", group_object_id=target["member_of"], member_object_id=principal)
        elif "entra_role" in target:
            role = {"role_id": target["entra_role"], "directory_scope_id": target["scope"]}
            self._add("DirectoryRoleAssignment", principal_object_id=principal, **role)
        else:
            role = {"role_definition_name": target["azure_role"], "scope": target["scope"]}
            self._add("RoleAssignment", principal_id=principal, condition=self._condition(), **role)

    def _add_schedule(self, target, principal, is_eligibility):
        common, level = (
            {"principal_id": principal, "justification": "Asked for"},
            "Eligibility" if is_eligibility else "Assignment",
        )
        if "azure_role" in target:
            kind = "PimEligibleRoleAssignment" if is_eligibility else "PimActiveRoleAssignment"
            inputs = {
                "role_definition_id": target["azure_role"],
                "scope": target["scope"],
                "condition": self._condition(),
            }
        elif "entra_role" in target:
            kind = f"DirectoryRole{level}Schedule"
            inputs = {"role_definition_id": target["entra_role"], "directory_scope_id": target["scope"]}
        else:
            kind, role = (
                f"PrivilegedAccessGroup{level}Schedule",
                "member" if "member_of" in target else "owner",
            )
            inputs = {"group_id": target[f"{role}_of"], "assignment_type": role}
        self._add(kind, **common, **inputs, **self._term(kind))

    def _condition(self):
        return self.random.choice([None, None, "", *CONDITIONS])

    def _term(self, kind):
        days = self.random.choice([5, 14, 40, 90])
        start = iso(int(self.tenant.world.now) + 3 * DAY) if self.random.random() < 0.15 else None
        if kind.startswith("Pim"):
            return {
                "schedule": {"expiration": {"duration_days": days}}
                | ({"start_date_time": start} if start else {})
            }
        return {"duration": f"P{days}D", "start_date": start}

    def _add_policy(self):
        eligible = [entry for section, entry in self.tenant.entries if section == "eligibilities"]
        target, rules = (
            self.random.choice(eligible or [self.tenant.target()]),
            self.random.choice([APPROVAL, *RULES]),
        )
        if "azure_role" in target:
            self._add(
                "PimRoleManagementPolicy",
                scope=target["scope"],
                role_definition_id=target["azure_role"],
                activation_rules=rules,
            )
        elif "entra_role" in target:
            self._add("DirectoryRoleManagementPolicy", role_id=target["entra_role"], activation_rules=rules)
        elif "app_role" not in target:
            role = "member" if "member_of" in target else "owner"
            group = self.random.choice([target[f"{role}_of"]] * 2 + self._ours("Group")[:1])
            self._add("GroupRoleManagementPolicy", group_id=group, role_id=role, activation_rules=rules)

    def _remove(self):
        self.drop(self.random.choice(list(self.program)))

    def _rename(self):
        name = self.random.choice(list(self.program))
        self.program = renamed(self.program, name, f"{name}x", alias=False)

    def _change(self):
        name, declared = self.random.choice(list(self.program.items()))
        inputs = declared.inputs
        if "activation_rules" in inputs:
            changes = {"activation_rules": self.random.choice([APPROVAL, *RULES])}
        elif declared.kind == "Group":
            changes = {"members": self.random.sample(self.tenant.users, 2)}
        elif "scope" in inputs and self.random.random() < 0.6:
            changes = {"condition": self._condition()}
        elif "justification" in inputs:
            changes = self.random.choice([self._term(declared.kind), {"justification": "Asked for again"}])
        else:
            changes = {
                key: self.random.choice(self.tenant.users)
                for key in inputs
                if key.startswith(("principal", "member"))
            }
        self.program[name] = declared.edited(**changes)
