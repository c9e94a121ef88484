"""What a tenant file may say."""

from pydantic import Field, ValidationError

from entra_sim.tenant_file.reading import TenantFileError
from entra_sim.tenant_file.schema import azure, directory, grants
from entra_sim.tenant_file.schema.entry import Entry, Name
from entra_sim.tenant_file.schema.policies import Policy

_MAX_PROBLEMS = 10


class Description(Entry):
    domains: list[Name] = Field(default=[])
    users: list[directory.User] = Field(default=[])
    guests: list[directory.Guest] = Field(default=[])
    groups: list[directory.Group] = Field(default=[])
    service_principals: list[directory.ServicePrincipal] = Field(default=[])
    administrative_units: list[directory.AdministrativeUnit] = Field(default=[])
    custom_roles: list[directory.CustomRole] = Field(default=[])
    management_groups: list[azure.ManagementGroup] = Field(default=[])
    subscriptions: list[azure.Subscription] = Field(default=[])
    resources: list[azure.Resource] = Field(default=[])
    custom_azure_roles: list[azure.CustomAzureRole] = Field(default=[])
    policies: list[Policy] = Field(default=[])
    assignments: list[grants.Assignment] = Field(default=[])
    eligibilities: list[grants.Grant] = Field(default=[])
    activations: list[grants.Activation] = Field(default=[])
    deny_assignments: list[azure.DenyAssignment] = Field(default=[])
    deleted: list[Name] = Field(default=[])


def parse(document: object) -> Description:
    if document is None:
        raise TenantFileError(f"it is empty. List some of {', '.join(Description.model_fields)}.")
    try:
        return Description.model_validate(document)
    except ValidationError as error:
        problems = [_problem(each["loc"], each["type"], each["msg"]) for each in error.errors()]
    more = [f"and {len(problems) - _MAX_PROBLEMS} more."] if len(problems) > _MAX_PROBLEMS else []
    raise TenantFileError("\n  ".join(problems[:_MAX_PROBLEMS] + more))


def _problem(location: tuple[int | str, ...], error_type: str, message: str) -> str:
    place = ", ".join(f"entry {step + 1}" if isinstance(step, int) else step for step in location)
    advice = {
        "missing": "it is required. Add it",
        "list_type": "expected a list. Write it as [a, b]",
        "bool_parsing": "expected a yes or no. Write true or false",
        "string_type": "expected one value. Write a name, or give each value an entry of its own",
        "string_too_short": "it is empty. Fill it in or remove it",
    }
    return f"{place or 'at the top'}: {advice.get(error_type, message.removeprefix('Value error, '))}."
