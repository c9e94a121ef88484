"""The `pulumi-entra` command. Each subcommand imports its code only when it runs, so that `--help` is quick."""

import argparse
import os
import sys
import traceback
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from entra_provider.azure.errors import Problem

FINE, NEEDS_ATTENTION, NO_REPORT = 0, 1, 2


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    try:
        report, status = options.run(options)
    except Problem as problem:
        print(f"pulumi-entra: {problem}", file=sys.stderr)
        return NO_REPORT
    except KeyboardInterrupt:
        return 130
    except (
        Exception
    ):  # Python would exit with 1, which a pipeline reads as a finding such as "access broadens"
        traceback.print_exc()
        return NO_REPORT
    # A name may contain letters that this terminal lacks.
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(
            report if report.isascii() else report.encode(encoding, "backslashreplace").decode(encoding),
            flush=True,
        )
    except BrokenPipeError:  # as under `| head`. Python would meet it again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return int(status)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pulumi-entra", description="Microsoft Entra ID and PIM for Pulumi."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('pulumi-entra')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_doctor(commands)
    _add_plan(commands)
    _add_audit(commands)
    _add_export(commands)
    return parser


def _add_plan(commands: Any) -> None:
    plan = commands.add_parser(
        "plan",
        help="show what `pulumi up` would do to the tenant, in names",
        description="Runs the preview, reads the tenant, and shows who would gain or lose access and what "
        "`pulumi up` would do. It changes nothing.",
        epilog="Exits with 2 if a resource could not be read or the run would fail. With --fail-on it exits with 1 "
        "if access broadens, and with 2 if it could not tell. Else it exits with 0.",
    )
    plan.add_argument("-s", "--stack", metavar="NAME", help="default: the selected one")
    command = plan.add_mutually_exclusive_group()
    command.add_argument(
        "--destroy", action="store_true", help="for `pulumi destroy`: what is revoked, and what left"
    )
    command.add_argument(
        "--refresh", action="store_true", help="for `pulumi up --refresh`, which repairs drift"
    )
    plan.add_argument("--format", choices=("text", "markdown", "json"), default="text", help="default: text")
    plan.add_argument(
        "--fail-on",
        choices=("broadening",),
        help="exit with 1 if anybody gains access, a term grows, a condition goes or a protection weakens",
    )
    _add_access_options(plan, privileged="with --fail-on, count only privileged roles")
    plan.set_defaults(run=_plan)


def _add_access_options(command: Any, *, privileged: str) -> None:
    command.add_argument("--privileged", action="store_true", help=privileged)
    _add_repeatable(
        command, "--privileged-role", "ROLE", "count this role as privileged too, by name, pattern or id"
    )
    command.add_argument(
        "--without-azure", action="store_true", help="do not search Azure's scopes for roles"
    )


def _add_repeatable(command: Any, option: str, metavar: str, text: str, **more: str) -> None:
    command.add_argument(option, metavar=metavar, action="append", default=[], help=text, **more)


def _plan(options: argparse.Namespace) -> tuple[str, int]:
    from entra_provider.commands.plan import formats, plan_of
    from entra_provider.commands.plan.access import Options
    from entra_provider.commands.plan.gate import Gate, Verdict

    if options.privileged and not options.fail_on:
        raise Problem("--privileged narrows the gate. Add --fail-on broadening.")
    plan = plan_of(
        options.stack,
        destroy=options.destroy,
        refresh=options.refresh,
        options=Options(options.privileged_role, options.without_azure),
        gate=Gate(options.privileged) if options.fail_on else None,
    )
    report, verdict = formats.FORMATS[options.format](plan), plan.verdict
    if not plan.is_complete or plan.would_fail or verdict is Verdict.UNKNOWN:
        return report, NO_REPORT
    return report, NEEDS_ATTENTION if verdict is Verdict.BROADENS else FINE


def _add_audit(commands: Any) -> None:
    audit = commands.add_parser(
        "audit",
        help="show who holds a role or can get it, and by which path",
        description="Shows who holds what, or can get it, and by which path. It changes nothing. "
        "Each option that selects can be repeated, and access must match all the different ones.",
        epilog="Exits with 1 if --fail-on finds something, with 2 if something could not be read, else with 0.",
    )
    _add_repeatable(audit, "--role", "ROLE", "an Entra, Azure or app role, by name, pattern or id")
    _add_repeatable(
        audit, "--principal", "WHO", "a user, group or service principal, by address, name, pattern or id"
    )
    _add_repeatable(
        audit, "--scope", "SCOPE", "an Azure scope, a group, a unit or an application, by id or name; or /"
    )
    audit.add_argument("--below", action="store_true", help="also what is granted below --scope")
    _add_access_options(audit, privileged="only privileged roles")
    audit.add_argument(
        "--expiring",
        metavar="TIME",
        help="list the grants and secrets that end within this time, such as 30d",
    )
    audit.add_argument(
        "-s", "--stack", metavar="NAME", action="append", default=[], help="mark what this stack manages"
    )
    _add_repeatable(audit, "--except", "WHO", "this principal's own grants need no stack", dest="excepted")
    audit.add_argument(
        "--fail-on",
        choices=("unmanaged", "expiring"),
        action="append",
        default=[],
        help="exit with 1 if there is any such",
    )
    audit.add_argument(
        "--format",
        choices=("text", "markdown", "csv", "json", "html"),
        help="default: by the ending of --out, else text",
    )
    audit.add_argument("--out", metavar="FILE", type=Path, help="write it there, in UTF-8")
    audit.set_defaults(run=_audit)


def _audit(options: argparse.Namespace) -> tuple[str, int]:
    from entra_provider.commands.audit import FORMATS, audit_of, output
    from entra_provider.commands.audit.question import Question

    if not options.stack and (options.excepted or "unmanaged" in options.fail_on):
        raise Problem("Nothing is managed without a stack. Add --stack NAME.")
    if "expiring" in options.fail_on and options.expiring is None:
        raise Problem("--fail-on expiring needs a time. Add, for example, --expiring 30d.")
    question = Question(
        roles=tuple(options.role),
        principals=tuple(options.principal),
        scopes=tuple(options.scope),
        below=options.below,
        privileged=options.privileged,
        privileged_roles=tuple(options.privileged_role),
        without_azure=options.without_azure,
        expiring=options.expiring,
        excepted=tuple(options.excepted),
    )
    name = options.format or output.format_of(options.out)
    output.check(options.out)
    audit = audit_of(question, options.stack)
    report = output.delivered(FORMATS[name](audit), name, options.out, audit.summary)
    found = {"unmanaged": audit.unmanaged, "expiring": audit.ending or audit.secrets}
    if any(found[each] for each in options.fail_on):
        return report, NEEDS_ATTENTION
    return report, NO_REPORT if audit.gaps else FINE


def _add_doctor(commands: Any) -> None:
    doctor = commands.add_parser(
        "doctor",
        help="show who is signed in, and what each resource would lack",
        description="Shows who is signed in, and what each resource would lack. It changes nothing.",
        epilog="Exits with 1 if something is known to be lacking or left, with 2 if there is no report, else with 0.",
    )
    doctor.add_argument(
        "resources",
        nargs="*",
        metavar="RESOURCE",
        help="such as Group, get_user or audit; default: all, or the stack's",
    )
    doctor.add_argument("--scope", metavar="ID", help="where to read Azure roles; default: the subscription")
    doctor.add_argument(
        "-s",
        "--stack",
        metavar="NAME",
        help="judge this stack's resources and arguments by a preview, and show what a killed run has left",
    )
    doctor.set_defaults(run=_doctor)


def _doctor(options: argparse.Namespace) -> tuple[str, int]:
    from entra_provider.commands.doctor import diagnose

    report, lacking = diagnose(options.resources, options.scope, options.stack)
    return report, NEEDS_ATTENTION if lacking else FINE


def _add_export(commands: Any) -> None:
    export = commands.add_parser(
        "export",
        help="write a program for what the tenant has",
        description="Writes a Pulumi program for what the tenant has. It changes nothing in the tenant. "
        "Each option that selects can be repeated, and a thing must match all the different ones.",
        epilog="Exits with 1 if the program has gaps, with 2 if nothing was written, else with 0.",
    )
    export.add_argument("--out", metavar="DIR", required=True, help="the folder for the program")
    for option, metavar, text in (
        (
            "--kind",
            "KIND",
            "only this kind, such as Group or RoleAssignment; `pim` is all policies and schedules",
        ),
        ("--without", "KIND", "not this kind"),
        ("--name", "PATTERN", "only what has a name such as 'sales*', with the roles that it holds"),
        ("--role", "ROLE", "only the grants and policies of this role, by name, pattern or id"),
        ("--scope", "ID", "only what is at this Azure scope or below, or at / or /administrativeUnits/ID"),
    ):
        _add_repeatable(export, option, metavar, text)
    export.add_argument("--include-managed", action="store_true", help="also what a Pulumi stack has made")
    export.add_argument("--force", action="store_true", help="overwrite edited files, or a different export")
    export.set_defaults(run=_export)


def _export(options: argparse.Namespace) -> tuple[str, int]:
    from entra_provider.commands.export import export
    from entra_provider.commands.export.selection import Selection

    selection = Selection.parse(
        kind=options.kind,
        without=options.without,
        name=options.name,
        role=options.role,
        scope=options.scope,
        with_marked=options.include_managed,
    )
    outcome = export(options.out, selection, force=options.force)
    return outcome.summary, FINE if outcome.is_complete else NEEDS_ATTENTION
