"""Whether a product of pairings is 1, within one entry point."""

import functools
from collections.abc import Sequence

from amaranth_pairing.curves import Curve

from ..language.coordinates import all_zero, elements_in
from ..language.field import Element
from ..language.routines import is_compact, routine
from ..towers.fp2 import TwistField
from ..towers.target import Target, multiply
from .final_exponentiation import final_exponentiation
from .miller import KeptPair, joint_miller_state, miller
from .weighted import Running


def miller_of_two(pairs: Sequence[KeptPair], curve: Curve) -> tuple[Target, tuple[Running[TwistField], ...]]:
    """The product of two Miller loops, and where each ended. A loop for both would not fit a small part."""
    if not is_compact(pairs):
        return joint_miller_state(tuple(pairs), curve)
    values, ends = zip(*(miller(pair, curve) for pair in pairs), strict=True)
    return functools.reduce(multiply, values), ends


@routine
def _is_one(f: Target) -> Element:
    first, *rest = elements_in(f)
    return first.field.constant(1).masked(all_zero([first - 1, *rest]))


def verdict(f: Target, curve: Curve) -> Element:
    """1 if this product of Miller loops stands for a product of pairings that is 1, and else 0."""
    return _is_one(final_exponentiation(f, curve))
