"""Placing the groups of LUTs and flip-flops around the macros."""

import math
import random
from collections.abc import Hashable, Iterator, Sequence

from .chip import COLUMN_WIDTH, Slice
from .packed import Group
from .web import Web

_QUARTERS = "ABCD"
_SLICE_BELS = [quarter + bel for quarter in _QUARTERS for bel in ("5LUT", "6LUT", "5FF", "FF")]
_SLICE_BELS += ["F7AMUX", "F7BMUX", "F8MUX"]
# Gathering: the looks at the timing, the sweeps between two, and how far a step overshoots to gain time.
_LOOKS, _SWEEPS, _OVERSHOOT = 3, 12, 1.5
# Annealing: the temperatures, each with a look at the timing, and the moves at each. Small designs get more.
_LEVELS, _HOTTEST, _COLDEST = 50, 10, 0.3
_MOVES_A_GROUP, _LEAST_MOVES = 6, 60_000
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
    """Where each group sits. Seat `4 * n + q` is quarter `q` of slice `n`; a whole group has all four."""

    def __init__(
        self, groups: Sequence[Group], slices: Sequence[Slice], web: Web, rng: random.Random
    ) -> None:
        self._groups, self._slices, self._web, self._rng = groups, slices, web, rng
        self._holders: list[int | None] = [None] * (4 * len(slices))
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
        column = round(self._web.xs[node] / COLUMN_WIDTH)
        return self._nearest_rank[max(0, min(column, self._columns[-1]))], round(self._web.ys[node])

    def _suits(self, group: int, seat: int) -> bool:
        """Whether a group goes with the slice, and with the groups in its other quarters."""
        if self._groups[group].stores and not self._slices[seat // 4].stores:
            return False
        if controls := self._controls[group]:
            for other in (seat ^ 1, seat ^ 2, seat ^ 3):
                if (holder := self._holders[other]) is not None and self._controls[holder] not in (
                    0,
                    controls,
                ):
                    return False
        return True

    def _seat(self, group: int, seat: int) -> None:
        self._seats[group], it = seat, self._slices[seat // 4]
        self._web.xs[group], self._web.ys[group] = it.column * COLUMN_WIDTH, it.row

    def _outwards(self) -> list[tuple[int, int]]:
        """Steps to every tile, the shortest first. Columns of logic are about a row apart."""
        ranks, rows = len(self._columns), max(it.row for it in self._slices)
        steps = ((across, up) for across in range(-ranks, ranks + 1) for up in range(-rows, rows + 1))
        return sorted(steps, key=lambda step: math.hypot(*step))

    def _free_seats(self, group: int, steps: Sequence[tuple[int, int]]) -> Iterator[range]:
        rank, row = self._tile_near(group)
        size = 4 if self._groups[group].is_whole else 1
        for across, up in steps:
            for number in self._tiles.get((rank + across, row + up), ()):
                quarters = self._holders[4 * number : 4 * number + 4]
                if quarters.count(None) >= size:
                    first = 4 * number + quarters.index(None)
                    if self._suits(group, first):
                        yield range(first, first + size)

    def seat_all(self) -> bool:
        """Each takes the nearest free seat, the choosy and the urgent first. False if they do not all fit."""

        def precedence(number: int) -> tuple[bool, bool, float]:
            group = self._groups[number]
            return group.stores, group.is_whole, sum(weight for _, weight in self._pulls[number])

        if sum(4 if group.is_whole else 1 for group in self._groups) > _MAX_FILL * len(self._holders):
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
        """Swap what two seats hold, or two slices if either has a whole group, unless that costs too much."""
        holders, groups = self._holders, self._groups
        pairs = [(home, goal)]
        if any(holder is not None and groups[holder].is_whole for holder in (holders[home], holders[goal])):
            pairs = [(home & ~3 | quarter, goal & ~3 | quarter) for quarter in range(4)]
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
        for _ in range(moves):
            group = int(uniform() * len(self._groups))
            # It tries a seat near its own, or near one of its neighbours.
            pulls, centre = self._pulls[group], group
            if pulls and uniform() < 0.3:
                centre, _ = pulls[int(uniform() * len(pulls))]
            rank, row = self._tile_near(centre)
            if slices := self._tiles.get((rank + int(uniform() * 5) - 2, row + int(uniform() * 7) - 3)):
                goal = 4 * slices[int(uniform() * len(slices))] + int(uniform() * 4)
                if goal // 4 != self._seats[group] // 4:
                    self._try_swap(self._seats[group], goal, -temperature * math.log(1 - uniform()))

    def anneal(self) -> None:
        """It ends with the seats that gave the shortest critical path in the cooler half."""
        moves = min(max(_MOVES_A_GROUP * len(self._groups), _LEAST_MOVES), 40 * len(self._groups))
        shortest, best = math.inf, self._seats
        for level in range(_LEVELS):
            self._sweep(moves, _HOTTEST * (_COLDEST / _HOTTEST) ** (level / _LEVELS))
            period = self._web.reweigh(self._web.delays())
            self._pulls = self._web.pulls()
            if level >= _LEVELS / 2 and period < shortest:
                shortest, best = period, list(self._seats)
        self._seats = best

    def bels(self) -> dict[str, str]:
        return {
            name: self._slices[seat // 4].bel(bel.format(_QUARTERS[seat % 4]))
            for group, seat in zip(self._groups, self._seats, strict=True)
            for name, bel in group.bels.items()
            if not group.is_whole
        }

    def whole_slices(self) -> list[tuple[list[str], list[str]]]:
        """The cells of each whole group, and the bels of its slice."""
        return [
            (list(group.bels), [self._slices[seat // 4].bel(bel) for bel in _SLICE_BELS])
            for group, seat in zip(self._groups, self._seats, strict=True)
            if group.is_whole and group.is_confined
        ]
