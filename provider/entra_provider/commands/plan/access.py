"""Compares the access that a run's edits touch with what they would make of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from entra_provider.access.changes import AccessChange, compare, lifted_denials
from entra_provider.access.grants import Access, Target
from entra_provider.access.paths import Path, Paths
from entra_provider.access.wording import Wording
from entra_provider.commands.plan.intents import Intent, Remark
from entra_provider.commands.plan.locations import weakened_by
from entra_provider.commands.plan.surroundings import Surroundings
from entra_provider.commands.privileges import warn_of_unknown, with_privileged
from entra_provider.converge.inspection.names import NOT_KNOWN_ID
from entra_provider.inventory.directory import GROUP, Directory
from entra_provider.inventory.mapping import Mapper
from entra_provider.inventory.reader import Gap, Progress, Reader
from entra_provider.resources.directory.group import Group
from entra_provider.resources.directory.service_principal import ServicePrincipal


@dataclass(frozen=True)
class Options:
    privileged_roles: Sequence[str] = ()
    without_azure: bool = False


@dataclass
class AccessPlan:
    """For one tenant."""

    words: Wording
    after: Paths
    given: list[Access]
    changes: list[AccessChange]
    weakenings: list[Remark]
    doubts: list[Remark]
    gaps: set[Gap]
    still_held: dict[str, dict[Target, Path]]
    """By each principal who is disabled, or from whom a grant is taken."""
    without_azure: bool


async def access_plan(intent: Intent, options: Options, progress: Progress) -> AccessPlan:
    mapper, edits = Mapper(Reader(intent.run.azure, intent.run, progress)), intent.edits
    edits.deleted |= await _principals_of_applications(mapper.directory, intent.deleted_client_ids)
    await _note_locations(mapper.reader, intent)
    leavers = await _leavers(mapper.directory, intent)
    by_rule = await _groups_whose_rule_may_match(mapper.directory, intent)
    asked = leavers | {
        each.subject for each in (*intent.weakenings, *intent.doubts, *by_rule) if each.subject
    }
    listed = await Surroundings(mapper, intent, without_azure=options.without_azure).read(asked)
    await warn_of_unknown(mapper, options.privileged_roles)

    before = edits.before(replace(listed, roles=with_privileged(listed.roles, options.privileged_roles)))
    old, new, words = Paths(before), Paths(edits.after(before)), Wording(before, intent.run.mask)
    lifted = [
        Remark(f"{words.who(who)} is no longer bound by {words.denial(denial)}", principal=who)
        for who, denial in lifted_denials(old, new)
    ]
    return AccessPlan(
        words,
        new,
        edits.given,
        compare(old, new),
        intent.weakenings + lifted,
        intent.doubts + [each for each in by_rule if each.roles_in(new)],
        mapper.reader.gaps,
        _held_by(new, leavers - edits.deleted),
        options.without_azure,
    )


async def _note_locations(reader: Reader, intent: Intent) -> None:
    if (sentences := await weakened_by(reader, intent.locations)) is None:
        intent.doubts.append(
            Remark("a named location changes, and no policy could be read", is_about_sign_ins=True)
        )
    intent.weakenings += (Remark(text, is_about_sign_ins=True) for text in sentences or ())


async def _principals_of_applications(directory: Directory, client_ids: set[str]) -> set[str]:
    listed = await directory.all_of(ServicePrincipal) if client_ids else []
    return {each.id for each in listed if each.values["client_id"] in client_ids}


async def _leavers(directory: Directory, intent: Intent) -> set[str]:
    losing = {each.principal for each in intent.edits.revoked}
    await directory.find_all(losing)
    found = filter(None, map(directory.objects.get, losing))
    return {each.id for each in found if each.type != GROUP} | intent.disabled


async def _groups_whose_rule_may_match(directory: Directory, intent: Intent) -> list[Remark]:
    """A new `department` can put a user into a dynamic group, and so can joining a group that its rule names."""
    names = {
        f"user.{each}".lower() for each in intent.attributes
    } | intent.edits.joined_groups - intent.new.keys()
    groups = await directory.all_of(Group) if names else []
    if intent.attributes and directory.entities[Group] is None:
        intent.doubts.append(
            Remark("a user changes, and no group's rule could be read", principal=NOT_KNOWN_ID)
        )
    return [
        Remark(f"the rule of {group.label} may match other users after this run", principal=group.id)
        for group in groups
        if group.is_dynamic and any(each in (group.raw.get("membershipRule") or "").lower() for each in names)
    ]


def _held_by(paths: Paths, principals: set[str]) -> dict[str, dict[Target, Path]]:
    held: dict[str, dict[Target, Path]] = {each: {} for each in sorted(principals)}
    for target in paths.within_reach_of(principals):
        for principal, its in paths.to(target).items():
            if principal in held:
                held[principal][target] = its[0]
    return held
