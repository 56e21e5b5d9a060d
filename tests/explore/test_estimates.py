"""Estimates against what the compiler and Yosys gave, and designs by name."""

import runpy
from pathlib import Path

import pytest

from amaranth_pairing import UsageError
from amaranth_pairing.curves import get_curve
from amaranth_pairing.explore import build
from amaranth_pairing.explore.candidates import candidates
from amaranth_pairing.explore.jobs import Subject, estimate
from tests.known import TOY_CURVE

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/measure_estimates.py"))
# The worst errors that the manual states.
BOUNDS = {"cycles": 0.085, "luts": 0.365, "dsps": 0.315, "brams": 0.375}
# One for each kind of machine.
QUICK = {"wide-montgomery min_interval=3 bn254n", "programmable multipliers=1 adders=2 dsp_budget=4 bn:-0x29",
    "fused inverters=1 bn:-0x29", "serial word_width=64 bn254n", "wide-polynomial dsp_budget=4 bn258",
    "serial word_width=32 bn254"}  # fmt: skip


def samples():
    for sample in SCRIPT["read_samples"]():
        name = f"{sample['design']} {sample['curve'] or sample['modulus']}"
        quick = name in QUICK or (sample["modulus"] and sample["use"] == "check" and "qpmm" not in name)
        yield pytest.param(sample, id=f"{name} {sample['target']}", marks=() if quick else pytest.mark.slow)


@pytest.mark.parametrize("sample", list(samples()))
def test_an_estimate_is_within_the_stated_error(sample):
    errors = SCRIPT["errors_of"](sample)
    assert errors and {name: error for name, error in errors.items() if abs(error) > BOUNDS[name]} == {}


def test_the_fused_estimate_is_for_one_lane():
    curve = get_curve(TOY_CURVE)
    core = build("fused", curve=curve, target="xcup")
    estimated, compiled = estimate(core, Subject(curve, curve.p, "xcup")), core.info.entry("pairing-trusted")
    assert (estimated.lanes, estimated.preset) == (core.info.lanes, "throughput")
    assert estimated.cycles * estimated.lanes == pytest.approx(compiled.cycles, rel=BOUNDS["cycles"])
    assert estimated.floor * estimated.lanes == pytest.approx(compiled.floor, rel=0.01)


@pytest.mark.slow
def test_the_presets_datapaths_are_among_the_candidates():
    curve = get_curve("bn258")
    subject = Subject(curve, curve.p, "xc7")
    found = {estimate(subject.build(design), subject).preset for design in candidates(subject, 500)}
    assert found == {
        None,
        "balanced",
        "throughput",
        "lightweight",
        "programmable",
        "few-dsp",
        "few-dsp-serial",
    }


def test_every_kind_of_core_is_a_candidate_where_it_suits():
    def kinds(name, budget):
        curve = get_curve(name)
        return {design.split()[0] for design in candidates(Subject(curve, curve.p, "ecp5"), budget)}

    assert kinds("bn:-15", 30) == {
        "wide-montgomery", "wide-word-serial", "wide-polynomial", "programmable", "fused", "serial",
        "wide-qpmm", "wide-systolic", "wide-solinas", "fused-montgomery", "serial-montgomery",
        "serial-word-serial", "serial-qpmm", "serial-solinas", "fused-solinas",
        "wide-digit-fold", "fused-digit-fold", "serial-digit-fold",
    }  # fmt: skip
    assert kinds("bls12-381", 0) == {"serial", "wide-systolic"}


@pytest.mark.parametrize(
    ("design", "subject", "reason"),
    [
        ("qpmm", {"curve": TOY_CURVE}, "unknown design 'qpmm'; those for a curve are wide-montgomery"),
        ("solinas dsps=3", {"modulus": 127}, "the design solinas takes dsp_budget=N"),
        ("solinas dsp_budget=x", {"modulus": 127}, "cannot use 'dsp_budget=x'"),
        ("qpmm", {}, "either a curve or a modulus"),
    ],
)
def test_an_unknown_design_is_refused(design, subject, reason):
    with pytest.raises(UsageError, match=reason):
        build(design, **subject)
