"""Parts by the names that people type. Vivado's names are those of its own list of parts."""

import dataclasses
import pickle

import pytest

from amaranth_pairing import UsageError
from amaranth_pairing.boards import BOARD_NAMES, get_board
from amaranth_pairing.flow import Resources, find_device
from amaranth_pairing.targets import LUT_TILE, TARGETS
from amaranth_pairing.targets.device import spelling

LATTICE = ("ecp5", "ice40")
# All that had a name before other parts did. Sweeps store these.
STORED = [
    "LFE5U-85F-6BG381",
    "LFE5U-25F-8MG285",
    "LFE5UM5G-85F-8BG554",
    "iCE40UP5K-SG48",
    "xc7a35ticsg324-1L",
    "xc7a100tcsg324-1",
    "xc7k325tffg900-2",
    "xc7z020clg400-1",
    "xcvu9p-flga2104-2L-e",
]


@pytest.mark.parametrize("name", STORED)
def test_every_start_that_meant_a_part_still_does(name):
    for start in (name[:length] for length in range(1, len(name) + 1)):
        if sum(spelling(other).startswith(spelling(start)) for other in STORED) == 1:
            assert find_device(start).name == name


@pytest.mark.parametrize(
    ("typed", "name", "dsps"),
    [
        ("XC7A35T-1CPG236C", "xc7a35tcpg236-1", 90),
        ("xc7a35tcpg236-1", "xc7a35tcpg236-1", 90),
        ("XC7A35T-L1CSG324I", "xc7a35ticsg324-1L", 90),
        ("7a35t", "xc7a35ticsg324-1L", 90),
        (" xc7a200t\n", "xc7a200t", 740),
        ("xc7a200t-2", "xc7a200t-2", 740),
        ("xc7a200tffg1156-1", "xc7a200tffg1156-1", 740),
        ("XC7S50-L1CSGA324I", "xc7s50csga324-1IL", 120),
        ("xc7s15ftgb196-1", "xc7s15ftgb196-1", 20),
        ("XC7K160T-L2FFG676E", "xc7k160tffg676-2L", 600),
        ("xc7vx485tffg1761", "xc7vx485tffg1761", 2800),
        ("XC7Z010-1CLG400C", "xc7z010clg400-1", 80),
        ("xczu7ev-ffvc1156-2-e", "xczu7ev-ffvc1156-2-e", 1728),
        ("XCZU3EG-1SBVA484I", "xczu3eg-sbva484-1-i", 360),
        ("XCVU9P-L2FLGA2104E", "xcvu9p-flga2104-2L-e", 6840),
        ("xck26-sfvc784-2LV-c", "xck26-sfvc784-2LV-c", 1248),
        ("KU5P", "xcku5p", 1824),
        ("LFE5U-25F-6BG256C", "LFE5U-25F-6BG256", 28),
        ("lfe5u-45f", "LFE5U-45F-6BG381", 72),
        ("LFE5UM5G-45F", "LFE5UM5G-45F-8BG381", 72),
        ("up5k", "iCE40UP5K-SG48", 8),
        ("ICE40UP3K-UWG30ITR50", "iCE40UP3K-UWG30", 4),
        ("GW2A-18", "GW2A-LV18PG256C8/I7", 48),
        ("gw2a-18c", "GW2A-LV18PG256C8/I7", 48),
        ("GW2A-LV18PG256C7/I6", "GW2A-LV18PG256C7/I6", 48),
        ("GW2A-LV18PG256CC8I7", "GW2A-LV18PG256CC8/I7", 48),
        ("GW2A-LV18PG256C", "GW2A-LV18PG256CC8/I7", 48),
        ("GW2AR-18", "GW2AR-LV18QN88C8/I7", 48),
        ("GW2AR-LV18QN88PFC9", "GW2AR-LV18QN88PFC9/I8", 48),
        ("Arty-A7-35", "xc7a35ticsg324-1L", 90),
    ],
)
def test_a_part_as_it_is_typed(typed, name, dsps):
    device = find_device(typed)
    assert (device.name, device.capacity.dsps) == (name, dsps)
    assert find_device(device.name) == device


def test_capacities_are_in_the_units_of_a_report():
    assert find_device("xc7a100t").capacity == Resources(luts=63_400, ffs=126_800, dsps=240, brams=270)
    assert find_device("LFE5U-12F").capacity == Resources(luts=12_096, ffs=12_096, dsps=28, brams=32)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_every_chip_is_found_in_its_own_family(target):
    for chip in target.parts.chips:
        # Gowin's ordering codes have the core voltage in the middle.
        name = find_device(chip).name.replace("-LV", "-")
        assert (find_device(chip).target, name[: len(chip)]) == (target.name, chip)


@pytest.mark.parametrize("name", [name for name in BOARD_NAMES if get_board(name).device.target in LATTICE])
def test_nextpnrs_options_are_those_that_amaranth_gives_the_board(name):
    board = get_board(name)
    platform = board.platform()
    chip, _, package, *_ = board.device.options
    assert chip == platform._nextpnr_device_options[platform.device]
    assert (
        package.lower() == platform._nextpnr_package_options.get(platform.package, platform.package).lower()
    )


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("xc7a30t", "nearest known ones are .*xc7a35t"),
        ("xc7a35t-4cpg236c", "nearest known ones are xc7a35t"),
        ("orangecarb", "nearest known ones are orangecrab$"),
        ("LFE5UM-12F", "nearest known ones are .*LFE5U-12F"),
        ("5CSEMA5F31C6", "give a part such as LFE5U-12F, .* the boards .*ulx3s"),
        ("", "give a part such as"),
        pytest.param("x" * 1_000_000, "give a part such as", id="huge"),
        ("iCE40HX8K-CT256", "only the UltraPlus UP3K and UP5K .* lack the SPRAM"),
        ("lp8k", "only the UltraPlus"),
        ("LFE5U-85F-6BG256C", "no package BG256, only BG381, "),
        ("GW1NR-LV9QN88PC6/I5", "only the GW2A-18 and the GW2AR-18"),
        ("GW2A-55", "only the GW2A-18 and the GW2AR-18"),
        ("GW2AR-LV18PG256C8/I7", "no package PG256, only QN88, "),
        ("GW2A-LV18QN88C9/I8", "no speed grade C9, only C7, C8"),
        ("GW2A-LV18PG256C8/I5", "nearest known ones are .*GW2A-18"),
        ("LFE5UM5G-25F-6", "no speed grade 6, only 8"),
    ],
)
def test_a_name_that_is_no_part_gets_help(typed, reason):
    with pytest.raises(UsageError, match=reason):
        find_device(typed)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_a_target_is_a_value(target):
    assert {target: "found"}[pickle.loads(pickle.dumps(target))] == "found"
    assert len(repr(target)) < 200
    changed = dataclasses.replace(target, tile=LUT_TILE)
    assert changed != target and changed.synthesis == target.synthesis
