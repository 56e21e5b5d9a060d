"""Lowering for an adder of several terms, whose halves also add up the multiplier's operands."""

import itertools
from typing import cast

from amaranth_pairing.formulas.language.field import Op

from ...bounds import Addend, Compute, Invoke, Variable, bound_of
from ...isa import Opcode
from ...linear import Scaled
from ...lower import Lowering
from ...sums import fold_sums
from ...trace import Node, Trace
from ...units import TermUnit
from .flags import SignFlags
from .machine import WideMachine
from .packing import Packer, SumLimits


class _TermBuilder(SignFlags):
    """Every term is below `element_bound`, and `limits` keep each instruction within the adder's gain."""

    def __init__(self, machine: WideMachine) -> None:
        super().__init__(machine)
        self._adder = adder = cast(TermUnit, machine.term_unit)
        self.limits = SumLimits(adder.terms, (1 << adder.b_shift_bits) - 1, adder.gain, adder.factor_gain)
        self._latencies = {role: machine.timing(role).latency for role in machine.by_role}
        # When a value of this block is known at the earliest.
        self._ready: dict[Variable, int] = {}
        self._packer = Packer(self.limits, self._one_sum, lambda value: self._ready.get(value, 0))

    def invoke(self, call: Invoke) -> None:
        self._ready.clear()
        super().invoke(call)

    def _issue(self, opcode: Opcode, terms: list[Addend | None], bound: int) -> Variable:
        (i, a), (j, b) = cast(list[Addend], terms[:2])
        if (key := (opcode, *terms)) not in self._made:
            result = self._made[key] = Variable(bound)
            operation = Compute(
                opcode, result, a, b, i.bit_length() - 1, j.bit_length() - 1, tuple(terms[2:])
            )
            self.body.blocks[-1].append(operation)
            start = max(self._ready.get(value, 0) for value in operation.sources)
            self._ready[result] = start + self._latencies[opcode.value.role]
        return self._made[key]

    def _elements(self, terms: list[Addend]) -> list[Addend]:
        """Within the adder's bounds, and with a positive term first."""
        terms = [(factor, self.reduce(value, self.element_bound)) for factor, value in terms]
        terms.sort(key=lambda term: term[0] < 0)
        return terms if terms and terms[0][0] > 0 else [(1, self.constant(0)), *terms]

    def _one_sum(self, terms: list[Addend]) -> Variable:
        first, *others = self._elements(terms)
        second, *further = others or [(1 if first[0] < self._adder.gain.positive else -1, self.constant(0))]
        opcode = Opcode.ADD if second[0] > 0 else Opcode.SUB
        return self._issue(opcode, [first, second, *further], self._adder.result_bound)

    def sum(self, addends: list[Addend]) -> Variable:
        return self._packer.sum(addends) if addends else self.constant(0)

    def combine(self, i: int, a: Variable, j: int, b: Variable) -> Variable:
        return self.sum([(i, a), (j, b)])

    def multiply(self, a: Variable, b: Variable) -> Variable:
        return self.multiply_sums([(1, a)], [(1, b)])

    def multiply_sums(self, left: list[Addend], right: list[Addend]) -> Variable:
        """Of two sums that `limits` allow as factors."""
        if not self._adder.factor_gain:
            return super().multiply(left[0][1], right[0][1])
        halves = [self._elements(self.limits.spelled(half)) for half in (left, right)]
        bounds = [
            self._adder.factor_offset
            + 1
            + sum(max(factor, 0) * (bound_of(value) - 1) for factor, value in half)
            for half in halves
        ]
        by_turns = [term for pair in itertools.zip_longest(*halves) for term in pair]
        return self._issue(Opcode.MUL, by_turns, self.machine.multiplier.result_bound(*bounds))


class TermLowering(Lowering):
    """Only the sums that `fold_sums` chooses are operations. The others are terms of those that use them."""

    def __init__(self, trace: Trace, machine: WideMachine) -> None:
        self._terms = _TermBuilder(machine)
        super().__init__(trace, self._terms)
        self._forms, self._stored = fold_sums(trace, self.live, machine.modulus, self._terms.limits)

    def _addends(self, handle: int, *, written_out: bool) -> list[Addend]:
        form = self._forms[handle] if written_out else {handle: 1}
        return [(coefficient, self.values[node].variable) for node, coefficient in form.items()]

    def _factor(self, handle: int) -> list[Addend]:
        return self._addends(handle, written_out=handle in self._forms and handle not in self._stored)

    def _product(self, handle: int, constant: Variable) -> Variable:
        return self._terms.multiply_sums(self._factor(handle), [(1, constant)])

    def plain(self, handle: int) -> Variable:
        return self._terms.reduce(self._product(handle, self._terms.constant(1)), self._terms.machine.modulus)

    def lower_node(self, index: int, node: Node) -> None:
        builder = self._terms
        if index in self._stored:
            self.values[index] = Scaled(builder.sum(self._addends(index, written_out=True)))
        elif node.op is Op.MUL:
            self.values[index] = Scaled(builder.multiply_sums(*map(self._factor, node.operands)))
        elif index in self._forms:
            pass
        elif node.op is Op.SCALE:
            self.values[index] = Scaled(self._product(node.operands[0], builder.encoded(node.immediate)))
        else:
            super().lower_node(index, node)
