"""Simulated annealing of tall pieces in columns: short springs between them, and no crowded region."""

import itertools
import math
import os
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .springs import Spring

_MOVES_A_MACRO = int(os.environ.get("MOVES", 2000))
_TEMPERATURES = 100
# A spring's energy grows as its length up to this many rows, as wiring does, and beyond as the square,
# since the longest wire sets the clock.
_SLACK_ROWS = float(os.environ.get("SLACK", 30))
_CROWDING_ENERGY = float(os.environ.get("CROWD", 30))
# The weakest springs cost much time and change little.
_WEAKEST = float(os.environ.get("WEAK", 0.5))


class Lane(NamedTuple):
    """An unbroken run of sites of one `kind`, from `y` upwards and `pitch` rows apart. `x` is in rows too.

    A macro that begins at its first site may be `reach` sites tall, and then goes on into the next lanes.
    """

    kind: str
    x: float
    y: float
    pitch: float
    length: int
    reach: int
    region: tuple[int, int]


class Macro(NamedTuple):
    """It takes `height` sites of a lane, from a multiple of `step`, and `area` of its region's room."""

    kind: str
    height: int
    step: int
    area: float
    springs: Sequence[Spring]

    def starts(self, lane: Lane) -> range:
        if self.height > lane.length:
            return range(self.height <= lane.reach)
        return range(0, lane.length - self.height + 1, self.step)


class Seat(NamedTuple):
    lane: int
    site: int


class NoRoom(Exception):
    """The lanes cannot hold the macros."""


class _Floor:
    """Where each macro sits, and the energy that lifting it frees or seating it costs."""

    def __init__(self, macros: Sequence[Macro], lanes: Sequence[Lane], room: Mapping[tuple[int, int], float]):
        self.macros, self.lanes = macros, lanes
        self.seats = [Seat(0, 0)] * len(macros)
        self._offsets = list(itertools.accumulate((lane.length for lane in lanes), initial=0))
        self._holders: list[int | None] = [None] * self._offsets[-1]
        self._x, self._y = [0.0] * len(macros), [0.0] * len(macros)
        self._room = defaultdict(float, room)
        self._springs = [[it for it in macro.springs if it.strength >= _WEAKEST] for macro in macros]

    def _crowding(self, region: tuple[int, int], area: float) -> float:
        """Take `area` from a region, and give the change of energy."""
        before = self._room[region]
        after = self._room[region] = before - area
        return _CROWDING_ENERGY * (min(after, 0) ** 2 - min(before, 0) ** 2)

    def _span(self, number: int, seat: Seat) -> slice:
        first = self._offsets[seat.lane] + seat.site
        return slice(first, first + self.macros[number].height)

    def lift(self, number: int) -> float:
        seat, macro = self.seats[number], self.macros[number]
        self._holders[self._span(number, seat)] = [None] * macro.height
        return self._crowding(self.lanes[seat.lane].region, -macro.area)

    def seat(self, number: int, seat: Seat) -> float:
        self.seats[number], macro = seat, self.macros[number]
        self._holders[self._span(number, seat)] = [number] * macro.height
        return self._crowding(self.lanes[seat.lane].region, macro.area)

    def pull(self, number: int) -> None:
        """Bring a macro's springs to its seat."""
        lane, site = self.lanes[self.seats[number].lane], self.seats[number].site
        self._x[number], self._y[number] = lane.x, lane.y + lane.pitch * site

    def tension(self, number: int) -> float:
        xs, ys = self._x, self._y
        x, y, energy = xs[number], ys[number], 0.0
        for other, strength, rise in self._springs[number]:
            length = abs(xs[other] - x) + abs(ys[other] - y - rise)
            energy += strength * length * (length + _SLACK_ROWS)
        return energy / _SLACK_ROWS

    def free_seat(self, number: int, near: Seat) -> Seat | None:
        """The nearest in the same lane."""
        macro = self.macros[number]
        sites = sorted(macro.starts(self.lanes[near.lane]), key=lambda site: abs(site - near.site))
        seats, empty = (Seat(near.lane, site) for site in sites), [None] * macro.height
        return next((seat for seat in seats if self._holders[self._span(number, seat)] == empty), None)

    def try_move(self, number: int, goal: Seat, allowed: float) -> bool:
        """Those in the way go to the lane that it leaves. All is undone if the energy rises beyond `allowed`."""
        home = self.seats[number]
        movers = dict.fromkeys([number, *self._holders[self._span(number, goal)]])
        homes = {mover: self.seats[mover] for mover in movers if mover is not None}
        change, seated = sum(map(self.lift, homes)), list[int]()
        for mover in homes:
            seat = goal if mover == number else self.free_seat(mover, home)
            if seat is None:
                break
            change += self.seat(mover, seat)
            seated.append(mover)
        else:
            for mover in homes:
                change -= self.tension(mover)
                self.pull(mover)
                change += self.tension(mover)
            if change <= allowed:
                return True
        for mover in seated:
            self.lift(mover)
        for mover, seat in homes.items():
            self.seat(mover, seat)
            self.pull(mover)
        return False


def _first_seats(floor: _Floor, rng: random.Random) -> None:
    lanes = rng.sample(range(len(floor.lanes)), len(floor.lanes))
    for number, macro in sorted(enumerate(floor.macros), key=lambda item: -item[1].height):
        seats = (
            floor.free_seat(number, Seat(lane, 0)) for lane in lanes if floor.lanes[lane].kind == macro.kind
        )
        if (seat := next(filter(None, seats), None)) is None:
            raise NoRoom(macro.kind)
        floor.seat(number, seat)
        floor.pull(number)


def _nearest_first(lanes: Sequence[Lane]) -> list[list[int]]:
    """For each lane, all of its kind."""

    def around(lane: Lane) -> list[int]:
        peers = (index for index, other in enumerate(lanes) if other.kind == lane.kind)
        return sorted(
            peers, key=lambda index: abs(lanes[index].x - lane.x) + abs(lanes[index].y - lane.y) / 2
        )

    return [around(lane) for lane in lanes]


def anneal(
    macros: Sequence[Macro], lanes: Sequence[Lane], room: Mapping[tuple[int, int], float], rng: random.Random
) -> list[Seat]:
    """A seat for each macro. `room` is the area that each region should hold at most."""
    floor, neighbours = _Floor(macros, lanes, room), _nearest_first(lanes)
    _first_seats(floor, rng)
    hottest = sum(map(floor.tension, range(len(macros)))) / len(macros) / float(os.environ.get("HOT", 3))
    moves = _MOVES_A_MACRO * len(macros) // _TEMPERATURES
    for level in range(_TEMPERATURES):
        temperature = hottest * float(os.environ.get("COLD", 1e-3)) ** (level / _TEMPERATURES)
        accepted = 0
        for _ in range(moves):
            number = rng.randrange(len(macros))
            macro, near = macros[number], neighbours[floor.seats[number].lane]
            # Near lanes are tried most, and far ones now and then.
            lane = near[int(len(near) ** rng.random()) - 1]
            if starts := macro.starts(lanes[lane]):
                goal = Seat(lane, rng.choice(starts))
                accepted += floor.try_move(number, goal, -temperature * math.log(1 - rng.random()))
        if level % 10 == 9 and "TRACE" in os.environ:
            print(
                level,
                round(temperature),
                round(accepted / moves, 2),
                round(sum(map(floor.tension, range(len(macros)))) / 2),
                round(sum(min(v, 0) for v in floor._room.values())),
                flush=True,
            )
    return floor.seats
