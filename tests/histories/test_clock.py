"""A history that can make no progress fails. It would otherwise hang the whole run."""

import asyncio
import contextlib

import pytest

from tests.support import direct


async def wait_for_nobody():
    await asyncio.Event().wait()


async def sleep_for_less_than_the_clock_can_tell():
    await asyncio.sleep(1000)
    for _ in range(1000):
        await asyncio.sleep(1e-16)


@pytest.mark.parametrize(
    ("stuck", "error"), [(wait_for_nobody, "Deadlock"), (sleep_for_less_than_the_clock_can_tell, "Livelock")]
)
def test_the_virtual_clock_tells_when_it_stands_still(stuck, error, monkeypatch):
    monkeypatch.setattr(direct, "MOST_TURNS_AT_ONE_TIME", 100)

    with contextlib.closing(direct.skipping_loop()) as loop:
        task = loop.create_task(stuck())
        with pytest.raises(RuntimeError, match=error):
            loop.run_until_complete(task)
        monkeypatch.undo()
        task.cancel()
        loop.run_until_complete(asyncio.wait([task]))
