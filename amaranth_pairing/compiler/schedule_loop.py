"""Modulo scheduling: each pass through a loop starts while the last results of the one before are on their way.

A pass is cut into two stages of `period` cycles each. The loop's kernel is the first stage of one pass beside
the second stage of the pass before, so it keeps the multiplier busy where a routine would end in a wait.
"""

import heapq
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from .schedule import Edges, Task, Timing, schedule

# The passes after which an attempt gives up.
_PASSES = 5
# For each period, attempts with other priorities are made until their first passes have placed so many tasks.
_MOST_PLACEMENTS = 1500


@dataclass(frozen=True)
class Loop:
    """The tasks of one pass. `carried` has (maker, reader) for each value that one pass leaves to the next.

    No instruction issues in the last `jump` cycles of a period. A result takes its register `claims[task]`
    cycles after its task's start, and needs it for `margin` cycles after it is last read.
    """

    tasks: Sequence[Task]
    timings: Sequence[Timing]
    carried: Sequence[tuple[int, int]]
    jump: int
    claims: Sequence[int]
    margin: int

    def latency(self, task: int) -> int:
        return self.timings[self.tasks[task].unit].latency

    @cached_property
    def followers(self) -> Edges:
        edges: Edges = [[] for _ in self.tasks]
        for index, task in enumerate(self.tasks):
            for source in task.inputs:
                edges[source].append((index, self.latency(source)))
            for source in task.after:
                edges[source].append((index, 1))
        return edges

    @property
    def least_period(self) -> int:
        """By the issue slots and the units. A result must also land within the next period."""
        counts = [sum(task.unit == unit for task in self.tasks) for unit in range(len(self.timings))]
        busy = (-(-count * t.interval // t.copies) for count, t in zip(counts, self.timings, strict=True))
        return max(len(self.tasks) + self.jump, *busy, *map(self.latency, range(len(self.tasks))))

    def reference_times(self) -> list[int]:
        """The times of the middle one of three passes that are scheduled as one block."""
        size, unrolled = len(self.tasks), []
        makers: list[list[int]] = [[] for _ in self.tasks]
        for maker, reader in self.carried:
            makers[reader].append(maker - size)
        for first in range(0, 3 * size, size):
            for task, carried in zip(self.tasks, makers, strict=True):
                inputs = [first + source for source in (*task.inputs, *carried) if first + source >= 0]
                unrolled.append(Task(task.unit, inputs, [first + source for source in task.after]))
        return schedule(unrolled, self.timings)[size : 2 * size]


class _Table:
    """What is taken in each cycle of the period. A unit starts only at multiples of its step."""

    def __init__(self, loop: Loop, period: int, steps: Sequence[int]) -> None:
        self._steps = steps
        # Results from the period before land in these cycles, whatever whole steps lie between the two.
        self._kept_for = {
            cycle: unit
            for unit, (timing, step) in enumerate(zip(loop.timings, steps, strict=True))
            for cycle in range((timing.latency - period) % step, timing.latency, step)
            if step > 1
        }
        self._period, self._timings = period, loop.timings
        self._issues, self._writes = [False] * (period - loop.jump) + [True] * loop.jump, [False] * period
        self._busy = [[0] * period for _ in loop.timings]

    def is_free(self, unit: int, time: int) -> bool:
        period, timing, busy = self._period, self._timings[unit], self._busy[unit]
        slot, write = time % period, (time + timing.latency) % period
        if (
            slot % self._steps[unit]
            or self._issues[slot]
            or self._writes[write]
            or self._kept_for.get(write, unit) != unit
        ):
            return False
        return all(busy[cycle % period] < timing.copies for cycle in range(time, time + timing.interval))

    def mark(self, unit: int, time: int, *, taken: bool = True) -> None:
        period, timing = self._period, self._timings[unit]
        self._issues[time % period] = self._writes[(time + timing.latency) % period] = taken
        for cycle in range(time, time + timing.interval):
            self._busy[unit][cycle % period] += 1 if taken else -1


class _Attempt:
    """A search for one period. Passes are scheduled one after the other, until one fits its own end.

    `on_grid`, a unit starts only at whole intervals from the period's start, and so never meets the jump.
    """

    def __init__(self, loop: Loop, period: int, ranks: Sequence[float], on_grid: bool) -> None:
        self._loop, self._period, self._ranks = loop, period, ranks
        self._steps = [timing.interval if on_grid and timing.copies == 1 else 1 for timing in loop.timings]
        # The slowest unit goes first: a slot that it misses is lost for a whole interval.
        self._units = sorted(range(len(loop.timings)), key=lambda unit: -loop.timings[unit].interval)

    def search(self) -> list[int] | None:
        releases, times = [0] * len(self._ranks), list[int]()
        for _ in range(_PASSES):
            if not (times := self._place(releases, times)):
                return None
            if not (early := list(_too_early(self._loop, times, self._period))):
                return times
            for task, least in early:
                releases[task] = max(releases[task], least)
        return None

    def _place(self, releases: Sequence[int], before: Sequence[int]) -> list[int]:
        """A pass whose first stage leaves room for the second stage of the one `before`. Empty if it fails."""
        loop, period, table = self._loop, self._period, _Table(self._loop, self._period, self._steps)
        reserved = [
            (task.unit, time) for task, time in zip(loop.tasks, before, strict=False) if time >= period
        ]
        for unit, time in reserved:
            table.mark(unit, time)
        times, waiting_for = list(releases), [len(task.inputs) + len(task.after) for task in loop.tasks]
        upcoming = sorted((times[task], task) for task, count in enumerate(waiting_for) if count == 0)
        ready: list[list[tuple[float, int]]] = [[] for _ in loop.timings]
        for cycle in range(2 * period):
            for unit, time in reserved if cycle == period else ():
                table.mark(unit, time, taken=False)
            while upcoming and upcoming[0][0] <= cycle:
                task = heapq.heappop(upcoming)[1]
                heapq.heappush(ready[loop.tasks[task].unit], (self._ranks[task], task))
            for unit in self._units:
                if ready[unit] and table.is_free(unit, cycle):
                    task = heapq.heappop(ready[unit])[1]
                    times[task] = cycle
                    table.mark(unit, cycle)
                    for follower, distance in loop.followers[task]:
                        times[follower] = max(times[follower], cycle + distance)
                        waiting_for[follower] -= 1
                        if waiting_for[follower] == 0:
                            heapq.heappush(upcoming, (times[follower], follower))
            if not upcoming and not any(ready):
                return times
        return []


def _too_early(loop: Loop, times: Sequence[int], period: int) -> Iterator[tuple[int, int]]:
    """Each task that would read before the last pass has written, or write before that one has read."""
    for maker, reader in loop.carried:
        if (least := times[maker] + loop.latency(maker) - period) > times[reader]:
            yield reader, least
    for reader, task in enumerate(loop.tasks):
        for maker in task.inputs:
            if (least := times[reader] + loop.margin - loop.claims[maker] - period) > times[maker]:
                yield maker, least


def schedule_loop(loop: Loop, alone: Sequence[int], to_beat: int) -> tuple[list[int], int] | None:
    """Each task's cycle, and the least period below `to_beat` that is found. `alone` schedules a single pass."""
    if loop.least_period >= to_beat:
        return None
    rankings, shaker = [loop.reference_times(), alone], random.Random(0)
    shake = max(timing.interval for timing in loop.timings) + loop.jump

    def attempt(period: int) -> list[int] | None:
        for number in range(max(_MOST_PLACEMENTS // len(alone), 4)):
            ranks = [rank + shake * (number // 4) * shaker.random() for rank in rankings[number % 2]]
            if times := _Attempt(loop, period, ranks, on_grid=number % 4 < 2).search():
                return times
        return None

    # A longer period nearly always fits if a shorter one does. The least is often reached, so it comes first.
    best, low, high = None, loop.least_period, to_beat
    period = low
    while low < high:
        if times := attempt(period):
            best, high = (times, period), period
        else:
            low = period + 1
        period = low + (high - low) // 3
    return best
