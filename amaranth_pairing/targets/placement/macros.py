"""Simulated annealing of the macros in their lanes: short springs between them, and no crowded region."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .chip import Chip, Kind, Lane, Place, Region
from .packed import Macro
from .springs import Spring, Ties
from .web import Web
from .zones import Zones

_MOVES_A_MACRO = 2000
# The last temperature over the first.
_COOLING = 2e-3
# A spring's energy grows as its length up to this many rows, as wiring does, and beyond as the square,
# since the longest wire sets the clock.
_SLACK_ROWS = 30
# The share of a region's logic that may be used, if the chip has that much to spare. Wires need the rest.
_FILL = 0.65
_CROWDING_ENERGY = 30
# A lane itself, and those on its four sides.
_ADJACENT_LANES = 5


class Seat(NamedTuple):
    lane: int
    site: int


class Macros:
    """Where each macro sits. `areas` are the tiles that they take of their regions."""

    def __init__(
        self, macros: Sequence[Macro], areas: Sequence[float], zones: Zones, chip: Chip, rng: random.Random
    ) -> None:
        self._macros, self._areas, self._lanes, self._rng = macros, areas, chip.lanes, rng
        self._zones, self._column_width, self._moves_pairs = zones, chip.column_width, chip.has_slow_wires
        self._heights = [len(macro.levels) for macro in macros]
        self._seats = [Seat(0, 0)] * len(macros)
        self._offsets = list(itertools.accumulate((lane.length for lane in chip.lanes), initial=0))
        self._holders: list[int | None] = [None] * self._offsets[-1]
        self._xs, self._ys = [0.0] * len(macros), [0.0] * len(macros)
        self._tiles, self._room = chip.logic_tiles, defaultdict[Region, float](float)
        self._neighbours = list(map(self._nearest_first, chip.lanes, zones.lanes))
        self._ties: Sequence[Ties] = ()
        self._hottest: float | None = None

    def _offers(self, lane: int, kind: Kind, zone: int) -> bool:
        return self._lanes[lane].kind is kind and self._zones.lanes[lane] == zone

    def _nearest_first(self, lane: Lane, zone: int) -> list[int]:
        def distance(index: int) -> float:
            other = self._lanes[index]
            return 2 * self._column_width * abs(other.column - lane.column) + abs(other.row - lane.row) / 2

        alike = (index for index in range(len(self._lanes)) if self._offers(index, lane.kind, zone))
        return sorted(alike, key=distance)

    def _starts(self, number: int, lane: Lane) -> range:
        """A macro of several sites begins with a tile."""
        height = self._heights[number]
        if height > lane.length:
            return range(height <= lane.reach)
        return range(0, lane.length - height + 1, min(height, lane.kind.sites))

    def _span(self, number: int, seat: Seat) -> slice:
        first = self._offsets[seat.lane] + seat.site
        return slice(first, first + self._heights[number])

    def _free_seat(self, number: int, near: Seat) -> Seat | None:
        """The nearest in the same lane."""
        sites = sorted(self._starts(number, self._lanes[near.lane]), key=lambda site: abs(site - near.site))
        seats, empty = (Seat(near.lane, site) for site in sites), [None] * self._heights[number]
        return next((seat for seat in seats if self._holders[self._span(number, seat)] == empty), None)

    def _crowd(self, region: Region, area: float) -> float:
        """Take `area` from a region, and give the change of energy."""
        before = self._room[region]
        after = self._room[region] = before - area
        return _CROWDING_ENERGY * (min(after, 0) ** 2 - min(before, 0) ** 2)

    def _lift(self, number: int) -> float:
        seat = self._seats[number]
        self._holders[self._span(number, seat)] = [None] * self._heights[number]
        return self._crowd(self._lanes[seat.lane].region, -self._areas[number])

    def _seat(self, number: int, seat: Seat) -> float:
        self._seats[number] = seat
        self._holders[self._span(number, seat)] = [number] * self._heights[number]
        return self._crowd(self._lanes[seat.lane].region, self._areas[number])

    def _pull(self, number: int) -> None:
        """Bring the ends of a macro's springs to its seat."""
        lane, site = self._lanes[self._seats[number].lane], self._seats[number].site
        self._xs[number], self._ys[number] = (
            lane.column * self._column_width,
            lane.row - lane.kind.pitch * site,
        )

    def _tension(self, number: int) -> float:
        xs, ys = self._xs, self._ys
        x, y, energy = xs[number], ys[number], 0.0
        springs, anchors = self._ties[number]
        for other, strength, rise in springs:
            length = abs(xs[other] - x) + abs(y - ys[other] - rise)
            energy += strength * length * (length + _SLACK_ROWS)
        for anchor_x, anchor_y, strength in anchors:
            length = abs(anchor_x - x) + abs(anchor_y - y)
            energy += strength * length * (length + _SLACK_ROWS)
        return energy / _SLACK_ROWS

    def _move(self, number: int, goal: Seat, homes: dict[int, Seat]) -> float:
        """Give the change of energy, which is infinite if it cannot be done, and note who left which seat.

        Those in the way go to the lane that it leaves.
        """
        holders = dict.fromkeys([number, *self._holders[self._span(number, goal)]])
        movers = {mover: self._seats[mover] for mover in holders if mover is not None}
        # A tall chain may reach into the next zone, whose macros must stay there.
        if any(self._zones.macros[mover] != self._zones.macros[number] for mover in movers):
            return math.inf
        change, seated = sum(map(self._lift, movers)), list[int]()
        for mover in movers:
            if (seat := goal if mover == number else self._free_seat(mover, movers[number])) is None:
                self._put_back(movers, seated)
                return math.inf
            change += self._seat(mover, seat)
            seated.append(mover)
        for mover, seat in movers.items():
            homes.setdefault(mover, seat)
            change -= self._tension(mover)
            self._pull(mover)
            change += self._tension(mover)
        return change

    def _put_back(self, homes: Mapping[int, Seat], seated: Iterable[int]) -> None:
        for mover in seated:
            self._lift(mover)
        for mover, seat in homes.items():
            self._seat(mover, seat)
            self._pull(mover)

    def _try_moves(self, goals: Mapping[int, Seat], allowed: float) -> None:
        """A rise of energy beyond `allowed` undoes them all."""
        homes: dict[int, Seat] = {}
        if sum(self._move(number, goal, homes) for number, goal in goals.items()) > allowed:
            self._put_back(homes, homes)

    def _partner(self, number: int) -> Spring | None:
        """A macro's strongest spring, if the one at its other end can sit beside it."""
        spring = max(self._ties[number].springs, key=lambda it: it.strength, default=None)
        if spring is None:
            return None
        kind, zone = self._macros[spring.other].kind, self._zones.macros[spring.other]
        return spring if self._offers(self._seats[number].lane, kind, zone) else None

    def _beside(self, goal: Seat, partner: Spring) -> dict[int, Seat]:
        """Where the partner of a macro that moves to `goal` would follow it, if anywhere."""
        lane = self._rng.choice(self._neighbours[goal.lane][:_ADJACENT_LANES])
        wanted = goal.site + partner.rise / self._lanes[lane].kind.pitch
        starts = self._starts(partner.other, self._lanes[lane])
        site = min(starts, key=lambda it: abs(it - wanted), default=None)
        return {} if site is None else {partner.other: Seat(lane, site)}

    def seat_all(self) -> bool:
        """At random, the tallest first. False if they do not all fit."""
        lanes = self._rng.sample(range(len(self._lanes)), len(self._lanes))
        for number in sorted(range(len(self._macros)), key=self._heights.__getitem__, reverse=True):
            kind, zone = self._macros[number].kind, self._zones.macros[number]
            fitting = (lane for lane in lanes if self._offers(lane, kind, zone))
            seat = next(filter(None, (self._free_seat(number, Seat(lane, 0)) for lane in fitting)), None)
            if seat is None:
                return False
            self._seat(number, seat)
            self._pull(number)
        return True

    def allow(self, allowances: Mapping[Region, float]) -> None:
        """Set each region's room, from the share of its sites that it offers."""
        offered = {region: allowances[region] * tiles for region, tiles in self._tiles.items()}
        fill = max(_FILL, 1.1 * sum(self._areas) / sum(offered.values()))
        self._room = defaultdict(float, {region: fill * tiles for region, tiles in offered.items()})
        for seat, area in zip(self._seats, self._areas, strict=True):
            self._crowd(self._lanes[seat.lane].region, area)

    def anneal(self, ties: Sequence[Ties], start: float, stop: float) -> None:
        """Go through a part of the cooling, the whole of which runs from 0 to 1."""
        self._ties, rng, count = ties, self._rng, len(self._macros)
        if self._hottest is None:
            self._hottest = sum(map(self._tension, range(count))) / max(count, 1) / 6
        partners, moves = list(map(self._partner, range(count))), _MOVES_A_MACRO * count
        for move in range(round(start * moves), round(stop * moves)):
            number = rng.randrange(count)
            near = self._neighbours[self._seats[number].lane]
            # Near lanes are tried most, and far ones now and then.
            lane = near[int(len(near) ** rng.random()) - 1]
            if starts := self._starts(number, self._lanes[lane]):
                goals = {number: Seat(lane, rng.choice(starts))}
                # Two chains with a whole bus between them cannot leave each other, so they also move as one.
                if self._moves_pairs and move % 2 and (partner := partners[number]):
                    goals |= self._beside(goals[number], partner)
                temperature = self._hottest * _COOLING ** (move / moves)
                self._try_moves(goals, -temperature * math.log(1 - rng.random()))

    def seats(self) -> list[Seat]:
        return list(self._seats)

    def restore(self, seats: Sequence[Seat]) -> None:
        self._put_back(dict(enumerate(seats)), range(len(seats)))

    def _levels(self) -> Iterator[tuple[Lane, int, dict[str, str]]]:
        for macro, seat in zip(self._macros, self._seats, strict=True):
            for site, level in enumerate(macro.levels, seat.site):
                yield self._lanes[seat.lane], site, level

    def locate(self, web: Web) -> None:
        for node, (lane, site, _) in enumerate(self._levels(), web.groups):
            column, row = lane.tile(site)
            # A block's tile is named after the lowest of its rows.
            web.xs[node], web.ys[node] = column * self._column_width, row - lane.kind.rows // 2

    def tiles(self) -> set[Place]:
        return {lane.tile(site) for lane, site, _ in self._levels()}

    def bels(self) -> dict[str, str]:
        return {
            name: lane.bel(site, bel) for lane, site, level in self._levels() for name, bel in level.items()
        }
