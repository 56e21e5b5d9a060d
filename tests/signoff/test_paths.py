"""The timing of whole paths. Block delays are the data sheet's: DS181 for an Artix-7 of grade 1."""

import pytest

from amaranth_pairing import ToolError
from amaranth_pairing.cli.summary import path_rows
from amaranth_pairing.signoff.xray.delays import DELAYS
from amaranth_pairing.targets import get_target
from tests.signoff.routed import Routed

REGISTERS = 0.350 + 0.100
BYPASSED = {
    f"{name}REG": 0
    for name in ("A", "B", "C", "D", "AD", "M", "P", "INMODE", "OPMODE", "ALUMODE", "CARRYIN", "CARRYINSEL")
}
DSP, RAM18, RAM36 = "DSP48E1_DSP48E1", "RAMB18E1_RAMB18E1", "RAMB36E1_RAMB36E1"


@pytest.fixture
def design():
    design = Routed()
    design.register("first")
    design.register("last")
    return design


@pytest.fixture
def period(design, tmp_path):
    return lambda delays=DELAYS: pytest.approx(design.longest(tmp_path, delays).steps[-1].ns, abs=0.012)


def test_the_longest_of_two_paths_is_listed_with_its_wires_and_skew(design, tmp_path):
    odd = "$lut\\a/b[3]:x.y"
    design.register("late", skew=300)
    for name in ("short", odd, "second"):
        design.cell(name, "SLICE_LUTX", attributes={"X_ORIG_TYPE": "LUT2", "NEXTPNR_BEL": "X1Y2/A6LUT"})
        design.path(name, "A1", "O6", 125)
    design.wire("first.Q", "short.A1", 2000, name="count[0]")
    design.wire("short.O6", "last.D", 100)
    design.wire("first.Q", f"{odd}.A1", 1000, name="count[0]")
    design.wire(f"{odd}.O6", "second.A1", 900)
    design.wire("second.O6", "late.D", 700, name="carry")
    path = design.longest(tmp_path, DELAYS)
    assert [(step.ns, step.cell, step.net) for step in path.steps] == [
        (0.35, "SLICE_FFX", "count[0]"),
        (1.475, "LUT2", ""),
        (2.5, "LUT2", "carry"),
        (3.0, "SLICE_FFX", ""),
    ]
    assert path.mhz == 333.33 and "X1Y2/A6LUT" in str(path)
    assert [text.split() for _, text in path_rows(path.steps)][1] == ["2.50", "ns", "2", "x", "LUT2", "carry"]


@pytest.mark.parametrize("count", [1, 8])
def test_multipliers_in_series(count, design, period):
    source = "first.Q"
    for number in range(count):
        design.cell(f"m{number}", DSP, **BYPASSED)
        design.wire(source, f"m{number}.A7")
        source = f"m{number}.P20"
    design.wire(source, "last.D")
    assert REGISTERS + count * 3.84 == period()  # TDSPDO_A_P_MULT


@pytest.mark.parametrize(
    ("settings", "mhz"),
    [
        ({}, 464.25),  # FMAX
        ({"MREG": 0}, 257.47),  # FMAX_MULT_NOMREG
        ({"MREG": 0, "USE_PATTERN_DETECT": "PATDET"}, 233.92),
        ({"MREG": 0, "ADREG": 0, "INMODEREG": 0, "USE_DPORT": "TRUE"}, 190.69),
    ],
)
def test_paths_within_a_dsp_block(settings, mhz, design, tmp_path):
    design.cell(
        "m", DSP, clock="CLK", **{"INMODEREG": 0, "OPMODEREG": 0, "ALUMODEREG": 0, "CREG": 0} | settings
    )
    design.wire("first.Q", "m.A0")
    design.wire("m.P0", "last.D")
    assert 0.98 * mhz < design.longest(tmp_path, DELAYS).mhz < 1.001 * mhz


@pytest.mark.parametrize(
    ("kind", "clock", "settings", "attributes", "pin", "ns"),
    [
        (RAM36, "CLKARDCLKL", {}, {}, "DOADO3", 2.46),  # TRCKO_DO
        (RAM18, "CLKBWRCLK", {"DOA_REG": 1}, {}, "DOPBDOP0", 2.46),
        (RAM18, "CLKBWRCLK", {"DOB_REG": 1}, {}, "DOBDO0", 0.89),  # TRCKO_DO_REG
        ("SLICE_LUTX", "CLK", {}, {"X_LUT_AS_DRAM": "1"}, "O5", 1.19),  # X-Ray's slicem.sdf
        ("SLICE_LUTX", "CLK", {}, {"X_LUT_AS_SRL": "1"}, "O6", 1.48),
    ],
)
def test_a_memorys_output_begins_a_path(kind, clock, settings, attributes, pin, ns, design, period):
    design.cell("memory", kind, clock=clock, attributes=attributes, **settings)
    design.wire(f"memory.{pin}", "last.D", 5000)
    assert ns + 5.1 == period()


@pytest.mark.parametrize(("pin", "ns"), [("ADDRARDADDRU9", 0.57), ("DIADI31", 0.74), ("ENBWRENL", 0.45)])
def test_a_block_rams_input_ends_a_path(pin, ns, design, period):
    design.cell("memory", RAM36, clock="CLKARDCLKU")
    design.wire("first.Q", f"memory.{pin}", 5000)
    assert 5.35 + ns == period()


@pytest.mark.parametrize(
    ("kind", "settings", "pin", "reason"),
    [
        ("XADC", {}, "DI0", "XADC cell 'odd'.* delays are unknown"),
        (RAM36, {}, "CASCADEINA", "uses the pin CASCADEINA"),
        (RAM36, {"EN_ECC_READ": "TRUE"}, "DIADI0", "corrects errors"),
        (DSP, {}, "NEW0", "uses the pin NEW0"),
    ],
)
def test_a_cell_without_timing_is_an_error(kind, settings, pin, reason, design, period):
    design.wire("first.Q", "last.D")
    design.cell("odd", kind, **settings)
    design.wire("first.Q", f"odd.{pin}")
    with pytest.raises(ToolError, match=reason):
        period()


def test_a_carry_chains_other_operand_and_a_reset_are_timed(design, period):
    design.cell("carry", "CARRY4")
    design.wire("first.Q", "carry.DI0", 2000)
    design.wire("carry.O3", "last.SR")
    assert period() == 0.35 + 2 + 0.55 + 0.404  # X-Ray's slicem.sdf


@pytest.mark.parametrize(("falling", "ns"), [(["first"], 2), (["last"], 2), (["first", "last"], 1)])
def test_a_path_between_two_edges_has_half_a_period(falling, ns, design, period):
    for name in falling:
        design.cells[name]["parameters"]["IS_C_INVERTED"] = "1"
    design.wire("first.Q", "last.D", 550)
    assert ns == period()


@pytest.mark.parametrize(("inverted", "ns"), [("CLKBWRCLK", 5.554), ("CLKARDCLK", 2 * 5.554)])
def test_only_a_clock_with_a_wire_can_fall(inverted, ns, design, period):
    design.cell("memory", RAM36, clock="CLKARDCLKL", **{f"IS_{inverted}_INVERTED": 1})
    design.wire("memory.DOADO0", "last.D", 3000)
    assert ns == period()


def test_a_constant_needs_no_timing(design, period):
    design.wire("first.Q", "last.D", 3000)
    design.cell("ground", "PSEUDO_GND")
    design.cell("memory", RAM36, clock="CLKARDCLKL")
    design.wire("ground.Y", "memory.CASCADEINA", 9000)
    assert period() == REGISTERS + 3


def test_a_loop_and_a_design_without_paths_are_errors(design, period):
    with pytest.raises(ToolError, match="no path runs"):
        period()
    design.cell("loop", "SLICE_LUTX")
    design.path("loop", "A1", "O6", 125)
    design.wire("loop.O6", "loop.A1")
    with pytest.raises(ToolError, match="loop feeds the cell 'loop'"):
        period()


def lattice(buffer, register):
    design = Routed(buffer)
    design.register("first", register, "CLK")
    design.register("last", register, "CLK")
    return design


PRODUCT = {"TOPOUTPUT_SELECT": 3, "BOTOUTPUT_SELECT": 3}
SUM = {"TOPADDSUB_UPPERINPUT": 1, "BOTADDSUB_UPPERINPUT": 1}


@pytest.mark.parametrize(
    ("settings", "source", "sink", "ns"),
    # Project IceStorm's timings_up5k.txt, at the slow corner.
    [
        (PRODUCT, "B_3", "O_31", 9.050),
        ({"TOPOUTPUT_SELECT": 2, "BOTOUTPUT_SELECT": 2, "MODE_8x8": 1}, "B_3", "O_0", 5.959),
        (SUM, "B_0", "O_31", 5.263),
        (SUM, "B_0", "CO", 4.098),
        ({"TOPADDSUB_LOWERINPUT": 2, "BOTADDSUB_LOWERINPUT": 2}, "B_0", "CO", 11.232),
    ],
)
def test_paths_through_an_ice40s_dsp_block(settings, source, sink, ns, tmp_path):
    design = lattice("SB_GB", "ICESTORM_LC")
    design.cell("m", "ICESTORM_DSP", **settings)
    design.wire("first.Q", f"m.{source}")
    design.wire(f"m.{sink}", "last.D")
    through = design.longest(tmp_path, get_target("ice40").nextpnr.delays).steps[-1].ns - REGISTERS
    assert ns - 0.001 <= through < ns + 0.35


def test_an_ice40s_multiplier_is_timed_between_its_own_registers(tmp_path):
    design = lattice("SB_GB", "ICESTORM_LC")
    design.cell("m", "ICESTORM_DSP", clock="CLK", A_REG=1, B_REG=1, PIPELINE_16x16_MULT_REG2=1, **PRODUCT)
    design.wire("first.Q", "m.A_0")
    design.wire("m.O_0", "last.D")
    assert 7 < design.longest(tmp_path, get_target("ice40").nextpnr.delays).steps[-1].ns < 9.05


def test_a_write_to_an_ecp5s_lut_ram_begins_a_path(tmp_path):
    design = lattice("DCCA", "TRELLIS_FF")
    design.cell("memory", "TRELLIS_COMB", clock="WCK")
    design.wire("memory.F", "last.D", 1000)
    assert design.longest(tmp_path, get_target("ecp5").nextpnr.delays).steps[-1].ns == 2.029


@pytest.mark.parametrize(
    ("target", "cells", "clock", "flags", "ns"),
    [
        ("ecp5", ("DCCA", "TRELLIS_FF", "DP16KD"), "CLKA", {"CLKBMUX": "INV"}, 1),
        ("ecp5", ("DCCA", "TRELLIS_FF", "DP16KD"), "CLKA", {"CLKAMUX": "INV"}, 2),
        ("ice40", ("SB_GB", "ICESTORM_LC", "ICESTORM_RAM"), "RCLK", {"NEG_CLK_W": "1"}, 1),
        ("ice40", ("SB_GB", "ICESTORM_LC", "ICESTORM_RAM"), "RCLK", {"NEG_CLK_R": "1"}, 2),
    ],
)
def test_a_lattice_rams_idle_clock_is_no_falling_edge(target, cells, clock, flags, ns, tmp_path):
    buffer, register, ram = cells
    design = lattice(buffer, register)
    design.register("memory", ram, clock)
    design.cells["memory"]["parameters"] = flags
    design.wire("memory.Q", "last.D", 550)
    assert design.longest(tmp_path, get_target(target).nextpnr.delays).steps[-1].ns == ns


def test_an_ecp5s_multiplier_with_registers_is_refused(tmp_path):
    design = lattice("DCCA", "TRELLIS_FF")
    design.cell("m", "MULT18X18D", REG_INPUTA_CLK="CLK0")
    design.wire("first.Q", "m.A0")
    with pytest.raises(ToolError, match="uses its own registers"):
        design.longest(tmp_path, get_target("ecp5").nextpnr.delays)
