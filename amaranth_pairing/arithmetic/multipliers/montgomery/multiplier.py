"""The Montgomery reducer, and the modular multiplier made of it and the Karatsuba multiplier."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from amaranth_pairing._checks import (
    MAX_WIDTH,
    require_integer,
    require_modulus,
    require_operand,
    require_type,
)
from amaranth_pairing.targets.target import DEFAULT_TILE, Tile, require_tile

from ...adders.carry import make_canonical
from ...dsp.blocks import DspPipelineConfig
from ...dsp.folding import folded_product
from ...dsp.karatsuba import first_within, fold_intervals, product_tiles
from ...interface import Demand, SizedMultiplier
from ...pipeline import Number, Pipeline
from .reduction import ReductionPlan, loose_bound, narrow_plans, plan_reduction


@dataclass(frozen=True, kw_only=True)
class _Montgomery(DspPipelineConfig):
    modulus: int
    tile: Tile = DEFAULT_TILE
    dsp_budget: int | None = None
    min_interval: int = 1
    canonical: bool = True
    headroom: int = 1

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        require_tile(self.tile)
        require_type("canonical", self.canonical, bool)
        require_integer("headroom", self.headroom, 1, 1 << MAX_WIDTH)
        _ = self._plan

    @abstractmethod
    def _tiles_of(self, plan: ReductionPlan) -> int: ...

    @property
    def _residue_bound(self) -> int:
        reduced = self.modulus if self.canonical else loose_bound(self.modulus)
        return max(reduced, self.headroom * self.modulus)

    @property
    def _product_bound(self) -> int:
        return self._residue_bound**2

    def _plans(self) -> Iterator[ReductionPlan]:
        """The fastest first."""
        for interval in fold_intervals(self.tile, self._residue_bound.bit_length(), self.min_interval):
            yield plan_reduction(self.modulus, self.tile, interval, self._product_bound)
        yield from narrow_plans(self.modulus, self.tile, self.min_interval, self._product_bound)

    @cached_property
    def _plan(self) -> ReductionPlan:
        return first_within(self.dsp_budget, self._tiles_of, self._plans())

    @property
    def interval(self) -> int:
        return self._plan.interval

    @property
    def dsp_count(self) -> int:
        """DSP blocks. Synthesis needs fewer where a constant digit is trivial."""
        return self.tile.dsp_count(self._tiles_of(self._plan))

    @property
    def radix(self) -> int:
        """Montgomery's R, a power of two. It depends on every parameter, so always take it from here."""
        return self._plan.radix

    def _reduced_bound(self, bound: int) -> int:
        return self.modulus if self.canonical else self._plan.result_bound(bound)

    def _reduce_model(self, value: int) -> int:
        reduced = self._plan.model(value)
        return reduced - self.modulus if self.canonical and reduced >= self.modulus else reduced

    def _reduce(self, pipe: Pipeline, value: Number) -> Number:
        reduced = self._plan.build(pipe, value, self._product_bound)
        return make_canonical(pipe, reduced, self.modulus, "canonical") if self.canonical else reduced


@dataclass(frozen=True, kw_only=True)
class MontgomeryReducer(_Montgomery):
    """`value = product / radix mod modulus`, for a product of two residues.

    `create()` gives a pipelined unit whose operand is `product`, which must be below `operand_bound`.
    The parameters are those of `MontgomeryMultiplier`.
    """

    def _tiles_of(self, plan: ReductionPlan) -> int:
        return plan.multipliers

    @property
    def operand_bound(self) -> int:
        """The unreduced product must be below this."""
        return self._product_bound

    def result_bound(self, bound: int) -> int:
        """Results are below this when the operand is below `bound`."""
        return self._reduced_bound(bound)

    def model(self, product: int) -> int:
        """The result, bit for bit."""
        require_operand("product", product, self.operand_bound)
        return self._reduce_model(product)

    @property
    def _operand_widths(self) -> dict[str, int]:
        return {"product": (self.operand_bound - 1).bit_length()}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        return self._reduce(pipe, operands["product"])


@dataclass(frozen=True, kw_only=True)
class MontgomeryMultiplier(_Montgomery, SizedMultiplier):
    """`value = a * b / radix mod modulus`: a `KaratsubaMultiplier` and a `MontgomeryReducer` in one pipeline.

    The reduction starts on the low limbs of the product while the high ones are still being summed.
    `create()` gives a pipelined unit whose operands are `a` and `b`, both below `operand_bound`.

    Parameters
    ----------
    modulus : int
        Odd, of up to 2,048 bits. It need not be prime.
    tile : Tile
        The shape of a DSP block; by default the ECP5's.
    dsp_budget : int, optional
        The most blocks to use; with a tile of LUTs, the most tiles. Without it there is one result
        a cycle.
    min_interval : int
        Fold at least this far, where operands cannot come faster anyway.
    canonical : bool
        If true, operands and results are below the modulus. If false, both may exceed it by up to a
        quarter, which saves the final subtraction.
    headroom : int
        Operands may also be anything below this many times the modulus, for sums that are not reduced.

    Raises
    ------
    InputError
        If the modulus is even or out of range, or the budget is too small for it.
    """

    tuning = ("min_interval",)
    luts_a_bit, luts_a_block = (3.17, 6.1), (89.2, 47.6)

    @classmethod
    def sized(cls, demand: Demand) -> Self:
        modulus = demand.modulus
        return cls(
            modulus=modulus,
            tile=demand.target.tile,
            dsp_budget=demand.dsp_budget,
            min_interval=demand.tuning.get("min_interval", demand.min_interval),
            canonical=demand.canonical,
            headroom=-(-demand.operand_bound // modulus)
            if demand.operand_bound > loose_bound(modulus)
            else 1,
        )

    def _tiles_of(self, plan: ReductionPlan) -> int:
        width = self._operand_widths["a"]
        return product_tiles(self.tile, width, width, plan.interval) + plan.multipliers

    @property
    def operand_bound(self) -> int:
        return self._residue_bound

    def result_bound(self, a_bound: int, b_bound: int) -> int:
        """Results are below this when the operands are below these."""
        return self._reduced_bound((a_bound - 1) * (b_bound - 1) + 1)

    def model(self, a: int, b: int) -> int:
        """The result, bit for bit."""
        require_operand("a", a, self.operand_bound)
        require_operand("b", b, self.operand_bound)
        return self._reduce_model(a * b)

    @property
    def _operand_widths(self) -> dict[str, int]:
        return dict.fromkeys("ab", (self.operand_bound - 1).bit_length())

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        return self._reduce(pipe, folded_product(pipe, self.tile, operands["a"], operands["b"], "product"))
