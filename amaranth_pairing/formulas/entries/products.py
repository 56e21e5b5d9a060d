"""Products of pairings in pieces, so that the Miller loops can run anywhere and share a final exponentiation.

The pieces pass on partial products: values of Miller loops, of which (1, 0, ..., 0) is the empty one.
"""

import functools
from collections.abc import Callable, Mapping

from amaranth_pairing.curves import Curve

from ..language.coordinates import all_set
from ..language.field import Flag, Word
from ..language.program import EntryPoint, Outcome
from ..language.routines import routine
from ..pairings.final_exponentiation import final_exponentiation
from ..pairings.miller import joint_miller_state
from ..towers.target import Target, elements_of, multiply, pairing_value
from .operands import numbered
from .pairing import checked_miller_loop, pairing_entry_points
from .validation import group_faults, in_range, pair_operand_names, pair_words, read_pair

# Beside another fault of an entry point for two pairs, this says that it is the second pair's.
IN_SECOND_PAIR = "the fault is in the second pair"
# Its points are P, Q, P2 and Q2.
PAIR_SUFFIXES = ("", "2")
_RANGE_FAULT = "a partial product has a number that is not below p"


@routine
def _partial_of(words: tuple[Word, ...], curve: Curve) -> tuple[Target, Flag]:
    return pairing_value([word.element() for word in words], curve), ~in_range(words)


def read_partial(words: Mapping[str, Word], letter: str, curve: Curve) -> tuple[Target, Flag]:
    """The value, and whether a number of it is out of range."""
    return _partial_of(tuple(words[name] for name in numbered(letter, curve.embedding_degree)), curve)


def _pair_body(words: Mapping[str, Word], *, curve: Curve, trusted: bool) -> Outcome:
    miller, faults = checked_miller_loop(pair_words(words, curve), curve, trusted)
    f, unreadable = read_partial(words, "f", curve)
    return Outcome(elements_of(multiply(miller, f)), [*faults, unreadable])


def _two_pairs_body(words: Mapping[str, Word], *, curve: Curve, trusted: bool) -> Outcome:
    read = (read_pair(pair_words(words, curve, suffix), curve) for suffix in PAIR_SUFFIXES)
    pairs, faults = zip(*read, strict=True)
    miller, ends = joint_miller_state(tuple((pair.p, pair.q, pair.finite) for pair in pairs), curve)
    if not trusted:
        faults = [a + b for a, b in zip(faults, group_faults(pairs, ends, curve), strict=True)]
    # Only the first refused pair is reported. A bit for each pair's faults would not fit the smallest fields.
    first_passes, second_passes = (all_set(~f for f in flags) for flags in faults)
    reported = [first | (second & first_passes) for first, second in zip(*faults, strict=True)]
    f, unreadable = read_partial(words, "f", curve)
    return Outcome(elements_of(multiply(miller, f)), [*reported, unreadable, first_passes & ~second_passes])


def _join_body(words: Mapping[str, Word], *, curve: Curve) -> Outcome:
    (f, f_unreadable), (g, g_unreadable) = (read_partial(words, letter, curve) for letter in "fg")
    return Outcome(elements_of(multiply(f, g)), [f_unreadable | g_unreadable])


def _finish_body(words: Mapping[str, Word], *, curve: Curve) -> Outcome:
    f, unreadable = read_partial(words, "f", curve)
    return Outcome(elements_of(final_exponentiation(f, curve)), [unreadable])


@functools.cache
def product_entry_points(curve: Curve, *, essential: bool = False) -> tuple[EntryPoint, ...]:
    """The entry points behind `Driver.pairing_product`. `essential` keeps the first three, which suffice.

    "product-pair" and "product-pair-trusted" multiply the partial product f by the Miller loop of P and Q,
    which they check as "pairing" and "pairing-trusted" do. "product-finish" turns f into the product of the
    pairings. "product-pairs" and "product-pairs-trusted" take P2 and Q2 as well, and the two loops share
    their squarings. "product-join" multiplies f by another partial product, g.

    A partial product has k numbers, and (1, 0, ..., 0) is the empty one.
    """
    checked, trusted = pairing_entry_points(curve)
    f, g = (numbered(letter, curve.embedding_degree) for letter in "fg")

    def entry(
        name: str, inputs: tuple[str, ...], faults: tuple[str, ...], body: Callable[..., Outcome]
    ) -> EntryPoint:
        body = functools.partial(body, curve=curve)
        return EntryPoint(f"product-{name}", inputs, checked.outputs, faults, body, curve=curve)

    def both(
        name: str, inputs: tuple[str, ...], faults: tuple[str, ...], body: Callable[..., Outcome]
    ) -> tuple[EntryPoint, ...]:
        return tuple(
            entry(
                name + suffix, inputs, like.faults + faults, functools.partial(body, trusted=like is trusted)
            )
            for suffix, like in (("", checked), ("-trusted", trusted))
        )

    needed = (
        *both("pair", checked.inputs + f, (_RANGE_FAULT,), _pair_body),
        entry("finish", f, (_RANGE_FAULT,), _finish_body),
    )
    if essential:
        return needed
    two_pairs = tuple(name for suffix in PAIR_SUFFIXES for name in pair_operand_names(curve, suffix))
    return (
        *needed,
        *both("pairs", two_pairs + f, (_RANGE_FAULT, IN_SECOND_PAIR), _two_pairs_body),
        entry("join", f + g, (_RANGE_FAULT,), _join_body),
    )
