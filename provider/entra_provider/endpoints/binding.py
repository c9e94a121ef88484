"""Adds up to twenty members to a group in one write, which the quota counts once.

https://learn.microsoft.com/graph/api/group-post-members
"""

import asyncio
from functools import partial

from entra_provider.azure.error_table import MAY_BE_LAG, PASSING, classify
from entra_provider.azure.errors import ApiError
from entra_provider.azure.exchange import RECORDINGS
from entra_provider.azure.gathering import Asker
from entra_provider.azure.transport import Api
from entra_provider.azure.wire import WRITES_SENT
from entra_provider.endpoints.directory import GROUP_MEMBERS, GROUPS
from entra_provider.endpoints.graph import reference_to

MOST_BOUND = 20

Newcomer = Asker[str, bool]


async def add_to_new_group(graph: Api, group_id: str, member_id: str) -> None:
    """Only for a group that this run has made. In any other, one member who is there already would fail all twenty."""
    if not await graph.gatherer.ask(("bind", group_id), member_id, partial(_serve, graph, group_id)):
        await GROUP_MEMBERS.add(graph, group_id, member_id)


async def _serve(graph: Api, group_id: str, newcomers: list[Newcomer]) -> None:
    if len(newcomers) > graph.gatherer.few:
        starts = range(0, len(newcomers), MOST_BOUND)
        await asyncio.gather(*(_bind(graph, group_id, newcomers[at : at + MOST_BOUND]) for at in starts))


async def _bind(graph: Api, group_id: str, newcomers: list[Newcomer]) -> None:
    ledgers = [sent for each in newcomers if (sent := each.context.get(WRITES_SENT)) is not None]
    WRITES_SENT.set(None)
    RECORDINGS.set(tuple(requests for each in newcomers for requests in each.context.get(RECORDINGS, ())))
    for sent in ledgers:
        sent.append(False)
    body = {"members@odata.bind": [reference_to(graph, each.question) for each in newcomers]}
    outcome: bool | Exception = True
    try:
        await GROUPS.patch(graph, group_id, body)
    except Exception as error:
        # If the error may be about one member, each goes alone, so that only that one fails.
        outcome = error if _is_about_all(error, group_id) else False
    for sent in ledgers:
        sent[-1] = outcome is True
    for each in newcomers:
        each.give(outcome)


def _is_about_all(error: Exception, group_id: str) -> bool:
    if not isinstance(error, ApiError):
        return True
    error_class = classify(error).error_class
    return error_class in PASSING or (error_class in MAY_BE_LAG and group_id in error.message)
