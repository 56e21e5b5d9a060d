"""A tiny core with the host interface, for testing everything that stands between a core and a user."""

from dataclasses import dataclass
from pathlib import Path

from amaranth.hdl import Array, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from amaranth_pairing.cores.interface import CoreInfo, CoreSignature, EntryInfo

QUICK, SLOW = 37, 60_000
FAULTS = ("a is zero", "b is zero")
ENTRIES = (
    EntryInfo("add", 0, {"a": 0, "b": 1}, {"sum": 2, "runs": 3}, FAULTS, QUICK, 0),
    EntryInfo("slow-add", 1, {"a": 0, "b": 1}, {"sum": 2, "runs": 3}, FAULTS, SLOW, 0),
    EntryInfo("hang", 2, {}, {}, (), QUICK, 0),
    EntryInfo("absent", 3, {}, {}, (), QUICK, 0),
)


class Adder(wiring.Component):
    """Adds two 64-bit slots, and counts its runs in a fourth."""

    host: Out(CoreSignature())

    def elaborate(self, platform):
        m = Module()
        host = self.host
        a, b, total, runs = slots = [Signal(64, name=f"slot{n}") for n in range(4)]
        word = Array(slot.word_select(n, 32) for slot in slots for n in range(2))[host.slot * 2 + host.word]
        exists = (host.slot < 4) & (host.word < 2) & ~host.busy

        with m.If(host.write & exists):
            m.d.sync += word.eq(host.write_data)

        # `read_data` is noise unless it is valid, to catch a reader that samples it at another time.
        pending, fetched = Signal(), Signal(32)
        m.d.sync += [pending.eq(host.read), fetched.eq(0), host.read_valid.eq(pending)]
        with m.If(exists):
            m.d.sync += fetched.eq(word)
        m.d.sync += host.read_data.eq(0xDEADBEEF)
        with m.If(pending):
            m.d.sync += host.read_data.eq(fetched)

        left = Signal(32)
        m.d.comb += host.busy.eq(left != 0)
        with m.If(host.busy):
            m.d.sync += left.eq(left - 1)
        with m.Elif(host.start & (host.entry < 3)):
            m.d.sync += left.eq(Array([QUICK, SLOW, 2**32 - 1])[host.entry])
            m.d.sync += [total.eq(a + b), runs.eq(runs + 1), host.faults.eq((a == 0) | (b == 0) << 1)]
        return m


@dataclass(frozen=True)
class AdderCore:
    identity: int = 0x0123_4567_89AB_CDEF

    @property
    def info(self):
        return CoreInfo("adder", self.identity, 2**64, 2, 4, ENTRIES)

    @property
    def cache_key(self):
        return f"{self.identity} {Path(__file__).read_text()}"

    def create(self):
        return Adder()
