"""The compiler's driver: compiles each routine once, lays out the registers and emits the microcode.

Registers are, from 0 up: the fault word, the host's slots, the constants, scratch registers that all
blocks share, and the routines' frames, each above those of everything that it calls. A datapath that keeps
the host's slots apart starts with the constants.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.blame import ProgramError
from amaranth_pairing.formulas.language.field import MAX_CYCLES
from amaranth_pairing.formulas.language.program import EntryPoint, require_distinct_names

from .allocate.homes import Area, Home, Layout, plan_homes
from .backend import Arranged, Stage, Stages
from .bounds import Body, Invoke, Operation, Variable
from .isa import Base, Operand, Step
from .machine import Machine
from .machines import backend_for
from .program import FAULT_REGISTER, Entry, Program, Routine
from .trace import Trace, passes_of, trace_entry_points

MAX_SLOTS = 256
MAX_INSTRUCTIONS = 500_000


@dataclass(frozen=True)
class _Compiled:
    calls: list[Invoke]
    layout: Layout[Operation]
    blocks: list[Arranged]
    frame_start: int
    depth: int
    stages: Stages[Operation, Arranged] | None


def _block_homes(base: Base, size: int) -> list[Home]:
    return [Home(base, n) for n in range(size)]


class _Linker:
    def __init__(self, machine: Machine, slots: int, passes: dict[Trace, list[int]]) -> None:
        self.machine, self.backend, self._passes = machine, backend_for(machine), passes
        self._overlaps = machine.costs.overlaps_passes
        self._first_constant = machine.first_constant(slots)
        self.compiled: dict[Trace, _Compiled] = {}  # callees before their callers
        self.constants: dict[int, int] = {}
        self.scratch_size = 0
        self.code: list[Step] = []
        self.routines: dict[Trace, list[Routine]] = {}  # one, or one for each of its stages
        self._namesakes: Counter[str] = Counter()

    def compile(
        self, trace: Trace, body: Body[Operation], arguments: Sequence[Home], results: Sequence[Home]
    ) -> None:
        callees = [self._callee(call.callee) for call in body.calls]
        layout = plan_homes(body, arguments, results, self.backend.copy, may_reorder=self._overlaps)
        blocks = [self.backend.arrange(ops, layout) for ops in layout.blocks]
        stages = None
        if self._overlaps and max(passes := self._passes.get(trace, [1])) > 1 and not body.calls:
            stages = self.backend.arrange_loop(blocks[0], layout.blocks[0], layout, passes)
        if stages:
            blocks = [stages.kernel.block]
        for value in (value for ops in layout.blocks for op in ops for value in op.sources):
            if value.constant is not None:
                self.constants.setdefault(value.constant, self._first_constant + len(self.constants))
        self.scratch_size = max([self.scratch_size, *(n + 1 for b in blocks for n in b.scratch.values())])
        frame_start = max((callee.frame_start + callee.layout.frame_size for callee in callees), default=0)
        depth = max((callee.depth + 1 for callee in callees), default=0)
        if depth > self.machine.stack_depth:
            raise InputError(
                f"calls from {trace.name} nest {depth} deep; the limit is {self.machine.stack_depth}"
            )
        self.compiled[trace] = _Compiled(body.calls, layout, blocks, frame_start, depth, stages)

    def _callee(self, trace: Trace) -> _Compiled:
        if trace not in self.compiled:
            arguments = _block_homes(Base.X, len(trace.x)) + _block_homes(Base.Y, len(trace.y))
            results = _block_homes(Base.X if trace.in_place else Base.OUT, len(trace.results))
            self.compile(trace, self.backend.lower_routine(trace), arguments, results)
        return self.compiled[trace]

    @property
    def _scratch_start(self) -> int:
        return self._first_constant + len(self.constants)

    @property
    def registers_used(self) -> int:
        frames = max(routine.frame_start + routine.layout.frame_size for routine in self.compiled.values())
        return self._scratch_start + self.scratch_size + frames

    def _address(self, home: Home, routine: _Compiled) -> Operand:
        if not isinstance(home.area, Area):
            return Operand(home.area, home.position)
        frame = self._scratch_start + self.scratch_size + routine.frame_start
        return Operand(Base.ABSOLUTE, frame + home.area.offset + home.position)

    def _operand(self, value: Variable, block: Arranged, routine: _Compiled) -> Operand:
        if value.constant is not None:
            return Operand(Base.ABSOLUTE, self.constants[value.constant])
        if value in block.scratch:
            return Operand(Base.ABSOLUTE, self._scratch_start + block.scratch[value])
        return self._address(routine.layout.homes[value], routine)

    def _emit_block(self, block: Arranged, routine: _Compiled, overlap: int) -> int:
        """Returns the steps taken."""
        code, steps = self.backend.emit(block, lambda value: self._operand(value, block, routine), overlap)
        self.code += code
        return steps

    def _counts(self, call: Invoke, passes: int, max_count: int) -> list[int]:
        """A loop takes a call for each `max_count` passes."""
        full, rest = divmod(passes, max_count)
        if len(self.code) + full > MAX_INSTRUCTIONS:
            raise InputError(
                f"the loop over {call.callee.name} takes the program past {MAX_INSTRUCTIONS:,} instructions, "
                f"since a call makes at most {max_count:,} passes; write it as one repeat within another"
            )
        return [max_count] * full + [rest] * (rest > 0)

    def _runs(self, call: Invoke, max_count: int) -> list[tuple[Routine, int]]:
        """The routines that carry a call out, each with its passes."""
        parts = self.routines[call.callee]
        passes = (1, call.count - 1, 1) if self.compiled[call.callee].stages else (call.count,)
        return [
            (part, count)
            for part, total in zip(parts, passes, strict=True)
            for count in self._counts(call, total, max_count)
        ]

    def _name(self, trace: Trace, *, is_entry: bool) -> str:
        self._namesakes[trace.name] += 1
        number = self._namesakes[trace.name]
        return trace.name if is_entry or number == 1 else f"{trace.name}.{number}"

    def _check(self, trace: Trace, routine: Routine) -> Routine:
        if routine.cycles > MAX_CYCLES:
            raise InputError(
                f"{trace.name} takes {routine.cycles:,} cycles, and a core counts at most {MAX_CYCLES:,}"
            )
        if len(self.code) > MAX_INSTRUCTIONS:
            raise InputError(f"{trace.name} takes the program past {MAX_INSTRUCTIONS:,} instructions")
        return routine

    def _emit_stage(self, name: str, stage: Stage[Operation, Arranged], routine: _Compiled) -> Routine:
        address, jump = len(self.code), self.machine.jump_steps
        steps = self._emit_block(stage.block, routine, jump) + jump
        self.code.append(self.backend.ret())
        products, additions = sum(op.products for op in stage.ops), sum(op.additions for op in stage.ops)
        return Routine(name, address, steps * self.machine.threads, products, additions)

    def _emit_whole(self, name: str, routine: _Compiled, max_count: int, *, is_entry: bool) -> Routine:
        address, jump = len(self.code), self.machine.jump_steps
        ops = [op for block in routine.layout.blocks for op in block]
        products, additions = sum(op.products for op in ops), sum(op.additions for op in ops)
        own_steps, called_cycles = jump, 0
        for block, call, homes in zip(
            routine.blocks, routine.calls, routine.layout.call_blocks, strict=False
        ):
            passed, stages = (
                [self._address(home, routine) for home in homes],
                self.compiled[call.callee].stages,
            )
            wait = stages.wait if stages else 0
            for number, (callee, count) in enumerate(self._runs(call, max_count)):
                code = self.backend.call(passed, callee.address, count)
                a_call = len(code) - 1 + jump
                if number == 0:
                    own_steps += self._emit_block(block, routine, a_call) + a_call
                else:
                    self.code += self.backend.idle(wait)
                    own_steps += wait + a_call
                self.code += code
                called_cycles += count * callee.cycles
                products += count * callee.products
                additions += count * callee.additions
        overlap = self.backend.closing_overlap if is_entry else jump
        own_steps += self._emit_block(routine.blocks[-1], routine, overlap)
        self.code.append(self.backend.ret())
        return Routine(name, address, own_steps * self.machine.threads + called_cycles, products, additions)

    def emit(self, trace: Trace, max_count: int, *, is_entry: bool) -> None:
        routine, name = self.compiled[trace], self._name(trace, is_entry=is_entry)
        if stages := routine.stages:
            names = {f"{name}.start": stages.start, name: stages.kernel, f"{name}.end": stages.end}
            parts = [self._emit_stage(label, stage, routine) for label, stage in names.items()]
        else:
            parts = [self._emit_whole(name, routine, max_count, is_entry=is_entry)]
        self.routines[trace] = [self._check(trace, part) for part in parts]


def _assign_slots(entries: Sequence[EntryPoint]) -> tuple[dict[str, int], dict[str, int]]:
    """Entry points share the slots of equal names. Outputs have their own, so inputs survive a run."""
    for entry in entries:
        if not isinstance(entry, EntryPoint):
            raise InputError(f"a program is made of EntryPoint objects, not of {type(entry).__name__}")
    if not entries:
        raise InputError("a program needs at least one entry point")
    require_distinct_names(entries)

    def numbered(names: Iterable[str], first: int) -> dict[str, int]:
        return {name: n for n, name in enumerate(dict.fromkeys(names), first)}

    inputs = numbered((name for entry in entries for name in entry.inputs), FAULT_REGISTER + 1)
    return inputs, numbered(
        (name for entry in entries for name in entry.outputs), FAULT_REGISTER + 1 + len(inputs)
    )


def _require_room_for_constants(body: Body[Operation], machine: Machine) -> None:
    """This much is known before the long work of scheduling."""
    sources = (value for block in body.blocks for op in block for value in op.sources)
    constants = {value.constant for value in sources} - {None}
    if len(constants) > machine.holding(len(constants)).registers:
        raise InputError(
            f"the program needs {len(constants)} registers; the core has {machine.registers}. "
            "That is for its constants alone, which take one each"
        )


def compile_program(entries: Sequence[EntryPoint], machine: Machine, *, cramped: bool = False) -> Program:
    """Microcode that runs these entry points on `machine`.

    A machine that has too few registers gets more if it can; the program's `machine` says how many.
    With `cramped`, the formulas take their shortest form, which is slower.

    Raises
    ------
    InputError
        If a formula is not allowed, a value could overflow, or the program does not fit the machine.
    """
    inputs, outputs = _assign_slots(entries)
    slots = FAULT_REGISTER + 1 + len(inputs) + len(outputs)
    # A limit of the whole program is reported at the user's first entry point.
    place = next((entry.place for entry in entries if entry.place), None)
    if slots > MAX_SLOTS:
        raise ProgramError(f"a core has at most {MAX_SLOTS - 1} operands and results, not {slots - 1}", place)
    if len(entries) > MAX_SLOTS:
        raise ProgramError(f"a core has at most {MAX_SLOTS} entry points, not {len(entries)}", place)
    costs = machine.costs._replace(compact=True, cramped=True) if cramped else machine.costs
    traced = trace_entry_points(tuple(entries), machine.modulus, costs)
    linker = _Linker(machine, slots, passes_of(traced))
    traces = dict(zip(traced, entries, strict=True))
    first_callers: dict[Trace, EntryPoint] = {}
    for trace, entry in traces.items():
        loaded, stored = [inputs[name] for name in entry.inputs], [outputs[name] for name in entry.outputs]
        with entry.blaming():
            body, arguments, results = linker.backend.lower_entry_point(trace, loaded, stored)
            _require_room_for_constants(body, machine)
            linker.compile(trace, body, arguments, results)
        first_callers |= {routine: entry for routine in linker.compiled if routine not in first_callers}
    machine = machine.holding(linker.registers_used)
    if linker.registers_used > machine.registers:
        raise ProgramError(
            f"the program needs {linker.registers_used} registers; the core has {machine.registers}. "
            f"Its constants take {len(linker.constants)}, one each",
            place,
        )
    for trace, entry in first_callers.items():
        with entry.blaming():
            linker.emit(trace, machine.encoding.max_count, is_entry=trace in traces)
    return Program(
        machine,
        words=tuple(map(backend_for(machine).encode, linker.code)),
        slots=slots,
        constants=tuple(linker.constants),
        registers_used=linker.registers_used,
        entries=tuple(
            Entry(
                linker.routines[trace][0],
                {name: inputs[name] for name in entry.inputs},
                {name: outputs[name] for name in entry.outputs},
                entry.faults,
                entry.secrets,
            )
            for trace, entry in traces.items()
        ),
        routines=tuple(
            part for trace, parts in linker.routines.items() if trace not in traces for part in parts
        ),
    )
