"""The access changes with which a plan begins."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from entra_provider.access.changes import AccessChange, Verb
from entra_provider.access.grants import OWNER, Over, Target
from entra_provider.access.paths import Path
from entra_provider.access.wording import NOT_FOLLOWED, Wording
from entra_provider.commands.plan.access import AccessPlan
from entra_provider.commands.plan.whole import Plan
from entra_provider.commands.reasons import in_lines, wrapped
from entra_provider.values.compare import first_few
from entra_provider.values.text import in_markdown, printable

MOST_NAMED = 50
NO_CHANGE = "Nobody gains or loses access."
NO_ROLE_CHANGES = "Apart from that, nobody gains or loses access."
NONE_SEEN = "Nobody is known to gain or lose access."
WITHOUT_AZURE = "Azure was not searched for the roles of these groups and people, as asked."
_VERBS = list(Verb)


class Item(NamedTuple):
    """One change, for all who share it."""

    word: str
    who: tuple[str, ...]
    what: str
    path: str = ""
    terms: str = ""
    was: str = ""


def _items(plan: AccessPlan) -> list[Item]:
    """What broadens comes first, and within that what is privileged."""
    words, shared = plan.words, defaultdict[Item, list[str]](list)

    def order(change: AccessChange) -> tuple[Any, ...]:
        return _VERBS.index(change.verb), *_by_importance(words, change.target)

    for change in sorted(_not_implied(plan.changes), key=order):
        shared[_item(words, change)].append(words.who(change.principal))
    return [item._replace(who=tuple(sorted(whos))) for item, whos in shared.items()]


def _by_importance(words: Wording, target: Target) -> tuple[bool, bool, str]:
    return not words.access.role(target).is_privileged, target.over is Over.GROUP, words.what(target)


def _names(whos: Sequence[str]) -> str:
    return whos[0] if len(whos) == 1 else f"{len(whos):,} principals: {first_few(whos, ', ', MOST_NAMED)}"


def _item(words: Wording, change: AccessChange) -> Item:
    before, after = change.before, change.after
    path, terms = (words.path(after), words.terms(after)) if after else ("", "")
    was = [words.path(before), words.terms(before)] if before else []
    return Item(
        change.verb,
        (),
        words.title(change.target),
        path,
        terms,
        "; ".join(each for each in was if each not in (path, terms)),
    )


def _not_implied(changes: list[AccessChange]) -> list[AccessChange]:
    """A path to a role names the memberships on the way, so those need no lines of their own."""
    on_the_way = {
        (each.verb, each.principal, each.path.grants[:length])
        for each in changes
        for length in range(1, len(each.path.grants))
    }
    owned = {(each.principal, each.path.grants) for each in changes if each.target.role == OWNER}
    return [
        each
        for each in changes
        if (each.verb, each.principal, each.path.grants) not in on_the_way
        if each.target.role == OWNER or (each.principal, each.path.grants) not in owned
    ]


def _still_held(plan: AccessPlan, held: dict[Target, Path]) -> str:
    words = plan.words
    things = [
        f"{words.title(target)}, as {words.path(held[target])}"
        if len(held[target].grants) > 1
        else words.title(target)
        for target in sorted(held, key=lambda each: _by_importance(words, each))
        if target.role == OWNER or held[target].grants[-1].role != OWNER
    ]
    return first_few(things, "; ", MOST_NAMED) or "nothing" + " that could be read" * bool(plan.gaps)


def _remarks(plan: AccessPlan) -> Iterator[tuple[str, str]]:
    """What follows the changes: a word, and a sentence."""
    words, shared = plan.words, defaultdict[str, list[str]](list)
    yield from (("weakens", each.text) for each in plan.weakenings)
    for principal, held in plan.still_held.items():
        shared[_still_held(plan, held)].append(words.who(principal))
    for things, whos in shared.items():
        yield (
            "remains",
            f"{first_few(sorted(whos), ', ', MOST_NAMED)} still hold{'s' * (len(whos) == 1)}: {things}",
        )
    yield from (("unknown", words.mask(each.text)) for each in plan.doubts)
    yield from (("not read", words.mask(line)) for line in in_lines(plan.gaps))


def _parts(plan: Plan) -> tuple[list[Item], list[tuple[str, str]], list[str]]:
    items = [item for each in plan.access for item in _items(each)]
    remarks = [remark for each in plan.access for remark in _remarks(each)]
    remarks += (("unknown", text) for text in plan.unforeseen)
    is_certain = plan.knows_all_access
    no_change = NO_ROLE_CHANGES if any(each.weakenings for each in plan.access) else NO_CHANGE
    closing = [] if items else [no_change if is_certain else NONE_SEEN]
    closing += ["More may change than is shown here."] if items and not is_certain else []
    closing += [WITHOUT_AZURE] * any(each.without_azure for each in plan.access)
    return items, remarks, closing + [NOT_FOLLOWED] * any(not each.is_quiet for each in plan.entries)


def as_lines(plan: Plan, width: int) -> list[str]:
    items, remarks, closing = _parts(plan)
    lines = []
    for item in items:
        is_one = len(item.who) == 1
        lines.append(
            f"{item.word:<{width}}{item.who[0] if is_one else f'{len(item.who):,} principals'}: {item.what}"
        )
        names = "" if is_one else first_few(item.who, ", ", MOST_NAMED)
        details = {"who": names, "path": item.path, "terms": item.terms, "was": item.was}
        lines += (f"{'':<{width + 2}}{word:<{width - 2}}{text}" for word, text in details.items() if text)
    lines += (f"{word:<{width}}{text}" for word, text in remarks)
    return [*map(printable, lines), *[""] * bool(lines), *map(wrapped, closing)]


def as_paragraphs(plan: Plan) -> list[str]:
    def shown(text: str) -> str:
        return in_markdown(printable(text))

    def row(item: Item) -> str:
        now = "; ".join(filter(None, [item.path, item.terms]))
        return f"| **{item.word}** | {' | '.join(map(shown, (_names(item.who), item.what, now, item.was)))} |"

    items, remarks, closing = _parts(plan)
    table = ["| Change | Who | What | After the run | Before |", "|---|---|---|---|---|", *map(row, items)]
    listed = "\n".join(f"- **{word}** {shown(text)}" for word, text in remarks)
    return ["\n".join(table) if items else "", listed, *map(shown, closing)]


def as_json(plan: Plan) -> dict[str, Any]:
    def path(words: Wording, each: Path | None) -> dict[str, Any] | None:
        return words.path_as_json(each, words.grant_as_json) if each else None

    def about(words: Wording, principal: str, target: Target) -> dict[str, Any]:
        return words.principal_as_json(principal) | words.target_as_json(target)

    plans = [(each, each.words) for each in plan.access]
    return {
        "is_complete": plan.knows_all_access,
        "changes": [
            {"change": change.verb, **about(words, change.principal, change.target)}
            | {"before": path(words, change.before), "after": path(words, change.after)}
            for each, words in plans
            for change in each.changes
        ],
        "weakenings": [remark.text for each in plan.access for remark in each.weakenings],
        "still_held": [
            about(words, principal, target) | words.path_as_json(its, words.grant_as_json)
            for each, words in plans
            for principal, held in each.still_held.items()
            for target, its in held.items()
        ],
        "unknown": [words.mask(remark.text) for each, words in plans for remark in each.doubts]
        + plan.unforeseen,
        "gaps": [
            {"what": words.mask(gap.what), "why": words.mask(gap.why)}
            for each, words in plans
            for gap in sorted(each.gaps)
        ],
    }
