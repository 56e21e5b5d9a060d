"""Clearing the cofactors of a BLS12 curve with its endomorphisms, as RFC 9380 does."""

from typing import cast

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.membership import automorphism

from ..language.chains import recode
from ..language.coordinates import elements_in
from ..language.field import Flag
from ..language.routines import is_compact, is_cramped, repeat, routine, shared
from ..pairings.lines import CurvePoint, TwistPoint
from ..towers.fp2 import TwistField
from .group_law import Point, Weierstrass, inlined_sum
from .point_group import GroupPoint, PointGroup
from .subgroups import in_subgroup

Points = tuple[GroupPoint, ...]


def law_of(point: GroupPoint, curve: Curve) -> Weierstrass:
    return PointGroup(curve, len(elements_in(point.x))).law


def _double_all(points: Points, curve: Curve) -> Points:
    if is_cramped(points):  # the addition is complete, and has microcode already
        return tuple(law_of(point, curve).add(point, point) for point in points)
    return tuple(law_of(point, curve).double(point) for point in points)


def _add_all(points: Points, others: Points, curve: Curve) -> Points:
    return tuple(inlined_sum(p, q, law_of(p, curve)) for p, q in zip(points, others, strict=True))


@routine
def _times_size_of_seed(points: Points, curve: Curve) -> Points:
    """Each point times |u|. A doubling waits for the one before, so a second point costs little."""
    _, steps, last_shift = recode(abs(curve.seed))
    totals = points
    for shift, digit in steps:
        totals = repeat(shift, _double_all, totals, curve)
        terms = points if digit > 0 else tuple(-point for point in points)
        if len(points) == 1:  # it shares the microcode of every other sum
            totals = (law_of(terms[0], curve).add(totals[0], terms[0]),)
        else:
            totals = repeat(1, _add_all, totals, terms, curve)
    return repeat(last_shift, _double_all, totals, curve)


def _times_seed(points: Points, curve: Curve) -> Points:
    multiples = _times_size_of_seed(points, curve)
    return multiples if curve.seed > 0 else tuple(-point for point in multiples)


@routine
def clear_g1_cofactor(point: GroupPoint, curve: Curve) -> GroupPoint:
    """(1 - u) times the point."""
    (multiple,) = _times_seed((point,), curve)
    return law_of(point, curve).add(-multiple, point)


@shared
def _frobenius(point: GroupPoint, curve: Curve) -> GroupPoint:
    x, y, z = cast(tuple[TwistField, ...], (point.x, point.y, point.z))
    image = TwistPoint(x, y).frobenius(1, curve)
    return Point(image.x, image.y, z.frobenius(1))


def clear_g2_cofactor(point: GroupPoint, beside: CurvePoint, curve: Curve) -> tuple[GroupPoint, Flag]:
    """A multiple of `point` in G2, and whether `beside`, a point of the curve, is in G1.

    Each takes two multiplications by the seed, so the test fills cycles in which the multiplier would wait.
    """
    if is_compact(point):
        return _clear_g2_cofactor((point,), curve)[0], in_subgroup(beside, curve)
    cleared, multiple = _clear_g2_cofactor((point, Point.from_affine(beside.x, beside.y)), curve)
    cx, cy = automorphism(curve)
    x_agrees = (multiple.z * (beside.x * cx) - multiple.x).is_zero()
    y_agrees = (multiple.z * (beside.y * cy) - multiple.y).is_zero()
    return cleared, x_agrees & y_agrees & ~multiple.is_infinity()


@routine
def _clear_g2_cofactor(points: Points, curve: Curve) -> Points:
    """The first point times (u - 1)(u + e) - 1 + 2e^2, where e is the Frobenius map. The others times u^2.

    Budroni and Pintore, "Efficient Hash Maps to G2 on BLS Curves".
    """
    point, add = points[0], law_of(points[0], curve).add
    multiple, *others = _times_seed(points, curve)
    image = _frobenius(point, curve)
    inner = add(multiple, image)
    outer, *others = _times_seed((inner, *others), curve)
    second_image = _frobenius(image, curve)
    return add(add(add(outer, -add(inner, point)), second_image), second_image), *others
