"""The asymmetric Karatsuba integer multiplier."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from amaranth_pairing._checks import MAX_WIDTH, require_integer, require_operand, require_type
from amaranth_pairing.errors import InputError
from amaranth_pairing.targets.target import DEFAULT_TILE, Tile, require_tile

from ..pipeline import Number, Pipeline
from .blocks import DspPipelineConfig
from .folding import folded_product, limb_width
from .tiling import best_tiling

T = TypeVar("T")


def product_tiles(tile: Tile, a_width: int, b_width: int, interval: int, *, schoolbook: bool = False) -> int:
    return best_tiling(tile, a_width, limb_width(b_width, interval), schoolbook=schoolbook).multipliers


def first_within(dsp_budget: int | None, tiles: Callable[[T], int], designs: Iterable[T]) -> T:
    """The first of `designs` that needs no more than `dsp_budget` tiles."""
    if dsp_budget is not None:
        require_integer("dsp_budget", dsp_budget, 1)
    needs = []
    for design in designs:
        if dsp_budget is None or (need := tiles(design)) <= dsp_budget:
            return design
        needs.append(need)
    raise InputError(f"dsp_budget must be at least {min(needs)} for operands this wide, not {dsp_budget}")


def fold_intervals(tile: Tile, width: int, min_interval: int) -> range:
    """The intervals worth trying: beyond one digit a step, folding a product saves nothing."""
    require_integer("min_interval", min_interval, 1, MAX_WIDTH)
    return range(min_interval, max(min_interval, limb_width(width, min(tile.a_digit, tile.b_digit))) + 1)


@dataclass(frozen=True, kw_only=True)
class KaratsubaMultiplier(DspPipelineConfig):
    """`value = a * b`, for unsigned integers.

    Digit products are paired by the asymmetric Karatsuba rule (Awaludin et al., "A High-Performance
    ECC Processor Over Curve448", eq. 9), summed by a compressor tree and resolved by a pipelined
    adder. Under a DSP budget, `b` is cut into limbs and the same tiles take one limb a cycle.
    On a DSP48, a pair's wider difference is taken by the pre-adder, and the two products that it
    reuses are added by the post-adder.

    `create()` gives a pipelined unit whose operands are `a` and `b`.

    Parameters
    ----------
    a_width, b_width : int
        Operand widths, up to 2,048 bits.
    tile : Tile
        The shape of a DSP block; by default the ECP5's.
    dsp_budget : int, optional
        The most blocks to use; with a tile of LUTs, the most tiles. Without it there is one product
        a cycle.
    min_interval : int
        Fold at least this far, where operands cannot come faster anyway.
    schoolbook : bool
        Give every digit product a block of its own: the baseline.

    Raises
    ------
    InputError
        If a width is out of range, or the budget is less than one row of tiles across `a`.
    """

    a_width: int
    b_width: int
    tile: Tile = DEFAULT_TILE
    dsp_budget: int | None = None
    min_interval: int = 1
    schoolbook: bool = False

    def __post_init__(self) -> None:
        require_integer("a_width", self.a_width, 1, MAX_WIDTH)
        require_integer("b_width", self.b_width, 1, MAX_WIDTH)
        require_tile(self.tile)
        require_type("schoolbook", self.schoolbook, bool)
        _ = self.interval

    def _tiles_at(self, interval: int) -> int:
        return product_tiles(self.tile, self.a_width, self.b_width, interval, schoolbook=self.schoolbook)

    @cached_property
    def _interval(self) -> int:
        intervals = fold_intervals(self.tile, self.b_width, self.min_interval)
        return first_within(self.dsp_budget, self._tiles_at, intervals)

    @property
    def interval(self) -> int:
        return self._interval

    @property
    def dsp_count(self) -> int:
        """DSP blocks. Synthesis may move the product of a very short digit into LUTs."""
        return self.tile.dsp_count(self._tiles_at(self.interval))

    def model(self, a: int, b: int) -> int:
        """The product. Raises `InputError` for an operand that is too wide."""
        require_operand("a", a, 1 << self.a_width)
        require_operand("b", b, 1 << self.b_width)
        return a * b

    @property
    def _operand_widths(self) -> dict[str, int]:
        return {"a": self.a_width, "b": self.b_width}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        return folded_product(
            pipe, self.tile, operands["a"], operands["b"], "product", schoolbook=self.schoolbook
        )
