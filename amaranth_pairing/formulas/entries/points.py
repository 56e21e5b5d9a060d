"""The entry points of G1 and G2.

Sums and multiples pass through the host in projective form, (x, y, z), so that a long sum costs only one
inversion. An affine point enters as (x, y, 1) once it has been checked, and infinity as (0, 1, 0).
"""

import functools
from collections.abc import Mapping, Sequence

from amaranth_pairing.curves import Curve

from ..groups.group_law import Point
from ..groups.point_group import GroupPoint, PointGroup
from ..groups.signs import larger_or_smaller
from ..language.coordinates import TowerElement, all_zero, elements_in
from ..language.field import Flag, Word
from ..language.program import EntryPoint, Outcome
from ..towers.roots import square_root
from .operands import numbered, read, read_scalar, scalar_fault, scalar_names
from .validation import GROUP_FAULTS, RANGE_FAULTS, first_failure

Words = Mapping[str, Word]

_RANGE_FAULT = "a projective point has a coordinate that is not below p"
_NO_POINT_FAULT = "the result is no point, so a trusted point is outside its group"


class _Bodies(PointGroup):
    @property
    def affine_names(self) -> tuple[str, ...]:
        return tuple(f"{self.letter}.{name}" for name in self.curve.coordinates(self.letter))

    def _coordinates(self, words: Words, names: Sequence[str]) -> tuple[Sequence[TowerElement], Flag]:
        elements, readable = read(words, names)
        return self.coordinates(elements), readable

    def _projective(self, words: Words, letter: str) -> tuple[GroupPoint, Flag]:
        coordinates, readable = self._coordinates(words, numbered(letter, 3 * self.size))
        return Point(*coordinates), readable

    def check(self, words: Words, *, subgroup: bool) -> Outcome:
        (x, y), readable = self._coordinates(words, self.affine_names)
        passed = [readable, self.equation.contains(x, y)]
        if subgroup:
            passed.append(self.in_subgroup(x, y))
        return Outcome([], first_failure(passed, words[f"{self.letter}.infinity"].is_zero()))

    def add(self, words: Words) -> Outcome:
        (f, f_readable), (g, g_readable) = (self._projective(words, letter) for letter in "fg")
        total = self.law.add(self.mapped(f, 1), self.mapped(g, 1))
        return Outcome(elements_in(self.mapped(total, -1)), [~(f_readable & g_readable)])

    def multiple(self, words: Words) -> Outcome:
        (f, readable), (limbs, fits) = self._projective(words, "f"), read_scalar(words, self.curve)
        product = self.multiply(self.mapped(f, 1), limbs)
        return Outcome(elements_in(self.mapped(product, -1)), [~readable, ~fits])

    def affine(self, words: Words) -> Outcome:
        f, readable = self._projective(words, "f")
        at_infinity = f.is_infinity()
        values = [*elements_in(f.affine()), at_infinity.field.constant(1).masked(at_infinity)]
        return Outcome(values, [~readable, readable & at_infinity & all_zero(f.y)])

    def decompress(self, words: Words) -> Outcome:
        (x,), readable = self._coordinates(words, self.affine_names[: self.size])
        y, exists = square_root(self.equation.y_squared(x))
        y = larger_or_smaller(y, ~words["larger"].is_zero())
        return Outcome(elements_in(y), [~readable, readable & ~exists])


def point_entry_points(curve: Curve, number: int) -> tuple[EntryPoint, ...]:
    """The entry points of G1 or G2; see `group_entry_points`."""
    group = _Bodies(curve, number)
    name, letter, size = f"g{number}", group.letter, group.size
    point, x = (*group.affine_names, f"{letter}.infinity"), group.affine_names[:size]
    f, g, projective = (numbered(prefix, 3 * size) for prefix in "fge")
    too_large, off_curve, outside = (RANGE_FAULTS + GROUP_FAULTS)[number - 1 :: 2]
    check, on_curve = (functools.partial(group.check, subgroup=subgroup) for subgroup in (True, False))
    return (
        EntryPoint(f"{name}-check", point, (), (too_large, off_curve, outside), check),
        EntryPoint(f"{name}-on-curve", point, (), (too_large, off_curve), on_curve),
        EntryPoint(f"{name}-add", f + g, projective, (_RANGE_FAULT,), group.add),
        EntryPoint(
            f"{name}-multiply",
            f + scalar_names(curve),
            projective,
            (_RANGE_FAULT, scalar_fault(curve)),
            group.multiple,
            secrets=scalar_names(curve),
        ),
        EntryPoint(
            f"{name}-affine", f, numbered("e", 2 * size + 1), (_RANGE_FAULT, _NO_POINT_FAULT), group.affine
        ),
        EntryPoint(
            f"{name}-decompress",
            (*x, "larger"),
            numbered("e", size),
            (too_large, f"{off_curve}: no point has this x"),
            group.decompress,
        ),
    )
