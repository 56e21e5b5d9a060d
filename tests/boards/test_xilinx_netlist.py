"""The netlist that is handed to Xilinx's placers computes a pairing, through the Arty's pins.

Yosys has no model of the block RAM, so deep memories stay unmapped. All else is the 7-series' own cells.
"""

import dataclasses
import json
import shutil
import subprocess

import pytest

from amaranth_pairing._tools import find_tool, find_yosys
from amaranth_pairing.boards import get_board
from amaranth_pairing.cores import build_core, get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.flow import BoardTop, KnownAnswer, build_bitstream, export
from amaranth_pairing.flow.bitstreams import build
from amaranth_pairing.flow.bitstreams.xilinx_netlist import board_synthesis
from amaranth_pairing.formulas import select_entry_points
from amaranth_pairing.targets.synthesis import Synthesis
from tests.arithmetic.netlists import cell_models
from tests.known import TOY_CURVE, known_cases

MHZ, BAUD = 10, 2_500_000
# Our stand-in for the PLL passes the clock on. `pairing` gives the pins the exported testbench's names.
SURROUNDINGS = """
module PLLE2_BASE (input CLKIN1, CLKFBIN, RST, PWRDWN, output CLKFBOUT, CLKOUT0, output reg LOCKED = 0);
    parameter CLKFBOUT_MULT = 0, CLKOUT0_DIVIDE = 0, DIVCLK_DIVIDE = 0, CLKIN1_PERIOD = 0;
    assign {CLKFBOUT, CLKOUT0} = {2{CLKIN1}};
    always @(posedge CLKFBIN) LOCKED <= !RST && !PWRDWN;
endmodule
module pairing (input clk, rst, rx, output tx, busy);
    top board (.clk100_0__io(clk), .uart_0__rx__io(rx), .uart_0__tx__io(tx), .led_0__io(busy));
endmodule
"""


class WithoutBlockRam(Synthesis):
    """Deep memories move into a module that the rest of synthesis takes for a black box."""

    def commands(self, top):
        *prepare, synth = super().commands(top)
        return [
            *prepare,
            f"{synth} -run :map_memory",
            "submod -name memories t:$mem_v2 r:SIZE>128 %i",
            "setattr -mod -set blackbox 1 memories",
            f"{synth} -run map_memory:",
        ]


def check_pairing(core, curve, name, folder, monkeypatch):
    monkeypatch.setattr(
        build,
        "board_synthesis",
        lambda target: WithoutBlockRam(**dataclasses.asdict(board_synthesis(target))),
    )
    top = BoardTop(get_board("arty_a7_100"), core, mhz=MHZ, baud=BAUD)
    built = build_bitstream(top, folder / "handover.bit", toolchain="none")
    assert built.used.brams == 0

    p, q, value = known_cases(curve)[1]
    entry = core.info.entry(name)
    inputs = dict(zip(entry.inputs, [*p, 0, *q, 0], strict=True))
    outputs = dict(zip(entry.outputs, value, strict=True))
    known = KnownAnswer("a test", name, inputs, outputs)
    export(core, folder, known, bus="uart", name="pairing", mhz=MHZ, baud=BAUD)

    synthesised = json.loads(built.logs["synthesis"].with_name("netlist.json").read_bytes())["modules"]
    memories = synthesised["memories"] | {"attributes": {}}
    (folder / "memories.json").write_text(json.dumps({"modules": {"memories": memories}}))
    shutil.copy(built.handover / "top.json", folder)
    script = (
        "read_json top.json; splitnets; write_verilog -noattr netlist.v; "
        "design -reset; read_json memories.json; write_verilog -noattr memories.v"
    )
    find_yosys().run("-q", "-p", script, cwd=folder)
    cells = {cell["type"] for cell in synthesised["top"]["cells"].values()}
    (folder / "cells.v").write_text(
        cell_models("xc7", sorted(cells - {"PLLE2_BASE", "memories", "$scopeinfo"})) + SURROUNDINGS
    )
    find_tool("verilator").run(
        *("--binary", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--top-module", "pairing_tb"),
        *("--output-split", "0", "--output-split-cfuncs", "500", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"),
        *("--converge-limit", "10000"),  # A carry ripples through the cells' models one stage a pass.
        *("cells.v", "netlist.v", "memories.v", "pairing_tb.v"),
        cwd=folder,
    )
    printed = subprocess.check_output([folder / "obj_dir/Vpairing_tb"], text=True)
    assert f"PASS: {name} in {entry.cycles} cycles" in printed
    return built.used


@pytest.mark.verilator
@pytest.mark.slow
def test_the_balanced_core(tmp_path, monkeypatch):
    curve = get_curve(TOY_CURVE)
    [pairing] = select_entry_points(curve, ["pairing-trusted"])
    core = build_core(pairing, curve.p, core="balanced", target="xc7")
    assert check_pairing(core, TOY_CURVE, pairing.name, tmp_path, monkeypatch).dsps > 0


@pytest.mark.slow
@pytest.mark.verilator
@pytest.mark.parametrize("name", ["lightweight", "programmable"])
def test_the_other_cores(name, tmp_path, monkeypatch):
    check_pairing(get_core(name, TOY_CURVE, "xc7"), TOY_CURVE, "pairing", tmp_path, monkeypatch)
