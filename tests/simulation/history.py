"""One life of one stack. The profile and one integer decide all that happens in it."""

import traceback
from collections import Counter
from dataclasses import dataclass, field, replace
from random import Random

from entra_provider.converge.run import Certainty
from entra_sim import PROFILES, seed
from entra_sim.arm import builtin_roles, fixed
from entra_sim.directory.roles import TEMPLATE_IDS
from tests.simulation.checkers import Checker, Violation
from tests.simulation.choices import OLD_GUEST
from tests.simulation.programs import Author
from tests.support.direct import DirectWorld
from tests.support.stack import Stack
from tests.support.world import EPOCH

STEPS = 3
KILL_CHANCE = 0.4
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
        history = History(world, number, with_requests)
        try:
            history.live()
        except Violated as violated:
            history.outcome.violations += violated.args
        except Exception:
            history.outcome.violations.append(Violation("crash", traceback.format_exc(limit=-4)))
        requests = world.sim.requests
        history.outcome.totals.update(
            histories=1, requests=len(requests), faults=sum(bool(r.faults) for r in requests)
        )
        return history.outcome


class History:
    def __init__(self, world, number, with_requests):
        self.world = world
        self.tenant = world.tenant
        self.random = Random(number)
        self.author = Author(self.random)
        self.stack = Stack(world)
        self.outcome = Outcome(number)
        self.with_requests = with_requests
        self.stranger = _furnish(self.tenant)
        self.checker = Checker(self.tenant)

    def live(self):
        for _ in range(self.random.randint(1, 3)):
            self.author.attempt(lambda: self.author.add)
        self.up()
        steps = [self.edit] * 7 + [self.force_replace, self.drift, self.drift, self.meddle, self.start_over]
        for _ in range(STEPS):
            self.world.wait(self.random.choice(PAUSES_S))
            (self.random.choice(steps) if self.author.program else self.edit)()
        self.destroy()

    def tell(self, text):
        self.outcome.story.append(f"{self.world.loop.time():8.2f}  {text}")

    def edit(self):
        for _ in range(self.random.choice((1, 1, 2))):
            self.tell(self.author.change())
        self.up(refresh=self.random.random() < 0.2)

    def force_replace(self):
        self.up(replace=[self.random.choice(list(self.author.program))])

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
        self.tell("by hand: add a member, a secret and a tag that nobody declares")
        self.edit()

    def start_over(self):
        self.destroy()
        self.up()

    def up(self, **options):
        program = self.author.program
        self.outcome.kinds |= {declared.kind for declared in program.values()}
        for name, declared in program.items():
            if declared != self.author.applied.get(name):
                self.tell(f"    {name} = {declared.inputs}")
        self.command(f"up {options or ''}", program, lambda **how: self.stack.up(program, **options, **how))
        self.author.note_applied()
        # Not always, since that gives the replicas time which the next command should not always have.
        if self.random.random() < 0.5:
            self.expect_quiet("refresh", self.stack.refresh)
            self.expect_quiet("preview", lambda **how: self.stack.preview(program, **how))

    def destroy(self):
        self.command("destroy", {}, self.stack.destroy)

    def command(self, name, program, run):
        self.checker.begin(program)
        while self.attempt(name, run, self.killer() if self.random.random() < KILL_CHANCE else None).killed:
            self.outcome.totals["kills"] += 1
            self.checker.note_kill()
            self.world.wait(self.random.choice(PAUSES_S))
        if violations := self.checker.end(self.stack, program):
            raise Violated(*violations)

    def killer(self):
        """Strikes just after some write, or after some request of any kind."""
        only_writes = self.random.random() < 0.6
        countdown = iter(range(self.random.randint(0, 3 if only_writes else 40), -(10**9), -1))
        return lambda request: (request.method != "GET" or not only_writes) and next(countdown) <= 0

    def attempt(self, name, run, kill_when=None):
        self.tell(name)
        logged = len(self.world.sim.requests)
        result = run(check=False, kill_when=kill_when)
        self.outcome.totals["commands"] += 1
        for request in self.world.sim.requests[logged:] if self.with_requests else ():
            reply = f"{request.status} {request.error or ''} {request.fault or ''}"
            self.outcome.story.append(
                f"{request.time - EPOCH:8.2f}      {request.method} {request.path} {reply}"
            )
        self.tell(
            f"  -> {'killed after ' * result.killed}{result.steps} {result.notices + result.warnings or ''}"
        )
        if result.errors:
            raise Violated(Violation("did not converge", result.error))
        return result

    def expect_quiet(self, name, run):
        result = self.attempt(name, run)
        if result.steps:
            raise Violated(Violation("not quiet", f"the {name} shows {result.steps} {result.warnings}"))


def _furnish(tenant):
    """Adds grants that a program may come to declare, and bystanders. Returns a guest whom none names."""

    def invite(address):
        body = {"invitedUserEmailAddress": address, "inviteRedirectUrl": "https://portal.example.com"}
        return tenant.write("POST", "/v1.0/invitations", body)["invitedUser"]["id"]

    invite(OLD_GUEST)
    namesake = {
        "displayName": "Operators",
        "mailNickname": "theirs",
        "mailEnabled": False,
        "securityEnabled": True,
    }
    tenant.write("POST", "/v1.0/groups", namesake)
    app_role = {"appRoleId": seed.PORTAL_ROLE_ID, "resourceId": seed.PORTAL_ID, "principalId": seed.ALICE_ID}
    tenant.write("POST", f"/v1.0/servicePrincipals/{seed.PORTAL_ID}/appRoleAssignedTo", app_role)
    entra_role = {
        "roleDefinitionId": TEMPLATE_IDS["Global Reader"],
        "principalId": seed.BOB_ID,
        "directoryScopeId": "/",
    }
    tenant.write("POST", "/v1.0/roleManagement/directory/roleAssignments", entra_role)
    authorization = "/providers/Microsoft.Authorization"
    reader = {
        "roleDefinitionId": f"{authorization}/roleDefinitions/{builtin_roles.GUIDS['Reader']}",
        "principalId": seed.BOB_ID,
    }
    tenant.write(
        "PUT", f"{fixed.RESOURCE_GROUP}{authorization}/roleAssignments/{seed.BOB_ID}", {"properties": reader}
    )
    term = {"expiration": {"type": "afterDuration", "duration": "P45D"}}
    eligibility = entra_role | {"principalId": seed.ALICE_ID, "action": "adminAssign", "scheduleInfo": term}
    tenant.write("POST", "/v1.0/roleManagement/directory/roleEligibilityScheduleRequests", eligibility)
    return invite("stranger@partner.example")
