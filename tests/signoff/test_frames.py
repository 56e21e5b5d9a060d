"""Frames on a made-up part, whose bits are counted by hand."""

import pytest

from amaranth_pairing.errors import ToolError
from amaranth_pairing.signoff.xray.frames import assemble, compare, frames_text
from tests.signoff.fasm_chip import CLB, DSP, PLL, RAM, base, make_database

# Most tiles start at word 2.
START = 64
PUDC_B = "LIOB33_X0Y51"
IDLE = {base(PLL): 1 << START, base(PUDC_B): 0b11010 << START + 64}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return make_database(tmp_path_factory.mktemp("database"))


def test_an_empty_design_has_the_required_features_and_pulls_pudc_b_up(database):
    assert assemble("", database) == IDLE


def test_features_land_on_their_bits(database):
    fasm = f"{CLB}.ON\n{CLB}.LUT[2:0] = 3'b110\n{RAM}.RAMB18_Y0.INIT_00[1]\n{DSP}.DSP_0_A0.IN_DSP_0_A0"
    assert assemble(fasm, database) == IDLE | {
        base(CLB): 1 << START + 5,
        base(CLB) + 1: 1 << START + 33,
        base(CLB) + 3: 1 << START + 63,
        0x00800000: 1 << 320 + 16,
    }


def test_a_design_keeps_its_own_pudc_b(database):
    assert assemble(f"{PUDC_B}.IOB_Y0.A_LVTTL.IN", database)[base(PUDC_B)] == 0b10 << START + 64


def test_one_low_voltage_pin_steps_down_the_idle_pins_of_its_bank(database):
    fasm = "LIOB33_X0Y1.IOB_Y1.A_B.STEPDOWN\nLIOB33_X0Y3.IOB_Y0.A.IN_ONLY"
    assert assemble(fasm, database) == IDLE | {
        base("LIOB33_SING_X0Y0"): 1,
        base("LIOB33_X0Y1"): (1 << 64 | 1) << START,
        base("LIOB33_X0Y3"): (0b1000 << 64 | 1) << START,
        base("HCLK_IOI3_X1Y26"): 1 << START + 14,
    }


@pytest.mark.parametrize(
    ("fasm", "message"),
    [
        (f"{CLB}.NEW", f"does not know the feature {CLB}.NEW"),
        (f"{CLB}.LUT[3]", r"does not know the feature .*LUT\[3\]"),
        ("CLBLM_L_X99Y0.ON", "has a tile CLBLM_L_X99Y0"),
        (f"{CLB}.ON\n{CLB}.OFF", "OFF conflicts .* bit 1 of word 3 in frame 0x00000401"),
        (f"{CLB}.OFF\n{CLB}.ON", "ON conflicts"),
        ("LIOB33_SING_X0Y0.IOB_Y1.A.IN_ONLY", "outside its tile"),
    ],
)
def test_what_cannot_be_assembled_is_refused(database, fasm, message):
    with pytest.raises(ToolError, match=message):
        assemble(fasm, database)


def test_the_text_of_a_frame_starts_with_word_0():
    words = ["0x00000005", "0x80000000", *["0x00000000"] * 99]
    assert frames_text({0x1A: 1 << 63 | 5}) == f"0x0000001A {','.join(words)}\n"


def dump(address, words):
    return f".frame 0x{address:08x}\n" + " ".join(f"{words.get(n, 0):08x}" for n in range(101)) + "\n\n"


def test_the_comparison_ignores_the_ecc():
    compare({7: 1 << 33}, dump(7, {1: 2, 50: 0x1FFF}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lacks bit 1 of word 1 in frame 0x00000007"),
        (dump(7, {1: 2, 50: 0x2000}), "stray bit 13 of word 50"),
        (dump(7, {1: 2}) + dump(8, {100: 1}), "stray bit 0 of word 100 in frame 0x00000008"),
        (dump(7, {1: 2})[:-20], "not a list of frames"),
        ("bit_00000007_001_01\n", "not a list of frames"),
    ],
    ids=["empty", "beside the ECC", "another frame", "cut short", "another format"],
)
def test_the_comparison_refuses_any_other_difference(text, message):
    with pytest.raises(ToolError, match=message):
        compare({7: 1 << 33}, text)
