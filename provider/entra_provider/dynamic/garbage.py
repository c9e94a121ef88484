"""Python searches for garbage after every 700 new objects. Modules and Outputs live as long as the process does.

That search took a tenth of the provider's start-up, and a quarter of a program of 2,000 resources.
"""

import gc

NEW_OBJECTS = 50_000


def collect_less_often() -> None:
    """Only for a process that the engine has started. A threshold of 0 is somebody's choice of no collection."""
    if 0 < gc.get_threshold()[0] < NEW_OBJECTS:
        gc.set_threshold(NEW_OBJECTS)
