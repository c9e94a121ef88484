"""Certificates of applications and service principals."""

from tests.cases.application_parts import APPLICATIONS, own
from tests.cases.case import Case, arg
from tests.cases.random_values import Of
from tests.cases.values import AN_APPLICATION, NOON, NOON_AND_FOUR
from tests.support.certificates import FIRST, SECOND
from tests.support.program import Ref, declare
from tests.support.truth import certificates

KEY_ID = "77777777-7777-4777-8777-777777777777"
A_PRINCIPAL = AN_APPLICATION | {"principal": declare("ServicePrincipal", client_id=Ref("app", "client_id"))}


def uploaded(kind, holder_input, holder, dependencies, holders):
    of_the_holder, starts = own(holder_input, holder), own("start_date", NOON)
    return Case(
        kind,
        getattr(certificates, kind),
        [
            of_the_holder,
            own("value", FIRST.pem),
            own("type", "AsymmetricX509Cert"),
            own("key_id", KEY_ID),
            starts,
            own("end_date", NOON_AND_FOUR),
        ],
        variants={
            "for ten days": [
                of_the_holder,
                own("value", FIRST.pem),
                starts,
                arg("end_date_relative", "end_date", "240h", shown=["2031-01-11T12:00:00Z"]),
            ],
            "in another encoding": [
                of_the_holder,
                own("value", FIRST.base64, FIRST.der.hex(), shown=[FIRST.pem] * 2),
                arg("encoding", "value", "base64", "hex", shown=[FIRST.pem] * 2),
            ],
        },
        dependencies=dependencies,
        inputs={holder_input: holder, "value": FIRST.pem},
        edit={"value": SECOND.pem},
        always_set=["encoding"],
        never_empty=["encoding", "type"],
        conflicts=[
            ({"end_date": NOON, "end_date_relative": "P1D"}, "exclude each other"),
            ({"start_date": NOON_AND_FOUR, "end_date": NOON}, "must be after"),
            ({"value": FIRST.pem, "encoding": "hex"}, 'set encoding="pem"'),
            ({"value": FIRST.pem, "start_date": "2024-12-31T23:59:59Z"}, "start_date is outside"),
            ({"value": FIRST.pem, "end_date": "2045-01-01T00:00:01Z"}, "2025-01-01T00:00:00Z to 2045-01-01"),
            ({"value": FIRST.pem, "end_date_relative": "P7306D"}, "reaches beyond"),
        ],
        bad_values=[({"value": FIRST.pem + SECOND.pem}, "2 certificates"), ({"type": "Symmetric"}, "X509")],
        random={holder_input: holders, "value": [FIRST.pem, SECOND.pem], "end_date": [None, None, NOON]},
    )


SIGNING = Case(
    "ServicePrincipalTokenSigningCertificate",
    certificates.ServicePrincipalTokenSigningCertificate,
    [
        own("service_principal_id", Ref("principal")),
        own("display_name", "CN=example.com, O=Example"),
        own("end_date", NOON),
    ],
    dependencies=A_PRINCIPAL,
    inputs={"service_principal_id": Ref("principal"), "display_name": "CN=example.com"},
    edit={"display_name": "CN=example.org"},
    bad_values=[
        ({"display_name": "example.com"}, "such as CN="),
        ({"display_name": "CN=" + "é" * 23}, "44 bytes"),
    ],
    random={"service_principal_id": [Of("ServicePrincipal")], "display_name": [None, "CN=a", "CN=b"]},
)

CASES = [
    uploaded("ApplicationCertificate", "application_id", Ref("app"), AN_APPLICATION, APPLICATIONS),
    uploaded(
        "ServicePrincipalCertificate",
        "service_principal_id",
        Ref("principal"),
        A_PRINCIPAL,
        [Of("ServicePrincipal")],
    ),
    SIGNING,
]
