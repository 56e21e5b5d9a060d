"""The designs that a sweep tries: each multiplier in each datapath, at each size that is worth it.

Parameters that buy cycles with a slower clock stay at their defaults.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

from amaranth_pairing.arithmetic import MultiplierConfig
from amaranth_pairing.arithmetic.adders.terms import LEAST_MODULUS, TERM_COUNTS
from amaranth_pairing.arithmetic.multipliers import MULTIPLIERS
from amaranth_pairing.cores import NamedCore
from amaranth_pairing.cores.compose import DATAPATHS
from amaranth_pairing.cores.wide.terms import terms_for
from amaranth_pairing.errors import InputError
from amaranth_pairing.targets import get_target

from .designs import CORE_KINDS, PROGRAMMABLE, design_name
from .jobs import Subject

Hardware = TypeVar("Hardware", bound=NamedCore | MultiplierConfig)

# A design is worth trying if it saves this share of the DSP blocks of the one before.
_LEAST_SAVING = 0.06
_PROGRAMMABLE_MULTIPLIERS = (1, 2, 3, 4, 6, 8, 12)
# A second adder pays only beside this many multipliers.
_MULTIPLIERS_FOR_TWO_ADDERS = 4
_FUSED_INVERTERS = (1, 2, 4)
# These are swept by their interval, which reaches faster ones than a budget alone does.
_FOLDED = ("montgomery", "wide-montgomery")


def shrinking(make: Callable[[int], Hardware], budget: int) -> Iterator[Hardware]:
    """What `make` gives for this DSP budget and for ever smaller ones, until it refuses."""
    with contextlib.suppress(InputError):
        while budget > 0:
            yield (hardware := make(budget))
            budget = _next_budget(hardware.dsp_count)


def _next_budget(dsps: int) -> int:
    return int(dsps * (1 - _LEAST_SAVING))


def _rising(limit: int) -> Iterator[int]:
    """Every number up to 16, and then steps of an eighth."""
    number = 1
    while number < limit:
        yield number
        number += max(number // 8, 1)
    yield limit


@functools.lru_cache(maxsize=256)
def _dsps(subject: Subject, design: str) -> float:
    """Infinite for a design that does not suit the subject."""
    try:
        return subject.build(design).dsp_count
    except InputError:
        return math.inf


def _foldings(subject: Subject, kind: str, budget: int) -> Iterator[str]:
    """The Montgomery multiplier at ever longer intervals."""
    tile, bits = get_target(subject.target).tile, subject.modulus.bit_length()
    digits = -(-bits // min(tile.a_digit, tile.b_digit))
    # Karatsuba saves less than half of the product's tiles. This spares planning what cannot fit.
    fewest_tiles = bits**2 / math.prod(tile.schoolbook_digits) / 2
    # A core would lay its multiplier's pipeline out, which takes far longer than counting its blocks.
    alone = Subject(None, subject.modulus, subject.target)
    for interval in _rising(digits + 1):
        if fewest_tiles > budget * interval:
            continue
        if (dsps := _dsps(alone, design_name("montgomery", min_interval=interval))) <= budget:
            budget = _next_budget(int(dsps))
            yield design_name(kind, min_interval=interval)


def _budgets(subject: Subject, kind: str, budget: int) -> Iterator[int]:
    designs = shrinking(lambda dsps: subject.build(design_name(kind, dsp_budget=dsps)), budget)
    return (hardware.dsp_count for hardware in designs)


def _programmable(subject: Subject, budget: int) -> list[str]:
    rows = itertools.islice(_budgets(subject, design_name(PROGRAMMABLE, multipliers=1), budget), 2)
    return [
        design_name(PROGRAMMABLE, multipliers=multipliers, adders=adders, dsp_budget=row)
        for row, multipliers, adders in itertools.product(rows, _PROGRAMMABLE_MULTIPLIERS, (1, 2))
        if adders == 1 or multipliers >= _MULTIPLIERS_FOR_TWO_ADDERS
    ]


def _sizes(subject: Subject, datapath: str | None, multiplier: str, budget: int) -> list[str]:
    kind = f"{datapath}-{multiplier}" if datapath else multiplier
    if kind in _FOLDED:
        return list(_foldings(subject, kind, budget))
    if MULTIPLIERS[multiplier].scalable:
        return [design_name(kind, dsp_budget=dsps) for dsps in _budgets(subject, kind, budget)]
    parameters = DATAPATHS[datapath]().describe() if datapath else MULTIPLIERS[multiplier].tuning
    if datapath and multiplier == DATAPATHS[datapath].default_multiplier:
        kind = datapath
    if "inverters" in parameters:
        return [design_name(kind, inverters=count) for count in _FUSED_INVERTERS]
    if "word_width" in parameters:
        widths = (32,) if get_target(subject.target).has_slow_carries else (32, 64)
        return [design_name(kind, word_width=width) for width in widths]
    return [kind]


def _as_balanced(subject: Subject, multiplier: str, budget: int) -> list[str]:
    """Wide designs with the inverter, and with as many terms as keep their multiplier busy."""
    kind, designs = f"wide-{multiplier}", []
    # Sums as factors are wider, and may take more DSP blocks. Not every design can have them.
    terms = 2 if multiplier == "polynomial" or subject.modulus < LEAST_MODULUS else TERM_COUNTS[-1]
    sizes = (
        _budgets(subject, design_name(kind, terms=terms), budget)
        if MULTIPLIERS[multiplier].scalable
        else [None]
    )
    for size in ({} if dsps is None else {"dsp_budget": dsps} for dsps in sizes):
        if _dsps(subject, widest := design_name(kind, **size, terms=terms)) <= budget:
            interval = cast(NamedCore, subject.build(widest)).multiplier.interval
            designs.append(design_name(kind, **size, terms=min(terms, terms_for(interval)), inverters=1))
    return designs


def candidates(subject: Subject, budget: int, multiplier: str | None = None) -> list[str]:
    """Those that suit the subject and take at most `budget` DSP blocks; with `multiplier`, of that kind."""
    multipliers = [multiplier] if multiplier else MULTIPLIERS
    pairs = itertools.product(DATAPATHS if subject.curve else [None], multipliers)
    designs = [design for datapath, kind in pairs for design in _sizes(subject, datapath, kind, budget)]
    if subject.curve:
        designs += [design for kind in multipliers for design in _as_balanced(subject, kind, budget)]
    if subject.curve and CORE_KINDS[PROGRAMMABLE][1] in multipliers:
        designs += _programmable(subject, budget)
    return [design for design in designs if _dsps(subject, design) <= budget]
