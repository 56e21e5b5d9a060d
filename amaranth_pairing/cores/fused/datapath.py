"""The fused datapath: pre-adder, multiplier, scaling and accumulators, shared by interleaved threads.

All threads run the same instruction, each a cycle after the last, so an instruction takes a slot of as many
cycles as there are threads. One instruction does all of this:

pre-adders, multiplier   start (i*a + j*b) * (k*c + l*d); or store a result; or start an inversion
the arriving value       is a product that was started some slots before, an operand of the host's, or an
                         inverse. It can be written to a register
the sum behind it        adds a multiple of the arriving value and multiples of two registers
two more sums            each add multiples of three registers

Factors are 1, 2, 4 or 8, of either sign. A sum can start from its own total of the slot before, so longer
sums stay in the accumulator. The adders are cut into partitions of at most 80 bits, so no carry chain is
longer than 89. Carries wait in guard bits until a value is written or multiplied.

Sums are not reduced modulo p. When one is written, a table replaces its top six bits by their residue. That
fold keeps every register below a fixed bound, a few bits wider than the multiplier's results. From that bound
the machine derives how large a sum's factors may grow (31 for each sign on BLS12-381 and BN254), and the
scheduler ends a step before they pass it. Values are made canonical only for the host, for `is_zero` and for
the inverters, by a fixed number of steps. The inverters' steps do not depend on the operand either.

There are enough threads for the multiplier's latency to take at most seven slots, rounded up to a multiple of
four, and never fewer than twelve. Slots without a product are mostly the drain at each call, and the wait for
the inverters. The pipeline stages are the same on the 7-series, the only family for which Yosys has delays.

The tests compare every thread's register writes with the model's, cycle by cycle, and run the sums and the
pre-adders on registers at their bound.
"""

from typing import cast

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from amaranth_pairing.arithmetic import MultiplierConfig
from amaranth_pairing.arithmetic.interface import add_unit
from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.machines.fused.isa import SOURCE_PORT, SUM_TERMS, Action, Arrival
from amaranth_pairing.compiler.machines.fused.machine import ARRIVAL_CYCLE, OPERAND_CYCLE, FusedMachine

from ..delay import delayed
from ..interface import CoreComponent, CoreSignature
from ..wipe import WipeControl, WipePlan
from .inverters import InverterPool
from .registers import ThreadRegisters
from .sequencer import BundleSequencer
from .slots import LOAD_CYCLES, HostSlots, secret_words
from .sums import Sums
from .timing import SlotClock


def wipe_plan(program: Program) -> WipePlan | None:
    """The sums and the multiplier never stand still, so they flush themselves, given the time."""
    if not program.secret_slots:
        return None
    machine = cast(FusedMachine, program.machine)
    sweep = max(program.registers_used, secret_words(program) + 1)
    # The last zero reaches the last thread, comes back through a port, and then fills the inverters' queues.
    flush = 2 * machine.threads + SOURCE_PORT + OPERAND_CYCLE + 8
    settle = (machine.product_slots + 2) * machine.threads + max(machine.write_cycles)
    return WipePlan(sweep, flush, settle)


class FusedDatapath(CoreComponent):
    """Runs a program that was compiled for a `FusedMachine`.

    Nothing stalls and there are no interlocks. The multiplier and the sums work in every cycle; a bundle
    only says what goes into them and which of their results are kept.

    Members
    -------
    host : Out(CoreSignature(threads))
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self.register_file = ThreadRegisters(program)
        super().__init__({"host": Out(CoreSignature(program.machine.threads))})

    def _keep_secrets(
        self, m: Module, sequencer: BundleSequencer, slots: HostSlots, inverters: InverterPool
    ) -> None:
        host, program, registers = self.host, self._program, self.register_file
        m.submodules.wipe = wipe = WipeControl(wipe_plan(program))
        m.d.comb += [
            slots.busy.eq(sequencer.busy | wipe.busy),
            sequencer.start.eq(host.start & ~slots.busy),
            wipe.starts.eq(sequencer.start & host.entry.matches(*program.secret_entries)),
            wipe.stores.eq(slots.stores_secret),
            wipe.running.eq(sequencer.busy),
            wipe.hold.eq(~slots.swept),
            slots.sweeping.eq(wipe.sweeping),
            slots.everything.eq(wipe.everything),
            registers.wiping.eq(wipe.wiping),
            inverters.wiping.eq(wipe.wiping),
            inverters.flushing.eq(wipe.flushing),
        ]
        is_variable = (wipe.step >= len(program.constants)) & (wipe.step < program.registers_used)
        m.d.sync += [registers.zeroing.eq(wipe.sweeping & is_variable), registers.zeroed.eq(wipe.step)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        machine = cast(FusedMachine, self._program.machine)
        m.submodules.sequencer = sequencer = BundleSequencer(self._program)
        m.submodules.registers = registers = self.register_file
        m.submodules.slots = slots = HostSlots(self._program)
        multiplier = add_unit(m, "multiplier", cast(MultiplierConfig, machine.multiplier))
        m.submodules.inverters = inverters = InverterPool(machine)
        bundle, clock = sequencer.bundle, SlotClock(m, sequencer.ticks)
        wiring.connect(m, wiring.flipped(self.host), slots.host)
        self._keep_secrets(m, sequencer, slots, inverters)
        m.d.comb += [
            sequencer.entry.eq(self.host.entry),
            registers.ticks.eq(sequencer.ticks),
            registers.enables.eq(Cat(bundle[f"write{n}"] for n in range(len(registers.targets)))),
            *(source.eq(bundle[f"operand{n}"]) for n, source in enumerate(registers.sources)),
            *(target.eq(bundle[f"d{n}"]) for n, target in enumerate(registers.targets)),
        ]

        arriving = Signal(machine.width, reset_less=True)
        sums = Sums(m, clock, machine, bundle, [*registers.operands, arriving])
        results = [*(sums.result(number) for number in range(len(SUM_TERMS))), arriving]
        for writer, (result, cycle) in enumerate(zip(results, machine.write_cycles, strict=True)):
            early = cycle - 1 - machine.result_cycle(writer)
            m.d.comb += registers.results[writer].eq(delayed(m, result, early, f"result{writer}"))
        m.d.comb += [
            multiplier.i.payload["a"].eq(sums.factor(0)),
            multiplier.i.payload["b"].eq(sums.factor(1)),
            multiplier.i.valid.eq(1),
        ]

        leaving, cycle = registers.operands[SOURCE_PORT], SOURCE_PORT + OPERAND_CYCLE
        m.d.comb += [
            slots.store.eq(clock.held(bundle["action"] == Action.STORE, cycle, "storing")),
            slots.store_slot.eq(clock.held(bundle["store"], cycle, "store_slot")),
            slots.store_lane.eq(clock.thread(cycle, "store_lane")),
            slots.stored.eq(leaving),
            inverters.push.eq(clock.held(bundle["action"] == Action.INVERT, cycle, "inverting")),
            inverters.operand.eq(leaving),
        ]

        cycle = ARRIVAL_CYCLE - 1
        early = machine.product_slots * machine.threads + cycle - machine.product_cycle
        product: Value = delayed(m, multiplier.o.payload["value"][: machine.width], early, "product")
        loading = clock.held(bundle["arrival"] == Arrival.LOAD, cycle, "loading")
        m.d.comb += [
            slots.load_slot.eq(clock.held(bundle["load"], cycle - LOAD_CYCLES, "load_slot")),
            slots.load_lane.eq(clock.thread(cycle - LOAD_CYCLES, "load_lane")),
            inverters.pop.eq(clock.held(bundle["arrival"] == Arrival.INVERSE, cycle, "fetching")),
        ]
        m.d.sync += arriving.eq(Mux(loading, slots.loaded, Mux(inverters.pop, inverters.result, product)))
        return m
