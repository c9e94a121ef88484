"""What members and guests have in common."""

from typing import Annotated

from entra_provider.azure.spelling import Caseless
from entra_provider.azure.transport import Json
from entra_provider.resources.fields import at_most, matching
from entra_provider.values.compare import at
from entra_provider.values.model import Model

MARKER = ("onPremisesExtensionAttributes", "extensionAttribute15")
"""Users have no tags. Despite its name, this attribute is writable for a user who lives only in the cloud."""

Short = Annotated[str, at_most(64)]
Long = Annotated[str, at_most(128)]
Country = Annotated[str, matching("[A-Za-z]{2}", "a two-letter country code", Caseless)]
Language = Annotated[str, matching(r"|[A-Za-z]{2,3}(-\w+)*", "a tag such as en-US", Caseless)]


def marker_of(user: Json) -> str | None:
    marker: str | None = at(user, MARKER)
    return marker


def marked(marker: str) -> Json:
    return {MARKER[0]: {MARKER[1]: marker}}


class Profile(Model):
    given_name: Short | None = None
    """First name. An empty text clears this, and any other profile field but `usage_location`."""
    surname: Short | None = None
    """Family name."""
    company_name: Short | None = None
    """The employer."""
    department: Short | None = None
    """The department."""
    job_title: Long | None = None
    """The job title."""
    employee_id: Annotated[str, at_most(16)] | None = None
    """The number that the employer uses for the person."""
    employee_type: Short | None = None
    """Such as `Employee` or `Contractor`."""
    office_location: Long | None = None
    """The office."""
    street_address: Annotated[str, at_most(1024)] | None = None
    """The street address of the place of work."""
    city: Long | None = None
    """Its city."""
    state: Long | None = None
    """Its state or province."""
    postal_code: Annotated[str, at_most(40)] | None = None
    """Its postal code."""
    country: Long | None = None
    """Its country or region."""
    mobile_phone: Short | None = None
    """A mobile number."""
    usage_location: Country | None = None
    """A two-letter country code, which licences need."""
    preferred_language: Language | None = None
    """A language tag such as `en-US`."""
