"""When a core wipes its secrets. Each datapath supplies the means: a write of zeros, and idle operations."""

from dataclasses import dataclass, replace

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .interface import CoreInfo


@dataclass(frozen=True)
class WipePlan:
    """The cycles of a wipe's three phases.

    The `sweep` overwrites the registers. The `flush` then starts operations on what is left, which replace
    the values inside the units, and these have ended once the units `settle`.
    """

    sweep: int
    flush: int
    settle: int

    @property
    def cycles(self) -> int:
        """What the wipe adds to a run: one cycle sees that the program has ended."""
        return 1 + self.sweep + self.flush + self.settle


def with_wipe(info: CoreInfo, plan: WipePlan | None) -> CoreInfo:
    """Each run on a secret operand takes the wipe's cycles too."""
    cycles = plan.cycles if plan else 0
    entries = (replace(entry, cycles=entry.cycles + cycles * bool(entry.secrets)) for entry in info.entries)
    return replace(info, entries=tuple(entries), wipe_cycles=cycles)


class WipeControl(wiring.Component):
    """Wipes after each run on secret operands, and after a reset if a secret may have left anything.

    The first kind keeps the results and the public operands. The second takes `everything` but the
    constants. A core that has seen no secret since then is idle straight after a reset. Without a `plan`
    there is no logic, and all outputs are 0.

    Members
    -------
    stores : In
        The host writes a secret operand.
    starts : In
        An entry point with secret operands starts.
    soils : In
        The registers get something else that a reset should wipe.
    running : In
        The sequencer is busy.
    cut : In
        If there is a secret operand, wipe everything now. The units must have nothing left to write.
    hold : In
        The sweep stays at its last `step`.
    busy : Out
        From the cycle after `starts` to the end of the wipe, and from the first cycle after such a reset.
    has_operand : Out
        A secret operand has been stored, and not yet wiped.
    wiping, everything : Out
        High throughout a wipe; and throughout one of everything.
    sweeping, flushing, step : Out
        The phase, and the cycle within it.
    """

    stores: Signal
    starts: Signal
    soils: Signal
    running: Signal
    cut: Signal
    hold: Signal
    busy: Signal
    has_operand: Signal
    wiping: Signal
    everything: Signal
    sweeping: Signal
    flushing: Signal
    step: Signal

    def __init__(self, plan: WipePlan | None) -> None:
        self._plan = plan
        inputs = dict.fromkeys(("stores", "starts", "soils", "running", "cut", "hold"), In(1))
        flags = dict.fromkeys(("busy", "has_operand", "wiping", "everything", "sweeping", "flushing"), Out(1))
        steps = max(plan.sweep, plan.flush, plan.settle) if plan else 2
        super().__init__({**inputs, **flags, "step": Out(range(steps))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if (plan := self._plan) is None:
            return m
        # These two describe the memories, and so outlast a reset as those do.
        soiled, has_operand = Signal(reset_less=True), Signal(reset_less=True)
        just_reset, engaged, settling = Signal(init=1), Signal(), Signal()
        m.d.comb += [self.has_operand.eq(has_operand), self.busy.eq(engaged | just_reset & soiled)]
        m.d.sync += [just_reset.eq(0), self.step.eq(self.step + self.wiping)]

        with m.If(self.sweeping & (self.step == plan.sweep - 1)):
            m.d.sync += self.step.eq(self.step)
            with m.If(~self.hold):
                m.d.sync += [self.step.eq(0), self.sweeping.eq(0), self.flushing.eq(1)]
        with m.If(self.flushing & (self.step == plan.flush - 1)):
            m.d.sync += [self.step.eq(0), self.flushing.eq(0), settling.eq(1)]
        with m.If(settling & (self.step == plan.settle - 1)):
            ended = (self.step, settling, self.wiping, self.everything, engaged, has_operand)
            m.d.sync += [signal.eq(0) for signal in ended]
            m.d.sync += soiled.eq(~self.everything)

        everything_is_due = just_reset & soiled | self.cut & has_operand
        run_has_ended = engaged & ~self.running
        with m.If(~self.wiping & (everything_is_due | run_has_ended)):
            m.d.sync += [engaged.eq(1), self.wiping.eq(1), self.sweeping.eq(1)]
            m.d.sync += self.everything.eq(everything_is_due)

        with m.If(self.starts):
            m.d.sync += engaged.eq(1)
        with m.If(self.stores | self.starts):
            m.d.sync += has_operand.eq(1)
        with m.If(self.stores | self.starts | self.soils):
            m.d.sync += soiled.eq(1)
        return m
