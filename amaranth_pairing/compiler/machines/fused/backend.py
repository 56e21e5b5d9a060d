"""From a block's operations to bundles: the schedule, its scratch registers and its encoding."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...allocate.blocks import allocate
from ...allocate.homes import Layout
from ...backend import Backend, EntryBody, Work
from ...bounds import Addend, Body, Variable
from ...isa import MAX_WAIT, Control, Operand, Term
from ...program import Program
from ...trace import Trace
from .isa import ARRIVAL_TERM, FACTOR_TERMS, SUM_TERMS, Action, Arrival, Bundle, Mode
from .lower import lower_entry_point, lower_routine
from .machine import FusedMachine
from .model import FusedExecutor
from .operations import Kind, Operation
from .schedule import Slot, schedule

_SUM_NAMES = [f"sum {number + 1}" for number in range(len(SUM_TERMS))]
_ACTIONS = {Kind.PRODUCT: Action.MULTIPLY, Kind.STORE: Action.STORE, Kind.INVERSE: Action.INVERT}
_ARRIVALS = {Kind.PRODUCT: Arrival.PRODUCT, Kind.LOAD: Arrival.LOAD, Kind.INVERSE: Arrival.INVERSE}


@dataclass(frozen=True)
class FusedBlock:
    """`written` are the values that need a register; the rest only pass through an accumulator."""

    slots: dict[int, Slot]
    length: int
    written: set[Variable]
    scratch: dict[Variable, int]


def _reads(slot: Slot) -> Iterator[tuple[int, Addend]]:
    """Each port that the slot uses, and its addend."""
    for terms, step in zip(SUM_TERMS, slot.steps, strict=True):
        yield from zip(terms, step.addends if step else (), strict=False)
    if slot.started:
        for terms, addends in zip(FACTOR_TERMS, (slot.started.addends, slot.started.others), strict=True):
            yield from zip(terms, addends, strict=False)


def _results(slot: Slot) -> list[Variable | None]:
    return [maker.result if maker else None for maker in (*slot.steps, slot.arrived)]


def _bundle(slot: Slot, block: FusedBlock, operand: Callable[[Variable], Operand]) -> Bundle:
    terms = list(Bundle().terms)
    for port, (factor, value) in _reads(slot):
        terms[port] = Term(factor, operand(value))
    terms[ARRIVAL_TERM] = Term(sum(step.arriving for step in slot.steps if step))
    return Bundle(
        tuple(terms),
        tuple(step.mode if step else Mode.FOLD for step in slot.steps),
        tuple(operand(value) if value and value in block.written else None for value in _results(slot)),
        _ACTIONS[slot.started.kind] if slot.started else Action.NONE,
        _ARRIVALS[slot.arrived.kind] if slot.arrived else Arrival.PRODUCT,
        load=slot.arrived.slot if slot.arrived else 0,
        store=slot.started.slot if slot.started else 0,
    )


class FusedBackend(Backend[Operation, FusedBlock, Bundle]):
    closing_overlap = 1

    def __init__(self, machine: FusedMachine) -> None:
        self._machine, self._encoding = machine, machine.encoding

    def lower_routine(self, trace: Trace) -> Body[Operation]:
        return lower_routine(trace, self._machine)

    def lower_entry_point(
        self, trace: Trace, inputs: Sequence[int], outputs: Sequence[int]
    ) -> EntryBody[Operation]:
        return EntryBody(lower_entry_point(trace, self._machine, inputs, outputs))

    def copy(self, result: Variable, value: Variable) -> Operation:
        return Operation(Kind.EXACT, result, ((1, value),))

    def arrange(self, ops: list[Operation], layout: Layout[Operation]) -> FusedBlock:
        plan = schedule(ops, layout.overwrites, self._machine)
        last_read = {value: time for time, slot in plan.slots.items() for _, (_, value) in _reads(slot)}
        made = {value: time for time, slot in plan.slots.items() for value in _results(slot) if value}
        lifetimes = [
            (time, last_read[value] + 1, value)
            for value, time in made.items()
            if value in last_read and value not in layout.homes
        ]
        written = {value for value in made if value in last_read or value in layout.homes}
        return FusedBlock(plan.slots, plan.length, written, allocate(lifetimes))

    def emit(
        self, block: FusedBlock, operand: Callable[[Variable], Operand], overlap: int
    ) -> tuple[list[Bundle], int]:
        """The block's code and its slots. The last results land during the `overlap` slots that follow."""
        if not block.slots:
            return [], 0
        times = list(block.slots)
        end = max(block.length - overlap, times[-1] + 1)
        code = []
        for time, following in zip(times, [*times[1:], end], strict=True):
            bundle = _bundle(block.slots[time], block, operand)
            for idle in range(following - time - 1, -1, -MAX_WAIT - 1):
                code.append(dataclasses.replace(bundle, wait=min(idle, MAX_WAIT)))
                bundle = Bundle()
        return code, end

    def call(self, blocks: Sequence[Operand], target: int, count: int) -> list[Bundle]:
        terms = (*(Term(0, block) for block in blocks), *Bundle().terms[len(blocks) :])
        return [Bundle(terms, control=Control.CALL, target=target, count=count)]

    def ret(self) -> Bundle:
        return Bundle(control=Control.RETURN)

    def encode(self, instruction: Bundle) -> int:
        return self._encoding.encode(instruction)

    def executor(self, program: Program, slots: dict[int, int], randomness: Iterator[int]) -> FusedExecutor:
        return FusedExecutor(self._machine, program, slots)

    @property
    def unit_names(self) -> list[str]:
        return ["multiplier", *_SUM_NAMES]

    def work(self, instruction: Bundle, length: int) -> Iterator[Work]:
        machine, text = self._machine, instruction.text()
        if instruction.action is Action.MULTIPLY:
            yield Work(["multiplier"], "mul", text, latency=machine.product_slots)
        elif instruction.action is Action.INVERT:
            yield Work(["inverters"], "invert", text, machine.inversion_slots, machine.inversion_slots)
        elif instruction.action is Action.STORE:
            yield Work(["host's slots, out"], "store", text)
        if instruction.arrival is Arrival.LOAD:
            yield Work(["host's slots, in"], "load", text)
        for number, name in enumerate(_SUM_NAMES):
            if instruction.is_summing(number) or instruction.writes[number]:
                yield Work([name], "add", text)
