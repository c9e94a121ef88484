"""A project on the real engine, and what each of its commands did.

A command costs seconds of CPU, so each test puts many resources into one stack and runs few commands.
"""

import json
import os
import re
import subprocess
import sysconfig
import textwrap
from dataclasses import dataclass
from functools import cache, partial
from urllib.parse import unquote, urlsplit

from entra_sim import seed
from entra_sim.arm import fixed
from entra_sim.core.http import reply
from tests.support import batches
from tests.support.constants import NOBODY
from tools.trial import Trial

PREAMBLE = f"""
import pulumi
from pulumi import ResourceOptions

import pulumi_entra as entra

ALICE, BOB, CAROL = {seed.ALICE_ID!r}, {seed.BOB_ID!r}, {seed.CAROL_ID!r}
DEPLOYER, APPROVERS = {seed.DEPLOYER_ID!r}, {seed.APPROVERS_ID!r}
SUBSCRIPTION, RG, RG_NAME = {fixed.SUBSCRIPTION!r}, {fixed.RESOURCE_GROUP!r}, {fixed.RESOURCE_GROUP_NAME!r}
VM, GATEWAY, SUBNET = {fixed.VIRTUAL_MACHINE!r}, {fixed.API_MANAGEMENT!r}, {fixed.SUBNET!r}
NOBODY = {NOBODY!r}
"""

PAST_THE_SETTLE_WINDOW_S = 600


@cache
def engine_version():
    path = os.pathsep.join([os.environ["PATH"], sysconfig.get_path("scripts")])
    environment = os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true", "PATH": path}
    printed = subprocess.check_output(["pulumi", "version"], env=environment, text=True)
    return tuple(map(int, re.findall(r"\d+", printed)[:2]))


def name_in(urn):
    return urn.split("::", 3)[-1]


@dataclass
class Outcome:
    text: str
    events: list
    requests: list
    """What the tenant was asked during the command, apart from sign-in."""

    @property
    def steps(self):
        """(operation, name) of each step that ended and changed something, in order."""
        return [(step["op"], name) for name, step in self._ended(refreshes=False) if step["op"] != "same"]

    @property
    def refreshed(self):
        """What the refresh of each resource came to: same, update or delete."""
        return {name: self._result_of(name, step) for name, step in self._ended(refreshes=True)}

    def _result_of(self, name, refresh):
        if refresh["op"] != "refresh":
            return refresh["op"]
        # Under `--refresh`, the engine does not name the result.
        if not refresh.get("new"):
            return "delete"
        is_same = refresh["old"]["inputs"] == refresh["new"]["inputs"]
        return "same" if is_same and "Azure differs" not in self.said(name) else "update"

    def _ended(self, *, refreshes):
        begun = {}
        for event in self.events:
            step = (event.get("resourcePreEvent") or event.get("resOutputsEvent") or {}).get("metadata")
            if not step or not step["type"].startswith("pulumi-python:"):
                continue
            if "resourcePreEvent" in event:
                begun[step["urn"]] = step["op"]
            elif (begun[step["urn"]] == "refresh") == refreshes:
                yield name_in(step["urn"]), step

    def names(self, operation):
        return {name for done, name in self.steps if done == operation}

    def said(self, name, severity=None):
        """The messages about one resource, without the status lines that Pulumi overwrites."""
        messages = (event["diagnosticEvent"] for event in self.events if "diagnosticEvent" in event)
        return "".join(
            message["message"]
            for message in messages
            if name_in(message.get("urn", "")) == name and not message.get("ephemeral")
            if severity in (None, message["severity"])
        )

    @property
    def writes(self):
        return [(request.method, request.path) for request in self.requests if request.method != "GET"]

    @property
    def removals(self):
        return [path for method, path in self.writes if method == "DELETE"]


class Project(Trial):
    """Each command fails the test unless it ends as `fails` says."""

    def __init__(self, server, project="", **options):
        super().__init__(server, project, **options)
        self.sim = server.sim
        self.env["PULUMI_DEBUG_COMMANDS"] = "true"  # for --event-log
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        # The engine has pip list the environment to find plugins. We need none, and it takes a second.
        self.add_module("pip", "print('[]')")
        # Collecting garbage takes a fifth of the time that these short-lived processes spend on imports.
        self.add_module("sitecustomize", "import gc; gc.set_threshold(100_000)")

    def add_module(self, name, source):
        """Puts a module before all others, in every Python that the engine starts."""
        folder = self.folder / "modules"
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.py").write_text(textwrap.dedent(source), encoding="utf-8")
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))

    def declare(self, *sources):
        self.write_program(PREAMBLE + "".join(map(textwrap.dedent, sources)))

    def urn(self, kind, name):
        return f"urn:pulumi:{self.name}::trial::pulumi-python:dynamic/entra:{kind}::{name}"

    def preview(self, *options, fails=False):
        return self._run("preview", *options, fails=fails)

    def up(self, *options, fails=False):
        return self._run("up", "--yes", "--skip-preview", *options, fails=fails)

    def refresh(self, *options, fails=False):
        return self._run("refresh", "--yes", "--skip-preview", *options, fails=fails)

    def destroy(self, *options, fails=False):
        return self._run("destroy", "--yes", "--skip-preview", *options, fails=fails)

    def doctor(self, *options):
        return self.pulumi_entra("doctor", *options)

    def pulumi_entra(self, *arguments):
        command = ["pulumi-entra", *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, check=False
        )

    def _run(self, *arguments, fails):
        log, logged = self.folder / "events.jsonl", len(self.sim.requests)
        done = self.pulumi(*arguments, "--stack", self.name, "--event-log", str(log), check=False)
        assert bool(done.returncode) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        events = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
        return Outcome(done.stdout, events, [r for r in self.sim.requests[logged:] if r.api != "open"])

    def resources(self):
        """Our resources in the exported state, by name."""
        everything = self.state()["deployment"].get("resources", [])
        ours = [resource for resource in everything if resource["type"].startswith("pulumi-python:")]
        by_name = {name_in(resource["urn"]): resource for resource in ours}
        assert len(by_name) == len(ours), "a replaced resource still waits to be deleted"
        return by_name

    def intercept(self, answer):
        """`answer(method, path)` sees each request of the provider first, and may reply in the tenant's place."""
        self._wrap(lambda method, path, serve: answer(method, path) or serve())

    def observe(self, watch):
        """`watch(method, serve)` returns the reply to each request of the provider, apart from sign-in."""
        self._wrap(lambda method, path, serve: serve() if "/oauth2/" in path else watch(method, serve))

    def _wrap(self, around):
        sim = self.sim

        def handle(method, url, headers, body=b""):
            serve = partial(type(sim).handle, sim, method, url, headers, body)
            is_ours = "Sim-Primary" in headers or "sim-primary" in headers
            if batches.is_batch(url):
                return reply({"responses": [item(url, headers, row) for row in json.loads(body)["requests"]]})
            return serve() if is_ours else around(method, unquote(urlsplit(url).path), serve)

        def item(url, headers, row):
            """So that a test need not know how a request travelled."""
            body = json.dumps(row["body"]).encode() if "body" in row else b""
            answer = handle(row["method"], batches.url_of(url, row), headers, body)
            content = answer.json() if answer.body else None
            return {"id": row["id"], "status": answer.status, "headers": answer.headers, "body": content}

        sim.handle = handle


def unavailable():
    return reply({"error": {"code": "ServiceUnavailable", "message": "Held by the test."}}, 503)


def not_found():
    return reply({"error": {"code": "Request_ResourceNotFound", "message": "It does not exist."}}, 404)


def refused(message):
    return reply({"error": {"code": "Request_BadRequest", "message": message}}, 400)
