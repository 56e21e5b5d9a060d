"""Secret scalars: raising an element of any group to them, in constant time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple

from ..language.blame import formula_error
from ..language.coordinates import pick, select
from ..language.field import Element, Flag, State
from ..language.layout import limb_bits
from ..language.routines import is_compact, repeat

# The table doubles with each bit, and all of it is read for every window.
MAX_WINDOW_BITS = 12


class Limb(NamedTuple):
    """A part of a scalar: a residue below 2^bits, where 2^bits is below the modulus."""

    value: Element
    bits: int


# One element, with any value below the modulus; or limbs, the least significant first.
SecretScalar = Element | Sequence[Limb]


class GroupLaw(NamedTuple, Generic[State]):
    """A group's operations on nests of elements. Each must be right for all operands.

    `double` and `negate` are plain functions. `add` is called from several places, so make it a routine.
    """

    add: Callable[[State, State], State]
    double: Callable[[State], State]
    negate: Callable[[State], State]


# The total so far, the scalar's unread bits, and the last bit or bits that were read.
_Walk = tuple[State, Element, Flag]
_Reading = tuple[State, Element, tuple[Flag, ...]]


def limb_widths(bits: int, modulus: int) -> list[int]:
    step = limb_bits(modulus)
    return [min(step, bits - done) for done in range(0, bits, step)]


def window_for(size: int, modulus: int) -> int:
    """The window for a group whose elements have `size` numbers. Its table must leave room for the rest."""
    return 4 if size <= 6 and limb_bits(modulus) % 4 == 0 else 3


def _room(x: Element) -> int:
    """The most bits that a limb can have."""
    return x.field.modulus.bit_length() - 1


def _take_bit(x: Element, position: int) -> tuple[Flag, Element]:
    """The bit at this position, above which x has none, and x without it."""
    bit = ~x.below(1 << position)
    return bit, x - x.field.constant(1 << position).masked(bit)


def next_bit(aligned: Element) -> tuple[Flag, Element]:
    bit, rest = _take_bit(aligned, _room(aligned) - 1)
    return bit, rest * 2


def aligned_limb(limb: Limb) -> Element:
    """Every limb starts with its top bit in the same place, so one loop body serves them all."""
    if not 0 < limb.bits <= (room := _room(limb.value)):
        raise formula_error(f"a limb has from 1 to {room} bits for this modulus, not {limb.bits}")
    return limb.value * (1 << room - limb.bits)


def _limbs(scalar: SecretScalar, window: int) -> Sequence[Limb]:
    """Limbs of whole windows. An element is too wide for one, so its top bits become a second."""
    if not isinstance(scalar, Element):
        if any(limb.bits % window for limb in scalar[:-1]):
            raise formula_error(f"each limb but the last must be whole windows of {window} bits")
        return [Limb(value, bits + -bits % window) for value, bits in scalar]
    room, high = _room(scalar), scalar.field.constant(0)
    low_bits = room - room % window
    for position in range(room, low_bits - 1, -1):
        bit, scalar = _take_bit(scalar, position)
        high = high * 2 + scalar.field.constant(1).masked(bit)
    return [Limb(scalar, low_bits), Limb(high, window)]


def _double_and_read(walk: _Reading[State], law: GroupLaw[State]) -> _Reading[State]:
    # Reading a bit takes about as long as a doubling, and hides behind it.
    total, rest, bits = walk
    bit, rest = next_bit(rest)
    return law.double(total), rest, (*bits[1:], bit)


def signed_entry(bits: Sequence[Flag], table: Sequence[State], law: GroupLaw[State]) -> State:
    """The multiple 2n + 1 - 2^w, where n is the number that these w bits spell."""
    positive, *low = bits
    rows: list[Flag] = []
    for bit in low:
        same = ~(bit & ~positive) & ~(~bit & positive)
        rows = [row & half for row in rows for half in (~same, same)] or [~same, same]
    entry = pick(rows, table) if rows else table[0]
    return select(positive, entry, law.negate(entry))


def _window(walk: _Walk[State], table: Sequence[State], law: GroupLaw[State], window: int) -> _Walk[State]:
    total, rest, sign = walk
    state = total, rest, (sign,) * window
    if is_compact(walk):
        state = repeat(window, _double_and_read, state, law)
    else:  # inlined, so that the table is read during the last doubling
        for _ in range(window):
            state = _double_and_read(state, law)
    total, rest, bits = state
    return law.add(total, signed_entry((sign, *bits[:-1]), table, law)), rest, bits[-1]


def scalar_multiple(
    base: State, scalar: SecretScalar, identity: State, law: GroupLaw[State], window: int = 4
) -> State:
    """`scalar` times `base`: a doubling for each bit, and an addition for each window of bits.

    An odd number is a sum of odd digits of either sign, one a window: put a 1 before its bits, drop the last,
    and read each 0 as -1. So the table has only 2^(window - 1) entries. An even scalar is taken as the next
    odd one, and `base` is subtracted again.
    """
    if not isinstance(scalar, Element | Sequence):
        raise formula_error(f"a scalar must be an element, not {type(scalar).__name__}")
    some = scalar if isinstance(scalar, Element) else scalar[0].value
    if window < 1:
        raise formula_error(f"a window has at least 1 bit, not {window}")
    window = min(window, _room(some))
    if window > MAX_WINDOW_BITS:
        raise formula_error(f"a window has at most {MAX_WINDOW_BITS} bits")
    table, twice = [base], law.add(base, base)
    while len(table) < 1 << window - 1:
        table.append(law.add(table[-1], twice))
    total, bit = identity, some.field.constant(0).is_zero()
    for limb in reversed(_limbs(scalar, window)):
        walk = total, aligned_limb(limb), bit
        total, _, bit = repeat(limb.bits // window, _window, walk, tuple(table), law, window)
    return select(bit, total, law.add(total, law.negate(base)))
