"""Hashing to G1 and G2 of BLS12-381, from where RFC 9380's `expand_message` leaves off."""

import functools
from collections.abc import Mapping, Sequence

from amaranth_pairing.curves import Curve

from ..groups.cofactors import clear_g1_cofactor, clear_g2_cofactor
from ..groups.point_group import GroupPoint, PointGroup
from ..groups.swu import candidates, mapped_points
from ..language.coordinates import TowerElement, elements_in
from ..language.field import Element, Word
from ..language.program import EntryPoint, Outcome
from ..language.routines import field_of
from ..pairings.lines import CurvePoint
from ..towers.joint_roots import InverseRoot, inverse_roots
from .operands import numbered, read

Words = Mapping[str, Word]

# The RFC's security level, which sets how many bytes make an element.
_SECURITY_BITS = 128
_RANGE_FAULT = "the field element has a number that is not below p"


def piece_bytes(modulus: int) -> int:
    """An element's uniform bytes do not fit a slot, so they come in two big-endian halves of this size."""
    return -(-(modulus.bit_length() + _SECURITY_BITS) // 16)


def hash_names(group: int) -> tuple[str, ...]:
    """The pieces, in order: two for each number of two elements."""
    return numbered("h", 4 * group)


def hashed_elements(words: Words, group: PointGroup) -> Sequence[TowerElement]:
    """The two elements that the RFC's `hash_to_field` gives."""
    pieces = [words[name].element() for name in hash_names(group.number)]
    base = 1 << 8 * piece_bytes(group.curve.p)
    return group.coordinates([high * base + low for high, low in zip(pieces[::2], pieces[1::2], strict=True)])


def map_beside_roots(
    us: Sequence[TowerElement], before: Sequence[TowerElement] = (), after: Sequence[TowerElement] = ()
) -> tuple[tuple[GroupPoint, ...], list[InverseRoot]]:
    """The points of two elements, and the inverse roots of other values, which take no further time."""
    found = candidates(tuple(us))
    roots = inverse_roots([*before, *(candidate.radicand for candidate in found), *after])
    own = slice(len(before), len(before) + len(us))
    return mapped_points(found, tuple(roots[own])), roots[: own.start] + roots[own.stop :]


def _member(point: GroupPoint, group: PointGroup) -> list[Element]:
    """The outputs: the point with its cofactor cleared, as the "affine" entry points give one."""
    field = field_of(point)
    if group.number == 1:
        point = clear_g1_cofactor(point, group.curve)
    else:
        point, _ = clear_g2_cofactor(point, CurvePoint(field.constant(0), field.constant(0)), group.curve)
    return [*elements_in(point.affine()), field.constant(1).masked(point.is_infinity())]


def _hash_body(words: Words, *, group: PointGroup) -> Outcome:
    points, _ = map_beside_roots(hashed_elements(words, group))
    return Outcome(_member(group.law.add(*points), group))


def _map_body(words: Words, *, group: PointGroup) -> Outcome:
    elements, readable = read(words, numbered("f", group.size))
    # The map of two elements is there already, and takes no longer.
    (point, _), _ = map_beside_roots([*group.coordinates(elements)] * 2)
    return Outcome(_member(point, group), [~readable])


def hashing_entry_points(curve: Curve) -> tuple[EntryPoint, ...]:
    """ "g1-hash" and "g2-hash" finish `hash_to_curve`. "g1-map" and "g2-map" are EIP-2537's maps."""
    entries = []
    for group in (PointGroup(curve, 1), PointGroup(curve, 2)):
        name, point = f"g{group.number}", numbered("e", 2 * group.size + 1)
        hash_body, map_body = (functools.partial(body, group=group) for body in (_hash_body, _map_body))
        entries += [
            EntryPoint(f"{name}-hash", hash_names(group.number), point, (), hash_body, curve=curve),
            EntryPoint(
                f"{name}-map", numbered("f", group.size), point, (_RANGE_FAULT,), map_body, curve=curve
            ),
        ]
    return tuple(entries)
