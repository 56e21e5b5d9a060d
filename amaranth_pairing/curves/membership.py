"""Equations that hold on G1 or G2 and on no other point of the curve, each proved for the curve at hand.

Let e be an endomorphism with e^2 - te + n = 0. A point that a + be sends to infinity has an order that
divides the norm a^2 + abt + b^2 n, and also the order of the whole group. If those two have only r in
common, the point is in the subgroup. Polynomials in e reduce to that form.
"""

import functools
import math
from typing import NamedTuple

from .curve import Curve


class Term(NamedTuple):
    """sign * e^power of the point. On the twist, e is the Frobenius map; on the curve, `automorphism`."""

    sign: int
    power: int


class Equation(NamedTuple):
    """`scalar` times the point, plus the terms `added`, equals the term `equals`."""

    scalar: int
    added: tuple[Term, ...]
    equals: Term


def miller_equation(curve: Curve) -> Equation:
    """The equation of G2 whose left side is the point at which the optimal ate Miller loop ends."""
    if curve.family == "BN":
        return Equation(curve.loop_parameter, (Term(1, 1), Term(-1, 2)), Term(-1, 3))
    return Equation(curve.loop_parameter, (), Term(1, 1))


def eigenvalue(curve: Curve) -> int:
    """A root of unity modulo r, of the order of the twist's degree, and about half as long as r."""
    return curve.seed ** (curve.embedding_degree // curve.twist_degree)


@functools.cache
def automorphism(curve: Curve) -> tuple[int, int]:
    """(cx, cy) such that (cx * x, cy * y) is `eigenvalue` times (x, y) on G1. Not for BN curves."""
    image = curve.group(1).multiply(curve.g1, eigenvalue(curve) % curve.r) or ()
    cx, cy = (new * pow(old, -1, curve.p) % curve.p for new, old in zip(image, curve.g1, strict=True))
    return cx, cy


def _norm(equation: Equation, trace: int, degree: int) -> int:
    """Of the left side minus the right, for an e with e^2 = trace * e - degree."""
    a, b = equation.scalar, 0
    for sign, power in (*equation.added, Term(-equation.equals.sign, equation.equals.power)):
        c, d = sign, 0
        for _ in range(power):
            c, d = -d * degree, c + d * trace
        a, b = a + c, b + d
    return a * a + a * b * trace + b * b * degree


@functools.cache
def membership_equation(curve: Curve, group: int) -> Equation | None:
    """The shortest equation known that singles out G1 or G2, or None if the curve has no other points."""
    cofactor = curve.group(group).cofactor
    if cofactor == 1:
        return None
    if group == 2:
        equation = miller_equation(curve)
        norm = _norm(equation, curve.trace, curve.p)
    else:
        # A sixth root of unity has the trace 1, and a fourth root 0.
        equation = Equation(eigenvalue(curve), (), Term(1, 1))
        norm = _norm(equation, int(curve.twist_degree == 6), 1)
    if math.gcd(norm, cofactor * curve.r) == curve.r:
        return equation
    # r times the point is infinity, written so that neither side is.
    return Equation(curve.r - 1, (), Term(-1, 0))
