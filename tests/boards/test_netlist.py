"""The netlist that becomes the iCEBreaker's bitstream computes a pairing, through its pins."""

import shutil
import subprocess

import pytest

from amaranth_pairing._progress import silent
from amaranth_pairing._tools import find_tool, find_yosys
from amaranth_pairing.boards import get_board
from amaranth_pairing.cores import get_core
from amaranth_pairing.flow import BoardTop, KnownAnswer, export
from amaranth_pairing.flow.bitstreams.build import synthesise_top
from tests.arithmetic.netlists import cell_models
from tests.known import TOY_CURVE, known_cases

MHZ = 24
# Gives the board's pins the names that the exported testbench uses. The LED is active low.
PINS = """
module pairing (input clk, rst, rx, output tx, busy);
    wire led, rx_pin = rx;
    top board (.clk12_0__io(clk), .uart_0__rx__io(rx_pin), .uart_0__tx__io(tx), .led_g_0__io(led));
    assign busy = !led;
endmodule
"""


@pytest.mark.slow
@pytest.mark.verilator
@pytest.mark.parametrize("curve", [TOY_CURVE, "bn254", "bls12-381"])
@pytest.mark.parametrize("multiplier", ["systolic", "word-serial"])
def test_a_pairing_through_the_uart_pins(multiplier, curve, tmp_path):
    core = get_core("lightweight", curve, "ice40", multiplier=multiplier)
    netlist, _ = synthesise_top(BoardTop(get_board("icebreaker"), core, mhz=MHZ), silent)
    assert netlist.cells["SB_SPRAM256KA"] == 2 and netlist.used.dsps == core.dsp_count

    p, q, value = known_cases(curve)[1]
    entry = core.info.entry("pairing")
    inputs = dict(zip(entry.inputs, [*p, 0, *q, 0], strict=True))
    outputs = dict(zip(entry.outputs, value, strict=True))
    export(
        core, tmp_path, KnownAnswer("a test", "pairing", inputs, outputs), bus="uart", name="pairing", mhz=MHZ
    )

    shutil.copy(netlist.folder / "netlist.json", tmp_path)
    script = "read_json netlist.json; opt_clean -purge; splitnets; write_verilog -noattr netlist.v"
    find_yosys().run("-q", "-p", script, cwd=tmp_path)
    # Verilator cannot tell that an input is open. The pins use no register, so their clock enable is idle.
    models = cell_models("ice40", netlist.cells).replace("CLOCK_ENABLE === 1'bz", "1")
    (tmp_path / "cells.v").write_text(models + PINS)
    find_tool("verilator").run(
        *("--binary", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--top-module", "pairing_tb"),
        *(
            "--output-split-cfuncs",
            "500",
            "-MAKEFLAGS",
            "OPT_FAST=-O1",
            "cells.v",
            "netlist.v",
            "pairing_tb.v",
        ),
        cwd=tmp_path,
    )
    printed = subprocess.check_output([tmp_path / "obj_dir/Vpairing_tb"], text=True)
    assert f"PASS: pairing in {entry.cycles} cycles" in printed
