"""Points of G1 and G2, and their pairings."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self, cast

from amaranth_pairing.curves import Curve

from ..groups.group_law import Point
from ..groups.point_group import GroupPoint, PointGroup
from ..language.blame import formula_error
from ..language.chains import recode
from ..language.coordinates import TowerElement, all_zero, constant_like, elements_in, kept_or_one, pick
from ..language.field import Element, Flag
from ..language.routines import is_compact, repeat
from ..pairings import final_exponentiation as exponentiation
from ..pairings.lines import CurvePoint, TwistPoint
from ..pairings.miller import KeptPair, joint_miller_state, miller
from ..towers.fp2 import TwistField
from .values import GT, Fpk, Member, Scalar, field_of


@dataclass(frozen=True, eq=False)
class GroupMember(Member):
    """A point: `P + Q`, `P - Q`, `-P` and `k * P`. The scalar is a `Scalar`, an element or an integer."""

    number: ClassVar[int]
    point: GroupPoint  # on the curve of `PointGroup.law`

    @classmethod
    def constant(cls, curve: Curve, numbers: Sequence[int] | None, like: object) -> Self:
        """A fixed point, such as `curve.g1`, or infinity for None. It is checked while compiling.

        `like` is any value of the program, such as an operand.
        """
        field, group = field_of(like, curve), PointGroup(curve, cls.number)
        if numbers not in curve.group(cls.number):
            raise formula_error(f"this constant is no point of {cls.__name__} of {curve.name}")
        x, y = group.coordinates([field.constant(n) for n in numbers or [0] * 2 * group.size])
        return cls.unchecked(curve, x, y, field.constant(int(numbers is None)).is_zero())

    @classmethod
    def from_affine(cls, curve: Curve, x: TowerElement, y: TowerElement) -> tuple[Self, Flag]:
        """The point (x, y), and whether it is on the curve and in the group. If not, it means nothing."""
        field, group = field_of((x, y), curve), PointGroup(curve, cls.number)
        if any(len(elements_in(coordinate)) != group.size for coordinate in (x, y)):
            raise formula_error(f"the coordinates of {cls.__name__} have {group.size} elements each")
        is_member = group.equation.contains(x, y) & group.in_subgroup(x, y)
        return cls.unchecked(curve, x, y, field.constant(0).is_zero()), is_member

    @classmethod
    def unchecked(cls, curve: Curve, x: TowerElement, y: TowerElement, finite: Flag) -> Self:
        """The point (x, y), which the caller knows to be a member; or infinity, if `finite` is clear.

        :meta private:
        """
        x, y, z = pick([finite], [(x, y, constant_like(x, 1))])
        point = PointGroup(curve, cls.number).mapped(Point(x, kept_or_one(y, finite), z), 1)
        return cls(curve, point)._with_affine(x, y, ~finite)

    def affine(self) -> tuple[TowerElement, TowerElement, Flag]:
        """x, y, and the flag for infinity, at which both are 0.

        A computed point costs an inversion, here and when it is paired or returned. An operand, a constant
        or the negative of one costs none, unless it has passed through a routine, a loop or `select`.
        """
        return self._affine

    @functools.cached_property
    def _affine(self) -> tuple[TowerElement, TowerElement, Flag]:
        return *self._group.mapped(self.point, -1).affine(), self.is_infinity()

    def _with_affine(self, x: TowerElement, y: TowerElement, infinite: Flag) -> Self:
        # This is no field of the dataclass, so that every point has the same shape as the state of a loop.
        vars(self)["_affine"] = x, y, infinite
        return self

    @property
    def _group(self) -> PointGroup:
        return PointGroup(self.curve, self.number)

    def __add__(self, other: Self) -> Self:
        return replace(self, point=self._group.subgroup_law.add(self.point, self._peer(other).point))

    def __radd__(self, other: int) -> Self:
        """`sum` starts from 0."""
        return self if isinstance(other, int) and other == 0 else self._peer(other) + self

    def __neg__(self) -> Self:
        negative = replace(self, point=-self.point)
        if "_affine" not in vars(self):
            return negative
        x, y, infinite = self._affine
        return negative._with_affine(x, -y, infinite)

    def __sub__(self, other: Self) -> Self:
        return self + -self._peer(other)

    def __mul__(self, scalar: Scalar | Element | int) -> Self:
        if not isinstance(scalar, int):
            return replace(self, point=self._group.multiply(self.point, self._secret(scalar)))
        if (scalar := self._public(scalar)) == 0:
            return self.constant(self.curve, None, self)
        law, signed = self._group.subgroup_law, {1: self.point, -1: -self.point}
        first, steps, last_shift = recode(scalar)
        total = signed[first]
        for shift, digit in steps:
            total = law.add(repeat(shift, law.double, total), signed[digit])
        return replace(self, point=repeat(last_shift, law.double, total))

    __rmul__ = __mul__

    def is_infinity(self) -> Flag:
        """Whether it is the point at infinity."""
        return self.point.is_infinity()

    def equals(self, other: Self) -> Flag:
        """Whether the two are the same point."""
        p, q = self.point, self._peer(other).point
        return all_zero([p.x * q.z - q.x * p.z, p.y * q.z - q.y * p.z])


class G1(GroupMember):
    """A point of G1 in a program. Its coordinates are elements.

    It has `P + Q`, `P - Q`, `-P`, `k * P` and `sum(points)`, for all points, infinity included. `k` is a
    `Scalar` or an `Element`, in constant time, or a Python integer, which is public and costs only its own
    bits. Get a point as an operand, or from `constant` or `from_affine`.
    """

    number = 1


class G2(GroupMember):
    """A point of G2 in a program. Its coordinates are in `Fp2`, or in `Fp4` on BLS24.

    It has `P + Q`, `P - Q`, `-P`, `k * P` and `sum(points)`, for all points, infinity included. `k` is a
    `Scalar` or an `Element`, in constant time, or a Python integer, which is public and costs only its own
    bits. Get a point as an operand, or from `constant` or `from_affine`.
    """

    number = 2


def _kept_pair(P: G1, Q: G2) -> KeptPair:
    if not (isinstance(P, G1) and isinstance(Q, G2)):
        raise formula_error(f"a pairing takes G1 and then G2, not {type(P).__name__} and {type(Q).__name__}")
    if P.curve != Q.curve:
        raise formula_error(f"values of {P.curve.name} and of {Q.curve.name} are mixed")
    (px, py, p_infinite), (qx, qy, q_infinite) = P.affine(), Q.affine()
    p, q = (
        CurvePoint(cast(Element, px), cast(Element, py)),
        TwistPoint(cast(TwistField, qx), cast(TwistField, qy)),
    )
    return p, q, ~p_infinite & ~q_infinite


def miller_loop(P: G1, Q: G2) -> Fpk:
    """A value whose final exponentiation is e(P, Q). It is fixed only up to what that power removes."""
    value, _ = miller(_kept_pair(P, Q), P.curve)
    return Fpk(P.curve, value)


def final_exponentiation(f: Fpk) -> GT:
    """f^((p^k - 1)/r), for any f but 0. It turns a product of `miller_loop` values into that of pairings."""
    if not isinstance(f, Fpk):
        raise formula_error(
            f"the final exponentiation takes an Fpk, as miller_loop gives, not {type(f).__name__}"
        )
    return GT(f.curve, exponentiation.final_exponentiation(f.value, f.curve))


def pair(P: G1, Q: G2) -> GT:
    """The exact optimal ate pairing. It is 1 if either point is at infinity."""
    return final_exponentiation(miller_loop(P, Q))


def pairing_product(pairs: Iterable[tuple[G1, G2]]) -> GT:
    """The product of e(P, Q) over the pairs, with one final exponentiation."""
    rest, loops = list(pairs), []
    if not rest or not all(isinstance(item, Sequence) and len(item) == 2 for item in rest):
        raise formula_error("pairing_product takes a list of one or more pairs (P, Q)")
    # Two loops share their squarings, where there is room for the microcode of that.
    while len(rest) > 1 and not is_compact(rest):
        (P, Q), (R, S), *rest = rest
        value, _ = joint_miller_state((_kept_pair(P, Q), _kept_pair(P._peer(R), S)), P.curve)
        loops.append(Fpk(P.curve, value))
    loops += (miller_loop(P, Q) for P, Q in rest)
    return final_exponentiation(functools.reduce(operator.mul, loops))
