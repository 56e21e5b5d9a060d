"""Powers by compressed squarings, against plain products."""

import itertools
import random

import pytest

from amaranth_pairing.compiler import run_model
from amaranth_pairing.cores import get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.curves.tower import Tower
from amaranth_pairing.formulas.language.coordinates import elements_in
from amaranth_pairing.formulas.language.field import IntegerField
from amaranth_pairing.formulas.towers.compressed import Plan, Prices, find_plan
from amaranth_pairing.formulas.towers.cyclotomic import power
from amaranth_pairing.formulas.towers.fp2 import Fp2
from amaranth_pairing.formulas.towers.sextic import Sextic, multiply
from amaranth_pairing.formulas.towers.target import pairing_value
from tests.formulas.test_powers import flat, plain_power
from tests.known import ONE, TOY_BLS24, known_cases

TINY = Tower(7, -1, (2, 1))
ORDER = 7**4 - 7**2 + 1


class FreeInverses(IntegerField):
    """So that every long run of squarings is compressed. It counts its inversions."""

    has_inverter, inversion_cost, inversions = True, 0, 0

    def require_prime(self, purpose):
        self.inversions += 1


def tiny(field, numbers):
    halves = [field.constant(n) for n in numbers]
    return Sextic.from_coefficients([Fp2(*halves[n : n + 2], TINY) for n in range(0, 12, 2)])


@pytest.fixture(scope="module")
def subgroup():
    """All powers of a generator of the cyclotomic subgroup over F7, whose order is 13 * 181."""
    rng = random.Random(1)
    start = tiny(IntegerField(7), [rng.randrange(7) for _ in range(12)])
    generator = plain_power(start, (7**12 - 1) // ORDER)
    powers = [ONE, *map(flat, itertools.accumulate([generator] * (ORDER - 1), multiply))]
    assert len(set(powers)) == ORDER
    return powers


@pytest.mark.parametrize("coefficient", [0, 1, 5])
def test_every_element_with_a_zero_coefficient_is_recovered(subgroup, coefficient):
    """Karabina's own formula divides by the coefficient of w. Those of w^2 to w^4 are 0 only in 1."""
    targets = [n for n, g in enumerate(subgroup) if g[2 * coefficient : 2 * coefficient + 2] == (0, 0)]
    assert len(targets) > 20
    field = FreeInverses(7)
    for n in targets:
        f = tiny(field, subgroup[n * pow(2, -12, ORDER) % ORDER])
        assert flat(power(f, 2**12)) == subgroup[n]
    assert field.inversions == len(targets)


@pytest.mark.parametrize("exponent", [2**30 + 2**15 + 1, -(2**40) + 2**20 - 2, 105 << 30, -(2**30) - 1])
def test_sparse_exponents_of_any_element_of_one_and_of_zero(subgroup, exponent):
    field = FreeInverses(7)
    for n in (0, 1, 181, 1000):
        assert flat(power(tiny(field, subgroup[n]), exponent)) == subgroup[n * exponent % ORDER]
    assert flat(power(tiny(field, [0] * 12), exponent)) == (0,) * 12
    assert field.inversions == 5


@pytest.mark.parametrize("cheap_additions", [False, True])
@pytest.mark.parametrize("name", ["bls12-381", "bn254", TOY_BLS24])
def test_in_other_towers(name, cheap_additions):
    curve, exponent = get_curve(name), -(2**45) + 2**20
    field = FreeInverses(curve.p)
    field.cheap_additions = cheap_additions
    f = pairing_value([field.constant(n) for n in known_cases(name)[1][2]], curve)
    product = multiply(power(f, exponent), plain_power(f, -exponent))
    assert [int(x) for x in elements_in(product)] == [1] + [0] * (curve.embedding_degree - 1)
    assert field.inversions == 1


def test_the_prices_choose_the_plan():
    seed, prices = -0xD201000000010000, Prices(18, 12, 54, 42, 20)
    assert find_plan(seed, prices) == Plan((16, 48, 57), (-1, -1), -105)
    assert find_plan(seed, prices._replace(inversion=300)) is None
    assert find_plan(0x44E992B44A6909F1, prices) is None  # BN254's is dense


@pytest.mark.slow
def test_a_slow_multiplier_compresses_and_a_fast_one_does_not():
    slow = get_core("balanced", multiplier="word-serial", dsp_budget=22, entries="pairing-trusted")
    fast = get_core("balanced", entries="pairing-trusted")
    assert ["decompress" in core.program.listing() for core in (slow, fast)] == [True, False]
    P, Q, right = known_cases("bls12-381")[1]
    names = slow.info.entries[0].inputs
    for operands, expected in (([*P, 0, *Q, 0], right), ([0, 0, 1, *Q, 0], ONE)):
        run = run_model(slow.program, "pairing-trusted", dict(zip(names, operands, strict=True)))
        assert tuple(run.outputs.values()) == expected
