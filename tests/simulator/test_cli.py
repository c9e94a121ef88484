"""The `entra-sim` command, the environment that it gives, and the engine that it provides."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from entra_sim import engine, seed
from entra_sim.cli import main
from entra_sim.server import serve

ENTRA_SIM = [sys.executable, "-m", "entra_sim"]
LIST_USERS = """
import json, os, sys, urllib.parse, urllib.request
env = os.environ
url = env["ENTRA_SIM_URL"]
form = {"grant_type": "client_credentials", "scope": url + "/.default",
        "client_id": env["ARM_CLIENT_ID"], "client_secret": env["ARM_CLIENT_SECRET"]}
endpoint = f"{url}/{env['ARM_TENANT_ID']}/oauth2/v2.0/token"
token = json.load(urllib.request.urlopen(endpoint, urllib.parse.urlencode(form).encode()))["access_token"]
request = urllib.request.Request(url + "/v1.0/users", headers={"Authorization": "Bearer " + token})
print(urllib.request.urlopen(request).read().decode())
sys.exit(7)
"""


@pytest.fixture(autouse=True)
def pulumi_on_path(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """So that no test downloads an engine."""
    (tmp_path / "pulumi").touch(mode=0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], str(tmp_path)]))


def test_run_gives_the_command_a_tenant_and_returns_its_status(
    tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    tenant, report = tmp_path / "tenant.yaml", tmp_path / "run.html"
    tenant.write_text("users: [zoe@contoso.example]")
    options = ["--profile", "instant", "--tenant", str(tenant), "--report", str(report)]
    assert main(["run", *options, "--", sys.executable, "-c", LIST_USERS]) == 7
    assert json.loads(capfd.readouterr().out)["value"][-1]["mail"] == "zoe@contoso.example"
    assert "read (1)" in report.read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--"], 2, "Give a command"),
        (["--", "no-such-command"], 127, "cannot run no-such-command"),
        (["--fault", "lost_replies", "--", "true"], 2, "Did you mean lost_reply"),
        (["--fault", "throttled=2", "--", "true"], 2, "from 0 to 1"),
        (["--round-trip", "100", "--", "true"], 2, "from 0 to 60 seconds, not 100"),
        (["--round-trip", "nan", "--", "true"], 2, "from 0 to 60 seconds"),
        (["--tenant", "missing.yaml", "--", "true"], 2, "missing.yaml: cannot be read"),
        (["--report", "missing/run.html", "--", "true"], 2, "missing/run.html"),
    ],
)
def test_mistakes_are_one_line(
    arguments: list[str], status: int, message: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert main(["run", *arguments]) == status
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_signal_reaches_the_command_and_becomes_the_status() -> None:
    command = [*ENTRA_SIM, "run", "--", "sh", "-c", "echo ready; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 128 + signal.SIGINT


def test_serve_prints_what_to_export_and_cleans_up(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("ARM_USE_MSI", "true")
    with subprocess.Popen([*ENTRA_SIM, "serve"], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        first = process.stdout.readline()
        process.terminate()
        lines = [first.strip(), *process.stdout.read().splitlines()]
        assert process.wait(timeout=30) == 0
    assert {"unset ARM_USE_MSI", f"export ARM_TENANT_ID={seed.TENANT_ID}"} <= set(lines)
    [certificate] = [line.partition("=")[2] for line in lines if "SSL_CERT_FILE" in line]
    assert not Path(certificate).exists()


def test_the_environment_drops_credentials_and_bypasses_proxies(monkeypatch: pytest.MonkeyPatch) -> None:
    credentials = {
        "ARM_OIDC_TOKEN",
        "AZURE_CLIENT_SECRET",
        "ACTIONS_ID_TOKEN_REQUEST_URL",
        "PULUMI_ACCESS_TOKEN",
    }
    for name in (*credentials, "ARM_CLIENT_SECRET", "PULUMI_BACKEND_URL", "NO_PROXY", "UNRELATED"):
        monkeypatch.setenv(name, "inherited")
    with serve() as server:
        env = server.env
    assert not credentials & env.keys()
    assert (env["ARM_CLIENT_SECRET"], env["UNRELATED"]) == (seed.CLIENT_SECRET, "inherited")
    assert env["PULUMI_BACKEND_URL"].startswith(f"file://{server.folder}")
    assert {"inherited", "127.0.0.1"} <= set(env["no_proxy"].split(","))
    assert env["PULUMI_PYTHON_CMD"] == sys.executable


def test_faults_lists_each_with_its_profiles(capsys: pytest.CaptureFixture[str]) -> None:
    assert main(["faults"]) == 0
    assert "graph_quota (in no profile)" in capsys.readouterr().out


def test_the_loser_of_a_race_to_install_uses_the_winners_engine(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    home = tmp_path / "share" / "entra-sim" / f"pulumi-{engine.VERSION}"

    async def unpack_second(prefix: Path) -> None:
        for folder, owner in ((prefix, "loser"), (home, "winner")):
            (folder / "bin").mkdir(parents=True)
            (folder / "bin" / "pulumi").write_text(owner)

    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(engine, "_unpack", unpack_second)
    assert engine.ensure(str(tmp_path)) is None
    assert engine.ensure(str(tmp_path / "empty")) == home / "bin"
    assert list(home.parent.iterdir()) == [home]
    engine.link_into(tmp_path, home / "bin")
    assert (tmp_path / "pulumi").read_text() == "winner"
