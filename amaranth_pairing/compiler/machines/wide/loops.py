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

# From one block to the next, the sequencer takes a call more than between two passes, and then waits for
# a delay at which no results meet at the write port. It looks for one of up to so many cycles.
_MOST_DELAY = 12


def _carried(ops: Sequence[Compute], layout: Layout[Compute]) -> list[tuple[int, int]]:
    makers = {layout.overwrites[op.result]: n for n, op in enumerate(ops) if op.result in layout.overwrites}
    return [
        (makers[value], n)
        for n, op in enumerate(ops)
        for value in dict.fromkeys(op.sources)
        if value in makers
    ]


def _delay(loop: Loop, times: Sequence[int], period: int) -> int | None:
    landings = {time % period + loop.latency(task) for task, time in enumerate(times)}
    delays = range(1 + loop.jump, _MOST_DELAY + 1)
    return next((d for d in delays if landings.isdisjoint(cycle - period - d for cycle in landings)), None)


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
    # A delay between blocks lets a result land sooner than the instructions after it; a pause, at once.
    claims = [1 if machine.loadable else max(latency - _MOST_DELAY, 1) for latency in latencies]
    loop = Loop(tasks, timings, _carried(ops, layout), jump, claims, READ_MARGIN)
    alone_times = {op: time for time, op in alone.issues}
    a_pass = max(alone.length, alone.issues[-1][0] + 1 + jump)
    found = schedule_loop(loop, [alone_times[op] for op in ops], a_pass)
    if found is None or (delay := _delay(loop, *found)) is None:
        return None
    times, period = found
    length = max(
        time + max(latency, timings[task.unit].interval)
        for time, latency, task in zip(times, latencies, tasks, strict=True)
    )
    if sum((n - 1) * period + length + min(n, 2) * delay for n in passes) >= sum(passes) * a_pass:
        return None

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
