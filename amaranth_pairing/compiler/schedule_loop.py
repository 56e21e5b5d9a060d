"""Modulo scheduling: each pass through a loop starts before the last results of the one before are in.

A pass is cut into two stages of `period` cycles each. The loop's kernel is the first stage of one pass beside
the second stage of the pass before, so it keeps the multiplier busy where a routine would end in a wait.
"""

import heapq
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .schedule import Edges, Task, Timing, schedule

_REFERENCE_ROUNDS = 6
# The passes after which an attempt gives up.
_PASSES = 5
# So many periods are tried, each with six kinds of attempt.
_MOST_PERIODS, _KINDS = 20, 6
# A short loop of many passes gets more attempts, with shaken orders.
_MOST_ATTEMPTS, _MOST_PLACEMENTS = 60, 2400


@dataclass(frozen=True)
class Loop:
    """The tasks of one pass. `carried` has (maker, reader) for each value that one pass leaves to the next.

    No instruction issues in the last `jump` cycles of a period, and the next may come `delay` cycles late.
    A result takes its register `claims[task]` cycles after its task's start, and needs it for `margin` cycles
    after it is last read.
    """

    tasks: Sequence[Task]
    timings: Sequence[Timing]
    carried: Sequence[tuple[int, int]]
    jump: int
    delay: int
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

    def length(self, times: Sequence[int]) -> int:
        timings = (self.timings[task.unit] for task in self.tasks)
        return max(time + max(t.latency, t.interval) for time, t in zip(times, timings, strict=True))

    @cached_property
    def least_period(self) -> int:
        """By the issue slots and the units. A result must also land within the next period."""
        counts = [sum(task.unit == unit for task in self.tasks) for unit in range(len(self.timings))]
        busy = (-(-count * t.interval // t.copies) for count, t in zip(counts, self.timings, strict=True))
        return max(len(self.tasks) + self.jump, *busy, *map(self.latency, range(len(self.tasks))))

    @cached_property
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
        times = schedule(unrolled, self.timings, _REFERENCE_ROUNDS)[size : 2 * size]
        first = min(times)
        return [time - first for time in times]


class _Table:
    """What is taken in each cycle of the period.

    `on_grid`, a slow unit starts only at even distances, and the write port is kept free for the results that
    it then brings from the period before.
    """

    def __init__(self, loop: Loop, period: int, on_grid: bool) -> None:
        self._loop, self._period = loop, period
        self._issues, self._writes = [False] * (period - loop.jump) + [True] * loop.jump, [False] * period
        self._busy = [[0] * period for _ in loop.timings]
        # Where results of this period land; and where those of the last do, if this one comes late.
        self._own, self._late = set[int](), set[int]()
        self._grids: dict[int, set[int]] = {}
        for unit, timing in enumerate(loop.timings):
            if on_grid and timing.interval > timing.copies:
                count = period * timing.copies // timing.interval
                self._grids[unit] = {-(-n * timing.interval // timing.copies) for n in range(count)}
        landings = {
            slot + loop.timings[unit].latency - period for unit, grid in self._grids.items() for slot in grid
        }
        self._kept = landings | {landing - loop.delay for landing in landings}

    def is_free(self, unit: int, time: int) -> bool:
        period, timing, busy = self._period, self._loop.timings[unit], self._busy[unit]
        slot = time % period
        landing = slot + timing.latency
        if self._issues[slot] or self._writes[landing % period]:
            return False
        if slot not in self._grids[unit] if unit in self._grids else landing in self._kept:
            return False
        if landing in self._late or landing - period - self._loop.delay in self._own:
            return False
        return all(busy[cycle % period] < timing.copies for cycle in range(time, time + timing.interval))

    def mark(self, unit: int, time: int, *, taken: bool = True) -> None:
        period, timing = self._period, self._loop.timings[unit]
        landing = time % period + timing.latency
        self._issues[time % period] = self._writes[landing % period] = taken
        for cycles, cycle in ((self._own, landing), (self._late, landing - period - self._loop.delay)):
            (cycles.add if taken else cycles.discard)(cycle)
        for cycle in range(time, time + timing.interval):
            self._busy[unit][cycle % period] += 1 if taken else -1


class _Attempt:
    """A search for one period. Passes are scheduled one after the other, until one fits its own end."""

    def __init__(self, loop: Loop, period: int, ranks: Sequence[float], on_grid: bool) -> None:
        self._loop, self._period, self._ranks, self._on_grid = loop, period, ranks, on_grid
        # The slowest unit goes first: a slot that it misses is lost for a whole interval.
        self._units = sorted(range(len(loop.timings)), key=lambda unit: -loop.timings[unit].interval)

    def search(self, times: Sequence[int], releases: list[int]) -> list[int] | None:
        """`times` stand for the pass before the first. No task starts before its release."""
        for _ in range(_PASSES):
            if not (times := self._place(releases, times)):
                return None
            if not (early := list(_too_early(self._loop, times, self._period))):
                return times
            for task, least in early:
                releases[task] = max(releases[task], least)
        return None

    def _reserve(self, table: _Table, before: Sequence[int]) -> dict[int, list[tuple[int, int]]]:
        """Mark what the end of the pass `before` takes. Gives (unit, time) when this pass may have it."""
        reserved: dict[int, list[tuple[int, int]]] = {}
        for task in sorted(range(len(before)), key=before.__getitem__):
            unit, latency = self._loop.tasks[task].unit, self._loop.latency(task)
            if before[task] + latency >= self._period:
                nearby = range(before[task], before[task] + latency)
                if (time := next((time for time in nearby if table.is_free(unit, time)), None)) is not None:
                    table.mark(unit, time)
                    reserved.setdefault(min(time, self._period), []).append((unit, time))
        return reserved

    def _place(self, releases: Sequence[int], before: Sequence[int]) -> list[int]:
        """A pass whose first stage leaves room for the second of the one `before`. Empty if it fails."""
        loop, period, table = self._loop, self._period, _Table(self._loop, self._period, self._on_grid)
        reserved = self._reserve(table, before)
        times, waiting_for = list(releases), [len(task.inputs) + len(task.after) for task in loop.tasks]
        upcoming = sorted((times[task], task) for task, count in enumerate(waiting_for) if count == 0)
        ready: list[list[tuple[float, int]]] = [[] for _ in loop.timings]
        for cycle in range(2 * period):
            for unit, time in reserved.get(cycle, ()):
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


class Overlap(NamedTuple):
    """Each task's cycle in its pass, the cycles from one pass to the next, and those of a whole pass."""

    times: Sequence[int]
    period: int
    length: int


def _attempts(loop: Loop, period: int, alone: Sequence[int], count: int) -> Iterator[Overlap]:
    """Tasks go as early as they can, in the order of one pass or of several; or about as in the latter."""
    shaker, shake = random.Random(period), max(map(loop.latency, range(len(alone))))
    for number in range(count):
        kind, noise = number % 3, shake * shaker.random() * (number >= _KINDS)
        model = alone if kind == 0 else loop.reference_times
        ranks = [time + noise * shaker.random() / 2 for time in model]
        releases = [max(time - int(noise), 0) * (kind == 2) for time in model]
        attempt = _Attempt(loop, period, ranks, on_grid=number % 2 == 0)
        if times := attempt.search(model if kind == 0 else [], releases):
            yield Overlap(times, period, loop.length(times))


def schedule_loop(loop: Loop, alone: Sequence[int], passes: Sequence[int]) -> Overlap | None:
    """For calls of so many `passes`. None if nothing beats a routine whose tasks have the times `alone`."""

    def cycles(period: int, length: int) -> int:
        return sum((count - 1) * period + length + min(count, 2) * loop.delay for count in passes)

    a_pass = max(loop.length(alone), max(alone) + 1 + loop.jump)
    best, least = None, sum(passes) * a_pass
    step = max((a_pass - loop.least_period) // _MOST_PERIODS, 1)
    attempts = max(min(_MOST_PLACEMENTS // len(alone), sum(passes) // 2, _MOST_ATTEMPTS), _KINDS)
    for period in range(loop.least_period, a_pass, step):
        if cycles(period, a_pass) >= least:
            break
        for found in _attempts(loop, period, alone, attempts):
            if cycles(period, found.length) < least:
                best, least = found, cycles(period, found.length)
    return best
