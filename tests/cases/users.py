"""Guests and users."""

import json

from entra_sim import seed
from tests.cases.case import Case, arg
from tests.cases.random_values import OLD_GUEST, TEXTS
from tests.cases.values import ALICE, BOB
from tests.support.truth import directory


def with_password(world, reader):
    return reader.raw() | {"sent": sent(world, "passwordProfile")}


def with_mail(world, reader):
    (mail,) = world.sim.mails
    return reader.raw() | {"mail_sent": vars(mail), "redirect": sent(world, "inviteRedirectUrl")}


def sent(world, name):
    """The last value sent for a property that Graph takes and never shows."""
    bodies = (json.loads(request.content) for request in reversed(world.sent) if request.content)
    return next(body[name] for body in bodies if name in body)


PROFILE = [
    arg("given_name", "givenName", "Zoë", "Ζωή"),
    arg("surname", "surname", "O'Brien", "山田"),
    arg("company_name", "companyName", "R&D Ltd", "", shown=("R&D Ltd", None)),
    arg("department", "department", "Finance", "Audit"),
    arg("job_title", "jobTitle", "Clerk", "C# lead"),
    arg("employee_id", "employeeId", "0017", "0018"),
    arg("employee_type", "employeeType", "Employee", "Contractor"),
    arg("office_location", "officeLocation", "2.14", "3.01"),
    arg("street_address", "streetAddress", "1 High St", "2 Low Rd"),
    arg("city", "city", "Leeds", "Köln"),
    arg("state", "state", "Yorkshire", "NRW"),
    arg("postal_code", "postalCode", "LS1", "50667"),
    arg("country", "country", "England", "Germany"),
    arg("mobile_phone", "mobilePhone", "+44 7700 900001", "+49 151 0001"),
    arg("usage_location", "usageLocation", "GB", "DE"),
    arg("preferred_language", "preferredLanguage", "en-GB", "de-DE"),
]
GUEST = [
    arg("user_email_address", "mail", "dana@partner.example"),
    arg("redirect_url", "redirect", "https://example.com/in?a=1&b=2#top"),
]
NO_EXPIRY, WEAK = "DisablePasswordExpiration", "DisableStrongPassword"

INVITATION = Case(
    "Invitation",
    directory.Guest,
    [
        *GUEST,
        *PROFILE,
        arg("user_display_name", "displayName", "Dana", "Dana (Partner)"),
        arg("user_type", "userType", "Member", "Guest"),
        arg("message.body", "mail_sent.message", "Welcome & hello"),
        arg(
            "message.additional_recipients", "mail_sent.cc", "boss@example.com", shown=[("boss@example.com",)]
        ),
    ],
    variants={"in French": [*GUEST, arg("message.language", "mail_sent.language", "fr-FR")]},
    inputs={
        "user_email_address": "dana@partner.example",
        "redirect_url": "https://portal.example.com",
        "message": {"body": "Welcome"},
        "company_name": "Partner",
    },
    edit={"user_display_name": "Dana", "company_name": "Partner Ltd"},
    read=with_mail,
    never_empty=["user_display_name", "user_type", "usage_location"],
    conflicts=[({"message": {"body": "Hello", "language": "fr-FR"}}, "body and language exclude")],
    bad_values=[
        ({"user_email_address": "Dana <dana@partner.example>"}, "not an address"),
        ({"user_email_address": f"{'d' * 120}@partner.example"}, "Graph can search for"),
        ({"redirect_url": "example.com"}, "not a URL"),
        ({"usage_location": "GBR"}, "two-letter"),
        ({"preferred_language": "English (UK)"}, "en-US"),
    ],
    random={
        "user_email_address": ["dana@partner.example", "eli@partner.example", OLD_GUEST],
        "redirect_url": ["https://portal.example.com"],
        "message": [{"body": "Welcome"}],
        "company_name": TEXTS,
    },
    key=["user_email_address"],
)

USER = Case(
    "User",
    directory.User,
    [
        *PROFILE,
        arg("user_principal_name", "userPrincipalName", "o'neil#1@example.com", "erin@example.com"),
        arg("display_name", "displayName", "Erin", "Erin E."),
        arg("password", "sent.password", "correct-Horse-1", "battery-Staple-2", readable=False),
        arg("force_password_change", "sent.forceChangePasswordNextSignIn", True, False, readable=False),
        arg("disable_password_expiration", "passwordPolicies", True, False, shown=(NO_EXPIRY, WEAK)),
        arg("disable_strong_password", "passwordPolicies", False, True, shown=(NO_EXPIRY, WEAK)),
        arg("account_enabled", "accountEnabled", False, True),
        arg("mail", "mail", "erin+a@example.com", "erin.e@example.com"),
        arg("mail_nickname", "mailNickname", "erin", "erin2"),
        arg("other_mails", "otherMails", ["e@home.example", "e@old.example"], []),
        arg("business_phones", "businessPhones", ["+44 113 496 0001"], ["+49 221 0001"]),
        arg("fax_number", "faxNumber", "1", "2"),
        arg("cost_center", "employeeOrgData.costCenter", "C1", "C2"),
        arg("division", "employeeOrgData.division", "North", "West"),
        arg("employee_hire_date", "employeeHireDate", "2020-01-06T09:00:00Z", "2021-01-04T09:00:00Z"),
        arg("age_group", "ageGroup", "Minor", "Adult"),
        arg("consent_provided_for_minor", "consentProvidedForMinor", "Granted", "NotRequired"),
        arg("onpremises_immutable_id", "onPremisesImmutableId", "abc", "def"),
        arg("manager_id", "manager.id", ALICE, BOB),
    ],
    inputs={
        "user_principal_name": f"erin@{seed.DOMAIN}",
        "display_name": "Erin",
        "password": "correct-Horse-1",
        "department": "Finance",
        "manager_id": ALICE,
    },
    edit={"password": "battery-Staple-2", "department": "Audit", "disable_password_expiration": True},
    more_permissions=["User-PasswordProfile.ReadWrite.All", "User Administrator"],
    read=with_password,
    always_set=["password"],
    edit_as_dependency={"department": "Edited"},
    never_empty=["password", "mail", "mail_nickname", "usage_location"],
    conflicts=[
        ({"password": None}, "password is required"),
        ({"password": None, "existing_id": BOB, "force_password_change": True}, "password is required"),
    ],
    bad_values=[
        ({"user_principal_name": "erin+a@example.com"}, "not a sign-in name"),
        ({"user_principal_name": "zoë@example.com"}, "not a sign-in name"),
        ({"employee_id": "1" * 17}, "at most 16"),
        ({"business_phones": ["1", "2"]}, "at most 1"),
        ({"employee_hire_date": "2020-01-06"}, "with an offset"),
    ],
    random={
        "user_principal_name": [f"{name}@{seed.DOMAIN}" for name in ("erin", "finn", "gus")],
        "display_name": ["Erin", "Finn"],
        "password": ["correct-Horse-1", "battery-Staple-2"],
        "department": TEXTS,
        "manager_id": [None, "", ALICE, BOB],
    },
    unique=[("user_principal_name",)],
    deleted_first_with="user_principal_name",
    is_restorable=True,
)

CASES = [INVITATION, USER]
