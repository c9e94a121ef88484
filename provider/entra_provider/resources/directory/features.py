"""The switches of the portal that Graph stores as tags of an application or a service principal."""

from typing import Annotated

from pydantic import Field

from entra_provider.azure.transport import Json
from entra_provider.converge.run import Run
from entra_provider.endpoints.codec import Derived
from entra_provider.values.model import Model, Values

TAGS = {
    "enterprise": "WindowsAzureActiveDirectoryIntegratedApp",
    "gallery": "WindowsAzureActiveDirectoryGalleryApplicationNonPrimaryV1",
    "custom_single_sign_on": "WindowsAzureActiveDirectoryCustomSingleSignOnApplication",
    "hide": "HideApp",
}


class FeatureTag(Model):
    enterprise: bool | None = None
    """List it under Enterprise applications."""
    gallery: bool | None = None
    """Treat it as an application from the gallery."""
    custom_single_sign_on: bool | None = None
    """Treat it as a custom SAML application."""
    hide: bool | None = None
    """Hide it from My Apps."""


class Feature(Model):
    enterprise_application: bool | None = None
    """List it under Enterprise applications."""
    gallery_application: bool | None = None
    """Treat it as an application from the gallery."""
    custom_single_sign_on_app: bool | None = None
    """Treat it as a custom SAML application."""
    visible_to_users: bool | None = None
    """Show it in My Apps."""


_OLDER_NAMES = {
    "enterprise_application": "enterprise",
    "gallery_application": "gallery",
    "custom_single_sign_on_app": "custom_single_sign_on",
    "visible_to_users": "hide",
}
_OPPOSITE = "visible_to_users"


def features_of(raw: Json) -> list[Values]:
    return [{feature: tag in (raw.get("tags") or []) for feature, tag in TAGS.items()}]


def older_features_of(raw: Json) -> list[Values]:
    (features,) = features_of(raw)
    return [{older: features[name] != (older == _OPPOSITE) for older, name in _OLDER_NAMES.items()}]


def switches_in(values: Values) -> dict[str, bool]:
    """By its name in `feature_tags`, each switch that either form of the block declares."""
    (newer,), (older,) = (values.get(name) or [{}] for name in ("feature_tags", "features"))
    return {**newer, **{_OLDER_NAMES[name]: is_on != (name == _OPPOSITE) for name, is_on in older.items()}}


Features = Annotated[
    Annotated[list[Feature], Field(min_length=1, max_length=1)] | None, Derived(("tags",), older_features_of)
]
FeatureTags = Annotated[
    Annotated[list[FeatureTag], Field(min_length=1, max_length=1)] | None, Derived(("tags",), features_of)
]


def tags_seen_on(run: Run, client_id: str) -> set[str]:
    """Every tag that a read in this run showed on the application. Its service principal may still show any of them."""
    seen: set[str] = run.cache.setdefault(f"tags of application {client_id.lower()}", set())
    return seen


def with_features(body: Json, values: Values, live: Json) -> Json:
    """Sets the tags of the declared features, and keeps all others."""
    if values.keys().isdisjoint(("feature_tags", "features")):
        return body
    switches = {TAGS[feature]: is_on for feature, is_on in switches_in(values).items()}
    others = [tag for tag in body.get("tags", live.get("tags") or []) if tag not in switches]
    return body | {"tags": others + [tag for tag, is_on in switches.items() if is_on]}
