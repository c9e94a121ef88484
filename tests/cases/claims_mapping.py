"""Claims mapping policies and their assignments."""

import json

from entra_sim import seed
from tests.cases.case import Case, arg
from tests.cases.random_values import Of
from tests.support.program import Ref, declare
from tests.support.truth.compare import without_marker
from tests.support.truth.graph import Entity
from tests.support.truth.reader import Reader


def definition(source):
    claim = {"Source": "user", "ID": source, "JwtClaimType": "name"}
    return json.dumps({"ClaimsMappingPolicy": {"Version": 1, "ClaimsSchema": [claim]}})


BY_NUMBER, BY_MAIL = definition("employeeid"), definition("mail")


class Policy(Entity):
    collection = "/v1.0/policies/claimsMappingPolicies"


POLICY = Case(
    "ClaimsMappingPolicy",
    Policy,
    [
        arg("display_name", "displayName", "Staff [number]", "Staff", decode=without_marker),
        arg("definitions", "definition", [BY_NUMBER], [BY_MAIL]),
    ],
    edit_as_dependency={"display_name": "Edited"},
    bad_values=[
        ({"definitions": []}, "at least 1"),
        ({"definitions": ["{'ClaimsMappingPolicy': {}}"]}, "json.dumps"),
        ({"definitions": ['{"Version": 1}']}, "must be an object such as"),
    ],
)


class Assignment(Reader):
    unchecked = ("service_principal_id",)

    @property
    def path(self):
        return f"/v1.0/servicePrincipals/{self.inputs['service_principal_id']}/claimsMappingPolicies"

    def raw(self):
        return {"holder": self.inputs["service_principal_id"], "policies": [*self.tenant.ids(self.path)]}

    def values(self):
        assigned = self.raw()["policies"]
        return {"claims_mapping_policy_id": ", ".join(assigned)} if assigned else None

    def facts(self):
        yield "claims mapping", self.inputs["service_principal_id"], "policy"

    def delete(self):
        self.tenant.write("DELETE", f"{self.path}/{self.inputs['claims_mapping_policy_id']}/$ref")


ASSIGNMENT = Case(
    "ServicePrincipalClaimsMappingPolicyAssignment",
    Assignment,
    [
        arg("service_principal_id", "holder", Ref("principal")),
        arg("claims_mapping_policy_id", "policies.0", Ref("policy"), Ref("other policy")),
    ],
    dependencies={
        "app": declare("Application", display_name="Billing", api={"mapped_claims_enabled": True}),
        "principal": declare("ServicePrincipal", client_id=Ref("app", "client_id")),
        "policy": declare("ClaimsMappingPolicy", display_name="Numbers", definitions=[BY_NUMBER]),
        "other policy": declare("ClaimsMappingPolicy", display_name="Addresses", definitions=[BY_MAIL]),
    },
    random={
        "service_principal_id": [seed.PORTAL_ID, Of("ServicePrincipal")],
        "claims_mapping_policy_id": [Of("ClaimsMappingPolicy")],
    },
    key=["service_principal_id"],
)

CASES = [POLICY, ASSIGNMENT]
