"""Powers by a sparse exponent, with squarings of two thirds of an element.

After Karabina, "Squaring in Cyclotomic Subgroups". In the squaring of a + b*w + c*w^2, the new b and c do not
depend on a. Karabina recovers a with a division by one coefficient of Fq, and needs a second formula for
where that is 0. Here it comes from a * c = b^2 - conj(c), which divides by all of c. That is 0 only for 1,
and for the 0 that a pairing's formulas let through, so no other element is a special case.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..language.chains import find_chain, recode
from ..language.coordinates import select
from ..language.routines import repeat, routine
from .fp2 import Fq
from .powers import Subgroup
from .quadratic import Quadratic
from .sextic import Sextic

Compressed = tuple[Quadratic[Fq], Quadratic[Fq]]


class Prices(NamedTuple):
    """In the time of a product of Fp. `recovery` is that for each value, and `inversion` that for all."""

    squaring: float
    compressed_squaring: float
    product: float
    recovery: float
    inversion: float

    def of_chain(self, exponent: int) -> float:
        doublings, additions = find_chain(exponent).counts
        return doublings * self.squaring + additions * self.product


class Plan(NamedTuple):
    """The exponent is `top << positions[-1]`, plus `signs[n] << positions[n]` for each sign."""

    positions: tuple[int, ...]
    signs: tuple[int, ...]
    top: int


def _digits(exponent: int) -> list[tuple[int, int]]:
    """(position, sign) for each signed bit, from the lowest up."""
    first, steps, last_shift = recode(exponent)
    positions = itertools.accumulate((step.shift for step in reversed(steps)), initial=last_shift)
    return list(zip(positions, [*(step.digit for step in reversed(steps)), first], strict=True))


@functools.cache
def find_plan(exponent: int, prices: Prices) -> Plan | None:
    """How far up to square in compressed form; None if no way of that beats an ordinary chain."""
    best, least, digits = None, prices.of_chain(exponent), _digits(exponent)
    for count, (position, _) in enumerate(digits):
        low = digits[:count]
        recovered = sum(place > 0 for place, _ in low) + 1
        price = position * prices.compressed_squaring + recovered * prices.recovery + count * prices.product
        price += prices.inversion
        # What is left takes a squaring for each of its bits at least, which spares most searches.
        if position == 0 or price + (digits[-1][0] - position - 1) * prices.squaring >= least:
            continue
        top = exponent - sum(sign << place for place, sign in low) >> position
        if (price := price + prices.of_chain(top)) < least:
            places = (*(place for place, _ in low), position)
            best, least = Plan(places, tuple(sign for _, sign in low), top), price
    return best


def _inverses(values: Sequence[Fq]) -> list[Fq]:
    """By Montgomery's trick, with one inversion. If any value is 0, all results are."""
    products = list(itertools.accumulate(values, lambda product, value: product * value))
    inverse, inverses = products[-1].inverse(), []
    for value, before in zip(values[:0:-1], products[-2::-1], strict=False):
        inverses.append(inverse * before)
        inverse = inverse * value
    return [inverse, *reversed(inverses)]


@routine
def decompress(values: tuple[Compressed[Fq], ...], f: Sextic[Fq], factor: int) -> tuple[Sextic[Fq], ...]:
    """The powers of f by powers of two, from `factor` times their b and c.

    The subgroup's order is odd, so these have c = 0 all together, and then they equal f.
    """
    unscaled = pow(factor, -1, f.a.c0.tower.p)
    parts = [(b.scaled(unscaled), c.scaled(unscaled)) for b, c in values]
    is_trivial = f.c.c0.is_zero() & f.c.c1.is_zero()
    elements = []
    for (b, c), inverse_norm in zip(parts, _inverses([c.norm() for _, c in parts]), strict=True):
        a = ((b.square() - c.conjugate()) * c.conjugate()).scaled(inverse_norm)
        elements.append(Sextic(select(is_trivial, f.a, a), b, c))
    return tuple(elements)


def compressed_power(
    f: Sextic[Fq],
    plan: Plan,
    group: Subgroup[Sextic[Fq]],
    square: Callable[[Compressed[Fq]], Compressed[Fq]],
    power: Callable[[Sextic[Fq], int], Sextic[Fq]],
) -> Sextic[Fq]:
    """`square` is `group.square` without a, and `power` follows an ordinary chain."""
    state, kept = (f.b.scaled(group.factor), f.c.scaled(group.factor)), []
    for before, position in itertools.pairwise((0, *plan.positions)):
        if position:
            kept.append(state := repeat(position - before, square, state))
    *low, top = (*([f] if plan.positions[0] == 0 else []), *decompress(tuple(kept), f, group.factor))
    result = power(top, plan.top)
    for sign, value in zip(plan.signs, low, strict=True):
        result = (group.multiply if sign > 0 else group.multiply_conjugate)(result, value)
    return result
