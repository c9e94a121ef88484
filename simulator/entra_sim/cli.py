"""The `entra-sim` command."""

import argparse
import os
import shlex
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from entra_sim import environment, process, report
from entra_sim.catalog import SERVICES
from entra_sim.profiles import PROFILES
from entra_sim.simulator import default_rate

if TYPE_CHECKING:
    from entra_sim.server import Server


class UsageError(Exception):
    pass


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    try:
        status: int = options.action(options)
    except UsageError as error:
        print(f"entra-sim: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def _parser() -> argparse.ArgumentParser:
    tenant = argparse.ArgumentParser(add_help=False)
    tenant.add_argument("--profile", choices=PROFILES, default="laggy", help="default: laggy")
    tenant.add_argument("--seed", type=int, default=0, metavar="N", help="for ids and faults; default: 0")
    tenant.add_argument(
        "--fault",
        type=_fault,
        action="append",
        default=[],
        metavar="NAME[=RATE]",
        help="switch a fault on, or set its rate from 0 to 1; repeatable",
    )
    tenant.add_argument(
        "--round-trip",
        type=float,
        metavar="SECONDS",
        help="what the network adds to each request; default: 0.1 on realistic, and otherwise 0",
    )
    tenant.add_argument("--tenant", type=Path, metavar="FILE", help="what exists already, in YAML or JSON")
    tenant.add_argument("--report", type=Path, metavar="FILE", help="write a timeline, as .html or .svg")

    parser = argparse.ArgumentParser(
        prog="entra-sim", description="A local Azure tenant that lags and fails."
    )
    commands = parser.add_subparsers(required=True, metavar="{run,serve,faults}")
    run = commands.add_parser("run", parents=[tenant], help="run a command against a fresh tenant")
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND...")
    run.set_defaults(action=_run, port=0)
    keep = commands.add_parser("serve", parents=[tenant], help="keep a tenant running; print its variables")
    keep.add_argument("--port", type=int, default=0, metavar="N", help="default: a free one")
    keep.set_defaults(action=_serve)
    commands.add_parser("faults", help="list the faults").set_defaults(action=_list_faults)
    return parser


def _fault(text: str) -> tuple[str, float]:
    name, given, rate = text.partition("=")
    try:
        return name, float(rate) if given else default_rate(name)
    except ValueError:
        raise argparse.ArgumentTypeError(f"the rate in {text} must be a number from 0 to 1") from None


def _run(options: argparse.Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        raise UsageError("Give a command to run, as in: entra-sim run -- pulumi up")
    with _tenant(options) as server:
        return process.run(command, server.env)


def _serve(options: argparse.Namespace) -> int:
    with _tenant(options) as server, process.until_stopped():
        settings = environment.variables(server.sim, server.ca_file, server.folder, os.environ)
        lines = [f"unset {shlex.quote(name)}" for name in sorted(os.environ.keys() - server.env.keys())]
        lines += [f"export {name}={shlex.quote(value)}" for name, value in settings.items()]
        print("\n".join(lines), flush=True)
        print(f"# entra-sim: serving a {options.profile} tenant; Ctrl-C stops it", file=sys.stderr)
    return 0


def _list_faults(_options: argparse.Namespace) -> int:
    for service in SERVICES:
        print(service.name)
        for fault in service.faults:
            profiles = [name for name, profile in PROFILES.items() if fault.name in profile.faults]
            print(f"  {fault.name} ({', '.join(profiles) or 'in no profile'})")
            print(textwrap.indent(textwrap.fill(fault.description, 90), "      "))
    return 0


@contextmanager
def _tenant(options: argparse.Namespace) -> Iterator["Server"]:
    try:
        from entra_sim.server import serve
    except ModuleNotFoundError as error:
        raise UsageError(
            f"The simulator needs {error.name}, which comes with an extra: pip install 'pulumi-entra[sim]'"
        ) from None
    with ExitStack() as stack:
        try:
            profile = PROFILES[options.profile]
            if options.round_trip is not None:
                profile = replace(profile, round_trip_s=options.round_trip)
            server = stack.enter_context(serve(profile, options.seed, dict(options.fault), options.port))
            if options.tenant:
                from entra_sim import tenant_file  # pydantic would double the start-up of every other run

                tenant_file.load(server.sim, options.tenant)
            if options.report:
                report.write(server.sim, options.report)  # a bad path should fail now, not after the run
                stack.callback(report.write, server.sim, options.report)
        except (ValueError, OSError, OverflowError) as error:
            raise UsageError(error) from None
        yield server
