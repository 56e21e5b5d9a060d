"""A core whose registers serve both a processor's bus and a stream of commands."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.cores.interface import Core

from ..streams.packets import job_ports
from . import register_map as regs
from .block import RegisterBus, RegisterBusSignature, RegisteredCore
from .commands import CommandPort


class SharedCore(wiring.Component):
    """`bus`, `busy` and `irq` as for `RegisteredCore`, and `i` and `o` as for `CommandPort`.

    When both wait, they take turns, an access each. An abort from `bus` also discards the rest of a packet.
    """

    bus: RegisterBus
    i: stream.Interface
    o: stream.Interface
    busy: Signal
    irq: Signal

    def __init__(self, core: Core) -> None:
        self._core = core
        super().__init__({"bus": In(RegisterBusSignature()), **job_ports(), "busy": Out(1), "irq": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.registers = registers = RegisteredCore(self._core)
        commands, reset_stream = CommandPort(), Signal()
        m.submodules.commands = ResetInserter(reset_stream)(commands)
        wiring.connect(m, wiring.flipped(self.i), commands.i)
        wiring.connect(m, commands.o, wiring.flipped(self.o))
        m.d.comb += [
            commands.working.eq(registers.working),
            self.busy.eq(registers.busy),
            self.irq.eq(registers.irq),
        ]

        bus, ports = registers.bus, (self.bus, commands.bus)
        owner, in_use = Signal(), Signal()
        pending_reads, pending_writes = Signal(2), Signal(2)
        reads = pending_reads | Cat(port.read for port in ports)
        writes = pending_writes | Cat(port.write for port in ports)
        asking, chosen = Signal(2), Signal()
        m.d.comb += [asking.eq(reads | writes), chosen.eq(Mux(asking.all(), ~owner, asking[1]))]
        m.d.sync += [pending_reads.eq(reads), pending_writes.eq(writes), bus.read.eq(0), bus.write.eq(0)]
        with m.If(bus.done):
            m.d.sync += [in_use.eq(0), bus.write_data.eq(0)]
        for number, port in enumerate(ports):
            m.d.comb += [port.done.eq(bus.done & (owner == number)), port.read_data.eq(bus.read_data)]
            with m.If(~in_use & asking.any() & (chosen == number)):
                m.d.sync += [
                    owner.eq(number),
                    in_use.eq(1),
                    bus.address.eq(port.address),
                    bus.write_data.eq(port.write_data),
                    bus.read.eq(reads[number]),
                    bus.write.eq(writes[number]),
                    pending_reads[number].eq(0),
                    pending_writes[number].eq(0),
                ]

        controls = Signal()
        with m.If(bus.read | bus.write):
            m.d.sync += controls.eq(bus.write & (bus.address == regs.CONTROL.address) & (owner == 0))
        m.d.comb += [
            commands.cancel.eq(controls & bus.done & bus.write_data[regs.ABORT.offset]),
            reset_stream.eq(controls & bus.done & bus.write_data[regs.RESET_STREAM.offset]),
        ]
        with m.If(reset_stream):
            m.d.sync += [pending_reads[1].eq(0), pending_writes[1].eq(0)]
        return m
