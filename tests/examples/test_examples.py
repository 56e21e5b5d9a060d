import argparse
import itertools
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from amaranth_pairing import InputError, flow
from amaranth_pairing.boards import BOARD_NAMES, get_board
from amaranth_pairing.cli.design import Design, add_design_options, choose
from amaranth_pairing.examples.__main__ import main
from amaranth_pairing.examples.multiplier import DEFAULT_MODULUS, MultiplierCore
from amaranth_pairing.host import connect
from amaranth_pairing.sim import simulate
from tests.host.board import Board
from tests.known import TOY_CURVE

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("package", ["examples", "amaranth_pairing.examples"])
def test_both_names_list_the_examples(package):
    listing = subprocess.check_output([sys.executable, "-m", package], cwd=ROOT, text=True)
    assert re.search(
        r"^pairing +The balanced .*\n"
        r" +boards: ulx3s, arty_a7_100, nexys_video, kc705, arty_a7_35, orangecrab, icebreaker\n"
        r"programmable ",
        listing,
        re.M,
    )
    listed = {name for names in re.findall(r" boards: (.*)", listing) for name in names.split(", ")}
    assert listed == set(BOARD_NAMES)


@pytest.mark.parametrize("p", [3, 2**32 - 5, 2**33 - 9, DEFAULT_MODULUS, 2**128 - 159])
def test_the_multiplier_gives_plain_products(p):
    core = MultiplierCore(p)
    values = [0, 1, p - 1, random.Random(p).randrange(p)]
    with connect(core, engine="amaranth") as driver:
        for a, b in itertools.combinations_with_replacement(values, 2):
            result = driver.run("multiply", {"a": a, "b": b})
            assert (result.value, result.cycles) == ({"product": a * b % p}, core.info.entries[0].cycles)
        for name in "ab":
            with pytest.raises(InputError, match=f"^{name} is not below the modulus$"):
                driver.run("multiply", {"a": 1, "b": 1, name: p})
        assert driver.run("multiply", {"a": 2, "b": 2}).value == {"product": 4 % p}


@pytest.fixture
def builds(monkeypatch):
    """What the command line asks the flow to build and load; tests/boards has real builds."""
    seen = {}

    def build(top, path, *, seed, toolchain, progress):
        seen.update(top=top, path=path)
        used = flow.Resources(8364, 1, 78, 0)
        if toolchain == "none":
            return flow.Bitstream(None, used, None, {"yosys": "1"}, {}, (), path.with_suffix(""))
        return flow.Bitstream(path, used, 71.25, {"yosys": "1"}, {}, ())

    monkeypatch.setattr(flow, "build_bitstream", build)
    # It would compile each full-size core.
    monkeypatch.setattr("amaranth_pairing.cli.design.check_fit", lambda core, device, cores: None)
    monkeypatch.setattr(flow, "load_bitstream", lambda board, path, progress: seen.update(loaded=path))
    return seen


def test_the_printed_command_works_on_the_pins_of_the_built_top(builds, capsys):
    assert main(["multiplier", "--modulus", "13", "--mhz", "10", "-o", "out"]) == 0
    summary = capsys.readouterr().out
    for figure in ("8,364 of 83,640 (10%)", "78 of 156 (50%)", "71.25 MHz", "-10mhz.bit"):
        assert figure in summary
    assert "loaded" not in builds

    top = builds["top"]
    with Board(simulate(lambda: top), top.divisor) as board:
        command = shlex.split(summary.partition("to use it")[2].replace("/dev/ttyUSB0", board.port))
        assert subprocess.check_output(command, text=True) == f"{3 * 5 % 13}\n"


def test_loading_is_explicit_and_its_tool_is_looked_for_first(builds, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["multiplier", "--load"]) == 4
    assert "needs openFPGALoader" in capsys.readouterr().err
    assert not builds

    (tmp_path / get_board("ulx3s").programmer[0]).touch(mode=0o755)
    assert main(["multiplier", "--load"]) == 0
    assert builds["loaded"] == builds["path"] == Path("build/multiplier-ulx3s.bit")


def test_different_designs_get_different_files(builds):
    def name(*arguments):
        assert main(arguments) == 0
        return builds["path"].name

    assert name("pairing") == name("pairing", "--curve", "BLS12_381", "--mhz", "75") == "pairing-ulx3s.bit"
    assert name("pairing", "--curve", "bn254") == "pairing-ulx3s-bn254.bit"
    assert name("x448", "--plain", "--mhz", "40") == "x448-ulx3s-plain-40mhz.bit"
    assert name("pairing", "--dsp-budget", "90", "--entries", "bls") == "pairing-ulx3s-90dsp-bls.bit"
    assert (
        name("pairing", "--core", "lightweight", "--target", "xc7") == "pairing-arty_a7_100-lightweight.bit"
    )
    assert name("pairing", "--curve", "bn:7") != name("pairing", "--curve", "bn:-7")
    assert len({name("multiplier"), *(name("multiplier", "--modulus", p) for p in ("13", "17"))}) == 3


@pytest.mark.parametrize(
    ("options", "mhz"),
    [([], 75), (["--dsp-budget", "90"], 60), (["--board", "orangecrab", "--curve", "bn254"], 50)],
)
def test_only_the_examples_own_design_gets_the_tuned_clock(builds, options, mhz):
    assert main(["pairing", *options]) == 0
    assert builds["top"].mhz == pytest.approx(mhz, rel=0.02)


def test_the_pairing_example_takes_a_curve(builds, capsys):
    assert main(["pairing", "--curve", "bn254"]) == 0
    assert (builds["top"].core.curve.name, builds["top"].mhz) == ("bn254", 60)
    summary = capsys.readouterr().out
    options = "--core balanced --curve bn254 --target ecp5 --port /dev/ttyUSB0"
    assert re.search(
        f"amaranth-pairing selftest {options}\n.*amaranth-pairing run pairing {options}$", summary
    )


@pytest.mark.parametrize(
    ("example", "board", "options"),
    [
        (["x448"], "kc705", "--core x448-protected --target xc7 --port /dev/ttyUSB0 --baud 921600"),
        (["x448", "--plain"], "ulx3s", "--core x448 --target ecp5 --port /dev/ttyUSB0"),
        (["programmable"], "arty_z7_20", "--core programmable --target xc7 --port /dev/ttyUSB2"),
        (["throughput"], "vcu118", "--core throughput --target xcup --port /dev/ttyUSB1 --baud 921600"),
    ],
)
def test_the_self_test_is_for_what_was_built(example, board, options, builds, capsys):
    assert main([*example, "--board", board]) == 0
    assert f"amaranth-pairing selftest {options}\n" in capsys.readouterr().out
    top = builds["top"]
    assert f"--target {top.core.target.name} " in options
    assert top.baud == (921_600 if "--baud" in options else 1_000_000)


@pytest.mark.parametrize(("board", "with_openxc7"), [("arty_a7_35", True), ("vcu118", False)])
def test_a_build_that_ends_in_a_netlist_says_so(board, with_openxc7, builds, capsys):
    assert main(["lightweight", "--board", board, "--toolchain", "none", "-o", "my $folder"]) == 0
    summary, folder = capsys.readouterr().out, f"my $folder/lightweight-{board}"
    assert "no bitstream was made" in summary and "not routed" in summary
    assert f"-source '{folder}/vivado.tcl'\n" in summary
    assert (f"sh '{folder}/openxc7.sh'\n" in summary) == with_openxc7
    assert re.search(f"to load it +openFPGALoader .* {re.escape(repr(f'{folder}/top.bit'))}\n", summary)


def test_loading_a_xilinx_board_needs_a_placer_first(builds, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["programmable", "--load"]) == 4
    assert "run `amaranth-pairing setup xc7`" in capsys.readouterr().err
    assert not builds


@pytest.mark.parametrize(
    "options",
    [
        ["--board", "orangecrab"],
        ["--device", "LFE5U-25F", "--entries", "pairing", "--multiplier", "word-serial"],
        ["--core", "mine.toml", "--dsp-budget", "2"],
    ],
)
def test_the_printed_options_give_the_core_that_was_built(options, builds, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.toml").write_text('core = "balanced"\nmultiplier = "word-serial"\nentries = ["pairing"]')
    assert main(["pairing", "--curve", TOY_CURVE, *options]) == 0
    built, parser = builds["top"].core, argparse.ArgumentParser()
    add_design_options(parser)
    command = shlex.split(capsys.readouterr().out.partition("to use it")[2])
    again, _ = choose(Design.of(parser.parse_known_args(command[3:])[0]))
    assert "--device" not in command and again.description == built.description
    assert 0 < built.dsp_count <= 28
    assert ("dsp" in builds["path"].name) == (options != ["--board", "orangecrab"])


def test_a_core_that_is_too_big_is_refused_with_the_options_of_one_that_fits(tmp_path, capsys):
    options = ["--curve", TOY_CURVE, "--entries", "g1-add", "-o", str(tmp_path)]
    assert main(["throughput", "--board", "icebreaker", *options]) == 3
    [line] = capsys.readouterr().err.splitlines()
    assert "DSP blocks of 8; the fastest design that fits is --core " in line
    assert line.endswith(f"--entries g1-add --curve {TOY_CURVE} --target ice40")


@pytest.mark.parametrize(
    ("options", "built", "target", "port"),
    [([], "icebreaker.bin", "ice40", "USB1"), (["--board", "ulx3s"], "ulx3s.bit", "ecp5", "USB0")],
)
def test_the_lightweight_example_suits_its_board(options, built, target, port, builds, capsys):
    assert main(["lightweight", *options]) == 0
    core = builds["top"].core
    assert (core.curve.name, core.target.name, builds["path"].name) == (
        "bls12-381",
        target,
        f"lightweight-{built}",
    )
    assert (
        f"run pairing --core lightweight --target {target} --port /dev/tty{port}" in capsys.readouterr().out
    )


@pytest.mark.slow
def test_the_array_example_ends_in_a_netlist(tmp_path, capsys):
    options = ["--core", "lightweight", "--curve", TOY_CURVE, "--entries", "g1-add", "--cores", "2"]
    assert main(["core_array", *options, "-o", str(tmp_path)]) == 0
    [path] = tmp_path.glob("core_array-xcup-lightweight-g1_add-bn_*-2cores.v")
    netlist = path.read_text()
    assert re.findall(r"^module (\w+)", netlist, re.MULTILINE) == ["core_array"]
    flip_flops = len(re.findall(r"^ +FD[RS]E ", netlist, re.MULTILINE))
    assert flip_flops > 4 * 64
    assert f"{flip_flops:,} of 2,364,480" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["blinky"], 2, "multiplier"),
        (["multiplier", "--board", "arty"], 2, "the boards are"),
        (["multiplier", "--modulus", "seven"], 2, "invalid integer value"),
        (["multiplier", "--modulus", "561"], 3, "561 is not prime"),
        (["multiplier", "--modulus", "0x100"], 3, "odd"),
        (["multiplier", "--mhz", "1000"], 3, "from 10 to 400 MHz"),
        (["multiplier", "--board", "kc705"], 2, "is for ecp5 boards, and the kc705 is an xc7 one"),
        (["programmable", "--toolchain", "ise"], 2, "invalid choice"),
        (["programmable", "--toolchain", "none", "--load"], 2, "--load needs a bitstream"),
        (["pairing", "--curve", "p256"], 2, "bls12-381"),
        (["pairing", "--board", "ulx3s", "--target", "xc7"], 2, "another part or family"),
        (["pairing", "--device", "xc7s50"], 2, "a bitstream needs a board"),
    ],
)
def test_bad_input_gets_one_line(arguments, status, reason, builds, capsys):
    assert main(arguments) == status
    [line] = capsys.readouterr().err.splitlines()
    assert reason in line
    assert not builds
