# amaranth: UnusedElaboratable=no
"""Every board's top level: in simulation with the PLL bypassed, and built around a tiny design."""

import dataclasses
import os
import re
import sys

import pytest

from amaranth_pairing import InputError, ToolError, UsageError
from amaranth_pairing.boards import get_board
from amaranth_pairing.flow import BoardTop, Resources, build_bitstream, load_bitstream
from amaranth_pairing.flow.stages import routing
from amaranth_pairing.host.frames import encode
from amaranth_pairing.sim import simulate
from tests.bus.stand_in import AdderCore
from tests.host.board import Pins


def test_the_design_is_in_reset_while_the_pll_is_unlocked():
    top = BoardTop(get_board("ulx3s"), AdderCore(), mhz=10, baud=2_500_000)
    read_magic = encode(bytes([0x11, 1, 0, 0, 1]))
    with simulate(lambda: top, engine="amaranth") as simulation:
        pins = Pins(simulation, top.divisor)
        for unlocked in (1, 0, 1):
            simulation.set("unlocked", unlocked)
            pins.hold(1, 4)
            pins.send(read_magic)
            assert pins.collect() == (b"" if unlocked else encode(b"\x19\x01RIAP"))


def test_the_serial_rate_follows_the_clock_that_the_pll_makes():
    top = BoardTop(get_board("ulx3s"), AdderCore(), mhz=61.4, baud=500_000)
    assert (top.mhz, top.divisor) == (12.5 * 54 / 11, 123)


@pytest.mark.parametrize(
    "name",
    [
        "icebreaker",
        "ulx3s",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("ecpix5", "orangecrab")),
    ],
)
def test_a_bitstream_is_built_without_a_programmer(name, tiny_top, tmp_path):
    board = dataclasses.replace(get_board(name), programmer=("no-such-programmer",))
    built = build_bitstream(tiny_top(board, 30), tmp_path / "new folder" / "top.bit")
    assert os.listdir(built.path.parent) == ["top.bit"]
    header = {
        "ecp5": f"Part: {board.device.name.rpartition('-')[0]}".encode(),
        "ice40": bytes.fromhex("7eaa997e"),
    }
    assert header[board.device.target] in built.path.read_bytes()[:100]
    assert built.used.ffs == 64 + 3
    # nextpnr works the clock out from the oscillator and the PLL's dividers by itself.
    assert re.search(r"Derived frequency constraint of 30\.0 MHz", built.logs["routing"].read_text())
    assert built.fmax_mhz >= 30


def test_a_missed_clock_fails_and_keeps_the_old_bitstream(tiny_top, tmp_path):
    (tmp_path / "top.bit").write_bytes(b"earlier")
    for _ in ("built", "from the cache"):
        with pytest.raises(ToolError, match=r"reaches \d+\.\d+ MHz, not 400, so no bitstream was made"):
            build_bitstream(tiny_top(get_board("ulx3s"), 400), tmp_path / "top.bit")
        assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_a_design_too_big_for_the_board_is_not_placed(tiny_top, tmp_path, monkeypatch):
    monkeypatch.setattr(routing, "place_and_route", lambda *_: pytest.fail("it was placed"))
    board = get_board("ulx3s")
    small = dataclasses.replace(board.device, capacity=Resources(luts=1000, ffs=50, dsps=1, brams=1))
    with pytest.raises(InputError, match=r"needs 67 flip-flops of 50$"):
        build_bitstream(tiny_top(dataclasses.replace(board, device=small), 60), tmp_path / "top.bit")


def test_a_lattice_board_has_no_choice_of_toolchain(tiny_top, tmp_path):
    with pytest.raises(UsageError, match="only Xilinx boards have a choice of toolchain"):
        build_bitstream(tiny_top(get_board("ulx3s"), 60), tmp_path / "top.bit", toolchain="vivado")


def test_loading_hands_the_path_to_the_programmer(tmp_path, monkeypatch):
    monkeypatch.setenv("AMARANTH_PAIRING_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "-odd name; $x.bit"

    def load(*programmer):
        load_bitstream(dataclasses.replace(get_board("ulx3s"), programmer=programmer), path)

    load(sys.executable, "-c", "import sys; open(sys.argv[1], 'x')")
    assert path.exists()
    with pytest.raises(ToolError, match="loading failed: no cable"):
        load(sys.executable, "-c", "exit('no cable')")
    with pytest.raises(ToolError, match="needs no-such-programmer, which is not on the PATH"):
        load("no-such-programmer")


def test_an_unknown_board_gets_the_known_ones():
    with pytest.raises(UsageError, match=r"unknown board '\.\.cli'; the boards are .*ulx3s"):
        get_board("..cli")
