"""Sums of multiples in G1 whose scalars are public. Each start shares its doublings between several terms."""

from collections.abc import Sequence

from amaranth_pairing.formulas.groups.joint_scalars import HALF_BITS, TERMS

from .session import Affine, Numbers, Session, affine_of

# A validated projective point, and a scalar of up to 256 bits.
Term = tuple[Numbers, int]

_INFINITY = (0, 1, 0)


def projective(point: Affine) -> Numbers:
    return _INFINITY if point is None else (*point, 1)


def term_slots(terms: Sequence[Term]) -> Numbers:
    """The operands of one start, for up to `TERMS` terms."""
    padded = [*terms, *[(_INFINITY, 0)] * (TERMS - len(terms))]
    coordinates = [number for point, _ in padded for number in point]
    halves = [half for _, scalar in padded for half in divmod(scalar, 1 << HALF_BITS)]
    return (*coordinates, *halves)


def starts_for(terms: int) -> int:
    """Of one lane."""
    return -(-terms // TERMS)


def sums_of_multiples(session: Session, sums: Sequence[Sequence[Term]]) -> list[Numbers]:
    """The projective value of each sum, which has a term or more."""
    cases = (term_slots(terms[n : n + TERMS]) for terms in sums for n in range(0, len(terms), TERMS))
    parts = iter(session.each("g1-sum-multiples", cases))
    return session.fold("g1-add", [[next(parts) for _ in range(starts_for(len(terms)))] for terms in sums])


def affine_points(session: Session, points: Sequence[Numbers]) -> list[Affine]:
    return [affine_of(slots) for slots in session.each("g1-affine", points)]
