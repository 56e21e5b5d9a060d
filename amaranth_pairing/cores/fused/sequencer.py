"""The sequencer of the fused datapath: one bundle a slot, for all threads."""

from amaranth.hdl import Array, Cat, Const, Module, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.isa import Control
from amaranth_pairing.compiler.machines.fused.isa import BundleEncoding

from ..delay import registered
from .microcode import fetched

_SEQUENCING_FIELDS = ("control", "wait", "count", "target")


class BundleSequencer(wiring.Component):
    """It fetches a bundle in one slot and shows it throughout the next. It sees no data.

    Members
    -------
    start, entry, busy
        As in `CoreSignature`.
    ticks : Out
        Bit n is high in cycle n of a slot.
    bundle : Out
        The encoding's fields, with operands resolved to registers. All 0 in an idle slot.
    """

    start: Signal
    entry: Signal
    busy: Signal
    ticks: Signal
    bundle: "data.View[data.StructLayout]"

    def __init__(self, program: Program) -> None:
        self._program = program
        self._encoding = encoding = BundleEncoding(program.machine.registers)
        layout = {
            name: encoding.offset_bits if name in encoding.operands else field.stop - field.start
            for name, field in encoding.fields.items()
            if name not in _SEQUENCING_FIELDS
        }
        ticks = Out(program.machine.threads, init=1)
        bundle = Out(data.StructLayout(layout))
        super().__init__({"start": In(1), "entry": In(8), "busy": Out(1), "ticks": ticks, "bundle": bundle})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        encoding, words = self._encoding, self._program.words
        pc = Signal(range(len(words)))
        instruction = fetched(m, encoding, words, pc)
        fields = {name: instruction[field] for name, field in encoding.fields.items()}

        bits = encoding.offset_bits
        layout = data.StructLayout(
            {
                "bases": data.ArrayLayout(bits, 3),
                "start": len(pc),
                "passes": len(fields["count"]),
                "back": len(pc),
            }
        )
        frame = Signal(layout, reset_less=True)
        frames = max(self._program.call_depth, 1)
        depth = Signal(range(frames + 1))
        m.submodules.stack = stack = memory.Memory(shape=layout, depth=frames, init=[])
        push, pop = stack.write_port(), stack.read_port()
        m.d.comb += [push.addr.eq(depth), push.data.eq(frame), pop.addr.eq(depth - 1)]

        bases = Array([Const(0), *frame.bases])
        for name in encoding.operands:
            base = registered(m, Cat(bases[fields[name][bits:]]), f"{name}_base")
            fields[name] = (base + fields[name][:bits])[:bits]

        waiting = Signal(len(fields["wait"]))
        m.d.sync += self.ticks.eq(self.ticks.rotate_left(1))
        with m.If(self.ticks[-1]):
            m.d.sync += self.bundle.as_value().eq(0)
        with m.If(self.ticks[-1] & (waiting != 0)):
            m.d.sync += waiting.eq(waiting - 1)
        with m.Elif(self.ticks[-1] & self.busy):
            m.d.sync += [self.bundle[name].eq(fields[name]) for name, _ in self.bundle.shape()]
            m.d.sync += [waiting.eq(fields["wait"]), pc.eq(pc + 1)]
            with m.If(fields["control"] == Control.CALL):
                m.d.comb += push.en.eq(1)
                blocks = Cat(fields[f"operand{n}"] for n in range(3))
                target = fields["target"][: len(pc)]
                m.d.sync += [pc.eq(target), depth.eq(depth + 1), frame.back.eq(pc + 1)]
                m.d.sync += [frame.bases.eq(blocks), frame.start.eq(target), frame.passes.eq(fields["count"])]
            with m.Elif(fields["control"] == Control.RETURN):
                with m.If(depth == 0):
                    m.d.sync += self.busy.eq(0)
                with m.Elif(frame.passes == 1):
                    m.d.sync += [pc.eq(frame.back), depth.eq(depth - 1), frame.eq(pop.data)]
                with m.Else():
                    m.d.sync += [pc.eq(frame.start), frame.passes.eq(frame.passes - 1)]

        for number, entry in enumerate(self._program.entries):
            with m.If(self.start & ~self.busy & (self.entry == number)):
                m.d.sync += [self.busy.eq(1), pc.eq(entry.routine.address), self.ticks.eq(1)]
        return m
