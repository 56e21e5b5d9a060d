"""Fp4, the field that the twist of a BLS24 curve is defined over."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth_pairing.curves.tower import Flat, Fp4Tower

from ..language.blame import formula_error
from ..language.field import Element, Flag
from .extension import Extension
from .fp2 import Fp2
from .quadratic import Quadratic


@dataclass(frozen=True, eq=False)
class Fp4(Extension):
    """An element of Fp2[v], the field of the twist of a BLS24 curve. Make one with `from_elements`.

    It has `+`, `-` and `*` with its own kind, elements and integers; unary `-`; and `**` with a Python
    integer.
    """

    # halves.c0 + halves.c1*v. The halves belong to the base tower, whose xi is v^2.
    halves: Quadratic[Fp2]
    tower: Fp4Tower

    @classmethod
    def from_elements(cls, c: Sequence[Element], tower: Fp4Tower) -> Fp4:
        """c[0] + c[1]*i + (c[2] + c[3]*i)*v. `tower` is `curve.tower`."""
        if len(c) != 4 or not isinstance(tower, Fp4Tower):
            raise formula_error("Fp4 takes four elements, and curve.tower of a BLS24 curve")
        return cls(Quadratic(Fp2(c[0], c[1], tower.base), Fp2(c[2], c[3], tower.base)), tower)

    @property
    def _tower(self) -> Fp4Tower:
        return self.tower

    def _of(self, c0: Fp2, c1: Fp2) -> Fp4:
        return Fp4(Quadratic(c0, c1), self.tower)

    def __add__(self, other: Extension | Element | int) -> Fp4:
        return Fp4(self.halves + self._operand(other).halves, self.tower)

    def __sub__(self, other: Extension | Element | int) -> Fp4:
        return Fp4(self.halves - self._operand(other).halves, self.tower)

    def __mul__(self, other: Extension | Element | int) -> Fp4:
        if isinstance(other, Element | int):
            return self._of(self.halves.c0 * other, self.halves.c1 * other)
        return Fp4(self.halves * self._operand(other).halves, self.tower)

    def square(self) -> Fp4:
        return Fp4(self.halves.square(), self.tower)

    def inverse(self) -> Fp4:
        return Fp4(self.halves.inverse(), self.tower)

    def times_constant(self, constant: Flat) -> Fp4:
        """Schoolbook: one half of each constant that a pairing uses is 0, and its terms fold away.

        :meta private:
        """
        base, c0, c1, k0, k1 = self.tower.base, self.halves.c0, self.halves.c1, constant[:2], constant[2:]
        return self._of(
            c0.times_constant(k0) + c1.times_constant(base.mul(k1, base.xi)),
            c0.times_constant(k1) + c1.times_constant(k0),
        )

    def times_xi(self) -> Fp4:
        """The product with v.

        :meta private:
        """
        return Fp4(self.halves.times_s(), self.tower)

    def frobenius(self, power: int) -> Fp4:
        """This element to the power p^power."""
        c0, c1 = self.halves.c0.frobenius(power), self.halves.c1.frobenius(power)
        return self._of(c0, c1.times_constant(self.tower.v_frobenius(power)))

    def is_zero(self) -> Flag:
        return self.halves.c0.is_zero() & self.halves.c1.is_zero()
