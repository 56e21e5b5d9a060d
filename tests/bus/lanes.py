"""Stand-ins for a core with lanes and banks."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from amaranth.hdl import Array, Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from amaranth_pairing.cores.interface import CoreInfo, CoreSignature, EntryInfo

QUICK, LONG = 9, 400
FAULTS = ("a is zero", "b is zero")
ENTRIES = (
    EntryInfo("add", 0, {"a": 1, "b": 2}, {"sum": 3}, FAULTS, QUICK, 0),
    EntryInfo("long-subtract", 1, {"b": 2, "a": 1}, {"difference": 3, "a": 1}, FAULTS, LONG, 0),
    EntryInfo("nothing", 2, {}, {}, (), QUICK, 0),
)


class _Calculator(wiring.Component):
    """Takes its operands only in its last busy cycle, so that a write to a running bank would show."""

    host: Out(CoreSignature())

    def elaborate(self, platform):
        m = Module()
        host = self.host
        faults, a, b, result = slots = [Signal(64, name=f"slot{n}") for n in range(4)]
        word = Array(slot.word_select(n, 32) for slot in slots for n in range(2))[host.slot * 2 + host.word]
        with m.If(host.write & ~host.busy):
            m.d.sync += word.eq(host.write_data)
        m.d.sync += [host.read_valid.eq(host.read), host.read_data.eq(Mux(host.read & ~host.busy, word, 0))]

        left, entry = Signal(range(LONG + 1)), Signal(2)
        m.d.comb += [host.busy.eq(left != 0), host.faults.eq(faults)]
        with m.If(host.busy):
            m.d.sync += left.eq(left - 1)
        with m.Elif(host.start & (host.entry < len(ENTRIES))):
            m.d.sync += [left.eq(Mux(host.entry == 1, LONG, QUICK)), entry.eq(host.entry)]
        with m.If(left == 1):
            m.d.sync += result.eq(Mux(entry == 1, a - b, a + b))
            m.d.sync += faults.eq(Mux(entry == 2, 0, Cat(a == 0, b == 0)))
        return m


class Calculator:
    """One lane, with its faults in slot 0 as on a real core."""

    info = CoreInfo("calculator", 0xCA1C, 2**64, 2, 4, ENTRIES)
    cache_key = Path(__file__).read_text()

    def create(self):
        return _Calculator()


class _Copies(wiring.Component):
    def __init__(self, core, lanes):
        self._core, self._lanes = core, lanes
        super().__init__({"host": Out(CoreSignature(lanes))})

    def elaborate(self, platform):
        m = Module()
        host, last_bank = self.host, Signal()
        with m.If(host.start & ~host.busy):
            m.d.sync += last_bank.eq(host.bank)
        # `read_data` is noise unless it is valid, to catch a reader that samples it at another time.
        m.d.sync += [host.read_valid.eq(0), host.read_data.eq(0xDEADBEEF)]
        for bank in range(2):
            for lane in range(self._lanes):
                m.submodules[f"bank{bank}_lane{lane}"] = copy = self._core.create()
                lane_host, chosen = copy.host, (host.bank == bank) & (host.lane == lane)
                m.d.comb += [
                    getattr(lane_host, name).eq(getattr(host, name))
                    for name in ("slot", "word", "write_data", "entry")
                ]
                m.d.comb += [lane_host.write.eq(host.write & chosen), lane_host.read.eq(host.read & chosen)]
                m.d.comb += lane_host.start.eq(host.start & ~host.busy & (host.bank == bank))
                with m.If(lane_host.read_valid):
                    m.d.sync += [host.read_valid.eq(1), host.read_data.eq(lane_host.read_data)]
                if lane == 0:
                    with m.If(last_bank == bank):
                        m.d.comb += [host.busy.eq(lane_host.busy), host.faults.eq(lane_host.faults)]
        return m


@dataclass(frozen=True)
class WithLanes:
    """A copy of a one-lane core for each lane of each bank."""

    core: object
    lanes: int

    @property
    def curve(self):
        return self.core.curve

    @property
    def info(self):
        return dataclasses.replace(self.core.info, lanes=self.lanes)

    @property
    def cache_key(self):
        return f"{self.core.cache_key} {self.lanes} {Path(__file__).read_text()}"

    def create(self):
        return _Copies(self.core, self.lanes)


ONE_LANE = Calculator()
THREE_LANES = WithLanes(ONE_LANE, 3)
