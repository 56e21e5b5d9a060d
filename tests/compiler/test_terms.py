"""Sums of several terms in one instruction, and loops whose passes overlap."""

import random

import pytest

from amaranth_pairing import InputError
from amaranth_pairing.compiler import run_model
from amaranth_pairing.compiler.machines.wide.packing import Packer, SumLimits
from amaranth_pairing.compiler.units import Gain
from amaranth_pairing.cores import build_core, compose, get_core
from amaranth_pairing.formulas import entry_point, repeat
from tests.cores.lock_step import run_on_rtl
from tests.known import TOY_CURVE

P = 2**31 - 1


@pytest.mark.parametrize(
    "limits",
    [
        SumLimits(4, 1, Gain(7, 5), None),
        SumLimits(6, 3, Gain(25, 25), None),
        SumLimits(8, 1, Gain(3, 3), None),
    ],
)
def test_any_sum_is_cut_into_instructions_that_fit(limits):
    def emit(terms):
        factors = [factor for factor, _ in terms]
        assert len(factors) + (max(factors) < 0) <= limits.terms
        assert sum(f for f in factors if f > 0) <= limits.gain.positive
        assert sum(f for f in factors if f < 0) >= -limits.gain.negative
        assert all(abs(f).bit_count() == 1 and abs(f) <= 1 << limits.max_shift for f in factors)
        return sum(factor * value for factor, value in terms)

    rng = random.Random(0)
    for largest in (1, 2, 9, 64) * 15:
        addends = [
            (rng.choice([1, -1]) * rng.randint(1, largest), rng.getrandbits(40))
            for _ in range(rng.randint(1, 9))
        ]
        assert Packer(limits, emit, float).sum(addends) == sum(factor * value for factor, value in addends)


@entry_point
def f(a, b, c, d):
    return (a + b) * (c - 2 * d) - a + 2 * b - c


def test_a_product_of_sums_and_a_sum_of_four_are_an_instruction_each():
    core = build_core(f, P, core="balanced", terms=4)
    lines = core.program.listing().splitlines()
    assert sum("mul " in line and " + r" in line and " - 2*r" in line for line in lines) == 1
    assert sum("add " in line and line.count(" - r") == 2 for line in lines) == 1
    cases = [(P - 1, P - 1, 0, P - 1), (3, 5, 7, 11)]
    assert run_on_rtl(core, cases) == [
        ([((a + b) * (c - 2 * d) - a + 2 * b - c) % P], 0) for a, b, c, d in cases
    ]


def step(state, k):
    """Twelve chains, of which some take what another has left."""
    return tuple(x * (state[n - 1] + k if n % 4 == 0 else x) + n * k for n, x in enumerate(state))


def loops(*counts):
    def run(x, k):
        state = tuple(x + n for n in range(12))
        for count in counts:
            state = repeat(count, step, state, k)
        return sum(state[1:], state[0])

    expected = tuple(range(5, 17))
    for _ in range(sum(counts)):
        expected = tuple(x % P for x in step(expected, 77))
    return entry_point(run), sum(expected) % P


@pytest.mark.parametrize(("interval", "multipliers"), [(3, 1), (4, 1), (7, 1), (13, 2)])
def test_overlapped_passes_on_the_rtl(interval, multipliers):
    entry, right = loops(1, 2, 9)
    shape = {"terms": 4, "min_interval": interval, "multipliers": multipliers}
    core = compose("wide", multiplier="digit-fold", modulus=P, entry_points=[entry], **shape)
    routines = {routine.name: routine for routine in core.program.routines}
    assert set(routines) == {"step.start", "step", "step.end"}
    assert routines["step"].cycles < routines["step.start"].cycles + routines["step.end"].cycles - 10
    assert run_on_rtl(core, [(5, 77)], "run") == [([right], 0)]


def test_a_pass_waits_for_the_product_of_the_pass_before():
    def turn(s):
        return s[0] * s[0], s[1] + s[0] * s[0] * s[0]

    f = entry_point(lambda x, y: repeat(40, turn, (x, y))[1], name="f")
    core = compose("wide", multiplier="digit-fold", modulus=P, entry_points=[f], terms=4)
    assert "turn.start" in " ".join(routine.name for routine in core.program.routines)
    right = (5 + sum(pow(3, 3 << n, P) for n in range(40))) % P
    assert run_on_rtl(core, [(3, 5)], "f") == [([right], 0)]


def test_a_pass_takes_its_products_alone_and_a_long_loop_several_calls():
    entry, right = loops(4200)
    core = compose("wide", multiplier="digit-fold", modulus=P, entry_points=[entry], terms=4, min_interval=8)
    assert {r.name: r.cycles for r in core.program.routines}["step"] == 12 * 8
    assert core.program.listing().count("call step,") == 3
    assert run_model(core.program, "run", {"x": 5, "k": 77}).outputs == {"result": right}


@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({}, 6),
        ({"min_interval": 4}, 4),
        ({"min_interval": 10}, 2),
        ({"adders": 2}, 2),
        ({"distributed_ram": True}, 2),
        ({"multiplier": "systolic"}, 2),
    ],
)
def test_balanced_takes_the_terms_that_keep_its_multiplier_busy(options, terms):
    assert get_core("balanced", TOY_CURVE, **options).machine.adder.terms == terms


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": 3}, 'terms must be 2, 4, 6, 8 or "auto", not 3'),
        ({"terms": 8.0}, 'terms must be 2, 4, 6, 8 or "auto", not 8.0'),
        ({"terms": 4, "adders": 2}, "an adder of 4 terms must be the only one"),
        ({"terms": 4, "plain_values": True}, "no plain_values"),
        ({"terms": 6, "adder": "compact", "units": ["logic"]}, "only the pipelined adder can take 6 terms"),
        ({"terms": 4, "a_shift_bits": 0}, "a_shift_bits, with more than two terms, must be"),
    ],
)
def test_what_cannot_have_more_terms_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        compose("wide", curve=TOY_CURVE, **options)


def test_a_composite_modulus_gets_no_inverter():
    units = [len(build_core(f, modulus, core="balanced").machine.all_units) for modulus in (1009, 1011)]
    assert units == [3, 2]


def test_a_budget_that_only_two_terms_fit_gets_two():
    core = get_core("balanced", "bls12-377", multiplier="montgomery", dsp_budget=44)
    assert (core.machine.adder.terms, core.dsp_count) == (2, 44)


@pytest.mark.parametrize(
    "step",
    [
        lambda s: (s[1], s[0] + s[1]),
        lambda s: (s[1], s[0] * s[1]),
        lambda s: (s[0] + s[1] * s[1], s[1] + 1),
    ],
)
def test_a_long_loop_of_a_few_operations_is_no_slower_for_more_terms(step):
    f = entry_point(lambda x, y: repeat(601, step, (x, y))[0], name="f")
    more, two = (build_core(f, P, core="balanced", terms=terms) for terms in ("auto", 2))
    assert more.info.entry("f").cycles < 1.01 * two.info.entry("f").cycles
    state = 3, 5
    for _ in range(601):
        state = tuple(value % P for value in step(state))
    assert run_model(more.program, "f", {"x": 3, "y": 5}).outputs == {"result": state[0]}
