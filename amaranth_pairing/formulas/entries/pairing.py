"""The pairing as a host starts it: operands checked, infinity handled."""

import functools
from collections.abc import Mapping, Sequence

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.membership import Equation, membership_equation
from amaranth_pairing.errors import InputError

from ..groups.subgroups import Walk
from ..language.coordinates import kept_or_one
from ..language.field import Flag, Word
from ..language.program import EntryPoint, Outcome
from ..language.routines import field_of, routine, shared
from ..pairings.final_exponentiation import final_exponentiation
from ..pairings.lines import CurvePoint, TwistPoint
from ..pairings.miller import KeptPair, State, miller, miller_state
from ..towers.target import Target, elements_of
from .validation import GROUP_FAULTS, RANGE_FAULTS, group_faults, pair_operand_names, pair_words, read_pair

# A doubling in G1 is eight products in two levels. From this latency on it mostly waits, so the check gains
# enough from running inside the Miller loop to be worth a second copy of that.
_LATENCY_TO_OVERLAP = 8


def checked_points(
    words: Mapping[str, Word], curve: Curve, *, trusted: bool
) -> tuple[tuple[CurvePoint, TwistPoint], Flag, list[Flag]]:
    """P and Q, whether both are finite, and the faults of "pairing" or "pairing-trusted"."""
    pair, faults = read_pair(pair_words(words, curve), curve)
    if not trusted:
        faults += group_faults((pair,), None, curve)[0]
    return (pair.p, pair.q), pair.finite, faults


@routine
def _miller_beside_g1_check(
    pair: KeptPair, equation: Equation, curve: Curve
) -> tuple[State, tuple[Flag, ...]]:
    p, q, kept = pair
    walk = Walk((p,), equation, curve)
    f, end = miller_state(p, q, curve, walk.beside)
    return (kept_or_one(f, kept), end), walk.finish()


def checked_miller_loop(words: tuple[Word, ...], curve: Curve, trusted: bool) -> tuple[Target, list[Flag]]:
    """The Miller loop's value, and the faults of `checked_points`, for less than the two cost apart."""
    pair, faults = read_pair(words, curve)
    points, equation = (pair.p, pair.q, pair.finite), None if trusted else membership_equation(curve, 1)
    if equation and field_of(words).product_latency >= _LATENCY_TO_OVERLAP:
        (f, end), in_g1 = _miller_beside_g1_check(points, equation, curve)
    else:
        (f, end), in_g1 = miller(points, curve), None
    return f, faults if trusted else faults + group_faults((pair,), (end,), curve, in_g1)[0]


def _pairing_body(words: Mapping[str, Word], *, curve: Curve, trusted: bool) -> Outcome:
    # As a routine, it keeps the points out of the registers that stay taken during the exponentiation.
    f, faults = shared(checked_miller_loop)(pair_words(words, curve), curve, trusted)
    return Outcome(elements_of(final_exponentiation(f, curve)), faults)


@functools.cache
def pairing_entry_points(curve: Curve) -> tuple[EntryPoint, ...]:
    """The entry points "pairing", and "pairing-trusted", which skips the curve and subgroup checks.

    A non-zero infinity word stands for the point at infinity, whatever the coordinates beside it.
    """
    checked = functools.partial(_pairing_body, curve=curve, trusted=False)
    trusted = functools.partial(_pairing_body, curve=curve, trusted=True)
    inputs, outputs = pair_operand_names(curve), tuple(f"e{n}" for n in range(curve.embedding_degree))
    return (
        EntryPoint("pairing", inputs, outputs, RANGE_FAULTS + GROUP_FAULTS, checked, curve=curve),
        EntryPoint("pairing-trusted", inputs, outputs, RANGE_FAULTS, trusted, curve=curve),
    )


def pairing_operands(curve: Curve, p: Sequence[int] | None, q: Sequence[int] | None) -> list[int]:
    """The entry points' operands for two flat points, with None for infinity."""
    operands = []
    for name, point, size in (("P", p, 2), ("Q", q, len(curve.coordinates("Q")))):
        if point is not None and len(point) != size:
            raise InputError(f"{name} needs {size} coordinates, not {len(point)}")
        operands += [0] * size + [1] if point is None else [*point, 0]
    return operands
