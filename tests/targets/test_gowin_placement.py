"""A design that the flow places on the GW2A-18, held against nextpnr's rules and its own placement."""

import itertools
import json
import re
import zipfile
from collections import defaultdict

import pytest
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing._progress import silent
from amaranth_pairing.boards import get_board
from amaranth_pairing.flow import BoardTop, build_bitstream
from amaranth_pairing.signoff.netlist import read_top
from amaranth_pairing.targets.gowin import GW2A_18, TARGET, routing
from amaranth_pairing.targets.gowin.chip import CHAIN, DSP, LUT_RAM, RAM, GowinChip
from amaranth_pairing.targets.gowin.packed import GowinPacked
from amaranth_pairing.targets.nextpnr import NETLIST, ROUTED, Job
from amaranth_pairing.targets.placement import logic, macros, place
from tests.bus.stand_in import AdderCore
from tests.signoff.fasm_chip import cell
from tests.targets.test_gowin import database


def site(bel):
    x, y, name = re.fullmatch(r"X(\d+)Y(\d+)/(.*)", bel).groups()
    return int(x), int(y), name


def test_a_flip_flop_sits_behind_its_source_unless_its_slice_has_other_controls(monkeypatch):
    monkeypatch.setattr(macros, "_MOVES_A_MACRO", 100)
    monkeypatch.setattr(logic, "_LEVELS", 4)
    cells, nets = {}, itertools.count(2)

    def add(name, kind, outputs, **inputs):
        driven = {port: [next(nets)] for port in outputs.split()}
        cells[name] = cell(kind, (), {port: [net] for port, net in inputs.items()}, driven)
        return [net for [net] in driven.values()]

    [clock] = add("clock", "rPLL", "CLKOUT")
    enables = [add(f"enable{n}", "DFF", "Q", CLK=clock)[0] for n in range(3)]
    carry = {}
    for n in range(7):
        carry["CIN"], data = add(f"adder{n}", "ALU", "COUT SUM", I0=enables[2], **carry)
        add(f"sum{n}", "DFFE", "Q", D=data, CLK=clock, CE=enables[n == 3])
    add("adder6_DUMMY_ALULC", "ALU", "")
    for n in range(60):
        [data] = add(f"lut{n}", "LUT4", "F", I0=data)
        [data] = add(f"register{n}", "DFFE", "Q", D=data, CLK=clock, CE=enables[n % 3])

    bels = place(GowinPacked(cells), GowinChip(), 1, silent).bels
    assert bels.keys() == cells.keys() - {"clock"} and len(set(bels.values())) == len(bels)
    at = {name: site(bel) for name, bel in bels.items()}
    x, y, _ = at["adder0"]
    chain = [at[name] for name in (*(f"adder{n}" for n in range(7)), "adder6_DUMMY_ALULC")]
    assert chain == [(x + n // 6, y, f"ALU{n % 6}") for n in range(8)]
    behind = [at[f"sum{n}"] == (x + n // 6, y, f"DFF{n % 6}") for n in range(7)]
    assert behind == [True, True, True, False, True, True, True]
    controls = defaultdict(set)
    for n in range(60):
        x, y, bel = at[f"register{n}"]
        assert re.fullmatch("DFF[0-5]", bel) and at[f"lut{n}"] == (x, y, bel.replace("DFF", "LUT"))
        controls[x, y, int(bel[-1]) // 2].add(n % 3)
    assert all(len(kinds) == 1 for kinds in controls.values())


@pytest.mark.parametrize(("kind", "count"), [("MULT9X9", 1), ("BUFG", 1), ("SP", 47)])
def test_a_crowded_design_with_a_cell_that_finds_no_site_is_left_to_nextpnr(
    kind, count, monkeypatch, tmp_path
):
    cells = {f"it{n}": cell(kind) for n in range(count)}
    netlist, messages = json.dumps({"modules": {"top": {"cells": cells}}}), []
    (tmp_path / NETLIST).write_text(netlist)
    monkeypatch.setattr(routing.GowinNextpnr, "packed_netlist", lambda self, job: netlist)
    monkeypatch.setattr(routing.GowinNextpnr, "_periphery", lambda self, job: {})
    options = TARGET.nextpnr.arrange(Job(tmp_path, GW2A_18, GW2A_18.capacity, 1, messages.append))
    assert options == ["--router", "router2"] and (tmp_path / NETLIST).read_text() == netlist
    assert "left to nextpnr" in messages[-1] and not any("round" in message for message in messages)


@pytest.mark.slow
def test_the_sites_are_apiculas():
    grid, chip = database(), GowinChip()
    bels = {(x, y, name) for y in range(grid.rows) for x in range(grid.cols) for name in grid[y, x].bels}

    def theirs(pattern):
        return {bel for bel in bels if re.fullmatch(pattern, bel[2])}

    def ours(kind, name):
        lanes = (lane for lane in chip.lanes if lane.kind is kind)
        return {site(lane.bel(n, name)) for lane in lanes for n in range(lane.length)}

    assert ours(DSP, "MULT18X18") == theirs(r"MULT18X18\d\d") and ours(RAM, "BSRAM") == theirs("BSRAM")
    assert ours(CHAIN, "ALU0") | ours(LUT_RAM, "ALU0") == theirs("ALU0")
    assert ours(LUT_RAM, "RAM16") < theirs("RAM16")
    seats = list(itertools.product(chip.slices(without=()), range(chip.seats)))
    assert {site(chip.bel(at, seat, "LUT")) for at, seat in seats} == theirs(r"LUT\d")
    assert {site(chip.bel(at, seat, "DFF")) for at, seat in seats if at.stores} == theirs("DFF[0-5]")


class EveryKindOfCell(wiring.Component):
    """Stands in for the bridge and the core: chains, both kinds of RAM, a multiplier and enables."""

    def __init__(self, core, *, divisor):
        super().__init__({"rx": In(1), "tx": Out(1), "busy": Out(1)})

    def elaborate(self, platform):
        m = Module()
        count, product, chosen = Signal(41), Signal(32, reset_less=True), Signal(4)
        m.submodules.rom = rom = memory.Memory(shape=16, depth=1024, init=[n**3 % 65521 for n in range(1024)])
        m.submodules.ram = ram = memory.Memory(shape=4, depth=16, init=range(16))
        word, write, read = rom.read_port(), ram.write_port(), ram.read_port(domain="comb")
        m.d.comb += [word.addr.eq(count), Cat(write.addr, write.en).eq(count), write.data.eq(chosen)]
        m.d.comb += read.addr.eq(count[37:])
        m.d.sync += [count.eq(count + self.rx), product.eq(word.data * count[16:32])]
        with m.If(count[:20] < product):
            m.d.sync += chosen.eq(product.word_select(count[8:11], 4))
        m.d.sync += [self.tx.eq(read.data.xor()), self.busy.eq(chosen.any())]
        return m


def built(folder, seed):
    """The log, the pads' sites, and each routed cell but for what depends on where it lies."""
    top = BoardTop(get_board("tang_primer_20k"), AdderCore(), mhz=27)
    log = build_bitstream(top, folder / "top.fs", seed=seed).logs["routing"]
    with zipfile.ZipFile(log.parent / "routed.zip") as archive:
        cells = read_top(folder / archive.extract(ROUTED, folder))["cells"]

    passing = [cells.pop(name)["connections"] for name in list(cells) if "passthrough" in name]
    sources = {lut["F"][0]: lut["I3"][0] for lut in passing}
    cells = {name.lstrip("!"): it for name, it in cells.items() if it["type"] != "DUMMY_CELL"}
    drivers = {
        bit: (name, port, number)
        for name, it in cells.items()
        for port, bits in it["connections"].items()
        for number, bit in enumerate(bits)
        if it["port_directions"][port] == "output"
    }
    pads = {name: it["attributes"]["NEXTPNR_BEL"] for name, it in cells.items() if it["type"].endswith("BUF")}

    def settings(it):
        attributes = {key: value for key, value in it["attributes"].items() if "BEL" not in key}
        wired = {port: bits for port, bits in it["connections"].items() if bits}
        inputs = {port: [drivers.get(sources.get(bit, bit)) for bit in bits] for port, bits in wired.items()}
        return it["type"], it["parameters"], attributes, inputs

    return log.read_text(), pads, {name: settings(it) for name, it in cells.items()}


@pytest.mark.slow
def test_our_places_are_legal_and_change_no_pin_no_setting_and_no_wire(monkeypatch, tmp_path):
    monkeypatch.setattr("amaranth_pairing.flow.bitstreams.board.UartBridge", EveryKindOfCell)
    usual_log, usual_pads, usual_cells = built(tmp_path, seed=1)
    assert {"ALU", "RAM16SDP4", "SP", "MULT18X18", "rPLL"} < {kind for kind, *_ in usual_cells.values()}
    monkeypatch.setattr(routing, "_MOST_FREE_CELLS", 0)
    log, pads, cells = built(tmp_path, seed=2)  # Another seed, so that it is not the cached result.
    assert "placement for 0 cells" in log and "placement for 0 cells" not in usual_log
    assert len(pads) == 4 and pads == usual_pads
    _, _, _, pll_inputs = usual_cells["pll"]
    assert pll_inputs.pop("CLKFB") == [("$PACKER_GND_DRV", "G", 0)]
    assert cells == usual_cells
