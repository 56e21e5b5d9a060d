"""The adder of several terms, against Python's integers."""

import random

import pytest
from amaranth.sim import Simulator

from amaranth_pairing import InputError
from amaranth_pairing.arithmetic import Gain, Opcode, TermAdder
from amaranth_pairing.compiler.isa import Instruction, Term
from tests.arithmetic.harness import BLS12_381, BN254, simulate

SHAPES = [
    (65, 4, 1),
    (127, 8, 2),
    (257, 6, 1),
    (2**61 - 1, 6, 2),
    (2**140 + 1, 8, 1),
    (BLS12_381, 4, 1),
    (BN254, 6, 2),
]


def adder(modulus, terms, shift_bits):
    gain, factor_gain = (Gain(7, 5), Gain(4, 3)) if shift_bits == 1 else (Gain(25, 25), Gain(12, 10))
    shape = {"terms": terms, "shift_bits": shift_bits, "gain": gain, "factor_gain": factor_gain}
    return TermAdder(modulus=modulus, wrap_width=modulus.bit_length() + 4, **shape)


def cases(config, allowed, count):
    """Random factors that are `allowed`. Two in three have the largest sum that they can, or the smallest."""
    rng, top = random.Random(config.modulus), config.operand_bound - 1
    sizes = [1 << shift for shift in range(1 << config.shift_bits)]
    while count:
        factors = [
            rng.choice(sizes),
            *(rng.choice(sizes) * rng.choice([1, -1]) for _ in range(config.terms - 1)),
        ]
        factors[2:] = (factor * (rng.random() < 0.8) for factor in factors[2:])
        if allowed(factors):
            count -= 1
            sign = count % 3 - 1
            yield (
                factors,
                [(top * (f * sign > 0) if sign else rng.randint(0, top)) * bool(f) for f in factors],
            )


def payload(factors, values):
    shifts = [max(abs(factor).bit_length() - 1, 0) for factor in factors]
    fields = {
        "a": values[0],
        "b": values[1],
        "a_shift": shifts[0],
        "b_shift": shifts[1],
        "subtract": factors[1] < 0,
    }
    for n, (factor, shift, value) in enumerate(zip(factors[2:], shifts[2:], values[2:], strict=True)):
        fields |= {f"term{n}": value, f"shift{n}": shift, f"minus{n}": factor < 0}
    return fields


def instruction(factors, opcode=None):
    opcode = opcode or (Opcode.SUB if factors[1] < 0 else Opcode.ADD)
    a_shift, b_shift = (factor.bit_length() - 1 for factor in factors[:2])
    return Instruction(opcode, a_shift=a_shift, b_shift=b_shift, terms=tuple(map(Term, factors[2:])))


def dot(factors, values):
    return sum(factor * value for factor, value in zip(factors, values, strict=True))


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: f"{shape[0].bit_length()}-{shape[1]}-{shape[2]}")
def test_sums(shape):
    config, p = adder(*shape), shape[0]
    sums = list(cases(config, config.gain.allows, 300))
    results = simulate(config, [payload(*case) for case in sums])
    assert [result % p for result in results] == [dot(*case) % p for case in sums]
    assert max(results) <= p + p // 4
    assert results == [config.total(instruction(factors), values) for factors, values in sums]


def test_a_difference_wraps():
    config = adder(2**140 + 1, 4, 1)
    top = 2**config.wrap_width
    pairs = [(0, 1), (top - 1, 0), (5, 5), (top // 2, top - 1)]
    results = simulate(config, [{"a": a, "b": b, "subtract": 1, "wrap": 1} for a, b in pairs], stall=0.3)
    assert results == [(a - b) % top for a, b in pairs]


@pytest.mark.parametrize("shape", SHAPES[1::2], ids=lambda shape: f"{shape[0].bit_length()}-{shape[1]}")
def test_the_halves_are_a_multipliers_operands(shape):
    config, p = adder(*shape), shape[0]

    def allowed(factors):
        return factors[1] > 0 and all(config.factor_gain.allows(factors[side::2]) for side in (0, 1))

    products, unit, seen = list(cases(config, allowed, 60)), config.create(), []

    async def bench(ctx):
        ctx.set(unit.o.ready, 1)
        for case in products + products[: config.factor_latency]:
            ctx.set(unit.i.payload, payload(*case))
            seen.append((ctx.get(unit.factor_a), ctx.get(unit.factor_b)))
            await ctx.tick()

    sim = Simulator(unit)
    sim.add_clock(1e-8)
    sim.add_testbench(bench)
    sim.run()
    for (factors, values), halves in zip(products, seen[config.factor_latency :], strict=True):
        assert [half % p for half in halves] == [
            dot(factors[side::2], values[side::2]) % p for side in (0, 1)
        ]
        assert max(halves) < config.factor_bound
        assert halves == config.factors(instruction(factors, Opcode.MUL), values)


def test_the_model_refuses_what_the_hardware_does_not_promise():
    config = adder(1009, 4, 1)
    with pytest.raises(InputError, match=r"the factors \[2, 2, 2, 2\] are more than the adder's gain"):
        config.total(instruction([2, 2, 2, 2]), [1] * 4)
    with pytest.raises(InputError, match="a term must be at most 1261, not 1262"):
        config.total(instruction([1, 1, 1, 0]), [0, 0, 1262, 0])


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((61, 4, 1), "a modulus above 64, not 61"),
        ((1009, 5, 1), "4, 6 or 8, not 5"),
        ((1009, 4, 3), "shift_bits"),
    ],
)
def test_refusals(shape, message):
    with pytest.raises(InputError, match=message):
        adder(*shape)
