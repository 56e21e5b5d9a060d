"""The audit, on FASM that is written by hand with nextpnr's faults in it."""

import pytest

from amaranth_pairing.errors import ToolError
from tests.signoff.fasm_chip import CLB, DSP, PLL, PLL_PIN, RAM, Design, cell, make_database, switchbox

ZERO_OUTPUTS = " ".join(f"Z{name}_{port}[17:0]=18'h3FFFF" for name in ("INIT", "SRVAL") for port in "AB")


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return make_database(tmp_path_factory.mktemp("database"))


def dsp():
    design = Design()
    pins = {"A": [2], "CEP": ["0"], "D": ["0"], "INMODE": ["0", "x", "1"], "OPMODE": [*"1xxx000"]}
    design.netlist["it"] = cell("DSP48E1", {"AREG": 1, "BREG": 2, "MREG": 0, "USE_DPORT": "TRUE"}, pins)
    design.place("it", DSP, "DSP48_X0Y0.DSP48E1")
    design.add(f"{DSP}.DSP48.DSP_0", "BREG_2 ZMREG[0] USE_DPORT[0] ZIS_OPMODE_INVERTED[0]")
    design.add(DSP, "DSP_0_D0.DSP_GND_R")
    design.route(DSP, "DSP_0_A0")
    design.route(DSP, "DSP_0_CEP", "GND_WIRE")
    return design


def ram():
    design = Design()
    parameters = {"READ_WIDTH_A": 9, "WRITE_WIDTH_A": 9, "WRITE_MODE_A": "READ_FIRST"}
    contents = {"INIT_00": "x110", "INIT_01": 1, "INITP_0F": 1 << 255}
    pins = {"CLKARDCLK": [2], "ENARDEN": ["1"], "ADDRARDADDR": [*"xxx0"], "DIPADIP": [3], "WEA": [4]}
    design.netlist["it"] = cell("RAMB36E1", parameters | contents, pins)
    design.place("it", RAM, "RAMB36_X0Y0.RAMB36E1")
    for rank, side in enumerate("LU"):
        half = f"{RAM}.RAMB18_Y{rank}"
        design.add(half, "IN_USE READ_WIDTH_A_4 WRITE_WIDTH_A_4 WRITE_MODE_A_READ_FIRST")
        design.add(half, f"ZINV_CLKARDCLK ZINV_ENARDEN {ZERO_OUTPUTS}")
        design.route(RAM, f"BRAM_FIFO36_ADDRARDADDR{side}3", "GND_WIRE")
        for wire in (f"CLKARDCLK{side}", f"DIPADIP{side}0", *(f"WEA{side}{n}" for n in range(4))):
            design.route(RAM, f"BRAM_FIFO36_{wire}")
    design.add(
        RAM, "RAMB18_Y0.INIT_00[1] RAMB18_Y0.INIT_00[128] RAMB18_Y1.INIT_00[0] RAMB18_Y1.INITP_07[255]"
    )
    return design


def pll(multiplier=12):
    design = Design()
    parameters = {"CLKFBOUT_MULT": multiplier, "CLKOUT0_DIVIDE": 15, "CLKIN1_PERIOD": "10.0"}
    pins = {"CLKIN1": [2], "CLKFBIN": [10], "RST": ["0"], "PWRDWN": ["0"]}
    design.netlist["it"] = cell("PLLE2_BASE", parameters, pins, {"CLKFBOUT": [10], "CLKOUT0": [11]})
    design.place("it", PLL, "PLLE2_ADV_X0Y0.PLLE2_ADV")
    design.add(
        f"{PLL}.PLLE2_ADV",
        f"""IN_USE COMPENSATION.Z_ZHOLD_OR_CLKIN_BUF FILTREG1_RESERVED[3] LOCKREG3_RESERVED[0] ZINV_PWRDWN
        DIVCLK_DIVCLK_HIGH_TIME[0] DIVCLK_DIVCLK_LOW_TIME[0] DIVCLK_DIVCLK_NO_COUNT[0]
        CLKFBOUT_CLKOUT1_OUTPUT_ENABLE[0] CLKFBOUT_CLKOUT1_HIGH_TIME[5:0]={multiplier // 2}
        CLKFBOUT_CLKOUT1_LOW_TIME[5:0]={(multiplier + 1) // 2} {"CLKFBOUT_CLKOUT2_EDGE" * (multiplier % 2)}
        CLKOUT0_CLKOUT1_OUTPUT_ENABLE[0] CLKOUT0_CLKOUT1_HIGH_TIME[5:0]=7 CLKOUT0_CLKOUT1_LOW_TIME[5:0]=8
        CLKOUT0_CLKOUT2_EDGE[0]""",
    )
    design.route(PLL, f"{PLL_PIN}CLKIN1")
    design.route(PLL, f"{PLL_PIN}CLKFBIN")
    design.route(PLL, f"{PLL_PIN}RST", "GND_WIRE")
    return design


@pytest.mark.parametrize("make", [dsp, ram, pll])
def test_every_line_of_the_fasm_is_needed(database, make):
    design = make()
    design.completed(database)
    lines = design.lines
    for dropped in lines:
        design.lines = [line for line in lines if line != dropped]
        with pytest.raises(ToolError, match=r"^\w+ it in \w+: [^\n]+$"):
            design.completed(database)


@pytest.mark.parametrize(
    ("make", "line", "message"),
    [
        (dsp, f"{DSP}.DSP48.DSP_0.AREG_2", "for AREG, the FASM has a stray DSP48.DSP_0.AREG_2"),
        (dsp, f"{DSP}.DSP48.DSP_0.NEW", "DSP48.DSP_0.NEW, which no parameter or pin asks for"),
        (dsp, f"{DSP}.DSP_0_D0.DSP_VCC_R", r"for D\[0\], the FASM has a stray"),
        (dsp, f"{DSP}.DSP48.DSP_0.ZIS_OPMODE_INVERTED[4]", r"OPMODE\[4\] is 0, but .* 1"),
        (dsp, f"{switchbox(DSP)}.TO_DSP_0_OPMODE0.LOGIC_OUTS0", r"OPMODE\[0\] is 1, but .* a signal"),
        (dsp, f"{switchbox(DSP)}.TO_DSP_0_A0.EAST1", r"A\[0\] is a signal, but .* nothing"),
        (ram, f"{RAM}.RAMB18_Y1.INIT_3F[200]", r"for INIT_7E and INIT_7F, .* stray RAMB18_Y1.INIT_3F\[200\]"),
        (ram, f"{RAM}.RAMB18_Y0.FIFO_MODE", "FIFO_MODE, which no parameter"),
        (ram, f"{RAM}.RAMB36.EN_ECC_READ", "EN_ECC_READ, which no parameter"),
        (ram, f"{switchbox(RAM)}.TO_BRAM_FIFO36_DIPADIPU0.GND_WIRE", r"DIPADIP\[0\] is a signal, but .* 0"),
        (pll, f"{PLL}.PLLE2_ADV.ZINV_RST", "RST is 0, but .* 1"),
        (pll, f"{PLL}.PLLE2_ADV.CLKOUT1_CLKOUT1_OUTPUT_ENABLE", "for CLKOUT1, the FASM has a stray"),
    ],
)
def test_a_wrong_feature_is_refused(database, make, line, message):
    design = make()
    design.lines.append(line)
    with pytest.raises(ToolError, match=message):
        design.completed(database)


@pytest.mark.parametrize(
    ("make", "parameter", "value"),
    [
        (dsp, "NOVELTY", 0),
        (dsp, "PREG", 0),
        (dsp, "PATTERN", 4),
        (dsp, "SEL_PATTERN", "C"),
        (dsp, "A_INPUT", "CASCADE"),
        (ram, "READ_WIDTH_A", 72),
        (ram, "WRITE_WIDTH_B", 18),
        (ram, "SRVAL_A", 1),
        (ram, "DOA_REG", 1),
        (ram, "RAM_EXTENSION_A", "LOWER"),
        (pll, "CLKOUT0_PHASE", "90.0"),
        (pll, "CLKOUT0_DUTY_CYCLE", "0.25"),
        (pll, "DIVCLK_DIVIDE", 2),
        (pll, "BANDWIDTH", "LOW"),
    ],
)
def test_a_parameter_that_the_fasm_does_not_express_is_refused(database, make, parameter, value):
    design = make()
    design.set("it", **{parameter: value})
    with pytest.raises(ToolError, match=parameter):
        design.completed(database)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (cell("DSP48E1", inputs={"NEW": ["0"]}), "the pin NEW is unknown"),
        (cell("DSP48E1", inputs={"PCIN": [2]}), r"PCIN\[0\] does not come from the DSP block below"),
        (cell("MMCME2_ADV"), "MMCME2_ADV it: .* cannot be checked"),
    ],
)
def test_unknown_pins_and_cells_are_refused(database, change, message):
    design = dsp()
    design.netlist["it"]["type"] = change["type"]
    for part in ("connections", "port_directions"):
        design.netlist["it"][part] |= change[part]
    with pytest.raises(ToolError, match=message):
        design.completed(database)


def test_a_constant_is_followed_through_a_lut(database):
    design = dsp()
    design.route(DSP, "DSP_0_CEP", "LUT")
    design.completed(database)
    design.add(CLB, "SLICEM_X0.BLUT.INIT[63:0]=64'hCCCCCCCCCCCCCCCC")
    with pytest.raises(ToolError, match=r"CEP is 0, but .* 1"):
        design.completed(database)
    design.route(CLB, "CLBLM_M_B2", "GND_WIRE")
    design.completed(database)


def test_a_cascade_that_nothing_drives_is_refused(database):
    design = dsp()
    design.netlist["it"]["connections"]["OPMODE"] = [*"1xxx100"]
    design.add(DSP, "DSP48.DSP_0.ZIS_OPMODE_INVERTED[4]")
    with pytest.raises(ToolError, match="PCIN is read, but no DSP block drives it"):
        design.completed(database)


def test_a_dsp_gains_its_ties_and_registers(database):
    design = dsp()
    design.add(DSP, "DSP48.DSP_0.ZPREG[0]")
    tile = design.completed(database)[DSP]
    ties = {name for name in tile if "MODE" in name and name.startswith("DSP_0_")}
    assert ties == {"DSP_0_INMODE0.DSP_GND_R", "DSP_0_INMODE2.DSP_VCC_R", "DSP_0_OPMODE6.DSP_GND_R"}
    own = {name.removeprefix("DSP48.DSP_0."): value for name, value in tile.items() if "DSP48" in name}
    assert own == {
        **dict.fromkeys(["AREG_1", "BREG_2", "ZAREG_2_ACASCREG_1", "ZMREG", "USE_DPORT"], 1),
        "ZIS_INMODE_INVERTED": 0b101,
        "ZIS_OPMODE_INVERTED": 0b1000001,
        "MASK": 0x3FFFFFFFFFFF,
    }


def test_a_nine_bit_ram_gains_its_width_bits(database):
    design = ram()
    design.add(RAM, "RAMB18_Y0.RSTREG_PRIORITY_A_RSTREG")
    whole = {name for name in design.completed(database)[RAM] if name.startswith("RAMB36")}
    assert whole == {"RAMB36.BRAM36_READ_WIDTH_A_1", "RAMB36.BRAM36_WRITE_WIDTH_A_1"}


@pytest.mark.parametrize(
    ("site", "half", "reads"), [("RAMB18_X0Y8", "RAMB18_Y0", "B"), ("RAMB18_X0Y9", "RAMB18_Y1", "AB")]
)
def test_a_double_word_widens_the_ports_that_vivado_does_on_a_site_that_openxc7_names(
    database, site, half, reads
):
    design = Design()
    design.netlist["it"] = cell("RAMB18E1", {"RAM_MODE": "SDP", "READ_WIDTH_A": 36, "WRITE_WIDTH_B": 36})
    design.routed["it"] = cell("", NEXTPNR_BEL=f"{site}/RAMB18E1")
    design.add(f"{RAM}.{half}", f"IN_USE SDP_READ_WIDTH_36 SDP_WRITE_WIDTH_36 READ_WIDTH_B_1 {ZERO_OUTPUTS}")
    for n in range(4):
        design.route(RAM, f"BRAM_{'FIFO18' if half == 'RAMB18_Y0' else 'RAMB18'}_WEA{n}", "GND_WIRE")
    widths = {name for name in design.completed(database)[RAM] if "_WIDTH_" in name and "SDP" not in name}
    assert widths == {
        *(f"{half}.READ_WIDTH_{port}_18" for port in reads),
        *(f"{half}.WRITE_WIDTH_{port}_18" for port in "AB"),
    }


def test_byte_enables_that_nextpnr_crosses_are_refused(database):
    design = Design()
    design.netlist["it"] = cell("RAMB18E1", {"WRITE_WIDTH_B": 18}, {"WEBWE": [2, 3]})
    design.place("it", RAM, "RAMB18_X0Y1.RAMB18E1")
    design.add(f"{RAM}.RAMB18_Y1", f"IN_USE WRITE_WIDTH_B_18 {ZERO_OUTPUTS}")
    with pytest.raises(ToolError, match="crosses the two byte enables of WEBWE"):
        design.completed(database)


# The first two are from bitstreams by Vivado, and the others from the tables of XAPP888.
@pytest.mark.parametrize(
    ("multiplier", "lock", "loop_filter"),
    [
        (5, 0x73BE8FA401, 0x1EC),
        (8, 0xB5BE8FA401, 0x3B4),
        (2, 0b00110_00110_1111101000_1111101001_0000000001, 0b0011_0111_00),
        (12, 0b11111_11111_1100111001_1111101001_0000000001, 0b1111_1101_00),
        (33, 0b11111_11111_0100101100_1111101001_0000000001, 0b1100_0001_00),
        (64, 0b11111_11111_0011111010_1111101001_0000000001, 0b0010_0100_00),
    ],
)
def test_a_pll_gains_the_tables_of_its_multiplier(database, multiplier, lock, loop_filter):
    design = pll(multiplier)
    design.add(f"{PLL}.PLLE2_ADV", "LKTABLE[39:0]=40'hB5BE8FA401 TABLE[9:0]=10'h3B4")
    tile = design.completed(database)[PLL]
    assert (tile["PLLE2_ADV.LKTABLE"], tile["PLLE2_ADV.TABLE"]) == (lock, loop_filter)


def test_a_cell_with_no_site_is_refused(database):
    design = pll()
    design.routed.clear()
    with pytest.raises(ToolError, match="nextpnr gives it no site"):
        design.completed(database)


@pytest.mark.parametrize(
    ("kind", "parameters", "parts", "expected"),
    [
        ("SRL16E", {"INIT": 0x8001}, {"": "A6"}, 0xC0000003 << 32),
        ("SRLC32E", {"INIT": 0x80000002}, {"": "A6"}, 0xC00000000000000C),
        ("RAM64M", {"INIT_A": 0x1234}, {f"/DPR{n}": f"{'ABCD'[n]}6" for n in range(4)}, 0x1234),
        (
            "RAM32M",
            {"INIT_A": 0b10_11_01},
            {f"/DPR{n}_{lane}": f"{'ABCD'[n]}{5 + lane}" for n in range(4) for lane in (0, 1)},
            0b110 << 32 | 0b011,
        ),
    ],
)
def test_memories_in_luts_gain_their_contents(database, kind, parameters, parts, expected):
    design = Design()
    design.netlist["it"] = cell(kind, parameters)
    for suffix, lut in parts.items():
        design.place(f"it{suffix}", CLB, f"SLICE_X0Y0.{lut}LUT")
    assert design.completed(database)[CLB] == {"SLICEM_X0.ALUT.INIT": expected}


def test_a_lut_with_two_inputs_on_one_pin_gains_its_truth_table(database):
    design = Design()
    pins = {"X_ORIG_PORT_A1": "I1I2 ", "X_ORIG_PORT_A3": "I0"}
    # I2 and I1 and not I0, which is A1 and not A3.
    design.routed["it"] = cell(
        "SLICE_LUTX", {"INIT": 0x40}, NEXTPNR_BEL="SLICE_X9Y0/B6LUT", X_ORIG_TYPE="LUT3", **pins
    )
    assert design.completed(database)[CLB] == {"SLICEL_X1.BLUT.INIT": 0x0A0A0A0A0A0A0A0A}


def test_a_setting_flip_flop_starts_at_1_by_default(database):
    design = Design()
    design.netlist["it"] = cell("FDSE")
    design.place("it", CLB, "SLICE_X1Y0.A5FF")
    design.add(f"{CLB}.SLICEL_X1", "A5FF.ZINI FFSYNC")
    assert design.completed(database)[CLB] == {"SLICEL_X1.FFSYNC": 1}


def test_an_inversion_that_nextpnr_ignores_is_refused(database):
    design = Design()
    design.netlist["it"] = cell("RAM64M", {"IS_WCLK_INVERTED": 1})
    with pytest.raises(ToolError, match="RAM64M it: nextpnr ignores IS_WCLK_INVERTED"):
        design.completed(database)
