"""Compressed points as operands: x, whether y is the larger root, and whether the point is infinity."""

from collections.abc import Mapping
from typing import Generic, NamedTuple, cast

from amaranth_pairing.curves import Curve

from ..groups.group_law import Weierstrass
from ..groups.point_group import PointGroup
from ..groups.signs import larger_or_smaller
from ..groups.subgroups import all_in_subgroup
from ..language.coordinates import F, TowerElement, elements_in
from ..language.field import Element, Flag, Word
from ..language.program import EntryPoint, Outcome
from ..language.routines import is_compact, shared
from ..pairings.lines import CurvePoint
from ..towers.joint_roots import LANES, inverse_roots
from .operands import numbered, read
from .validation import first_failure

Words = Mapping[str, Word]


class Compressed(NamedTuple, Generic[F]):
    x: F
    y_squared: F
    larger: Flag
    finite: Flag
    readable: Flag


class Decompressed(NamedTuple, Generic[F]):
    x: F
    y: F
    finite: Flag
    readable: Flag
    on_curve: Flag

    def faults(self, in_subgroup: Flag) -> list[Flag]:
        """Those of `compressed_faults`."""
        return first_failure([self.readable, self.on_curve, in_subgroup], self.finite)


def compressed_names(point: str, group: int) -> tuple[str, ...]:
    x = ("x",) if group == 1 else ("x0", "x1")
    return tuple(f"{point}.{part}" for part in (*x, "larger", "infinity"))


def compressed_faults(point: str, group: int) -> tuple[str, ...]:
    return (
        f"{point} has a coordinate that is not below p",
        f"{point} is not on the curve: no point has this x",
        f"{point} is outside G{group}",
    )


def _compressed(x: F, equation: Weierstrass, larger: Word, finite: Flag, readable: Flag) -> Compressed[F]:
    return Compressed(x, equation.y_squared(x), ~larger.is_zero(), finite, readable)


def read_compressed(words: Words, point: str, group: PointGroup) -> Compressed[TowerElement]:
    *x_names, larger, infinity = compressed_names(point, group.number)
    elements, readable = read(words, x_names)
    (x,) = group.coordinates(elements)
    return _compressed(x, group.equation, words[larger], words[infinity].is_zero(), readable)


@shared
def decompressed(point: Compressed[F], root: tuple[F, Flag]) -> Decompressed[F]:
    """With the inverse root of its `y_squared`."""
    inverse_root, is_square = root
    y = larger_or_smaller(point.y_squared * inverse_root, point.larger)
    return Decompressed(point.x, y, point.finite, point.readable, is_square)


def on_g1(point: Decompressed[TowerElement]) -> CurvePoint:
    return CurvePoint(cast(Element, point.x), cast(Element, point.y))


def decompress_in_g1(
    given: list[Compressed[TowerElement]], curve: Curve
) -> tuple[list[Decompressed[TowerElement]], list[Flag]]:
    """Up to `LANES` points side by side, and the faults of each in turn."""
    points = list(map(decompressed, given, inverse_roots([point.y_squared for point in given])))
    together = [(on_g1(point),) for point in points] if is_compact(given) else [tuple(map(on_g1, points))]
    in_g1 = [flag for some in together for flag in all_in_subgroup(some, curve)]
    return points, [fault for point, flag in zip(points, in_g1, strict=True) for fault in point.faults(flag)]


def keys_entry_point(curve: Curve) -> EntryPoint:
    """The y of `LANES` finite points of G1, each validated. `f{n}` is an x, and `g{n}` says "larger"."""
    xs, signs, equation = numbered("f", LANES), numbered("g", LANES), PointGroup(curve, 1).equation

    def body(words: Words) -> Outcome:
        finite = words[xs[0]].field.constant(0).is_zero()
        given = [
            _compressed(
                cast(TowerElement, words[x].element()), equation, words[sign], finite, words[x].in_range()
            )
            for x, sign in zip(xs, signs, strict=True)
        ]
        points, faults = decompress_in_g1(given, curve)
        return Outcome(elements_in([point.y for point in points]), faults)

    faults = tuple(fault for x in xs for fault in compressed_faults(x, 1))
    return EntryPoint("g1-keys", xs + signs, numbered("e", LANES), faults, body, curve=curve)
