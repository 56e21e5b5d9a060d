"""The fused machine's compiler, on its instruction-level model."""

import dataclasses
import itertools

import pytest

from amaranth_pairing import InputError
from amaranth_pairing.arithmetic import get_target
from amaranth_pairing.compiler import run_model
from amaranth_pairing.compiler.machines.fused.isa import (
    ARRIVAL_TERM,
    FACTOR_TERMS,
    Action,
    Bundle,
    Mode,
    Term,
)
from amaranth_pairing.compiler.sums import digits
from amaranth_pairing.cores import FusedCore
from amaranth_pairing.formulas import EntryPoint, Outcome, repeat
from tests.compiler.programs import P, entry, on_model, random_operands, random_program

# One partition, with moduli that are tiny, that fill the host's words and that the QPMM does not scale;
# then two and four partitions.
MODULI = [7, 2**64 - 59, P, 2**127 - 1, 2**255 - 19]


def fused(*entries, modulus=P, **options):
    return FusedCore(
        name="test", modulus=modulus, tile=get_target("xcup").tile, entry_points=entries, **options
    )


def with_bundles(program, change):
    encoding = program.machine.encoding
    return dataclasses.replace(program, words=tuple(encoding.encode(change(b)) for b in program.code))


@pytest.mark.parametrize("modulus", MODULI, ids=int.bit_length)
@pytest.mark.parametrize("seed", range(12))
def test_random_programs_equal_python_integers(modulus, seed):
    program, reference = random_program(f"fused{modulus}/{seed}", modulus)
    core = fused(program, modulus=modulus, pe_latency=1 + seed % 4)
    for operands in random_operands(seed, modulus):
        assert on_model(core, operands) == (reference(operands), 0)


def test_every_small_factor():
    factors = range(-70, 71)
    assert all(sum(digits(n, 3)) == n and {abs(d) for d in digits(n, 3)} <= {1, 2, 4, 8} for n in factors)
    core = fused(entry(lambda x, y: [(x * n + y) * (y * n) for n in factors], 2, len(factors)))
    assert on_model(core, [P - 2, 5])[0] == [(5 - 2 * n) * 5 * n % P for n in factors]


@pytest.mark.parametrize("modulus", MODULI, ids=int.bit_length)
@pytest.mark.parametrize("sign", [1, -1])
def test_sums_of_any_gain_stay_in_range_without_a_product(modulus, sign):
    def step(xs):
        return tuple(sum((x * (sign * 8) for x in xs[1:]), xs[0] * 63 + n) for n in range(len(xs)))

    core = fused(entry(lambda *xs: repeat(20, step, xs), 7, 7), modulus=modulus)
    assert all(routine.products == 0 for routine in core.program.routines)
    expected = operands = [modulus - n for n in range(1, 8)]
    for _ in range(20):
        expected = [value % modulus for value in step(expected)]
    assert on_model(core, operands)[0] == expected


def test_a_complex_product_goes_through_the_pre_adder_and_straight_into_its_sums():
    def times(x, y):
        low, high = x[0] * y[0], x[1] * y[1]
        return low - high, (x[0] + x[1]) * (y[0] + y[1]) - low - high

    core = fused(entry(lambda *v: repeat(1, times, v[:2], v[2:]), 4, 2))
    assert on_model(core, [3, 5, 7, 11])[0] == [P - 34, 68]
    body = core.program.code[: core.program.entries[0].routine.address]
    assert sum(all(b.terms[n].factor for pair in FACTOR_TERMS for n in pair) for b in body) == 1
    assert any(bundle.terms[ARRIVAL_TERM].factor for bundle in body)


def test_a_long_sum_stays_in_an_accumulator():
    core = fused(entry(lambda *xs: [sum((x * x for x in xs[1:]), xs[0])], 12, 1))
    assert on_model(core, range(1, 13))[0] == [650]
    assert any(Mode.ACCUMULATE in bundle.modes for bundle in core.program.code)


@pytest.mark.parametrize("inverters", [1, 5])
def test_inversions_take_turns_and_no_product(inverters):
    core = fused(
        entry(lambda x, y: [x.inverse(), y.inverse(), (x.inverse() + y).inverse()], 2, 3), inverters=inverters
    )
    assert core.program.entries[0].routine.products == 5  # the conversions
    assert on_model(core, [3, 0])[0] == [pow(3, -1, P), 0, 3]


def test_operands_that_are_out_of_range_raise_their_faults():
    def body(words):
        x, y = words.values()
        return Outcome([x.element() + 1], [~x.in_range(), y.is_zero(), (x.element() - 9).is_zero()])

    core = fused(EntryPoint("f", ("x", "y"), ("z",), ("range", "zero", "nine"), body))
    cases = {(P - 1, 1): ([0], 0), (8, 2**64 - 1): ([9], 0), (P, 1): ([0], 1), (2**64 - 1, 0): ([0], 3)}
    for operands, expected in (cases | {(9, P): ([0], 4)}).items():
        assert on_model(core, operands) == expected


@pytest.mark.parametrize("modulus", [7, 2**32 - 5, 2**127 - 1], ids=int.bit_length)
def test_words_flags_and_inverses_cross_calls(modulus):
    def step(state, word):
        a, b, flag = state
        return (
            flag.select(b.inverse(), word.element() - a),
            a * 7 - b,
            ~flag & (word.in_range() | a.is_zero()),
        )

    def body(words):
        x, y, word = words.values()
        a, b, flag = repeat(9, step, (x.element(), y.element(), x.is_zero()), word)
        return Outcome([a, b, flag.select(1, 0)])

    core = fused(EntryPoint("f", ("x", "y", "w"), ("a", "b", "c"), (), body), modulus=modulus)
    all_ones = (1 << 32 * core.info.operand_words) - 1
    for x, (y, word) in itertools.product((0, all_ones), itertools.pairwise((0, modulus - 1, modulus, 0, 1))):
        (a, b, w), flag = (n if n < modulus else 0 for n in (x, y, word)), x == 0
        for _ in range(9):
            chosen = pow(b, modulus - 2, modulus) if flag else (w - a) % modulus
            a, b, flag = chosen, (a * 7 - b) % modulus, not flag and (word < modulus or a == 0)
        assert on_model(core, [x, y, word])[0] == [a, b, flag]


def test_the_slots_of_a_routine_add_up_to_its_cycles():
    core = fused(entry(lambda x, y: [repeat(13, lambda a, b: a * a + b, x, y)], 2, 1))
    program, usage = core.program, core.program.slot_usage()
    assert all(sum(slots) * core.info.lanes == routine.cycles for routine, slots in usage.items())
    main = program.entries[0].routine
    assert usage[main].products == 13 + 3
    assert run_model(program, "f", {"x0": 1, "x1": 2}).cycles == main.cycles
    assert f"f: ; {sum(usage[main])} slots: 16 products, {usage[main].additions} of" in program.listing()
    assert core.info.entry("f").floor == 16 * core.info.lanes


def overloaded(bundle):
    """The last sum takes negative remainders for elements."""
    if not bundle.is_summing(1):
        return bundle
    terms = (*bundle.terms[:5], *[Term(8, bundle.terms[2].operand)] * 3, *bundle.terms[8:])
    return dataclasses.replace(bundle, terms=terms)


def clobbering(bundle):
    """A product's operand is replaced by the arriving value, which lands before the pre-adder reads."""
    if bundle.action is not Action.MULTIPLY:
        return bundle
    writes = (*bundle.writes[:-1], bundle.terms[FACTOR_TERMS[1][0]].operand)
    return dataclasses.replace(bundle, writes=writes)


def overtaken(bundle):
    """The last sum writes to the same register as the arriving value, and lands after it."""
    return dataclasses.replace(bundle, writes=(*bundle.writes[:2], bundle.writes[3], bundle.writes[3]))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda b: dataclasses.replace(b, wait=0), "does not arrive|not ready|has landed"),
        (lambda b: dataclasses.replace(b, writes=Bundle().writes), "a register that holds nothing"),
        (
            lambda b: dataclasses.replace(b, action=Action.NONE) if b.action is Action.INVERT else b,
            "an inverse that is not ready",
        ),
        (overloaded, "too large to fold"),
        (clobbering, "overwrites a register before reading it"),
        (overtaken, "lands after this one"),
    ],
)
def test_the_model_names_the_instruction_that_breaks_a_rule(change, reason):
    program = fused(entry(lambda x: [(x * x + x).inverse()], 1, 1)).program
    with pytest.raises(InputError, match=rf"cycle \d+, address \d+, `.*`: .*({reason})"):
        run_model(with_bundles(program, change), "f", {"x0": 2})


def test_a_machine_whose_sums_could_overflow_the_multiplier_is_refused():
    machine = fused(entry(lambda x: [x], 1, 1)).program.machine
    narrow = dataclasses.replace(machine.multiplier, headroom=16)
    with pytest.raises(InputError, match="could pass the multiplier's operand bound"):
        dataclasses.replace(machine, multiplier=narrow)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pe_latency": 5}, "pe_latency"),
        ({"inverters": 0}, "inverters"),
        ({"modulus": 15}, "must be prime"),
        ({"modulus": 2**2048 - 1557}, "a modulus of 2048 bits needs registers of"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fused(entry(lambda x: [x], 1, 1), **options)


def test_every_slot_can_be_used_and_no_more():
    core = fused(entry(lambda *xs: xs[1:], 128, 127))
    assert on_model(core, range(128))[0] == list(range(1, 128))
    with pytest.raises(InputError, match="at most 255 operands and results, not 256"):
        _ = fused(entry(lambda *xs: xs, 128, 128)).program


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("bits", lambda x: x.bits(6)),
        ("lacks", lambda x: x.lacks(6).select(1, 2)),
        ("choose", lambda x: x.is_zero().choose(x, x + 1)),
        ("random", lambda x: x.field.random()),
    ],
)
def test_an_operation_that_the_datapath_lacks_is_refused(name, formula):
    with pytest.raises(InputError, match=f"test_fused.py:.*{name} needs the (logic|randomness) unit"):
        _ = fused(entry(lambda x: [formula(x)], 1, 1)).program
