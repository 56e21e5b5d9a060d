"""The whole verification of a KZG opening under Ethereum's mainnet setup."""

import functools
from collections.abc import Mapping

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.membership import automorphism, eigenvalue

from ..groups.group_law import Point
from ..groups.joint_scalars import joint_multiple, split_scalars
from ..groups.point_group import PointGroup
from ..language.field import Flag, Word
from ..language.program import EntryPoint, Outcome
from ..language.routines import field_of, routine
from ..pairings.checks import miller_of_two, verdict
from ..towers.target import Target
from .compressed import compressed_faults, compressed_names, decompress_in_g1, on_g1, read_compressed
from .operands import VALID, affine_g1, constant_g1, constant_g2, projective_g1

# tau times the generator of G2, from Ethereum's mainnet ceremony: the second G2 point of
# src/trusted_setup.txt in ethereum/c-kzg-4844, decompressed.
TAU_G2 = (
    0x185CBFEE53492714734429B7B38608E23926C911CCECEAC9A36851477BA4C60B087041DE621000EDC98EDADA20C1DEF2,
    0x15BFD7DD8CDEB128843BC287230AF38926187075CBFBEFA81009A2CE615AC53D2914E5870CB452D2AFAAAB24F3499F72,
    0x14353BDB96B626DD7D5EE8599D1FCA2131569490E28DE18E82451A496A9C9794CE26D105941F383EE689BFBBB832A99,
    0x1666C54B0A32529503432FCAE0181B4BEF79DE09FC63671FDA5ED1BA9BFA07899495346F3D7AC9CD23048EF30D0A154F,
)
_POINTS, _SCALARS = ("P", "P2"), ("z", "y")
_OPERANDS = (*(name for point in _POINTS for name in compressed_names(point, 1)), *_SCALARS)


@routine
def _opening(operands: tuple[Word, ...], curve: Curve, standard: Curve) -> tuple[Target, list[Flag]]:
    """e(C - y G1, G2) = e(proof, (tau - z) G2), with z moved to the left, where it multiplies in G1."""
    words, g1, field = dict(zip(_OPERANDS, operands, strict=True)), PointGroup(curve, 1), field_of(operands)
    (commitment, proof), faults = decompress_in_g1(
        [read_compressed(words, name, g1) for name in _POINTS], curve
    )
    scalars = [words[name].element() for name in _SCALARS]
    faults += [
        ~(words[name].in_range() & k.below(curve.r)) for name, k in zip(_SCALARS, scalars, strict=True)
    ]

    minus_generator = constant_g1(field, standard.g1, sign=-1)
    bases = projective_g1(on_g1(proof), proof.finite), Point.from_affine(minus_generator.x, minus_generator.y)
    cx, cy = automorphism(curve)
    terms = [term for base in bases for term in (base, Point(base.x * cx, base.y * cy, base.z))]
    shift = joint_multiple(terms, [split_scalars(scalars, eigenvalue(curve))], g1.law)
    left, is_finite = affine_g1(g1.law.add(shift, projective_g1(on_g1(commitment), commitment.finite)))

    pairs = [
        (left, constant_g2(field, standard.g2, curve, sign=-1), is_finite),
        (on_g1(proof), constant_g2(field, TAU_G2, curve), proof.finite),
    ]
    return miller_of_two(pairs, curve)[0], faults


def _body(words: Mapping[str, Word], *, curve: Curve, standard: Curve) -> Outcome:
    f, faults = _opening(tuple(words.values()), curve, standard)
    return Outcome([verdict(f, curve)], faults)


def kzg_entry_point(curve: Curve, standard: Curve) -> EntryPoint:
    """ "kzg-verify": whether the polynomial behind the commitment P has the value y at z, by the proof P2."""
    point_faults = (fault for point in _POINTS for fault in compressed_faults(point, 1))
    faults = (*point_faults, *(f"{name} is not below r, the order of the groups" for name in _SCALARS))
    body = functools.partial(_body, curve=curve, standard=standard)
    return EntryPoint("kzg-verify", _OPERANDS, (VALID,), faults, body, curve=curve)
