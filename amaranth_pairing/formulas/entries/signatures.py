"""A BLS signature's whole verification. P is its point in G1, and Q that in G2, whichever is the key."""

import functools
from collections.abc import Callable, Mapping
from typing import cast

from amaranth_pairing.curves import Curve

from ..groups.cofactors import clear_g1_cofactor, clear_g2_cofactor
from ..groups.point_group import GroupPoint, PointGroup
from ..groups.subgroups import in_g2, in_subgroup
from ..groups.svdw import svdw_point
from ..language.field import Element, Flag, Word
from ..language.program import EntryPoint, Outcome
from ..language.routines import field_of, routine
from ..pairings.checks import miller_of_two, verdict
from ..pairings.lines import CurvePoint, TwistPoint
from ..pairings.miller import JointState
from ..towers.fp2 import TwistField
from ..towers.target import Target
from .compressed import compressed_faults, compressed_names, decompressed, on_g1, read_compressed
from .hashing import hash_names, hashed_elements, map_beside_roots
from .operands import VALID, affine_g1, constant_g1, constant_g2
from .validation import GROUP_FAULTS, RANGE_FAULTS, group_faults, pair_operand_names, pair_words, read_pair

Words = Mapping[str, Word]
_Loops = Callable[[tuple[Word, ...], tuple[str, ...], Curve, tuple[int, ...]], tuple[Target, list[Flag]]]

KEY_AT_INFINITY = "the key is the point at infinity, for which anyone can sign"


def _signed_in_g2(
    operands: tuple[Word, ...], names: tuple[str, ...], curve: Curve, generator: tuple[int, ...]
) -> tuple[Target, list[Flag]]:
    """The Miller loops of e(P, hash) e(-generator, Q), and the faults."""
    words, g1, g2 = dict(zip(names, operands, strict=True)), PointGroup(curve, 1), PointGroup(curve, 2)
    given = read_compressed(words, "Q", g2), read_compressed(words, "P", g1)
    points, roots = map_beside_roots(hashed_elements(words, g2), [given[0].y_squared], [given[1].y_squared])
    signature, key = map(decompressed, given, roots)
    hashed, key_in_g1 = clear_g2_cofactor(g2.law.add(*points), on_g1(key), curve)
    q, minus_generator = _on_twist(signature.x, signature.y), constant_g1(field_of(key), generator, sign=-1)
    pairs = (
        (on_g1(key), _on_twist(*hashed.affine()), ~hashed.is_infinity()),
        (minus_generator, q, signature.finite),
    )
    f, (_, end) = miller_of_two(pairs, curve)
    return f, [*key.faults(key_in_g1), *signature.faults(in_g2(q, end, curve)), ~key.finite]


def _signed_in_g1(
    operands: tuple[Word, ...], names: tuple[str, ...], curve: Curve, generator: tuple[int, ...]
) -> tuple[Target, list[Flag]]:
    """The Miller loops of e(hash, Q) e(P, -generator), and the faults."""
    words, g1, g2 = dict(zip(names, operands, strict=True)), PointGroup(curve, 1), PointGroup(curve, 2)
    given = read_compressed(words, "Q", g2), read_compressed(words, "P", g1)
    points, roots = map_beside_roots(hashed_elements(words, g1), [given[0].y_squared], [given[1].y_squared])
    key, signature = map(decompressed, given, roots)
    hashed, q = clear_g1_cofactor(g1.law.add(*points), curve), _on_twist(key.x, key.y)
    f, (end, _) = _loops_in_g1(hashed, q, on_g1(signature), signature.finite, curve, generator)
    faults = [*signature.faults(in_subgroup(on_g1(signature), curve)), *key.faults(in_g2(q, end, curve))]
    return f, [*faults, ~key.finite]


def _signed_on_bn254(
    operands: tuple[Word, ...], names: tuple[str, ...], curve: Curve, generator: tuple[int, ...]
) -> tuple[Target, list[Flag]]:
    """As `_signed_in_g1`, with both points affine. G1 has no cofactor here."""
    words, g1 = dict(zip(names, operands, strict=True)), PointGroup(curve, 1)
    pair, faults = read_pair(pair_words(words, curve), curve)
    first, second = (
        cast(GroupPoint, svdw_point(cast(Element, u), curve.b)) for u in hashed_elements(words, g1)
    )
    f, (end, _) = _loops_in_g1(g1.law.add(first, second), pair.q, pair.p, pair.p_readable, curve, generator)
    return f, [*faults, *group_faults((pair,), (end,), curve)[0], ~words["Q.infinity"].is_zero()]


def _loops_in_g1(
    hashed: GroupPoint,
    key: TwistPoint,
    signature: CurvePoint,
    finite: Flag,
    curve: Curve,
    generator: tuple[int, ...],
) -> JointState:
    p, hash_is_finite = affine_g1(hashed)
    minus_generator = constant_g2(field_of(key), generator, curve, sign=-1)
    return miller_of_two([(p, key, hash_is_finite), (signature, minus_generator, finite)], curve)


def _on_twist(x: object, y: object) -> TwistPoint:
    return TwistPoint(cast(TwistField, x), cast(TwistField, y))


def _body(words: Words, *, loops: _Loops, curve: Curve, generator: tuple[int, ...]) -> Outcome:
    # As a routine, it keeps the points out of the registers that stay taken during the exponentiation.
    f, faults = routine(loops)(tuple(words.values()), tuple(words), curve, generator)
    return Outcome([verdict(f, curve)], faults)


def signature_entry_points(curve: Curve, standard: Curve) -> tuple[EntryPoint, ...]:
    """ "bls-verify" for a signature in G2, and "bls-g1-verify" for one in G1, with `standard`'s generators.

    The operands after P and Q are those of the signature's group's "hash". On BLS12-381 both points are
    compressed. BN254 has only signatures in G1, with the map that drand's evmnet uses, and affine points.
    """

    def entry(group: int, points: tuple[str, ...], faults: tuple[str, ...], loops: _Loops) -> EntryPoint:
        name, generator = ("bls-verify", standard.g1) if group == 2 else ("bls-g1-verify", standard.g2)
        body = functools.partial(_body, loops=loops, curve=curve, generator=generator)
        return EntryPoint(
            name, points + hash_names(group), (VALID,), (*faults, KEY_AT_INFINITY), body, curve=curve
        )

    if curve.family == "BN":
        return (entry(1, pair_operand_names(curve), RANGE_FAULTS + GROUP_FAULTS, _signed_on_bn254),)
    points = compressed_names("P", 1) + compressed_names("Q", 2)
    faults = compressed_faults("P", 1) + compressed_faults("Q", 2)
    return entry(2, points, faults, _signed_in_g2), entry(1, points, faults, _signed_in_g1)
