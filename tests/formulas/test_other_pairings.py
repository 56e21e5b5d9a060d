"""The Tate, ate, eta and R-ate pairings and the compressed values, against values from PARI/GP."""

import functools
import json
import random
from pathlib import Path

import pytest

from amaranth_pairing.arithmetic import MontgomeryMultiplier
from amaranth_pairing.compiler import run_model
from amaranth_pairing.cores import WideCore
from amaranth_pairing.curves import get_curve
from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas import pairing_entry_points
from amaranth_pairing.formulas.entries.other_pairings import OTHER_PAIRINGS, other_pairing_entry_points
from amaranth_pairing.formulas.entries.pairing import pairing_operands
from amaranth_pairing.formulas.language.field import IntegerField
from amaranth_pairing.formulas.towers.torus import decompress_gt
from tests.known import ONE, PRESET_PARAMETERS, SMALL_CURVES, TOY_CURVE, known_cases, numbers

TATE_CASES = json.loads((Path(__file__).parents[1] / "vectors" / "tate.json").read_text())
SMALL_BN = [name for name in SMALL_CURVES if name.startswith("bn:")]


def with_slow(names, quick):
    return [name if name in quick else pytest.param(name, marks=pytest.mark.slow) for name in names]


def times(curve, f, g):
    """The schoolbook product in Fp12, where number 2j + k is the coefficient of w^j * i^k."""
    terms = [[0, 0, 0] for _ in range(12)]
    for m, a in enumerate(f):
        for n, b in enumerate(g):
            terms[m // 2 + n // 2][m % 2 + n % 2] += a * b
    pairs = [(c0 + c2 * curve.i2, c1) for c0, c1, c2 in terms]
    (x0, x1), result = curve.xi, []
    for (c0, c1), (h0, h1) in zip(pairs[:6], pairs[6:], strict=True):
        result += [c0 + h0 * x0 + h1 * x1 * curve.i2, c1 + h0 * x1 + h1 * x0]
    return tuple(c % curve.p for c in result)


def raised(curve, f, exponent):
    result = ONE
    for bit in f"{exponent:b}":
        result = times(curve, result, result)
        if bit == "1":
            result = times(curve, result, f)
    return result


def exponents(curve):
    """Each pairing as a power of Tate's, by the formulas that `other_pairing_entry_points` documents."""
    u, p, r = curve.seed, curve.p, curve.r

    def over(a, b):
        return a * pow(b, -1, r) % r

    def eigenvalue_power(s, order):
        return over((s**order - 1) // r, order * s ** (order - 1))

    swapped = over(12, 12 - (p - 1) * ((p**12 - 1) // r))
    eta = eigenvalue_power(36 * u**3 + 18 * u**2 + 6 * u + 2, 6)
    m = (6 * u + 2 + p - p**2 + p**3) // r
    optimal = swapped * (m - (1 - 2 * p + 3 * p**2) * eigenvalue_power(p, 12)) % r
    ate = swapped * eigenvalue_power(6 * u**2, 12) % r
    return {"tate": 1, "ate": ate, "eta": eta, "r-ate": optimal * (p + 1) % r, "optimal": optimal}


def expected_values(curve, optimal_ate):
    powers = exponents(curve)
    tate = raised(curve, optimal_ate, pow(powers["optimal"], -1, curve.r))
    return {name: raised(curve, tate, powers[name.removeprefix("compressed-")]) for name in OTHER_PAIRINGS}


def run(curve, name, P, Q):
    """The outputs, and the faults' messages."""
    entry = next(e for e in pairing_entry_points(curve) + other_pairing_entry_points(curve) if e.name == name)
    values, faults = entry.evaluate(curve.p, pairing_operands(curve, P, Q))
    return tuple(values), [fault for bit, fault in enumerate(entry.faults) if faults >> bit & 1]


def expanded(curve, name, values):
    return decompress_gt(curve, values) if name.startswith("compressed") else values


def value(curve, name, P, Q):
    values, faults = run(curve, name, P, Q)
    assert faults == []
    return expanded(curve, name, values)


def multiple(curve, number, point, scalar):
    group = curve.group(number)
    x, y = group._multiply(group._unflatten(point), scalar) or ((), ())
    return x[: group.degree] + y[: group.degree]


@pytest.mark.parametrize("name", with_slow(TATE_CASES, ["bn254b", "bn254n", "bn258"]))
def test_tate_gives_the_known_values(name):
    for entry, case in zip(("tate", "tate-trusted"), TATE_CASES[name], strict=True):
        assert value(get_curve(name), entry, numbers(case["P"]), numbers(case["Q"])) == numbers(case["tate"])


@pytest.mark.parametrize("name", TATE_CASES)
def test_the_theory_gives_the_known_exponent_of_the_optimal_ate_pairing(name):
    known = int(PRESET_PARAMETERS[name]["ate_from_tate_exponent"], 16)
    assert exponents(get_curve(name))["optimal"] == known


@pytest.mark.parametrize("cheap_additions", [False, True])
@pytest.mark.parametrize("name", with_slow([*SMALL_BN, *TATE_CASES], SMALL_BN))
def test_each_is_its_power_of_the_known_optimal_ate_value(name, cheap_additions, monkeypatch):
    monkeypatch.setattr(IntegerField, "cheap_additions", cheap_additions)
    curve, (P, Q, optimal_ate) = get_curve(name), known_cases(name)[1 + cheap_additions]
    for pairing, expected in expected_values(curve, optimal_ate).items():
        assert value(curve, pairing + "-trusted" * cheap_additions, P, Q) == expected != ONE, pairing


@pytest.mark.parametrize("pairing", OTHER_PAIRINGS)
@pytest.mark.parametrize("name", [TOY_CURVE, "bn:0x52"])
def test_bilinear_and_not_degenerate(name, pairing):
    curve, rng = get_curve(name), random.Random(1)
    base = value(curve, pairing, curve.g1, curve.g2)
    assert base != ONE == raised(curve, base, curve.r)
    for a, b in [(curve.r - 1, 1), (1, 2), (rng.randrange(1, curve.r), rng.randrange(1, curve.r))]:
        P, Q = multiple(curve, 1, curve.g1, a), multiple(curve, 2, curve.g2, b)
        assert value(curve, pairing, P, Q) == raised(curve, base, a * b)


@pytest.mark.parametrize("entry", other_pairing_entry_points(get_curve(TOY_CURVE)), ids=lambda e: e.name)
def test_infinity_and_refusals_are_those_of_the_optimal_ate_pairing(entry):
    curve, (P, Q, _) = get_curve(TOY_CURVE), known_cases(TOY_CURVE)[0]
    trusted, size = entry.name.endswith("-trusted"), 4 if entry.name.startswith("compressed") else 12
    for points in [(None, Q), (P, None), (None, None)]:
        assert run(curve, entry.name, *points) == (ONE[:size], [])
    refused = [((curve.p, P[1]), Q), (None, (*Q[:3], Q[3] + curve.p))]
    if not trusted:
        refused += [((P[0], P[1] ^ 1), None), (P, (Q[0] ^ 1, *Q[1:]))]
    for points in refused:
        _, faults = run(curve, "pairing-trusted" if trusted else "pairing", *points)
        assert faults and run(curve, entry.name, *points) == ((0,) * size, faults)


def test_only_bn_curves_have_them():
    with pytest.raises(InputError, match="need a BN curve; bls12-381 is a BLS12 curve"):
        other_pairing_entry_points(get_curve("bls12-381"))


def test_the_compressed_layout_is_the_documented_one():
    curve, (P, Q, optimal_ate) = get_curve(TOY_CURVE), known_cases(TOY_CURVE)[0]
    g = expected_values(curve, optimal_ate)["tate"]
    # b = w^3 * (1 + g)/(1 - g)
    inverse = raised(curve, tuple(one - c for one, c in zip(ONE, g, strict=True)), curve.p**12 - 2)
    b = times(curve, times(curve, (0,) * 6 + ONE[:6], (g[0] + 1, *g[1:])), inverse)
    assert run(curve, "compressed-tate", P, Q) == (b[0:2] + b[4:6], [])


@pytest.mark.parametrize(
    ("name", "compressed", "message"),
    [
        ("bn254", (0, 0, 0, 0), "may end in two zeros"),
        ("bn254", (1, 1, 0, 0), "may end in two zeros"),
        ("bn254", ONE, "4 numbers, not 12"),
        ("bn254", (1, 2, 3, get_curve("bn254").p), "from 0 to p - 1"),
        ("bn254", (1, 2, -3, 4), "from 0 to p - 1"),
        ("gmt8-544", (1, 2, 3, 4), "degree 12; gmt8-544 has 8"),
    ],
)
def test_decompression_refuses(name, compressed, message):
    with pytest.raises(InputError, match=message):
        decompress_gt(get_curve(name), compressed)


@functools.cache
def compiled(name):
    curve = get_curve(name)
    multiplier = MontgomeryMultiplier(modulus=curve.p, dsp_budget=36, canonical=False)
    entry_points = pairing_entry_points(curve) + other_pairing_entry_points(curve)
    return WideCore(name="pairings", multiplier=multiplier, entry_points=entry_points).program


def test_the_microcode_on_the_model():
    curve, program, (P, Q, optimal_ate) = get_curve(TOY_CURVE), compiled(TOY_CURVE), known_cases(TOY_CURVE)[0]

    def outputs(name, *points):
        operands = dict(zip(program.entries[0].inputs, pairing_operands(curve, *points), strict=True))
        return tuple(run_model(program, name, operands).outputs.values())

    for index, (name, expected) in enumerate(expected_values(curve, optimal_ate).items()):
        assert expanded(curve, name, outputs(name + "-trusted" * (index % 2), P, Q)) == expected, name
    assert outputs("compressed-eta", P, None) == (1, 0, 0, 0)
    assert outputs("eta", (P[0], P[1] ^ 1), Q) == (0,) * 12


@pytest.mark.slow
def test_budgets_on_bn254b():
    program = compiled("bn254b")
    products = {entry.routine.name: entry.routine.products for entry in program.entries}
    # Table V of Bahadori and Järvinen.
    assert products["ate-trusted"] < 25_870
    assert products["eta-trusted"] < products["compressed-eta-trusted"] < 32_155
    assert products["tate-trusted"] < products["compressed-tate-trusted"] < 39_764
    assert program.registers_used <= 512
