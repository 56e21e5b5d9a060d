"""The benchmarks' records, the pages that show them, and the check of cycle counts that CI runs."""

import json
import re
from pathlib import Path

import blst_table
import measure_builds
import measure_estimates
import measure_operations
import measure_performance as measure
import pages
import performance_page
import pytest
import records
from amaranth.hdl import Fragment

from amaranth_pairing import InputError, ToolError, UsageError, flow
from amaranth_pairing.cores import CORE_NAMES, get_core
from amaranth_pairing.explore import fit
from tests.known import TOY_CURVE

ROOT = Path(__file__).parents[1]
TIMES = "\N{MULTIPLICATION SIGN}"


@pytest.fixture
def recorded():
    return records.read_records()


@pytest.fixture
def data(recorded):
    return recorded.performance


def test_the_record_has_every_preset(data):
    assert [(row["core"], row["curve"], row["target"]) for row in data["rows"]] == [
        d[:3] for d in measure.DESIGNS
    ]
    assert [row["board"] for row in data["verifiers"]] == [d.device for d in measure.VERIFIERS]
    assert {row["core"] for row in data["rows"]} == set(CORE_NAMES)


def test_the_record_has_every_listed_build_at_its_clock(recorded):
    assert measure_builds.listed_builds(recorded.builds) == recorded.builds


@pytest.mark.parametrize("path", [pages.PAGE, pages.README], ids=lambda path: path.name)
def test_the_pages_show_the_records(recorded, path):
    assert pages.page_texts(recorded)[path] == path.read_text("utf-8"), "run ./do benchmark --pages"


def test_only_the_marked_part_of_the_readme_is_written():
    marked = f"before\n{pages.START}%s\n{pages.END}after\n"
    assert pages.with_table(marked % "old", "new") == marked % "new"
    for readme in (pages.START, pages.END, pages.END + pages.START):
        with pytest.raises(InputError, match="lacks the lines"):
            pages.with_table(readme, "new")


def test_the_derived_figures(recorded, data):
    [row] = (row for row in data["rows"] if (row["core"], row["curve"]) == ("throughput", "bls12-381"))
    row |= {"lanes": 4, "cycles": 80_000, "validated": 100_000, "floor": 64_000}
    row |= {"luts": 40_000, "ffs": 160_000, "dsps": 800, "brams": 60}
    text = performance_page.render(recorded)
    assert "| 4 | 20,000 | 25,000 | 16,000 | 25% |" in text
    assert (
        "| 20,000 (68%) | 800 | 40,000 LUTs | 60 | not routed |  |\n"
        "| *Sakamoto* | UltraScale+ | 29,574 | 790 | 32,582 slices | 57 | 458 | 0.0646 ms |"
    ) in text
    assert "| bls12-381 | 381 | 6 | slices | 114,300 | 7 | 90,055 |" in text
    row |= {"fmax_mhz": 80.0, "device": "part", "board": "ulx3s"}
    assert "| bls12-381 | part | 80.0 | 0.250 ms |" in performance_page.render(recorded)


def test_each_board_is_held_against_blst_with_its_fastest_design(data):
    def rows(*designs):
        row = data["rows"][0] | {"curve": "bls12-381", "lanes": 1, "fmax_mhz": 100.0}
        return [row | {"board": board, "cycles": cycles, "cores": cores} for board, cycles, cores in designs]

    data["rows"] = rows(("ulx3s", 150_000, None), ("nexys_video", 80_000, 2), ("ulx3s", 100_000, None))
    data["verifiers"] = rows(("ulx3s", 2_400_000, None), ("nexys_video", 404_000, 2))
    data["software"] = {"bls12-381": {"rate": 1250}, "bls": {"rate": 500}}
    lines = [line.strip("| ").split(" | ") for line in blst_table.blst_table(data).splitlines()[2:]]
    assert [(line[0], *line[3:]) for line in lines] == [
        ("Nexys Video, 2 cores", "0.400 ms", f"2.0{TIMES} faster", "2.02 ms", "about the same"),
        ("*blst, in software*", "*0.800 ms*", "", "*2.00 ms*"),
        ("ULX3S", "1.00 ms", f"1.2{TIMES} slower", "24.0 ms", f"12{TIMES} slower"),
    ]


def test_named_builds_are_merged_into_the_record(recorded, tmp_path, monkeypatch):
    def build(top, path, *, seed, progress):
        Fragment.get(top, None)  # or Amaranth warns that it was never used
        if top.board.name == "icebreaker":
            raise ToolError("it misses its clock")
        assert (top.board.name, top.mhz, seed) == ("ulx3s", 60, 1)
        return flow.Bitstream(path, flow.Resources(4, 3, 2, 1), 71.25, {"yosys": "1"}, {}, ())

    def run(*names):
        monkeypatch.setattr("sys.argv", ["measure", *names])
        return measure_builds.main()

    for module in (records, measure_builds):
        monkeypatch.setattr(module, "BUILDS", tmp_path / "builds.json")
    records.write_record(records.BUILDS, recorded.builds)
    monkeypatch.setattr(pages, "replace_paths", (written := {}).update)
    monkeypatch.setattr(measure_builds, "build_bitstream", build)
    for names, reason in [(["pairing"], "give a board"), (["multiplier", "kc705"], "no listed build")]:
        with pytest.raises(UsageError, match=reason):
            run(*names)
    assert run("lightweight", "icebreaker", "multiplier", "ulx3s") == ToolError.exit_status
    changed = [build["example"] for build in records.read_records().builds if build not in recorded.builds]
    assert changed == ["multiplier"]
    assert b"| `multiplier` | `ulx3s` | 60 | 71.2 | 2 | 4 | 3 | 1 |" in written[pages.PAGE]


@pytest.mark.slow
@pytest.mark.parametrize(
    "design", [d for d in measure.DESIGNS + measure.VERIFIERS if d.options], ids=lambda design: design.device
)
def test_a_boards_design_is_the_one_that_fits_best(design):
    best = fit(design.device, entries=design.options["entries"], cores=design.cores)
    assert best.machine == get_core(*design[:3], **design.options).machine


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "count", "designs"),
    [
        ("groups", measure_operations.measure_groups, measure_operations.GROUP_CORES),
        ("verifications", measure_operations.measure_verifications, measure_operations.VERIFYING_CORES),
        ("programmable", measure_operations.measure_units, measure_operations.UNITS),
    ],
    ids=["groups", "verifications", "programmable"],
)
def test_the_operations_take_the_recorded_cycles(recorded, part, count, designs):
    assert [count(*design) for design in designs] == recorded.operations[part]


@pytest.mark.slow
def test_the_manual_has_the_errors_of_the_estimates():
    errors = measure_estimates.error_sizes(measure_estimates.read_samples())

    def cells(sizes):
        return f"| {len(sizes)} | {sum(sizes) / len(sizes):.0%} | {max(sizes):.0%} "

    figures = ("cycles", "luts", "dsps", "brams")
    computed = [cells(errors[name, "fit"]) + cells(errors[name, "check"]) for name in figures]
    page = (ROOT / "docs/explore.md").read_text("utf-8")
    assert re.findall(r"(?:\| \d+ \| \d+% \| \d+% ){2}", page) == computed


def test_one_more_cycle_fails_the_check(tmp_path, monkeypatch, capsys):
    cycles = get_core(curve=TOY_CURVE).info.entry("pairing").cycles
    monkeypatch.setattr(records, "PERFORMANCE", tmp_path / "record.json")
    monkeypatch.setattr("sys.argv", ["measure", "--check"])
    for entries, reason in [
        ({"pairing": cycles}, None),
        ({"pairing": cycles - 1}, "up from"),
        ({"f": 1}, "f is gone"),
    ]:
        row = {"core": "balanced", "curve": TOY_CURVE, "target": "ecp5", "lanes": 1, "entries": entries}
        records.PERFORMANCE.write_text(json.dumps({"rows": [], "verifiers": [row]}))
        assert measure.main() == bool(reason)
        assert (reason or "No entry point") in capsys.readouterr().out
