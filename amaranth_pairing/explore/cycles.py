"""A core's cycles, from its traced formulas and its units' timing. Nothing is lowered or scheduled.

A call drains the pipeline, so each block between two calls counts on its own. A block takes as long as the
worst of its limits: the chain of dependencies, the multipliers, and the issue slots. Where
the passes of a loop overlap, only the last waits for its products.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

from amaranth_pairing.compiler.linear import MAX_COEFFICIENT
from amaranth_pairing.compiler.machine import Machine
from amaranth_pairing.compiler.trace import (
    Call,
    Costs,
    Node,
    Trace,
    live_nodes,
    passes_of,
    trace_entry_points,
)
from amaranth_pairing.cores import NamedCore
from amaranth_pairing.formulas import EntryPoint
from amaranth_pairing.formulas.language.field import Op

from .datapaths import Pace, traits_of

TIMED_ENTRY = "pairing-trusted"

# Where two limits are close, no schedule meets both, so their maximum is taken softly.
_SHARPNESS = 8


class Work(NamedTuple):
    """One pass through a routine, calls included."""

    cycles: float
    products: int


@functools.lru_cache(maxsize=32)
def _traces(entries: tuple[EntryPoint, ...], modulus: int, costs: Costs) -> list[Trace]:
    return trace_entry_points(entries, modulus, costs)


def traces_for(entries: tuple[EntryPoint, ...], machine: Machine) -> list[Trace]:
    """The formulas as the compiler would choose them for this machine."""
    return _traces(entries, machine.modulus, machine.costs)


class _Operation(NamedTuple):
    operands: tuple[int, ...]
    products: int = 0
    additions: float = 0
    inversions: int = 0


def _operation(node: Node, modulus: int, pace: Pace) -> _Operation:
    factor = min(node.immediate, modulus - node.immediate)
    if node.op is Op.SCALE and factor <= MAX_COEFFICIENT:
        doublings, sums = factor.bit_length() - 1, factor.bit_count() - 1
        return _Operation(node.operands, additions=sums + doublings * pace.additions_a_doubling)
    if node.op in (Op.MUL, Op.SCALE):
        return _Operation(node.operands, products=1)
    if node.op in (Op.FROM_WORD, Op.IS_ZERO, Op.BELOW):
        return _Operation(node.operands, products=1, additions=2)
    return _Operation(node.operands, additions=node.op is not Op.CONSTANT, inversions=node.op is Op.INVERT)


def _blocks(trace: Trace, modulus: int, pace: Pace) -> Iterator[tuple[dict[int, _Operation], Call | None]]:
    """Each block's operations by their index, and the call that follows it."""
    block: dict[int, _Operation] = {}
    for index in sorted(live_nodes(trace)):
        if isinstance(node := trace.nodes[index], Call):
            yield block, node
            block = {}
        elif isinstance(node, Node):
            block[index] = _operation(node, modulus, pace)
    yield block, None


def _unit_limit(jobs: list[tuple[float, float]], gap: float) -> float:
    """A job cannot start before its head, and its tail follows its start. One starts each `gap` at most."""
    limit = 0.0
    for side in (0, 1):
        other_end = math.inf
        for ahead, job in enumerate(sorted(jobs, key=lambda job: -job[side])):
            other_end = min(other_end, job[1 - side])
            limit = max(limit, job[side] + ahead * gap + other_end)
    return limit


def _block_steps(block: dict[int, _Operation], pace: Pace, *, overlapped: bool = False) -> float:
    latencies = {
        index: op.products * pace.product_latency
        + op.additions * pace.addition_latency
        + op.inversions * pace.inversion
        for index, op in block.items()
    }
    heads, tails = dict.fromkeys(block, 0.0), dict(latencies)
    for index, op in block.items():
        heads[index] = max((heads[n] + latencies[n] for n in op.operands if n in block), default=0)
    for index, op in reversed(block.items()):
        for source in filter(block.__contains__, op.operands):
            tails[source] = max(tails[source], latencies[source] + tails[index])
    products = [(heads[index], tails[index]) for index, op in block.items() if op.products]
    slots = len(products) * pace.product_slot + sum(op.additions for op in block.values()) * pace.addition_gap
    busy = len(products) * pace.product_gap if overlapped else _unit_limit(products, pace.product_gap)
    waiting = max(0, *tails.values(), busy)
    return (waiting**_SHARPNESS + slots**_SHARPNESS) ** (1 / _SHARPNESS)


def estimate_instructions(traces: list[Trace], machine: Machine) -> int:
    """The length of the microcode for these entry points."""
    routines, count, pace = list(traces), 0.0, traits_of(machine).pace
    # An overlapped loop's start and end together are a second copy of it.
    doubled = {
        body
        for body, counts in passes_of(traces).items()
        if max(counts) > 1 and machine.costs.overlaps_passes
    }
    for routine in routines:
        for block, call in _blocks(routine, machine.modulus, pace):
            products = sum(op.products for op in block.values())
            additions = sum(op.additions for op in block.values())
            count += (2 + products + additions * pace.instructions_an_addition) * (1 + (routine in doubled))
            if call and call.callee not in routines:
                routines.append(call.callee)
    return round(count)


def _estimate_work(trace: Trace, machine: Machine) -> Work:
    """An entry point from start to done, for all lanes together."""
    pace = traits_of(machine).pace

    @functools.cache
    def further_pass(routine: Trace) -> float:
        (block, call), *_ = _blocks(routine, machine.modulus, pace)
        if call or not machine.costs.overlaps_passes:
            return work(routine).cycles
        return _block_steps(block, pace, overlapped=True)

    @functools.cache
    def work(routine: Trace) -> Work:
        steps, products = pace.call, 0
        for block, call in _blocks(routine, machine.modulus, pace):
            steps += _block_steps(block, pace)
            products += sum(op.products for op in block.values())
            if call:
                steps += work(call.callee).cycles
                if call.count > 1:
                    steps += (call.count - 1) * further_pass(call.callee)
                products += call.count * work(call.callee).products
        return Work(steps, products)

    steps, products = work(trace)
    # Each result takes a product to leave the multiplier's representation.
    outputs = len(trace.results)
    return Work(
        (steps + pace.product_latency + outputs * pace.product_gap) * machine.threads, products + outputs
    )


def timed_work(core: NamedCore) -> Work:
    """What a core's speed is judged by: a trusted pairing, or if it has none, its longest entry point."""
    traces = traces_for(core.entry_points, core.machine)
    timed = [trace for trace in traces if trace.name == TIMED_ENTRY] or traces
    return max(_estimate_work(trace, core.machine) for trace in timed)
