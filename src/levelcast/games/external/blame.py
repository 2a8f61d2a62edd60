"""Which attempt of a request made an engine fail, and how to say so."""

import contextlib
import itertools
import time
from collections.abc import Sequence

from levelcast.games.external.conversation import Conversation
from levelcast.games.external.faults import FaultError
from levelcast.games.external.records import EngineLevel, Event

_SEEDS_NAMED = 3
_EVENTS_TOLD = 60
_PHRASES = {"step": "move {}", "copy": "a copy with seed {}", "add_moves": "{} extra moves"}


def find_culprit(
    fresh: Conversation, level: EngineLevel, events: Sequence[Event], seconds: float
) -> Event | None:
    """The first attempt that fails when it is played again by itself.

    One by one, not by halves: that way a hang costs a single timeout more.
    """
    deadline, numbers = time.monotonic() + seconds, itertools.count()
    suspect = None
    with contextlib.suppress(FaultError):
        fresh.greet()
        for last in events:
            if time.monotonic() > deadline:
                break
            number = next(numbers)
            for suspect in last.history():
                source = number
                if suspect.action == "copy":
                    number = next(numbers)
                fresh.play(level, [number], [suspect], [source])
        return None
    return suspect


def name_seeds(events: Sequence[Event]) -> str:
    seeds = list(dict.fromkeys(str(event.history()[0].value) for event in events))
    others = f" and {len(seeds) - _SEEDS_NAMED} more" * (len(seeds) > _SEEDS_NAMED)
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(seeds[:_SEEDS_NAMED])}{others}"


def tell(event: Event) -> str:
    """The requests that lead to the fault."""
    later = [_PHRASES[past.action].format(past.value) for past in event.history()[1:]]
    skipped = [f"{len(later) - _EVENTS_TOLD} requests"] * (len(later) > _EVENTS_TOLD)
    return f"The attempt went: {', '.join(['reset', *skipped, *later[-_EVENTS_TOLD:]])}"
