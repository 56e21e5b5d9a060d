"""Complete projective formulas for y^2 = x^3 + ax + b, over Fp, Fp2 or Fp4.

The addition law is that of Renes, Costello and Batina, "Complete Addition Formulas for Prime Order Elliptic
Curves". It gives (0, 0, 0) for two points whose difference has order 2. A second law of Bosma and Lenstra,
"Complete Systems of Two Addition Laws for Elliptic Curves", fails only for equal points, and fills that gap.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic

from ..language.coordinates import Constant, F, all_zero, constant_like, elements_in, select, times_constant
from ..language.field import Flag, Opaque
from ..language.routines import repeat
from ..towers.roots import inverse
from .scalars import GroupLaw, SecretScalar, scalar_multiple


@dataclass(frozen=True, eq=False)
class Point(Opaque, Generic[F]):
    """A projective point (x/z, y/z) of a `Weierstrass` curve. Its one operator is unary `-`.

    Parameters
    ----------
    x, y, z : Element, Fp2 or Fp4
        At infinity, x and z are 0 and y is not.
    """

    x: F
    y: F
    z: F

    @staticmethod
    def from_affine(x: F, y: F) -> Point[F]:
        """The point (x, y). It does not check that the point is on a curve."""
        return Point(x, y, constant_like(x, 1))

    def __neg__(self) -> Point[F]:
        return Point(self.x, -self.y, self.z)

    def infinity(self) -> Point[F]:
        """The point at infinity, over the same field as this point."""
        zero = constant_like(self.x, 0)
        return Point(zero, constant_like(self.x, 1), zero)

    def is_infinity(self) -> Flag:
        """Whether it is the point at infinity."""
        return self.z.is_zero()

    def affine(self) -> tuple[F, F]:
        """(x, y), or (0, 0) at infinity. It costs an inversion."""
        scale = inverse(self.z)
        return self.x * scale, self.y * scale


@dataclass(frozen=True)
class Weierstrass:
    """A curve y^2 = x^3 + ax + b of your own, over Fp, Fp2 or Fp4, for any prime above 3.

    Its operations are right for all points of the curve: equal, opposite, at infinity or of small order.
    Addition uses the formulas of Renes, Costello and Batina, which fail for two points whose difference has
    order 2. A second law is computed beside them and covers that case.

    Parameters
    ----------
    a, b : int or tuple of int
        An integer, or the coefficients of an element of Fp2 or Fp4.
    odd_order : bool
        A promise that no point has even order, as on a curve of prime order. It leaves out the second law,
        which halves the cost of an addition. If the promise is broken, a result is right or (0, 0, 0).
    """

    a: Constant
    b: Constant
    odd_order: bool = False

    def y_squared(self, x: F) -> F:
        """x^3 + ax + b. Its `square_root` gives the y of a compressed point."""
        return (x.square() + constant_like(x, self.a)) * x + constant_like(x, self.b)

    def contains(self, x: F, y: F) -> Flag:
        """Whether the affine point (x, y) is on the curve."""
        return (y.square() - self.y_squared(x)).is_zero()

    def add(self, p: Point[F], q: Point[F]) -> Point[F]:
        """P + Q, as a routine."""
        return repeat(1, inlined_sum, p, q, self)

    def double(self, p: Point[F]) -> Point[F]:
        """2P, inlined."""
        xx, yy, zz = p.x.square(), p.y.square(), p.z.square()
        xy = p.x * p.y * 2
        if len(elements_in(p.x)) == 1:
            yz, xz = p.y * p.z * 2, p.x * p.z * 2
        else:  # here a square is cheaper than a product
            yz, xz = (p.y + p.z).square() - (yy + zz), (p.x + p.z).square() - (xx + zz)
        u, s, t = _terms(self, xx, zz, xz)
        z = yy * yz * 4
        if self.a == 0 or (isinstance(self.a, tuple) and not any(self.a)):
            # The curve's equation takes x out of all but one product.
            return Point(xy * (yy - u * 3), yy.square() * 4 - (yy - u).square() * 3, z)
        return Point(xy * (yy - u) - yz * t, (yy + u) * (yy - u) + s * t, z)

    def multiply(self, p: Point[F], scalar: SecretScalar, *, window: int = 4) -> Point[F]:
        """`scalar` times P, in constant time. The scalar is an `Element`, with any value below the modulus.

        `window` is at most 12 bits. The table takes 2^(window - 1) points.
        """
        return scalar_multiple(
            p, scalar, p.infinity(), GroupLaw(self.add, self.double, Point.__neg__), window
        )


def _times_3b(curve: Weierstrass, x: F) -> F:
    return times_constant(x, 3 * curve.b if isinstance(curve.b, int) else tuple(3 * c for c in curve.b))


def _terms(curve: Weierstrass, xx: F, zz: F, xz: F) -> tuple[F, F, F]:
    """The three sums in which a and b appear. Where either is 0, its terms fold away."""
    azz = times_constant(zz, curve.a)
    u = times_constant(xz, curve.a) + _times_3b(curve, zz)
    return u, xx * 3 + azz, times_constant(xx - azz, curve.a) + _times_3b(curve, xz)


def inlined_sum(p: Point[F], q: Point[F], curve: Weierstrass) -> Point[F]:
    xx, yy, zz = p.x * q.x, p.y * q.y, p.z * q.z
    pairs = ((p.x, p.y, q.x, q.y), (p.y, p.z, q.y, q.z), (p.x, p.z, q.x, q.z))
    if curve.odd_order:
        ends = xx + yy, yy + zz, xx + zz
        xy, yz, xz = ((a + b) * (c + d) - end for (a, b, c, d), end in zip(pairs, ends, strict=True))
    else:
        xy, yz, xz = (a * d + b * c for a, b, c, d in pairs)
    u, s, t = _terms(curve, xx, zz, xz)
    plus, minus = yy + u, yy - u
    total = Point(xy * minus - yz * t, plus * minus + s * t, yz * plus + xy * s)
    if curve.odd_order:
        return total
    # Both laws are made of the same three sums, so the second costs little more than its six products.
    xy_gap, yz_gap, xz_gap = (a * d - b * c for a, b, c, d in pairs)
    chord = Point(xy_gap * yz + xz_gap * minus, -(xy_gap * s) - yz_gap * minus, xz_gap * s - yz_gap * yz)
    return select(all_zero(total), chord, total)
