"""Groth16: the verification of one proof, and the pieces of one check for many.

A proof's A, B and C are P, Q and P2, and the core validates them. A key's points must have been validated
before. Scalars come in the pieces h0 to h7: the high and then the low 128 bits of each.
"""

import functools
from collections.abc import Callable, Mapping

from amaranth_pairing.curves import Curve

from ..groups.group_law import Point
from ..groups.joint_scalars import HALF_BITS, TERMS, joint_multiple
from ..groups.point_group import PointGroup
from ..groups.scalars import Limb
from ..language.coordinates import all_set, elements_in
from ..language.field import Element, Flag, Word
from ..language.program import EntryPoint, Outcome
from ..language.routines import routine
from ..pairings.checks import miller_of_two, verdict
from ..pairings.lines import CurvePoint, TwistPoint
from ..pairings.miller import miller
from ..pairings.weighted import Running
from ..towers.fp2 import TwistField
from ..towers.target import elements_of, multiply, twist_elements
from .operands import VALID, affine_g1, numbered, projective_g1, read
from .products import read_partial
from .validation import Pair, group_faults, in_range, pair_operand_names, pair_words, read_pair

Words = Mapping[str, Word]

BASES, SCALARS = numbered("g", 3 * TERMS), numbered("h", 2 * TERMS)
GAMMA = tuple(f"Q3.{part}" for part in ("x0", "x1", "y0", "y1"))
_RANGE_FAULT = "a prepared number is not below p, or a piece of a scalar has more than 128 bits"
_PROOF_FAULTS = tuple(
    f"{point} {complaint}"
    for point, group in (("P", 1), ("Q", 2), ("P2", 1))
    for complaint in ("has a coordinate that is not below p", "is not on the curve", f"is outside G{group}")
)


@routine
def _sum_of_multiples(
    bases: tuple[Word, ...], pieces: tuple[Word, ...], curve: Curve
) -> tuple[Point[Element], Flag]:
    """Of `TERMS` projective points, and whether all operands were in range."""
    numbers, halves = ([word.element() for word in words] for words in (bases, pieces))
    points = [Point(*numbers[n : n + 3]) for n in range(0, len(numbers), 3)]
    fits = in_range(bases + pieces) & all_set(half.below(1 << HALF_BITS) for half in halves)
    return joint_multiple(points, [halves[::2], halves[1::2]], PointGroup(curve, 1).subgroup_law), fits


def _read_sum(words: Words, curve: Curve) -> tuple[Point[Element], Flag]:
    return _sum_of_multiples(tuple(words[n] for n in BASES), tuple(words[n] for n in SCALARS), curve)


def _proof_faults(
    pairs: tuple[Pair, Pair], ranges: tuple[list[Flag], list[Flag]], end: Running[TwistField], curve: Curve
) -> list[Flag]:
    """`_PROOF_FAULTS`, from (A, B) and C with any Q, and the end of B's Miller loop."""
    first, second = group_faults(pairs, (end, end), curve)
    of_first, of_second = ranges[0] + first, ranges[1] + second
    return [*of_first[::2], *of_first[1::2], *of_second[::2]]


def _minus(point: CurvePoint) -> CurvePoint:
    return CurvePoint(point.x, -point.y)


def _verify_body(words: Words, *, curve: Curve) -> Outcome:
    total, fits = _read_sum(words, curve)
    inputs, is_finite = affine_g1(total)
    gamma, gamma_fits = read(words, GAMMA)
    f, _ = miller((inputs, TwistPoint(*twist_elements(gamma, curve)), is_finite), curve)
    prepared, unreadable = read_partial(words, "f", curve)
    f = multiply(f, prepared)

    (ab, ab_range), (c, c_range) = (
        read_pair(pair_words(words, curve, suffix), curve) for suffix in ("", "2")
    )
    loops, (end, _) = miller_of_two([(_minus(ab.p), ab.q, ab.finite), (c.p, c.q, c.finite)], curve)
    faults = _proof_faults((ab, c), (ab_range, c_range), end, curve)
    # Without delta, C would drop out of the equation.
    faults.append(unreadable | ~(fits & gamma_fits & c.q_readable))
    at_infinity = inputs.x.field.constant(1).masked(~is_finite)
    return Outcome([verdict(multiply(f, loops), curve), inputs.x, inputs.y, at_infinity], faults)


def _weigh_body(words: Words, *, curve: Curve) -> Outcome:
    first = pair_words(words, curve)
    second = (*(words[name] for name in pair_operand_names(curve, "2")[:3]), *first[3:])
    (ab, ab_range), (c, c_range) = read_pair(first, curve), read_pair(second, curve)
    (weight,), readable = read(words, SCALARS[:1])
    points = projective_g1(_minus(ab.p), ab.p_readable), projective_g1(c.p, c.p_readable)
    law = PointGroup(curve, 1).subgroup_law
    weighted_a, weighted_c = (law.multiply(point, [Limb(weight, HALF_BITS)]) for point in points)
    p, is_finite = affine_g1(weighted_a)
    f, end = miller((p, ab.q, is_finite & ab.finite), curve)
    faults = _proof_faults((ab, c), (ab_range, c_range), end, curve)
    return Outcome(
        [*elements_of(f), *elements_in(weighted_c)], [*faults, ~(readable & weight.below(1 << HALF_BITS))]
    )


def _sum_body(words: Words, *, curve: Curve) -> Outcome:
    total, fits = _read_sum(words, curve)
    return Outcome(elements_in(total), [~fits])


def _combine_body(words: Words, *, curve: Curve) -> Outcome:
    (f, f_unreadable), (g, g_unreadable) = (read_partial(words, letter, curve) for letter in "fg")
    (a, b), readable = read(words, SCALARS[:2])
    sums = [x * a + y * b for x, y in zip(elements_of(f), elements_of(g), strict=True)]
    return Outcome(sums, [f_unreadable | g_unreadable | ~readable])


def groth16_entry_points(curve: Curve) -> tuple[EntryPoint, ...]:
    """What `protocols.Groth16` needs beside the products of pairings and the sums in G1.

    "groth16-verify" takes delta as Q2, gamma as Q3, and the Miller loop of alpha and beta as f. It sums
    the multiples of the four projective points g, as "g1-sum-multiples" does, and also gives that sum as an
    affine point. "groth16-weigh" gives the Miller loop of -wA and B, and then wC, for the weight h0.
    "weighted-sum" gives h0 f + h1 g, number by number.
    """
    f, g, e = (numbered(letter, curve.embedding_degree) for letter in "fge")
    first, second = (pair_operand_names(curve, suffix) for suffix in ("", "2"))

    def entry(
        name: str, inputs: tuple[str, ...], outputs: tuple[str, ...], body: Callable[..., Outcome]
    ) -> EntryPoint:
        faults = (*(_PROOF_FAULTS if name.startswith("groth16") else ()), _RANGE_FAULT)
        return EntryPoint(name, inputs, outputs, faults, functools.partial(body, curve=curve), curve=curve)

    return (
        entry("groth16-verify", first + second + GAMMA + f + BASES + SCALARS, (VALID, *e[:3]), _verify_body),
        entry("groth16-weigh", first + second[:3] + SCALARS[:1], e + numbered("s", 3), _weigh_body),
        entry("g1-sum-multiples", BASES + SCALARS, e[:3], _sum_body),
        entry("weighted-sum", f + g + SCALARS[:2], e, _combine_body),
    )
