"""The microcoded sequencer."""

from typing import NamedTuple, cast

from amaranth.hdl import Array, Cat, Const, Module, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.compiler.isa import Encoding, Opcode
from amaranth_pairing.compiler.program import Program

from .wide.code_store import ADDRESS_BITS, CodeInterface, code_signature


class TermLines(NamedTuple):
    """One of an instruction's further terms."""

    used: Signal
    minus: Signal
    shift: Signal
    term: Signal


class IssueLines(NamedTuple):
    """An instruction, or its part for one write port, with the registers resolved. It is combinational."""

    valid: Signal
    opcode: Signal
    a_shift: Signal
    b_shift: Signal
    d: Signal
    a: Signal
    b: Signal


class Sequencer(wiring.Component):
    """Issues a program's instructions with their register addresses resolved.

    It sees no data, so nothing that it does can depend on any. It runs waits, calls and counted loops
    itself, and passes every other instruction on in the cycle that the compiler gave it: `issues` has
    its part for each write port, and `terms` the first part's further terms. A jump takes the
    `jump_steps` of a `Machine`.

    Members
    -------
    start, entry : In
        Pulse `start` to run entry point number `entry`. Ignored while `busy`, or if there is no such entry.
    busy : Out
        High from the next cycle up to that of the entry point's return.
    code : Out(code_signature), only if `loadable`
        The way to the microcode, which is then not built in.
    ready : In, only used if it `stalls`
        Each instruction, a call or a return too, waits for this.
    """

    start: Signal
    entry: Signal
    busy: Signal
    ready: Signal
    code: CodeInterface

    def __init__(self, program: Program, *, stalls: bool = False, loadable: bool = False) -> None:
        self._program, self._stalls, self._loadable = program, stalls, loadable
        self._encoding = encoding = cast(Encoding, program.machine.encoding)
        operands = [*"dab", *(f"term{n}" for n in range(encoding.terms))]
        widths = {"valid": 1, **encoding.fields, **dict.fromkeys(operands, encoding.offset_bits)}
        self.issues = [
            IssueLines(*(Signal(widths[name], name=f"issue{port}_{name}") for name in IssueLines._fields))
            for port in range(1 + encoding.sides)
        ]
        self.terms = [
            TermLines(*(Signal(widths[f"{name}{n}"], name=f"issue_{name}{n}") for name in TermLines._fields))
            for n in range(encoding.terms)
        ]
        code = {"code": Out(code_signature(encoding.width))} if loadable else {}
        super().__init__({"start": In(1), "entry": In(8), "busy": Out(1), "ready": In(1), **code})

    def _fetch(self, m: Module, pc: Value, enable: Value) -> Value:
        if self._loadable:
            m.d.comb += [self.code.address.eq(pc), self.code.enable.eq(enable)]
            return self.code.word
        words = self._program.words
        m.submodules.microcode = rom = memory.Memory(shape=self._encoding.width, depth=len(words), init=words)
        fetch = rom.read_port()
        m.d.comb += [fetch.addr.eq(pc), fetch.en.eq(enable)]
        return fetch.data

    def elaborate(self, platform: object) -> Module:
        m = Module()
        encoding = self._encoding
        address_bits = ADDRESS_BITS if self._loadable else max((len(self._program.words) - 1).bit_length(), 1)
        sides = data.ArrayLayout(data.StructLayout(encoding.side_fields), encoding.sides)

        pc = Signal(address_bits)
        fetched = Signal()  # the memory's output is on the program's path
        instruction = Signal(data.StructLayout({**encoding.fields, "beside": sides}), reset_less=True)
        current = Signal()  # `instruction` is issued in this cycle
        waiting = Signal(encoding.fields["wait"])
        held = current & ~self.ready if self._stalls else waiting != 0
        word = self._fetch(m, pc, ~held if self._stalls else waiting == 0)
        with m.If(held):
            if not self._stalls:
                m.d.sync += [waiting.eq(waiting - 1), current.eq(0)]
        with m.Elif(self.busy):
            m.d.sync += [pc.eq(pc + 1), fetched.eq(1), instruction.eq(word), current.eq(fetched)]
            with m.If(fetched):
                m.d.sync += waiting.eq(data.View(instruction.shape(), word).wait)

        def jump(target: Value) -> None:
            m.d.sync += [pc.eq(target), fetched.eq(0), current.eq(0), waiting.eq(0)]

        blocks = data.ArrayLayout(encoding.offset_bits, 3)
        frame_layout = data.StructLayout(
            {"bases": blocks, "start": address_bits, "passes": encoding.operand_bits, "back": address_bits}
        )
        frame = Signal(frame_layout, reset_less=True)
        named = Signal(blocks, reset_less=True)
        frames = self._program.machine.stack_depth if self._loadable else max(self._program.call_depth, 1)
        depth = Signal(range(frames + 1))
        m.submodules.stack = stack = memory.Memory(shape=frame_layout, depth=frames, init=[])
        push, pop = stack.write_port(), stack.read_port(domain="comb")
        m.d.comb += [push.addr.eq(depth), push.data.eq(frame), pop.addr.eq(depth - 1)]

        bases = Array([Const(0), *frame.bases])

        def register_of(operand: Value) -> Value:
            return bases[operand[encoding.offset_bits :]] + operand[: encoding.offset_bits]

        parts = [instruction, *(instruction.beside[n] for n in range(encoding.sides))]
        for lines, part in zip(self.issues, parts, strict=True):
            m.d.comb += [lines.valid.eq(current), lines.opcode.eq(part.opcode)]
            m.d.comb += [lines.a_shift.eq(part.a_shift), lines.b_shift.eq(part.b_shift)]
            m.d.comb += [getattr(lines, name).eq(register_of(part[name])) for name in "dab"]
        for n, term in enumerate(self.terms):
            m.d.comb += [
                getattr(term, name).eq(instruction[f"{name}{n}"]) for name in ("used", "minus", "shift")
            ]
            m.d.comb += term.term.eq(register_of(instruction[f"term{n}"]))
        issue = self.issues[0]

        with m.If(current & self.ready if self._stalls else current), m.Switch(instruction.opcode):
            with m.Case(Opcode.ARGS.value.code):
                m.d.sync += named.eq(Cat(issue.d, issue.a, issue.b))
            with m.Case(Opcode.CALL.value.code):
                target = Cat(instruction.a, instruction.b)
                m.d.comb += push.en.eq(1)
                m.d.sync += [
                    depth.eq(depth + 1),
                    frame.bases.eq(named),
                    frame.start.eq(target),
                    frame.passes.eq(instruction.d),
                    frame.back.eq(pc - 1),  # the counter runs two ahead of the instruction register
                ]
                jump(target)
            with m.Case(Opcode.RET.value.code):
                jump(frame.back)
                with m.If(depth == 0):
                    m.d.sync += self.busy.eq(0)
                with m.Elif(frame.passes != 1):
                    m.d.sync += frame.passes.eq(frame.passes - 1)
                    jump(frame.start)
                with m.Else():
                    m.d.sync += [depth.eq(depth - 1), frame.eq(pop.data)]

        with m.If(self.start & ~self.busy):
            if self._loadable:
                m.d.sync += [self.busy.eq(self.code.entry_exists), pc.eq(self.code.entry_address)]
            else:
                with m.Switch(self.entry):
                    for number, entry in enumerate(self._program.entries):
                        with m.Case(number):
                            m.d.sync += [self.busy.eq(1), pc.eq(entry.routine.address)]
        return m
