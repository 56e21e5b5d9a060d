"""The benchmark's page and its check of cycle counts. CI runs that check on every design."""

import json
import re
from pathlib import Path

import measure_performance as measure
import performance_page as page
import pytest

from amaranth_pairing.cores import CORE_NAMES, get_core
from amaranth_pairing.explore import fit
from tests.known import TOY_CURVE

ROOT = Path(__file__).parents[1]


@pytest.fixture
def data():
    return json.loads((ROOT / "benchmarks/performance.json").read_text())


def test_the_page_shows_the_record_of_every_preset(data):
    assert [(row["core"], row["curve"], row["target"]) for row in data["rows"]] == [
        d[:3] for d in measure.DESIGNS
    ]
    assert [row["board"] for row in data["verifiers"]] == [d.device for d in measure.VERIFIERS]
    assert {row["core"] for row in data["rows"]} == set(CORE_NAMES)
    assert page.render(data) == (ROOT / "docs/performance.md").read_text("utf-8")


def test_the_readme_repeats_the_record(data):
    recorded = {
        (row["core"], round(row["cycles"] / row["lanes"]), row["dsps"], row["luts"]) for row in data["rows"]
    }
    rows = re.findall(
        r"^\| \[?`([\w-]+)`.*?\|.*?\| ([\d,]+) \|.*?\| (\d+), ([\d,]+) \|",
        (ROOT / "README.md").read_text(),
        re.M,
    )
    assert len(rows) >= 8
    assert {(core, *(int(text.replace(",", "")) for text in numbers)) for core, *numbers in rows} <= recorded


def test_the_other_pairings_repeat_the_record(data):
    [entries] = (row["entries"] for row in data["rows"] if row["core"] == "programmable")
    figures = (ROOT / "docs/programmable.md").read_text("utf-8").partition("## Figures")[2]
    rows = re.findall(r"^\| `([\w-]+)` \| ([\d,]+) \|", figures, re.M)
    assert len(rows) == 7
    assert rows == [(name, f"{entries[f'{name}-trusted']:,}") for name, _ in rows]


def test_the_derived_figures(data):
    row = {"core": "throughput", "curve": "bls12-381", "target": "xcup", "lanes": 4, "tools": {}}
    row |= {"options": None, "cores": None, "board": None}
    row |= {"cycles": 80_000, "validated": 100_000, "floor": 64_000, "logic_ns": None, "fmax_mhz": None}
    row |= {"luts": 40_000, "ffs": 160_000, "dsps": 800, "brams": 60}
    text = page.render({**data, "rows": [row]})
    assert "| 4 | 20,000 | 25,000 | 16,000 | 25% | Sakamoto: 29,574 | 0.68 |" in text
    assert "| not routed |  | 458 MHz on the xcvu9p | 65 µs |" in text
    routed = page.render({**data, "rows": [row | {"fmax_mhz": 80.0, "device": "part"}]})
    assert "| 80.0 MHz on the part | 250 µs | 458 MHz on the xcvu9p | 65 µs |" in routed
    assert "| bls12-381 | 381 | 6, by slices | 114,300 | 7 | 90,055 |" in text


def test_each_board_is_held_against_blst_with_its_fastest_design(data):
    row = data["rows"][0] | {"curve": "bls12-381", "lanes": 1, "fmax_mhz": 100.0, "options": None}
    designs = (("a", 150_000, None), ("b", 80_000, 2), ("a", 100_000, None))
    rows = [row | {"board": board, "cycles": cycles, "cores": cores} for board, cycles, cores in designs]
    lines = list(page.board_rows(rows, {"library": "blst", "rate": 1250}))
    assert [(board, *figures) for board, _, *figures in lines] == [
        ("`b`", "400 µs", 2500, "0.50"),
        ("`a`", "1,000 µs", 1000, "1.25"),
    ]


def test_verifications_a_second(data):
    row = data["verifiers"][0] | {"cycles": 100_000, "lanes": 1, "cores": 2, "fmax_mhz": 80.0}
    assert page.verifier_cells(row, {"library": "blst", "rate": 800})[-3:] == ["625 µs", 1600, "0.50"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "design", [d for d in measure.DESIGNS + measure.VERIFIERS if d.options], ids=lambda design: design.device
)
def test_a_boards_design_is_the_one_that_fits_best(design):
    best = fit(design.device, entries=design.options["entries"], cores=design.cores)
    assert best.machine == get_core(*design[:3], **design.options).machine


def test_one_more_cycle_fails_the_check(tmp_path, monkeypatch, capsys):
    cycles = get_core(curve=TOY_CURVE).info.entry("pairing").cycles
    monkeypatch.setattr(measure, "DATA", tmp_path / "record.json")
    monkeypatch.setattr("sys.argv", ["measure", "--check"])
    for entries, reason in [
        ({"pairing": cycles}, None),
        ({"pairing": cycles - 1}, "up from"),
        ({"f": 1}, "f is gone"),
    ]:
        row = {"core": "balanced", "curve": TOY_CURVE, "target": "ecp5", "lanes": 1, "entries": entries}
        measure.DATA.write_text(json.dumps({"rows": [], "verifiers": [row]}))
        assert measure.main() == bool(reason)
        assert (reason or "No entry point") in capsys.readouterr().out
