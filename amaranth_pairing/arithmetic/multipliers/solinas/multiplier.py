"""The Solinas reducer, and the modular multiplier made of it and one array of Karatsuba tiles."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from amaranth_pairing._checks import MAX_WIDTH, require_integer, require_modulus, require_operand
from amaranth_pairing.errors import InputError
from amaranth_pairing.targets.target import DEFAULT_TILE, Tile, require_tile

from ...dsp.blocks import DspPipelineConfig
from ...dsp.compressor import segment_edges
from ...dsp.folding import limb_width
from ...dsp.limb_product import limb_product
from ...dsp.tiling import best_tiling
from ...interface import AreaTerm, Demand, SizedMultiplier
from ...pipeline import Number, Pipeline
from .form import SolinasForm
from .reduction import Piece, reduce_pieces

# Every limb of the product is a set of terms for the reducer, so its area grows with their number.
_MAX_LIMBS = 8


@dataclass(frozen=True, kw_only=True)
class _Solinas(DspPipelineConfig):
    modulus: int
    max_chain: int = 80

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        require_integer("max_chain", self.max_chain, 4, MAX_WIDTH)
        _ = self._form, self.latency

    @cached_property
    def _form(self) -> SolinasForm:
        return SolinasForm(self.modulus)

    @property
    def _width(self) -> int:
        return self.modulus.bit_length()


@dataclass(frozen=True, kw_only=True)
class SolinasReducer(_Solinas):
    """`value = product mod modulus`, canonical, one per cycle and with no DSP block.

    `create()` gives a pipelined unit whose operand is `product`: any value of twice the modulus's width.
    The parameters `modulus` and `max_chain` are those of `SolinasMultiplier`.
    """

    @property
    def interval(self) -> int:
        return 1

    @property
    def dsp_count(self) -> int:
        """Always 0."""
        return 0

    @property
    def operand_bound(self) -> int:
        """The unreduced product must be below this."""
        return 1 << (2 * self._width)

    def result_bound(self, bound: int) -> int:
        """Results are below this when the operand is below `bound`."""
        return min(bound, self.modulus)

    def model(self, product: int) -> int:
        """The result, bit for bit."""
        require_operand("product", product, self.operand_bound)
        return product % self.modulus

    @property
    def _operand_widths(self) -> dict[str, int]:
        return {"product": 2 * self._width}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        piece = Piece(operands["product"], 0, self.operand_bound - 1)
        return reduce_pieces(
            pipe, self._form, [piece], segment_edges(self._width, self._width, self.max_chain)
        )


@dataclass(frozen=True, kw_only=True)
class SolinasMultiplier(_Solinas, SizedMultiplier):
    """`value = a * b mod modulus`, on plain residues, for a modulus 2^n - c with a sparse c.

    As 2^n = c, the high half of a product folds onto the low half by shifts and additions, which are all
    derived from c. The operands are cut into k limbs, and one array of asymmetric Karatsuba tiles takes
    the k^2 limb products, the highest first, so that folding overlaps multiplying. With two limbs and
    2^448 - 2^224 - 1, this is the interleaved multiplier of Awaludin et al., "A High-Performance ECC
    Processor Over Curve448", with the carry and the final subtraction that its Algorithm 1 lacks.

    `create()` gives a pipelined unit whose operands are `a` and `b`, any values of n bits. The result is
    always below the modulus.

    Parameters
    ----------
    modulus : int
        Odd, of up to 2,048 bits. c must be a sum of at most 8 signed powers of two, and small enough for
        a product to fold into 24 rows of n bits. P-256, P-384, secp256k1 and 2^255 - 19 all qualify.
    tile : Tile
        The shape of a DSP block; by default the ECP5's.
    dsp_budget : int, optional
        The most blocks to use; with a tile of LUTs, the most tiles. It sets k, at most 8, and the
        interval is k^2. Without it k is 1.
    max_chain : int
        The longest segment of a carry chain, guard bits apart. A cycle has up to three adders in a row.

    Raises
    ------
    InputError
        If the modulus has no such form, or the budget or `max_chain` is too small for it.
    """

    tile: Tile = DEFAULT_TILE
    dsp_budget: int | None = None

    registers_operands = True

    luts_a_bit, luts_a_block = (4.74, 3.2), (53.3, 41.1)

    @property
    def area(self) -> list[AreaTerm]:
        """Each signed power of two in the modulus's offset folds the product once more."""
        bits, blocks = super().area
        offset = (1 << self.modulus.bit_length()) - self.modulus
        return [bits._replace(amount=bits.amount * (1 + (offset ^ 3 * offset).bit_count())), blocks]

    @classmethod
    def sized(cls, demand: Demand) -> Self:
        """Without a budget, it has the fewest limbs that keep it busy.

        :meta private:
        """
        tile, budget = demand.target.tile, demand.dsp_budget
        if budget is None:
            limb = limb_width(demand.modulus.bit_length(), min(math.isqrt(demand.min_interval), _MAX_LIMBS))
            budget = best_tiling(tile, limb, limb).multipliers
        return cls(modulus=demand.modulus, tile=tile, dsp_budget=budget)

    def __post_init__(self) -> None:
        require_tile(self.tile)
        super().__post_init__()

    def _tiles_at(self, limb: int) -> int:
        return best_tiling(self.tile, limb, limb).multipliers

    @cached_property
    def _limb(self) -> int:
        if self.dsp_budget is None:
            return self._width
        require_integer("dsp_budget", self.dsp_budget, 1)
        for count in range(1, _MAX_LIMBS + 1):
            if self._tiles_at(limb := limb_width(self._width, count)) <= self.dsp_budget:
                return limb
        least = self._tiles_at(limb_width(self._width, _MAX_LIMBS))
        raise InputError(f"dsp_budget must be at least {least} for operands this wide, not {self.dsp_budget}")

    @property
    def interval(self) -> int:
        return limb_width(self._width, self._limb) ** 2

    @property
    def dsp_count(self) -> int:
        """DSP blocks. Synthesis may move the product of a very short digit into LUTs."""
        return self.tile.dsp_count(self._tiles_at(self._limb))

    @property
    def radix(self) -> int:
        return 1

    @property
    def operand_bound(self) -> int:
        return 1 << self._width

    def result_bound(self, a_bound: int, b_bound: int) -> int:
        """Results are below this when the operands are below these."""
        return min((a_bound - 1) * (b_bound - 1) + 1, self.modulus)

    def model(self, a: int, b: int) -> int:
        """The result, bit for bit."""
        require_operand("a", a, self.operand_bound)
        require_operand("b", b, self.operand_bound)
        return a * b % self.modulus

    @property
    def _operand_widths(self) -> dict[str, int]:
        return dict.fromkeys("ab", self._width)

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        pieces = limb_product(pipe, self.tile, operands["a"], operands["b"], self._limb, self.max_chain)
        # With the accumulator's own edges, its segments fold whole. Short limbs are not worth following.
        period = self._limb if 2 * self._limb > self.max_chain else self._width
        return reduce_pieces(pipe, self._form, pieces, segment_edges(period, self._width, self.max_chain))
