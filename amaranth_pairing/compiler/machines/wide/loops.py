"""A loop body as three blocks that leave no wait between passes: its start, its kernel and its end."""

import itertools
from collections.abc import Sequence

from ...allocate.blocks import Block
from ...allocate.homes import Layout
from ...backend import Stage, Stages
from ...bounds import Compute, Variable
from ...schedule import Task, Timing
from ...schedule_loop import Loop, schedule_loop
from .machine import READ_MARGIN, WideMachine

# Up to this interval, a delay of whole intervals costs less than the write slots that another would need.
_SHORT_INTERVAL = 6


def _carried(ops: Sequence[Compute], layout: Layout[Compute]) -> list[tuple[int, int]]:
    makers = {layout.overwrites[op.result]: n for n, op in enumerate(ops) if op.result in layout.overwrites}
    return [
        (makers[value], n)
        for n, op in enumerate(ops)
        for value in dict.fromkeys(op.sources)
        if value in makers
    ]


def _delay(machine: WideMachine) -> int:
    """From one block to the next, the sequencer takes a call more than between two passes."""
    a_call, interval = 1 + machine.jump_steps, machine.multiplier.interval
    return a_call + (-a_call % interval if interval <= _SHORT_INTERVAL else 0)


def _allocate(spans: Sequence[tuple[int, int, Variable]], period: int) -> dict[Variable, int]:
    """First fit around a circle, with each register's cycles as the bits of a number."""
    registers: dict[Variable, int] = {}
    in_use: list[int] = []
    for taken, freed, value in sorted(spans, key=lambda span: span[0]):
        beyond, within = divmod((1 << freed - taken) - 1 << taken % period, 1 << period)
        cycles = beyond | within
        register = next(n for n in itertools.count() if n == len(in_use) or not in_use[n] & cycles)
        in_use += [0] * (register == len(in_use))
        in_use[register] |= cycles
        registers[value] = register
    return registers


def overlap_passes(
    machine: WideMachine,
    alone: Block,
    ops: list[Compute],
    tasks: list[Task],
    timings: list[Timing],
    layout: Layout[Compute],
    passes: Sequence[int],
) -> Stages[Compute, Block] | None:
    """None if that would be no faster than the body `alone`, in calls of so many `passes`."""
    jump, latencies = machine.jump_steps, [timings[task.unit].latency for task in tasks]
    delay = _delay(machine)
    # A delay between blocks lets a result land sooner than the instructions after it.
    claims = [max(latency - delay, 1) for latency in latencies]
    loop = Loop(tasks, timings, _carried(ops, layout), jump, delay, claims, READ_MARGIN)
    alone_times = {op: time for time, op in alone.issues}
    if not (found := schedule_loop(loop, [alone_times[op] for op in ops], passes)):
        return None
    times, period, length = found

    issues = sorted(zip(times, ops, strict=True), key=lambda issue: issue[0])
    last_read = {value: time for time, op in issues for value in op.sources}
    spans = [
        (time + claim, last_read.get(op.result, time + latency) + READ_MARGIN, op.result)
        for time, claim, latency, op in zip(times, claims, latencies, ops, strict=True)
        if op.result not in layout.homes
    ]
    scratch = _allocate(spans, period)
    first = [(time, op) for time, op in issues if time < period]
    second = [(time - period, op) for time, op in issues if time >= period]

    def stage(part: list[tuple[int, Compute]], cycles: int) -> Stage[Compute, Block]:
        return Stage([op for _, op in part], Block(sorted(part, key=lambda issue: issue[0]), cycles, scratch))

    return Stages(
        stage(first, period), stage(first + second, period), stage(second, length - period), delay - 1 - jump
    )
