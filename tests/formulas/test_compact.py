"""The forms that the formulas take for the serial datapath: their values, size and cycles."""

import pytest

from amaranth_pairing.compiler import run_model
from amaranth_pairing.compiler.link import compile_program
from amaranth_pairing.cores import SerialCore, get_core
from amaranth_pairing.curves import CURVE_NAMES, get_curve
from amaranth_pairing.formulas import pairing
from amaranth_pairing.formulas.language.field import IntegerField
from tests.known import SMALL_CURVES, SMALL_PARAMETERS, TOY_BLS24, TOY_CURVE, TOY_GMT8, known_cases


def compiled(name, word_width):
    curve = get_curve(name)
    return SerialCore(curve=curve, entries=["pairing"], word_width=word_width).program


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def quick_and_slow(quick):
    return [name if name in quick else slow(name) for name in (*CURVE_NAMES, *SMALL_PARAMETERS)]


@pytest.mark.parametrize("name", quick_and_slow([*SMALL_CURVES, TOY_BLS24, "bls24:0xa", "bn254", "gmt8-544"]))
def test_known_values(name, monkeypatch):
    monkeypatch.setattr(IntegerField, "compact", True)
    monkeypatch.setattr(IntegerField, "cheap_additions", True)
    p, q, value = known_cases(name)[1]
    assert pairing(get_curve(name), p, q) == value


@pytest.mark.parametrize("cheap_additions", [False, True])
@pytest.mark.parametrize("name", quick_and_slow([*SMALL_CURVES, TOY_BLS24]))
def test_known_values_in_the_shortest_form(name, cheap_additions, monkeypatch):
    for trait, value in {"compact": True, "cramped": True, "cheap_additions": cheap_additions}.items():
        monkeypatch.setattr(IntegerField, trait, value)
    p, q, value = known_cases(name)[1]
    assert pairing(get_curve(name), p, q) == value


@pytest.mark.parametrize(
    ("entries", "target", "is_cramped"),
    [("pairing", "ice40", False), ("bls", "ice40", True), ("bls", "ecp5", False)],
)
def test_the_shortest_form_is_only_for_what_would_not_fit(entries, target, is_cramped):
    core = get_core("lightweight", "bls12-381", target, multiplier="word-serial", entries=entries)
    expected = compile_program(core.entry_points, core.machine, cramped=is_cramped)
    assert core.program.words == expected.words
    if target == "ice40":  # five banks of 34 bits leave the adder its block RAMs
        assert len(expected.words) <= 5 * 512 and expected.registers_used <= 256


@pytest.mark.parametrize("name", quick_and_slow([TOY_CURVE, TOY_GMT8]))
def test_the_microcode_on_the_model(name):
    program, (p, q, value) = compiled(name, 32), known_cases(name)[1]
    run = run_model(program, "pairing", dict(zip(program.entries[0].inputs, (*p, 0, *q, 0), strict=True)))
    assert tuple(run.outputs.values()) == value


@pytest.mark.parametrize(
    ("name", "word_width", "instructions", "registers", "cycles"),
    [
        ("bn254", 32, 2650, 256, 4_000_000),
        ("bls12-381", 32, 2600, 256, 5_550_000),
        slow("bls12-381", 64, 2600, 256, 5_350_000),
        slow("bls12-461", 64, 2600, 256, 7_250_000),
        slow("gmt8-544", 64, 2600, 256, 6_750_000),
        slow("bls24-318", 64, 6400, 1024, 9_300_000),
        slow("bls24-559", 64, 6400, 1024, 26_750_000),
    ],
)
def test_budgets(name, word_width, instructions, registers, cycles):
    program = compiled(name, word_width)
    assert len(program.words) <= instructions
    assert program.registers_used <= registers
    assert program.entries[1].routine.cycles <= cycles
