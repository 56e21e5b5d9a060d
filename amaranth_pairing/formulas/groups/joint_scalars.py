"""Sums of multiples that share their doublings, after Straus and Shamir. They take constant time too."""

from collections.abc import Sequence

from ..language.coordinates import F, select
from ..language.field import Element, Flag
from ..language.routines import is_compact, repeat, routine
from .group_law import Point, Weierstrass, inlined_sum
from .scalars import GroupLaw, Limb, aligned_limb, next_bit, signed_entry

# The points of one sum. Its table has 2^(TERMS - 1) entries.
TERMS = 4
HALF_BITS = 128

# The total so far, each scalar's unread bits, and the last bit that was read of each.
_Walk = tuple[Point[F], tuple[Element, ...], tuple[Flag, ...]]


def _step(walk: _Walk[F], table: tuple[Point[F], ...], curve: Weierstrass) -> _Walk[F]:
    total, rests, bits = walk
    term = signed_entry(bits, table, GroupLaw(curve.add, curve.double, Point.__neg__))
    doubled = curve.double(total)
    bits, rests = zip(*map(next_bit, rests), strict=True)
    return curve.add(doubled, term) if is_compact(walk) else inlined_sum(doubled, term, curve), rests, bits


@routine
def _table(points: tuple[Point[F], ...], curve: Weierstrass) -> tuple[Point[F], ...]:
    """The first point plus or minus each of the others."""
    table = [points[0]]
    for point in points[1:]:
        signed = -point, point
        table = [curve.add(entry, term) for entry in table for term in signed]
    return tuple(table)


@routine
def _without_even(
    total: Point[F], points: tuple[Point[F], ...], odd: tuple[Flag, ...], curve: Weierstrass
) -> Point[F]:
    for point, is_odd in zip(points, odd, strict=True):
        total = curve.add(total, select(is_odd, point.infinity(), -point))
    return total


def joint_multiple(
    points: Sequence[Point[F]], halves: Sequence[Sequence[Element]], curve: Weierstrass
) -> Point[F]:
    """The sum of each point times its scalar, for one doubling and one addition a bit.

    `halves` has `HALF_BITS` bits of every scalar, the highest first. As in `scalar_multiple`, each digit is 1
    or -1, and an even scalar is taken as the next odd one.
    """
    table, total = _table(tuple(points), curve), points[0].infinity()
    bits = (halves[0][0].field.constant(0).is_zero(),) * len(points)
    for parts in halves:
        rests = tuple(aligned_limb(Limb(part, HALF_BITS)) for part in parts)
        total, _, bits = repeat(HALF_BITS, _step, (total, rests, bits), table, curve)
    return _without_even(total, tuple(points), bits, curve)


def _divide_step(
    state: tuple[tuple[Element, Element], ...], divisor: int
) -> tuple[tuple[Element, Element], ...]:
    """Two bits of each quotient. A comparison is a long wait, and three side by side take no longer."""
    aligned, stepped = divisor << HALF_BITS - 2, []
    for rest, quotient in state:
        # Whether it fits three times, twice and once. Each further limit would take a register.
        raised = rest + aligned
        fits = [~value.below(3 * aligned) for value in (rest, raised, raised + aligned)]
        taken, digit = (sum(rest.field.constant(unit).masked(flag) for flag in fits) for unit in (aligned, 1))
        stepped.append(((rest - taken) * 4, quotient * 4 + digit))
    return tuple(stepped)


def split_scalars(scalars: Sequence[Element], eigenvalue: int) -> list[Element]:
    """a and b for each scalar a + b * `eigenvalue`, which must be below the square of that.

    Multiplying by an endomorphism's eigenvalue is nearly free, so this halves the doublings, after Gallant,
    Lambert and Vanstone. It is long division, for an eigenvalue of `HALF_BITS` bits.
    """
    field = scalars[0].field
    state = repeat(HALF_BITS // 2, _divide_step, tuple((k, field.constant(0)) for k in scalars), eigenvalue)
    unshift = pow(2, -HALF_BITS, field.modulus)
    return [part for rest, quotient in state for part in (rest * unshift, quotient)]
