"""Whether a point of the curve is in G1, or a point of the twist in G2, by `curves.membership`.

The steps are those of the Miller loop, which are not complete. But each case that they get wrong (a sum
of equal points, or any sum with infinity) gives z = 0, as infinity itself does, and no later step leaves
z = 0. So a result with another z is exact. A point of order r meets none of those cases, because no
multiple on the way is 0, 1 or -1 modulo r. So z = 0 means a point outside the subgroup.
"""

import functools
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, cast

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.membership import (
    Equation,
    Term,
    automorphism,
    membership_equation,
    miller_equation,
)

from ..language.chains import recode
from ..language.coordinates import F, constant_like
from ..language.field import Element, Flag, State
from ..language.routines import is_compact, repeat, routine, values_of
from ..pairings import lines, weighted
from ..pairings.lines import Affine, CurvePoint, Projective, TwistPoint, on_small_twist
from ..pairings.miller import chord
from ..pairings.weighted import Running, Weighted
from ..towers.fp2 import TwistField


def in_subgroup(point: Affine[F], curve: Curve) -> Flag:
    """Whether a finite point that lies on the curve is in G1, or one that lies on the twist in G2."""
    return all_in_subgroup((point,), curve)[0]


def all_in_subgroup(points: tuple[Affine[F], ...], curve: Curve) -> tuple[Flag, ...]:
    """`in_subgroup` for several points of one kind. They go in step, which fills a pipeline's idle cycles."""
    equation = membership_equation(curve, 1 if isinstance(points[0], CurvePoint) else 2)
    if equation is None:
        return (next(values_of(points)).field.constant(0).is_zero(),) * len(points)
    return _satisfy(points, equation, curve)


def in_g2(q: TwistPoint, miller_end: Running[TwistField], curve: Curve) -> Flag:
    """`in_subgroup`, given the point at which a Miller loop over Q has ended."""
    equation = miller_equation(curve)
    if membership_equation(curve, 2) != equation:
        return in_subgroup(q, curve)
    return _equals(miller_end, _image(on_small_twist(q, curve), equation.equals, curve))


class Walk(Generic[F]):
    """The doublings and additions that an equation asks of some points, to be taken a few at a time."""

    def __init__(self, points: tuple[Affine[F], ...], equation: Equation, curve: Curve) -> None:
        self._equation, self._curve = equation, curve
        self._points = tuple(
            cast(Affine[F], on_small_twist(p, curve)) if isinstance(p, TwistPoint) else p for p in points
        )
        first, steps, last_shift = recode(equation.scalar)
        self._state = tuple(_running(point, curve) for point in self._images(Term(first, 0)))
        # Each run of doublings, and the terms that are added after it.
        self._runs = deque(
            [*((shift, [Term(digit, 0)]) for shift, digit in steps), (last_shift, [*equation.added])]
        )

    def _images(self, term: Term) -> tuple[Affine[F], ...]:
        return tuple(_image(point, term, self._curve) for point in self._points)

    def _end_run(self) -> None:
        doublings, terms = self._runs.popleft()
        # Each doubling waits for the last, so overlapping them would only take room, unless the points are
        # enough to keep the multiplier busy.
        is_one_loop = is_compact(self._state) or len(self._state) > 2
        for count in [doublings] if is_one_loop else [1] * doublings:
            self._state = repeat(count, _double_points, self._state, self._curve)
        for term in terms:
            self._state = repeat(1, _add_points, self._state, self._images(term))

    def beside(self, count: int, step: Callable[..., State], state: State, *context: object) -> State:
        """`repeat`, with two of the walk's doublings in each pass, where they take only their slots."""
        while count and self._runs:
            doublings, terms = self._runs[0]
            passes = min(count, doublings // 2)
            both = repeat(passes, _with_doublings, (state, self._state), self._curve, step, *context)
            (state, self._state), count = both, count - passes
            self._runs[0] = doublings - 2 * passes, terms
            if self._runs[0][0] < 2:
                self._end_run()
        return repeat(count, step, state, *context)

    def finish(self) -> tuple[Flag, ...]:
        """Whether each point satisfies the equation."""
        while self._runs:
            self._end_run()
        return tuple(map(_equals, self._state, self._images(self._equation.equals)))


def _with_doublings(
    both: tuple[State, tuple[Running[F], ...]], curve: Curve, step: Callable[..., State], *context: object
) -> tuple[State, tuple[Running[F], ...]]:
    state, points = both
    return step(state, *context), _double_points(_double_points(points, curve), curve)


@routine
def _satisfy(points: tuple[Affine[F], ...], equation: Equation, curve: Curve) -> tuple[Flag, ...]:
    return Walk(points, equation, curve).finish()


def _image(point: Affine[F], term: Term, curve: Curve) -> Affine[F]:
    if isinstance(twisted := point, TwistPoint):
        # The third power is taken in two steps, whose constants the Miller loop has already.
        for power in [2] * (term.power // 2) + [1] * (term.power % 2):
            twisted = twisted.frobenius(power, curve)
        point = cast(Affine[F], twisted)
    elif term.power:
        cx, cy = automorphism(curve)
        point = replace(point, x=point.x * cx**term.power, y=point.y * cy**term.power)
    return replace(point, y=point.y * term.sign)


def _running(point: Affine[F], curve: Curve) -> Running[F]:
    return (Weighted if curve.twist_degree == 4 else Projective)(point.x, point.y, constant_like(point.x, 1))


def _nowhere(t: Running[F]) -> CurvePoint:
    """A point at which to evaluate a line that nothing uses, and that the compiler therefore drops."""
    zero = next(values_of(t)).field.constant(0)
    return CurvePoint(zero, zero)


def _double(t: Running[F], curve: Curve) -> Running[F]:
    over_fp = isinstance(t.x, Element)
    if isinstance(t, Weighted):
        return weighted.double(t, _nowhere(t), (curve.a,) if over_fp else curve.twist_a)[0]
    if not over_fp:
        return lines.double(t, _nowhere(t), curve.small_twist.twist_3b)[0]
    # Over Fp a squaring saves nothing, and this form has the fewest additions between its two products.
    yy, e = t.y.square(), t.z.square() * (3 * curve.b)
    low = yy - e * 3
    return Projective((t.x * t.y) * low * 2, low * (yy + e) + yy * e * 8, yy * (t.y * t.z) * 8)


def _double_points(state: tuple[Running[F], ...], curve: Curve) -> tuple[Running[F], ...]:
    return tuple(_double(t, curve) for t in state)


def _add_points(state: tuple[Running[F], ...], points: tuple[Affine[F], ...]) -> tuple[Running[F], ...]:
    return tuple(chord(t, point, _nowhere(t))[0] for t, point in zip(state, points, strict=True))


def _equals(t: Running[F], point: Affine[F]) -> Flag:
    y_scale = t.z.square() if isinstance(t, Weighted) else t.z
    differences = (point.x * t.z - t.x, point.y * y_scale - t.y)
    return functools.reduce(Flag.__and__, (d.is_zero() for d in differences), ~t.z.is_zero())
