"""Client secrets, and an application's federated credentials."""

from dataclasses import replace

from tests.cases.case import Case, arg
from tests.cases.random_values import SUBJECTS, TEXTS, Of
from tests.cases.values import AN_APPLICATION, GITHUB, NOON, NOON_AND_FOUR
from tests.support import truth
from tests.support.program import Ref, declare
from tests.support.truth import directory


def credential(collection):
    def read(world, _reader):
        (app,) = truth.named(world.tenant, "applications", "Billing")
        (row,) = app.get(collection) or world.tenant.list(f"/v1.0/applications/{app['id']}/{collection}")
        return row | {"application": app["id"], "label": (row.get("displayName") or "").rpartition(" [")[0]}

    return read


OF_THE_APP = arg("application_id", "application", Ref("app"))
STARTS = arg("start_date", "startDateTime", "2031-01-01T01:00:00+01:00", shown=["2031-01-01T00:00:00Z"])

PASSWORD = Case(
    "ApplicationPassword",
    directory.ApplicationPassword,
    [
        OF_THE_APP,
        STARTS,
        arg("display_name", "label", "CI [main]"),
        arg("end_date", "endDateTime", "2031-07-01T00:00:00Z"),
    ],
    variants={
        life: [
            OF_THE_APP,
            STARTS,
            arg("end_date_relative", "endDateTime", life, shown=["2031-01-11T00:00:00Z"]),
        ]
        for life in ("240h", "P10D")
    },
    dependencies=AN_APPLICATION,
    inputs={"application_id": Ref("app"), "display_name": "ci", "rotate_when_changed": {"quarter": "1"}},
    edit={"rotate_when_changed": {"quarter": "2"}},
    read=credential("passwordCredentials"),
    conflicts=[
        ({"end_date": NOON, "end_date_relative": "P1D"}, "exclude each other"),
        ({"start_date": NOON_AND_FOUR, "end_date": NOON}, "must be after"),
        ({"renew_within": "P1D", "end_date": NOON}, "no start_date or end_date"),
        ({"renew_within": "P46D", "end_date_relative": "P90D"}, "at most half"),
    ],
    bad_values=[({"end_date_relative": "0h"}, "a second"), ({"end_date_relative": "P1Y"}, "P365D")],
    random={
        "application_id": [Of("Application")],
        "display_name": ["ci"],
        "rotate_when_changed": [{"quarter": "1"}, {"quarter": "2"}],
        "renew_within": [None, None, "P30D"],
    },
)


class PrincipalPassword(directory.ApplicationPassword):
    holders, holder_input = "servicePrincipals", "service_principal_id"


def secret_of_principal(world, _reader):
    (principal,) = truth.named(world.tenant, "servicePrincipals", "Billing")
    (row,) = principal["passwordCredentials"]
    return row | {"principal": principal["id"], "label": row["displayName"].rpartition(" [")[0]}


def of_the_principal(arguments):
    return [arg("service_principal_id", "principal", Ref("principal")), *arguments[1:]]


def with_holder(inputs, holder):
    return {"service_principal_id": holder} | {k: v for k, v in inputs.items() if k != "application_id"}


PRINCIPAL_PASSWORD = replace(
    PASSWORD,
    kind="ServicePrincipalPassword",
    reader=PrincipalPassword,
    arguments=of_the_principal(PASSWORD.arguments),
    variants={"P10D": of_the_principal(PASSWORD.variants["P10D"])},
    dependencies=AN_APPLICATION
    | {"principal": declare("ServicePrincipal", client_id=Ref("app", "client_id"))},
    inputs=with_holder(PASSWORD.inputs, Ref("principal")),
    read=secret_of_principal,
    random=with_holder(PASSWORD.random, [Of("ServicePrincipal")]),
)

FEDERATED = Case(
    "ApplicationFederatedIdentityCredential",
    directory.ApplicationFederatedIdentityCredential,
    [
        OF_THE_APP,
        arg("display_name", "name", "main"),
        arg("issuer", "issuer", GITHUB, "https://gitlab.example"),
        arg("subject", "subject", "repo:a/b:ref:refs/heads/a'b#c&d+é", "project_path:a/b"),
        arg("audiences", "audiences", ["api://one"], ["api://two"]),
        arg("description", "description", "Deploys", "", shown=("Deploys", None)),
    ],
    dependencies=AN_APPLICATION,
    read=credential("federatedIdentityCredentials"),
    always_set=["audiences"],
    never_empty=["audiences"],
    bad_values=[
        ({"display_name": "größe"}, "ASCII letters"),
        ({"audiences": ["a", "b"]}, "at most 1"),
        ({"subject": ""}, "at least 1"),
    ],
    random={
        "application_id": [Of("Application")],
        "display_name": ["main", "spare"],
        "issuer": [GITHUB],
        "subject": SUBJECTS,
        "description": TEXTS,
    },
    unique=[("application_id", "display_name"), ("application_id", "subject")],
)

CASES = [PASSWORD, PRINCIPAL_PASSWORD, FEDERATED]
