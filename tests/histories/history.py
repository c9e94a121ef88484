"""A random sequence of commands on one stack. The profile and the seed decide all that happens in it."""

import traceback
from dataclasses import dataclass, field, replace
from functools import partial

from entra_provider.converge.consistency.pacing import Certainty
from entra_provider.resources import kind_named
from entra_sim import PROFILES, seed
from tests.histories.checkers import Violation
from tests.histories.exclusive import add_access, exclusive_lists
from tests.histories.programs import AuthorOfApplications, AuthorOfGroups
from tests.histories.runner import PAUSES_S, Runner, Violated, shown
from tests.histories.validity import LARGEST
from tests.support.by_hand import reference_to
from tests.support.direct import DirectWorld
from tests.support.stack import Stack
from tests.support.truth import census
from tests.support.truth.census import is_object

STEPS = 3


@dataclass(frozen=True)
class Conditions:
    profile: str
    lag_scale: float = 1
    certainty: Certainty = field(default_factory=Certainty)
    providers: int = 1
    plans_after_s: float | None = None
    only_groups: bool = False
    only_applications: bool = False

    def tenant_profile(self):
        profile = PROFILES[self.profile]
        return replace(profile, replica_lags=tuple(lag * self.lag_scale for lag in profile.replica_lags))


def run_history(conditions, number, *, with_requests=False):
    with DirectWorld(conditions.tenant_profile(), number) as world:
        world.certainty = conditions.certainty
        if number % 2:
            world.few = 0  # no program here has a list that is long enough to be read or written whole
        history = HistoryOfGroups if conditions.only_groups else History
        history = HistoryOfApplications if conditions.only_applications else history
        stack = Stack(world, providers=conditions.providers)
        return history(
            world, stack, number, with_requests=with_requests, plans_after_s=conditions.plans_after_s
        ).run()


class History(Runner):
    """Draws the steps. docs/testing.md describes each."""

    failures = ("wrong id", "wrong id", "permission", "cancel", "cancel", "cancel")
    has_undeclared_items = False

    def run(self):
        try:
            self.take_steps()
        except Violated as violated:
            self.outcome.violations += violated.args
        except Exception:
            self.outcome.violations.append(Violation("crash", traceback.format_exc(limit=-4)))
        requests = self.world.sim.requests
        self.outcome.totals.update(
            histories=1, requests=len(requests), faults=sum(bool(r.faults) for r in requests)
        )
        return self.outcome

    def take_steps(self):
        for _ in range(self.random.randint(1, 3)):
            if len(self.author.program) < LARGEST:  # two adds can fill it, with what they depend on
                self.author.attempt(lambda: self.author.add)
        self.failed_runs() if self.random.random() < 0.5 else self.up()
        for _ in range(STEPS):
            self.world.wait(self.random.choice(PAUSES_S))
            (self.random.choice(self.steps()) if self.author.program else self.edit)()
        self.destroy()

    def steps(self):
        steps = [self.edit] * 4 + [self.failed_runs] * 8 + [self.targeted] * 2 + [self.drift] * 2
        return [
            *steps,
            self.force_replace,
            self.add_undeclared,
            self.add_undeclared,
            self.start_over,
            self.cancel_destroy,
            self.restore,
            self.impossible_change,
        ]

    def change_program(self):
        for _ in range(self.random.choice((1, 1, 2))):
            self.log(self.author.change())

    def edit(self):
        self.change_program()
        self.up(refresh=self.random.random() < 0.2)

    def force_replace(self):
        replace = [self.random.choice(list(self.author.program))]
        if self.random.random() < 0.5:
            self.up(replace=replace)
        else:
            self.recover_from([partial(self.failing_run, replace=replace)])

    def failed_runs(self):
        """One or two runs go wrong, and after each the program may change."""
        if self.author.applied:
            self.change_program()
        self.recover_from([self.failing_run] * self.random.choice((1, 1, 2)))

    def recover_from(self, runs):
        """Each run need not succeed. The command that follows must, and is compared with the tenant before them all."""
        self.checker.begin()
        needs_refresh = False
        for run in runs:
            program, result = run(**({"refresh": True} if needs_refresh else {}))
            self.checker.note_unfinished(self.stack, program)
            self.outcome.totals["unfinished"] += not result.ok
            self.world.wait(self.random.choice(PAUSES_S))
            self.log(self.author.react(program))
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

    def failing_run(self, **options):
        for name in options.get("replace", ()):
            self.checker.note_forced_replacement(name)
        failure = self.random.choice(self.failures)
        program = (failure == "wrong id" and self.author.mistyped()) or self.author.program
        if failure == "cancel":
            options["cancel_when"] = self.random_request()
        else:
            options["continue_on_error"] = self.random.random() < 0.3
        if failure == "wrong id" and self.random.random() < 0.3:  # too short to tell it from a new id
            program = {
                name: each.with_options(timeouts={"create": 20, "update": 20})
                for name, each in program.items()
            }
        granted = set(self.world.sim.permissions)
        if failure == "permission":
            needed = {need for each in program.values() for need in kind_named(each.kind).permissions}
            self.world.sim.deny(self.random.choice(sorted(needed & granted or granted)))
        self.log_program(program)
        result = self.attempt(
            f"up, with a {failure} {shown(options)}", partial(self.stack.up, program, **options)
        )
        self.world.sim.permissions = granted
        return program, result

    def targeted(self):
        self.change_program()
        self.recover_from([self.targeted_run] * self.random.choice((1, 2)))

    def targeted_run(self, **options):
        program = self.author.program
        names = sorted({*program, *(entry.name for entry in self.stack.entries)})
        changed = [name for name in names if program.get(name) != self.author.applied.get(name)]
        target = {
            self.random.choice(changed or names or [""]),
            *(name for name in names if self.random.random() < 0.2),
        }
        self.log_program(program)
        run = partial(self.stack.up, program, target=target, **options)
        return program, self.attempt(f"up --target {sorted(target)}", run)

    def cancel_destroy(self):
        def cancelled_destroy():
            run = partial(self.stack.destroy, cancel_when=self.random_request())
            return {}, self.attempt("destroy, with a cancel", run)

        self.recover_from([cancelled_destroy])

    def impossible_change(self):
        """A change that Azure cannot make to a group that was taken over must change nothing."""
        program = self.author.program
        groups = (
            name for name, each in program.items() if each.kind == "Group" and "existing_id" in each.inputs
        )
        name = next(groups, None)
        if name is None:
            self.log(self.author.attempt(lambda: self.author.add_or_remove_takeover))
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
        ours = [each for each in resources if each.case.is_restorable and not self.is_theirs(each)]
        # Once a refresh has dropped a group from state, the provider refuses it if it has an undeclared member.
        if not ours or self.has_undeclared_items:
            self.edit()
            return
        resource = self.random.choice(ours)
        self.wait_for_pim()
        alive = census(self.tenant)
        resource.delete(self.tenant)
        deleted = [key[1] for key in alive.keys() - census(self.tenant).keys() if is_object(key)]
        self.log(f"by hand: delete {resource.name}")
        if self.random.random() < 0.8:
            self.expect_success("refresh", self.stack.refresh)
        for object_id in sorted(deleted):
            self.tenant.write("POST", f"/v1.0/directory/deletedItems/{object_id}/restore")
        self.log(f"by hand: restore {resource.name}")
        self.up(refresh=True)
        if self.stack[resource.name]["id"] != resource.outputs["id"]:
            raise Violated(Violation("duplicate", f"the restored {resource.name} was not resumed"))

    def drift(self):
        resource = self.random.choice(list(self.checker.declared.resources.values()))
        change = self.random.choice((resource.tamper, resource.delete))
        if self.is_theirs(resource):
            change = resource.tamper
        self.wait_for_pim()
        if change(self.tenant):
            self.log(f"by hand: {change.__name__} {resource.name}")
        self.up(refresh=True) if self.random.random() < 0.85 else self.start_over()

    def is_theirs(self, resource):
        return bool(resource.facts(self.tenant) & self.checker.not_ours)

    def wait_for_pim(self):
        """PIM refuses even a person's change to a young schedule."""
        if any(
            "Schedule" in r.kind or r.kind.startswith("Pim") for r in self.checker.declared.resources.values()
        ):
            self.world.wait(300)

    def add_undeclared(self):
        """Somebody adds to our objects what the program does not declare. Only an exclusive list removes it."""
        for resource in self.checker.declared.resources.values():
            resource.reader(self.tenant).add_undeclared(self.visitors.member)
            if resource.kind == "Group":
                add_access(self.tenant, resource.outputs["id"], self.visitors)
        self.has_undeclared_items = True
        self.log("by hand: add members, an owner, schedules, a secret and a tag that nobody declares")
        if exclusive_lists(self.stack, self.author.applied):
            self.outcome.totals["surpluses"] += 1
            # Only a refresh finds it. A run that then fails must not make the next one forget.
            self.expect_success("refresh", self.stack.refresh)
        self.random.choice((self.edit, self.edit, self.failed_runs, self.targeted))()

    def start_over(self):
        self.destroy()
        self.up()


class HistoryOfApplications(History):
    """Few of the other histories have several parts of one application."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.author = AuthorOfApplications(self.random)


class HistoryOfGroups(History):
    """Few of the other histories have both an exclusive list and a change by hand."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.author = AuthorOfGroups(self.random)

    def steps(self):
        return super().steps() + [self.add_undeclared] * 6 + [self.add_bob] * 4

    def add_bob(self):
        """Unlike the visitors, he may be declared by the very run that meets him."""
        for resource in self.checker.declared.resources.values():
            if resource.kind == "Group":  # 400 if he is a member
                path = f"/v1.0/groups/{resource.outputs['id']}/members/$ref"
                self.tenant.send("POST", path, reference_to(self.tenant, seed.BOB_ID))
        self.log("by hand: add Bob to each group")
        self.add_undeclared()
