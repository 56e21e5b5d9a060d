"""An export, synthesised as a user would, is the hardware that `report` measured."""

import json
import subprocess

import pytest

from amaranth_pairing._tools import find_yosys
from amaranth_pairing.arithmetic import QPMMultiplier, get_target
from amaranth_pairing.bus.streams.multiplier import StreamedMultiplier
from amaranth_pairing.cores import build_core
from amaranth_pairing.cores.single import SingleMultiplier
from amaranth_pairing.flow import KnownAnswer, export, report
from tests.compiler.programs import entry
from tests.flow.test_export import passed_cycles

P = 2**17 - 1
KNOWN = KnownAnswer("a product", "f", {"x0": 300, "x1": 500}, {"y0": 300 * 500 % P})
SCRIPTS = {
    "ecp5": "synth_ecp5",
    "ice40": "synth_ice40 -dsp",
    "xc7": "synth_xilinx -flatten -noiopad -noclkbuf -family xc7",
    "xcup": "synth_xilinx -flatten -noiopad -noclkbuf -family xcup",
}


def small(name, target):
    return build_core(entry(lambda x, y: [x * y], 2, 1), P, core=name, target=target)


def assert_same_hardware(folder, component, target):
    find_yosys().run("-q", "-p", f"read_verilog d.v; {SCRIPTS[target]} -top d; write_json d.json", cwd=folder)
    cells = list(json.loads((folder / "d.json").read_bytes())["modules"]["d"]["cells"].values())
    exported, reported = get_target(target).synthesis.count(cells), report(component, target=target)
    assert (exported.dsps, exported.brams) == (reported.dsps, reported.brams)
    assert exported.ffs == pytest.approx(reported.ffs, rel=0.01)
    # The order of its cells sways how many wide LUTs ABC makes of a small design.
    assert exported.luts == pytest.approx(reported.luts, rel=0.03, abs=100)
    for kind in reported.cells:
        if "RAM" in kind or "DPR" in kind:
            assert sum(cell["type"] == kind for cell in cells) == reported.cells[kind], kind
    for cell in cells:
        if cell["type"] == "SB_RAM40_4K":
            assert "x" not in "".join(cell["parameters"][f"INIT_{row:X}"] for row in range(16))
    return reported


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *(pytest.param("balanced", t, marks=pytest.mark.large) for t in SCRIPTS if t != "xcup"),
        pytest.param("balanced", "xcup", marks=pytest.mark.slow),
        *(pytest.param("lightweight", target, marks=pytest.mark.slow) for target in SCRIPTS),
        *(pytest.param("throughput", target, marks=pytest.mark.slow) for target in ("ecp5", "xc7", "xcup")),
    ],
)
def test_a_core_synthesises_as_reported(name, target, tmp_path):
    core = small(name, target)
    export(core, tmp_path, KNOWN, bus="none", name="d")
    reported = assert_same_hardware(tmp_path, core.create(), target)
    assert name == "lightweight" or (reported.dsps > 0 and reported.brams > 0)


@pytest.mark.slow
@pytest.mark.parametrize("target", SCRIPTS)
def test_a_multiplier_synthesises_as_reported(target, tmp_path):
    unit = QPMMultiplier(modulus=2**31 - 1, tile=get_target(target).tile)
    export(unit, tmp_path, bus="none", name="d")
    assert assert_same_hardware(tmp_path, StreamedMultiplier(SingleMultiplier(unit)), target).dsps > 0


@pytest.mark.icarus
@pytest.mark.verilator
@pytest.mark.parametrize(
    ("name", "target", "bus", "cell"),
    [("throughput", "xcup", "none", "DSP48E2"), ("lightweight", "ice40", "wishbone", "SB_SPRAM256KA")],
)
def test_a_vendors_cell_is_instantiated_and_simulates_without_its_model(name, target, bus, cell, tmp_path):
    core = small(name, target)
    export(core, tmp_path, KNOWN, bus=bus, name="d")
    for_synthesis = subprocess.check_output(
        ["verilator", "-E", "-DSYNTHESIS", "d.v"], cwd=tmp_path, text=True
    )
    assert f"  {cell}\n" in for_synthesis and f"d.{cell}" not in for_synthesis
    assert 'ram_style = "block"' in for_synthesis and "no_rw_check" in for_synthesis
    assert passed_cycles(tmp_path, "iverilog") == core.info.entry("f").cycles
    subprocess.run(["verilator", "--lint-only", "d.v"], cwd=tmp_path, check=True)
