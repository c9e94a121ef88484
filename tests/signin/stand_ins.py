"""Stand-ins for all that hands out tokens. None of them is more than a loopback port or a script."""

import base64
import json
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx

from entra_sim import seed


def jwt(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "RS256"}, claims, "signature"))
    return ".".join(base64.urlsafe_b64encode(part).rstrip(b"=").decode() for part in parts)


def part_of(token, at):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[at] + "=="))


def federated_token(subject="repo:a/b:pull_request"):
    return jwt(iss="https://issuer.invalid", sub=subject, aud="api://AzureADTokenExchange")


@contextmanager
def json_server(answer):
    """Serves `answer()`, a status and a body, to each GET. Gives its URL, and a list of (URL, headers)."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((httpx.URL(self.path), self.headers))
            status, body = answer()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
            thread.join()


class FakeCli:
    """An `az` in `folder`. Without a token it is signed out."""

    def __init__(self, folder, token=None, **account):
        self._log = folder / "az.log"
        self._log.touch()
        account = {
            "id": seed.SUBSCRIPTION_ID,
            "tenantId": seed.TENANT_ID,
            "environmentName": "AzureCloud",
        } | account
        answers = {
            "show": account,
            "get-access-token": {"accessToken": token, "expires_on": int(time.time()) + 3600},
        }
        lines = [
            f"#!{sys.executable} -IS",
            "import sys",
            f"print(*sys.argv[1:], file=open({str(self._log)!r}, 'a'), flush=True)",
            f"print({ {name: json.dumps(answer) for name, answer in answers.items()}!r}[sys.argv[2]])"
            if token
            else "sys.exit(\"ERROR: Please run 'az login' to setup account.\")",
        ]
        (folder / "az").write_text("\n".join(lines))
        (folder / "az").chmod(0o755)

    @property
    def commands(self):
        return self._log.read_text().splitlines()
