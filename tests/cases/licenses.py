"""The licences of users and groups."""

from entra_sim import seed
from entra_sim.directory.licenses import ENTRA_P2, OFFICE_E5, PRODUCTS
from tests.cases.case import Case, arg
from tests.cases.random_values import GROUPS
from tests.cases.values import A_GROUP
from tests.support.program import Ref, declare
from tests.support.truth.reader import Reader

SWAY, TEAMS, EXCHANGE = (
    PRODUCTS[OFFICE_E5].plans[name] for name in ("SWAY", "TEAMS1", "EXCHANGE_S_ENTERPRISE")
)


def assign(tenant, holder_path, sku, disabled=()):
    added = [{"skuId": sku, "disabledPlans": [*disabled]}]
    return tenant.write("POST", f"{holder_path}/assignLicense", {"addLicenses": added, "removeLicenses": []})


def unassign(tenant, holder_path, *skus):
    tenant.write("POST", f"{holder_path}/assignLicense", {"addLicenses": [], "removeLicenses": [*skus]})


class GroupLicense(Reader):
    holder, collection, listed_in = "group_object_id", "/v1.0/groups", "assignedLicenses"

    @property
    def unchecked(self):
        return (self.holder,)

    @property
    def path(self):
        return f"{self.collection}/{self.inputs[self.holder]}"

    def raw(self):
        holder = self.tenant.get(self.path, select=f"id,{self.listed_in}") or {}
        direct = (each for each in holder.get(self.listed_in, ()) if not each.get("assignedByGroup"))
        rows = (
            each | {"holder": holder["id"]}
            for each in direct
            if each["skuId"] == self.inputs["sku_id"].lower()
        )
        return next(rows, None)

    def values(self):
        raw = self.raw()
        return raw and {"sku_id": raw["skuId"], "disabled_plans": raw["disabledPlans"]}

    def facts(self):
        yield "licence", self.inputs[self.holder], self.inputs["sku_id"].lower()

    def tamper(self):
        return "disabled_plans" in self.inputs and assign(self.tenant, self.path, OFFICE_E5, [EXCHANGE])

    def delete(self):
        unassign(self.tenant, self.path, self.inputs["sku_id"])


class UserLicense(GroupLicense):
    holder, collection, listed_in = "user_object_id", "/v1.0/users", "licenseAssignmentStates"


def license_case(reader, dependencies, holders):
    (name,) = dependencies
    return Case(
        reader.__name__,
        reader,
        [
            arg(reader.holder, "holder", Ref(name)),
            arg("sku_id", "skuId", OFFICE_E5.upper(), shown=[OFFICE_E5]),
            arg("disabled_plans", "disabledPlans", [SWAY], [TEAMS, SWAY]),
        ],
        dependencies=dependencies,
        bad_values=[
            ({"sku_id": "ENTERPRISEPREMIUM"}, "sku_id: 'ENTERPRISEPREMIUM' is not a GUID"),
            ({"disabled_plans": ["SWAY"]}, "subscribedSkus has the ids"),
        ],
        random={
            reader.holder: holders,
            "sku_id": [OFFICE_E5],
            "disabled_plans": [None, [], [SWAY], [SWAY, TEAMS]],
        },
        key=[reader.holder, "sku_id"],
        live={"inputs": {reader.holder: Ref(name), "sku_id": ENTRA_P2}, "edit": {"disabled_plans": []}},
        live_variables={ENTRA_P2: "ENTRA_LIVE_SKU"},
    )


A_LICENSEE = {
    "licensee": declare(
        "User",
        user_principal_name="lena@example.com",
        display_name="Lena",
        password="Initial-Passw0rd",
        usage_location="DE",
    )
}

CASES = [
    license_case(GroupLicense, A_GROUP, GROUPS),
    license_case(UserLicense, A_LICENSEE, [seed.ALICE_ID, seed.BOB_ID]),
]
