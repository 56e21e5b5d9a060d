"""Montgomery reduction without a feedback loop, so that it pipelines like a multiplier.

Word-serial reduction waits for each quotient digit before it can find the next. Here all but one of
those steps are replaced by independent products with constants. With K = steps * limb:

    U = (T >> K) + sum of t[s] * (2^(s*limb - K) mod p)      t[s]: the low limbs of T;  U = T / 2^K mod p
    q = U * (-1/p) mod 2^F                                   one ordinary Montgomery step of F bits
    V = (U + q*p) >> F                                       V = T / 2^(K+F) mod p
"""

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from amaranth_pairing.targets.target import Tile

from ...dsp.folding import limb_width, low_product, split, sum_of_products
from ...dsp.tiling import best_tiling
from ...pipeline import Number, Pipeline


def loose_bound(modulus: int) -> int:
    """Values below this are nearly reduced: one conditional subtraction makes them canonical.

    The quarter above the modulus is what lets adders and reducers do without an exact comparison.
    """
    return modulus + modulus // 4 + 1


@dataclass(frozen=True)
class ReductionPlan:
    """The limb sizes of a reduction. With `steps` 0 it is Montgomery's own, in one step."""

    modulus: int
    tile: Tile
    interval: int
    steps: int
    limb: int
    quotient_bits: int

    @property
    def radix(self) -> int:
        return 1 << (self.steps * self.limb + self.quotient_bits)

    @functools.cached_property
    def _weights(self) -> list[int]:
        return [pow(2, (s - self.steps) * self.limb, self.modulus) for s in range(self.steps)]

    @functools.cached_property
    def _negated_inverse(self) -> int:
        return pow(-self.modulus, -1, 1 << self.quotient_bits)

    @property
    def _modulus_limb(self) -> int:
        return limb_width(self.modulus.bit_length(), self.interval)

    @property
    def multipliers(self) -> int:
        bits = self.quotient_bits
        tilings = [best_tiling(self.tile, bits, bits, bits), best_tiling(self.tile, bits, self._modulus_limb)]
        if self.steps:
            tilings.append(best_tiling(self.tile, self.modulus.bit_length(), self.limb))
        return sum(tiling.multipliers for tiling in tilings)

    def _folded_maximum(self, maximum: int) -> int:
        return (maximum >> (self.steps * self.limb)) + ((1 << self.limb) - 1) * sum(self._weights)

    def result_bound(self, bound: int) -> int:
        """Results are below this when the input is below `bound`."""
        most = self._folded_maximum(bound - 1) + ((1 << self.quotient_bits) - 1) * self.modulus
        return (most >> self.quotient_bits) + 1

    def model(self, value: int) -> int:
        folded = value >> (self.steps * self.limb)
        for s, weight in enumerate(self._weights):
            folded += (value >> (s * self.limb)) % (1 << self.limb) * weight
        quotient = folded * self._negated_inverse % (1 << self.quotient_bits)
        return (folded + quotient * self.modulus) >> self.quotient_bits

    def build(self, pipe: Pipeline, value: Number, bound: int) -> Number:
        """The hardware of `model`, for a value below `bound`."""
        bits, low_bits = self.quotient_bits, self.steps * self.limb
        if self.steps:
            value = sum_of_products(
                pipe,
                self.tile,
                [pipe.constant(weight, self.modulus.bit_length()) for weight in self._weights],
                split(value[:low_bits], self.limb),
                addends=[*[None] * (self.steps - 1), value[low_bits:]],
                # The bits that the quotient needs are then one segment, and wait for no carry.
                period=bits,
                width=self._folded_maximum(bound - 1).bit_length(),
                name="fold",
            )
        low = Number.join([value, pipe.constant(0, bits)])[:bits]
        quotient = low_product(pipe, self.tile, low, pipe.constant(self._negated_inverse, bits), "quotient")

        limb = self._modulus_limb
        limbs = split(pipe.constant(self.modulus), limb)
        last = (len(limbs) - 1) * limb
        total = sum_of_products(
            pipe,
            self.tile,
            [quotient] * len(limbs),
            limbs,
            addends=[*split(value[:last], limb), value[last:]],
            shift=limb,
            width=bits + (loose_bound(self.modulus) - 1).bit_length(),
            name="cancel",
        )
        return total[bits:]


Plan = TypeVar("Plan", bound=ReductionPlan)


def enough_bits(plan: Plan, bound: int) -> Plan:
    """The plan with a quotient just wide enough to take inputs below `bound` to below `loose_bound`."""
    while plan.result_bound(bound) > loose_bound(plan.modulus):
        plan = dataclasses.replace(plan, quotient_bits=plan.quotient_bits + 1)
    return plan


def one_step_reduction(modulus: int, tile: Tile, bound: int) -> ReductionPlan:
    """For one input a cycle that is only a few bits wider than the modulus."""
    return enough_bits(ReductionPlan(modulus, tile, 1, 0, 0, (bound // modulus).bit_length()), bound)


@functools.cache
def plan_reduction(modulus: int, tile: Tile, interval: int, bound: int) -> ReductionPlan:
    """The plan with the fewest DSP blocks that takes inputs below `bound` to below `loose_bound`."""
    width = modulus.bit_length()
    digits = {tile.a_digit, tile.b_digit, *tile.schoolbook_digits}
    shapes = {(0, 0)} | {
        (min(interval, width // limb), limb)
        for digit in digits
        for limb in range(digit, min(limb_width(width, interval) + digit, width + 1), digit)
    }
    plans = [_plan_of_shape(modulus, tile, interval, steps, limb, bound) for steps, limb in sorted(shapes)]
    return min(plans, key=lambda plan: plan.multipliers)


def narrow_plans(modulus: int, tile: Tile, min_interval: int, bound: int) -> Iterator[ReductionPlan]:
    """Ever slower plans, with limbs of less than a digit. Their shorter quotient saves a block or two."""
    width = modulus.bit_length()
    digit = min(tile.a_digit, tile.b_digit, width)
    for limb in reversed(range(limb_width(digit, 2), digit)):
        interval = max(limb_width(width, limb), min_interval)
        yield _plan_of_shape(modulus, tile, interval, width // limb, limb, bound)


def _plan_of_shape(
    modulus: int, tile: Tile, interval: int, steps: int, limb: int, bound: int
) -> ReductionPlan:
    bits = max(limb, (bound // modulus).bit_length() - steps * limb, 1)
    return enough_bits(ReductionPlan(modulus, tile, interval, steps, limb, bits), bound)
