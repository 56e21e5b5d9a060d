"""Fp2, and what the rest of the tower asks of the field that a twist is defined over."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

from amaranth_pairing.curves.tower import Flat, Tower, TwistTower

from ..language.blame import formula_error
from ..language.coordinates import TowerElement
from ..language.field import Element
from .extension import Extension


class TwistField(TowerElement, Protocol):
    """An element of Fq, where the pairing's values lie in Fq[w]/(w^d - xi)."""

    @property
    def tower(self) -> TwistTower: ...
    def from_int(self, value: int, /) -> Self: ...
    def times_xi(self) -> Self: ...
    def frobenius(self, power: int, /) -> Self: ...


Fq = TypeVar("Fq", bound=TwistField)


@dataclass(frozen=True, eq=False)
class Fp2(Extension):
    """An element c0 + c1*i of the quadratic extension field.

    It has `+`, `-` and `*` with its own kind, elements and integers; unary `-`; and `**` with a Python
    integer.

    Parameters
    ----------
    c0, c1 : Element
        The real and the imaginary half.
    tower
        `curve.tower`, or on BLS24 `curve.tower.base`.
    """

    c0: Element
    c1: Element
    tower: Tower

    def __post_init__(self) -> None:
        if not (isinstance(self.c0, Element) and isinstance(self.c1, Element)):
            raise formula_error("Fp2 takes two elements; x.field.constant(n) makes one of an integer")
        if not isinstance(self.tower, Tower) or self.tower.p != self.c0.field.modulus:
            raise formula_error("Fp2 takes curve.tower (on BLS24, curve.tower.base) of the program's curve")

    @property
    def _tower(self) -> Tower:
        return self.tower

    def __add__(self, other: Extension | Element | int) -> Fp2:
        other = self._operand(other)
        return Fp2(self.c0 + other.c0, self.c1 + other.c1, self.tower)

    def __sub__(self, other: Extension | Element | int) -> Fp2:
        other = self._operand(other)
        return Fp2(self.c0 - other.c0, self.c1 - other.c1, self.tower)

    def __mul__(self, other: Extension | Element | int) -> Fp2:
        if isinstance(other, Element | int):
            return Fp2(self.c0 * other, self.c1 * other, self.tower)
        other = self._operand(other)
        low, high = self.c0 * other.c0, self.c1 * other.c1
        return self._karatsuba(low, high, (self.c0 + self.c1) * (other.c0 + other.c1))

    def _karatsuba(self, low: Element, high: Element, of_sums: Element) -> Fp2:
        # The product of the sums starts last, so it is added last.
        return Fp2(low + high * self.tower.i2, of_sums - (low + high), self.tower)

    def square(self) -> Fp2:
        i2, cross = self.tower.i2, self.c0 * self.c1
        real = (self.c0 + self.c1) * (self.c0 + self.c1 * i2)
        return Fp2(real if i2 == -1 else real - cross * (i2 + 1), cross * 2, self.tower)

    def norm(self) -> Element:
        """The product with its conjugate, which lies in Fp."""
        return self.c0.square() + self.c1.square() * -self.tower.i2

    def inverse(self) -> Fp2:
        return self.frobenius(1) * self.norm().inverse()

    def times_constant(self, constant: Flat) -> Fp2:
        """The product with a constant, in as few Fp products as its form allows.

        :meta private:
        """
        tower, c0, c1 = self.tower, self.c0, self.c1
        k0, k1 = (tower.signed(half) for half in constant)
        if k1 == 0:
            return self * k0
        if k0 == 0:
            return Fp2(c1 * (k1 * tower.i2), c0 * k1, tower)
        common = math.gcd(k0, k1)
        if common > 1 and tower.is_small(reduced := (k0 // common, k1 // common)):
            return self.times_constant(reduced) * common
        if tower.is_small(constant):
            return Fp2(c0 * k0 + c1 * (k1 * tower.i2), c1 * k0 + c0 * k1, tower)
        return self._karatsuba(c0 * k0, c1 * k1, (c0 + c1) * (k0 + k1))

    def times_xi(self) -> Fp2:
        """The product with the tower's xi.

        :meta private:
        """
        return self.times_constant(self.tower.xi)

    def frobenius(self, power: int) -> Fp2:
        """This element to the power p^power."""
        return Fp2(self.c0, -self.c1, self.tower) if power % 2 else self
