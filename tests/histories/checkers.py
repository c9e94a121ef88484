"""Judges a finished command by the tenant's true state. Nothing here asks the provider what it did."""

import contextlib
from dataclasses import dataclass

from entra_sim import seed
from tests.histories.exclusive import exclusive_lists, is_activation, list_of
from tests.support.resource import Resource
from tests.support.truth import census, changes
from tests.support.truth.census import is_access, is_entry, is_object, is_setting, is_system_identity
from tests.support.truth.compare import Snake

NOT_LEFT_ALONE = ("tags", "identity_ids", "password", "manager_id", "name")
"""Arguments that `_undeclared_values` skips, as it does lists of links. The census has them, or Azure hides them."""
PART_INPUTS = (("app_roles",), ("api", "oauth2_permission_scopes"), ("web", "redirect_uris"))


@dataclass(frozen=True)
class Violation:
    promise: str
    detail: str


@dataclass
class Declarations:
    """A program as it was applied."""

    program: dict
    resources: dict
    facts: set

    @classmethod
    def of(cls, tenant, stack, program):
        resources = {name: Resource.of(stack, program, name) for name in program}
        return cls(
            program, resources, {fact for resource in resources.values() for fact in resource.facts(tenant)}
        )


class Checker:
    """`begin` before a command, a `note_` for each run that does not succeed, and `end` when one has."""

    def __init__(self, tenant, visitors):
        self.tenant = tenant
        self.visitors = visitors
        self.declared = Declarations({}, {}, set())
        self.not_ours = {key for key in census(tenant) if is_object(key) or seed.DEPLOYER_ID in key}
        """Objects that the stack did not make, and the access of the signed-in principal."""
        self.invited_by_killed_runs = set()

    def begin(self):
        self.before = census(self.tenant)
        self.values_before = {
            name: resource.values(self.tenant) for name, resource in self.declared.resources.items()
        }
        self.last_attempt = self.declared.program
        self.attempted = set()
        """What a run that did not succeed has declared."""
        self.always_declared = set(self.declared.facts)
        self.ever_absent = set()
        self.deleted_first = set()
        self.exclusive = set()
        """The lists that any of the runs has declared exclusive."""
        self.has_unfinished = False
        self.from_whole_lists = _of_whole_lists(self.tenant, self.declared.resources.values())
        """What an application has declared in a list. It stays once the application drops that argument."""

    def note_forced_replacement(self, name):
        """Azure allows no second user of one name, so the engine first deletes the old one and its grants."""
        resource = self.declared.resources[name]
        if resource.case.deleted_first_with in resource.inputs:
            outputs = resource.outputs
            self.deleted_first |= {outputs["id"].lower(), outputs.get("principal_id", outputs["id"])}

    def note_write(self):
        self.ever_absent |= self.before.keys() - census(self.tenant).keys()

    def note_unfinished(self, stack, program):
        """Values that it set are left alone if the next program does not declare them, as after any edit."""
        facts, edited = set(), set()
        for name, declared in program.items():
            with contextlib.suppress(AttributeError, KeyError, TypeError):  # state lacks it, or an output
                own = Resource.of(stack, program, name).facts(self.tenant)
                facts |= own
                self.from_whole_lists |= _of_whole_lists(self.tenant, [Resource.of(stack, program, name)])
                # A revert is an edit too: it sets back what the unfinished run before it wrote.
                earlier = (self.declared.program.get(name), self.last_attempt.get(name))
                edited |= own if any(declared != each for each in earlier) else set()
        self.last_attempt = program
        changed = {name for name, old in self.declared.program.items() if program.get(name) != old}
        for name, resource in self.declared.resources.items():
            # What a replacement or a destroy took away has no values, and the revert makes it anew.
            if resource.facts(self.tenant) & edited or (
                name in changed and resource.values(self.tenant) is None
            ):
                self.values_before[name] = resource.values(self.tenant)
        self.attempted |= facts
        self.always_declared &= facts
        self.exclusive |= exclusive_lists(stack, program)
        self.has_unfinished = True

    def note_kill(self):
        self.note_write()  # the request that the kill came after may have been one
        now = census(self.tenant)
        new = now.keys() - self.before.keys()
        self.invited_by_killed_runs |= {
            key[1] for key in new if key[0] == "users" and now[key].get("creationType")
        }

    def end(self, stack, program):
        old, new = self.declared, Declarations.of(self.tenant, stack, program)
        self.declared, after = new, census(self.tenant)
        exclusive = exclusive_lists(stack, program)
        self.exclusive |= exclusive
        return [
            *self._untrue(new),
            *self._left_in(exclusive, new, after),
            *self._surplus(old, new, after),
            *self._undeclared_changes(old, new, after),
            *self._undeclared_values(old, new),
            *self._second_mails(),
            *self._gaps(new, after),
        ]

    def _untrue(self, new):
        for resource in new.resources.values():
            for mistake in resource.untrue(self.tenant):
                yield Violation("lost" if "has no such" in mistake else "green but wrong", mistake)

    def _left_in(self, exclusive, new, after):
        for key in sorted(after.keys() - new.facts):
            if list_of(key) in exclusive and not is_activation(key, self.visitors):
                yield Violation("green but wrong", f"{key} is in an exclusive list, and nothing declares it")

    def _is_surplus(self, key):
        return list_of(key) in self.exclusive and not is_activation(key, self.visitors)

    def _surplus(self, old, new, after):
        for key in sorted(after.keys() - new.facts):
            if key not in self.before:
                if not self._may_stay(key):
                    yield Violation("duplicate", f"{key} appeared, and nothing declares it")
            elif key in old.facts and not (
                self._may_stay(key) or self._is_role_of_deleted_principal(key, old)
            ):
                yield Violation("orphan", f"{key} is no longer declared, and still there")

    def _may_stay(self, key):
        is_guest_of_killed_run = key[0] == "users" and key[1] in self.invited_by_killed_runs
        return (
            key in self.not_ours
            or is_guest_of_killed_run
            or key in self.from_whole_lists
            or (_outlives_its_resource(key) and key in self.before.keys() | self.attempted)
        )

    def _is_role_of_deleted_principal(self, key, old):
        """Once a person has deleted the principal, PIM neither shows nor removes its active Azure role."""
        is_pims = key[0] == "azure role" and ("Assignment", "azure", *key[1:]) in old.facts
        return is_pims and not any(is_object(each) and each[1] == key[-1] for each in self.before)

    def _undeclared_changes(self, old, new, after):
        deleted = {key[1] for key in old.facts if is_object(key) and key not in after}
        for key in sorted(changes(self.before, after) & self.before.keys() - new.facts):
            is_released = (
                key in old.facts | self.attempted and key not in self.not_ours and not is_setting(key)
            )
            is_released |= key in self.attempted and key in after
            is_released |= self._is_surplus(key) and key not in after
            is_released |= key not in after and self._is_left_out_of_whole_list(key, new)
            if not (is_released or (key not in self.not_ours and deleted.intersection(key))):
                yield Violation("undeclared change", f"{key} was {self.before[key]} and is {after.get(key)}")

    def _is_left_out_of_whole_list(self, key, new):
        """A role stays when its application drops `app_roles`, and goes with a later `app_roles=[]`."""
        applications = (
            each.reader(self.tenant) for each in new.resources.values() if each.kind == "Application"
        )
        return any(each.in_whole_lists([key]) for each in applications)

    def _undeclared_values(self, old, new):
        for name, before in self.values_before.items():
            resource = new.resources.get(name)
            if (
                resource is None
                or before is None
                or _identity(self.tenant, resource) != _identity(self.tenant, old.resources[name])
            ):
                continue
            after = resource.values(self.tenant)
            for path in _paths(resource.case) if after else ():
                if path in PART_INPUTS and resource.kind == "Application":
                    continue  # the census has them
                if _at(resource.inputs, path) is None and _at(before, path) != _at(after, path):
                    was = f"was {_at(before, path)!r} and is {_at(after, path)!r}"
                    yield Violation("undeclared change", f"{name}: {'.'.join(path)} {was}")

    def _gaps(self, new, after):
        """An identity that is replaced under its name must be detached first, and loses its roles meanwhile."""
        remade = {key[1] for key in self.ever_absent if key[0] == "resource"} | self.deleted_first
        # What was made by hand, and is declared by the run that meets it, must not go and come back either.
        adopted = set() if self.has_unfinished else set(filter(self._is_surplus, new.facts))
        for key in sorted(self.ever_absent & (self.always_declared | adopted) & new.facts & after.keys()):
            if (is_access(key) or is_entry(key)) and remade.isdisjoint(key):
                yield Violation("gap", f"{key} was declared throughout, and was absent for a while")

    def _second_mails(self):
        mailed = [
            mail.user_id for mail in self.tenant.sim.mails if mail.user_id not in self.invited_by_killed_runs
        ]
        if len(mailed) != len(set(mailed)) or any(("users", guest) in self.not_ours for guest in mailed):
            yield Violation("duplicate", "a guest was invited twice")


def _of_whole_lists(tenant, resources):
    applications = (each for each in resources if each.kind == "Application")
    return {fact for each in applications for fact in each.facts(tenant) if fact[0] == "part"}


def _identity(tenant, resource):
    return resource.facts(tenant) - _of_whole_lists(tenant, [resource])


def _outlives_its_resource(key):
    return is_setting(key) or is_system_identity(key) or key[0] == "manager"


def _paths(case):
    """Every value that some program sets, and that must stay as it is once the program stops setting it."""
    skipped = {*NOT_LEFT_ALONE, *case.declared_whole, *(links.name for links in case.reader.links)}
    drawn = (item for table in case.random_tables for item in table.items() if item[0] not in skipped)
    return sorted({path for name, values in drawn for value in values for path in _leaves((name,), value)})


def _leaves(path, value):
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in _leaves((*path, key), item)]
    return [] if value is None else [path]


def _at(values, path):
    for key in path:
        try:
            values = Snake(values)[key]
        except (KeyError, TypeError):
            return None
    return values
