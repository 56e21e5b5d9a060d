"""A pair of points as the host wrote it, and the reasons for which it is refused."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from amaranth_pairing.curves import Curve

from ..groups.subgroups import all_in_subgroup, in_g2, in_subgroup
from ..language.coordinates import F, all_set, constant_like
from ..language.field import Flag, Word
from ..language.routines import routine, shared
from ..pairings.lines import Affine, CurvePoint, TwistPoint
from ..pairings.weighted import Running
from ..towers.fp2 import TwistField
from ..towers.target import twist_elements

RANGE_FAULTS = ("P has a coordinate that is not below p", "Q has a coordinate that is not below p")
GROUP_FAULTS = ("P is not on the curve", "Q is not on the curve", "P is outside G1", "Q is outside G2")
POINT_OF_FAULT: Mapping[str, Literal["P", "Q"]] = dict(
    zip(RANGE_FAULTS + GROUP_FAULTS, ("P", "Q") * 3, strict=True)
)


class Pair(NamedTuple):
    """`finite` is set if both points are. A point is `readable` if it is finite and in range."""

    p: CurvePoint
    q: TwistPoint
    finite: Flag
    p_readable: Flag
    q_readable: Flag


def in_range(words: Sequence[Word]) -> Flag:
    return all_set(word.in_range() for word in words)


def first_failure(passed: Sequence[Flag], applies: Flag) -> list[Flag]:
    """A fault for each test, where each means something only if those before it have passed."""
    faults = []
    for flag in passed:
        faults.append(applies & ~flag)
        applies &= flag
    return faults


def pair_operand_names(curve: Curve, suffix: str = "") -> tuple[str, ...]:
    return tuple(
        f"{point}{suffix}.{part}" for point in ("P", "Q") for part in (*curve.coordinates(point), "infinity")
    )


def pair_words(words: Mapping[str, Word], curve: Curve, suffix: str = "") -> tuple[Word, ...]:
    return tuple(words[name] for name in pair_operand_names(curve, suffix))


@shared
def read_pair(words: tuple[Word, ...], curve: Curve) -> tuple[Pair, list[Flag]]:
    """The pair and its `RANGE_FAULTS`, from its `pair_words`."""
    x, y, p_infinity, *q_words, q_infinity = words
    q = TwistPoint(*twist_elements([word.element() for word in q_words], curve))
    p = CurvePoint(x.element(), y.element())
    p_finite, q_finite = p_infinity.is_zero(), q_infinity.is_zero()
    p_in_range, q_in_range = in_range((x, y)), in_range(q_words)
    pair = Pair(p, q, p_finite & q_finite, p_finite & p_in_range, q_finite & q_in_range)
    return pair, [p_finite & ~p_in_range, q_finite & ~q_in_range]


def _on_curves(p: CurvePoint, q: TwistPoint, curve: Curve) -> tuple[Flag, Flag]:
    def satisfies(point: Affine[F], a: F | int, b: F | int) -> Flag:
        left = point.y.square() - b
        return (left - (point.x.square() + a if curve.a else point.x.square()) * point.x).is_zero()

    twist_a, twist_b = constant_like(q.x, curve.twist_a), constant_like(q.x, curve.twist_b)
    return satisfies(p, curve.a, curve.b), satisfies(q, twist_a, twist_b)


@routine
def group_faults(
    pairs: tuple[Pair, ...],
    miller_ends: tuple[Running[TwistField], ...] | None,
    curve: Curve,
    in_g1: tuple[Flag, ...] | None = None,
) -> list[list[Flag]]:
    """Each pair's `GROUP_FAULTS`. The points at which their Miller loops ended save the work for G2.

    A point gets only the fault of the first check that it fails, since the later ones mean nothing for it.
    """
    faults = []
    in_g1 = in_g1 or all_in_subgroup(tuple(pair.p for pair in pairs), curve)
    for n, (p, q, _, p_readable, q_readable) in enumerate(pairs):
        q_in_g2 = in_subgroup(q, curve) if miller_ends is None else in_g2(q, miller_ends[n], curve)
        p_on_curve, q_on_curve = _on_curves(p, q, curve)
        off_curve = [p_readable & ~p_on_curve, q_readable & ~q_on_curve]
        faults.append([*off_curve, p_readable & p_on_curve & ~in_g1[n], q_readable & q_on_curve & ~q_in_g2])
    return faults
