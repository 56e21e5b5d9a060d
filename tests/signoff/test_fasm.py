"""FASM's syntax, the database, and the changes to a netlist that come before nextpnr."""

import copy

import pytest

from amaranth_pairing.errors import ToolError
from amaranth_pairing.signoff.xray.database import Bit, Database
from amaranth_pairing.signoff.xray.fasm import parse, unparse
from amaranth_pairing.signoff.xray.prepare import prepare_netlist
from tests.signoff.fasm_chip import cell, make_database


def test_lines_add_up_and_survive_being_written():
    text = "# a note\nT.A.B\n\nT.V[7:4] = 4'b1010 # more\nT.V[0]\nT.H[11:0]=12'hF0f\nT.Z = 0\nU.D[3:0] = 9\n"
    expected = {"T": {"A.B": 1, "V": 0xA1, "H": 0xF0F}, "U": {"D": 9}}
    assert parse(text) == expected
    assert parse(unparse(expected)) == expected


@pytest.mark.parametrize("line", ["T", "T.A B", "T.V[1:0] = 3'b100", "T.V[1:0] = 2'b12", "T.A = 2"])
def test_a_malformed_line_is_refused(line):
    with pytest.raises(ToolError, match="line 2 of the FASM is malformed"):
        parse(f"T.A\n{line}\n")


def test_a_missing_part_is_named(tmp_path):
    make_database(tmp_path)
    with pytest.raises(ToolError, match="does not have the part xc7other-1"):
        Database(tmp_path, "xc7other-1")


def test_the_database_gains_the_bit_of_a_single_input_register(tmp_path):
    table = make_database(tmp_path).features("DSP_R", "CLB_IO_CLK")
    assert table.bits(("DSP48.DSP_0.AREG_1", 0)) == [Bit(27, 11, True)]


@pytest.mark.parametrize(
    ("read", "taps"),
    [
        ([10], {10: [2, 3, 4, 5, 6]}),
        ([11], {11: ["1"] * 5}),
        ([10, 11], {10: [2, 3, 4, 5, 6], 11: ["1"] * 5}),
    ],
)
def test_the_last_stage_of_a_shift_register_is_read_at_address_31(read, taps):
    shared = {"D": [7], "CE": [8], "CLK": [9]}
    cells = {
        "shift": cell("SRLC32E", {"INIT": 5}, {"A": [2, 3, 4, 5, 6], **shared}, {"Q": [10], "Q31": [11]}),
        "reader": cell("X", inputs={"I": read}),
    }
    prepare_netlist(cells)
    expected = [cell("SRLC32E", {"INIT": 5}, {"A": a, **shared}, {"Q": [q]}) for q, a in taps.items()]
    assert [c for c in cells.values() if c["type"] == "SRLC32E"] == expected
    once = copy.deepcopy(cells)
    prepare_netlist(cells)
    assert cells == once


def test_only_a_nine_bit_port_shares_its_parity_input():
    pins = {"DIPADIP": [2, "0", "0", "0"], "DIPBDIP": [3, 4, "0", "0"]}
    ram = cell("RAMB36E1", {"WRITE_WIDTH_A": 9, "WRITE_WIDTH_B": 18}, pins)
    prepare_netlist({"ram": ram})
    assert ram["connections"] == {"DIPADIP": [2, 2, "0", "0"], "DIPBDIP": [3, 4, "0", "0"]}
