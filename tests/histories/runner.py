"""Runs the commands of a history: it kills some, has the checkers judge each, and keeps the log."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from random import Random

from entra_provider.commands.plan.access import Options
from entra_provider.commands.plan.formats import as_text
from tests.histories.checkers import Checker, Violation
from tests.histories.initial_tenant import populate
from tests.histories.predictions import Prediction
from tests.histories.programs import Author
from tests.support import planning

KILL_CHANCE = 0.3
LONGEST_CANCEL_S = 4
PAUSES_S = (0, 0, 0, 0, 3, 30, 400)


@dataclass
class Outcome:
    seed: int
    totals: Counter = field(default_factory=Counter)
    kinds: set = field(default_factory=set)
    violations: list = field(default_factory=list)
    story: list = field(default_factory=list)


class Violated(Exception):
    """Ends a history: later violations would only follow from the first."""


def shown(options):
    return {name: value for name, value in options.items() if value and not callable(value)} or ""


class Runner:
    def __init__(self, world, stack, number, *, with_requests=False, plans_after_s=None):
        self.world = world
        self.tenant = world.tenant
        self.began = world.now
        self.random = Random(number)
        self.author = Author(self.random)
        self.stack = stack
        self.outcome = Outcome(number)
        self.with_requests = with_requests
        self.plans_after_s = plans_after_s
        """If it is set, each command that must succeed is planned first, this long after the one before."""
        self.prediction = None
        self.visitors = populate(self.tenant)
        self.checker = Checker(self.tenant, self.visitors)
        world.on_response = self.watch

    def watch(self, request, _response):
        if request.method != "GET":
            self.checker.note_write()
            if self.prediction:
                self.prediction.note_write()

    def log(self, text):
        text = re.sub(r"client request id [\w-]+", "client request id", text)  # it is new in every replay
        self.outcome.story.append(f"{self.world.now - self.began:8.2f}  {text}")

    def log_program(self, program):
        self.outcome.kinds |= {declared.kind for declared in program.values()}
        for name, declared in program.items():
            if declared != self.author.applied.get(name):
                self.log(f"    {name} = {declared.inputs}")

    def up(self, *, is_begun=False, **options):
        program = self.author.program
        self.log_program(program)
        self.predict(program, **options)
        self.command(f"up {shown(options)}", program, partial(self.stack.up, program, **options), is_begun)
        self.author.note_applied()
        # Not always, since that gives the replicas time which the next command should not always have.
        if self.random.random() < 0.5:
            self.expect_quiet("refresh", self.stack.refresh)
            self.expect_quiet("preview", partial(self.stack.preview, program))

    def destroy(self, *, is_begun=False):
        self.predict(None)
        self.command("destroy", {}, self.stack.destroy, is_begun)

    def can_plan(self, **_options):
        return True

    def plan(self, program, **options):
        return planning.plan(self.stack, program, access=Options(), **options)

    def predict(self, program, **options):
        if self.plans_after_s is not None and self.can_plan(**options):
            self.world.wait(self.plans_after_s)
            self.prediction = Prediction(self.world, self.stack, partial(self.plan, program, **options))
            self.outcome.totals += self.prediction.totals()
            self.log(as_text(self.prediction.plan))

    def command(self, name, program, run, is_begun):
        if not is_begun:
            self.checker.begin()
        while self.expect_success(name, partial(run, kill_when=self.maybe_kill())).killed:
            self.outcome.totals["kills"] += 1
            self.checker.note_kill()
            self.prediction and self.prediction.note_write()
            self.world.wait(self.random.choice(PAUSES_S))
        violations, prediction, self.prediction = self.checker.end(self.stack, program), self.prediction, None
        if violations := violations or (prediction and prediction.check(self.checker.declared.resources)):
            raise Violated(*violations)

    def maybe_kill(self):
        return self.random_request() if self.random.random() < KILL_CHANCE else None

    def random_request(self):
        """A test for requests that becomes true at a random write, or at a random request of any kind."""
        only_writes = self.random.random() < 0.6
        countdown = iter(range(self.random.randint(0, 3 if only_writes else 40), -(10**9), -1))
        return lambda request: (request.method != "GET" or not only_writes) and next(countdown) <= 0

    def attempt(self, name, run):
        self.log(name)
        logged = len(self.world.sim.requests)
        result = run(check=False)
        self.outcome.totals["commands"] += 1
        for request in self.world.sim.requests[logged:] if self.with_requests else ():
            reply = f"{request.status} {request.error or ''} {request.fault or ''}"
            self.outcome.story.append(
                f"{request.time - self.began:8.2f}      {request.method} {request.path} {reply}"
            )
        ending = "killed after " * result.killed + "cancelled after " * (result.cancelled_at is not None)
        self.log(f"  -> {ending}{result.steps} {result.notices + result.warnings + result.errors or ''}")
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
