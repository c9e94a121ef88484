"""An application's client secrets and federated credentials."""

from tests.cases.case import Case, arg
from tests.cases.random_values import SUBJECTS, TEXTS, Of
from tests.cases.values import AN_APPLICATION, GITHUB, NOON, NOON_AND_FOUR
from tests.support import truth
from tests.support.program import Ref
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
    ],
    bad_values=[({"end_date_relative": "0h"}, "a second"), ({"end_date_relative": "P1Y"}, "P365D")],
    random={
        "application_id": [Of("Application")],
        "display_name": ["ci"],
        "rotate_when_changed": [{"quarter": "1"}, {"quarter": "2"}],
    },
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

CASES = [PASSWORD, FEDERATED]
