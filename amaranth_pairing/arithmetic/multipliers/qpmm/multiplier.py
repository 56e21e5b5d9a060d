"""The fully unrolled quotient-pipelining Montgomery multiplier (QPMM) of Sakamoto et al."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from amaranth_pairing._checks import require_integer, require_modulus, require_operand
from amaranth_pairing.targets.target import DEFAULT_TILE, Tile, require_tile

from ...dsp.blocks import DspPipelineConfig
from ...dsp.folding import limb_width
from ...interface import AreaTerm, Demand, SizedMultiplier
from ...pipeline import Number, Pipeline
from .array import QpmmArray

MAX_HEADROOM = 1 << 64


@dataclass(frozen=True, kw_only=True)
class QPMMultiplier(DspPipelineConfig, SizedMultiplier):
    """`value = a * b / radix mod modulus`, one product per cycle, with almost all its sums inside DSP blocks.

    This is Algorithm 2 of Sakamoto et al., "High-Throughput Bilinear Pairing Processor for Server-Side
    FPGA Applications". It works modulo `scaled_modulus`, the least multiple of the modulus that is -1
    modulo 2^k, where k is the tile's narrower digit. A quotient digit is then the low k bits of the sum::

        S = 0;  for each digit b[i], then for one more that is 0:
            q = S mod 2^k;  S = (S >> k) + q * ((scaled_modulus + 1) >> k) + b[i] * a

    (The paper multiplies q by `scaled_modulus` itself, which gives wrong residues.) So
    `value = (a * b + Q * scaled_modulus) / radix` for some Q below `radix`. Results are below
    `2 * scaled_modulus`, which is up to k + 1 bits wider than the modulus, and multiplying by 1 does not
    make them canonical.

    `create()` gives a pipelined unit whose operands are `a` and `b`, both below `operand_bound`.

    Parameters
    ----------
    modulus : int
        Odd, of up to 2,048 bits. It need not be prime.
    tile : Tile
        The shape of a DSP block; by default the ECP5's. A DSP48E2 holds every sum. Other blocks have
        one addend too few, and need a short fabric adder for each pair.
    pe_latency : int
        The cycles of each processing element, and so of each step above: 1 to 4. With 3, every register
        of the blocks is in use. With 4 there is also one in the fabric between blocks.
    headroom : int
        `operand_bound` is this many times `scaled_modulus`, for sums that are not reduced. At least 2,
        so that a result can be an operand. The default is the paper's.

    Raises
    ------
    InputError
        If the modulus is even, or a parameter is out of range.
    """

    modulus: int
    tile: Tile = DEFAULT_TILE
    pe_latency: int = 4
    headroom: int = 1024

    tuning = ("pe_latency",)
    scalable = False
    luts_a_bit, luts_a_block = (0, 12.3), (44.3, 13.4)

    @property
    def area(self) -> list[AreaTerm]:
        if self.tile.block != "DSP48E2":
            return super().area
        # These blocks hold every sum, which leaves only the delay lines.
        return [AreaTerm("QPMMultiplier DSP48E2", self.dsp_count, (0, 15.3))]

    @classmethod
    def sized(cls, demand: Demand) -> Self:
        least = cls(modulus=demand.modulus, tile=demand.target.tile, headroom=2)
        headroom = max(-(-demand.operand_bound // least.scaled_modulus), least.headroom)
        return replace(least, headroom=headroom, pe_latency=demand.tuning.get("pe_latency", least.pe_latency))

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        require_tile(self.tile)
        require_integer("pe_latency", self.pe_latency, 1, 4)
        require_integer("headroom", self.headroom, 2, MAX_HEADROOM)

    @property
    def _digit(self) -> int:
        return min(self.tile.schoolbook_digits)

    @cached_property
    def scaled_modulus(self) -> int:
        """The multiple of the modulus that it works with: the paper's M~."""
        return pow(-self.modulus, -1, 1 << self._digit) * self.modulus

    @cached_property
    def _steps(self) -> int:
        # a * b / radix is below scaled_modulus for all operands if radix >= headroom^2 * scaled_modulus.
        return limb_width((self.headroom * self.operand_bound - 1).bit_length(), self._digit)

    @property
    def _array(self) -> QpmmArray:
        constant = (self.scaled_modulus + 1) >> self._digit
        return QpmmArray(self.tile, constant, self._operand_widths["a"], self._steps, self.pe_latency)

    @property
    def interval(self) -> int:
        return 1

    @property
    def dsp_count(self) -> int:
        """DSP blocks. Synthesis needs fewer where a digit is very short, trivial or repeated."""
        return self.tile.dsp_count(self._array.multipliers)

    @property
    def radix(self) -> int:
        """Montgomery's R, a power of two. It depends on the tile and the headroom."""
        return 1 << (self._digit * self._steps)

    @property
    def operand_bound(self) -> int:
        return self.headroom * self.scaled_modulus

    @property
    def largest_result(self) -> int:
        return 2 * self.scaled_modulus

    def result_bound(self, a_bound: int, b_bound: int) -> int:
        """Results are below this when the operands are below these."""
        return ((a_bound - 1) * (b_bound - 1) + (self.radix - 1) * self.scaled_modulus) // self.radix + 1

    def model(self, a: int, b: int) -> int:
        """The result, bit for bit."""
        require_operand("a", a, self.operand_bound)
        require_operand("b", b, self.operand_bound)
        quotient = a * b * pow(-self.scaled_modulus, -1, self.radix) % self.radix
        return (a * b + quotient * self.scaled_modulus) // self.radix

    @property
    def _operand_widths(self) -> dict[str, int]:
        return dict.fromkeys("ab", (self.operand_bound - 1).bit_length())

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        width = (self.result_bound(self.operand_bound, self.operand_bound) - 1).bit_length()
        return self._array.build(pipe, operands["a"], operands["b"], width)
