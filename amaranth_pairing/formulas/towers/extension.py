"""The operators that every extension field of the tower has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Self, cast

from amaranth_pairing.curves.tower import TwistTower

from ..language.blame import formula_error
from ..language.coordinates import all_zero, constant_like, elements_in, shaped_like
from ..language.field import Element, Flag, Opaque, require_exponent


class Extension(Opaque, ABC):
    """A dataclass of elements, the constant coefficient first. Elements of Fp and integers mix with it."""

    @property
    @abstractmethod
    def _tower(self) -> TwistTower: ...

    @abstractmethod
    def __add__(self, other: Extension | Element | int) -> Self: ...

    @abstractmethod
    def __mul__(self, other: Extension | Element | int) -> Self: ...

    @abstractmethod
    def square(self) -> Self:
        """This element times itself."""

    @abstractmethod
    def inverse(self) -> Self:
        """The inverse, or 0 for 0."""

    def __neg__(self) -> Self:
        return self * -1

    def __radd__(self, other: Element | int) -> Self:
        return self + other

    def __rsub__(self, other: Element | int) -> Self:
        return -self + other

    def __rmul__(self, other: Element | int) -> Self:
        return self * other

    def __pow__(self, exponent: int) -> Self:
        if require_exponent(exponent) <= 0:
            return self.inverse() ** -exponent if exponent else self.from_int(1)
        result = self
        for bit in f"{exponent:b}"[1:]:
            result = result.square() * self if bit == "1" else result.square()
        return result

    def from_int(self, value: int) -> Self:
        """An integer, in the same field as this element."""
        return constant_like(self, value)

    def is_zero(self) -> Flag:
        """Whether every coefficient is 0."""
        return all_zero(self)

    def _operand(self, other: object) -> Self:
        """The other operand of an operator, as an element of this field."""
        if isinstance(other, Element | int):
            zero, *zeros = elements_in(self.from_int(0))
            return shaped_like(self, [zero + other, *zeros])
        name = type(self).__name__
        if type(other) is not type(self):
            raise formula_error(
                f"{name} mixes with {name}, elements and integers, not {type(other).__name__}"
            )
        other = cast(Self, other)
        if other._tower is not self._tower and other._tower != self._tower:
            raise formula_error(f"two elements of {name} belong to the towers of different curves")
        return other
