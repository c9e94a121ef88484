"""An application's logo. It is uploaded by a request of its own, and read back only as a URL."""

import base64
import binascii
from typing import Annotated

from pydantic import AfterValidator

from entra_provider.azure.transport import Json, Upload
from entra_provider.converge.resource import Resource
from entra_provider.endpoints.directory import APPLICATIONS
from entra_provider.resources.directory.application_owners import as_owner
from entra_provider.values.compare import Difference, at
from entra_provider.values.model import Values

LOGO = "logo_image"

_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"BM": "image/bmp"}


def _decoded(text: str) -> Upload:
    if not text:
        raise ValueError("is empty, and Graph cannot remove a logo. Drop the argument to leave it alone")
    try:
        image = base64.b64decode("".join(text.split()), validate=True)
    except (binascii.Error, ValueError):
        raise ValueError(
            "is not base64. Pass base64.b64encode(image).decode(), and not a file's name"
        ) from None
    for start, content_type in _TYPES.items():
        if image.startswith(start):
            return Upload(image, content_type)
    raise ValueError("is not a PNG, JPEG, GIF or BMP image")


def _checked(text: str) -> str:
    _decoded(text)
    return text


Image = Annotated[str, AfterValidator(_checked)]


def describe(change: Difference) -> str:
    """In place of the image's base64."""
    if change.observed is None:
        return "the application does not show the declared logo"
    return "its logo, by an upload of logo_image"


class Logo:
    def __init__(self, application: Resource) -> None:
        self._app = application
        self._image: str | None = getattr(application.inputs, LOGO, None)
        self._was_uploaded = False

    @property
    def desired(self) -> Values:
        return {} if self._image is None else {LOGO: self._image}

    def shown_in(self, raw: Json) -> Values:
        """Any URL counts as the declared image, except the old one once another image has been uploaded."""
        url, earlier = at(raw, ("info", "logoUrl")), getattr(self._app.previous, LOGO, None)
        is_new_image = (
            earlier is not None and self._image is not None and _decoded(earlier) != _decoded(self._image)
        )
        is_outdated = self._was_uploaded and is_new_image and url == self._app.context.outputs.get("logo_url")
        return {LOGO: self._image if url and not is_outdated else None}

    async def upload_if_due(self, changes: Values) -> bool:
        """Returns whether this step is the logo's. It goes ahead of the other changes.

        It is sent only once, since each upload gets a new URL, and state would keep one that is out of date.
        """
        if LOGO not in changes or self._was_uploaded:
            return changes.keys() == {LOGO}
        async with as_owner(self._app):
            path = f"{APPLICATIONS.url_of(self._app.id)}/logo"
            await self._app.graph.send("PUT", path, _decoded(changes[LOGO]))
        self._was_uploaded = True
        return True
