"""The choice of a core for a part."""

import dataclasses
import re

import pytest

from amaranth_pairing import ToolkitError, UsageError
from amaranth_pairing.cores import get_core
from amaranth_pairing.explore import fit, fitting
from amaranth_pairing.explore.area import compiled_size, resources_of
from amaranth_pairing.flow import FitError, find_device
from tests.known import TOY_CURVE


def part(**capacity):
    device = find_device("LFE5U-25F")
    return dataclasses.replace(device, capacity=dataclasses.replace(device.capacity, **capacity))


def cycles(core):
    return core.info.entry("pairing-trusted").cycles / core.info.lanes


@pytest.mark.slow
def test_a_smaller_part_gets_a_slower_core_that_it_holds():
    cores = [fit(part(dsps=dsps), curve=TOY_CURVE, entries="pairing") for dsps in (28, 2, 0)]
    assert [core.machine.datapath for core in cores[:2]] == ["fused", "wide"]
    assert [core.dsp_count <= most for core, most in zip(cores, (28, 2, 0), strict=True)] == [True] * 3
    assert cycles(cores[0]) < cycles(cores[1]) < cycles(cores[2])


@pytest.mark.slow
def test_the_usual_entry_points_go_before_speed_does(monkeypatch):
    roomy = fit(part(dsps=2), curve=TOY_CURVE)
    tight = part(dsps=2, brams=resources_of(roomy, compiled_size(roomy)).brams)  # none is left for the link
    chosen = fit(tight, curve=TOY_CURVE)
    assert {"pairing", "g2-multiply", "product-finish"} < set(roomy.built_in)
    assert (chosen.machine, chosen.built_in) == (roomy.machine, ("pairing", "pairing-trusted"))

    monkeypatch.setattr(fitting.Request, "_search", lambda self: pytest.fail("it searched again"))
    assert fit(tight, curve=TOY_CURVE) == chosen


def test_constraints_and_arrays_narrow_the_choice():
    core = fit("orangecrab", curve=TOY_CURVE, entries="g1-add", multiplier="word-serial", dsp_budget=1)
    assert (core.description.multiplier, core.dsp_count) == ("word-serial", 1)
    assert 0 < 7 * fit("orangecrab", curve=TOY_CURVE, entries="g1-add", cores=7).dsp_count <= 28


def test_a_core_too_large_to_route_is_chosen_only_on_request_or_for_another_tool(monkeypatch):
    monkeypatch.setattr(fitting, "_ROUTABLE_DSPS", 1)
    monkeypatch.setattr(fitting.Request, "choose", fitting.Request._search)  # past the cache

    def dsps(board, **options):
        return fit(board, curve=TOY_CURVE, entries="g1-add", **options).dsp_count

    assert dsps("nexys_video") <= 1 < min(dsps("nexys_video", dsp_budget=99), dsps("kc705"))


def test_too_small_a_part_is_said_to_be():
    with pytest.raises(FitError, match=f"no core for {TOY_CURVE} with pairing fits the LFE5U-25F"):
        fit(part(luts=1000, dsps=1), curve=TOY_CURVE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "curve", "target", "synthesised"),
    [
        ("balanced", "bls12-381", "ecp5", 89),
        ("lightweight", "bls12-381", "ice40", 28),
        ("programmable", "bn254b", "xc7", 56),
        ("few-dsp", "bn258", "xc7", 45),
        ("throughput", "bn254n", "xcup", 185),
    ],
)
def test_block_rams_are_counted_much_as_synthesis_has_them(name, curve, target, synthesised):
    core = get_core(name, curve, target)
    assert synthesised <= resources_of(core, compiled_size(core)).brams <= 1.15 * synthesised


@pytest.mark.slow
@pytest.mark.parametrize(("board", "most"), [("arty_a7_35", 155_000), ("orangecrab", 680_000)])
def test_the_small_boards_get_dsp_cores(board, most):
    assert cycles(fit(board, entries=["pairing"])) <= most


@pytest.mark.slow
def test_the_icebreaker_gets_all_its_dsp_blocks():
    core = fit("icebreaker", entries="pairing")
    assert core.dsp_count == 8 and cycles(core) <= 3_400_000


@pytest.mark.slow
def test_luts_and_flip_flops_must_fit_an_ice40_together():
    """With whole operands they fit apart, but not in the cells that they share."""
    device = find_device("icebreaker")
    request = fitting.Request(device=device, curve=None)
    core = get_core("lightweight", target="ice40", multiplier="word-serial", dsp_budget=1, entries="pairing")
    used = resources_of(core, compiled_size(core))
    device.check_fit(used)
    assert not request._fits(core, compiled_size(core))


@pytest.mark.parametrize("multiplier", ["solinas", "polynomial"])
def test_a_multiplier_that_does_not_suit_the_curve_is_refused_as_without_a_part(multiplier):
    with pytest.raises(ToolkitError) as without:
        get_core("balanced", "bls12-381", multiplier=multiplier)
    with pytest.raises(type(without.value), match=re.escape(str(without.value))):
        fit("ulx3s", multiplier=multiplier)


def test_some_work_must_be_named():
    with pytest.raises(UsageError, match="at least one entry point"):
        fit("ulx3s", entries=[])
