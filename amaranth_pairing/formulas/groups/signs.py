"""The two ways to tell y from -y."""

from ..language.coordinates import F, TowerElement, elements_in, select
from ..language.field import Flag


def differ(a: Flag, b: Flag) -> Flag:
    return (a & ~b) | (~a & b)


def is_larger(y: TowerElement) -> Flag:
    """Whether y comes after -y, as compressed points have it. The highest nonzero coefficient decides."""
    first, *higher = elements_in(y)
    half = first.field.modulus // 2 + 1
    larger = ~first.below(half)
    for coefficient in higher:
        larger = ~coefficient.below(half) | (coefficient.is_zero() & larger)
    return larger


def is_odd(y: TowerElement) -> Flag:
    """RFC 9380's sgn0. The lowest coefficient that is not 0 decides."""
    *lower, last = elements_in(y)
    half = last.field.modulus // 2 + 1
    # Halving takes just the odd residues to the upper half.
    odd = ~(last * half).below(half)
    for coefficient in reversed(lower):
        odd = ~(coefficient * half).below(half) | (coefficient.is_zero() & odd)
    return odd


def larger_or_smaller(y: F, larger: Flag) -> F:
    """Of y and -y."""
    return select(differ(larger, is_larger(y)), -y, y)
