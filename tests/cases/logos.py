"""The logo in `Application`'s case."""

import base64

from tests.cases.case import arg

PNG, GIF = (base64.b64encode(image).decode() for image in (b"\x89PNG\r\n\x1a\n\x00\xff", b"GIF89a\x01\x00"))

ARGUMENT = arg("logo_image", "logo", PNG, GIF, shown=(f"image/png {PNG}", f"image/gif {GIF}"), readable=False)
BAD_VALUES = [
    ({"logo_image": "/path/to/logo.png"}, "logo_image: is not base64"),
    ({"logo_image": base64.b64encode(b"<svg/>").decode()}, "is not a PNG, JPEG, GIF or BMP"),
    ({"logo_image": ""}, "Graph cannot remove a logo"),
]


def logo_of(tenant, path):
    reply = tenant.send("GET", f"{path}/logo")
    return (
        f"{reply.headers['content-type']} {base64.b64encode(reply.content).decode()}"
        if reply.is_success
        else None
    )


def with_logo(world, reader):
    return reader.raw() | {"logo": logo_of(world.tenant, reader.path)}


CASES = []
