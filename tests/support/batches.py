"""Opens a `$batch`, so that a test can watch or answer a request without knowing how it travelled."""

import base64
import json

import httpx


def is_batch(url):
    return str(url).endswith("/$batch")


def url_of(batch_url, row):
    return str(batch_url).removesuffix("/$batch") + row["url"]


def serve_opened(batch, before, serve, after):
    """`before(request)` may answer an item in the tenant's place, and `after(request, response)` change its answer."""
    rows = json.loads(batch.content)["requests"]
    shared = {name: batch.headers[name] for name in ("authorization", "client-request-id")}
    requests = {
        row["id"]: httpx.Request(row["method"], url_of(batch.url, row), headers=shared, json=row.get("body"))
        for row in rows
    }
    answers = {name: answer for name, request in requests.items() if (answer := before(request))}
    whole = httpx.Response(200)
    if rest := [row for row in rows if row["id"] not in answers]:
        whole = serve(httpx.Request("POST", batch.url, headers=shared, json={"requests": rest}))
        if not whole.is_success:
            for request in requests.values():
                after(request, whole)
            return whole
        answers |= {row["id"]: _as_response(row) for row in whole.json()["responses"]}
    replies = [_as_row(name, after(requests[name], answer)) for name, answer in answers.items()]
    headers = {name: value for name, value in whole.headers.items() if name != "content-length"}
    return httpx.Response(200, headers=headers, json={"responses": replies})


def _as_response(row):
    body = row["body"]
    if isinstance(body, str):
        return httpx.Response(row["status"], headers=row["headers"], content=base64.urlsafe_b64decode(body))
    return httpx.Response(row["status"], headers=row["headers"], json=body)


def _as_row(name, response):
    try:
        body = response.json() if response.content else None
    except ValueError:
        body = base64.urlsafe_b64encode(response.content).decode()
    return {"id": name, "status": response.status_code, "headers": dict(response.headers), "body": body}
