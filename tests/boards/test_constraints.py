# amaranth: UnusedElaboratable=no
"""The pins, standards and clocks that reach the placers. The expected ones are LiteX-Boards's."""

import dataclasses
import re

import pytest

from amaranth_pairing import InputError
from amaranth_pairing.boards import BOARD_NAMES, get_board
from amaranth_pairing.flow.bitstreams.xdc import elaborate_with_xdc
from amaranth_pairing.targets.xc7.parts import xray_part

ARTY_A7 = {"clk": "E3 LVCMOS33", "rx": "A9 LVCMOS33", "tx": "D10 LVCMOS33", "led": "H5 LVCMOS33"}
# The pins, the oscillator's period in ns, and the configuration bank's CFGBVS and voltage.
XILINX = {
    "arty_a7_35": (ARTY_A7, 10, "VCCO 3.3"),
    "arty_a7_100": (ARTY_A7, 10, "VCCO 3.3"),
    "arty_z7_20": (
        {"clk": "H16 LVCMOS33", "rx": "Y16 LVCMOS33", "tx": "Y19 LVCMOS33", "led": "R14 LVCMOS33"},
        8,
        "",
    ),
    "nexys_video": (
        {"clk": "R4 LVCMOS33", "rx": "V18 LVCMOS33", "tx": "AA19 LVCMOS33", "led": "T14 LVCMOS25"},
        10,
        "VCCO 3.3",
    ),
    "kc705": (
        {"clk": "AD12 LVDS AD11 LVDS", "rx": "M19 LVCMOS25", "tx": "K24 LVCMOS25", "led": "AB8 LVCMOS15"},
        5,
        "VCCO 2.5",
    ),
    "vcu118": (
        {"clk": "AY24 LVDS AY23 LVDS", "rx": "AW25 LVCMOS18", "tx": "BB21 LVCMOS18", "led": "AT32 LVCMOS12"},
        8,
        "GND 1.8",
    ),
}


@pytest.mark.parametrize("name", [name for name in BOARD_NAMES if get_board(name).is_xilinx])
def test_a_xilinx_boards_constraints(name, tiny_top):
    pins, period, configuration = XILINX[name]
    rtlil, xdc = elaborate_with_xdc(tiny_top(get_board(name), 80))
    for role, expected in pins.items():
        found = re.findall(rf"set_property (?:LOC|IOSTANDARD) (\w+) \[get_ports \w*{role}\w*\]", xdc)
        assert " ".join(found) == expected
    [(nanoseconds, port)] = re.findall(r"create_clock .*-period (\S+) \[get_ports (\w+)\]", xdc)
    assert float(nanoseconds) == period
    assert f"LOC {pins['clk'].split()[0]} [get_ports {port}]" in xdc
    assert " ".join(re.findall(r"(?:CFGBVS|CONFIG_VOLTAGE) (\S+) \[current_design\]", xdc)) == configuration

    cells = re.findall(r"cell \\(\w+) ", rtlil)
    assert ("IBUFDS" in cells) == ("LVDS" in pins["clk"])
    assert ("PS7" in cells) == (name == "arty_z7_20")
    pll = {key: float(value) for key, value in re.findall(r'\\(\w*CLK\w+?)(?:_F)? "?([\d.]+)"?\n', rtlil)}
    assert pll["CLKIN1_PERIOD"] == period
    assert 1000 / period * pll["CLKFBOUT_MULT"] / pll["DIVCLK_DIVIDE"] / pll["CLKOUT0_DIVIDE"] == 80


@pytest.mark.parametrize(
    ("name", "pins"),
    [
        ("orangecrab", {"clk": "A9", "rx": "N17", "tx": "M18"}),
        ("ecpix5", {"clk": "K23", "rx": "R26", "tx": "R24"}),
    ],
)
def test_an_ecp5_boards_constraints(name, pins, tiny_top):
    board = get_board(name)
    lpf = board.platform().prepare(tiny_top(board, 60), "top").files["top.lpf"]
    assert dict(re.findall(r'LOCATE COMP "\w*(clk|rx|tx)\w*" SITE "(\w+)"', lpf)) == pins
    assert float(re.search(r"FREQUENCY PORT \S+ (\S+) HZ", lpf)[1]) == board.clock_mhz * 1e6


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("arty_a7_35", ("artix7", "xc7a35tcsg324", "xc7a35tcsg324-1")),
        ("arty_z7_20", ("zynq7", "xc7z020clg400", "xc7z020clg400-1")),
        ("kc705", ("kintex7", "xc7k325tffg900", "xc7k325tffg900-2")),
        ("vcu118", None),
    ],
)
def test_the_parts_name_in_project_x_ray(name, expected):
    assert xray_part(get_board(name).device) == expected


@pytest.mark.parametrize("value", ["3.3; exit", "[exit]", "$x", "a b", "3.3\n", "-quiet", ""])
def test_text_that_would_not_stay_text_is_refused(value, tiny_top):
    board = dataclasses.replace(get_board("arty_a7_35"), design_properties={"CONFIG_VOLTAGE": value})
    with pytest.raises(InputError, match="cannot stand in a Xilinx constraint"):
        elaborate_with_xdc(tiny_top(board, 80))
