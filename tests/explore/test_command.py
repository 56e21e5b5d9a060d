"""`amaranth-pairing explore`: its results, resuming, and what it refuses."""

import errno
import json
import os
from pathlib import Path

import pytest

from amaranth_pairing import InputError, ToolError
from amaranth_pairing.arithmetic import SystolicMultiplier
from amaranth_pairing.cli.commands import explore as command
from amaranth_pairing.compiler import run_model
from amaranth_pairing.cores import get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.explore import build, read_sweep
from amaranth_pairing.flow import find_device, report
from amaranth_pairing.formulas.entries.pairing import pairing_operands
from tests.known import TOY_CURVE, known_cases

SMALL = "--modulus 2^31-1 --dsps 2"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_each_row_builds_a_multiplier_with_its_figures(explore):
    modulus = 2**61 - 1
    assert explore("--modulus 2^61-1 --dsps 24 --target xc7 --mhz 50") == 0
    rows = explore.rows()
    kinds = {row["design"].split()[0] for row in rows}
    assert kinds == {"montgomery", "digit-fold", "word-serial", "solinas", "qpmm", "systolic"}
    for row in rows:
        config = eval(row["build"], {"build": build})
        assert (
            config.decode(config.model(config.encode(3**30), config.encode(5**25))) == 3**30 * 5**25 % modulus
        )
        figures = [int(row[name]) for name in ("cycles", "latency", "dsps")]
        assert figures == [config.interval, config.latency, config.dsp_count] and config.dsp_count <= 24
        assert int(row["area"]) == int(row["luts"]) + 264 * config.dsp_count
        assert float(row["microseconds"]) == pytest.approx(config.interval / 50, rel=1e-3)
        assert (row["cycles_source"], row["area_source"], row["mhz_source"]) == (
            "configured",
            "estimated",
            "assumed",
        )
        assert row["modulus"] == "0x1fffffffffffffff"
        assert (f" {row['design']} " in explore.out) == (row["front"] == "yes")
    assert f"estimated {len(rows)} of {len(rows)}: " in explore.err
    stored = json.loads(Path("sweep/sweep.json").read_text())["rows"]
    assert [(row["design"], str(row["area"])) for row in stored] == [
        (row["design"], row["area"]) for row in rows
    ]


def test_the_best_core_is_compiled_and_computes_a_pairing_in_those_cycles(explore):
    Path("mine.toml").write_text('family = "BN"\nseed = -41')
    assert explore("--curve mine.toml --dsps 2 --compile 1") == 0
    best, *others = explore.rows()
    assert {row["cycles_source"] for row in others} == {"estimated"} and best["cycles_source"] == "compiled"
    core, (p, q, value) = eval(best["build"], {"build": build}), known_cases(TOY_CURVE)[0]
    operands = zip(
        core.info.entry("pairing-trusted").inputs, pairing_operands(get_curve(TOY_CURVE), p, q), strict=True
    )
    run = run_model(core.program, "pairing-trusted", dict(operands))
    assert (tuple(run.outputs.values()), run.cycles) == (value, int(best["cycles"]))
    # The same curve under another spelling is the same sweep; another tower under its name is not.
    assert (explore(f"--curve {TOY_CURVE} --dsps 2 --compile 1"), explore.jobs) == (0, [])
    Path("mine.toml").write_text('family = "BN"\nseed = -41\ni2 = -4')
    assert explore("--curve mine.toml --dsps 2") == 3 and f"another curve named {TOY_CURVE}" in explore.reason


def test_synthesis_replaces_the_estimate(explore):
    assert explore("--modulus 1009 --dsps 0 --target ice40 --synthesise 5") == 0
    [row] = explore.rows()
    used = report(SystolicMultiplier(modulus=1009, word_width=32, bypass=True).create(), target="ice40")
    assert (row["area_source"], int(row["luts"]), int(row["ffs"])) == ("synthesised", used.luts, used.ffs)
    assert (explore("--modulus 1009 --dsps 0 --target ice40 --synthesise 5"), explore.jobs) == (0, [])


def test_an_interrupted_sweep_repeats_no_finished_job(explore, monkeypatch):
    assert explore(SMALL, "-o", "whole") == 0
    every, lines = set(explore.jobs), []

    def interrupting(line):
        lines.append(line)
        if line.startswith("estimated 2 of"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(command, "progress", interrupting)
        assert explore(SMALL) == 130
    finished = {("estimated", line.partition(": ")[2]) for line in lines[-2:]}
    assert explore(SMALL) == 0 and set(explore.jobs) == every - finished != set()
    assert f"estimated earlier: 2 of {len(every)}" in explore.err
    for name in ("sweep.json", "sweep.csv"):
        assert Path("sweep", name).read_bytes() == Path("whole", name).read_bytes()


def test_the_three_files_are_replaced_together_or_not_at_all(explore, monkeypatch):
    assert explore(SMALL) == 0
    before, rename = files(), os.replace

    def failing(source, target):
        if (Path(source).suffix, Path(target).name) == (".partial", "sweep.svg"):
            raise OSError(errno.ENOSPC, "No space left on device")
        rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing)
        assert explore(SMALL, "--mhz", "10") == 2
    assert "sweep.svg' (No space left on device)" in explore.reason and files() == before
    assert (explore(SMALL, "--mhz", "20"), explore.jobs) == (0, [])
    assert {row["mhz"] for row in explore.rows()} == {"20.0"}


def test_a_plot_that_cannot_be_drawn_again_stays_only_beside_its_own_table(explore, monkeypatch):
    assert explore(SMALL) == 0
    before = files()

    def missing(sweep, rows):
        raise ToolError("the plot needs matplotlib")

    monkeypatch.setattr(command, "plot_bytes", missing)
    assert explore(SMALL) == 4 and files() == before
    assert explore(SMALL, "--mhz", "10") == 4 and sorted(os.listdir("sweep")) == ["sweep.csv", "sweep.json"]


def test_a_failed_job_is_repeated_and_a_refused_design_is_not(explore):
    def fault(stage, design):
        if design.startswith("solinas"):
            raise InputError("it is too wide")
        if design == "systolic word_width=64":
            raise ToolError("the disk is full")

    explore.fault = fault
    assert explore(SMALL) == 4 and "systolic word_width=64: the disk is full" in explore.reason
    explore.fault = lambda stage, design: None
    assert (explore(SMALL), explore.jobs) == (0, [("estimated", "systolic word_width=64")])
    assert {(row["note"], row["front"]) for row in explore.rows() if "solinas" in row["design"]} == {
        ("it is too wide", "no")
    }


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ("--modulus 1009 --dsps 2", "modulus 0x7fffffff, not 0x3f1"),
        ("--modulus 2^31-1 --dsps 3", "a limit on dsps of 2, not 3"),
        (f"{SMALL} --target xc7", "target ecp5, not xc7"),
        (f"{SMALL} --device LFE5U-85F", "device none, not LFE5U-85F"),
        (f"--curve {TOY_CURVE} --dsps 2", f"curve none, not {TOY_CURVE}"),
    ],
)
def test_another_sweep_is_not_mixed_in(explore, other, reason):
    explore(SMALL)
    before = files()
    assert (explore(other), reason in explore.reason, files()) == (3, True, before)


@pytest.mark.parametrize("name", ["sweep.json", "sweep.csv", "sweep.svg"])
@pytest.mark.parametrize("after_a_sweep", [False, True])
def test_a_users_file_is_never_replaced(explore, name, after_a_sweep):
    Path("sweep").mkdir()
    if after_a_sweep:
        explore(SMALL)
    with Path("sweep", name).open("a") as file:
        file.write("my notes\n")
    before = files()
    assert (explore(SMALL), name in explore.reason, files()) == (3, True, before)


def test_a_file_that_appears_during_the_sweep_is_kept(explore):
    explore.fault = lambda stage, design: Path("sweep/sweep.json").write_text("another sweep")
    assert explore(SMALL) == 3 and "another program has changed" in explore.reason
    assert Path("sweep/sweep.json").read_text() == "another sweep"


def test_a_sweep_of_another_version_is_shown_but_not_extended(explore):
    explore(SMALL)
    path = Path("sweep/sweep.json")
    path.write_text(path.read_text().replace(read_sweep(path).toolkit, "older"))
    assert explore(SMALL) == 0
    before = files()
    assert (explore(SMALL, "--synthesise", "1"), files()) == (
        3,
        before,
    ) and "another version" in explore.reason


def test_designs_too_big_for_the_device_are_kept_off_the_front(explore):
    assert (
        explore("--modulus 2^2047-19 --device icebreaker --dsps 0") == 3
        and "no design fits" in explore.reason
    )
    [row] = explore.rows()
    assert (row["fits"], row["front"], row["note"], int(row["luts"]) > 5280) == (
        "no",
        "no",
        "too many luts",
        True,
    )
    assert int(row["modulus"], 16) == 2**2047 - 19


@pytest.mark.parametrize(
    ("line", "status", "reason"),
    [
        ("", 2, "give --device, or a budget"),
        ("--dsps -1", 2, "--dsps: must be from 0"),
        ("--dsps 1 --jobs 0", 2, "--jobs must be from 1"),
        ("--dsps 1 --mhz nan", 2, "--mhz must be from"),
        ("--device xc7", 2, "unknown device 'xc7'; the nearest known ones are"),
        ("--device ulx3s --target xc7", 2, "of the family ecp5, not xc7"),
        ("--dsps 1 --curve bn255", 2, "unknown curve"),
        ("--dsps 1 --curve curve448", 2, "give --modulus 0xffff"),
        ("--dsps 1 --curve bn254 --modulus 7", 2, "not allowed with"),
        ("--dsps 1 --modulus 1008", 3, "modulus must be odd"),
        ("--dsps 1 --modulus 1e9", 3, "cannot read the modulus '1e9'"),
        ("--dsps 1 --modulus 7 --compile 1", 2, "--compile is for a curve"),
        ("--dsps 1 --modulus 7 -o file", 2, "cannot write 'file/sweep.json' (Not a directory)"),
    ],
)
def test_bad_options_are_refused(explore, line, status, reason):
    Path("file").write_text("mine")
    assert (explore(line), reason in explore.reason, files()) == (status, True, {Path("file"): b"mine"})


@pytest.mark.parametrize(
    ("name", "dsps"),
    [("lfe5u_85f", 156), ("iCE40UP5K", 8), ("ULX3S", 156), ("arty-a7-100", 240), ("xc7z020", 220)],
)
def test_devices_by_chip_or_by_board(name, dsps):
    assert find_device(name).capacity.dsps == dsps


def test_the_front_has_core_files_and_no_other_file_is_touched(explore):
    line = f"--curve {TOY_CURVE} --dsp-budget 2 --multiplier word-serial --entries g1-add"
    assert explore(line) == 0
    rows = explore.rows()
    assert {row["design"].split()[0] for row in rows} == {
        "wide-word-serial",
        "serial-word-serial",
        "programmable",
    }
    front = {eval(row["build"], {"build": build}).description for row in rows if row["front"] == "yes"}
    paths = list(Path("sweep").glob("*.toml"))
    assert {get_core(path).description for path in paths} == front != set()
    assert {description.entries for description in front} == {("g1-add",)}
    assert Path(explore.out.split()[-1]) in paths

    paths[0].write_text("# my notes")
    before = files()
    assert (explore(line, "--mhz", "9"), paths[0].name in explore.reason, files()) == (3, True, before)
    assert explore(line, "--entries", "groups") == 3 and "is a sweep with entries" in explore.reason
