"""Addition-subtraction chains for public scalars: plain integer planning, done before any formula runs."""

import functools
from collections.abc import Collection, Iterator
from typing import NamedTuple

# Rough relative times of a cyclotomic squaring and of a full product with its call.
_DOUBLING_COST, _ADDITION_COST = 1, 3
_MAX_ENTRY_SHIFT = 8
_BEAM_WIDTH = 4


class Step(NamedTuple):
    """value = (value << shift) + digit"""

    shift: int
    digit: int


class Recoding(NamedTuple):
    """A scalar as a first digit, then steps, then a last shift."""

    first: int
    steps: tuple[Step, ...]
    last_shift: int


class Entry(NamedTuple):
    """A digit of the table: one step from `source`, with digits that are already there."""

    source: int
    step: Step

    @property
    def value(self) -> int:
        return (self.source << self.step.shift) + self.step.digit


class Chain(NamedTuple):
    """Build the table in order, starting from the digit 1, then follow the recoding."""

    table: tuple[Entry, ...]
    recoding: Recoding

    @property
    def counts(self) -> tuple[int, int]:
        """Its doublings and its additions."""
        steps = [entry.step for entry in self.table] + list(self.recoding.steps)
        return sum(step.shift for step in steps) + self.recoding.last_shift, len(steps)

    @property
    def cost(self) -> int:
        doublings, additions = self.counts
        return doublings * _DOUBLING_COST + additions * _ADDITION_COST


def _trailing_zeros(n: int) -> int:
    return (n & -n).bit_length() - 1


def recode(scalar: int, digits: Collection[int] = (1,)) -> Recoding:
    """A non-zero scalar in signed sliding windows over these odd digits, which include 1.

    With the digit 1 alone this is the non-adjacent form, but never longer than binary unless it is lighter.
    """
    last_shift = _trailing_zeros(scalar)
    rest, steps = scalar >> last_shift, []
    signed = [sign * digit for digit in digits for sign in (1, -1)]
    while rest not in signed:
        shifts = [(_trailing_zeros(rest - digit), digit) for digit in signed]
        _, shift, digit = min((abs(rest - digit) >> shift, shift, digit) for shift, digit in shifts)
        steps.append(Step(shift, digit))
        rest = (rest - digit) >> shift
    return Recoding(rest, tuple(reversed(steps)), last_shift)


def _extensions(scalar: int, table: tuple[Entry, ...]) -> Iterator[Chain]:
    digits = [1, *(entry.value for entry in table)]
    seen = set(digits)
    for shift in range(1, _MAX_ENTRY_SHIFT + 1):
        for source in digits:
            for digit in (*digits, *(-digit for digit in digits)):
                entry = Entry(source, Step(shift, digit))
                if entry.value > 0 and entry.value not in seen:
                    seen.add(entry.value)
                    yield Chain((*table, entry), recode(scalar, [*digits, entry.value]))


@functools.cache
def find_chain(scalar: int, max_entries: int = 4) -> Chain:
    """A cheap chain for a non-zero scalar, by a beam search over tables of digits.

    Growing the table a digit at a time finds ordinary windows (3, 5, 7) and also repeated patterns, such
    as the 0x5555 that a division by 3 leaves in a sparse number.
    """
    best = Chain((), recode(scalar))
    beam = [best]
    for _ in range(max_entries):
        candidates = {
            frozenset(entry.value for entry in longer.table): longer
            for chain in reversed(beam)  # of two tables with the same digits, the better parent's stays
            for longer in _extensions(scalar, chain.table)
        }
        beam = sorted(candidates.values(), key=lambda chain: chain.cost)[:_BEAM_WIDTH]
        if beam[0].cost >= best.cost:
            break
        best = beam[0]
    return best
