"""Lowering for the fused machine: from a trace to sums, products and transfers.

Every element in a register is below the machine's `element_bound`: products by the multiplier's own
bound, and sums because the scheduler keeps each step within `max_gain`. A flag is a register's sign bit.
"""

from collections.abc import Sequence

from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.field import Op

from ...bounds import Addend, Body, Invoke, Variable
from ...program import FAULT_REGISTER
from ...sums import Form, digits, fold_sums, term_count
from ...trace import Call, Given, Node, Trace, live_nodes
from .isa import FACTOR_TERMS, MAX_SHIFT, SUM_TERMS
from .machine import FusedMachine
from .operations import Kind, Operation

# In reads of a register.
_STEP_COST = 1.5
_PRE_ADDER_READ_COST = 0.01


class _Prices:
    max_shift = MAX_SHIFT

    def of_sum(self, form: Form) -> float:
        terms = term_count(form, MAX_SHIFT)
        return terms + _STEP_COST * -(-terms // len(SUM_TERMS[0]))

    def of_factor(self, form: Form) -> float | None:
        terms = term_count(form, MAX_SHIFT)
        return None if terms > len(FACTOR_TERMS[0]) else _PRE_ADDER_READ_COST * terms


class _Lowering:
    """The first `multiplied` results go through the multiplier, and so may stay sums."""

    def __init__(self, trace: Trace, machine: FusedMachine, multiplied: int = 0) -> None:
        self.trace, self.machine, self.body = trace, machine, Body[Operation]()
        self.live = sorted(live_nodes(trace))
        self.values = {n: Variable(None) for n, node in enumerate(trace.nodes) if isinstance(node, Given)}
        self.constants: dict[int, Variable] = {}
        self.made: dict[tuple[object, ...], Variable] = {}
        self.forms, self.stored = fold_sums(trace, self.live, machine.modulus, _Prices(), multiplied)

    def run(self) -> None:
        for index in self.live:
            node = self.trace.nodes[index]
            if isinstance(node, Call):
                x, y, results = (self.variables(handles) for handles in (node.x, node.y, node.results))
                self.body.calls.append(Invoke(node.callee, node.count, x, y, results))
                self.body.blocks.append([])
            elif index in self.stored:
                self.values[index] = self._sum(self._addends(self.forms[index]))
            elif isinstance(node, Node) and index not in self.forms:
                self.values[index] = self._operation(node)

    def variables(self, handles: Sequence[int]) -> tuple[Variable, ...]:
        return tuple(self.values[handle] for handle in handles)

    def emit(
        self, kind: Kind, addends: Sequence[Addend] = (), others: Sequence[Addend] = (), slot: int = 0
    ) -> Variable:
        key = (kind, tuple(addends), tuple(others), slot)
        if key not in self.made:
            self.made[key] = Variable(None)
            self.body.blocks[-1].append(Operation(kind, self.made[key], *key[1:]))
        return self.made[key]

    def constant(self, value: int) -> Variable:
        bits = value % (1 << self.machine.width)
        return self.constants.setdefault(bits, Variable(None, bits))

    def _encoded(self, residue: int) -> Variable:
        return self.constant(residue * self.machine.multiplier.radix % self.machine.modulus)

    def _addends(self, form: Form) -> list[Addend]:
        return [
            (digit, self.values[node]) for node, factor in form.items() for digit in digits(factor, MAX_SHIFT)
        ]

    def _sum(self, addends: list[Addend]) -> Variable:
        if len(addends) == 1 and addends[0][0] == 1:
            return addends[0][1]
        return self.emit(Kind.SUM, addends) if addends else self.constant(0)

    def factor(self, handle: int) -> list[Addend]:
        """What the pre-adder adds for a node, the largest factor first."""
        folded = handle in self.forms and handle not in self.stored
        addends = self._addends(self.forms[handle] if folded else {handle: 1})
        return sorted(addends, key=lambda addend: -addend[0]) or [(1, self.constant(0))]

    def multiply(self, a: list[Addend], b: list[Addend]) -> Variable:
        """The pre-adder cannot negate its first term, so a sign moves to a place that can take it."""

        def negated(addends: list[Addend]) -> list[Addend]:
            return [(-factor, value) for factor, value in reversed(addends)]

        def positive(addends: list[Addend]) -> list[Addend]:
            if addends[0][0] > 0:
                return addends
            return [(1, self.constant(0)), *addends] if len(addends) == 1 else [(1, self._sum(addends))]

        if min(a[0][0], b[0][0]) < 0 and max(a[-1][0], b[-1][0]) < 0:
            a, b = negated(a), negated(b)
        return self.emit(Kind.PRODUCT, positive(a), positive(b))

    def below(self, value: Variable, limit: int) -> Variable:
        return self.emit(Kind.EXACT, [(1, value), (-1, self.constant(limit))])

    def keep(self, value: Variable, flag: Variable, *plus: Addend) -> Variable:
        return self.emit(Kind.GATED, [(0, flag), (1, value), *plus])

    def canonical(self, value: Variable, bound: int) -> Variable:
        """Non-restoring division by p: each step undoes a subtraction that went too far, and tries half."""
        modulus = self.machine.modulus

        def multiple(shift: int, sign: int) -> Addend:
            # A term's own shift spares three constants in four.
            return sign << shift % 4, self.constant(modulus << (shift - shift % 4))

        top = max(((bound - 1) // modulus).bit_length() - 1, 0)
        value = self.emit(Kind.EXACT, [(1, value), multiple(top, -1)])
        for shift in range(top, 0, -1):
            value = self.emit(Kind.GATED, [(1, value), multiple(shift, 1), multiple(shift - 1, -1)])
        return self.emit(Kind.GATED, [(1, value), multiple(0, 1)])

    def plain(self, handle: int) -> Variable:
        """An element as the host reads it: out of the multiplier's representation, and canonical."""
        multiplier = self.machine.multiplier
        bound = multiplier.result_bound(multiplier.operand_bound, self.machine.factor_offset + 2)
        return self.canonical(self.multiply(self.factor(handle), [(1, self.constant(1))]), bound)

    def _operation(self, node: Node) -> Variable:
        machine = self.machine
        if node.op is Op.CONSTANT:
            return self._encoded(node.immediate)
        if node.op is Op.MUL:
            return self.multiply(*(self.factor(operand) for operand in node.operands))
        if node.op is Op.SCALE:
            return self.multiply(self.factor(node.operands[0]), [(1, self._encoded(node.immediate))])
        if node.op is Op.BELOW:
            return self.below(self.plain(node.operands[0]), node.immediate)
        match node.op, *self.variables(node.operands):
            case Op.MASK | Op.AND, x, flag:
                return self.keep(x, flag)
            case Op.IS_ZERO, x:
                return self.below(self.canonical(x, machine.element_bound), 1)
            case Op.NOT, x:
                return self.emit(Kind.EXACT, [(1, self.constant(-1)), (-1, x)])
            case Op.WORD_BELOW, x:
                return self.below(x, node.immediate)
            case Op.INVERT, x:
                return self.emit(Kind.INVERSE, [(1, self.canonical(x, machine.element_bound))])
            case Op.FROM_WORD, x:
                in_range = self.keep(x, self.below(x, machine.modulus))
                return self.multiply([(1, in_range)], [(1, self._encoded(machine.multiplier.radix))])
            case _:
                raise InputError(f"the fused datapath does not have the operation {node.op.name.lower()}")


def lower_routine(trace: Trace, machine: FusedMachine) -> Body[Operation]:
    lowering = _Lowering(trace, machine)
    lowering.run()
    body = lowering.body
    body.x, body.y, body.results = (lowering.variables(part) for part in (trace.x, trace.y, trace.results))
    return body


def lower_entry_point(
    trace: Trace, machine: FusedMachine, inputs: Sequence[int], outputs: Sequence[int]
) -> Body[Operation]:
    """A body that loads its operands from these slots, and stores plain integers and the fault bits."""
    count = len(outputs)
    lowering = _Lowering(trace, machine, count)
    for handle, slot in zip(trace.x, inputs, strict=True):
        if handle in lowering.live:
            lowering.values[handle] = lowering.emit(Kind.LOAD, slot=slot)
    lowering.run()
    faults = lowering.constant(0)
    for bit, flag in enumerate(lowering.variables(trace.results[count:])):
        faults = lowering.keep(lowering.constant(1 << bit), flag, (1, faults))
    lowering.emit(Kind.STORE, [(1, faults)], slot=FAULT_REGISTER)
    for handle, slot in zip(trace.results, outputs, strict=False):
        lowering.emit(Kind.STORE, [(1, lowering.plain(handle))], slot=slot)
    return lowering.body
