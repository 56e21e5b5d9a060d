"""Cutting a sum with any coefficients into instructions for an adder of several terms."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from ...sums import Form, digits
from ...units import Gain

Item = TypeVar("Item")
Terms = list[tuple[int, Item]]

# An instruction costs 1. This much for each term breaks ties.
_READ_COST = 0.01


def _factors(terms: Terms[Item]) -> list[int]:
    return [factor for factor, _ in terms]


def _negated(terms: Terms[Item]) -> Terms[Item]:
    return [(-factor, item) for factor, item in terms]


def _fits(factors: Sequence[int], room: int, gain: Gain) -> bool:
    """The first term cannot be negative, so a sum without a positive one starts with 0."""
    starts_with_zero = all(factor < 0 for factor in factors)
    return len(factors) + starts_with_zero <= room and gain.allows([*factors, *[1] * starts_with_zero])


@dataclass(frozen=True)
class SumLimits:
    """What one instruction can add, and so the `sums.Prices` of a form."""

    terms: int
    max_shift: int
    gain: Gain
    factor_gain: Gain | None

    def fits(self, factors: Sequence[int]) -> bool:
        return _fits(factors, self.terms, self.gain)

    def spelled(self, addends: Terms[Item]) -> Terms[Item]:
        """With factors that a term can apply."""
        return [(digit, item) for factor, item in addends for digit in digits(factor, self.max_shift)]

    def of_sum(self, form: Form) -> float:
        return _best_split(self, tuple(sorted(form.values())))[0]

    def of_factor(self, form: Form) -> float | None:
        factors = [digit for coefficient in form.values() for digit in digits(coefficient, self.max_shift)]
        is_possible = (
            _fits(factors, self.terms // 2, self.factor_gain) if self.factor_gain else factors == [1]
        )
        return _READ_COST * len(factors) if is_possible else None


@dataclass(frozen=True)
class Packer(Generic[Item]):
    """`emit` makes one instruction of terms that fit it. `ready` says when an item is likely to be known."""

    limits: SumLimits
    emit: Callable[[Terms[Item]], Item]
    ready: Callable[[Item], float]

    def sum(self, addends: Terms[Item]) -> Item:
        return self.split_at(addends, _best_split(self.limits, tuple(sorted(_factors(addends))))[1])

    def split_at(self, addends: Terms[Item], base: int) -> Item:
        """By Horner's rule, if `base` is not 0: the quotients' sum times the base, plus the remainders."""
        if base:
            quotients = [(int(factor / base), item) for factor, item in addends]
            remainders = [(factor - base * int(factor / base), item) for factor, item in addends]
            addends = [(base, self.sum([term for term in quotients if term[0]])), *remainders]
        terms = self.limits.spelled(addends)
        if len(terms) == 1 and terms[0][0] == 1:
            return terms[0][1]
        while not self.limits.fits(_factors(terms)):
            terms = self._shortened(sorted(terms, key=lambda term: self.ready(term[1])))
        return self.emit(terms)

    def _shortened(self, terms: Terms[Item]) -> Terms[Item]:
        """With a partial sum in place of the earliest terms. It takes no more of them than it must."""
        fits = self.limits.fits
        taken: Terms[Item] = []
        left: Terms[Item] = []
        sign = 1
        for position, term in enumerate(terms):
            longer = [*taken, term]
            signs = [s for s, part in ((1, longer), (-1, _negated(longer))) if fits(_factors(part))]
            if signs:
                taken, sign = longer, signs[0]
            else:
                left.append(term)
            if len(taken) > 1 and fits([sign, *_factors(left + terms[position + 1 :])]):
                left += terms[position + 1 :]
                break
        return [*left, (sign, self.emit(taken if sign > 0 else _negated(taken)))]


@functools.lru_cache(maxsize=1 << 16)
def _best_split(limits: SumLimits, coefficients: tuple[int, ...]) -> tuple[float, int]:
    """The least cost of a sum, and the base for `Packer.split_at` that gives it."""

    def cost(base: int) -> float:
        steps: list[float] = []

        def emit(terms: Terms[int]) -> int:
            steps.append(1 + _READ_COST * len(terms))
            return len(steps)

        Packer[int](limits, emit, float).split_at([(factor, 0) for factor in coefficients], base)
        return sum(steps)

    top, largest = 1 << limits.max_shift, max(map(abs, coefficients), default=0)
    sizes = [size for size in (2, 3, 4, 6, 8, 9) if size <= largest] if largest > top else []
    return min((cost(base), base) for base in (0, *sizes))
