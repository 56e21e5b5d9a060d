"""Lowering: from a trace to machine operations, conversions included."""

import math

from amaranth_pairing.formulas.language.field import Element, Flag, Op, Value, Word

from .bounds import Body, Builder, Compute, Invoke, Variable
from .linear import Linear, Scaled
from .trace import EXTRAS, Call, Given, Node, Trace, live_nodes


class Lowering:
    """For an adder of two terms, each of the trace's sums is an operation."""

    def __init__(self, trace: Trace, builder: Builder) -> None:
        self.trace = trace
        self.builder = builder
        self.linear = Linear(self.builder)
        self.live = sorted(live_nodes(trace))
        self.values: dict[int, Scaled] = {}
        self.kinds: dict[int, type[Value]] = {}

    def routine(self) -> Body[Compute]:
        self._lower_nodes()
        self.builder.body.results = self.passed(self.trace.results)
        return self.builder.body

    def entry_point(self, outputs: int) -> Body[Compute]:
        """A body whose results are the word of fault bits, then the outputs as plain integers."""
        builder, results = self.builder, self.trace.results
        builder.begin_entry_point()
        self._lower_nodes()
        faults = builder.pack_flags(list(self.variables(results[outputs:])))
        builder.body.results = (faults, *map(self.plain, results[:outputs]))
        return builder.body

    def lower_node(self, index: int, node: Node) -> None:
        self.values[index] = self._operation(node)

    def _lower_nodes(self) -> None:
        trace = self.trace
        for index, node in enumerate(trace.nodes):
            if isinstance(node, Given):
                bounds = {Element: self.builder.element_bound, Word: self.builder.word_bound, Flag: None}
                self.values[index], self.kinds[index] = Scaled(Variable(bounds[node.kind])), node.kind
        for index in self.live:
            node = trace.nodes[index]
            if isinstance(node, Node):
                self.lower_node(index, node)
            elif isinstance(node, Call):
                x, y = self.passed(node.x), self.passed(node.y)
                self.builder.invoke(Invoke(node.callee, node.count, x, y, self.variables(node.results)))
        self.builder.body.x, self.builder.body.y = self.variables(trace.x), self.variables(trace.y)

    def variables(self, handles: tuple[int, ...]) -> tuple[Variable, ...]:
        return tuple(self.linear.settle(self.values[handle]) for handle in handles)

    def passed(self, handles: tuple[int, ...]) -> tuple[Variable, ...]:
        """Values that meet the bounds which routines assume of their arguments and results."""
        return tuple(
            variable
            if variable.bound is None or self.kinds.get(handle) is Word
            else self.builder.reduce(variable, self.builder.element_bound)
            for handle, variable in zip(handles, self.variables(handles), strict=True)
        )

    def plain(self, handle: int) -> Variable:
        return self.builder.plain(*self.values[handle])

    def _operation(self, node: Node) -> Scaled:
        builder, linear, machine = self.builder, self.linear, self.builder.machine
        if node.op is Op.CONSTANT:
            return linear.constant(node.immediate)
        if node.op is Op.BELOW:
            return Scaled(builder.below(self.plain(node.operands[0]), node.immediate))
        if node.op in EXTRAS:
            of_word = any(self.kinds.get(handle) is Word for handle in node.operands)
            return Scaled(
                builder.extra(node.op, self.variables(node.operands), node.immediate, of_word=of_word)
            )
        x, y = self.values[node.operands[0]], self.values[node.operands[-1]]
        match node.op:
            case Op.ADD:
                return linear.add(x, y)
            case Op.SUB:
                return linear.add(x, Scaled(y.variable, -y.coefficient))
            case Op.MUL:
                return linear.multiply(x, y)
            case Op.SCALE:
                return linear.scale(x, node.immediate)
            case Op.MASK | Op.AND:
                return Scaled(builder.keep(x.variable, y.variable), x.coefficient)
            case Op.IS_ZERO:
                # A coefficient that has an inverse cannot change the answer.
                value = x.variable if math.gcd(x.coefficient, machine.modulus) == 1 else linear.settle(x)
                return Scaled(builder.is_zero(value))
            case Op.NOT:
                return Scaled(builder.invert(x.variable))
            case Op.WORD_BELOW:
                return Scaled(builder.below(x.variable, node.immediate))
            case _:
                return Scaled(builder.from_word(x.variable))
