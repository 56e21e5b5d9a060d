# amaranth: UnusedElaboratable=no
"""Builds and reports with the real tools of `amaranth-pairing setup xc7`."""

import pytest
from amaranth.hdl import Cat, Module
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing import ToolError
from amaranth_pairing.boards import get_board
from amaranth_pairing.flow import build_bitstream, report

pytestmark = pytest.mark.slow

SYNC_WORD = bytes.fromhex("AA995566")
# UG470: a write to the IDCODE register, and the XC7Z020's code.
IDCODE = bytes.fromhex("30018001 03727093")


def test_a_bitstream_is_written_only_if_it_meets_its_clock(tiny_top, tmp_path):
    board, path = get_board("arty_z7_20"), tmp_path / "a $folder" / "top.bit"
    built = build_bitstream(tiny_top(board, 100), path)
    bitstream = path.read_bytes()
    assert built.fmax_mhz > 100 and IDCODE in bitstream.partition(SYNC_WORD)[2]
    assert (built.handover / "top.bit").read_bytes() == bitstream
    assert "not from Vivado" in built.notes[0]
    # A carry through 64 bits takes more than 2.5 ns.
    with pytest.raises(ToolError, match=r"not 400, so no bitstream was made.*critical-path\.log"):
        build_bitstream(tiny_top(board, 400), path)
    assert path.read_bytes() == bitstream


class TwoReads(wiring.Component):
    """Yosys makes one-bit RAMs of this, which nextpnr merges into one slice."""

    def __init__(self):
        super().__init__({"here": In(6), "there": In(6), "d": In(2), "we": In(1), "q": Out(4)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = memory.Memory(shape=2, depth=64, init=[])
        write, first, second = ram.write_port(), ram.read_port(domain="comb"), ram.read_port(domain="comb")
        m.d.comb += [write.addr.eq(self.here), write.data.eq(self.d), write.en.eq(self.we)]
        m.d.comb += [
            first.addr.eq(self.here),
            second.addr.eq(self.there),
            self.q.eq(Cat(first.data, second.data)),
        ]
        return m


def test_merged_rams_are_placed_on_the_familys_own_part():
    result = report(TwoReads(), target="xc7", route=True)
    assert (result.cells["RAM64X1D"], result.device) == (2, "xc7a200tsbg484-1")
    assert 200 < result.fmax_mhz < 1000 / 1.19


def test_an_unknown_package_is_refused_before_synthesis():
    with pytest.raises(ToolError, match="does not have the part xc7a35tfgg999-1"):
        report(TwoReads(), device="xc7a35tfgg999", route=True, progress=pytest.fail)
