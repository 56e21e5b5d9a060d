"""Montgomery reduction by digits, on about half the DSP blocks that one by limbs takes.

The equations are those of `montgomery.reduction`, but a limb is one DSP block's digit, and several go in
each cycle. Their sum is then only a digit wider than the modulus. So the quotient is short, and its two
products with constants are a few adders.
"""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from amaranth.hdl import Const, Mux, Signal

from amaranth_pairing.targets.target import Tile

from ...adders.carry import MAX_CHAIN, Segment, pack_rows, propagate
from ...dsp.compressor import Term, compress, partition, segment_edges, whole
from ...dsp.constant_product import shared_multiples, shifted_copies
from ...dsp.folding import earliest, limb_width, split
from ...pipeline import Number, Pipeline
from ..montgomery.reduction import ReductionPlan, enough_bits, loose_bound
from .rows import Rows, RowShape, longest_paired_digit

# The quotient may be this much longer than a digit. It needs about 7 bits more; the rest can save a row.
_MOST_EXTRA_QUOTIENT_BITS = 12
# Two such segments fill the longest carry chain.
_SEGMENT = MAX_CHAIN // 2


@dataclass(frozen=True)
class DigitFoldPlan(ReductionPlan):
    """`steps` counts the digits: so many `rows` in each of a few cycles."""

    rows: int
    pairs: int

    @property
    def _shape(self) -> RowShape:
        return RowShape(self.tile, self.modulus.bit_length(), self.rows, self.pairs, self.limb)

    @property
    def multipliers(self) -> int:
        return self._shape.multipliers

    def build(self, pipe: Pipeline, value: Number, bound: int) -> Number:
        bits, low_bits = self.quotient_bits, self.steps * self.limb
        width = bits + (loose_bound(self.modulus) - 1).bit_length()
        edges = [0, *(bits + edge for edge in segment_edges(_SEGMENT, width - bits))]
        value = Number.join([value, pipe.constant(0, low_bits + bits)])[: max(len(value), low_bits + bits)]
        # The quotient needs the lowest bits of the high part, and only the last sum needs the others.
        folded = self._fold(pipe, value[:low_bits], value[low_bits : low_bits + bits], edges)
        quotient = self._quotient(pipe, folded[0][:bits])

        high = value[low_bits + bits :]
        cycle = max(quotient.ready + 1, high.ready)
        terms = shared_multiples(pipe, pipe.read(quotient, cycle - 1), self.modulus, "cancel")
        terms += [whole(pipe.read(part, cycle), edge) for part, edge in zip(folded, edges, strict=False)]
        terms.append(whole(pipe.read(high, cycle), bits))
        # The quotient's segment is short, so it joins the next.
        return _resolved(pipe, terms, [0, *edges[2:]], cycle, "cancel")[bits:]

    def _fold(self, pipe: Pipeline, low: Number, addend: Number, edges: list[int]) -> list[Number]:
        """The digits of `low` times their weights, plus `addend`: each segment's sum, with guard bits."""
        shape, digits, steps = self._shape, split(low, self.limb), self.steps // self.rows
        by_row = [digits[row :: self.rows] for row in range(self.rows)]
        addends = [*[None] * (steps - 1), addend]
        cycle = max(max(map(earliest, by_row)) + shape.latency, earliest(addends))
        rows = Rows(pipe, shape, by_row, [self._weights[row :: self.rows] for row in range(self.rows)], cycle)
        terms = [*rows.terms, whole(pipe.sequence(addends, cycle, "fold_addend"))]
        sums, tree_cycles = compress(
            pipe, partition(terms, edges), levels_used=0, levels_after=1, apart=True, name="fold_tree"
        )
        cycle += tree_cycles

        # Each segment starts from its part of the surplus's negative, which its register's reset supplies.
        continuing = pipe.during(range(cycle, cycle + steps - 1), "fold_continuing")
        totals = []
        for number, (row, (start, stop)) in enumerate(zip(sums, pairwise(edges), strict=True)):
            initial = (-rows.surplus >> start) % (1 << stop - start)
            most = initial + steps * sum(term.maximum << term.shift - start for term in row)
            carried = Signal(max(most.bit_length(), 1), name=f"fold_carried{number}", reset_less=True)
            incoming = row[0].aligned(start) if row else Const(0)
            total = pipe.wire(carried + incoming, f"fold_sum{number}", len(carried))
            pipe.sync.append(carried.eq(Mux(continuing, total, initial)))
            totals.append(pipe.capture(total, cycle + steps - 1, f"folded{number}"))
        return totals

    def _quotient(self, pipe: Pipeline, low: Number) -> Number:
        terms = shifted_copies(pipe.read(low, low.ready), self._negated_inverse)
        [[total]], cycles = compress(
            pipe,
            partition(terms, [0, self.quotient_bits]),
            levels_used=0,
            levels_after=0,
            apart=True,
            name="quotient",
        )
        return pipe.capture(total.value[: self.quotient_bits], low.ready + cycles, "quotient")


def _resolved(pipe: Pipeline, terms: list[Term], edges: list[int], cycle: int, name: str) -> Number:
    """The sum of terms that are valid in `cycle`, modulo 2 to the last edge."""
    packed = [pack_rows(pieces) for pieces in partition(terms, edges)]
    sums, cycles = compress(pipe, packed, levels_used=0, levels_after=0, apart=True, name=f"{name}_tree")
    segments = [
        Segment(pipe.capture(total.aligned(start), cycle + cycles, f"{name}_sum{start}"), stop - start)
        for (total,), (start, stop) in zip(sums, pairwise(edges), strict=True)
    ]
    return propagate(pipe, segments, f"{name}_final")


def digit_fold_plans(modulus: int, tile: Tile, interval: int, bound: int) -> Iterator[DigitFoldPlan]:
    """For inputs below `bound`: the plan with plain rows, which takes fewer LUTs, and then one with pairs."""
    plain = (_plan(modulus, tile, interval, bound, digit) for digit in sorted(tile.schoolbook_digits))
    yield min(plain, key=lambda plan: plan.multipliers)
    paired = _plan(modulus, tile, interval, bound, longest_paired_digit(tile))
    yield dataclasses.replace(paired, pairs=paired.rows // 2)


def _plan(modulus: int, tile: Tile, interval: int, bound: int, longest_digit: int) -> DigitFoldPlan:
    """The fewest rows, and then the shortest digits, which keep up with the product's limbs."""
    # The high part must shrink to an eighth of the modulus.
    radix_bits = (8 * bound // modulus).bit_length()
    least_folded = max(radix_bits - longest_digit - _MOST_EXTRA_QUOTIENT_BITS, 1)
    rows = limb_width(least_folded, interval * longest_digit)
    cycles = limb_width(least_folded, rows * longest_digit)
    digits = rows * cycles
    digit = min(limb_width(max(radix_bits - digits.bit_length() - 2, 1), digits + 1), longest_digit)
    return enough_bits(DigitFoldPlan(modulus, tile, interval, digits, digit, digit, rows, 0), bound)
