"""What the command, Snakemake's run and each of its jobs set for their whole process."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports make many objects and no garbage. Python's full collections would search through
    them again and again, and once more at exit, which is about a third of a short run's time.

    Young garbage is still collected as usual, so a long training's memory does not grow.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 1000)
    atexit.register(gc.freeze)
