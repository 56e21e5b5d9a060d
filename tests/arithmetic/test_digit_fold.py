import random

import pytest

from amaranth_pairing.arithmetic import DigitFoldMultiplier, MontgomeryMultiplier, Tile, get_target
from amaranth_pairing.arithmetic.dsp.constant_product import windows
from tests.arithmetic.conformance import check_multiplier, check_stalls_and_reset, every_pair
from tests.arithmetic.harness import BLS12_381, BN254, boundary_pairs


def check(config, pairs=None):
    results = check_multiplier(config, pairs)
    assert config.largest_result <= config.modulus * 5 // 4 + 1
    assert not config.canonical or max(results) < config.modulus


def with_pairs(**arguments):
    """One block fewer than plain rows take leaves the plan that pairs them, if there are two."""
    plain = DigitFoldMultiplier(**arguments)
    paired = DigitFoldMultiplier(**arguments, dsp_budget=plain.dsp_count - 1)
    assert (paired.interval, plain._plan.pairs) == (plain.interval, 0) and paired._plan.pairs
    return paired


@pytest.mark.parametrize("longest", [1, 4])
def test_windows_sum_to_their_constant(longest):
    for constant in [*range(1, 300), BLS12_381, 2**127 - 1]:
        assert sum(factor << shift for factor, shift in windows(constant, longest)) == constant


@pytest.mark.parametrize(("modulus", "interval", "canonical"), [(3, 1, True), (7, 2, False), (21, 3, False)])
def test_every_product_of_a_tiny_modulus(modulus, interval, canonical):
    config = DigitFoldMultiplier(modulus=modulus, tile=Tile(2, 2), min_interval=interval, canonical=canonical)
    check(config, every_pair(config))


@pytest.mark.parametrize("seed", range(12))
def test_any_modulus_and_tile(seed):
    rng = random.Random(seed)
    bits = rng.randint(4, 64)
    config = DigitFoldMultiplier(
        modulus=rng.choice([(1 << bits) - 1, (1 << bits) + 1, rng.getrandbits(bits) | 5]),
        tile=Tile(rng.choice([3, 4, 6, 9]), rng.choice([4, 6]), block=rng.choice(["multiplier", "DSP48E1"])),
        min_interval=rng.randint(1, 7),
        canonical=rng.random() < 0.5,
        headroom=rng.choice([1, 9, 100]),
    )
    check(config, boundary_pairs(config.operand_bound, config.operand_bound))


@pytest.mark.parametrize("interval", [1, 2, 3])
@pytest.mark.parametrize("block", ["multiplier", "DSP48E1"])
def test_paired_rows(interval, block):
    """They come to more than four pairs, to an even number of rows, and to a row that is left over."""
    config = with_pairs(
        modulus=2**89 - 1, tile=Tile(7, 7, unsigned=(8, 8), block=block), min_interval=interval
    )
    check(config, boundary_pairs(config.operand_bound, config.operand_bound))


@pytest.mark.parametrize(
    ("modulus", "target", "budget", "interval"),
    [(BLS12_381, "ecp5", 156, 4), (BLS12_381, "xc7", 90, 8), (BN254, "xc7", 240, 2)],
    ids=["bls12-381", "bls12-381-xc7", "bn254-xc7"],
)
def test_real_moduli(modulus, target, budget, interval):
    shape = {"modulus": modulus, "tile": get_target(target).tile, "dsp_budget": budget, "canonical": False}
    config = DigitFoldMultiplier(**shape, headroom=9)
    assert config.dsp_count <= budget
    assert config.interval == interval
    assert config.latency < MontgomeryMultiplier(**shape).latency
    check(config, boundary_pairs(config.operand_bound, config.operand_bound, 4)[-9:])


def test_stalls_and_reset():
    check_stalls_and_reset(with_pairs(modulus=2**127 - 1, min_interval=2))
