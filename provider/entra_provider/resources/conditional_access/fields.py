"""The types of inputs that conditional access has of its own."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, model_validator

from entra_provider.azure import ids
from entra_provider.azure.spelling import Caseless, Spelled
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.resources.fields import matching
from entra_provider.values.model import UNKNOWN, Model

ALL, NONE, GUESTS, ALL_TRUSTED = "All", "None", "GuestsOrExternalUsers", "AllTrusted"
ADMIN_PORTALS, OWN_SERVICE_PRINCIPALS = "MicrosoftAdminPortals", "ServicePrincipalsInMyTenant"
APPLICATION_KEYWORDS = (ALL, NONE, "Office365", ADMIN_PORTALS)

ContextId = Annotated[str, matching(r"c[1-9]\d?", "an authentication context from c1 to c99")]


@dataclass(frozen=True)
class HoldsIds:
    """On a list of ids, among which there may be keywords such as `All`."""


def id_or(*keywords: str, or_any_word: bool = False) -> AfterValidator:
    """`or_any_word` is for a list to which Microsoft goes on adding keywords."""

    def check(text: str) -> Caseless:
        if Caseless(text) in keywords:
            return Caseless(keywords[keywords.index(Caseless(text))])
        try:
            return Caseless(ids.object_id(text))
        except ValueError:
            if or_any_word and re.fullmatch("[A-Z][A-Za-z0-9]+", text):
                return Caseless(text)
            others = f", nor one of {', '.join(keywords)}" if keywords else ""
            raise ValueError(
                f"'{text}' is not an id such as 00000000-1111-2222-3333-444444444444{others}. "
                "Use a resource's output, or a look-up such as get_group or get_directory_role"
            ) from None

    return AfterValidator(check)


Ids = Annotated[list[Annotated[str, id_or()]] | None, HoldsIds()]


class Flags(Spelled):
    """Graph joins some sets with commas, in its own order, with or without spaces."""

    @staticmethod
    def meaning(text: str) -> tuple[str, ...]:
        return tuple(sorted(set(split(text.lower()))))


def split(text: str | None) -> list[str]:
    return [word.strip() for word in (text or "").split(",") if word.strip()]


class Judged(Model):
    """A preview usually drops the unknown items of a list. Here that would pass for a missing exclusion."""

    @model_validator(mode="before")
    @classmethod
    def _keep_unknown_items(cls, values: Any) -> Any:
        def kept(name: str, value: Any) -> Any:
            if not (isinstance(value, list) and any(item is UNKNOWN for item in value)):
                return value
            if name in cls.annotated(HoldsIds):
                return [NOT_KNOWN_ID if item is UNKNOWN else item for item in value]
            return UNKNOWN

        return {name: kept(name, value) for name, value in values.items()} if type(values) is dict else values
