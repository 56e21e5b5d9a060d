"""The serial datapath and its back end, on Amaranth's simulator and on the model."""

import itertools

import pytest

from amaranth_pairing import InputError
from amaranth_pairing.cores import SerialCore
from amaranth_pairing.formulas import EntryPoint, Outcome, repeat, routine
from tests.compiler.programs import P, entry, on_model, random_operands, random_program
from tests.cores.harness import on_rtl, run_all


def serial_core(*entries, modulus=P, word_width=32, **options):
    return SerialCore(name="test", modulus=modulus, entry_points=entries, word_width=word_width, **options)


# With two more bits for the rounds, these end inside a word, fill the last one, and spill one bit into it.
SHAPES = [(251, 32), (2**62 - 57, 32), (2**63 - 25, 32), (2**89 - 1, 64), (2**61 - 1, 128)]


@pytest.mark.parametrize(("modulus", "word_width"), SHAPES)
def test_a_random_program_runs_in_lock_step_with_the_model(modulus, word_width):
    program, reference = random_program("serial10", modulus)
    core = serial_core(program, modulus=modulus, word_width=word_width, ice40=word_width == 32)
    cases = random_operands(0, modulus)[:1]
    assert core.program.call_depth == 2
    assert run_all(core, "f", cases) == [(reference(operands), 0) for operands in cases]


def ring_core(*entries, modulus):
    return serial_core(*entries, modulus=modulus, multiplier="word-serial", target="ice40")


# The adder keeps one word in flip-flops, and three in block RAM.
@pytest.mark.parametrize("modulus", [251, 2**89 - 1])
def test_the_ring_runs_in_lock_step_with_the_model(modulus):
    program, reference = random_program("serial10", modulus)
    cases = random_operands(0, modulus)[:1]
    assert run_all(ring_core(program, modulus=modulus), "f", cases) == [(reference(cases[0]), 0)]


def test_a_sum_may_overwrite_the_b_that_the_ring_is_still_reading():
    modulus, x, y = 2**382 - 105, 3**240, 5**164
    core = ring_core(
        entry(lambda x, y: repeat(1, lambda s: (s[0] * s[1], s[0] + s[0]), (x, y)), 2, 2), modulus=modulus
    )
    pairs = itertools.pairwise(core.program.code)
    assert any(one.mnemonic == "mul" and one.b == other.d for one, other in pairs)
    assert run_all(core, "f", [[x, y]]) == [([x * y % modulus, 2 * x % modulus], 0)]


@pytest.mark.parametrize(("multiplier", "cheap"), [("systolic", True), ("word-serial", False)])
def test_additions_are_cheap_only_beside_a_slow_product(multiplier, cheap):
    assert SerialCore(multiplier=multiplier, target="ice40").machine.costs.cheap_additions == cheap


@pytest.mark.parametrize("seed", range(30))
def test_random_programs_on_the_model(seed):
    modulus, word_width = SHAPES[seed % len(SHAPES)]
    program, reference = random_program(seed, modulus)
    core = serial_core(program, modulus=modulus, word_width=word_width)
    for operands in random_operands(seed, modulus):
        assert on_model(core, operands) == (reference(operands), 0)


def test_additions_hide_behind_products():
    def cycles(sums):
        def step(state):
            x, y, z = state
            for _ in range(sums):
                y, z = z, y + z
            return x * x, y, z

        program = entry(lambda *state: repeat(50, step, state), 3, 3)
        return serial_core(program, modulus=2**255 - 19, word_width=64).info.entry("f").cycles

    assert cycles(10) == cycles(2) < cycles(30)


def checked(words):
    x, y = words["x"], words["y"]
    return Outcome([repeat(3, lambda x: x * x + 5, x.element())], [~x.in_range(), y.is_zero()])


POWER = EntryPoint("power", ("x", "y"), ("z",), ("x is too large", "y is 0"), checked)
SUBTRACT = entry(lambda x, y: [x - y], 2, 1, name="subtract")


@pytest.fixture(scope="module")
def core():
    return serial_core(POWER, SUBTRACT)


POWER_OF_3 = [((14**2 + 5) ** 2 + 5) % P], 0


def test_faults_are_reported_and_cleared(core):
    cases = [[P, 1], [3, 0], [2**64 - 1, 0], [3, 2**63]]
    assert run_all(core, "power", cases) == [([0], 1), ([0], 2), ([0], 3), POWER_OF_3]


def test_a_busy_core_ignores_the_host_and_shows_it_nothing(core):
    async def scenario(bench):
        slot, host, seen = core.info.entry("power").inputs["x"], bench.host, set()
        await bench.start("power", [3, 1])
        bench.ctx.set(host.queue.payload, {"operation": 2, "a": slot, "b": slot, "d": slot})
        while bench.ctx.get(host.busy):
            for strobe in (host.write, host.start, host.queue.valid):
                if bench.ctx.get(host.busy):
                    await bench.pulse(strobe, slot=slot, word=0, write_data=0xFFFFFFFF, entry=1)
            if bench.ctx.get(host.busy):
                seen.add(await bench.read_word(slot, 0))
        return seen, await bench.read(slot), await bench.results("power")

    assert on_rtl(core, scenario) == ({0}, 3, POWER_OF_3)


def test_the_host_cannot_spoil_the_constants(core):
    async def scenario(bench):
        for slot in range(40):
            await bench.write(slot, P // 3 + slot)
        await bench.pulse(bench.host.write, slot=1, word=2, write_data=1)
        assert await bench.read_word(1, 2) == 0
        assert [await bench.read(slot) for slot in range(40)] == [P // 3 + slot for slot in range(40)]
        return await bench.run("power", [3, 1])

    assert on_rtl(core, scenario) == POWER_OF_3


def test_reset_at_any_moment_leaves_the_core_usable(core):
    async def scenario(bench):
        results = []
        for cycles in [*range(1, 14), *range(14, 200, 23)]:
            await bench.start("power", [2, 0])
            await bench.ctx.tick().repeat(cycles)
            await bench.pulse(bench.domain.rst)
            assert not bench.ctx.get(bench.host.busy)
            results.append(await bench.run("subtract", [9, 4]))
        return results

    assert all(result == ([5], 0) for result in on_rtl(core, scenario))


MUL, ADD, REDUCE, MODULUS = 1, 2, 11, 15
PRODUCT = 7 * 9 * pow(2**63, -1, P) % P


@pytest.fixture(scope="module", params=[False, True], ids=["logic", "ice40"])
def queued(request):
    return serial_core(SUBTRACT, POWER, queue_depth=4, ice40=request.param)


async def push(bench, *instructions):
    """One a cycle, as (operation, a, b, destination)."""
    for instruction in instructions:
        bench.ctx.set(bench.host.queue.payload, dict(zip(("operation", *"abd"), instruction, strict=True)))
        assert bench.ctx.get(bench.host.queue.ready)
        await bench.pulse(bench.host.queue.valid)


async def finish(bench):
    while bench.ctx.get(bench.host.busy):
        await bench.ctx.tick()


async def load_factors(bench):
    for slot, value in ((0, P), (100, 7), (101, 9), (102, 0)):
        await bench.write(slot, value)


def test_the_queue_shuts_the_host_out_from_the_cycle_after_a_push(queued):
    async def scenario(bench):
        ctx, host = bench.ctx, bench.host
        await load_factors(bench)
        for instruction in ((MODULUS, 0, 0, 0), (MUL, 100, 101, 102), (REDUCE, 102, 0, 102)):
            await push(bench, instruction)
            assert ctx.get(host.busy)
            for _ in range(100):
                if ctx.get(host.busy):
                    ctx.set(host.start, 1)
                    await bench.pulse(host.write, slot=101, word=0, write_data=1, entry=0)
                    ctx.set(host.start, 0)
            assert not ctx.get(host.busy)
        return await bench.read(101), await bench.read(102), ctx.get(host.faults)

    assert on_rtl(queued, scenario) == (9, PRODUCT, 0)


def test_a_push_in_the_cycle_of_a_start_is_dropped(queued):
    async def scenario(bench):
        # This leaves a real instruction in the sequencer, which a stray push could set off.
        await bench.run("subtract", [9, 4])
        await load_factors(bench)
        bench.ctx.set(bench.host.start, 1)
        await push(bench, (ADD, 100, 101, 102))
        bench.ctx.set(bench.host.start, 0)
        cycles = 0
        while bench.ctx.get(bench.host.busy):
            cycles += 1
            await bench.ctx.tick()
        return cycles, await bench.read(102)

    assert on_rtl(queued, scenario) == (queued.info.entry("subtract").cycles, 0)


def test_a_new_modulus_waits_for_the_product_before_it(queued):
    async def scenario(bench):
        await load_factors(bench)
        await bench.write(103, 11)
        await push(bench, (MODULUS, 0, 0, 0), (MUL, 100, 101, 102), (MODULUS, 103, 0, 103))
        await push(bench, (REDUCE, 103, 0, 103))
        await finish(bench)
        return await bench.read(102) % P, await bench.read(103)

    assert on_rtl(queued, scenario) == (PRODUCT, 0)


@pytest.mark.parametrize("register", [100, 101, 102], ids=["a", "b", "destination"])
def test_a_sum_may_overwrite_any_register_of_the_product_before_it(register):
    a, b = P - 7, P // 3

    async def scenario(bench):
        for slot, value in ((0, P), (100, a), (101, b), (103, 5)):
            await bench.write(slot, value)
        await push(bench, (MODULUS, 0, 0, 0), (MUL, 100, 101, 102), (ADD, 103, 103, register))
        await finish(bench)
        return {slot: await bench.read(slot) % P for slot in (100, 101, 102)}

    expected = {100: a, 101: b, 102: a * b * pow(2**63, -1, P) % P} | {register: 10}
    assert on_rtl(serial_core(SUBTRACT), scenario) == expected


def test_an_entry_point_loads_its_modulus_before_all_else(core):
    async def scenario(bench):
        await bench.write(0, 7)
        await push(bench, (MODULUS, 0, 0, 0))
        await finish(bench)
        return await bench.run("subtract", [4, 9])

    assert on_rtl(core, scenario) == ([P - 5], 0)


def test_a_reset_empties_the_queue_and_wipes_its_registers(queued):
    work = (MODULUS, 0, 0, 0), (MUL, 100, 101, 102), (ADD, 100, 101, 103), (REDUCE, 102, 0, 102)

    async def scenario(bench):
        for cycles in (0, 3, 9, 18, 79, 80):
            await load_factors(bench)
            await push(bench, *work)
            for _ in range(cycles):
                await bench.ctx.tick()
            await bench.pulse(bench.domain.rst)
            await bench.ctx.tick().repeat(queued.info.wipe_cycles)
            assert not bench.ctx.get(bench.host.busy)
            assert [await bench.read(register) for register in range(100, 104)] == [0] * 4
            await load_factors(bench)
            await push(bench, *work)
            await finish(bench)
            assert (await bench.read(102), await bench.read(103)) == (PRODUCT, 16)

    on_rtl(queued, scenario)


def sum_of_multiples(count):
    """x + 2x + ... + count * x, with all of them in registers at once."""

    def body(x):
        multiples = routine(lambda x: tuple(itertools.accumulate([x] * count)))(x)
        return [routine(lambda terms: sum(terms[1:], terms[0]))(multiples)]

    return entry(body, 1, 1)


def test_registers_beyond_the_256_that_a_host_reaches():
    core = serial_core(sum_of_multiples(270), modulus=1009)
    assert core.program.machine.registers == 512
    assert run_all(core, "f", [[5]]) == [([5 * 270 * 271 // 2 % 1009], 0)]


def test_registers_that_overflow_the_spram_are_refused_before_any_hardware_is_made():
    core = serial_core(sum_of_multiples(270), modulus=2**1279 - 1, ice40=True)
    with pytest.raises(InputError, match=r"needs 2\d\d registers, and the iCE40's SPRAM holds 256 of"):
        _ = core.info


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"word_width": 48}, "must have 32, 64 or 128 bits, not 48"),
        ({"queue_depth": 0}, "queue_depth must be at least 1"),
        ({"modulus": 2**2047 + 1}, "words in a register must be at most 64, not 65"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        serial_core(entry(lambda x: [x], 1, 1), **options)
