"""Compares what `plan` predicted with what the command then did to the tenant's true state."""

import contextlib
from collections import Counter

from entra_provider.commands.plan import access_formats
from entra_provider.converge.inspection.forecast import Action
from entra_provider.converge.operations.unfinished import PLACEHOLDER_ID
from tests.access.comparing import difference, made_up_ids, predicted
from tests.histories.checkers import Violation
from tests.support.constants import ELIGIBLE
from tests.support.resource import Resource
from tests.support.truth import census
from tests.support.truth.census import is_access, is_entry, is_object, is_setting
from tests.support.truth.compare import without_marker
from tests.support.truth.effective import effective

_TAKING_AWAY = (Action.REVOKE, Action.DELETE)
_FROM_ITS_APPLICATION = (
    "displayName",
    "appDisplayName",
    "appRoles",
    "oauth2PermissionScopes",
    "servicePrincipalNames",
    "replyUrls",
    "logoutUrl",
    "homepage",
    "signInAudience",
    "info",
)


def _own_and_links(resource, tenant):
    """The fact that is the resource itself, if it has one, and those of the entries of its lists."""
    facts = list(resource.reader(tenant).facts())
    if resource.kind == "IdentityAttachment":
        return None, set(facts)
    has_lists = facts and is_object(facts[0])
    return next(iter(facts), None), set(filter(is_access, facts)) if has_lists else set()


def _is_link(key):
    return key[0] == "attached" or key[0].lower().endswith(("members", "owners"))


class Prediction:
    """Make it before a command, and call `check` once that has succeeded."""

    def __init__(self, world, stack, make_plan):
        self.tenant, self.stack = world.tenant, stack
        self.before, logged = census(self.tenant), len(world.sim.requests)
        self.access_before = effective(self.tenant)
        self.plan = make_plan()
        self.writes = world.writes(logged)
        self.listed = set()
        """The entries of the program's lists."""
        self.own = set()
        """The facts of grants that are resources of their own, before the command or after it."""
        self.stored = {}
        """By name, the own facts of the resources in state. A replacement that failed leaves two of one name."""
        for entry in stack.entries:
            with contextlib.suppress(KeyError):  # its create never got its reply
                outputs = (
                    dict.fromkeys(("principal_id", "key_id"), PLACEHOLDER_ID)
                    | entry.outputs
                    | {"id": entry.id.split("|")[0]}
                )
                resource = Resource(
                    entry.name, entry.outputs["__entra"]["kind"], entry.props | entry.outputs, outputs
                )
                own, _ = _own_and_links(resource, self.tenant)
                self.stored.setdefault(entry.name, []).append(own)
                self._note_own(resource, own)
        self.was_absent = set()

    def _note_own(self, resource, own):
        if own and not is_object(own):
            self.own |= resource.facts(self.tenant)

    def note_write(self):
        absent = self.before.keys() - census(self.tenant).keys()
        # A swap of a claims mapping policy is a change, although Azure demands that the old one goes first.
        self.was_absent |= {fact for fact in absent if fact[0] != "claims mapping"}

    def totals(self):
        return Counter(
            plans=1,
            with_access=self.plan.knows_all_access,
            forecasts=len(self.plan.forecasts),
            unknown=self.plan.counts[Action.UNKNOWN],
        )

    def check(self, resources):
        """`resources` are those of the program, as the command has left them."""
        self.after = census(self.tenant)
        for resource in resources.values():
            own, links = _own_and_links(resource, self.tenant)
            self.listed |= links
            self._note_own(resource, own)
        mistakes = [f"plan sent {request.method} {request.path}" for request in self.writes]
        mistakes += [f"it said {each}" for each in self.plan.forecasts if each.action is Action.FAIL]
        mistakes += [f"it could not read {each}" for each in self.plan.entries if each.is_unread]
        for entry in (entry for entry in self.plan.entries if entry.is_in_program):
            name = entry.urn.rpartition("::")[2]
            mistakes += (f"{name}: {text}: {entry}" for text in self._of_declared(entry, resources[name]))
        mistakes += [*self._of_removed(), *self._of_links(), *self._of_access()]
        return [Violation("wrong plan", text) for text in mistakes]

    def _of_access(self):
        """A term that starts again grows by the seconds that the commands took, so only gains and losses count."""
        if self.plan.knows_all_access:
            said = predicted(access_formats.as_json(self.plan)["changes"], self.stack, made_up_ids(self.plan))
            happened = difference(self.tenant, self.access_before, effective(self.tenant))
            said, happened = (
                {each for each in found.items() if each[1] in ("gains", "loses")}
                for found in (said, happened)
            )
            if said != happened:
                yield f"of access, it did not foresee {happened - said}, and wrongly foresaw {said - happened}"

    def _is_new(self, fact):
        return fact not in self.before or fact in self.was_absent

    def _of_declared(self, entry, resource):
        found, (own, _) = entry.forecast, _own_and_links(resource, self.tenant)
        if own is None or found.action is Action.UNKNOWN:
            return
        if own[0] == "part" and not is_entry(
            own
        ):  # a whole list, which is in the census only while it has entries
            if found.action is (Action.ADOPT if self._is_new(own) else Action.CREATE):
                yield f"it was {'empty' if self._is_new(own) else 'there already'}"
        elif not is_setting(own) and (found.action is Action.CREATE) != (
            own in self.after and self._is_new(own)
        ):
            yield f"it was {'made' if self._is_new(own) else 'there already'}"
        if found.action is not Action.CREATE:
            everything = self.before.keys() | self.after.keys()
            facts = {fact for fact in everything if _is_value_of(own, fact)}
            if resource.kind == "Application":
                facts |= resource.reader(self.tenant).in_whole_lists(everything)
            has_changed = [each for fact in facts for each in _differences(self.before, self.after, fact)]
            is_sure = not any(_is_unsure(change) for change in found.changes)
            if bool(has_changed) != bool(found.changes) and (is_sure or has_changed):
                yield f"these values changed: {has_changed}"
            for change in found.changes if is_object(own) else ():
                is_text = change.name in ("display_name", "description", "notes", "department", "job_title")
                if is_text and not any(_is_move(change, old, new) for _, old, new in has_changed):
                    yield f"no value went from {change.before} to {change.after}: {has_changed}"

    def _of_removed(self):
        """What state had and the tenant lost is what the plan took away, and nothing else."""
        removed = [each for each in self.plan.entries if not each.is_in_program]
        lost = set()
        for name, facts in self.stored.items():
            entries = [each.forecast for each in removed if each.urn.endswith(f"::{name}")]
            own = {each for fact in facts if entries and fact for each in self._taken_away(fact)}
            if sum(each.action in _TAKING_AWAY for each in entries) > len(own):
                yield f"{name} lost only {own}: {entries}"
            lost |= own
        said = Counter(each.forecast.action for each in removed)
        sure = said[Action.REVOKE] + said[Action.DELETE]
        if not sure <= len(lost) <= sure + said[Action.UNKNOWN]:
            yield f"these were taken away: {lost}, and the plan had {said}"

    def _taken_away(self, fact):
        facts = {fact} if not is_setting(fact) else set()
        if (
            PLACEHOLDER_ID in fact
        ):  # its create never got its reply, so it is an object that state has no id for
            known = {each for facts in self.stored.values() for each in facts}
            facts = {each for each in self.before.keys() - known if each[0] == fact[0]}
        return {each for each in facts if each in self.before and self._is_lost(each)}

    def _is_lost(self, fact):
        return fact not in self.after or fact in self.was_absent

    def _of_links(self):
        """As many entries of lists came and went as the plan named. Those of a deleted object go with it."""
        if any(
            each.forecast.action is Action.UNKNOWN for each in self.plan.entries if "Attachment" in each.urn
        ):
            return  # it could not tell which identities a host has
        said = Counter(link.action for entry in self.plan.entries for link in entry.forecast.links)
        came = {fact for fact in self.listed if fact in self.after and self._is_new(fact)}
        came |= {fact for fact in self.after.keys() - self.before.keys() if _is_link(fact)} - self.own
        if not said[Action.CREATE] <= len(came) <= said[Action.CREATE] + said[Action.UNKNOWN]:
            yield f"these links came: {came}, and the plan had {said}"
        deleted = {fact[1] for fact in self.before if is_object(fact) and self._is_lost(fact)}
        went = {fact for fact in self.before if _is_link(fact) and self._is_lost(fact)}
        # An exclusive group removes the eligibilities that no resource has, and a schedule for a unit removes the
        # tenant-wide one that PIM made of its request.
        went |= {
            fact
            for fact in self.before.keys() - self.own
            if (fact[:2] == (ELIGIBLE, "groups") or fact[1:3] == ("entra", "/")) and self._is_lost(fact)
        }
        named = said[Action.REVOKE] + said[Action.DELETE]
        by_themselves = {fact for fact in went if deleted.isdisjoint(fact)} - self.own
        if not (named <= len(went) and len(by_themselves) <= named + said[Action.UNKNOWN]):
            yield f"these links went: {went}, and the plan had {said}"


def _is_value_of(own, fact):
    return fact == own or (is_object(own) and fact[0] in ("tag", "manager") and fact[1] == own[1])


def _differences(before, after, fact):
    old, new = before.get(fact, ...), after.get(fact, ...)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [(fact, old, new)] * (old != new)
    names = (old | new).keys() - {
        "modifiedDateTime",
        *(_FROM_ITS_APPLICATION * (fact[0] == "servicePrincipals")),
    }
    return [
        (name, old.get(name), new.get(name)) for name in names if _set(old.get(name)) != _set(new.get(name))
    ]


def _set(value):
    """Azure shows null for a block or a switch that was never written, and that means what an empty one does."""
    if isinstance(value, dict):
        return {name: _set(item) for name, item in value.items() if _set(item)} or None
    return value or None


def _is_unsure(change):
    """The plan says that it cannot tell what this value is, or will be."""
    return any(str(value).startswith(("(", "[secret]")) for value in (change.before, change.after))


def _is_move(change, old, new):
    texts = [without_marker(value) if isinstance(value, str | None) else value for value in (old, new)]
    return texts == [change.before or "", change.after]
