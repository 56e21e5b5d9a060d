"""The field between Fq and pairing values: Fq[s]/(s^2 - xi), with s = w^3 under a sextic twist, or w^2."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from ..language.routines import shared_to_fit
from .fp2 import Fq


@dataclass(frozen=True, eq=False)
class Quadratic(Generic[Fq]):
    """c0 + c1*s."""

    c0: Fq
    c1: Fq

    def __add__(self, other: Quadratic[Fq]) -> Quadratic[Fq]:
        return Quadratic(self.c0 + other.c0, self.c1 + other.c1)

    def __sub__(self, other: Quadratic[Fq]) -> Quadratic[Fq]:
        return Quadratic(self.c0 - other.c0, self.c1 - other.c1)

    def __mul__(self, other: Quadratic[Fq]) -> Quadratic[Fq]:
        low, high = self.c0 * other.c0, self.c1 * other.c1
        of_sums = (self.c0 + self.c1) * (other.c0 + other.c1)
        return Quadratic(low + high.times_xi(), of_sums - (low + high))

    def scaled(self, factor: Fq | int) -> Quadratic[Fq]:
        return Quadratic(self.c0 * factor, self.c1 * factor)

    def square(self) -> Quadratic[Fq]:
        return self.square_by(lambda half: half.square())

    def square_by(self, square: Callable[[Fq], Fq]) -> Quadratic[Fq]:
        """From three calls of `square`. A factor that it leaves on its result stays on this one."""
        low, high = square(self.c0), square(self.c1)
        return Quadratic(low + high.times_xi(), square(self.c0 + self.c1) - (low + high))

    def times_s(self) -> Quadratic[Fq]:
        return Quadratic(self.c1.times_xi(), self.c0)

    def conjugate(self) -> Quadratic[Fq]:
        return Quadratic(self.c0, -self.c1)

    def norm(self) -> Fq:
        return self.c0.square() - self.c1.square().times_xi()

    def inverse(self) -> Quadratic[Fq]:
        """The inverse, or 0 for 0."""
        return self.conjugate().scaled(self.norm().inverse())


# For the formulas that take most of a pairing's microcode, and most of its time.
product, squared = shared_to_fit(Quadratic.__mul__), shared_to_fit(Quadratic.square)
