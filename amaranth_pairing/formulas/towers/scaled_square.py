"""A small multiple of a square, in fewer products than the square itself where additions are nearly free."""

from collections.abc import Sequence
from typing import cast

from amaranth_pairing.curves.tower import Fp4Tower

from ..language.field import Element
from ..language.routines import has_cheap_additions
from .fp2 import Fp2, Fq
from .fp4 import Fp4
from .quadratic import Quadratic
from .square_plans import SquarePlan, find_square_plan


def _plan_for(q: Quadratic[Fq]) -> SquarePlan | None:
    if not has_cheap_additions(q):
        return None
    tower = q.c0.tower
    return find_square_plan(tower.base if isinstance(tower, Fp4Tower) else tower)


def has_square_plan(q: Quadratic[Fq]) -> bool:
    """Whether `scaled_square` saves any products."""
    return _plan_for(q) is not None


def square_factor(q: Quadratic[Fq]) -> int:
    """The factor of `scaled_square`, for any element of the same field as `q`."""
    return plan.factor if (plan := _plan_for(q)) else 1


def scaled_square(q: Quadratic[Fq]) -> Quadratic[Fq]:
    """q^2 times `square_factor(q)`."""
    if (plan := _plan_for(q)) is None:
        return q.square()
    if isinstance(q.c0, Fp2):
        return cast(Quadratic[Fq], _follow(plan, cast(Quadratic[Fp2], q)))
    square = cast(Quadratic[Fp4], q).square_by(lambda half: Fp4(_follow(plan, half.halves), half.tower))
    return cast(Quadratic[Fq], square)


def _follow(plan: SquarePlan, q: Quadratic[Fp2]) -> Quadratic[Fp2]:
    def product(z: Fp2) -> Element:
        return z.c0 * z.c1

    def combined(rows: Sequence[Sequence[int]], terms: Sequence[Element]) -> Fp2:
        real, imaginary = (
            sum((term * weight for term, weight in zip(terms, row, strict=True)), terms[0] * 0)
            for row in rows
        )
        return Fp2(real, imaginary, q.c0.tower)

    sums, differences = [], []
    for a, b in plan.pairs:
        ax, by = q.c0.times_constant(a), q.c1.times_constant(b)
        plus, minus = product(ax + by), product(ax - by)
        sums.append(plus + minus)
        differences.append(plus - minus)
    fifth = product(q.c1.times_constant(plan.d))
    return Quadratic(combined(plan.c0_weights, [*sums, fifth]), combined(plan.c1_weights, differences))
