"""What a protocol computes with, beside points: scalars, the field of pairing values, and GT in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.tower import TwistTower

from ..groups import gt
from ..groups.scalars import Limb, SecretScalar
from ..language.blame import formula_error
from ..language.coordinates import constant_like, elements_in, shaped_like
from ..language.field import Element, Field, Flag, IntegerField, Opaque
from ..language.routines import values_of
from ..towers import cyclotomic, quartic
from ..towers.extension import Extension
from ..towers.quartic import Quartic
from ..towers.target import Target, elements_of, multiply, pairing_value


def field_of(like: object, curve: Curve) -> Field:
    """The field in which a constant of `curve` can stand beside the value `like`."""
    if not isinstance(curve, Curve):
        raise formula_error(f"a Curve, such as get_curve gives, is needed here, not {type(curve).__name__}")
    some = next(values_of(like), None)
    if some is None:
        raise formula_error(
            f"like must be a value of the program, such as an operand, not {type(like).__name__}"
        )
    if some.field.modulus != curve.p:
        raise formula_error(f"the program's modulus is not the prime of {curve.name}")
    return some.field


@dataclass(frozen=True, eq=False)
class Scalar(Opaque):
    """An operand from 0 to r - 1, which is always secret.

    `k * P` multiplies a point by it and `a ** k` raises a member of `GT` to it, in constant time. It has no
    other operators, since a core has no arithmetic modulo r. It cannot be a result.
    """

    limbs: tuple[Limb, ...]


@dataclass(frozen=True, eq=False)
class Member(Opaque):
    """What the members of G1, G2 and GT share."""

    curve: Curve

    def _peer(self, other: object) -> Self:
        if type(other) is not type(self):
            raise formula_error(
                f"a member of {type(self).__name__} is needed here, not {type(other).__name__}"
            )
        other = cast(Self, other)
        if other.curve != self.curve:
            raise formula_error(f"values of {self.curve.name} and of {other.curve.name} are mixed")
        return other

    def _public(self, scalar: int) -> int:
        """The residue modulo r that is nearest to 0."""
        return (scalar + self.curve.r // 2) % self.curve.r - self.curve.r // 2

    def _secret(self, scalar: Scalar | Element) -> SecretScalar:
        if not isinstance(scalar, Scalar | Element):
            raise formula_error(
                f"a Scalar, an element or an integer is needed here, not {type(scalar).__name__}"
            )
        return scalar.limbs if isinstance(scalar, Scalar) else scalar


@dataclass(frozen=True, eq=False)
class Fpk(Extension):
    """An element of the field that pairing values lie in: Fp12, or Fp24 on BLS24 and Fp8 on GMT8.

    It has `+`, `-` and `*` with its own kind, elements and integers; unary `-`; and `**` with a Python
    integer. Get one as an operand, or from `from_coefficients`, `miller_loop` or `GT.to_fpk`.
    """

    curve: Curve
    value: Target

    @classmethod
    def from_coefficients(cls, curve: Curve, coefficients: Sequence[Element]) -> Fpk:
        """From k elements, in the order of a pairing's result."""
        field_of(coefficients, curve)
        if len(coefficients) != curve.embedding_degree:
            raise formula_error(f"Fpk takes {curve.embedding_degree} coefficients, not {len(coefficients)}")
        return cls(curve, pairing_value(coefficients, curve))

    def coefficients(self) -> list[Element]:
        """Its k elements, in the order of a pairing's result."""
        return elements_of(self.value)

    @property
    def _tower(self) -> TwistTower:
        return self.curve.tower

    def __add__(self, other: Extension | Element | int) -> Fpk:
        pairs = zip(elements_in(self), elements_in(self._operand(other)), strict=True)
        return shaped_like(self, (a + b for a, b in pairs))

    def __sub__(self, other: Extension | Element | int) -> Fpk:
        return self + -self._operand(other)

    def __mul__(self, other: Extension | Element | int) -> Fpk:
        if isinstance(other, Element | int):
            return shaped_like(self, (a * other for a in elements_in(self)))
        return replace(self, value=multiply(self.value, self._operand(other).value))

    def square(self) -> Fpk:
        return self * self

    def inverse(self) -> Fpk:
        return replace(self, value=self.value.inverse())

    def frobenius(self, power: int) -> Fpk:
        """This element to the power p^power."""
        return replace(self, value=self.value.frobenius(power % self.curve.embedding_degree))


@dataclass(frozen=True, eq=False)
class GT(Member):
    """A pairing value in a program.

    It has `a * b`, `a / b` and `a ** k`. `k` is a `Scalar` or an `Element`, in constant time, or a Python
    integer, which is public and costs only its own bits. Get a value as an operand, or from `pair`,
    `pairing_product`, `constant` or `from_fpk`.
    """

    value: Target

    @classmethod
    def constant(cls, curve: Curve, numbers: Sequence[int] | None, like: object) -> GT:
        """A fixed value, such as `pairing` gives, or 1 for None. It is checked while compiling.

        `like` is any value of the program, such as an operand.
        """
        field = field_of(like, curve)
        numbers = (1,) + (0,) * (curve.embedding_degree - 1) if numbers is None else numbers
        known = Fpk.from_coefficients(curve, list(map(IntegerField(curve.p).constant, numbers)))
        if not all(0 <= number < curve.p for number in numbers) or not int(cls.from_fpk(known)[1]):
            raise formula_error(f"this constant is outside GT of {curve.name}")
        return cls(curve, pairing_value(list(map(field.constant, numbers)), curve))

    @classmethod
    def from_fpk(cls, f: Fpk) -> tuple[GT, Flag]:
        """f as a member of GT, and whether it is one. If not, the first means nothing."""
        return cls(f.curve, f.value), gt.in_gt(f.value, f.curve)

    def to_fpk(self) -> Fpk:
        """The same value, as an element of its field."""
        return Fpk(self.curve, self.value)

    def __mul__(self, other: GT) -> GT:
        return replace(self, value=multiply(self.value, self._peer(other).value))

    def __truediv__(self, other: GT) -> GT:
        return self * self._peer(other).inverse()

    def __pow__(self, exponent: Scalar | Element | int) -> GT:
        f = self.value
        if not isinstance(exponent, int):
            return replace(self, value=gt.secret_power(f, self._secret(exponent), self.curve))
        if (exponent := self._public(exponent)) == 0:
            return constant_like(self, 1)
        power = quartic.power(f, exponent) if isinstance(f, Quartic) else cyclotomic.power(f, exponent)
        return replace(self, value=power)

    def inverse(self) -> GT:
        """The inverse. In GT that is the conjugate, which costs no inversion."""
        return replace(self, value=self.value.conjugate())

    def equals(self, other: GT) -> Flag:
        """Whether the two are the same value."""
        return gt.equal(self.value, self._peer(other).value)

    def is_one(self) -> Flag:
        """Whether it is 1, the identity of GT."""
        return self.equals(constant_like(self, 1))
