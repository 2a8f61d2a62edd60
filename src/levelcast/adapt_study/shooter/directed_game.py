"""The shooter joined to a source of waves."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from levelcast.adapt.director.design import Choice
from levelcast.adapt_study.shooter.records import PlayedWave, Trace
from levelcast.adapt_study.shooter.sources import ARMS, WaveSource
from levelcast.adapt_study.shooter.waves import attack_of, state_of
from levelcast.core.seeds import stable_hash
from levelcast.games.arcade.shooter.autopilot import Autopilot
from levelcast.games.arcade.shooter.game import Shooter, Tally
from levelcast.games.arcade.shooter.kinds import LIVES


class _Start(NamedTuple):
    tick: int
    state: int
    action: dict[str, Choice]
    tally: Tally


class DirectedGame:
    def __init__(self, seed: int, source: WaveSource, lives: int = LIVES) -> None:
        self.source = source
        self._shooter = Shooter(seed, lives)
        self._starts: list[_Start] = []
        self._reported = self._shooter.tally

    @classmethod
    def start(cls, seed: int, source: str, lives: int = LIVES) -> Self:
        """`source` is a name in `ARMS`."""
        return cls(seed, ARMS[source](stable_hash(seed, "waves")), lives)

    @property
    def over(self) -> bool:
        return self._shooter.over

    def advance(self, inputs: Sequence[int]) -> None:
        """Play one tick for each input, which is a sum of `Key`s. Any after the end are ignored."""
        while len(inputs) and not self.over:
            inputs = inputs[self._shooter.play(inputs) :]
            self._see_to_waves()

    def fly(self, pilot: Autopilot, ticks: int) -> None:
        while ticks and not self.over:
            ticks -= self._shooter.fly(pilot, ticks)
            self._see_to_waves()

    def frame(self) -> dict[str, Any]:
        return self._shooter.frame() | {"wave": len(self._starts)}

    def trace(self) -> Trace:
        tallies = [start.tally for start in self._starts] + [self._shooter.tally]
        waves = tuple(
            PlayedWave(tick=tick, state=state, action=action, **after.since(before)._asdict())
            for (tick, state, action, before), after in zip(self._starts, tallies[1:], strict=True)
        )
        shooter = self._shooter
        return Trace(ticks=shooter.tick, score=shooter.score, finished=self.over, waves=waves)

    def _see_to_waves(self) -> None:
        shooter = self._shooter
        ended = shooter.take_ended_waves()
        if not ended and not shooter.wave_due:
            return  # or the director's sums would depend on how the inputs were batched
        self.source.report(**shooter.tally.since(self._reported)._asdict())
        self._reported = shooter.tally
        state = state_of(*shooter.habits())
        for number in ended:
            self.source.finish_wave(number, state)
        if shooter.wave_due:
            number, action = self.source.start_wave(state)
            shooter.send(number, attack_of(action))
            self._starts.append(_Start(shooter.tick, state, action, shooter.tally))
