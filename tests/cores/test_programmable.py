"""The programmable datapath, in lock step with the model. tests/host/test_loading.py loads programs."""

import pytest

from amaranth_pairing import InputError
from amaranth_pairing.arithmetic import get_target
from amaranth_pairing.cores import ProgrammableCore, get_core
from amaranth_pairing.formulas import entry_point, repeat, routine
from tests.compiler.programs import entry, on_model, random_operands, random_program
from tests.cores.harness import on_rtl, run_all

TILE = get_target("xc7").tile


def core_for(*entries, modulus=1009, width=32, instructions=1024, **options):
    return ProgrammableCore(
        modulus=modulus, tile=TILE, entry_points=entries, width=width, instructions=instructions, **options
    )


async def patch(bench, words):
    """A load of only these (address, word), whose identity is 1."""
    for address, word in ((0, 0), *words, (0, 1)):
        await bench.pulse(bench.host.load, load_address=address, write_data=word)


@pytest.mark.parametrize(
    ("multipliers", "adders", "modulus", "width"),
    [(1, 1, 3, 32), (3, 1, 2**32 - 1, 32), (3, 2, 2**31 - 1, 32), (5, 3, 1009, 40)],
)
def test_a_random_program_in_lock_step(multipliers, adders, modulus, width):
    program, on_integers = random_program(3, modulus)
    core = core_for(program, modulus=modulus, width=width, multipliers=multipliers, adders=adders)
    operands = random_operands(0, modulus)[:2]
    assert run_all(core, "f", operands) == [(on_integers(case), 0) for case in operands]


@pytest.mark.parametrize("seed", range(20))
def test_random_programs_on_the_model(seed):
    modulus = (2**256 - 1, 2**255 + 95, 5, 2**61 - 1)[seed % 4]
    program, on_integers = random_program(seed, modulus)
    core = core_for(program, modulus=modulus, width=256, multipliers=1 + seed % 5, adders=1 + seed % 3)
    for operands in random_operands(seed, modulus):
        assert on_model(core, operands) == (on_integers(operands), 0)


def test_what_was_loaded_outlasts_a_reset():
    configured = core_for(entry(lambda x: [x], 1, 1))
    loaded = configured.with_image(core_for(entry(lambda x: [x * x + 7], 1, 1), modulus=77).image)

    async def scenario(bench):
        for address, words in loaded.load_plan.whole():
            for offset, word in enumerate(words):
                await bench.pulse(bench.host.load, load_address=address + offset, write_data=word)
        bench.core = loaded
        await bench.start("f", [3])
        await bench.ctx.tick().repeat(25)
        await bench.pulse(bench.domain.rst)
        await bench.ctx.tick().repeat(loaded.info.wipe_cycles)
        return await bench.run("f", [10])

    assert on_rtl(configured, scenario) == ([107 % 77], 0)


@pytest.mark.parametrize(
    ("steps", "identity"),
    [
        ("open word end", 1),
        ("open reset word end", 0),
        ("word", 0),
        ("end", 0),
        ("reset open word end reset", 1),
    ],
)
def test_only_a_whole_load_gets_its_identity(steps, identity):
    words = {"open": (0, 0), "word": (0x400005, 0), "end": (0, 1)}

    async def scenario(bench):
        for step in steps.split():
            if step == "reset":
                await bench.pulse(bench.domain.rst)
            else:
                await bench.pulse(bench.host.load, load_address=words[step][0], write_data=words[step][1])
        await bench.pulse(bench.host.start, entry=0)
        return bench.ctx.get(bench.host.program_id), bench.ctx.get(bench.host.busy)

    assert on_rtl(core_for(entry(lambda x: [x], 1, 1)), scenario) == (identity, identity)


def test_a_loop_count_that_needs_its_top_bit():
    # With 16 registers a count has 6 bits, and the compiler puts up to 6 steps in a pass.
    core = core_for(entry(lambda x: [repeat(6 * 33, lambda x: x + 1, x)], 1, 1), registers=16)
    assert run_all(core, "f", [[7]]) == [([7 + 6 * 33], 0)]


def test_the_stack_holds_the_deepest_nest_that_the_compiler_allows():
    def nested(depth):
        inner = nested(depth - 1) if depth else lambda x: x
        return routine(lambda x: inner(x + 1) + x)

    assert run_all(core_for(entry(lambda x: [nested(7)(x)], 1, 1)), "f", [[1]]) == [([sum(range(10))], 0)]


def test_what_lies_beyond_a_memory_does_not_wrap_round_into_it():
    core = core_for(entry(lambda x: [x * x + 7], 1, 1), registers=32)
    # The first 64 words after the entry points, the segments, the instructions and the registers.
    ends = (0x300000 + 64, 0x400000 + 512, 0x500000 + 2 * 1024, 0x600000 + 32)

    async def scenario(bench):
        await bench.pulse(bench.host.start, entry=64)
        assert not bench.ctx.get(bench.host.busy)
        await patch(bench, [(end + n, 0) for end in ends for n in range(64)])
        return await bench.run("f", [10])

    assert on_rtl(core, scenario) == ([107], 0)


def test_a_running_core_keeps_its_modulus():
    async def scenario(bench):
        await bench.start("f", [100])
        await bench.pulse(bench.host.load, load_address=0x200000, write_data=77)
        await bench.ctx.tick().until(~bench.host.busy)
        return await bench.results("f")

    assert on_rtl(core_for(entry(lambda x: [x * x], 1, 1)), scenario) == ([100 * 100 % 1009], 0)


def test_faults_reach_the_host_from_any_adder():
    core = core_for(entry_point(name="f")(lambda x, y: x + y), adders=2)
    assert run_all(core, "f", [[3, 1009], [3, 4]]) == [([0], 2), ([7], 0)]


def test_the_core_asks_for_a_segment_only_when_all_results_have_landed():
    """So even a host that answers with one write cannot make results meet at the write port."""
    core = core_for(entry(lambda x: [sum(x * (x + n) for n in range(110))], 1, 1))

    async def scenario(bench):
        host, landed = bench.host, {False: 0, True: 0}
        await patch(bench, [(0x400001, 0)])
        await bench.start("f", [5])
        await bench.ctx.tick().until(host.starved)
        for _ in range(80):
            asking = bool(bench.ctx.get(host.wants))
            landed[asking] += len((await bench.watch_a_cycle())[1])
        assert (landed[False] > 0, landed[True], bench.ctx.get(host.segment)) == (True, 0, 1)
        await bench.pulse(host.load, load_address=0x400001, write_data=2**31 + 1)
        await bench.ctx.tick().until(~host.busy)
        return await bench.results("f")

    assert on_rtl(core, scenario) == ([sum(5 * (5 + n) for n in range(110)) % 1009], 0)


@pytest.mark.parametrize("curve", ["bn254", pytest.param("bn254b", marks=pytest.mark.slow)])
@pytest.mark.large
def test_the_pairing_and_tate_need_no_host(curve):
    resident = {entry.name for entry in get_core("programmable", curve, "xc7").info.entries if entry.resident}
    assert {"pairing", "pairing-trusted", "tate", "tate-trusted"} <= resident


def test_each_kind_of_unit_adds_speed():
    def cycles(function, **counts):
        return core_for(entry(function, 1, 1), width=256, registers=1024, **counts).info.entry("f").cycles

    def total(terms):
        return terms[0] if len(terms) == 1 else total(terms[::2]) + total(terms[1::2])

    def products(x):
        return [total([x * (x + n) for n in range(1, 97)])]

    def sums(x):
        return [total([(x + n) + (x - n) * 2 for n in range(1, 200)])]

    assert cycles(products, multipliers=6) < 0.6 * cycles(products, multipliers=3)
    assert cycles(sums, adders=2) < 0.7 * cycles(sums, adders=1)


def test_the_hardware_does_not_depend_on_the_program():
    first, second = core_for(entry(lambda x: [x], 1, 1)), core_for(entry(lambda x: [x * x], 1, 1), modulus=77)
    assert first.info.identity == second.info.identity
    assert first.info.identity != core_for(entry(lambda x: [x], 1, 1), instructions=512).info.identity
    # The width moves the fields of the settings, even where the timing stays.
    assert first.info.identity != core_for(entry(lambda x: [x], 1, 1), width=31).info.identity


def test_the_preset_widens_only_for_a_prime_that_needs_it():
    words = {
        name: get_core("programmable", name).multiplier.width for name in (None, "bn:-0x29", "bls12-381")
    }
    assert words == {None: 256, "bn:-0x29": 256, "bls12-381": 384}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modulus": 2**32 + 1}, "at most width = 32 bits, not 33"),
        ({"modulus": 10}, "modulus must be odd"),
        ({"multipliers": 0}, "multipliers must be"),
        ({"adders": 5}, "adders must be"),
        ({"registers": 500}, "registers must be a power of two, not 500"),
        ({"instructions": 300}, "instructions must be a multiple of 256, not 300"),
        ({"registers": 16}, r"the program needs \d+ registers; the core has 16"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        _ = core_for(entry(lambda x: [sum(x + n for n in range(20))], 1, 1), **options).program


def test_too_many_entry_points():
    with pytest.raises(InputError, match="has 65 entry points; the programmable core takes 64"):
        _ = core_for(*(entry(lambda x: [x], 1, 1, f"f{n}") for n in range(65))).program
