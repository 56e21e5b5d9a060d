"""The array of the digit fold: in each cycle, the sum of a few digits times a constant weight for each.

A plain row has a DSP block for each column of its weight. Two paired rows share their blocks, by Winograd's
rule for inner products ("A New Algorithm for Inner Product", 1968). For digits s and t, and one column's
parts v and w of their weights:

    s * v + t * w = (s + w) * (t + v) - s * t - v * w

Here s * t is the same in every column, and v * w is a constant.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth.hdl import Cat, Const, Value

from amaranth_pairing.targets.target import Tile

from ...dsp.blocks import DspBlock, add_block
from ...dsp.compressor import LEVELS_PER_STAGE, Term, compress, whole
from ...dsp.folding import limb_width
from ...dsp.guards import hidden_zero
from ...dsp.tiling import dsp_tile
from ...pipeline import Number, Pipeline

# So many plain rows add up inside blocks that have adders. Each costs a cycle, and saves an adder of LUTs.
_CHAIN = 3


@dataclass(frozen=True)
class RowShape:
    """`rows` digits of `digit` bits per cycle, with weights of `width` bits. The first form `pairs`."""

    tile: Tile
    width: int
    rows: int
    pairs: int
    digit: int

    @property
    def plain_rows(self) -> range:
        return range(2 * self.pairs, self.rows)

    @property
    def plain_column(self) -> int:
        narrow, wide = sorted(self.tile.schoolbook_digits)
        return wide if self.digit <= narrow else narrow

    @property
    def paired_column(self) -> int:
        return longest_paired_digit(self.tile)

    @property
    def multipliers(self) -> int:
        plain, paired = (limb_width(self.width, bits) for bits in (self.plain_column, self.paired_column))
        return len(self.plain_rows) * plain + self.pairs * (paired + 1)

    @property
    def chain(self) -> int:
        return _CHAIN if self.tile.has_adders else 1

    @property
    def cross_cycles(self) -> int:
        """Those that the sum of all pairs' s * t takes."""
        return max(limb_width((self.pairs - 1).bit_length(), LEVELS_PER_STAGE), 1)

    @property
    def cross_latency(self) -> int:
        """From the digits to the terms, by way of that sum. A block's adder needs it a cycle sooner."""
        return 1 + self.cross_cycles + self.tile.has_adders

    @property
    def latency(self) -> int:
        """From the digits in their registers to the terms."""
        return max(min(len(self.plain_rows), self.chain), self.cross_latency if self.pairs else 0)


def longest_paired_digit(tile: Tile) -> int:
    """The sum of a digit and a column must fit either port."""
    return min(tile.schoolbook_digits) - 1


class Rows:
    """Builds the array. `digits[row][step]` has the weight `weights[row][step]`.

    Attributes
    ----------
    terms
        Those of step 0 in the cycle `ready`, and of a further step in each that follows.
    surplus
        What the terms of all steps add up to, beyond the sum of the digits times their weights.
    """

    def __init__(
        self,
        pipe: Pipeline,
        shape: RowShape,
        digits: Sequence[Sequence[Number]],
        weights: Sequence[Sequence[int]],
        ready: int,
    ) -> None:
        self._pipe, self._shape, self._digits, self._weights = pipe, shape, digits, weights
        self._ready, self._steps = ready, len(digits[0])
        self._digit_registers: dict[tuple[int, int], Value] = {}
        self._bit_registers: dict[tuple[tuple[int, ...], int], Value] = {}
        self.terms: list[Term] = []
        self.surplus = 0
        if shape.pairs:
            self._add_pairs()
        for first in shape.plain_rows[:: shape.chain]:
            self._add_chain(range(first, min(first + shape.chain, shape.rows)))

    def _digit(self, row: int, cycle: int) -> Value:
        if (row, cycle) not in self._digit_registers:
            register = self._pipe.sequence(self._digits[row], cycle, f"fold_digit{row}_c{cycle}")
            self._digit_registers[row, cycle] = register
        return self._digit_registers[row, cycle]

    def _weight_bit(self, row: int, bit: int, cycle: int) -> Value:
        """All bits that are set in the same steps share a register."""
        steps = tuple(step for step, weight in enumerate(self._weights[row]) if weight >> bit & 1)
        if len(steps) in (0, self._steps):
            return Const(bool(steps), 1)
        if (steps, cycle) not in self._bit_registers:
            due = Cat(self._pipe.at(cycle + step - 1) for step in steps).any()
            name = f"fold_weight{len(self._bit_registers)}"
            self._bit_registers[steps, cycle] = self._pipe.register(due, name)
        return self._bit_registers[steps, cycle]

    def _column(self, row: int, low: int, bits: int, cycle: int) -> Value:
        positions = range(low, min(low + bits, self._shape.width))
        column = Cat(self._weight_bit(row, bit, cycle) for bit in positions)
        return self._pipe.wire(column, f"fold_weight{row}_{low}")

    def _add_chain(self, rows: range) -> None:
        """Each row works a cycle after the one whose sum it takes over."""
        pipe, shape = self._pipe, self._shape
        for low in range(0, shape.width, shape.plain_column):
            block: DspBlock | None = None
            most = 0
            for cycle, row in enumerate(rows, self._ready - len(rows)):
                digit, column = self._digit(row, cycle), self._column(row, low, shape.plain_column, cycle)
                is_even = not any(weight >> low & 1 for weight in self._weights[row])
                if is_even and shape.chain > 1 and len(digit) > 1:
                    column |= hidden_zero(digit)  # see `guards.unshifted`
                most += ((1 << len(digit)) - 1) * ((1 << len(column)) - 1)
                addend, name = block and block.result, f"fold_row{row}_{low}"
                block = add_block(
                    pipe, shape.tile, column, digit, name, shape=most.bit_length(), addend=addend
                )
                if row == rows[-1]:
                    self.terms.append(Term(block.result, low, most))

    def _negated_cross_sum(self) -> Value:
        """The complement of the sum of all pairs' s * t."""
        pipe, shape = self._pipe, self._shape
        cycle = self._ready - shape.cross_latency
        digits = [self._digit(row, cycle) for row in range(2 * shape.pairs)]
        products = [
            whole(dsp_tile(pipe, shape.tile, s, t, f"fold_cross{pair}"))
            for pair, (s, t) in enumerate(zip(digits[::2], digits[1::2], strict=True))
        ]
        [[total]], _ = compress(
            pipe, [products], levels_used=0, levels_after=0, apart=True, name="fold_cross"
        )
        return pipe.register(~total.value, "fold_cross_negated")

    def _add_pairs(self) -> None:
        pipe, shape, cycle = self._pipe, self._shape, self._ready - 2
        negated, bits = self._negated_cross_sum(), shape.paired_column
        for low in range(0, shape.width, bits):
            if not shape.tile.has_adders:
                self.terms.append(whole(negated, low))
            self.surplus += self._steps * ((1 << len(negated)) - 1) << low
            for first in range(0, 2 * shape.pairs, 2):
                name, second = f"fold_pair{first // 2}_{low}", first + 1
                s, t = [
                    pipe.register(
                        self._digit(row, cycle) + self._column(other, low, bits, cycle), f"{name}_{row}"
                    )
                    for row, other in ((first, second), (second, first))
                ]
                if shape.tile.has_adders and first == 0:
                    width = max(len(negated), len(s) + len(t)) + 1
                    product = add_block(pipe, shape.tile, s, t, name, shape=width, addend=negated).result
                else:
                    product = dsp_tile(pipe, shape.tile, s, t, name)
                self.terms.append(whole(product, low))
                for v, w in zip(self._weights[first], self._weights[second], strict=True):
                    self.surplus += (v >> low) % (1 << bits) * ((w >> low) % (1 << bits)) << low
