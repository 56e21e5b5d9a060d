# amaranth: UnusedElaboratable=no
"""Reports on designs whose size and delay are known from the data sheets and the cell library."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from amaranth.hdl import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing import InputError, ToolError, UsageError
from amaranth_pairing.cli import main
from amaranth_pairing.flow import report
from amaranth_pairing.flow.stages import routing
from amaranth_pairing.flow.stages.design import Port, elaborate
from amaranth_pairing.targets import get_target
from tests.bus.stand_in import QUICK, AdderCore
from tests.flow.designs import Delay, Operator, Ram, Together, adder, multiplier

# Nanoseconds, from the specify blocks of Yosys's xilinx/cells_sim.v.
CLOCK_TO_Q = 0.303


def area(result):
    return result.luts, result.ffs, result.dsps, result.brams


def test_ecp5_counts_carry_and_distributed_ram_as_luts():
    parts = Together(sum=adder(64), ram=Ram(4, 16, "comb"), line=Delay(5), product=multiplier(18))
    result = report(parts, target="ecp5")
    assert area(result) == (64 + 6, 5, 1, 0)
    assert (result.logic_ns, result.fmax_mhz, result.device, result.seed) == (None, None, None, None)


@pytest.mark.parametrize(
    ("target", "blocks"), [("ecp5", 2), ("ice40", 8), pytest.param("xcup", 2, marks=pytest.mark.slow)]
)
def test_block_ram_and_dsp_are_counted(target, blocks):
    result = report(Together(ram=Ram(16, 2048, "sync"), product=multiplier(16)), target=target)
    assert (result.dsps, result.brams) == (1, blocks)


@pytest.mark.large
def test_xc7_times_a_carry_chain_and_counts_shift_registers_and_ram():
    result = report(Together(sum=adder(256), line=Delay(32), ram=Ram(3, 64, "comb")), target="xc7")
    assert area(result) == (256 + 1 + 4, 0, 0, 0)
    lut, into_chain, along_chain, out_of_chain = 0.238, 0.528, 0.114, 0.334
    expected = CLOCK_TO_Q + lut + into_chain + 62 * along_chain + out_of_chain
    assert result.logic_ns == pytest.approx(expected, abs=0.15)
    assert result.notes == ()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "expected"),
    [(lambda: multiplier(16), CLOCK_TO_Q + 2.970), (lambda: Ram(18, 1024, "sync"), 2.454)],
    ids=["dsp", "block-ram"],
)
def test_xc7_times_hard_blocks(make, expected):
    assert report(make(), target="xc7").logic_ns == pytest.approx(expected, abs=0.001)


def cell(kind, **pins):
    return {"type": kind, "connections": pins}


def test_a_carry_without_a_lut_takes_a_site():
    shared, alone = cell("SB_CARRY", I0=[2], I1=[3]), cell("SB_CARRY", I0=[4], I1=[5])
    assert get_target("ice40").synthesis.count([cell("SB_LUT4", I1=[2], I2=[3]), shared, alone]).luts == 2
    # The LUT drives one stage; a second use of its net and a plain net each need a LUT to pass through.
    assert (
        get_target("xc7").synthesis.count([cell("LUT2", O=[2]), cell("CARRY4", S=[2, 2, 3, "0"])]).luts == 3
    )


def test_a_memory_cell_of_unknown_size_is_not_counted_as_nothing():
    with pytest.raises(ToolError, match="size of a RAM16X8S cell is unknown"):
        get_target("xc7").synthesis.count([cell("RAM16X8S")])


def test_routing_times_the_paths_between_ports():
    result = report(multiplier(18), target="ecp5", route=True)
    # The multiplier alone takes 3.9 ns. The harness without it would run at several hundred MHz.
    assert 75 < result.fmax_mhz < 1000 / 3.9
    assert (result.ffs, result.device, result.seed) == (0, "LFE5U-85F-6BG381", 1)
    assert "MULT18X18D" in result.logs["routing"].read_text().partition("Critical path report")[2]
    [own] = json.loads(result.logs["routing"].with_suffix(".json").read_text())["fmax"].values()
    assert 1000 / result.critical_path[-1].ns == pytest.approx(own["achieved"], abs=0.02)
    assert "MULT18X18D" in result.logs["critical path"].read_text()


def test_a_report_routes_on_the_part_that_it_is_given():
    result = report(multiplier(18), device="LFE5U-45F-8BG256C", route=True)
    assert (result.device, result.dsps) == ("LFE5U-45F-8BG256", 1)
    assert re.search(r"MULT18X18D: +1/ +72 ", result.logs["routing"].read_text())


def test_a_design_must_fit_the_part_even_without_routing():
    nine = Together(**{f"m{n}": multiplier(16) for n in range(9)})
    with pytest.raises(InputError, match=r"too big for the iCE40UP3K-UWG30: it needs 9 DSP blocks of 4$"):
        report(nine, device="up3k")
    result = report(multiplier(16), device="up3k")
    assert (result.device, result.fmax_mhz, result.seed) == ("iCE40UP3K-UWG30", None, None)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "needs a target or a device"),
        ({"device": "up5k", "target": "ecp5"}, "of the family ice40, not ecp5"),
        ({"device": "xc7k70t", "route": True}, "no open tool here routes the xc7k70t, only the xc7a35t"),
    ],
)
def test_a_request_that_no_design_could_meet_is_refused(options, reason):
    with pytest.raises(UsageError, match=reason):
        report(Sink(), **options)


def test_a_missed_clock_is_reported_and_no_failure():
    result = report(adder(160), target="ice40", route=True)
    # A carry takes 0.28 ns a bit on the UP5K, so the 30 MHz that the router aims for is out of reach.
    assert 5 < result.fmax_mhz < 1000 / (160 * 0.27)
    assert result.luts == 160


def test_an_ice40s_multipliers_are_timed():
    result = report(Operator(lambda a, b: (a * b)[8:24] * b, 16, 32), target="ice40", route=True)
    assert [step.cell for step in result.critical_path].count("ICESTORM_DSP") == result.dsps == 2
    # Project IceStorm gives 8.9 ns or more for each, where nextpnr alone reports over 100 MHz.
    assert 2 * 8.9 < 1000 / result.fmax_mhz < 2 * 8.9 + 15


def test_a_7_series_route_without_the_tools_says_what_to_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolError, match="run `amaranth-pairing setup xc7`"):
        report(Sink(), target="xc7", route=True, progress=pytest.fail)


def test_a_design_too_big_is_refused_before_placement(monkeypatch):
    monkeypatch.setattr(routing, "place_and_route", lambda *_: pytest.fail("it was placed"))
    nine = Together(**{f"m{n}": multiplier(16) for n in range(9)})
    with pytest.raises(InputError, match=r"too big for the iCE40UP5K-SG48: it needs 9 DSP blocks of 8$"):
        report(nine, target="ice40", route=True)


@pytest.mark.slow
def test_logic_and_registers_that_fit_only_apart_are_refused_too(monkeypatch):
    monkeypatch.setattr(routing, "place_and_route", lambda *_: pytest.fail("it was placed"))
    with pytest.raises(InputError, match=r"it needs 5,\d+ ICESTORM_LC cells of 5,280$"):
        report(Together(line=Delay(5200), sum=adder(100)), target="ice40", route=True)


def test_results_are_cached_by_design(tmp_path, monkeypatch):
    monkeypatch.setenv("AMARANTH_PAIRING_CACHE", str(tmp_path / "a cache; with 'odd' $names"))
    stages = []
    first = report(adder(8), target="ice40", progress=stages.append)
    assert stages
    assert report(adder(8), target="ice40", progress=pytest.fail) == first
    assert report(adder(9), target="ice40").luts == first.luts + 1


def test_the_rtlil_does_not_say_where_its_source_is():
    text = elaborate(AdderCore().create(), "core", "ecp5").rtlil
    assert ".py" not in text
    assert str(Path(__file__).parents[2]) not in text


class Sink(wiring.Component):
    def __init__(self, **others):
        super().__init__({"i": In(stream.Signature(3, always_ready=True)), **others})

    def elaborate(self, platform):
        return Module()


def test_port_names_are_flat_and_distinct():
    ports = elaborate(Sink(seen=Out(1)), "core", "ecp5").ports
    assert ports == (Port("i_payload", 3, True), Port("i_valid", 1, True), Port("seen", 1, False))
    with pytest.raises(UsageError, match="both be named 'i_valid'"):
        elaborate(Sink(i_valid=Out(1)), "core", "ecp5")


def test_the_command_prints_the_fields_that_scripts_read(monkeypatch, capsys):
    monkeypatch.setattr(
        "amaranth_pairing.cli.commands.report.choose", lambda design, job: (AdderCore(), design)
    )
    assert main(["report", "--target", "ice40", "--json"]) == 0
    fields = json.loads(capsys.readouterr().out)
    assert fields["ffs"] >= 3 * 64
    assert fields["luts"] >= 64
    assert [fields[key] for key in ("dsps", "brams", "logic_ns", "fmax_mhz")] == [0, 0, None, None]
    assert (fields["cycles"], fields["cycles_source"]) == (QUICK, "compiler")
    assert fields["tools"]["yosys"]
    assert Path(fields["logs"]["synthesis"]).is_file()

    assert main(["report", "--target", "ice40"]) == 0
    assert f"{fields['luts']:,} (synthesised)" in capsys.readouterr().out


@pytest.mark.large
def test_an_array_is_measured_whole(capsys):
    command = ["report", "--target", "ice40", "--multiplier", "montgomery", "--modulus", "1009", "--json"]
    measured = []
    for cores in ("1", "2"):
        assert main([*command, "--cores", cores]) == 0
        measured.append(json.loads(capsys.readouterr().out))
    one, two = measured
    assert (one["cores"], two["cores"], two["cycles"]) == (1, 2, one["cycles"])
    assert two["dsps"] == 2 * one["dsps"] > 0
    assert main([*command, "--cores", "0"]) == 3


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--device", "kc705", "--route"], "leave out --route"),
        (["--target", "xcup", "--route"], "only ecp5, ice40, xc7, gowin can be routed"),
        (["--target", "cyclone"], "ecp5, ice40, xc7, xcup"),
        (["--target", "ecp5", "--seed", "0"], "the seed must be"),
        ([], "--target"),
    ],
)
def test_wrong_usage_is_refused_before_any_tool_runs(arguments, reason, monkeypatch, capsys):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a tool ran"))
    assert main(["report", *arguments]) == 2
    output = capsys.readouterr()
    assert (output.out, len(output.err.splitlines())) == ("", 1)
    assert reason in output.err
