"""Tracing: running a formula on a field that records it. Nothing here depends on the machine."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar, cast

from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.blame import formula_error
from amaranth_pairing.formulas.language.field import Field, Op, State, Value, Word
from amaranth_pairing.formulas.language.program import EntryPoint
from amaranth_pairing.formulas.language.routines import Shape, is_data, name_of, shape_of, values_of

Kind = TypeVar("Kind", bound=Value)

# A loop body is repeated inside its routine so that one pass overlaps the next, up to this size.
UNROLL_NODES = 1500
MAX_UNROLL = 6
# The most nodes of a tight loop, and its fewest passes.
_TIGHT_NODES, _LONG_LOOP = 24, 100
# Far beyond any call stack.
_MAX_DEPTH = 32
# Of a program's routines together, with each counted once.
MAX_OPERATIONS = 200_000
# Of all that its functions do while they are traced. A user's routine is traced anew at every call.
MAX_STEPS = 1_000_000
_STEPS_A_CALL = 10
# The operations that only some machines have, and the unit of the wide datapath that each needs.
EXTRAS = {
    Op.INVERT: "inverter",
    Op.BITS: "logic",
    Op.LACKS: "logic",
    Op.CHOOSE: "logic",
    Op.RANDOM: "randomness",
}


class Node(NamedTuple):
    op: Op
    operands: tuple[int, ...]
    immediate: int


class Given(NamedTuple):
    """A value that arrives in a register: an argument, or the result of a call."""

    kind: type[Value]


@dataclass(frozen=True)
class Call:
    """`count` passes through `callee`. Its results are the nodes that follow it."""

    callee: Trace
    count: int
    x: tuple[int, ...]
    y: tuple[int, ...]
    results: tuple[int, ...]


@dataclass(eq=False)
class Trace:
    """A routine's operations in program order; a value is the index of its node.

    The arguments come first. An `in_place` routine leaves its results where its `x` arguments were.
    """

    name: str
    in_place: bool = False
    nodes: list[Node | Given | Call] = dataclasses.field(default_factory=list)
    x: tuple[int, ...] = ()
    y: tuple[int, ...] = ()
    results: tuple[int, ...] = ()
    result_kinds: tuple[type[Value], ...] = ()
    result_shape: Shape = dataclasses.field(default_factory=lambda: Shape(None))


class Costs(NamedTuple):
    """What formulas may know of a machine; see the attributes of `Field`. It has these of the `EXTRAS`.

    One that `overlaps_passes` through a loop by itself needs no loop unrolled.
    """

    compact: bool = False
    cheap_additions: bool = False
    extras: frozenset[Op] = frozenset()
    product_latency: int = 0
    inversion_cost: int | None = None
    overlaps_passes: bool = False
    cramped: bool = False


@dataclass
class _Progress:
    """What the tracers of one program share."""

    routines: dict[Hashable, Trace] = dataclasses.field(default_factory=dict)
    operations: int = 0
    steps: int = 0


def _is_ours(function: Callable[..., object]) -> bool:
    plain = inspect.isfunction(function) and function.__closure__ is None
    return plain and function.__module__.startswith("amaranth_pairing.formulas.")


class Tracer(Field):
    """Records one routine, folding constants and sharing equal operations."""

    def __init__(self, modulus: int, trace: Trace, progress: _Progress, costs: Costs, depth: int = 0) -> None:
        super().__init__(modulus)
        self._costs, self.compact, self.cheap_additions = costs, costs.compact, costs.cheap_additions
        self.cramped, self.has_inverter = costs.cramped, Op.INVERT in costs.extras
        self.product_latency, self.inversion_cost = costs.product_latency, costs.inversion_cost
        if depth > _MAX_DEPTH:
            raise InputError(f"{trace.name} is nested without end, and microcode cannot recurse")
        self._depth = depth
        self.trace = trace
        self._progress, self._routines = progress, progress.routines
        self._known: dict[Node, int] = {}

    def _step(self, steps: int = 1) -> None:
        self._progress.steps += steps
        if self._progress.steps > MAX_STEPS:
            raise formula_error(
                f"the program's Python performs more than {MAX_STEPS:,} field operations, with a routine's "
                "counted at every call; use repeat in place of a long Python loop"
            )

    def _append(self, node: Node | Given | Call) -> int:
        if not isinstance(node, Node):
            self._step(_STEPS_A_CALL if isinstance(node, Call) else 1)
        self._progress.operations += 1
        if self._progress.operations > MAX_OPERATIONS:
            raise formula_error(
                f"the program has more than {MAX_OPERATIONS:,} operations; a Python loop is unrolled, "
                "so use repeat, or a routine"
            )
        self.trace.nodes.append(node)
        return len(self.trace.nodes) - 1

    def given(self, kind: type[Kind]) -> Kind:
        return kind(self, self._append(Given(kind)))

    def handles(self, nest: object) -> tuple[int, ...]:
        values = list(values_of(nest))
        if any(value.field is not self for value in values):
            raise InputError(f"{self.trace.name} uses a value from outside; pass it as an argument")
        return tuple(value.handle for value in values)

    def _constant(self, handle: int) -> int | None:
        node = self.trace.nodes[handle]
        return node.immediate if isinstance(node, Node) and node.op is Op.CONSTANT else None

    def apply(self, op: Op, operands: tuple[int, ...], immediate: int = 0) -> int:
        self._step()
        if op in EXTRAS and op not in self._costs.extras:
            raise formula_error(
                f"{op.name.lower()} needs the {EXTRAS[op]} unit, which this core lacks; "
                f'the X448 cores have it, and any wide core can, with units=["{EXTRAS[op]}"]'
            )
        if op in (Op.ADD, Op.MUL):
            operands = tuple(
                sorted(operands, key=lambda handle: (self._constant(handle) is not None, handle))
            )
        a, b = (*(self._constant(handle) for handle in operands), None, None)[:2]
        if op is Op.MUL and b is not None:
            return self.apply(Op.SCALE, operands[:1], b)
        if op is Op.SUB and b is not None:
            return self.apply(Op.ADD, (operands[0], self.constant(-b).handle))
        if op is Op.SUB and a == 0:
            return self.apply(Op.SCALE, operands[1:], self.modulus - 1)
        if (op is Op.ADD and b == 0) or (op is Op.SCALE and immediate == 1) or (op is Op.MASK and a == 0):
            return operands[0]
        if op is Op.ADD and a is not None and b is not None:
            return self.constant(a + b).handle
        if op is Op.SCALE and (a is not None or immediate == 0):
            return self.constant((a or 0) * immediate).handle
        if op is Op.NOT and isinstance(inner := self.trace.nodes[operands[0]], Node) and inner.op is Op.NOT:
            return inner.operands[0]
        node = Node(op, operands, immediate)
        if op is Op.RANDOM or node not in self._known:
            self._known[node] = self._append(node)
        return self._known[node]

    def reveal(self, handle: int) -> int:
        raise formula_error("a field value is not known while compiling, so int() cannot read it")

    def _routine(self, function: Callable[..., object], arguments: tuple[object, ...], passes: int) -> Trace:
        """The trace of one call of `function` or, in place, of `passes` passes through it."""
        shapes = tuple(shape_of(argument) for argument in arguments)
        # Our own formulas depend on their arguments alone, and tracing them anew for each call is slow.
        if not (_is_ours(function) and is_data(shapes)):
            return self._record(function, shapes, passes)
        if (key := (function, shapes, passes)) not in self._routines:
            self._routines[key] = self._record(function, shapes, passes)
        return self._routines[key]

    def _record(self, function: Callable[..., object], shapes: tuple[Shape, ...], passes: int) -> Trace:
        name = name_of(function)
        trace = Trace(f"{name}_x{passes}" if passes > 1 else name, in_place=passes > 0)
        tracer = Tracer(self.modulus, trace, self._progress, self._costs, self._depth + 1)
        result, *others = (shape.fill(tracer.given) for shape in shapes)
        trace.x, trace.y = tracer.handles(result), tracer.handles(others)
        for _ in range(max(passes, 1)):
            given = (result, *others)
            before = tracer.handles(given)
            result = function(*given)
            if tracer.handles(given) != before:
                raise InputError(f"{name} changes its arguments; return new values instead")
            if passes and shape_of(result) != shapes[0]:
                raise formula_error(
                    f"the loop body {name} must return a state of the shape that it takes; "
                    "an element cannot start as an integer, but as x.field.constant(1) for any element x"
                )
        trace.results, trace.result_shape = tracer.handles(result), shape_of(result)
        trace.result_kinds = tuple(type(value) for value in values_of(result))
        # Routines are told apart by what they do, since a function may also read variables around it.
        key = (trace.name, trace.in_place, tuple(trace.nodes), trace.x, trace.results, trace.result_shape)
        try:
            kept = self._routines.setdefault(key, trace)
        except TypeError as error:
            raise InputError(f"{name} may return only values and hashable constants ({error})") from None
        if kept is not trace:
            self._progress.operations -= len(trace.nodes)
        return kept

    def _call(self, callee: Trace, count: int, arguments: tuple[object, ...]) -> object:
        first = len(self.trace.nodes) + 1
        results = tuple(range(first, first + len(callee.results)))
        self._append(Call(callee, count, self.handles(arguments[0]), self.handles(arguments[1:]), results))
        return callee.result_shape.fill(self.given)

    def call(self, function: Callable[..., State], arguments: tuple[object, ...]) -> State:
        return cast(State, self._call(self._routine(function, arguments, 0), 1, arguments))

    def repeat(
        self, count: int, step: Callable[..., State], state: State, context: tuple[object, ...]
    ) -> State:
        single = self._routine(step, (state, *context), 1)
        body = single.nodes
        # A call drains the pipeline anyway, so there is nothing to overlap in a body that has one.
        has_calls = any(isinstance(node, Call) for node in body)
        # What code with randomness hides depends on which values follow each other in a register.
        draws = any(isinstance(node, Node) and node.op is Op.RANDOM for node in body)
        # Modulo scheduling does better, unless a long loop's passes are so short that the jumps count.
        is_tight = len(body) <= _TIGHT_NODES and count >= _LONG_LOOP
        stays_rolled = has_calls or draws or self.compact or (self._costs.overlaps_passes and not is_tight)
        unroll = 1 if stays_rolled else min(max(UNROLL_NODES // len(body), 1), MAX_UNROLL)
        for passes, times in ((unroll, count // unroll), (count % unroll, 1)):
            if passes and times:
                callee = single if passes == 1 else self._routine(step, (state, *context), passes)
                state = cast(State, self._call(callee, times, (state, *context)))
        return state


def trace_entry_points(entries: tuple[EntryPoint, ...], modulus: int, costs: Costs) -> list[Trace]:
    """A trace for each entry point: `x` is its inputs, and `results` its outputs and then its faults."""
    progress, traces = _Progress(), []
    for entry in entries:
        trace = Trace(entry.name)
        tracer = Tracer(modulus, trace, progress, costs)
        words = [tracer.given(Word) for _ in entry.inputs]
        values, faults = entry.run(words)
        with entry.blaming():
            trace.x, trace.results = tracer.handles(words), tracer.handles([*values, *faults])
        trace.result_kinds = tuple(type(value) for value in (*values, *faults))
        traces.append(trace)
    return traces


def passes_of(traces: Iterable[Trace]) -> dict[Trace, list[int]]:
    """For each routine, the passes that each call of it makes."""
    reached, passes = list(traces), dict[Trace, list[int]]()
    for trace in reached:
        for call in (node for node in trace.nodes if isinstance(node, Call)):
            if call.callee not in passes:
                reached.append(call.callee)
            passes.setdefault(call.callee, []).append(call.count)
    return passes


def live_nodes(trace: Trace) -> set[int]:
    """The nodes that the results depend on."""
    live = set(trace.results)
    for index in reversed(range(len(trace.nodes))):
        node = trace.nodes[index]
        if isinstance(node, Call) and live.intersection(node.results):
            live.update((index, *node.x, *node.y))
        elif isinstance(node, Node) and index in live:
            live.update(node.operands)
    return live
