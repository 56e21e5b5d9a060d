"""Synthesises a unit, and simulates the netlist under Icarus with the cells' models.

The models are Yosys's, except for those in models/ and the exports' DSP48E2, which are ours.
"""

import re
import shutil
import tempfile
from pathlib import Path

import pytest

from amaranth_pairing._progress import silent
from amaranth_pairing._tools import find_tool, find_yosys
from amaranth_pairing.flow import report
from amaranth_pairing.flow.exports.text import render
from amaranth_pairing.flow.stages.design import elaborate
from amaranth_pairing.flow.stages.verilog import synthesise_design
from amaranth_pairing.targets import get_target
from tests.arithmetic.conformance import check_results, hard_pairs

# Yosys takes seconds only to read Xilinx's cell libraries.
TARGETS = ["ecp5", "ice40", *(pytest.param(name, marks=pytest.mark.slow) for name in ("xc7", "xcup"))]
MODELS = Path(__file__).parent / "models"
CELL_LIBRARIES = {"ecp5": "ecp5", "ice40": "ice40", "xc7": "xilinx", "xcup": "xilinx", "gowin": "gowin"}
ICE40_MACROS = """`define SB_DFF_INIT initial Q = 0;
`define ICE40_DEFAULT_ASSIGNMENT_0
`define ICE40_DEFAULT_ASSIGNMENT_1
`define ICE40_DEFAULT_ASSIGNMENT_V(value)
"""

TESTBENCH = """`timescale 1ns/1ps
module bench;
    reg clk = 0, rst = 1;
    reg [{width}-1:0] operands [0:{count}-1];
    integer sent = 0, received = 0, cycle = 0;
    wire i_ready, o_valid;
    wire [{result_width}-1:0] value;
    wire i_valid = !rst && sent < {count};
    // One stall, as the first result leaves, exercises the clock enables.
    wire o_ready = cycle != {latency} && cycle != {latency} + 1;
    core unit(.clk(clk), .rst(rst), .i_valid(i_valid), .i_ready(i_ready),
              .i_payload(operands[sent % {count}]),
              .o_valid(o_valid), .o_ready(o_ready), .o_payload(value){settings});
    always #5 clk = !clk;
    initial begin
        $readmemh("operands.hex", operands);
        #22 rst = 0;
    end
    always @(posedge clk) if (!rst) begin
        cycle <= cycle + 1;
        if (i_valid && i_ready) sent <= sent + 1;
        if (o_valid && o_ready) begin
            $display("result %h", value);
            received <= received + 1;
        end
        if (received == {count} || cycle > {limit}) $finish;
    end
endmodule
"""


def synthesised(config, target):
    """The flow's report: luts, ffs, dsps, cells and, for xc7, logic_ns."""
    return report(config.create(), target=target)


def cell_models(target, cells):
    """The source of these cells' models. Icarus cannot parse some of the others in Yosys's libraries."""
    yosys = find_yosys()
    share = (yosys.package or Path(yosys.command[0]).resolve().parents[1]) / "share"
    library = (share if yosys.package else share / "yosys") / CELL_LIBRARIES[target]
    files = [*library.glob("*_sim.v*"), *MODELS.glob("*.v")]
    text = "\n".join(file.read_text(encoding="utf-8") for file in files)
    text += render("DSP48E2.v", {"module": "DSP48E2"})
    modules = {
        match[1]: match[0] for match in re.finditer(r"^module\s+(\w+).*?^endmodule", text, re.M | re.S)
    }
    needed = list(cells)
    for cell in needed:
        needed += sorted(set(re.findall(r"\w+", modules[cell])) & modules.keys() - set(needed))
    return ICE40_MACROS + "\n".join(modules[cell] for cell in needed)


def run_bench(component, top, target, bench, files):
    """What the testbench module `bench`, among `files`, prints with the component's netlist as `top`."""
    design = elaborate(component, top, target)
    netlist = synthesise_design(design, get_target(target).synthesis, silent)
    files = files | {"cells.v": cell_models(target, netlist.cells)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(netlist.folder / "netlist.json", folder)
        # Single-bit nets spare Icarus from evaluating a whole word for each bit that changes.
        script = "read_json netlist.json; opt_clean -purge; splitnets; write_verilog -noattr netlist.v"
        find_yosys().run("-q", "-p", script, cwd=folder)
        for file, text in files.items():
            (folder / file).write_text(text, encoding="utf-8")
        sources = [file for file in files if file.endswith(".v")]
        find_tool("iverilog").run("-g2012", "-s", bench, *sources, "netlist.v", cwd=folder)
        return find_tool("vvp").run("-n", "a.out", cwd=folder)


def simulate_netlist(config, target, operands):
    """The results for these operand dicts. A test that calls this needs the `icarus` marker."""
    unit = config.create()
    layout, settings = unit.i.payload.shape(), ""
    if values := getattr(config, "settings", None):
        shape = unit.settings.shape()
        settings = f", .settings({shape.size}'h{shape.const(values).as_bits():x})"
    bench = TESTBENCH.format(
        width=layout.size,
        result_width=unit.o.payload.shape().size,
        count=len(operands),
        latency=config.latency,
        limit=len(operands) * config.interval + config.latency + 10,
        settings=settings,
    )
    words = "".join(f"{layout.const(x).as_bits():x}\n" for x in operands)
    output = run_bench(unit, "core", target, "bench", {"bench.v": bench, "operands.hex": words})
    return [int(line.split()[1], 16) for line in output.splitlines() if line.startswith("result ")]


def check_netlist(config, target):
    """A modular multiplier's netlist, on the hard operands."""
    pairs = hard_pairs(config, count=4)
    check_results(config, pairs, simulate_netlist(config, target, [{"a": a, "b": b} for a, b in pairs]))
