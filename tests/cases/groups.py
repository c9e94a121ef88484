"""Groups and their members."""

from entra_provider.values.model import UNKNOWN
from entra_sim import seed
from tests.cases.case import Case, arg
from tests.cases.licenses import unassign
from tests.cases.random_values import GROUPS, OWNERS, PEOPLE, TEXTS, WORKLOADS, Of, Some
from tests.cases.values import A_GROUP, ALICE, BOB, CAROL, TOO_LONG_TO_SEARCH
from tests.support.program import Ref, declare
from tests.support.truth import directory

RULE = {"enabled": True, "rule": "user.city -eq 'Leeds'"}
UNITS = "administrative_unit_ids"
DYNAMIC = {"dynamic_membership": RULE, "types": ["DynamicMembership"]}


class Group(directory.Group):
    def get(self):
        """Only beta shows `writebackConfiguration`."""
        raw = super().get()
        on_beta = raw and self.tenant.get(f"/beta/groups/{self.id}")  # on a live tenant, either may lag
        return on_beta and on_beta | raw

    def units(self):
        return [*self.tenant.ids(f"{self.path}/memberOf/microsoft.graph.administrativeUnit", select="id")]

    def raw(self):
        return super().raw() | {"units": self.units()}

    def computed(self, raw):
        return {UNITS: self.among(UNITS, self.units())} if UNITS in self.inputs else {}

    @classmethod
    def declared_links(cls, inputs, own_id):
        in_units = [("administrativeUnitMembers", unit, own_id) for unit in inputs.get(UNITS, [])]
        return [*super().declared_links(inputs, own_id), *in_units]

    def delete(self):
        """Graph deletes no group that has a licence."""
        if licenses := self.tenant.get(self.path, select="assignedLicenses")["assignedLicenses"]:
            unassign(self.tenant, self.path, *(each["skuId"] for each in licenses))
        super().delete()


GROUP = Case(
    "Group",
    Group,
    [
        arg("display_name", "displayName", "Operators", "Operations"),
        arg("description", "description", "Runs things", "", shown=("Runs things", None)),
        arg("mail_nickname", "mailNickname", "ops", "operations"),
        arg("assignable_to_role", "isAssignableToRole", True, decode=bool),
        arg("owners", "owners", [ALICE], [CAROL, seed.PORTAL_ID], readable=False),
        arg("members", "members", [BOB, ALICE], [BOB, seed.PORTAL_ID], readable=False),
    ],
    variants={
        "Microsoft 365, dynamic": [
            arg("display_name", "displayName", "Sales"),
            arg("mail_enabled", "mailEnabled", True),
            arg("security_enabled", "securityEnabled", False, True),
            arg("types", "groupTypes", ["Unified", "DynamicMembership"]),
            arg(
                "dynamic_membership.enabled",
                "membershipRuleProcessingState",
                True,
                False,
                shown=("On", "Paused"),
            ),
            arg("dynamic_membership.rule", "membershipRule", 'user.city -eq "Leeds"', 'user.city -eq "Köln"'),
            arg("visibility", "visibility", "Private", "Public"),
            arg("theme", "theme", "Teal", "Red"),
            arg("behaviors", "resourceBehaviorOptions", ["WelcomeEmailDisabled"]),
            arg("provisioning_options", "resourceProvisioningOptions", ["Team"]),
        ],
        "written back": [
            arg("display_name", "displayName", "Sales"),
            arg("mail_enabled", "mailEnabled", True),
            arg("types", "groupTypes", ["Unified"]),
            arg("writeback_enabled", "writebackConfiguration.isEnabled", True, False, decode=bool),
            arg(
                "onpremises_group_type",
                "writebackConfiguration.onPremisesGroupType",
                "UniversalSecurityGroup",
                "UniversalDistributionGroup",
            ),
        ],
        "in units": [
            arg("display_name", "displayName", "Sales"),
            arg("administrative_unit_ids", "units", [Ref("north")], [Ref("south")], readable=False),
        ],
        "from dynamic to static": [
            arg("display_name", "displayName", "Converted"),
            arg("types", "groupTypes", ["DynamicMembership"], []),
            arg(
                "dynamic_membership",
                "membershipRuleProcessingState",
                {"enabled": True, "rule": 'user.city -eq "Leeds"'},
                None,
                shown=("On", "Paused"),
            ),
        ],
    },
    dependencies={name: declare("AdministrativeUnit", display_name=name) for name in ("north", "south")},
    inputs={"display_name": "Operators", "description": "Runs things", "owners": [ALICE], "members": [BOB]},
    edit={"display_name": "Operations", "owners": [CAROL], "members": [seed.PORTAL_ID]},
    more_permissions=["Application.Read.All", "Application.ReadWrite.All"],
    always_set=["display_name", "types", "dynamic_membership", "mail_enabled", "owners"],
    never_empty=[
        "display_name",
        "mail_nickname",
        "visibility",
        "types",
        "dynamic_membership.rule",
        "onpremises_group_type",
        UNITS,  # as with any list of links, an empty one leaves what the stack did not add
    ],
    removed_when_dropped=["administrative_unit_ids"],
    conflicts=[
        ({"dynamic_membership": RULE}, "needs both dynamic_membership and types"),
        ({"types": ["DynamicMembership"]}, "needs both dynamic_membership and types"),
        (DYNAMIC | {"members": [BOB]}, "remove members"),
        (DYNAMIC | {"members": None, "exclusive_members": True}, "remove exclusive_members"),
        (DYNAMIC | {"members": None, "assignable_to_role": True}, "cannot be dynamic"),
        ({"assignable_to_role": True, "security_enabled": False}, "must be security-enabled and"),
        ({"assignable_to_role": True, "visibility": "Public"}, "always Private"),
        ({"mail_enabled": True}, "with a mailbox only with both"),
        ({"types": ["Unified"]}, "with a mailbox only with both"),
        ({"security_enabled": False}, "security-enabled or mail-enabled"),
        ({"visibility": "HiddenMembership"}, 'need types=["Unified"]'),
        ({"theme": "Red"}, 'need types=["Unified"]'),
        ({"onpremises_group_type": "UniversalDistributionGroup"}, 'needs types=["Unified"]'),
        (TOO_LONG_TO_SEARCH, "cannot search"),
    ],
    bad_values=[
        ({"display_name": " "}, "display_name: is empty"),
        ({"display_name": "x" * 257}, "at most 256"),
        ({"display_name": None}, "display_name: is required"),
        ({"displayName": "x"}, "displayName: is not an argument"),
        ({"mail_nickname": "a b"}, "without spaces"),
        ({"members": [UNKNOWN, "bob@example.com"]}, "get_user"),
        ({"members": BOB}, "valid list"),
        ({"visibility": "private"}, "'Private'"),
    ],
    random={
        "display_name": ["Operators", "Auditors"],
        "description": TEXTS,
        "assignable_to_role": [None, False, True, True],
        "mail_nickname": [None, None, "ops", "operations"],
        "owners": OWNERS,
        "members": [None, [], Some(PEOPLE), Some(PEOPLE), Some(PEOPLE + WORKLOADS), Some(PEOPLE + WORKLOADS)],
        "administrative_unit_ids": [None, None, None, None, Some([Of("AdministrativeUnit")])],
        "writeback_enabled": [None, None, None, True, False],
        "exclusive_members": [None, False, True, True],
        "exclusive_owners": [None, None, True],
        "exclusive_eligibilities": [None, True],
    },
    presets=[
        {
            "existing_id": seed.APPROVERS_ID,
            "display_name": "Approvers",
            "owners": None,
            "assignable_to_role": None,
            "mail_nickname": None,
        }
    ],
    is_restorable=True,
)

MEMBER = Case(
    "GroupMember",
    directory.GroupMember,
    [arg("group_object_id", "id", Ref("group")), arg("member_object_id", "members.0", BOB)],
    dependencies=A_GROUP,
    edit={"member_object_id": seed.PORTAL_ID},
    more_permissions=["Application.ReadWrite.All"],
    random={"group_object_id": GROUPS, "member_object_id": PEOPLE + WORKLOADS},
    presets=[{"group_object_id": seed.APPROVERS_ID, "member_object_id": ALICE}],
)

CASES = [GROUP, MEMBER]
