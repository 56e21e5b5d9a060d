"""Scheduling a straight-line block on the fused machine.

A forward pass fills each slot with the most urgent work. It cuts long sums into steps as their addends
become ready, takes a product straight from the multiplier where it can, and goes on with a sum in its
accumulator. A backward pass over a rougher model of the units then finds how late each operation could
be, which is its urgency in the next forward pass.
"""

import itertools
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...bounds import Addend, Variable
from .isa import ARRIVAL_TERM, ARRIVAL_WRITER, SOURCE_PORT, SUM_TERMS, WRITERS, Mode
from .machine import STORE_SLOTS, FusedMachine
from .operations import Kind, Operation
from .queues import Calendar, TaskQueue

ROUNDS = 8
_TERMS = len(SUM_TERMS[0])
_SUM_KINDS = (Kind.SUM, Kind.EXACT, Kind.GATED)
_FIRST_PORTS = (*(terms[0] for terms in SUM_TERMS), SOURCE_PORT)
_SOURCE = len(SUM_TERMS)  # the reader that feeds the multiplier
_NEVER = (1 << 60,) * len(_FIRST_PORTS)
# In slots of urgency: what a step gains by a read that it spares, and loses by a port that it wastes.
_FORWARD_BONUS = 2
_WASTE_PENALTY = 4
# A step is chosen among so many of the most urgent sums, however many are waiting.
_CANDIDATES = 48


class Step(NamedTuple):
    """What one of the sums does in a slot. `addends` follow its terms; `arriving` is the last term's."""

    mode: Mode
    addends: tuple[Addend, ...]
    arriving: int
    result: Variable


@dataclass
class Slot:
    started: Operation | None = None
    arrived: Operation | None = None
    steps: list[Step | None] = field(default_factory=lambda: [None] * len(SUM_TERMS))


@dataclass(frozen=True)
class Schedule:
    """From slot `length` on, every result can be read. `finishes` are the operations' last slots."""

    slots: dict[int, Slot]
    length: int
    finishes: list[int]


class _Total(NamedTuple):
    """A partial sum in an accumulator, and what its positive and its negative factors add up to."""

    task: int
    value: Variable
    gains: tuple[int, int]


class _Choice(NamedTuple):
    penalty: float
    task: int
    mode: Mode
    addends: list[Addend]
    arriving: int
    gains: tuple[int, int]
    rest: list[Addend]


class _Graph:
    """`after` are the operations that read a register before an operation may overwrite it.

    `overwriters` is the same relation, seen from the readers.
    """

    def __init__(self, ops: Sequence[Operation], overwrites: Mapping[Variable, Variable]) -> None:
        self.ops = ops
        makers = {op.result: task for task, op in enumerate(ops)}
        self.inputs = [[makers[value] for value in op.sources if value in makers] for op in ops]
        self.users: list[list[int]] = [[] for _ in ops]
        self.after: list[list[int]] = []
        self.overwriters: list[list[int]] = [[] for _ in ops]
        readers: dict[Variable | None, list[int]] = {}
        for task, op in enumerate(ops):
            self.after.append(list(readers.get(overwrites.get(op.result), ())))
            for value in op.sources:
                readers.setdefault(value, []).append(task)
            for maker in self.inputs[task]:
                self.users[maker].append(task)
            for reader in self.after[task]:
                self.overwriters[reader].append(task)


class _Forward:
    def __init__(self, graph: _Graph, machine: FusedMachine, deadlines: Sequence[float]) -> None:
        self.graph, self.machine, self.deadlines = graph, machine, deadlines
        ops = graph.ops
        self.distances = [[machine.distance(w, port) for port in _FIRST_PORTS] for w in range(WRITERS)]
        self.readable: dict[Variable, Sequence[int]] = {
            value: (0,) * len(_FIRST_PORTS) for op in ops for value in op.sources
        }
        self.readable.update({op.result: _NEVER for op in ops})
        self.addends = [list(op.addends) for op in ops]
        # A long sum can begin once two of its addends are known.
        self.missing = [
            len(inputs) - (len(op.addends) - 2 if op.kind is Kind.SUM and len(op.addends) > 2 else 0)
            for op, inputs in zip(ops, graph.inputs, strict=True)
        ]
        turns = itertools.count()
        self.sums, self.sources, self.inverses, self.loads = (TaskQueue(deadlines, turns) for _ in range(4))
        for task, missing in enumerate(self.missing):
            if missing <= 0:
                self._queue(task).add(task)
        self.has_read = [False] * len(ops)
        self.unread = [len(readers) for readers in graph.after]
        self.finishes, self.unfinished = [0] * len(ops), len(ops)
        self.products: dict[int, int] = {}
        self.inverting: tuple[int, int] | None = None
        # The accumulators as the last slot left them, and as this one does.
        self.totals: list[_Total | None] = [None] * len(SUM_TERMS)
        self.fresh: list[_Total | None] = list(self.totals)
        self.now = self.length = 0

    def _queue(self, task: int) -> TaskQueue:
        kind = self.graph.ops[task].kind
        if kind in _SUM_KINDS:
            return self.sums
        return self.loads if kind is Kind.LOAD else self.inverses if kind is Kind.INVERSE else self.sources

    def _write(self, value: Variable, writer: int) -> None:
        self.readable[value] = [self.now + distance for distance in self.distances[writer]]
        self.length = max(self.length, self.readable[value][0])

    def _finish_reading(self, task: int) -> None:
        if self.has_read[task]:
            return
        self.has_read[task] = True
        for overwriter in self.graph.overwriters[task]:
            self.unread[overwriter] -= 1
            if self._may_write(overwriter):
                self._queue(overwriter).wake(overwriter)

    def _finish(self, task: int) -> None:
        self._finish_reading(task)
        self.finishes[task] = self.now
        self.unfinished -= 1
        for user in self.graph.users[task]:
            self.missing[user] -= 1
            if self.missing[user] == 0:
                self._queue(user).add(user)
            else:
                self.sums.wake(user)

    def _may_write(self, task: int) -> bool:
        return not self.unread[task]

    def _arrive(self) -> Operation | None:
        task = self.products.pop(self.now, None)
        if task is None and self.inverting and self.inverting[0] <= self.now:
            task, self.inverting = self.inverting[1], None
        if task is None and (task := next(iter(self.loads), None)) is not None:
            self.loads.remove(task)
        if task is None:
            return None
        self._write(self.graph.ops[task].result, ARRIVAL_WRITER)
        self._finish(task)
        return self.graph.ops[task]

    def _first_able(self, queue: TaskQueue) -> int | None:
        for task in queue:
            if not self._may_write(task):
                queue.put_to_sleep(task)
            elif all(self.readable[value][_SOURCE] <= self.now for value in self.graph.ops[task].sources):
                return task
        return None

    def _start(self) -> Operation | None:
        queues = [self.sources] if self.inverting else [self.sources, self.inverses]
        able = [queue.rank(task) for queue in queues if (task := self._first_able(queue)) is not None]
        if not able:
            return None
        task = min(able).task
        op = self.graph.ops[task]
        self._queue(task).remove(task)
        self._finish_reading(task)
        if op.kind is Kind.PRODUCT:
            self.products[self.now + self.machine.product_slots] = task
        elif op.kind is Kind.INVERSE:
            self.inverting = (self.now + self.machine.inversion_slots, task)
        else:
            self.length = max(self.length, self.now + STORE_SLOTS)
            self._finish(task)
        return op

    def _choose(self, task: int, number: int, ports: int, arriving: Variable | None) -> _Choice | None:
        """The step that sum `number` could take for a task, if it is worth taking."""
        addends, now, readable = self.addends[task], self.now, self.readable
        if (kind := self.graph.ops[task].kind) is not Kind.SUM:
            if len(addends) > ports or any(readable[value][number] > now for _, value in addends):
                return None
            mode = Mode.EXACT if kind is Kind.EXACT else Mode.GATED
            return _Choice(0, task, mode, addends, 0, (0, 0), []) if self._may_write(task) else None
        total = self.totals[number]
        held = total.value if total and total.task == task else None
        gains = list(total.gains) if total and held else [0, 0]
        taken, rest, forwarded, at_limit = [], [], 0, False
        for addend in addends:
            factor, value = addend
            forwards = value is arriving and not forwarded
            if value is held:
                continue
            if not forwards and (len(taken) == ports or readable[value][number] > now):
                rest.append(addend)
            elif gains[factor < 0] + abs(factor) > self.machine.max_gain:
                rest.append(addend)
                at_limit = True
            else:
                gains[factor < 0] += abs(factor)
                if forwards:
                    forwarded = factor
                else:
                    taken.append(addend)
        spared = (held is not None) + (forwarded != 0)
        penalty = -_FORWARD_BONUS * spared
        if rest:
            if len(taken) + spared < 2 or (len(addends) <= _TERMS and not at_limit):
                return None
            if len(rest) >= _TERMS:
                penalty += _WASTE_PENALTY * max(_TERMS - len(taken) - spared, 0)
        elif not self._may_write(task):
            return None
        mode = Mode.ACCUMULATE if held else Mode.FOLD
        return _Choice(penalty, task, mode, taken, forwarded, (gains[0], gains[1]), rest)

    def _is_stuck(self, task: int, number: int) -> bool:
        """Whether a task that sum `number` has no step for needs another task to go first, not just time."""
        total = self.totals[number]
        if number != len(SUM_TERMS) - 1 or (total and total.task == task):
            return False  # The last sum has the most ports, and chooses last.
        times = (self.readable[value] for _, value in self.addends[task])
        return all(time is _NEVER or max(time) <= self.now for time in times)

    def _step(self, number: int, arrived: Operation | None) -> Step | None:
        forwards = ARRIVAL_TERM in SUM_TERMS[number]
        arriving = arrived.result if arrived and forwards else None
        best, lowest = None, float("inf")
        for task in itertools.islice(self.sums, _CANDIDATES):
            if self.deadlines[task] - 2 * _FORWARD_BONUS >= lowest:
                break
            choice = self._choose(task, number, _TERMS - forwards, arriving)
            if choice and self.deadlines[task] + choice.penalty < lowest:
                best, lowest = choice, self.deadlines[task] + choice.penalty
            elif not choice and self._is_stuck(task, number):
                self.sums.put_to_sleep(task)
        if best is None:
            return None
        result = Variable(None) if best.rest else self.graph.ops[best.task].result
        self._write(result, number)
        # A total that one sum has taken over is no longer another's to go on with.
        self.totals = [None if total and total.task == best.task else total for total in self.totals]
        if best.rest:
            self.addends[best.task] = [(1, result), *best.rest]
            self.fresh[number] = _Total(best.task, result, best.gains)
        else:
            self.sums.remove(best.task)
            self._finish(best.task)
        return Step(best.mode, tuple(best.addends), best.arriving, result)

    def run(self) -> Schedule:
        slots = {}
        while self.unfinished:
            slot = Slot(arrived=self._arrive(), started=self._start())
            slot.steps = [self._step(number, slot.arrived) for number in range(len(SUM_TERMS))]
            self.totals, self.fresh = self.fresh, [None] * len(SUM_TERMS)
            if slot.arrived or slot.started or any(slot.steps):
                slots[self.now] = slot
            self.now += 1
        return Schedule(slots, self.length, self.finishes)


def _deadlines(graph: _Graph, machine: FusedMachine, order: Sequence[float], limited: bool) -> list[float]:
    """Place the operations as late as they can be, the last in `order` first. Times count up to 0."""
    ops = graph.ops
    waits = {Kind.PRODUCT: machine.product_slots + 1, Kind.INVERSE: machine.inversion_slots + 1}
    sum_wait = machine.distance(len(SUM_TERMS) - 1, 0)
    latest, starts = [0] * len(ops), [0.0] * len(ops)
    sums, sources = Calendar(len(SUM_TERMS)), Calendar(1)
    for task in sorted(range(len(ops)), key=lambda task: (order[task], task), reverse=True):
        op = ops[task]
        is_sum = op.kind in _SUM_KINDS
        time = latest[task] - waits.get(op.kind, sum_wait)
        if limited:
            for _ in range(-(-len(op.addends) // _TERMS) if is_sum else 1):
                time = (sums if is_sum else sources).book(time)
        starts[task] = time
        for maker in graph.inputs[task]:
            latest[maker] = min(latest[maker], time)
        for reader in graph.after[task]:
            latest[reader] = min(latest[reader], time + waits.get(ops[reader].kind, sum_wait))
    return starts


def schedule(
    ops: Sequence[Operation], overwrites: Mapping[Variable, Variable], machine: FusedMachine
) -> Schedule:
    """The shortest of a few schedules. `overwrites` gives the argument that a result replaces."""
    graph, shaker = _Graph(ops, overwrites), random.Random(0)
    order: Sequence[float] = range(len(ops))
    best = _Forward(graph, machine, _deadlines(graph, machine, order, limited=False)).run()
    for round_ in range(ROUNDS if ops else 0):
        latest = _Forward(graph, machine, _deadlines(graph, machine, order, limited=True)).run()
        best = min(best, latest, key=lambda candidate: candidate.length)
        order = [finish + shaker.random() for finish in (best if round_ % 3 == 2 else latest).finishes]
    return best
