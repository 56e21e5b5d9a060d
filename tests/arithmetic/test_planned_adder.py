"""The word-serial adder whose control runs a cycle ahead, on the cases of the usual one."""

import itertools
import random

import pytest
from amaranth.sim import Simulator

from amaranth_pairing.arithmetic.adders.serial import SerialAdder
from amaranth_pairing.arithmetic.adders.serial_planned import PlannedAdder
from tests.arithmetic.harness import BLS12_381
from tests.arithmetic.test_serial_adder import HALVE, cases_for, check_results, hard_cases
from tests.arithmetic.word_streams import numbers_of, words_of

NOTICE_CYCLES = 2


def check(config, cases, *, block_ram, stall=0.0):
    unit, rng, results = PlannedAdder(config, block_ram=block_ram), random.Random(1), []
    cases = [case for case in cases if case[0] != HALVE]

    async def operate(ctx, operation, *operands):
        words, given = [word for operand in operands for word in words_of(config, operand)], {}
        ctx.set(unit.operation, operation)
        for cycle in range(-NOTICE_CYCLES, 100 * config.word_count):
            valid, ready = cycle >= 0 and bool(words) and rng.random() >= stall, rng.random() >= stall
            ctx.set(unit.start, cycle == -NOTICE_CYCLES)
            ctx.set(unit.i.payload.word, words[0] if valid else rng.getrandbits(config.word_width))
            ctx.set(unit.i.valid, valid)
            ctx.set(unit.o.ready, ready)
            *_, wanted, done, word = await ctx.tick().sample(unit.i.ready, unit.o.valid, unit.o.payload.value)
            if valid and wanted:
                words.pop(0)
            if done and ready:
                given[cycle] = word
            if len(given) == config.word_count:
                break
        assert stall or list(given) == [config.latency(operation) + n for n in range(config.word_count)]
        results.extend(numbers_of(config, list(given.values())))

    async def bench(ctx):
        for case in cases:
            await operate(ctx, *case)

    sim = Simulator(unit)
    sim.add_clock(1e-8)
    sim.add_testbench(bench)
    sim.run()
    check_results(config, cases, results)


@pytest.mark.parametrize(("modulus", "word_width"), [(3, 4), (3, 2), (7, 2)])
def test_every_operation_of_a_tiny_modulus(modulus, word_width):
    config = SerialAdder(modulus=modulus, word_width=word_width, canonical=False)
    check(config, cases_for(config, list(itertools.product(range(2 * modulus), repeat=2))), block_ram=True)


def test_a_real_modulus():
    config = SerialAdder(modulus=BLS12_381, word_width=32, canonical=False)
    check(config, hard_cases(config)[::5], block_ram=True)


@pytest.mark.parametrize("block_ram", [False, True])
def test_stalls(block_ram):
    config = SerialAdder(modulus=0x3FFFD, word_width=4, canonical=False)
    check(config, hard_cases(config)[::3], block_ram=block_ram, stall=0.4)
