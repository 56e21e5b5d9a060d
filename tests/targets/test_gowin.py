# amaranth: UnusedElaboratable=no
"""The Gowin family, against Project Apicula's databases and tools and against nextpnr's own counts."""

import dataclasses
import json
import random
import re
import sys
from functools import cache
from importlib.resources import files

import pytest
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator
from apycula import chipdb, gowin_pll

from amaranth_pairing import InputError, ToolError, UsageError
from amaranth_pairing._progress import silent
from amaranth_pairing.boards import get_board
from amaranth_pairing.flow import BoardTop, build_bitstream, find_device, report
from amaranth_pairing.signoff.timing import CellTiming
from amaranth_pairing.targets import Resources
from amaranth_pairing.targets.gowin import GW2A_18, TARGET, GowinPll
from amaranth_pairing.targets.nextpnr import NETLIST, Job
from tests.arithmetic import netlists
from tests.bus.stand_in import AdderCore

NEXTPNR = TARGET.nextpnr
# As in LiteX's description of the board.
PINS = {"clk": "H11", "rx": "T13", "tx": "M11", "led": "N16"}


@cache
def database():
    return chipdb.load_chipdb(str(files("apycula") / "GW2A-18C.msgpack.xz"))


def nanoseconds(group, arc):
    return max(database().timing["C8/I7"][group][arc])


class Probe(wiring.Component):
    """`build` takes a module and the input, and gives the output."""

    def __init__(self, build, inputs, outputs):
        self.build = build
        super().__init__({"i": In(inputs), "o": Out(outputs)})

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.o.eq(self.build(m, self.i))
        return m


@pytest.mark.parametrize(("source", "wanted"), [(27, 81), (27, 60), (27, 77.7), (27, 4), (50, 33), (12, 600)])
def test_settings_equal_those_of_gowin_pll(source, wanted, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["gowin_pll", "-d", GW2A_18.name, "-i", str(source), "-o", str(wanted)])
    gowin_pll.main()
    verilog, pll = capsys.readouterr().out, GowinPll.solve(source, wanted)
    ours = pll.instance(reference=Signal(), output=Signal(), locked=Signal())
    dividers = {name: int(number) for name, number in re.findall(r"\.(\w+_SEL)\((\d+)\)", verilog)}
    assert ours.parameters == {"DEVICE": "GW2A-18C", "FCLKIN": str(source), **dividers}
    assert f"Achieved output frequency:    {pll.output_mhz:.3f} MHz" in verilog
    for pin, width in re.findall(r"\.(\w+)\((\d)'b0\)", verilog):
        assert (ours.ports[pin][0].value, len(ours.ports[pin][0])) == (0, int(width))


@pytest.mark.parametrize("wanted", [3.9, 626, float("nan")])
def test_a_clock_out_of_range_is_refused(wanted):
    with pytest.raises(InputError, match="Gowin PLL's output must be from 4 to 625 MHz"):
        GowinPll.solve(27, wanted)


def test_a_slower_grade_is_not_routed_with_a_faster_ones_delays():
    with pytest.raises(UsageError, match="faster grade than GW2A-LV18PG256C7/I6; leave out --route"):
        report(Probe(lambda m, i: i, 1, 1), device="GW2A-LV18PG256C7", route=True)
    with pytest.raises(UsageError, match="faster grade"):
        NEXTPNR.part_options(find_device("GW2A-LV18PG256C7"))


def test_a_narrow_lut_keeps_its_function_when_it_is_widened(tmp_path):
    tables = {"LUT1": "01", "LUT2": "0100", "LUT3": "00001011", "LUT4": "0000000100100011"}
    cells = {kind: {"type": kind, "parameters": {"INIT": table}} for kind, table in tables.items()}
    (tmp_path / NETLIST).write_text(json.dumps({"modules": {"top": {"cells": cells}}}))
    NEXTPNR.arrange(Job(tmp_path, GW2A_18, Resources(luts=4, ffs=0, dsps=0, brams=0), 1, silent))
    widened = json.loads((tmp_path / NETLIST).read_text())["modules"]["top"]["cells"]
    assert {name: (cell["type"], int(cell["parameters"]["INIT"], 2)) for name, cell in widened.items()} == {
        "LUT1": ("LUT4", 0x5555),
        "LUT2": ("LUT4", 0x4444),
        "LUT3": ("LUT4", 0x0B0B),
        "LUT4": ("LUT4", 0x0123),
    }


@pytest.mark.parametrize(
    ("kind", "parameters", "pin", "reason"),
    [
        ("MULT18X18", {"OUT_REG": "1"}, "A0", "uses its own registers"),
        ("MULT18X18", {}, "SIA0", "uses the pin SIA0"),
        ("MULT36X36", {}, "A0", "is of a type whose delays are unknown"),
        ("LUT2", {}, "I0", "is of a type whose delays are unknown"),
        ("MUX2_LUT5", {}, "S0", "is of a type whose delays are unknown"),
    ],
)
def test_a_cell_without_delays_is_an_error(kind, parameters, pin, reason):
    with pytest.raises(ToolError, match=f"cannot time the {kind} cell 'it', .* {reason}"):
        NEXTPNR.delays.complete("it", {"type": kind, "parameters": parameters}, {pin}, CellTiming())


@pytest.mark.slow
def test_the_parts_and_their_pins_are_apiculas():
    for name, (package, chip, grade) in database().packages.items():
        if grade == "A6":  # The automotive parts are left out.
            continue
        device = find_device(name)
        assert device.name == name
        pins = re.findall(r" (\w+);", NEXTPNR.harness_pins(device))
        clock, *plain = (database().pinout[chip][package][pin][1] for pin in pins)
        assert any(function.startswith("GCLKT") for function in clock) and plain == [[], []]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "source", "sink", "group", "arc"),
    [
        *(("LUT4", f"I{n}", "F", "lut", f"{letter}_f") for n, letter in enumerate("abcd")),
        ("RAM16SDP2", "DI[1]", "CLK", "sram", "clk_di_set"),
        ("RAM16SDP2", "CLK", "DO[1]", "sram", "clk_do"),
        ("DP", "ADB7", "CLKB", "bram", "clkb_adb_set"),
        ("DP", "OCEA", "CLKA", "bram", "clka_ocea_set"),
        ("DP", "CLKB", "DOB3", "bram", "clkb_dob_bypass"),
        ("SP", "RESET", "CLK", "bram", "clk_reset_set"),
    ],
)
def test_a_models_delay_is_apiculas(kind, source, sink, group, arc):
    timing = NEXTPNR.delays.complete("it", {"type": kind}, {source, sink}, CellTiming())
    arcs = [*timing.paths, *timing.launches, *timing.setups]
    assert arcs == [(source, sink, round(1000 * nanoseconds(group, arc)))]


def carry_chains(m, i):
    """Of odd and even lengths, with and without a carry out, and a LUT RAM."""
    m.submodules.ram = ram = Memory(shape=4, depth=16, init=[])
    write, read = ram.write_port(), ram.read_port(domain="comb")
    m.d.comb += [Cat(write.en, write.addr, write.data, read.addr).eq(i)]
    return Cat(i[:8] + i[8:16], (i[16:25] + i[25:34])[:9], i[34:45] - i[45:56], i[:23] < i[23:46], read.data)


def multipliers_in_series(m, i):
    value = i[:18]
    for stage in range(4):
        product = Signal(36, name=f"product{stage}")
        m.d.comb += product.eq(value * i[18:])
        value = product[9:27]
    return value


def second_port_to_second_port(m, i):
    """A two-port block RAM that adds up its next address from what it has just read."""
    m.submodules.ram = ram = Memory(shape=18, depth=1024, init=range(1024))
    write, first, second = ram.write_port(), ram.read_port(), ram.read_port()
    m.d.comb += [Cat(write.en, write.addr, write.data).eq(i), first.addr.eq(write.addr)]
    m.d.comb += [
        first.en.eq(~write.en),
        second.en.eq(~write.en),
        second.addr.eq(second.data + second.data[8:]),
    ]
    return Cat(first.data, second.data)


@pytest.mark.slow
def test_luts_are_counted_as_nextpnr_packs_them():
    result = report(Probe(carry_chains, 56, 35), target="gowin", route=True)
    log = result.logs["routing"].read_text()
    sites = {
        kind: (int(used), int(offered)) for kind, used, offered in re.findall(r"(\w+): +(\d+)/ *(\d+)", log)
    }
    harness_luts = 35 - 1  # Each output but the first is folded in by an XOR.
    assert result.cells["RAM16SDP4"] == 1 and result.cells["ALU"] > 40
    assert result.luts + harness_luts == sites["LUT4"][0]
    offered = [sites[kind][1] for kind in ("LUT4", "DFF", "MULT18X18", "BSRAM")]
    assert tuple(offered) == dataclasses.astuple(GW2A_18.capacity)


@pytest.mark.slow
def test_multipliers_in_series_are_timed():
    result = report(Probe(multipliers_in_series, 36, 18), target="gowin", route=True)
    assert [step.cell for step in result.critical_path].count("MULT18X18") == result.dsps == 4
    # The data sheet's 2.4 ns from a multiplier's input register to its output is the least that one takes.
    assert 4 * 2.4 < 1000 / result.fmax_mhz < 30


@pytest.mark.slow
def test_a_full_chip_takes_multipliers():
    """With no LUT to spare, the flow asks the packer, which counts cells of a kind that has no sites."""
    full = dataclasses.replace(GW2A_18, capacity=dataclasses.replace(GW2A_18.capacity, luts=0))
    result = report(Probe(multipliers_in_series, 36, 18), device=full, route=True)
    assert result.dsps == 4 and result.fmax_mhz > 30


@pytest.mark.slow
def test_a_block_rams_second_port_is_timed():
    result = report(Probe(second_port_to_second_port, 29, 36), target="gowin", route=True)
    first, *between, last = result.critical_path
    assert (first.cell, last.cell) == ("DP", "DP") and "ALU" in (step.cell for step in between)
    assert first.ns == pytest.approx(nanoseconds("bram", "clkb_dob_bypass"))


def ram_model(kind, ports):
    """Ours, from Gowin's guide UG285, for a bypassed output register and no reset.

    A port is its pins CLK, CE, WRE, AD, DI and DO, its width, and its write mode.
    """
    row, byte = (288, 9) if "X9" in kind else (256, 8)
    rows = [f"INIT_RAM_{number:02X}" for number in reversed(range(64))]
    bus = 2 * byte if kind.startswith("DP") else 4 * byte
    inputs, outputs, processes = set(), [], []
    for clock, enable, write, address, data, output, width, mode in map(str.split, ports):
        inputs |= {clock, enable, write, f"[13:0] {address}", f"[{bus - 1}:0] {data}"} - {"0", "1"}
        outputs += [f"output reg [{bus - 1}:0] {output} = 0"] if output != "unread" else []
        processes.append(f"""
            always @(posedge {clock}) if ({enable}) for (integer n = 0; n < {width}; n++) begin : {output}_p
                integer place; reg is_written;
                place = {address} / ({width} < 9 ? {width} : {width} / {byte} * 8) * {width} + n;
                is_written = {write} && ({width} < 16 || {address}[n / {byte}]);
                if (is_written) bits[place] <= {data}[n];
                if (!{write} || {mode}) {output}[n] <= is_written && {mode} == 1 ? {data}[n] : bits[place];
            end""")
    selects = "BLKSEL" if len(ports) == 1 else "BLKSELA, BLKSELB"
    pins = [*(f"input {pin}" for pin in sorted(inputs)), *outputs, f"input [2:0] {selects}"]
    return f"""module {kind} ({", ".join(pins)}, input OCE, OCEA, OCEB, RESET, RESETA, RESETB);
        parameter [{row - 1}:0] {", ".join(f"{name} = 0" for name in rows)};
        parameter READ_MODE = 0, READ_MODE0 = 0, READ_MODE1 = 0, RESET_MODE = "SYNC";
        parameter WRITE_MODE = 0, WRITE_MODE0 = 0, WRITE_MODE1 = 0;
        parameter BIT_WIDTH = 0, BIT_WIDTH_0 = 0, BIT_WIDTH_1 = 0, BLK_SEL = 0, BLK_SEL_0 = 0, BLK_SEL_1 = 0;
        reg [{64 * row - 1}:0] bits = {{{", ".join(rows)}}};
        reg [35:0] unread;
        {"".join(processes)}\nendmodule\n"""


RAM_PORTS = {
    ("SP", "SPX9"): ["CLK CE WRE AD DI DO BIT_WIDTH WRITE_MODE"],
    ("SDPB", "SDPX9B"): ["CLKA CEA 1 ADA DI unread BIT_WIDTH_0 0", "CLKB CEB 0 ADB DI DO BIT_WIDTH_1 0"],
    ("DPB", "DPX9B"): [
        "CLKA CEA WREA ADA DIA DOA BIT_WIDTH_0 WRITE_MODE0",
        "CLKB CEB WREB ADB DIB DOB BIT_WIDTH_1 WRITE_MODE1",
    ],
}


def memories_and_products(m, i):
    """Few addresses, far apart, so that reads often meet writes."""
    rng, outputs = random.Random(1), []
    shapes = [(9, 2048, "rom"), (36, 512, "rom"), (8, 4096, "one port"), (36, 512, "one port")]
    shapes += [(36, 512, "old"), (18, 1024, "new"), (4, 4096, "old"), (4, 16, "old"), (18, 1024, "two reads")]
    for width, depth, kind in shapes:
        ram = Memory(shape=width, depth=depth, init=[rng.getrandbits(width) for _ in range(depth)])
        m.submodules[f"ram{len(outputs)}"] = ram
        written, asked = (i[at : at + 3].replicate(4) for at in (0, 3))
        if kind == "rom":
            read = ram.read_port()
            m.d.comb += [read.addr.eq(i[12:]), read.en.eq(i[6])]
        else:
            write = ram.write_port(granularity=9 if width % 9 == 0 else None)
            read = ram.read_port(transparent_for=[write] if kind == "new" else [])
            m.d.comb += [write.addr.eq(written), write.data.eq(i[12:]), write.en.eq(i[8:12] * i[7])]
            is_shared = kind in ("one port", "two reads")
            m.d.comb += [
                read.addr.eq(written if is_shared else asked),
                read.en.eq(~i[7] if is_shared else i[6]),
            ]
        outputs.append(read.data)
        if kind == "two reads":
            second = ram.read_port()
            m.d.comb += [second.addr.eq(asked), second.en.eq(~i[7] & i[6])]
            outputs.append(second.data)
    a, b = i[12:30], i[30:48]
    return Cat(*outputs, a * b, a.as_signed() * b.as_signed(), a[:8].as_signed() * b[:8])


@pytest.mark.slow
@pytest.mark.icarus
def test_the_netlist_of_memories_and_products_equals_the_design(tmp_path, monkeypatch):
    rng, design, expected = random.Random(2), Probe(memories_and_products, 48, 275), []
    stimulus = [rng.getrandbits(48) for _ in range(600)]

    async def bench(ctx):
        for word in stimulus:
            ctx.set(design.i, word)
            await ctx.tick()
            expected.append(f"{ctx.get(design.o):069x}")

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()

    models = [ram_model(kind, ports) for kinds, ports in RAM_PORTS.items() for kind in kinds]
    (tmp_path / "models.v").write_text("".join(models) + (netlists.MODELS / "MULT18X18.v").read_text())
    monkeypatch.setattr(netlists, "MODELS", tmp_path)
    steps = "\n".join(f'i = 48\'h{word:x}; #1 clk = 1; #1 $display("%h", o); clk = 0;' for word in stimulus)
    verilog = f"""module bench; reg clk = 0; reg [47:0] i; wire [274:0] o;
        core core(.clk(clk), .rst(1'b0), .i(i), .o(o)); initial begin {steps} end endmodule"""
    assert netlists.run_bench(design, "core", "gowin", "bench", {"bench.v": verilog}).split() == expected
    covered = {"SP", "SPX9", "SDPX9B", "DPX9B", "RAM16SDP4", "MULT18X18", "MULT9X9"}
    assert covered - report(design, target="gowin").cells.keys() == set()


class Products(wiring.Component):
    """Stands in for the bridge and the core."""

    def __init__(self, core, *, divisor):
        super().__init__({"rx": In(1), "tx": Out(1), "busy": Out(1)})

    def elaborate(self, platform):
        m = Module()
        value = Signal(36)
        m.d.sync += value.eq(value[:18] * value[18:] ^ self.rx.replicate(36))
        m.d.comb += Cat(self.tx, self.busy).eq(value[-2:])
        return m


@pytest.fixture
def top(monkeypatch):
    monkeypatch.setattr("amaranth_pairing.flow.bitstreams.board.UartBridge", Products)
    return BoardTop(get_board("tang_primer_20k"), AdderCore(), mhz=54)


def test_the_boards_pins(top):
    platform = top.board.platform()
    constraints = platform.prepare(top, "top").files["top.cst"]
    assert dict(re.findall(r'IO_LOC "\w*(clk|rx|tx|led)\w*" (\w+);', constraints)) == PINS
    assert (top.board.device.name, top.board.clock_mhz * 1e6) == (
        platform.part,
        platform.default_clk_frequency,
    )


@pytest.mark.slow
def test_a_bitstream_is_built(top, tmp_path):
    built = build_bitstream(top, tmp_path / "top.fs")
    assert built.used.dsps == 1 and built.fmax_mhz >= 54
    # The command that checks the chip's IDCODE, which is 0x0000081b.
    assert f"{0x06000000_0000081B:064b}" in built.path.read_text().splitlines()[:10]
    # gowin_pack gets no option that frees a configuration pin, so the board must use none.
    pinout = database().pinout["GW2A-18C"]["PBGA256"]
    functions = [function for pin in PINS.values() for function in pinout[pin][1]]
    assert all(function.startswith(("GCLK", "RPLL")) for function in functions)
