"""The modular integer polynomial Montgomery multiplier (MIPMM), for BN primes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

from amaranth.hdl import Value

from amaranth_pairing._checks import require_integer, require_modulus, require_operand
from amaranth_pairing.errors import InputError
from amaranth_pairing.targets.target import DEFAULT_TILE, Tile, require_tile

from ...dsp.blocks import DspPipelineConfig
from ...interface import Demand, Representation, SizedMultiplier
from ...pipeline import Number, Pipeline
from .core import CorePlan, plan_core
from .five_term import SUBSETS, factor_width, five_term_product
from .form import (
    TERMS,
    Reduction,
    Span,
    bn_seed,
    centred_digits,
    convolve,
    evaluate,
    plan_reduction,
)
from .reducer import reduce_coefficients, signed_wire

MAX_HEADROOM = 255


@dataclass(frozen=True, kw_only=True)
class PolynomialMultiplier(DspPipelineConfig, SizedMultiplier):
    """`value = a * b / radix mod modulus`, on polynomials in the seed of a BN prime: Brinci's MIPMM.

    Five signed coefficients x stand for `sum(x[i] * abs(seed)^i)`, which may be negative or far above
    the modulus. They are packed lowest first, in two's complement, into fields of `coefficient_widths`.
    Operands and results have the same fields, and add and subtract coefficient by coefficient.

    One core computes the 14 products of a five-term Karatsuba (Brinci et al., "Efficient Hardware
    Design for Computing Pairings Using Few FPGA In-built DSPs", Algorithm 3). The reduction of their
    Algorithm 2 needs only shifts and additions. As printed, its coefficients outgrow its operands, so
    here all nine are carried before the division by the seed's power, and the result's once more.
    Where interval arithmetic shows that this is too little, there are more passes or a higher power.

    `create()` gives a pipelined unit whose operands are `a` and `b`. The magnitudes of their
    coefficients must be at most `operand_limits`; those of the result are at most `result_limits`.

    Parameters
    ----------
    modulus : int
        36u^4 + 36u^3 + 24u^2 + 6u + 1, for a seed u of either sign whose magnitude is at least 15 and
        less than 2^(t/2) away from some 2^t. It need not be prime.
    tile : Tile
        The shape of a DSP block; by default the ECP5's.
    dsp_budget : int, optional
        The most blocks to use; with a tile of LUTs, the most tiles. Without it the core takes a product
        every cycle. For a 64-bit seed on DSP48s, 11 gives the paper's pipelined core, with an interval
        of 14, and 7 its serial one, with 28.
    headroom : int
        An operand may be the sum of this many results or encoded residues, each with either sign.

    Raises
    ------
    InputError
        If the modulus is not of that form, its seed is too small or too far from a power of two, the
        budget is too small for it, or the headroom is out of range.
    """

    modulus: int
    tile: Tile = DEFAULT_TILE
    dsp_budget: int | None = None
    headroom: int = 7

    luts_a_bit, luts_a_block = (18.8, 15.1), (40.8, 0)

    @classmethod
    def sized(cls, demand: Demand) -> Self:
        # Its adder trims every sum, so an operand needs only a little more room than a product.
        return cls(modulus=demand.modulus, tile=demand.target.tile, dsp_budget=demand.dsp_budget, headroom=2)

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        require_tile(self.tile)
        require_integer("headroom", self.headroom, 1, MAX_HEADROOM)
        if self.dsp_budget is not None:
            require_integer("dsp_budget", self.dsp_budget, 1)
        _ = self._core

    @property
    def seed(self) -> int:
        """The seed u of the BN prime."""
        return bn_seed(self.modulus)

    @property
    def shift(self) -> int:
        """The exponent of the power of two that the seed is near."""
        return self._reduction.shift

    @property
    def _reduction(self) -> Reduction:
        return plan_reduction(self.seed, self.headroom)[0]

    @cached_property
    def _core(self) -> CorePlan:
        return plan_core(self.tile, factor_width(self.operand_limits), self.dsp_budget)

    @property
    def interval(self) -> int:
        return max(len(SUBSETS) * self._core.folds, self._reduction.length)

    @property
    def dsp_count(self) -> int:
        """DSP blocks. Synthesis may move the product of a very short digit into LUTs."""
        return self.tile.dsp_count(len(self._core.blocks))

    @property
    def representation(self) -> Representation:
        return "polynomial"

    @property
    def radix(self) -> int:
        """Montgomery's R: the fifth power of the seed's magnitude, or a higher one if the seed is small."""
        return abs(self.seed) ** self._reduction.steps

    @property
    def result_limits(self) -> tuple[int, ...]:
        """The greatest magnitude of each coefficient of a result, or of an encoded residue."""
        return plan_reduction(self.seed, self.headroom)[1]

    @property
    def operand_limits(self) -> tuple[int, ...]:
        """The greatest magnitude of each coefficient of an operand."""
        return tuple(self.headroom * limit for limit in self.result_limits)

    @property
    def coefficient_widths(self) -> tuple[int, ...]:
        """The bits of each coefficient of an operand or a result, lowest first."""
        return tuple(limit.bit_length() + 1 for limit in self.operand_limits)

    @property
    def plain_magnitude(self) -> int:
        """The greatest magnitude of the integer that a product with the polynomial 1 stands for.

        :meta private:
        """
        spans = self._reduction([Span(-limit, limit) for limit in self.operand_limits])
        return evaluate([span.magnitude for span in spans], abs(self.seed))

    @cached_property
    def fields(self) -> list[tuple[int, int]]:
        """Where each coefficient starts and stops in an operand.

        :meta private:
        """
        return list(pairwise(accumulate(self.coefficient_widths, initial=0)))

    @property
    def operand_bound(self) -> int:
        """Packed operands are below this, but what makes them valid is `operand_limits`."""
        return 1 << sum(self.coefficient_widths)

    def result_bound(self, a_bound: int, b_bound: int) -> int:
        """Packed results are below this. `result_limits` says more."""
        return self.operand_bound

    def _require_limits(self, name: str, coefficients: Sequence[int]) -> None:
        if len(coefficients) != TERMS:
            raise InputError(f"{name} must have {TERMS} coefficients, not {len(coefficients)}")
        for power, (coefficient, limit) in enumerate(zip(coefficients, self.operand_limits, strict=True)):
            require_integer(f"coefficient {power} of {name}", coefficient, -limit, limit)

    def pack(self, coefficients: Sequence[int]) -> int:
        """The operand with these coefficients, lowest first."""
        self._require_limits("an operand", coefficients)
        fields = zip(coefficients, self.fields, strict=True)
        return sum(coefficient % (1 << (stop - start)) << start for coefficient, (start, stop) in fields)

    def unpack(self, value: int) -> list[int]:
        """The coefficients of an operand or a result, lowest first."""
        require_operand("value", value, self.operand_bound)
        return [
            (value % (1 << stop) >> start) - ((value >> (stop - 1) & 1) << (stop - start))
            for start, stop in self.fields
        ]

    def coefficients(self, name: str, operand: int) -> list[int]:
        """`unpack`, for an operand that must keep to `operand_limits`."""
        self._require_limits(name, coefficients := self.unpack(operand))
        return coefficients

    def encode(self, residue: int) -> int:
        """The operand that stands for a residue."""
        return self.pack(centred_digits(super().encode(residue), abs(self.seed)))

    def decode(self, value: int) -> int:
        """The residue, below the modulus, that an operand or a result stands for."""
        return super().decode(evaluate(self.unpack(value), abs(self.seed)))

    def model(self, a: int, b: int) -> int:
        """The result, bit for bit."""
        x, y = self.coefficients("a", a), self.coefficients("b", b)
        return self.pack([span.low for span in self._reduction([Span(c, c) for c in convolve(x, y)])])

    @property
    def _operand_widths(self) -> dict[str, int]:
        return dict.fromkeys("ab", sum(self.coefficient_widths))

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        def coefficients(name: str) -> list[Value]:
            return [pipe.read(operands[name][start:stop], 1).as_signed() for start, stop in self.fields]

        product = five_term_product(
            pipe,
            self._core,
            coefficients("a"),
            coefficients("b"),
            self.operand_limits,
            self._reduction.length,
        )
        result = reduce_coefficients(pipe, self._reduction, product)
        fields = []
        for power, (limit, width) in enumerate(zip(self.result_limits, self.coefficient_widths, strict=True)):
            value = signed_wire(pipe, result.value, limit.bit_length() + 1, f"v{power}")
            field = pipe.number(value, result.start + power, f"v{power}")
            fields += [field, *[field[-1:]] * (width - len(value))]
        return Number.join(fields)
