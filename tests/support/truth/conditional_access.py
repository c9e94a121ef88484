"""Readers for conditional access."""

import json

from tests.support.truth.compare import Snake, at, nested
from tests.support.truth.graph import Entity, Listed
from tests.support.truth.reader import BY_HAND

ROOT = "/v1.0/identity/conditionalAccess"
POLICIES, LOCATIONS = f"{ROOT}/policies", f"{ROOT}/namedLocations"
CONTEXTS = f"{ROOT}/authenticationContextClassReferences"
STRENGTHS = "/v1.0/policies/authenticationStrengthPolicies"
EVERY_POLICY = POLICIES.replace("v1.0", "beta")
STRANGER = "5742a19e-0000-4000-8000-000000000001"

_OFF = (None, False, [], "", "timeBased", "primaryAndSecondaryAuthentication")


def is_named_by_a_policy(tenant, object_id):
    """Then not even a person can delete it."""
    return f'"{object_id}"' in json.dumps(tenant.list(EVERY_POLICY))


class Policy(Entity):
    collection = POLICIES

    def values(self):
        """A block that has more in Azure than in the inputs reads as a sentence, which no input equals."""
        if (raw := self.get()) is None:
            return None
        shown = {each.name: each.true_value(raw) for each in self.arguments}
        extra = [name for name, value in shown.items() if value not in _OFF and at(self.inputs, name) is None]
        values = nested(shown) | {"existing_id": raw["id"]}
        return Snake(values | ({"conditions": f"one that also has {extra}"} if extra else {}))

    def facts(self):
        yield "conditionalAccessPolicies", self.id

    def tamper(self):
        """Adds an exclusion, whether or not the program mentions that list."""
        excluded = [*self.get()["conditions"]["users"]["excludeUsers"], STRANGER]
        return self.patch({"displayName": BY_HAND, "conditions": {"users": {"excludeUsers": excluded}}})


class Referable(Entity):
    can_filter = False

    def delete(self):
        return not is_named_by_a_policy(self.tenant, self.id) and super().delete()


class Strength(Referable):
    collection = STRENGTHS

    def tamper(self):
        combinations = [*self.get()["allowedCombinations"], "email"]
        self.tenant.write(
            "POST", f"{self.path}/updateAllowedCombinations", {"allowedCombinations": combinations}
        )


class Context(Referable):
    collection = CONTEXTS

    def delete(self):
        if self.get() and not is_named_by_a_policy(self.tenant, self.id):
            self.patch({"isAvailable": False})
        return super().delete()


class Configuration(Listed):
    unchecked = ("authentication_strength_policy_id",)

    @property
    def strength_id(self):
        return self.inputs["authentication_strength_policy_id"]

    @property
    def path(self):
        return f"{ROOT}/authenticationStrength/policies/{self.strength_id}/combinationConfigurations"

    def row(self):
        strength = self.tenant.get(f"{STRENGTHS}/{self.strength_id}") or {"combinationConfigurations": []}
        combinations = set(self.inputs.get("applies_to_combinations", ["fido2"]))
        rows = strength["combinationConfigurations"]
        return next((row for row in rows if set(row["appliesToCombinations"]) == combinations), None)

    def raw(self):
        return self.row() | {"strength": self.strength_id}

    def values(self):
        return self.row() and Snake({each.name: each.true_value(self.raw()) for each in self.arguments})

    def facts(self):
        yield "restriction", self.strength_id, *sorted(self.inputs.get("applies_to_combinations", ["fido2"]))

    def tamper(self):
        row = self.row()
        name = next(
            each for each in self.arguments if each.name.startswith("allowed") and each.name in self.inputs
        )
        wider = {name.path: [*row[name.path], STRANGER if "AAGUID" in name.path else "0123"]}
        self.tenant.write(
            "PATCH",
            f"{self.path}/{row['id']}",
            {key: row[key] for key in ("@odata.type", "appliesToCombinations")} | wider,
        )
