"""Steps on the twist, each with the line that it follows.

Homogeneous projective formulas after Costello, Lange and Naehrig, "Faster Pairing Computations on Curves
with High-Degree Twists". Points and lines are scaled freely, so nothing is halved.
"""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.twists import TwistType

from ..language.coordinates import F
from ..language.field import Element
from ..language.routines import has_cheap_additions, is_cramped, shared
from ..towers import toom
from ..towers.fp2 import TwistField
from ..towers.quadratic import Quadratic
from ..towers.quartic import Quartic
from ..towers.sextic import Sextic
from ..towers.target import Target


@dataclass(frozen=True, eq=False)
class Affine(Generic[F]):
    x: F
    y: F


class CurvePoint(Affine[Element]):
    """An affine point over Fp."""


class TwistPoint(Affine[TwistField]):
    """An affine point of the twist."""

    def frobenius(self, power: int, curve: Curve) -> "TwistPoint":
        """On G2, this point times p^power."""
        cx, cy = curve.twist_frobenius(power)
        x, y = self.x.frobenius(power), self.y.frobenius(power)
        return TwistPoint(x.times_constant(cx), y.times_constant(cy))


Point = TypeVar("Point", CurvePoint, TwistPoint)


def on_small_twist(point: Point, curve: Curve) -> Point:
    """The point's image under `curve.small_twist`, on which all steps are taken."""
    x_factor, y_factor, _ = curve.small_twist
    return replace(point, x=point.x * x_factor, y=point.y * y_factor)


@dataclass(frozen=True, eq=False)
class Projective(Generic[F]):
    """The point (x/z, y/z), of the twist or of the curve."""

    x: F
    y: F
    z: F


@dataclass(frozen=True, eq=False)
class Line(Generic[F]):
    """The three terms of a line of the twist, evaluated at a point of the curve."""

    y_term: F
    x_term: F
    constant: F

    def times(self: "Line[TwistField]", f: Target, twist_type: TwistType) -> Target:
        """f times the line's value, up to a factor that the final exponentiation removes."""
        if isinstance(f, Quartic):
            if twist_type == "D":
                return f.times_sparse(self.y_term, Quadratic(self.x_term, self.constant))
            return f.times_sparse(self.y_term.times_xi(), Quadratic(self.constant, self.x_term))
        times_sparse = toom.times_sparse if has_cheap_additions(f) else Sextic.times_sparse
        if f.a.c0.tower.degree > 2 or is_cramped(f):  # over Fp4 it is always long enough to share
            times_sparse = shared(times_sparse)
        if twist_type == "D":
            return times_sparse(f, Quadratic(self.y_term, self.constant), self.x_term, 1)
        return times_sparse(f, Quadratic(self.constant, self.y_term), self.x_term, 2)


def double(t: Projective[F], at: CurvePoint, twist_3b: tuple[int, ...]) -> tuple[Projective[F], Line[F]]:
    """2T, and the tangent at T."""
    yy, zz = t.y.square(), t.z.square()
    e = zz.times_constant(twist_3b)
    twice_yz = (t.y + t.z).square() - (yy + zz)
    constant = yy - e
    if has_cheap_additions(t):  # a squaring for a product, at the price of three additions
        x = ((t.x + t.y).square() - (t.x.square() + yy)) * (constant - e * 2)
    else:
        x = (t.x * t.y) * (constant - e * 2) * 2
    doubled = Projective(
        x,
        yy.square() * 4 - constant.square() * 3,  # (yy + 3e)^2 - 12e^2, from values already at hand
        yy * twice_yz * 4,
    )
    return doubled, Line(twice_yz * at.y, t.x.square() * (at.x * -3), constant)


def add(t: Projective[F], q: Affine[F], at: CurvePoint) -> tuple[Projective[F], Line[F]]:
    """T + Q, and the line through both. T must be none of Q, -Q and infinity."""
    rise, run = t.y - q.y * t.z, t.x - q.x * t.z
    run2 = run.square()
    run3, g = run * run2, t.x * run2
    h = (run3 - g * 2) + t.z * rise.square()
    total = Projective(run * h, rise * (g - h) - t.y * run3, t.z * run3)
    return total, Line(run * at.y, rise * -at.x, rise * q.x - run * q.y)
