"""Sleeping through a run on a board, whose clock the host has to learn."""

import time

# Too fast a guess costs one poll, which corrects it. Nothing would correct one that is too slow.
FASTEST_CLOCK = 200e6
_SLOWEST_CLOCK = 1e6
_MARGIN = 1.05


class Pacer:
    def __init__(self) -> None:
        self._hertz = FASTEST_CLOCK
        self._started = self._woke = 0.0

    def start(self) -> None:
        """The board has acknowledged a start."""
        self._started = time.monotonic()

    def sleep_until(self, cycles: int) -> None:
        """Return when the run should have lasted so many cycles."""
        due = self._started + _MARGIN * cycles / self._hertz
        time.sleep(max(0.0, due - time.monotonic()))
        self._woke = time.monotonic()

    def learn(self, cycles: int, latency: float) -> None:
        """The poll after the last sleep found the core still busy, at this count."""
        # The least time that the run can have had: any other delay only makes the clock seem faster.
        seconds = self._woke - self._started + latency
        if seconds > 0:
            self._hertz = max(cycles / seconds, _SLOWEST_CLOCK)
