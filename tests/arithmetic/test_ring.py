"""The ring multiplier, behind a RAM that answers after two cycles and shows noise in all others."""

import itertools
import random

import pytest
from amaranth.hdl import ClockDomain, Module
from amaranth.sim import Simulator

from amaranth_pairing import InputError
from amaranth_pairing.arithmetic.multipliers.ring.multiplier import RingMultiplier
from amaranth_pairing.arithmetic.multipliers.ring.timetable import Timetable
from amaranth_pairing.targets import Tile, get_target
from tests.arithmetic.harness import BLS12_381, BN254
from tests.arithmetic.word_streams import numbers_of, words_of

READ_CYCLES = 2
TILE = get_target("ice40").tile


def ring(modulus, dsp_budget):
    return RingMultiplier(modulus=modulus, tile=TILE, dsp_budget=dsp_budget)


def simulate(config, pairs, *, reset_after=None):
    """Each product, back to back, with the cycles of its reads and writes. A reset cuts the first short."""
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.unit = unit = config.create_ring(READ_CYCLES)
    rng, outcomes = random.Random(1), []

    async def product(ctx, a, b, cycles):
        unread = [(unit.wants_a, words_of(config, a)), (unit.wants_b, words_of(config, b))]
        arriving, reads, writes = {}, [], {}
        for cycle in range(-1, cycles):
            ctx.set(unit.start, cycle < 0)
            ctx.set(unit.word, arriving.get(cycle, rng.getrandbits(32)))
            for wanted, words in unread:
                if ctx.get(wanted):
                    arriving[cycle + READ_CYCLES] = words.pop(0)
                    reads.append(cycle)
            if ctx.get(unit.gives):
                writes[cycle - READ_CYCLES] = ctx.get(unit.result)
            assert ctx.get(unit.takes_port) == (cycle in reads) + (cycle - READ_CYCLES in writes)
            await ctx.tick()
        return numbers_of(config, list(writes.values())), reads, list(writes)

    async def bench(ctx):
        if reset_after is not None:
            await product(ctx, *pairs[-1], reset_after)
            ctx.set(domain.rst, 1)
            await ctx.tick()
            ctx.set(domain.rst, 0)
        outcomes.extend([await product(ctx, a, b, READ_CYCLES + config.latency) for a, b in pairs])

    sim = Simulator(m)
    sim.add_clock(1e-8)
    sim.add_testbench(bench)
    sim.run()
    return outcomes


def check(config, pairs, **options):
    p = config.modulus
    for (a, b), ([value], reads, writes) in zip(pairs, simulate(config, pairs, **options), strict=True):
        assert value * config.radix % p == a * b % p
        assert value == config.model(a, b) < config.result_bound(a + 1, b + 1) <= 2 * p
        assert (reads, writes) == (sorted(config.operand_cycles), config.result_cycles)


# A turn is as long as the digits need or as the elements do, and the last round falls on each element.
@pytest.mark.parametrize(
    ("modulus", "budget", "blocks"),
    [(3, 8, 2), (2**62 - 57, 8, 4), (2**126 - 1, 2, 2), (2**158 + 1, 7, 6), (BN254, 8, 8), (BLS12_381, 8, 8)],
    ids=lambda value: str(value.bit_length() if value > 8 else value),
)
def test_products_at_the_stated_cycles(modulus, budget, blocks):
    config, top, rng = ring(modulus, budget), 2 * modulus - 1, random.Random(modulus)
    assert config.dsp_count == blocks
    check(config, [(top, top), (0, top), (rng.randrange(top), rng.randrange(top)), (1, 1), (top, modulus)])


def test_a_reset_at_any_moment_leaves_nothing_for_the_next_product():
    config = ring(2**62 - 57, 4)
    for cycle in range(config.latency + READ_CYCLES):
        check(config, [(2 * config.modulus - 1, 3**39)], reset_after=cycle)


def test_the_port_is_never_wanted_twice_and_b_is_read_before_the_result_is_written():
    for words, elements in itertools.combinations_with_replacement(range(64, 0, -1), 2):
        timetable = Timetable(words, elements)
        reads = timetable.a_cycles + timetable.b_cycles
        assert len(set(reads)) == 2 * words and max(reads) < timetable.result_cycles[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"modulus": 100}, "modulus must be odd, not 100"),
        ({"dsp_budget": 1}, "at least 2 DSP blocks of 16 by 16 bits"),
        ({"tile": Tile(9, 9)}, "at least 2 DSP blocks of 16 by 16 bits"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        RingMultiplier(**{"modulus": 101, "tile": TILE, "dsp_budget": 2, **arguments})


def test_it_has_no_form_for_whole_operands():
    with pytest.raises(InputError, match="serves only the serial datapath"):
        ring(101, 2).create()
