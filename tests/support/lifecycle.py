"""The one lifecycle that every resource goes through, on a simulated tenant and on a live one.

`checks` has a `tenant` to read and write by hand, and `until(check)`, which fails unless `check()` finds nothing
wrong: at once on the simulator, and within the settle window where plain reads may lag. `until_steady(check)`
also lets the replicas catch up, and `expect_destroyed(resources)` judges what a destroy has left.
"""

from tests.support.program import renamed
from tests.support.resource import Resource, untrue


class LifecycleTest:
    def __init__(self, checks, stack, case):
        self.checks = checks
        self.tenant = checks.tenant
        self.stack = stack
        self.case = case
        self.program = case.program
        self.name = "it"

    @property
    def resource(self):
        return Resource.of(self.stack, self.program, self.name)

    def run(self):
        self.edit_and_rename()
        self.delete_and_recreate()

    def edit_and_rename(self):
        self.create()
        self.edit()
        self.repair(Resource.tamper, "drift")
        self.rename()
        self.destroy()

    def delete_and_recreate(self):
        self.create()
        self.repair(Resource.delete, "gone")
        self.destroy()
        self.create()
        self.destroy()

    def converge(self, program, **how):
        self.program = program
        result = self.stack.up(program, **how)
        self.checks.until(lambda: untrue(self.tenant, self.stack, program))
        assert self.stack.refresh().steps == []
        assert self.stack.preview(program).steps == []
        return result

    def create(self):
        assert ("create", self.name) in self.converge(self.program).steps

    def edit(self):
        assert {name for _, name in self.converge(self.case.edited).steps} == {self.name}

    def repair(self, change_by_hand, finding):
        resource = self.resource
        self.checks.until_steady(lambda: resource.untrue(self.tenant))
        if not change_by_hand(resource, self.tenant):
            return
        self.checks.until_steady(
            lambda: [] if resource.untrue(self.tenant) else ["the change by hand does not show"]
        )
        assert (finding, self.name) in self.stack.refresh().steps
        self.converge(self.program)

    def rename(self):
        """With an alias, nothing happens to it."""
        before, self.name = self.stack[self.name]["id"], "renamed"
        result = self.converge(renamed(self.program, "it", self.name, alias=True))
        assert {step for step, _ in result.steps} <= {"update"}
        assert self.stack[self.name]["id"] == before

    def destroy(self):
        resources = [Resource.of(self.stack, self.program, name) for name in self.program]
        self.stack.destroy()
        assert self.stack.entries == []
        self.checks.expect_destroyed(resources)
