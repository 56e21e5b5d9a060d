"""Placing the groups of LUTs and flip-flops around the macros."""

import math
import random
from collections.abc import Hashable, Iterator, Sequence

from .chip import Chip, Slice
from .packed import Group
from .web import Web

# Gathering: the looks at the timing, the sweeps between two, and how far a step overshoots to gain time.
_LOOKS, _SWEEPS, _OVERSHOOT = 3, 12, 1.5
# Annealing: the temperatures, each with a look at the timing, and the moves at each. Small designs get more.
_LEVELS, _HOTTEST, _COLDEST = 50, 10, 0.3
_MOVES_A_GROUP, _THOROUGH_MOVES_A_GROUP, _LEAST_MOVES = 6, 20, 60_000
# A fuller chip needs LUTs that share a site, which only nextpnr's own placer gives.
_MAX_FILL = 0.8


def gather(web: Web) -> float:
    """Move each group to the weighted mean of its neighbours, heedless of room; give the critical path."""
    xs, ys, groups, period = web.xs, web.ys, range(web.groups), 0.0
    for _ in range(_LOOKS):
        pulls = web.pulls()
        totals = [sum(weight for _, weight in pulls[group]) for group in groups]
        for _ in range(_SWEEPS):
            for group in filter(totals.__getitem__, groups):
                x = y = 0.0
                for other, weight in pulls[group]:
                    x += weight * xs[other]
                    y += weight * ys[other]
                xs[group] += _OVERSHOOT * (x / totals[group] - xs[group])
                ys[group] += _OVERSHOOT * (y / totals[group] - ys[group])
        period = web.reweigh(web.delays())
    return period


class Logic:
    """Where each group sits. A slice's seats are consecutive; a group's first is a multiple of its size."""

    def __init__(
        self, groups: Sequence[Group], slices: Sequence[Slice], chip: Chip, web: Web, rng: random.Random
    ) -> None:
        self._groups, self._slices, self._web, self._rng = groups, slices, web, rng
        self._chip, self._width = chip, chip.seats
        self._holders: list[int | None] = [None] * (chip.seats * len(slices))
        self._seats = [0] * len(groups)
        # Small numbers compare faster than nets, and 0 goes with any.
        numbers: dict[Hashable, int] = {None: 0}
        self._controls = [numbers.setdefault(group.controls, len(numbers)) for group in groups]
        self._columns = sorted({it.column for it in slices})
        ranks = {column: rank for rank, column in enumerate(self._columns)}
        self._tiles: dict[tuple[int, int], list[int]] = {}
        for number, it in enumerate(slices):
            self._tiles.setdefault((ranks[it.column], it.row), []).append(number)
        self._nearest_rank = [
            min(ranks.values(), key=lambda rank: abs(self._columns[rank] - column))
            for column in range(self._columns[-1] + 1)
        ]
        self._pulls = web.pulls()

    def _tile_near(self, node: int) -> tuple[int, int]:
        column = round(self._web.xs[node] / self._chip.column_width)
        return self._nearest_rank[max(0, min(column, self._columns[-1]))], round(self._web.ys[node])

    def _suits(self, group: int, seat: int) -> bool:
        """Whether a group goes with the slice, and with the groups in its other seats."""
        if self._groups[group].stores and not self._slices[seat // self._width].stores:
            return False
        if controls := self._controls[group]:
            first = seat - seat % self._width
            for holder in self._holders[first : first + self._width]:
                if holder is not None and self._controls[holder] not in (0, controls):
                    return False
        return True

    def _seat(self, group: int, seat: int) -> None:
        self._seats[group], it = seat, self._slices[seat // self._width]
        self._web.xs[group], self._web.ys[group] = it.column * self._chip.column_width, it.row

    def _outwards(self) -> list[tuple[int, int]]:
        """Steps to every tile, the shortest first. Columns of logic are about a row apart."""
        ranks, rows = len(self._columns), max(it.row for it in self._slices)
        steps = ((across, up) for across in range(-ranks, ranks + 1) for up in range(-rows, rows + 1))
        return sorted(steps, key=lambda step: math.hypot(*step))

    def _free_seats(self, group: int, steps: Sequence[tuple[int, int]]) -> Iterator[range]:
        rank, row = self._tile_near(group)
        size, empty = self._groups[group].size, [None] * self._groups[group].size
        for across, up in steps:
            for number in self._tiles.get((rank + across, row + up), ()):
                starts = range(self._width * number, self._width * (number + 1), size)
                first = next((seat for seat in starts if self._holders[seat : seat + size] == empty), None)
                if first is not None and self._suits(group, first):
                    yield range(first, first + size)

    def seat_all(self) -> bool:
        """Each takes the nearest free seat, the choosy and the urgent first. False if they do not all fit."""

        def precedence(number: int) -> tuple[bool, int, float]:
            group = self._groups[number]
            return group.stores, group.size, sum(weight for _, weight in self._pulls[number])

        if sum(group.size for group in self._groups) > _MAX_FILL * len(self._holders):
            return False
        steps = self._outwards()
        for group in sorted(range(len(self._groups)), key=precedence, reverse=True):
            if (seats := next(self._free_seats(group, steps), None)) is None:
                return False
            self._holders[seats.start : seats.stop] = [group] * len(seats)
            self._seat(group, seats.start)
        return True

    def _move(self, group: int, seat: int) -> float:
        """Move its wires there, and give by how much that lengthens them."""
        xs, ys = self._web.xs, self._web.ys
        old_x, old_y = xs[group], ys[group]
        self._seat(group, seat)
        new_x, new_y, change = xs[group], ys[group], 0.0
        for other, weight in self._pulls[group]:
            x, y = xs[other], ys[other]
            change += weight * (abs(x - new_x) + abs(y - new_y) - abs(x - old_x) - abs(y - old_y))
        return change

    def _try_swap(self, home: int, goal: int, allowed: float) -> None:
        """Swap what two seats hold, or as many as the larger group takes, unless that costs too much."""
        holders, groups = self._holders, self._groups
        size = max(groups[holder].size for holder in (holders[home], holders[goal]) if holder is not None)
        pairs = [(home - home % size + n, goal - goal % size + n) for n in range(size)]
        moves = {holders[a]: (a, b) for pair in pairs for a, b in (pair, pair[::-1])}
        movers = [(group, *seats) for group, seats in moves.items() if group is not None]
        for a, b in pairs:
            holders[a], holders[b] = holders[b], holders[a]
        if all(self._suits(group, new) for group, _, new in movers):
            if sum(self._move(group, new) for group, _, new in movers) <= allowed:
                return
            for group, old, _ in movers:
                self._seat(group, old)
        for a, b in pairs:
            holders[a], holders[b] = holders[b], holders[a]

    def _sweep(self, moves: int, temperature: float) -> None:
        uniform = self._rng.random  # `randrange` and `choice` would take three times as long.
        width = self._width
        for _ in range(moves):
            group = int(uniform() * len(self._groups))
            # It tries a seat near its own, or near one of its neighbours.
            pulls, centre = self._pulls[group], group
            if pulls and uniform() < 0.3:
                centre, _ = pulls[int(uniform() * len(pulls))]
            rank, row = self._tile_near(centre)
            if slices := self._tiles.get((rank + int(uniform() * 5) - 2, row + int(uniform() * 7) - 3)):
                goal = width * slices[int(uniform() * len(slices))] + int(uniform() * width)
                if goal // width != self._seats[group] // width:
                    self._try_swap(self._seats[group], goal, -temperature * math.log(1 - uniform()))

    def anneal(self) -> None:
        """It ends with the seats that gave the shortest critical path in the cooler half."""
        each = _THOROUGH_MOVES_A_GROUP if self._chip.has_few_wires else _MOVES_A_GROUP
        moves = min(max(each * len(self._groups), _LEAST_MOVES), 40 * len(self._groups))
        shortest, best = math.inf, self._seats
        for level in range(_LEVELS):
            self._sweep(moves, _HOTTEST * (_COLDEST / _HOTTEST) ** (level / _LEVELS))
            period = self._web.reweigh(self._web.delays())
            self._pulls = self._web.pulls()
            if level >= _LEVELS / 2 and period < shortest:
                shortest, best = period, list(self._seats)
        self._seats = best

    def seats(self) -> list[tuple[Group, Slice]]:
        return [
            (group, self._slices[seat // self._width])
            for group, seat in zip(self._groups, self._seats, strict=True)
        ]

    def bels(self) -> dict[str, str]:
        return {
            name: self._chip.bel(at, seat % self._width // group.size * group.size, bel)
            for (group, at), seat in zip(self.seats(), self._seats, strict=True)
            for name, bel in group.bels.items()
        }
