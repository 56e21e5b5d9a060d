"""The operands that the entry points of G1, G2 and GT have in common. Equal names share a slot."""

from collections.abc import Mapping, Sequence

from amaranth_pairing.curves import Curve

from ..groups.group_law import Point
from ..groups.scalars import Limb, limb_widths
from ..language.coordinates import F, elements_in, select
from ..language.field import Element, Field, Flag, Word
from ..pairings.lines import CurvePoint, TwistPoint
from ..towers.target import twist_elements
from .validation import in_range

# The result of a verification: 1 if it holds, and else 0.
VALID = "valid"
# Ethereum's scalars have this many bits, whatever r is.
_MIN_SCALAR_BITS = 256


def numbered(letter: str, count: int) -> tuple[str, ...]:
    return tuple(f"{letter}{n}" for n in range(count))


def read(words: Mapping[str, Word], names: Sequence[str]) -> tuple[list[Element], Flag]:
    """These operands as elements, and whether all are below p."""
    chosen = [words[name] for name in names]
    return [word.element() for word in chosen], in_range(chosen)


def constant_g1(field: Field, point: Sequence[int], sign: int = 1) -> CurvePoint:
    return CurvePoint(field.constant(point[0]), field.constant(sign * point[1]))


def constant_g2(field: Field, point: Sequence[int], curve: Curve, sign: int = 1) -> TwistPoint:
    x, y = twist_elements([field.constant(number) for number in point], curve)
    return TwistPoint(x, y * sign)


def projective_g1(point: CurvePoint, finite: Flag) -> Point[Element]:
    given = Point.from_affine(point.x, point.y)
    return select(finite, given, given.infinity())


def affine_g1(point: Point[F]) -> tuple[CurvePoint, Flag]:
    """The point, and whether it is finite."""
    return CurvePoint(*elements_in(point.affine())), ~point.is_infinity()


def _scalar_bits(curve: Curve) -> int:
    return max(curve.r.bit_length(), _MIN_SCALAR_BITS)


def _limb_widths(curve: Curve) -> list[int]:
    return limb_widths(_scalar_bits(curve), curve.p)


def scalar_names(curve: Curve) -> tuple[str, ...]:
    return numbered("k", len(_limb_widths(curve)))


def scalar_fault(curve: Curve) -> str:
    return f"the scalar has more than {_scalar_bits(curve)} bits"


def read_scalar(words: Mapping[str, Word], curve: Curve) -> tuple[list[Limb], Flag]:
    """The limbs, and whether each is within its width."""
    values, fits = read(words, scalar_names(curve))
    limbs = [Limb(*limb) for limb in zip(values, _limb_widths(curve), strict=True)]
    for value, bits in limbs:
        fits &= value.below(1 << bits)
    return limbs, fits
