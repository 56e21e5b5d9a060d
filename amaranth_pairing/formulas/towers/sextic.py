"""The field of pairing values, Fq[w]/(w^6 - xi), as a cubic extension of `Quadratic`.

In this view a line has one full coefficient and half of another, and the cheapest squarings apply.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from ..language.routines import in_place, is_compact, once, routine, shared
from .fp2 import Fq
from .quadratic import Quadratic, product, squared


@dataclass(frozen=True, eq=False)
class Sextic(Generic[Fq]):
    """a + b*w + c*w^2, with w^3 = s."""

    a: Quadratic[Fq]
    b: Quadratic[Fq]
    c: Quadratic[Fq]

    @staticmethod
    def from_coefficients(coefficients: Sequence[Fq]) -> Sextic[Fq]:
        """From the coefficients of w^0 to w^5."""
        return Sextic(*(Quadratic(coefficients[j], coefficients[j + 3]) for j in range(3)))

    def coefficients(self) -> tuple[Fq, ...]:
        """The coefficients of w^0 to w^5."""
        return self.a.c0, self.b.c0, self.c.c0, self.a.c1, self.b.c1, self.c.c1

    def scaled(self, factor: Fq | int) -> Sextic[Fq]:
        return Sextic(self.a.scaled(factor), self.b.scaled(factor), self.c.scaled(factor))

    def conjugate(self) -> Sextic[Fq]:
        """w -> -w. In the cyclotomic subgroup this is the inverse."""
        return Sextic(self.a.conjugate(), self.b.conjugate().scaled(-1), self.c.conjugate())

    @shared
    def frobenius(self, power: int) -> Sextic[Fq]:
        """This element to the power p^power."""
        pairs = zip(self.coefficients(), self.a.c0.tower.frobenius(power), strict=True)
        return Sextic.from_coefficients([c.frobenius(power).times_constant(k) for c, k in pairs])

    def twice_square(self) -> Sextic[Fq]:
        """2 * self^2, in 11 squarings and products of Fq where the square itself takes 12.

        SQR3 of Chung and Hasan, "Asymmetric Squaring Formulae", without its halving.
        """
        a, b, c = self.a, self.b, self.c
        aa, cc, bc = squared(a), squared(c), product(b, c)
        outer = a + c
        plus, minus = squared(outer + b), squared(outer - b)
        return Sextic(
            (aa + bc.times_s().scaled(2)).scaled(2),
            (plus - minus) + (cc.times_s() - bc.scaled(2)).scaled(2),
            (plus + minus) - (aa + cc).scaled(2),
        )

    def times_sparse(self, head: Quadratic[Fq], tail: Fq, degree: int) -> Sextic[Fq]:
        """The product with head + tail * w^degree, for degree 1 or 2, in 13 products of Fq."""
        a, b, c = self.a, self.b, self.c
        both = Quadratic(head.c0 + tail, head.c1)
        a_head, b_tail, c_tail = product(a, head), b.scaled(tail), c.scaled(tail)
        if degree == 1:
            return Sextic(
                a_head + c_tail.times_s(), product(a + b, both) - (a_head + b_tail), product(c, head) + b_tail
            )
        return Sextic(
            a_head + b_tail.times_s(),
            product(b, head) + c_tail.times_s(),
            product(a + c, both) - (a_head + c_tail),
        )

    @shared
    def adjugate(self) -> tuple[Sextic[Fq], Quadratic[Fq]]:
        """The inverse times the norm to `Quadratic`, and that norm."""
        a, b, c = self.a, self.b, self.c
        x = _square(a) - _product(b, c).times_s()
        y = _square(c).times_s() - _product(a, b)
        z = _square(b) - _product(a, c)
        return Sextic(x, y, z), _product(a, x) + (_product(c, y) + _product(b, z)).times_s()

    def inverse(self) -> Sextic[Fq]:
        """The inverse, or 0 for 0, with one inversion in Fp."""
        adjugate, norm = self.adjugate()
        scale = norm.inverse()
        return Sextic(*(_product(part, scale) for part in (adjugate.a, adjugate.b, adjugate.c)))


# For code that runs once a pairing, where size matters more than overlap.
_product, _square = shared(Quadratic.__mul__), shared(Quadratic.square)


def _karatsuba(f: Sextic[Fq], g: Sextic[Fq]) -> Sextic[Fq]:
    aa, bb, cc = product(f.a, g.a), product(f.b, g.b), product(f.c, g.c)
    ab, ac, bc = product(f.a + f.b, g.a + g.b), product(f.a + f.c, g.a + g.c), product(f.b + f.c, g.b + g.c)
    common = aa - cc.times_s()
    return Sextic(common + (bc - bb).times_s(), (ab - bb) - common, (ac - aa) + (bb - cc))


@in_place
def multiply(f: Sextic[Fq], g: Sextic[Fq]) -> Sextic[Fq]:
    return _karatsuba(f, g)


@routine
def _multiply_conjugate(f: Sextic[Fq], g: Sextic[Fq]) -> Sextic[Fq]:
    return _karatsuba(f, g.conjugate())


def multiply_conjugate(f: Sextic[Fq], g: Sextic[Fq]) -> Sextic[Fq]:
    """f times the conjugate of g, without a copy of g: by a routine of its own, or by conjugating f twice."""
    if is_compact(f):
        return once(Sextic.conjugate, multiply(once(Sextic.conjugate, f), g))
    return _multiply_conjugate(f, g)
