"""One life of one stack. The profile and one integer decide all that happens in it."""

import traceback
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

from entra_provider.converge.run import Certainty
from entra_provider.resources import kind_named
from entra_sim import PROFILES
from tests.histories.checkers import OBJECTS, Checker, Violation
from tests.histories.furnishing import furnish
from tests.histories.programs import Author
from tests.support.direct import DirectWorld
from tests.support.stack import Stack
from tests.support.truth import census

STEPS = 3
KILL_CHANCE = 0.3
LONGEST_CANCEL_S = 4
PAUSES_S = (0, 0, 0, 0, 3, 30, 400)


@dataclass(frozen=True)
class Conditions:
    profile: str
    lag_scale: float = 1
    certainty: Certainty = field(default_factory=Certainty)

    def tenant_profile(self):
        profile = PROFILES[self.profile]
        return replace(profile, replica_lags=tuple(lag * self.lag_scale for lag in profile.replica_lags))


@dataclass
class Outcome:
    seed: int
    totals: Counter = field(default_factory=Counter)
    kinds: set = field(default_factory=set)
    violations: list = field(default_factory=list)
    story: list = field(default_factory=list)


class Violated(Exception):
    """Ends a history: after one violation, more would be only its echoes."""


def run_history(conditions, number, *, with_requests=False):
    with DirectWorld(conditions.tenant_profile(), number) as world:
        world.certainty = conditions.certainty
        return History(world, Stack(world), number, with_requests=with_requests).run()


def _shown(options):
    return {name: value for name, value in options.items() if value and not callable(value)} or ""


class History:
    troubles = ("wrong id", "wrong id", "permission", "cancel", "cancel", "cancel")
    has_meddled = False

    def __init__(self, world, stack, number, *, with_requests=False):
        self.world = world
        self.tenant = world.tenant
        self.began = world.now
        self.random = Random(number)
        self.author = Author(self.random)
        self.stack = stack
        self.outcome = Outcome(number)
        self.with_requests = with_requests
        self.stranger = furnish(self.tenant)
        self.checker = Checker(self.tenant)
        world.on_response = self.watch

    def run(self):
        try:
            self.live()
        except Violated as violated:
            self.outcome.violations += violated.args
        except Exception:
            self.outcome.violations.append(Violation("crash", traceback.format_exc(limit=-4)))
        requests = self.world.sim.requests
        self.outcome.totals.update(
            histories=1, requests=len(requests), faults=sum(bool(r.faults) for r in requests)
        )
        return self.outcome

    def live(self):
        for _ in range(self.random.randint(1, 3)):
            self.author.attempt(lambda: self.author.add)
        self.mishap() if self.random.random() < 0.5 else self.up()
        steps = [self.edit] * 4 + [self.mishap] * 8 + [self.targeted] * 2 + [self.drift] * 2
        steps += [
            self.force_replace,
            self.meddle,
            self.start_over,
            self.half_destroy,
            self.restore,
            self.unfixable,
        ]
        for _ in range(STEPS):
            self.world.wait(self.random.choice(PAUSES_S))
            (self.random.choice(steps) if self.author.program else self.edit)()
        self.destroy()

    def watch(self, request, _response):
        if request.method != "GET":
            self.checker.note_write()

    def tell(self, text):
        self.outcome.story.append(f"{self.world.now - self.began:8.2f}  {text}")

    def change_program(self):
        for _ in range(self.random.choice((1, 1, 2))):
            self.tell(self.author.change())

    def edit(self):
        self.change_program()
        self.up(refresh=self.random.random() < 0.2)

    def force_replace(self):
        replace = [self.random.choice(list(self.author.program))]
        if self.random.random() < 0.5:
            self.up(replace=replace)
        else:
            self.after([partial(self.troubled_run, replace=replace)])

    def mishap(self):
        """One or two runs go wrong, and after each the program may become another."""
        if self.author.applied:
            self.change_program()
        self.after([self.troubled_run] * self.random.choice((1, 1, 2)))

    def after(self, runs):
        """Each run need not succeed. The command that follows must, and the tenant is judged from before them all."""
        self.checker.begin()
        needs_refresh = False
        for run in runs:
            program, result = run(**({"refresh": True} if needs_refresh else {}))
            self.checker.note_unfinished(self.stack, program)
            self.outcome.totals["unfinished"] += not result.ok
            self.world.wait(self.random.choice(PAUSES_S))
            self.tell(self.author.react(program))
            if "and run `pulumi up --refresh`" in result.error:  # what the error tells the user to do
                self.outcome.totals["half deletes"] += 1
                self.world.wait(self.world.certainty.settle_s)
                needs_refresh = True
        if self.random.random() < 0.15:
            self.destroy(is_begun=True)
            self.author.applied, self.author.attempted = {}, []
            self.up()
        else:
            self.up(is_begun=True, refresh=needs_refresh or self.random.random() < 0.2)

    def troubled_run(self, **options):
        for name in options.get("replace", ()):
            self.checker.note_forced_replacement(name)
        trouble = self.random.choice(self.troubles)
        program = (trouble == "wrong id" and self.author.mistyped()) or self.author.program
        if trouble == "cancel":
            options["cancel_when"] = self.striker()
        else:
            options["continue_on_error"] = self.random.random() < 0.3
        if trouble == "wrong id" and self.random.random() < 0.3:  # too short to tell it from a new id
            program = {
                name: each.with_options(timeouts={"create": 20, "update": 20})
                for name, each in program.items()
            }
        granted = set(self.world.sim.permissions)
        if trouble == "permission":
            needed = {need for each in program.values() for need in kind_named(each.kind).permissions}
            self.world.sim.deny(self.random.choice(sorted(needed & granted or granted)))
        self.tell_program(program)
        result = self.attempt(
            f"up, with a {trouble} {_shown(options)}", partial(self.stack.up, program, **options)
        )
        self.world.sim.permissions = granted
        return program, result

    def targeted(self):
        self.change_program()
        self.after([self.targeted_run] * self.random.choice((1, 2)))

    def targeted_run(self, **options):
        program = self.author.program
        names = sorted({*program, *(entry.name for entry in self.stack.entries)})
        changed = [name for name in names if program.get(name) != self.author.applied.get(name)]
        target = {
            self.random.choice(changed or names or [""]),
            *(name for name in names if self.random.random() < 0.2),
        }
        self.tell_program(program)
        run = partial(self.stack.up, program, target=target, **options)
        return program, self.attempt(f"up --target {sorted(target)}", run)

    def half_destroy(self):
        def cancelled_destroy():
            run = partial(self.stack.destroy, cancel_when=self.striker())
            return {}, self.attempt("destroy, with a cancel", run)

        self.after([cancelled_destroy])

    def unfixable(self):
        """A change that Azure cannot make to a group that was taken over must change nothing."""
        program = self.author.program
        name = next((name for name, declared in program.items() if "existing_id" in declared.inputs), None)
        if name is None:
            self.tell(self.author.attempt(lambda: self.author.add_or_remove_takeover))
            self.up()
            return
        logged = len(self.world.sim.requests)
        impossible = program | {name: program[name].edited(assignable_to_role=True)}
        if self.attempt("up, with a fixed field changed", partial(self.stack.up, impossible)).ok:
            raise Violated(Violation("green but wrong", f"{name} cannot have become role-assignable"))
        if any(request.changes for request in self.world.writes(logged)):
            raise Violated(
                Violation("undeclared change", f"a change to {name} that cannot succeed wrote something")
            )
        self.up()

    def restore(self):
        """An object of ours is deleted by hand, a refresh may notice, and it is restored from the recycle bin."""
        resources = self.checker.declared.resources.values()
        ours = [
            each
            for each in resources
            if each.kind in ("Group", "Application", "User") and not self.is_theirs(each)
        ]
        if not ours or self.has_meddled:  # without state, a stranger on it cannot be told from a squatter
            self.edit()
            return
        resource = self.random.choice(ours)
        self.let_operations_end()
        alive = census(self.tenant)
        resource.delete(self.tenant)
        binned = [key[1] for key in alive.keys() - census(self.tenant).keys() if key[0] in OBJECTS]
        self.tell(f"by hand: delete {resource.name}")
        if self.random.random() < 0.8:
            self.expect_success("refresh", self.stack.refresh)
        for object_id in sorted(binned):
            self.tenant.write("POST", f"/v1.0/directory/deletedItems/{object_id}/restore")
        self.tell(f"by hand: restore {resource.name}")
        self.up(refresh=True)
        if self.stack[resource.name]["id"] != resource.outputs["id"]:
            raise Violated(Violation("duplicate", f"the restored {resource.name} was not resumed"))

    def drift(self):
        resource = self.random.choice(list(self.checker.declared.resources.values()))
        harm = self.random.choice((resource.tamper, resource.delete))
        if self.is_theirs(resource):
            harm = resource.tamper
        self.let_operations_end()
        if harm(self.tenant):
            self.tell(f"by hand: {harm.__name__} {resource.name}")
        self.up(refresh=True) if self.random.random() < 0.85 else self.start_over()

    def is_theirs(self, resource):
        return bool(resource.facts(self.tenant) & self.checker.not_ours)

    def let_operations_end(self):
        """PIM refuses even a person's change to a young schedule."""
        if any(
            "Schedule" in r.kind or r.kind.startswith("Pim") for r in self.checker.declared.resources.values()
        ):
            self.world.wait(300)

    def meddle(self):
        """Somebody adds to our objects what the program does not speak of. It must stay."""
        for resource in self.checker.declared.resources.values():
            object_id = resource.outputs["id"]
            if resource.kind == "Group":
                reference = {"@odata.id": f"{self.world.sim.url}/v1.0/users/{self.stranger}"}
                self.tenant.send("POST", f"/v1.0/groups/{object_id}/members/$ref", reference)
            elif resource.kind == "Application":
                self.tenant.write(
                    "POST", f"/v1.0/applications/{object_id}/addPassword", {"passwordCredential": {}}
                )
            elif resource.kind == "ServicePrincipal":
                path = f"/v1.0/servicePrincipals/{object_id}"
                self.tenant.write("PATCH", path, {"tags": sorted({*self.tenant.get(path)["tags"], "theirs"})})
        self.has_meddled = True
        self.tell("by hand: add a member, a secret and a tag that nobody declares")
        self.edit()

    def start_over(self):
        self.destroy()
        self.up()

    def tell_program(self, program):
        self.outcome.kinds |= {declared.kind for declared in program.values()}
        for name, declared in program.items():
            if declared != self.author.applied.get(name):
                self.tell(f"    {name} = {declared.inputs}")

    def up(self, *, is_begun=False, **options):
        program = self.author.program
        self.tell_program(program)
        self.command(f"up {_shown(options)}", program, partial(self.stack.up, program, **options), is_begun)
        self.author.note_applied()
        # Not always, since that gives the replicas time which the next command should not always have.
        if self.random.random() < 0.5:
            self.expect_quiet("refresh", self.stack.refresh)
            self.expect_quiet("preview", partial(self.stack.preview, program))

    def destroy(self, *, is_begun=False):
        self.command("destroy", {}, self.stack.destroy, is_begun)

    def command(self, name, program, run, is_begun):
        if not is_begun:
            self.checker.begin()
        while self.expect_success(name, partial(run, kill_when=self.killer())).killed:
            self.outcome.totals["kills"] += 1
            self.checker.note_kill()
            self.world.wait(self.random.choice(PAUSES_S))
        if violations := self.checker.end(self.stack, program):
            raise Violated(*violations)

    def killer(self):
        return self.striker() if self.random.random() < KILL_CHANCE else None

    def striker(self):
        """Strikes just after some write, or after some request of any kind."""
        only_writes = self.random.random() < 0.6
        countdown = iter(range(self.random.randint(0, 3 if only_writes else 40), -(10**9), -1))
        return lambda request: (request.method != "GET" or not only_writes) and next(countdown) <= 0

    def attempt(self, name, run):
        self.tell(name)
        logged = len(self.world.sim.requests)
        result = run(check=False)
        self.outcome.totals["commands"] += 1
        for request in self.world.sim.requests[logged:] if self.with_requests else ():
            reply = f"{request.status} {request.error or ''} {request.fault or ''}"
            self.outcome.story.append(
                f"{request.time - self.began:8.2f}      {request.method} {request.path} {reply}"
            )
        ending = "killed after " * result.killed + "cancelled after " * (result.cancelled_at is not None)
        self.tell(f"  -> {ending}{result.steps} {result.notices + result.warnings + result.errors or ''}")
        if result.cancelled_at is not None:
            self.outcome.totals["cancels"] += 1
            if result.seconds - result.cancelled_at > LONGEST_CANCEL_S:
                raise Violated(Violation("slow cancel", f"{result.seconds - result.cancelled_at:.0f} s"))
        return result

    def expect_success(self, name, run):
        if (result := self.attempt(name, run)).errors:
            raise Violated(Violation("did not converge", result.error))
        return result

    def expect_quiet(self, name, run):
        result = self.expect_success(name, run)
        if result.steps:
            raise Violated(Violation("not quiet", f"the {name} shows {result.steps} {result.warnings}"))
