"""RFC 9380's simplified SWU map and its isogeny, for BLS12-381, in constant time.

The map is cut in two at its square root, so that a caller can take several roots side by side.
"""

from typing import Generic, NamedTuple

from amaranth_pairing.curves import get_curve
from amaranth_pairing.curves.hashing import SwuMap, swu_map
from amaranth_pairing.curves.tower import Flat

from ..language.coordinates import F, constant_like, elements_in, select
from ..language.field import Flag
from ..language.routines import routine, shared
from .group_law import Point
from .signs import differ, is_odd


class Candidate(NamedTuple, Generic[F]):
    """The first candidate is x = n/d, where the curve's y^2 is `top`/d^3. The second is `shift` times x."""

    u: F
    shift: F
    top: F
    n_dd: F  # n d^2
    radicand: F  # top d^3


def _constants(like: object) -> SwuMap:
    return swu_map(len(elements_in(like)))


@shared
def _candidate(u: F) -> Candidate[F]:
    a, b, z, _, _ = _constants(u)
    shift = u.square().times_constant(z)
    both = shift.square() + shift
    n = (both + 1).times_constant(b)
    d = select(both.is_zero(), constant_like(u, z), -both).times_constant(a)
    dd = d.square()
    ddd = dd * d
    top = (n.square() + dd.times_constant(a)) * n + ddd.times_constant(b)
    return Candidate(u, shift, top, n * dd, top * ddd)


@routine
def candidates(us: tuple[F, ...]) -> tuple[Candidate[F], ...]:
    """The first half of the map. The second needs the inverse root of each `radicand`."""
    return tuple(map(_candidate, us))


def _non_square(group: int) -> tuple[Flat, Flat]:
    """That of `inverse_roots`, and a root of z times it."""
    tower, z = get_curve("bls12-381").tower, swu_map(group).z
    non_square = tower.embed(-1) if group == 1 else tower.xi
    return non_square[:group], tower.root(tower.mul((*z, 0)[:2], non_square), 2)[:group]


@shared
def _point(candidate: Candidate[F], root: tuple[F, Flag]) -> Point[F]:
    (u, shift, top, n_dd, _), (inverse_root, is_square) = candidate, root
    non_square, y_factor = _non_square(len(elements_in(u)))
    y = top * inverse_root
    # The curve's order is odd, so `top` is never 0, and the root gives 1/d^3 as well.
    x = n_dd * (y * inverse_root)
    second = x * shift.times_constant(non_square), y * (shift * u).times_constant(y_factor)
    x, y = select(is_square, (x, y), second)
    return _isogeny(x, select(differ(is_odd(u), is_odd(y)), -y, y))


@routine
def mapped_points(found: tuple[Candidate[F], ...], roots: tuple[tuple[F, Flag], ...]) -> tuple[Point[F], ...]:
    """The second half of the map: points of the group's curve, which still have their cofactor."""
    return tuple(map(_point, found, roots))


def _isogeny(x: F, y: F) -> Point[F]:
    """x gains a sum over the poles, and y is multiplied by the derivative. The kernel goes to infinity."""
    constants = _constants(x)
    # The two sums have the denominators `common` squared and cubed.
    x_sum = y_sum = constant_like(x, 0)
    common = squared = cubed = constant_like(x, 1)
    for pole in constants.poles:
        gap, u = x - constant_like(x, pole.x), constant_like(x, pole.u)
        gap2, term = gap.square(), gap.times_constant(pole.v) + u
        gap3 = gap2 * gap
        x_sum, y_sum = x_sum * gap2 + term * squared, y_sum * gap3 + (term + u) * cubed
        common, squared, cubed = common * gap, squared * gap2, cubed * gap3
    scale = constants.scale
    return Point((x * squared + x_sum) * common * scale, y * (cubed - y_sum), cubed * scale**3)
