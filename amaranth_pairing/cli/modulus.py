"""`--modulus`, and the single multiplier that `export` and `report` take in the place of a core."""

import argparse

from amaranth_pairing._fields import WITH_COLONS, read_integer
from amaranth_pairing.arithmetic import MultiplierConfig
from amaranth_pairing.arithmetic.multipliers import MULTIPLIERS
from amaranth_pairing.cores.compose import DEFAULT_CURVE, find_curve
from amaranth_pairing.curves.seeds import parse_seed
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.explore.designs import multiplier_alone
from amaranth_pairing.targets import DEFAULT_TARGET, Resources, get_target

from .design import Design

FORMS = "in decimal, in 0x hex or as a sum such as 2^255-19"


def read_modulus(text: str) -> int:
    if WITH_COLONS.fullmatch(text.strip()):
        return read_integer("the modulus", text)
    try:
        return parse_seed(text)
    except InputError as error:
        raise InputError(str(error).replace("the seed", "the modulus", 1)) from None


def given_modulus(options: argparse.Namespace) -> int | None:
    if options.modulus is not None and options.curve is not None:
        raise UsageError("give --modulus or --curve, not both")
    return None if options.modulus is None else read_modulus(options.modulus)


def add_multiplier_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "a single multiplier", "With --multiplier and no --core, the design is that multiplier alone."
    )
    group.add_argument("--modulus", metavar="N", help=f"its modulus, {FORMS} (default: the prime of --curve)")


def single_multiplier(
    design: Design, options: argparse.Namespace, copies: int = 1
) -> MultiplierConfig | None:
    """None if the options ask for a core."""
    kind, budget, part = design.multiplier, design.dsp_budget, design.part
    if kind is None or design.core is not None or design.image is not None:
        if options.modulus is not None:
            raise UsageError("--modulus goes with a --multiplier alone, without --core or --image")
        return None
    if design.entries is not None:
        raise UsageError("--multiplier without --core is the multiplier alone, which has no --entries")
    if budget is not None and not MULTIPLIERS[kind].scalable:
        raise UsageError(f"the {kind} multiplier has one size, and so no --dsp-budget")
    if (modulus := given_modulus(options)) is None:
        modulus = find_curve(DEFAULT_CURVE if design.curve is None else design.curve).p
    if budget is None and part:
        budget = max(part.capacity.dsps // copies, 1)
    try:
        config = multiplier_alone(
            kind, modulus, get_target(design.family or DEFAULT_TARGET.name), dsp_budget=budget
        )
    except InputError as error:
        if part and design.dsp_budget is None and copies > 1:
            raise InputError(f"{error}; {copies} copies share the part's {part.capacity.dsps}") from None
        raise
    if part:
        part.check_fit(Resources(luts=0, ffs=0, dsps=copies * config.dsp_count, brams=0))
    return config
