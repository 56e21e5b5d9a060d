"""The Montgomery multiplier with the most products for its DSP blocks."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...dsp.karatsuba import fold_intervals
from ..montgomery.multiplier import MontgomeryMultiplier
from ..montgomery.reduction import ReductionPlan
from .reduction import digit_fold_plans


@dataclass(frozen=True, kw_only=True)
class DigitFoldMultiplier(MontgomeryMultiplier):
    """`value = a * b / radix mod modulus`: a `KaratsubaMultiplier`, and a reduction that goes by digits.

    In Montgomery's reduction, each digit of the quotient waits for the one before, or else costs a second
    product. Here each low digit of the product is multiplied by a constant, its weight modulo the modulus,
    and the results are added up. That sum is only a digit wider than the modulus, so one short Montgomery
    step in LUTs ends the reduction. Where DSP blocks are short, two digits share a row of them by
    Winograd's rule for inner products, which costs a pre-adder for each operand.

    It has the parameters of `MontgomeryMultiplier`. At the same interval it takes fewer DSP blocks and
    fewer cycles than that one, and at long intervals more LUTs.
    """

    luts_a_bit, luts_a_block = (29.5, 12.0), (5.91, 33.5)

    def _plans(self) -> Iterator[ReductionPlan]:
        for interval in fold_intervals(self.tile, self._residue_bound.bit_length(), self.min_interval):
            yield from digit_fold_plans(self.modulus, self.tile, interval, self._product_bound)
