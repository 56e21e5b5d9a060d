"""One array of DSP tiles, used over several cycles: the sum of a sequence of products."""

from collections.abc import Sequence
from itertools import pairwise

from amaranth.hdl import Mux, Signal, Value

from amaranth_pairing.targets.target import Tile

from ..adders.carry import Segment, propagate
from ..pipeline import Number, Pipeline
from .compressor import Term, add_all, compress, delay, partition, segment_edges, whole
from .tiling import best_tiling, digit_products


def limb_width(width: int, steps: int) -> int:
    return -(-width // steps)


def split(number: Number, limb: int) -> list[Number]:
    return [number[start : start + limb] for start in range(0, len(number), limb)]


def earliest(steps: Sequence[Number | None]) -> int:
    """The first cycle from which a register can hold one step after the other."""
    return max((step.ready + 1 - s for s, step in enumerate(steps) if step is not None), default=0)


def _operand(pipe: Pipeline, steps: Sequence[Number], cycle: int, name: str) -> Value:
    if all(step is steps[0] for step in steps):
        return pipe.steady(steps[0], cycle, name)
    return pipe.sequence(steps, cycle, name)


def sum_of_products(
    pipe: Pipeline,
    tile: Tile,
    a_steps: Sequence[Number],
    b_steps: Sequence[Number],
    *,
    addends: Sequence[Number | None] = (),
    shift: int = 0,
    period: int = 0,
    schoolbook: bool = False,
    width: int,
    name: str,
) -> Number:
    """The sum over s of `(a_steps[s] * b_steps[s] + addends[s]) << (s * shift)`, modulo 2^width.

    One step is taken a cycle. The accumulator is partitioned like the compressor tree, at edges that
    repeat with `shift` (or with `period` if there is none), so no carry crosses it in the loop.
    """
    cycle = max(earliest(a_steps), earliest(b_steps))
    a, b = _operand(pipe, a_steps, cycle, f"{name}_a"), _operand(pipe, b_steps, cycle, f"{name}_b")
    tiling = best_tiling(tile, len(a), len(b), schoolbook=schoolbook)
    terms, tile_cycles, levels_used = digit_products(pipe, tiling, a, b, name, apart=True)

    row_width = max([len(a) + len(b), *(len(addend) for addend in addends if addend is not None)])
    edges = segment_edges(shift or period, min(row_width, width))
    accumulates = len(a_steps) > 1 or bool(addends)
    rows, tree_cycles = compress(
        pipe, partition(terms, edges), levels_used=levels_used, levels_after=accumulates, name=f"{name}_tree"
    )
    cycle += tile_cycles + tree_cycles
    while cycle < earliest(addends):
        rows, cycle = delay(pipe, rows, f"{name}_wait{cycle}"), cycle + 1
    extra = [whole(pipe.sequence(addends, cycle, f"{name}_addend"))] if addends else []

    accumulator = _Accumulator(pipe, edges, shift, len(a_steps), name)
    segments = accumulator.run(rows, partition(extra, edges), cycle)
    missing = width - sum(segment.width for segment in segments)
    if missing > 0:
        segments[-1] = Segment(segments[-1].value, segments[-1].width + missing)
    return propagate(pipe, segments, f"{name}_final")[:width]


class _Accumulator:
    """Adds a row each step. With a shift, the lowest segments leave and the others move down."""

    def __init__(self, pipe: Pipeline, edges: list[int], shift: int, steps: int, name: str) -> None:
        self._pipe, self._edges, self._shift, self._steps, self._name = pipe, edges, shift, steps, name
        self._widths = [high - low for low, high in pairwise(edges)]
        self._leaving = sum(edge < shift for edge in edges[:-1]) if steps > 1 else 0

    def _feedback(self) -> list[tuple[int, int, int]]:
        """(source segment, its low bits that stay behind, destination segment) for each carried value."""
        if self._steps == 1:
            return []
        moved = [(s, 0, s - self._leaving) for s in range(self._leaving, len(self._widths))]
        # The guard bits of what leaves belong to the segment that becomes the lowest.
        return moved + ([(self._leaving - 1, self._widths[self._leaving - 1], 0)] if self._leaving else [])

    def _maxima(self, incoming: list[list[Term]]) -> list[int]:
        """The most that each segment's sum can be in any step."""
        each_step = [
            sum(term.maximum << (term.shift - edge) for term in terms)
            for terms, edge in zip(incoming, self._edges, strict=False)
        ]
        maxima = each_step
        for _ in range(self._steps - 1):
            previous, maxima = maxima, list(each_step)
            for source, behind, destination in self._feedback():
                maxima[destination] += previous[source] >> behind
        return maxima

    def run(self, rows: list[list[Term]], addends: list[list[Term]], cycle: int) -> list[Segment]:
        pipe, name, last = self._pipe, self._name, cycle + self._steps - 1
        maxima = self._maxima([row + addend for row, addend in zip(rows, addends, strict=True)])
        sums = [Signal(max(most.bit_length(), 1), name=f"{name}_sum{s}") for s, most in enumerate(maxima)]

        # Clearing through the registers' reset input keeps a gate out of the loop.
        continuing = pipe.during(range(cycle, last), f"{name}_continuing")
        carried = [list(addend) for addend in addends]
        for source, behind, destination in self._feedback():
            if most := maxima[source] >> behind:
                kept = Mux(continuing, sums[source][behind:], 0)
                value = pipe.register(kept, f"{name}_carried{source}_{destination}", most.bit_length())
                carried[destination].append(Term(value, self._edges[destination], most))
        for s, (row, others) in enumerate(zip(rows, carried, strict=True)):
            terms = row + ([add_all(pipe, others, f"{name}_before{s}")] if others else [])
            total = add_all(pipe, terms, f"{name}_after{s}").aligned(self._edges[s]) if terms else 0
            pipe.comb.append(sums[s].eq(total))

        def finished(s: int, when: int, width: int | None = None) -> Segment:
            return Segment(pipe.capture(sums[s][:width], when, f"{name}_out{s}"), self._widths[s])

        early = [
            finished(s, when, self._widths[s] if s == self._leaving - 1 else None)
            for when in range(cycle, last)
            for s in range(self._leaving)
        ]
        return early + [finished(s, last) for s in range(len(sums))]


def folded_product(
    pipe: Pipeline, tile: Tile, a: Number, b: Number, name: str, *, schoolbook: bool = False
) -> Number:
    """`a * b`, taking one limb of `b` a cycle. The low limbs of the product are ready first."""
    limb = limb_width(len(b), pipe.interval)
    limbs = split(b, limb)
    return sum_of_products(
        pipe,
        tile,
        [a] * len(limbs),
        limbs,
        shift=limb,
        schoolbook=schoolbook,
        width=len(a) + len(b),
        name=name,
    )


def low_product(pipe: Pipeline, tile: Tile, a: Number, b: Number, name: str) -> Number:
    """`a * b` modulo 2^len(a), in one step, from operands that come straight out of registers."""
    width, cycle = len(a), max(a.ready, b.ready)
    x, y = pipe.wire(pipe.read(a, cycle), f"{name}_a"), pipe.wire(pipe.read(b, cycle), f"{name}_b")
    terms, tile_cycles, levels_used = digit_products(
        pipe, best_tiling(tile, width, len(b), width), x, y, name
    )
    edges = segment_edges(width, width)
    rows, tree_cycles = compress(
        pipe, partition(terms, edges), levels_used=levels_used, levels_after=0, name=f"{name}_tree"
    )
    segments = _Accumulator(pipe, edges, 0, 1, name).run(
        rows, [[] for _ in rows], cycle + tile_cycles + tree_cycles
    )
    return propagate(pipe, segments, f"{name}_final")
