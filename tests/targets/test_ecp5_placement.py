"""A design that the flow places on the ECP5, held against the same one as nextpnr places it."""

import re
import zipfile
from collections import Counter

import pytest
from amaranth.hdl import Cat, Elaboratable, Module, Signal
from amaranth.lib import io, memory

from amaranth_pairing._progress import silent
from amaranth_pairing.boards import get_board
from amaranth_pairing.flow.stages.routing import route
from amaranth_pairing.flow.stages.synthesis import synthesise
from amaranth_pairing.signoff.netlist import read_cells
from amaranth_pairing.signoff.sdf import read_sdf
from amaranth_pairing.targets import get_target
from amaranth_pairing.targets.ecp5 import routing
from amaranth_pairing.targets.ecp5.delays import DELAYS
from amaranth_pairing.targets.nextpnr import NETLIST, ROUTED, SDF

BOARD = get_board("ulx3s")


def every_kind_of_cell(platform):
    """A carry chain longer than a tile, both kinds of RAM, a DSP block, wide multiplexers and enables."""
    m = Module()
    count, product, chosen = Signal(40), Signal(32, reset_less=True), Signal(4)
    m.submodules.rom = rom = memory.Memory(shape=16, depth=1024, init=[n**3 % 65521 for n in range(1024)])
    m.submodules.ram = ram = memory.Memory(shape=4, depth=16, init=range(16))
    word, write, read = rom.read_port(), ram.write_port(), ram.read_port(domain="comb")
    m.d.comb += [word.addr.eq(count), write.addr.eq(count), write.data.eq(chosen), write.en.eq(count[7])]
    m.d.comb += read.addr.eq(count[36:])
    m.d.sync += [count.eq(count + 1), product.eq(word.data * count[16:32])]
    with m.If(count[3]):
        m.d.sync += chosen.eq(product.word_select(count[8:11], 4))
    m.submodules.led = led = io.Buffer("o", platform.request("led", 0, dir="-"))
    m.d.sync += led.o.eq(Cat(read.data, chosen).xor())
    return m


class Top(Elaboratable):
    def elaborate(self, platform):
        return every_kind_of_cell(platform)


def configured(seed):
    """The routed design, and the bitstream's settings but for those that depend on where a cell lies."""
    files = BOARD.platform().prepare(Top(), "top", emit_src=False).files
    netlist = synthesise(str(files["top.il"]), "top", get_target("ecp5").synthesis, silent)
    design = (netlist.folder / NETLIST).read_bytes()
    routed = route(
        lambda folder: (folder / NETLIST).write_bytes(design),
        netlist.folder.name,
        device=BOARD.device,
        used=netlist.used,
        pins=str(files["top.lpf"]),
        mhz=25,
        seed=seed,
        for_bitstream=True,
        progress=silent,
    )
    assert routed.bitstream(25)
    with zipfile.ZipFile(routed.job.folder / "routed.zip") as archive:
        text = archive.read("top.config").decode()
    blocks = re.findall(r"^(?:enum|word): (?:EBR|MULT18_)\d\.(?!WID)(.*)", text, re.M)
    pins = re.findall(r"^enum: (?:PIO|BANK|SYSCONFIG).*", text, re.M)
    contents = re.findall(r"^(?:[0-9a-f]{3} ){7}[0-9a-f]{3}", text, re.M)
    modes = re.findall(r"^enum: SLICE.\.MODE (CCU2|DPRAM|RAMW)", text, re.M)
    assert blocks and pins and contents and set(modes) == {"CCU2", "DPRAM", "RAMW"}
    return routed, (Counter(blocks), Counter(pins), contents, Counter(modes))


def cell_delays(routed, folder, *, completed):
    """Those of each cell of a carry chain: nextpnr's, or as the flow completes them."""
    with zipfile.ZipFile(routed.job.folder / "routed.zip") as archive:
        archive.extractall(folder)
    cells, known = read_cells(folder / ROUTED), read_sdf(folder / SDF, DELAYS.clock_pins).cells
    carries = {name: cell for name, cell in cells.items() if cell["parameters"].get("MODE") == "CCU2"}
    return {
        (name, source, sink): ps
        for name, cell in carries.items()
        for source, sink, ps in (
            DELAYS.complete(name, cell, (), known[name]) if completed else known[name]
        ).paths
    }


@pytest.mark.large
def test_our_places_are_legal_and_change_no_setting_and_no_cells_delay(monkeypatch, tmp_path):
    usual, usual_settings = configured(seed=1)
    assert "HeAP" in usual.log.read_text() and not usual.caveats
    monkeypatch.setattr(routing, "_MOST_FREE_DSPS", 0)
    ours, our_settings = configured(seed=2)  # Another seed, so that it is not the cached result.
    assert "HeAP" not in ours.log.read_text() and "twice" in ours.caveats[0]
    assert our_settings == usual_settings

    expected, found = (
        cell_delays(usual, tmp_path, completed=False),
        cell_delays(ours, tmp_path, completed=True),
    )
    through = [arc for arc in expected if arc[1:] == ("FCI", "FCO")]
    assert len(through) > 40 and all(found[arc] == expected[arc] for arc in through)
    assert all(found[arc] >= ps for arc, ps in expected.items())
