"""The arguments of people, groups and their grants."""

import json

from entra_sim import seed
from tests.resources.arguments import Sheet, arg
from tests.support.portal import GLOBAL_READER
from tests.support.program import Ref
from tests.support.specimens import GROUP

ALICE, BOB, CAROL = seed.ALICE_ID, seed.BOB_ID, seed.CAROL_ID


def directory_object(collection, *relations):
    def read(world, outputs):
        path = f"/beta/{collection}/{outputs['id']}"
        return world.tenant.get(path) | {name: [*world.tenant.ids(f"{path}/{name}")] for name in relations}

    return read


def user(world, outputs):
    manager = world.tenant.get(f"/v1.0/users/{outputs['id']}/manager")
    return directory_object("users")(world, outputs) | {
        "manager": manager,
        "sent": sent(world, "passwordProfile"),
    }


def guest(world, outputs):
    (mail,) = world.sim.mails
    redirect = sent(world, "inviteRedirectUrl")
    return directory_object("users")(world, outputs) | {"letter": vars(mail), "redirect": redirect}


def sent(world, name):
    """The last value sent for a property that Graph takes and never shows."""
    bodies = (json.loads(request.content) for request in reversed(world.sent) if request.content)
    return next(body[name] for body in bodies if name in body)


def only_row(path, **options):
    def read(world, _outputs):
        (row,) = world.tenant.list(path, **options)
        return row

    return read


def membership(world, _outputs):
    (group,) = world.tenant.list(f"/v1.0/users/{BOB}/memberOf")
    return {"group": group["id"], "members": [*world.tenant.ids(f"/beta/groups/{group['id']}/members")]}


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

SHEETS = [
    Sheet(
        "Group",
        directory_object("groups", "owners", "members"),
        [
            arg("display_name", "displayName", "Operators", "Operations"),
            arg("description", "description", "Runs things", "", shown=("Runs things", None)),
            arg("mail_nickname", "mailNickname", "ops", "operations"),
            arg("assignable_to_role", "isAssignableToRole", True),
            arg("owners", "owners", [ALICE], [CAROL, seed.PORTAL_ID], readable=False),
            arg("members", "members", [BOB, ALICE], [BOB, seed.PORTAL_ID], readable=False),
        ],
    ),
    Sheet(
        "Group",
        directory_object("groups"),
        [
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
        variant="Microsoft 365, dynamic",
    ),
    Sheet(
        "Group",
        directory_object("groups"),
        [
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
        variant="from dynamic to static",
    ),
    Sheet(
        "GroupMember",
        membership,
        [arg("group_object_id", "group", Ref("group")), arg("member_object_id", "members.0", BOB)],
        GROUP,
    ),
    Sheet(
        "Invitation",
        guest,
        [
            *GUEST,
            *PROFILE,
            arg("user_display_name", "displayName", "Dana", "Dana (Partner)"),
            arg("user_type", "userType", "Member", "Guest"),
            arg("message.body", "letter.message", "Welcome & hello"),
            arg(
                "message.additional_recipients",
                "letter.cc",
                "boss@example.com",
                shown=[("boss@example.com",)],
            ),
        ],
    ),
    Sheet(
        "Invitation",
        guest,
        [*GUEST, arg("message.language", "letter.language", "fr-FR")],
        variant="in French",
    ),
    Sheet(
        "User",
        user,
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
    ),
    Sheet(
        "AppRoleAssignment",
        only_row(f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo"),
        [
            arg("app_role_id", "appRoleId", seed.PORTAL_ROLE_ID),
            arg("principal_object_id", "principalId", f"/users/{BOB.upper()}", shown=[BOB]),
            arg(
                "resource_object_id",
                "resourceId",
                f"/servicePrincipals/{seed.PORTAL_ID}",
                shown=[seed.PORTAL_ID],
            ),
        ],
    ),
    Sheet(
        "DirectoryRoleAssignment",
        only_row("/v1.0/roleManagement/directory/roleAssignments", filter=f"principalId eq '{BOB}'"),
        [
            arg("role_id", "roleDefinitionId", "Global Reader", shown=[GLOBAL_READER]),
            arg("principal_object_id", "principalId", BOB),
            arg("directory_scope_id", "directoryScopeId", f"/{seed.PORTAL_ID}"),
        ],
    ),
]
